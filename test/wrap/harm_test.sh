#!/usr/bin/env bash
# The program runs as it does bare, whatever it forbids itself and whatever becomes of its recording.
# shellcheck disable=SC2016
source "$(dirname "$0")/common.sh"
use_fake
export FAKE_SCRIPT="*=100"

confined=$build/test/wrap/confined_app
own=$build/test/wrap/own_app

# confined HOW [OPTION...] expects every command, and no warning.
confined() {
    skip_if_sanitized # a sanitizer opens files and starts threads at exit
    mkdir -p empty
    "$confined" "$1" >bare || skip "$(<bare)"
    wrap 0 "${@:2}" -- "$confined" "$1"
    equal "$(total timed bump) $(warnings)$(<err)" "20000 "
}

test_a_program_may_forbid_itself_threads() { confined threads; }
test_a_program_may_forbid_itself_files() { confined files && confined files --stacks --audit; }
test_a_program_may_forbid_itself_to_follow_links() { confined links && confined links --stacks; }
test_a_program_may_allow_only_what_it_needs_bare() { confined all && confined all --audit; }
test_a_program_may_change_its_user() { confined user; }
test_a_program_may_change_its_root() { confined root; }
test_a_program_that_adopts_orphans_gets_no_child() { confined reaper; }
test_a_program_may_limit_its_memory() { confined memory; }

test_a_program_that_uses_the_library_may_allow_only_what_its_driver_needs() {
    skip_if_sanitized
    "$confined" all >bare || skip "$(<bare)"
    exits 0 "$build/test/wrap/linked_app"
    wrap 0 -- "$build/test/wrap/linked_app"
}

test_a_filter_may_come_unannounced() {
    skip_if_sanitized
    local script=(launch=10 confine= nap=50 launch=20000 nap=300 launch=10)
    TMPDIR=$PWD exits 0 "$own" "${script[@]}"
    equal "$(ls)" $'err\nout' # the temporary recording has gone
    OCLAP_OUTPUT=r exits 0 "$own" "${script[@]}"
    oclap report --json r >report.json
    equal "$(total timed bump) $(warnings)" "20020 "
    wrap 0 -- "$own" "${script[@]}"
    equal "$(total timed bump) $(warnings)" "20020 "
    jq -e '.devices[0].idle.host_asleep_ns > 250e6' report.json
}

test_a_program_that_confines_itself_before_it_uses_opencl_is_left_alone_and_reported() {
    skip_if_sanitized
    "$confined" filter-first >bare || skip "$(<bare)"
    local way
    for way in layer shim; do
        wrap 0 --attach "$way" -- "$confined" filter-first
        equal "$(<out)" "$(<bare)"
        contains "$(<err)" "(confined_app) was not recorded, or not to its end: its seccomp filter"
        equal "$(warnings)" process-missing
    done
}

test_a_filter_from_a_container_or_a_wrapper_is_no_obstacle() {
    skip_if_sanitized
    "$confined" exec true || skip "no seccomp here"
    [[ $HOSTTYPE == x86_64 ]] || skip "a wrapper's filter is tried only on x86-64"
    grep -q '^Seccomp:.0' /proc/self/status || skip "a container's filter may refuse clone3"
    wrap 0 -- "$confined" exec "$steps" launch=5
    equal "$(total timed bump) $(warnings)" "5 "
    wrap 0 -- "$confined" exec "$confined" files # this one has the means to add a filter
    equal "$(total timed bump) $(warnings)" "20000 "
    wrap 0 -- "$confined" exec "$confined" filter-first
    equal "$(warnings)" process-missing
    exits 0 "$confined" exec oclap run -q -f -o r.oclap "$confined" files
    oclap report --json r.oclap >report.json
    equal "$(total timed bump) $(warnings)" "20000 "
    OCLAP_OUTPUT=r exits 0 "$confined" exec "$own" launch=5
}

test_an_inherited_filter_that_forbids_shared_memory_costs_only_the_recording() {
    skip_if_sanitized
    "$confined" exec-unshared true || skip "no seccomp here"
    ulimit -c "$(ulimit -Hc)"
    wrap 0 -- "$confined" exec-unshared "$steps" launch=5
    equal "$(warnings)" process-missing
    exits 0 "$confined" exec-unshared oclap run -q -f -o r.oclap "$steps" launch=5
    contains "$(<err)" "its seccomp filter"
    [[ $(ls) != *core* ]]
}

test_a_wrapper_s_filter_that_kills_for_a_child_costs_only_the_recording() {
    skip_if_sanitized
    "$confined" exec true || skip "no seccomp here"
    ulimit -c "$(ulimit -Hc)"
    local how
    for how in exec-{no-clone,no-wait,no-uname,no-getpid,threads-only}; do
        "$confined" "$how" "$steps" launch=5 >bare
        wrap 0 -- "$confined" "$how" "$steps" launch=5
        equal "$how $(<out) $(warnings)" "$how $(<bare) process-missing"
    done
    wrap 0 --stacks -- "$confined" exec-no-timer "$steps" launch=5
    equal "$(<out) $(warnings)" "$(<bare) process-missing"
    [[ $(ls) != *core* ]]
}

