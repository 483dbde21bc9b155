#!/usr/bin/env bash
# A recording counts every command or says that it does not, and the program runs on regardless.
source "$(dirname "$0")/common.sh"
use_fake
export FAKE_SCRIPT="*=100"

# The program ran to its end, and the report holds the start and owns up to the rest.
stopped_early() {
    contains "$(<out)" "kernel bump $1"
    contains "$(warnings)" recording-stopped
    (($(total count) > 0 && $(total count) < $1)) || fail "$(total count) commands"
}

test_a_sudden_end_loses_no_command() {
    local ending
    for ending in 137:kill 134:abort 7:_exit=7; do
        wrap "${ending%:*}" -- "$steps" launch=70000 "${ending#*:}"
        equal "$(total count)" 70000
        equal $(($(total timed) + $(total unfinished))) 70000
    done
}

test_commands_that_a_kill_left_without_times_are_unknown_and_not_idle() {
    local feed=(launch=10 finish)
    for _ in {1..40}; do feed+=(launch=100 flush sleep=2); done
    FAKE_SCRIPT="bump=1000" wrap 137 -- "$steps" "${feed[@]}" launch=100 kill
    equal $(($(total timed) + $(total unfinished))) 4110
    (($(total unfinished) > 0))
    equal "$(total exec_ns.total)" "$(total timed)000"
    FAKE_SCRIPT="bump=never" wrap 137 -- "$steps" launch=5 flush sleep=100 launch=5 kill
    jq -e '.devices[0] | .unknown_ns > 99e6 and .busy_ns + .idle.host_asleep_ns == 0' report.json
}

# Nothing calls the driver after the flush: the program only watches its own recording.
test_times_are_collected_with_no_help_from_the_program() {
    echo 'until oclap report --json r.oclap | jq -e ".commands[0].timed == 20"; do sleep 0.1; done' >watch
    FAKE_SCRIPT="bump=1000000" wrap 137 -- "$steps" sleep=200 launch=20 flush \
        "shell=timeout 60 sh watch" kill
    equal "$(total timed) $(total exec_ns.total)" "20 20000000"
}

test_a_file_size_limit_stops_the_recording() {
    (ulimit -f 256 && exits 0 oclap run -q -o r.oclap -- "$steps" launch=100000)
    oclap report --json r.oclap >report.json
    stopped_early 100000
}

test_a_file_size_limit_set_later_does_not_concern_the_recording() {
    wrap 0 -- "$steps" launch=10 file-limit=4096 launch=49990
    equal "$(total count bump) $(warnings)" "50000 "
}

test_a_file_size_limit_of_zero_harms_nobody() {
    skip_if_sanitized
    contains "$(ulimit -f 0 && oclap run -q -o r.oclap -- "$steps" launch=100 2>&1)" "kernel bump 100"
}

# on_small_disk SIZE SCRIPT runs the script with a file system of its own on the folder `disk`.
on_small_disk() {
    mkdir disk
    unshare -rm mount -t tmpfs none disk || skip "cannot mount a small file system here"
    steps=$steps unshare -rm sh -ec "mount -t tmpfs -o size=$1 none disk; $2"
}

test_a_disk_that_fills_up_stops_the_recording() {
    # shellcheck disable=SC2016
    on_small_disk 1m 'oclap run -q -o disk/r -- "$steps" launch=300000 >out
        oclap report --json disk/r >report.json'
    stopped_early 300000
}

test_by_default_all_processes_together_take_half_of_the_free_space() {
    # shellcheck disable=SC2016
    on_small_disk 2m 'oclap run -q -o disk/r -- sh -c "for i in 1 2 3; do $steps launch=30000 & done; wait" >out 2>err
        cat disk/r/*.events | wc -c >size; head -c 900000 /dev/zero >disk/result
        oclap report --json disk/r >report.json'
    (($(<size) > 700000 && $(<size) <= 1048576 + 65536)) || fail "$(<size) bytes"
    contains "$(<err) $(jq -r '.warnings[].message' report.json)" "half of the space that was free"
}

test_a_recording_stops_sooner_when_others_fill_the_disk() {
    # shellcheck disable=SC2016
    on_small_disk 8m 'oclap run -q --max-size 1G -o disk/r -- "$steps" launch=1000 finish \
            "shell=head -c 6000000 /dev/zero >disk/filler" launch=99000 >out
        head -c 1900000 /dev/zero >disk/result; oclap report --json disk/r >report.json'
    stopped_early 100000
    contains "$(jq -r '.warnings[].message' report.json)" "low on space"
}

test_a_disk_that_is_full_from_the_start_is_reported() {
    # shellcheck disable=SC2016
    on_small_disk 64k 'cat /dev/zero >disk/filler || oclap run -o disk/r -- "$steps" launch=9 >out 2>err'
    contains "$(<out)" "kernel bump 9"
    grep -iE 'space|full' err
}

test_a_recording_that_is_deleted_harms_nobody() {
    exits 0 oclap run -q -o r.oclap -- "$steps" launch=10 "shell=rm -r r.oclap" launch=59990
    contains "$(<out)" "kernel bump 60000"
}

test_a_program_that_is_out_of_descriptors_is_recorded() {
    wrap 0 -- "$steps" launch=10 use-up-descriptors launch=59990 free-descriptors
    equal "$(total count bump)" 60000
}

# Driver calls stand in for time: looking at the whole backlog again and again would multiply them.
test_work_grows_linearly_with_the_commands_behind_a_user_event() {
    local held
    for held in 10000 40000; do
        AWKWARD_HELD=$held FAKE_STATS=stats.json wrap 0 -- "$awkward" gate-holds-many
        equal "$(total timed bump)" $held
        (($(jq .calls stats.json) < 10 * held)) || fail "$(<stats.json)"
    done
}

test_a_failed_command_is_counted_as_failed() {
    FAKE_SCRIPT="bump=1000/1000/fail" wrap 0 -- "$steps" launch=30
    equal "$(total timed bump) $(total failed bump) $(total exec_ns.total bump)" "20 10 20000"
}

test_calls_that_the_driver_rejects_get_a_note() {
    wrap 0 -- "$steps" launch=5 launch-badly=3 launch=5
    equal "$(total count bump) $(warnings)" "10 "
    contains "$(jq -r '.notes[]' report.json)" "3 enqueue calls returned an error and are in no \
figure. The first was bump, with CL_INVALID_WORK_GROUP_SIZE."
    wrap 0 -- "$steps" launch=5
    [[ $(jq -r '.notes[]' report.json) != *@(error|failed)* ]]
}

test_a_failed_build_gets_a_note_and_explains_an_empty_recording() {
    wrap 0 -- "$steps" build-badly _exit=0
    contains "$(jq -r '.notes[]' report.json)" \
        "1 build failed: clBuildProgram, with CL_BUILD_PROGRAM_FAILURE."
    contains "$(jq -r '.warnings[].message' report.json)" "A build failed"
}

test_a_comparison_warns_of_the_side_whose_calls_failed() {
    oclap run -q -o good "$steps" launch=5
    local step
    for step in launch-badly=5 build-badly; do
        oclap run -q --force -o bad "$steps" "$step"
        equal "$(oclap diff --json good bad | jq -r '.warnings[] | "\(.id) \(.message[:4])"')" \
            "failed-calls bad:"
    done
}

test_a_program_without_commands_gets_a_warning_with_reasons() {
    exits 0 oclap run -o r.oclap -- true
    grep 'WARNING.*No OpenCL command was recorded' err
    contains "$(<err)" reasons
    oclap report --json r.oclap >report.json
    equal "$(warnings)" nothing-recorded
}

run_tests
