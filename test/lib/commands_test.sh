#!/usr/bin/env bash
# `oclap devices`, the library's samples, and how the library's commands look in a report.
# shellcheck source=test/tap.sh
. "$(dirname "$0")/../tap.sh"

test_devices_lists_every_platform_and_marks_the_default() {
    use_fake
    export FAKE_PLATFORMS="cpu;;accelerator,gpu"
    exits 0 oclap devices
    contains "$(<out)" "* 2:1   Fake gpu 2.1"
    contains "$(<out)" $'Fake platform 1\n  no devices'
    OCLAP_DEVICE=cpu exits 0 oclap devices --json
    equal "$(jq -c '[.platforms[].devices | map([.id, .type, .default])]' out)" \
        '[[["0:0","cpu",true]],[],[["2:0","accelerator",false],["2:1","gpu",false]]]'
}

test_devices_says_what_to_install() {
    mkdir none
    OCL_ICD_VENDORS=$PWD/none exits 2 oclap devices
    contains "$(<err)" "no OpenCL driver was found; install pocl-opencl-icd"
    use_fake
    FAKE_PLATFORMS=";" exits 2 oclap devices --json
    contains "$(<err)" "no installed OpenCL driver has a device; install"
    equal "$(jq '[.platforms[].devices[]] | length' out)" 0
}

test_devices_starts_with_an_unusable_loader() {
    : >libOpenCL.so.1
    LD_LIBRARY_PATH=$PWD exits 2 oclap devices
    contains "$(<err)" "install ocl-icd-libopencl1"
}

test_hello() {
    equal "$("$build/samples/hello")" "2 4 6"
    exits 1 "$build/samples/hello" --device "no such thing"
    contains "$(<err)" "no device matches"
}

test_graph_names_its_steps() {
    exits 0 oclap run -q -o run -- "$build/samples/graph" --size 1000
    contains "$(<out)" "out of order: 1000 of 1000"
    equal "$(oclap report --json run | jq -r '.regions[] | select(.path == "out of order") |
        [.commands[] | select(.kind == "kernel") | .name] | sort | join(" ")')" \
        "B=f(A) C=g(B) E=f(C) F=h(C) G=g(E,F) P=p(B) Q=q(B) R=r(G,P,Q)"
}

test_logistic() {
    exits 0 "$build/samples/logistic" --examples 300 --epochs 40
    contains "$(<out)" "the weights match"
}

test_overlap() {
    exits 0 "$build/samples/overlap" --size 1
    contains "$(<out)" "the results match"
}

test_split() {
    POCL_DEVICES="pthread pthread" exits 0 "$build/samples/split" --size 256
    contains "$(<out)" "256 of 256 results match"
}

test_each_command_is_recorded_once_under_its_name() {
    use_fake
    exits 0 oclap run -q -o run -- "$build/test/lib/tour_app"
    oclap report --json run >json
    equal "$(jq -c '[.commands[] | select(.kind == "kernel") | [.name, .count]] | sort' json)" \
        '[["add",1],["each",3],["renamed",2]]'
    equal "$(jq -c '[.regions[].path | select(. != "")] | sort' json)" '["graph","graph/mine","mine"]'
    contains "$(oclap report --full run)" counter
}

test_a_program_that_forbids_itself_threads_may_leave_a_context_open() {
    skip_if_sanitized # a sanitizer starts threads at exit
    local status=0
    "$build/test/lib/exit_app" confined >out || status=$?
    ((status != 77)) || skip "no seccomp here"
    equal "$status $(<out)" "0 2"
}

test_a_process_ends_with_its_own_last_thread() {
    skip_if_sanitized # a sanitizer has threads of its own
    use_fake
    exits 0 timeout -s KILL 60 "$build/test/lib/exit_app" thread
}

run_tests