test_a_temporary_recording_goes_however_the_program_leaves() {
    mkdir tmp
    TMPDIR=tmp "$own" launch=1 'shell=ls tmp/*/*.events' die=
    until rmdir tmp; do
        ((++tries < 200))
        sleep 0.05
    done
}

# in_container COMMAND... runs it as the first process, whose end kills all others.
in_container() {
    skip_if_sanitized
    unshare -rpf --mount-proc true || skip "cannot make a process namespace here"
    timeout -s KILL 20 unshare -rpf --kill-child --mount-proc "$@"
}

test_a_container_s_first_process_may_wait_for_all_its_children() {
    OCLAP_OUTPUT=r in_container "$own" launch=5 wait= launch=5
    oclap report --json r >report.json
    equal "$(total timed bump) $(warnings)" "10 "
}

# A busy machine may hold the writer up, but not every time.
test_a_writer_that_is_killed_with_the_program_is_only_moments_behind() {
    local nap whole=0
    for nap in 830 850 870 890 910; do
        rm -rf r
        OCLAP_OUTPUT=r in_container "$own" launch=1 nap=$nap launch=5 nap=10 die=
        oclap report --json r >report.json
        whole=$((whole + ($(total count) == 6)))
    done
    ((whole >= 3)) || fail "$whole of 5 were whole"
}

test_a_container_s_first_process_may_leave_without_exit_handlers() {
    local whole=0 tries
    for ((tries = 0; tries < 15 && whole < 4; tries++)); do
        rm -rf r
        OCLAP_OUTPUT=r in_container "$own" hold=256 launch=5 die=
        oclap report --json r >report.json
        [[ $(total count) != 5 || $(warnings) == *truncated* ]] || ((++whole))
    done
    ((whole == 4)) || fail "$whole of $tries were whole"
}

test_what_a_container_s_first_process_waited_for_has_its_times() {
    in_container true
    local how
    for how in {finish,event,read}{,,}; do
        FAKE_SCRIPT="bump=1000000" wrap 0 -- unshare -rpf --mount-proc "$build/test/wrap/waiting_app" "$how"
        equal "$how $(total timed bump)" "$how 3"
    done
}

test_a_program_that_fits_a_tight_limit_on_memory_still_does() {
    skip_if_sanitized
    local job='ulimit -v 24000; for _ in $(seq 100); do set -- "$@" launch=1000 finish; done; exec "$0" "$@"'
    exits 0 sh -c "$job" "$steps"
    wrap 0 -- sh -c "$job" "$steps"
    equal "$(total timed bump)" 100000
}

test_a_process_that_cannot_be_recorded_is_reported_even_when_quiet() {
    "$confined" user-first >bare || skip "this user cannot become another that can run the driver"
    wrap 0 -- sh -c '"$0" launch=7; "$1" user-first' "$steps" "$confined"
    contains "$(<err)" "(confined_app) was not recorded, or not to its end: Permission denied"
    equal "$(total count bump) $(warnings)" "7 process-missing"
}

test_a_child_with_an_environment_of_its_own_is_reported_if_it_uses_opencl() {
    [[ -e /etc/OpenCL/vendors/pocl.icd && -e /proc/$$/task/$$/children ]] || skip "needs PoCL"
    skip_if_sanitized
    wrap 0 -- sh -c '"$0" launch=7; env -i sleep 0.3' "$steps"
    equal "$(warnings)" ""
    wrap 0 -- sh -c '"$0" launch=7; env -i POCL_CACHE_DIR="$POCL_CACHE_DIR" "$0" sleep=2000' "$steps"
    contains "$(<err)" "(steps_app) was not recorded, or not to its end: it was started with an env"
    equal "$(total count bump) $(warnings)" "7 process-missing"
}

launcher() {
    [[ -e /etc/OpenCL/vendors/pocl.icd && -e /proc/$$/task/$$/children ]] || skip "needs PoCL"
    skip_if_sanitized
    cc -w -static -xc - -o launcher <<<'int main(int count, char **words)
        { return unsetenv("LD_PRELOAD"), execv(words[1], words + 1); }'
    mkdir vendors && cp /etc/OpenCL/vendors/pocl.icd vendors
    export OCL_ICD_VENDORS=$PWD/vendors
}

test_a_child_whose_launcher_takes_away_the_shim_is_reported() {
    launcher
    wrap 0 --attach shim -- sh -c '"$0" launch=7; ./launcher "$0" sleep=2000' "$steps"
    contains "$(<err)" "(steps_app) was not recorded, or not to its end: it was started with an env"
}

