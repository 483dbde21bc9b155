#!/usr/bin/env bash
# The gate of `oclap diff` passes no regression, however that shows; and `oclap diff --run`.
# shellcheck source=test/cli/common.sh disable=SC2016
source "$(dirname "$0")/../cli/common.sh"

app=$build/test/diff/gate_app

# record FOLDER SCRIPT [OPTION...] -- STEP...
record() {
    local folder=$1 script=$2 options=()
    shift 2
    while [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    FAKE_SCRIPT=$script oclap run -q -o "$folder" "${options[@]}" -- "$app" "${@:2}"
}

# gate STATUS TEXT ARGUMENT...
gate() {
    exits "$1" oclap diff --fail-over 10 "${@:3}"
    contains "$(tr -s '\n ' ' ' <out)" "$2"
}

test_what_newly_fails_fails_the_gate_though_it_saves_time() {
    record good '*=1000' -- a:4 b:4
    record launches 'a=1000/fail,b=1000' -- a:4 b:4
    record others 'a=1000,b=1000/fail' -- a:4 b:4
    record enqueue '*=1000' -- a:4 refuse b:4
    record build '*=1000' -- a:4 misbuild b:4
    exits 137 record run '*=1000' -- a:4 crash
    gate 1 "a failed on the device: 0 before, 2 after" good launches
    gate 1 "b failed on the device: 0 before, 2 after" launches others
    gate 1 "enqueue calls that were refused: 0 before, 1 after" good enqueue
    gate 1 "builds that failed: 0 before, 1 after" good build
    gate 1 "runs that failed or did not end: 0 before, 1 after" good run
    gate 0 Passed launches launches
    gate 0 Passed build build
    gate 0 Passed build good
    gate 2 "Not judged" run run
    gate 2 "Not judged" run good
}

test_one_failed_repeat_fails_the_gate() {
    record good '*=1000' --repeat 3 -- a:4
    exits 1 oclap run -q -o flaky --repeat 3 sh -c '"$0" a:4; echo >>runs; test $(wc -l <runs) != 3' "$app"
    gate 1 "runs that failed or did not end" good flaky
}

test_a_crash_that_a_script_hides_is_not_passed() {
    oclap run -q -o good sh -c '"$0" a:4 b:4; true' "$app"
    oclap run -q -o crash sh -c '"$0" a:4 crash b:4; true' "$app"
    gate 2 "ended suddenly" good crash
}

test_commands_that_lose_their_times_are_not_passed() {
    record good '*=1000' -- a:4 b:4
    record untimed 'a=1000,b=9000/unavailable/unavailable/unavailable' -- a:4 b:1 b:3
    record half 'a=1000,b=1000/unavailable' -- a:4 b:4
    exits 2 oclap diff --json --fail-over 10 good half
    equal "$(jq -c '[.failed, (.unjudged | test("no time"))]' out)" '[true,true]'
    gate 1 "kernel b" good untimed
}

test_a_slower_host_fails_the_gate_and_a_slower_start_does_not() {
    record quick '*=1000' -- a:10
    record slow '*=1000' -- host=20000 a:10
    FAKE_SCRIPT='*=1000' oclap run -q -o late sh -c 'sleep 0.2; exec "$0" host=20000 a:10' "$app"
    gate 1 "steady wall time: " quick slow
    gate 0 Passed slow quick
    exits 0 oclap diff --fail-over 50 slow late
}

test_work_that_falls_back_to_the_host_is_not_passed() {
    record device '*=1000' -- a:10
    FAKE_SCRIPT='*=1000' oclap run -q -o host sh -c '"$0" a:1; sleep 1' "$app"
    gate 2 "fewer commands and yet takes longer" device host
}

test_an_outlier_does_not_get_far_slower_runs_through() {
    oclap run -q --repeat 5 -o before "$app" a:10 host=4000 a:10
    oclap run -q --repeat 5 -o after sh -c \
        'echo >>runs; exec "$0" a:10 host=$(($(wc -l <runs) == 3 ? 60000 : 20000)) a:10' "$app"
    gate 2 "far slower" before after
}

test_processes_that_no_longer_run_side_by_side_fail_the_gate() {
    oclap run -q -o together sh -c '"$0" host=20000 a:20 & "$0" host=20000 a:20; wait' "$app"
    oclap run -q -o in-turn sh -c '"$0" host=20000 a:20; "$0" host=20000 a:20' "$app"
    gate 1 "steady wall time: " together in-turn
}

test_a_new_program_in_every_frame_is_not_passed() {
    record once '*=1000' -- k:6
    record each '*=1000' -- k/{1..6}:1
    exits 2 oclap diff --fail-over 1000 once each
    contains "$(<out)" "builds many more"
}

test_a_slower_kernel_fails_the_gate_under_a_new_name() {
    record before '*=1000' -- a:4 b:4 c:4 d:4
    record same '*=1000' -- a:4 b2:4 c2:4 d:4
    record slower 'b2=1180,c2=820,*=1000' -- a:4 b2:4 c2:4 d:4
    record split 'b?=590,*=1000' -- a:4 b1:4 b2:4 c:4 d:4
    gate 0 Passed before same
    gate 1 "renamed b -> b2: +18%" before slower
    gate 1 "renamed 1 removed -> 2 added: +18%" before split
}

test_kernels_that_share_a_name_are_rows_of_their_own_and_match_when_edited() {
    local rows='[.commands[] | [.name, .before_count, .after_count]] | sort'
    record before '*=1000' -- k/x:1 k/y:2 options=-DZ k/z:3
    record reordered '*=1000' -- options=-DZ k/z:3 options= k/y:2 k/x:1
    record edited '*=1000' -- options=-DZ k/edited:3 options=-DNEW k/y:2 options= k/x:1
    for after in reordered edited; do
        equal "$(oclap diff --json before $after | jq -c "$rows")" '[["k",1,1],["k",2,2],["k",3,3]]'
    done
}

test_a_recording_that_was_cut_short_can_fail_and_never_passes() {
    record some '*=100' --max-size 64K -- a:8000 2>/dev/null
    record twice '*=100' --max-size 64K -- a:16000 2>/dev/null
    record slower '*=200' --max-size 64K -- a:8000 2>/dev/null
    gate 2 "twice lacks part of a run" some twice
    gate 1 "kernel a: +" some slower
}

test_a_window_of_time_is_judged_by_launch_or_by_frame() {
    record whole '*=100000' -- host=20000 a:5
    record window '*=100000' --delay 1ms -- host=20000 a:5
    record slower '*=200000' --delay 1ms -- host=20000 a:5
    gate 2 "window is a window of time" whole window
    gate 1 "kernel a: +100%" whole slower

    record marked '*=100000' --delay 1ms -- frames a:100
    record fewer '*=200000' --delay 1ms -- frames a:70
    record unmarked '*=100000' --delay 1ms -- a:100
    exits 1 oclap diff --json --fail-over 10 marked fewer
    equal "$(jq -c '[.per, (.total.change * 10 | round)]' out)" '["frame",10]'
    gate 0 "Per frame" marked marked
    gate 2 "--frame-at" unmarked unmarked
    gate 0 "Per frame" --frame-at a unmarked unmarked
}

test_a_programs_own_pauses_leave_whole_runs() {
    record before '*=1000' --paused -- a:9 resume b:4 pause a:9
    record more '*=1000' --paused -- a:9 resume b:5 pause a:9
    gate 0 Passed before before
    gate 1 "kernel b: +25%" before more
}

test_commands_run_in_turns_and_leave_nothing() {
    export TMPDIR=$PWD/tmp
    mkdir tmp
    exits 1 oclap diff --run --repeat 3 --json --fail-over 10 \
        "echo 1 | tee -a order; KEY=secret FAKE_SCRIPT=a=1000 '$app' a:4" \
        "echo 2 | tee -a order; cat; FAKE_SCRIPT=a=1400 '$app' a:4" <<<input
    equal "$(xargs <order), $(xargs <err), $(ls -A tmp)" "1 2 1 2 1 2, 1 2 1 2 1 2, "
    equal "$(jq -c '.total | [.before_runs_ns, .after_runs_ns]' out)" '[[4000,4000,4000],[5600,5600,5600]]'
    equal "$(grep -c secret out)" 0
    exits 0 oclap diff --run --repeat 1 --html page.html "KEY=secret '$app' a:1" "'$app' a:1"
    equal "$(grep -c secret page.html)" 0
}

test_a_command_that_fails_in_its_turn_ends_the_comparison() {
    refuses 2 "the first command exited with status 3" oclap diff --run "exit 3" "'$app' a:1"
    refuses 2 "the second command exited with status 3" oclap diff --run "'$app' a:1" "exit 3"
    gate 1 "runs that failed" --run "'$app' a:1" "exit 3"
    refuses 2 "--repeat goes with --run" oclap diff --repeat 3 a b
}

test_a_comparison_holds_arguments_only_when_asked() {
    record r '*=1000' -- a:1 options=secret
    oclap diff --json r r >shared.json
    oclap diff --html shared.html r r
    equal "$(cat shared.* | grep -c secret)" 0
    contains "$(oclap diff --json --arguments r r)" secret
}

test_no_output_overwrites_a_file_of_a_recording() {
    local file
    record r '*=1000' --stacks -- a:1
    record other '*=1000' -- a:1
    cp -a r copy
    ln -s r/0.run link.html
    for file in r/* link.html; do
        refuses 2 "part of a recording" oclap report --html "$file" r
        refuses 2 "part of a recording" oclap export --format csv -o "$file" other
        refuses 2 "part of a recording" oclap diff --html "$file" other other
        refuses 2 "part of a recording" oclap explain --html "$file" other
        refuses 125 "part of a recording" oclap check --json "$file" -- true
    done
    diff -r r copy
    oclap report --html r/page.html r
}

run_tests
