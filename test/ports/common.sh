# shellcheck shell=bash
# The tests that every port passes. A script calls `use_port` and then `run_tests`. What follows
# `whole` runs only under `make check-ports`.
source "$(dirname "${BASH_SOURCE[0]}")/../wrap/common.sh"

more_targets=() driver_package=
native=$build real_driver=${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}
unset OCLAP_ATTACH OCLAP_OUTPUT OPENCL_LAYERS

whole() {
    [[ ${PORTS_WHOLE-} ]]
}

give_up() {
    echo "ok 1 # SKIP $*"
    exit
}

# use_port NAME TOOL... builds the port, and makes it the build under test.
use_port() {
    port=$1
    local tool status=0
    for tool in musl-gcc "${@:2}"; do
        command -v "$tool" >/dev/null || give_up "$tool is missing; run ./bootstrap dev"
    done
    local programs=(test/{record/commands,stacks/unwind,objects/{handles,stub},lib/fake}_test)
    local targets=(bin/oclap lib/oclap/liboclap-{layer,shim,dl,probe}.so
        test/{apps/{awkward,awkward_dlopen,pipeline},cli/{opening_app,liblaunch.so},fake/vendors/fake.icd})
    local folder=$native/ports/short settings=(HAVE_JANSSON=)
    # Reading differs only where a word has 32 bits.
    [[ $port != armhf ]] || settings=()
    if whole; then
        # The library's other tests need a driver that runs kernels.
        mapfile -t programs < <(cd "$root" && ls test/{record,objects,stacks,trace}/*_test.c)
        programs=("${programs[@]%.c}" test/lib/{fake,sized,source}_test)
        folder=$native/ports/whole settings=(all "${more_targets[@]}")
        export PORT_CFLAGS=${PORT_CFLAGS:--O2 -g1} PORT_PACKAGES="libdw-dev libsqlite3-dev $driver_package"
    fi
    targets+=("${programs[@]}")
    "$root/test/ports/build" "$folder" "$port" "${settings[@]}" "${targets[@]/#/build/}" || status=$?
    ((status != 77)) || give_up "Debian's libraries for $port cannot be had here"
    ((status == 0)) || exit
    build=$folder/$port/build
    export OCLAP_BUILD=$build PATH=$build/bin:$PATH
    cmocka_programs=("${programs[@]/#/$build/}")
    use_fake
    has_reports || unset -f test_this_machine_s_recordings_give_the_same_reports_there \
        test_a_capture_replays_on_the_other_machine
}

has_reports() {
    whole || [[ $port == armhf ]]
}

# natively COMMAND... runs this machine's oclap, on its own fake driver.
natively() {
    OCL_ICD_VENDORS=$native/test/fake/vendors "$native/bin/oclap" "$@"
}

# Only the machine that has a library can name its functions, and the other warns.
reports_agree() {
    local filter='del(.warnings[] | select(.id == "unnamed-code"))'
    natively report --json "$1" | jq -S "$filter" >here.json
    oclap report --json "$1" | jq -S "$filter" | diff here.json -
}

passes() {
    local program failed=
    for program; do
        env -C "$root" "$program" >log 2>&1 || failed+="$program: $(grep -v '^ok' log)"$'\n'
    done
    [[ -z $failed ]] || fail "$failed"
}

test_the_library_the_recorder_and_the_unwinder() {
    passes "${cmocka_programs[@]}"
}

test_the_awkward_cases() {
    local cases=(threads-shared-queue callbacks-enqueue exec sigkill exit-handler) program
    export FAKE_PLATFORMS="gpu,cpu;;accelerator" FAKE_SCRIPT="*=100" AWKWARD_LAUNCHES=1000 AWKWARD_HELD=500
    ! whole || cases=()
    # QEMU 7.2 aborts when the forked child of a process with threads starts a thread.
    local omitted=$fake_lacks
    [[ $port == musl ]] || omitted+=" fork-work"
    local check=("$root/test/wrap/check-wrap" --reader "$native/bin/oclap" --omit "$omitted"
        "$build/bin/oclap" "$build/test/apps/awkward")
    "${check[@]}" "${cases[@]}"
    "${check[@]:0:6}" "$build/test/apps/awkward_dlopen"
}

# Under musl, a library does not announce its start.
test_the_shim_sees_a_plug_ins_constructor() {
    oclap run -q -o r --attach shim "$build/test/cli/opening_app" "$build/test/cli/liblaunch.so" >out
    natively report --json r >report.json
    equal "$(total count at_load) $(total count "write buffer")" "2 5"
}

# The truths are at the top of test/apps/pipeline.c.
test_a_recording_with_stacks_opens_on_this_machine() {
    oclap run -q --stacks -o r "$build/test/apps/pipeline"
    natively report --json r >report.json
    equal "$(total count blur) $(total timed threshold) $(jq .frames.count report.json)" "160 40 40"
    equal "$(jq -c '[.regions[] | select(.path == "main/detect") | .commands[].count] | sort' report.json)" \
        "[40,120]"
    ! has_reports || reports_agree r
}

test_this_machine_s_recordings_give_the_same_reports_there() {
    natively run -q --audit -o r.oclap "$native/test/apps/pipeline"
    local recording
    for recording in r.oclap "$root"/test/trace/recordings/*/*.oclap; do
        reports_agree "$recording"
    done
}

# The fake driver runs this kernel, which adds to a counter.
test_a_capture_replays_on_the_other_machine() {
    oclap capture -o theirs -- "$build/test/apps/awkward" no-events
    equal "$(OCL_ICD_VENDORS=$real_driver "$native/bin/oclap" replay --json theirs/bump | jq .matches)" true
    whole || return 0
    natively capture -o ours -- "$native/test/apps/awkward" no-events
    equal "$(oclap replay --json ours/bump | jq .matches)" true
}