test_a_child_is_not_reported_if_the_layer_gets_in_after_a_slow_driver() {
    launcher
    cc -w -shared -fPIC -xc - -xnone -o slow.so -Wl,--no-as-needed "-l:$(<vendors/pocl.icd)" \
        <<<'__attribute__((constructor)) void start(void) { usleep(600000); }'
    echo "$PWD/slow.so" >vendors/slow.icd
    wrap 0 -- ./launcher "$steps" launch=7
    equal "$(total count bump) $(warnings)$(<err)" "7 "
    wrap 0 -- oclap run -q -o inner --attach layer "$steps" launch=7
    [[ $(<err) != *"was not recorded"* ]]
}

test_a_program_s_title_is_not_taken_for_its_name() {
    wrap 0 -- bash -c 'exec -a "server --password=hunter2" "$0" launch=1' "$steps"
    equal "$(jq -r '.processes[0].program' report.json)" "$steps"
    [[ $(<report.json) != *hunter2* ]]
}

test_a_recording_may_be_cut_overwritten_or_deleted() {
    local deed
    for deed in 'truncate -s 0 "$f"' 'truncate -s 5000 "$f"' 'echo mine >"$f"' 'rm "$f"'; do
        wrap 0 -- "$steps" launch=2000 finish "shell=f=\$(echo r.oclap/*.events); oclap report r.oclap; $deed" \
            launch=50000
        contains "$(<out)" "kernel bump 52000"
        grep -E 'its file was (truncated or overwritten|deleted)' err
        contains "$(warnings)" process-missing
        [[ $deed != echo* ]] || equal "$(cat r.oclap/*.events)" mine
    done
}

test_a_program_that_records_itself_survives_that_too() {
    OCLAP_OUTPUT=r exits 0 "$own" launch=2000 'shell=truncate -s 0 r/*' launch=50000
    contains "$(<out)" "truncated or overwritten"
}

test_what_was_waited_for_has_its_times_however_the_process_leaves() {
    local how
    for how in finish event read marker other-queue long-list reused-list poll callback \
        unordered-{finish,marker,barrier}; do
        FAKE_SCRIPT="bump=1000000" wrap 0 -- "$build/test/wrap/waiting_app" "$how"
        equal "$how $(total timed bump)" "$how 3"
    done
}

test_that_holds_where_a_question_about_a_running_command_would_block() {
    local how
    for how in long-list callback; do
        FAKE_NAME=rusticl FAKE_DRIVER=24.1.1 FAKE_SCRIPT="bump=1000000" \
            wrap 0 -- "$build/test/wrap/waiting_app" "$how"
        equal "$how $(total timed bump)" "$how 3"
    done
}

test_killing_oclap_or_its_whole_group_leaves_a_whole_recording() {
    local whom
    for whom in '$(cat pid)' 0; do
        rm -rf r.oclap
        setsid -w sh -c 'echo $$ >pid; exec "$@"' sh oclap run -q -o r.oclap -- \
            "$steps" launch=30000 finish "shell=kill -KILL $whom" sleep=20000 || true
        oclap report --json r.oclap >report.json
        equal "$(total timed bump) $(warnings)" "30000 "
    done
}

test_a_program_outlives_its_writer() {
    local writer='$(grep -l "^PPid:.$(cat pid)$" /proc/[0-9]*/status | xargs grep -l trace-writer | cut -d/ -f3)'
    SECONDS=0
    exits 0 sh -c 'echo $$ >pid; exec "$@"' sh oclap run -q -o r.oclap -- "$steps" launch=10 finish \
        "shell=oclap report r.oclap; kill -KILL $writer" launch=1000
    contains "$(<out)" "kernel bump 1010"
    ((SECONDS < 9)) || fail "it waited for the dead writer"
    oclap report --json r.oclap >report.json
    equal "$(total timed bump) $(warnings)" "10 truncated"
}

test_a_child_that_outlives_the_command_is_reported_and_recorded() {
    mkfifo go ended
    exits 0 oclap run -o r.oclap -- sh -c '(read -r _ <go; "$0" launch=9; echo >ended) >/dev/null &' "$steps"
    contains "$(tr -s ' \n' ' ' <err)" "is still running"
    echo >go
    read -r <ended
    until oclap report --json r.oclap >report.json && [[ $(warnings) == "" ]]; do
        ((++tries < 200)) || fail "$(warnings)"
        sleep 0.05
    done
    equal "$(total timed bump)" 9
}

test_runs_that_reuse_a_folder_are_not_added_up() {
    local rank
    last() { oclap report --json "$1" >report.json && echo "$(total count) $(warnings)"; }
    OCLAP_OUTPUT=r "$own" launch=3 "shell=$own launch=4"
    equal "$(last r)" "7 "
    OCLAP_OUTPUT=r "$own" launch=5
    equal "$(last r)" "5 earlier-runs"
    for rank in 0:1 1:2 1:10 0:20; do
        OCLAP_OUTPUT=job PMI_RANK=${rank%:*} PMI_SIZE=2 "$own" "launch=${rank#*:}"
    done
    equal "$(last job)" "30 earlier-runs"
    OCLAP_OUTPUT=wrapped oclap run -q "$own" launch=2
    OCLAP_OUTPUT=wrapped "$own" launch=6
    equal "$(last wrapped)" "6 earlier-runs"
}

run_tests
