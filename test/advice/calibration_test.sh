#!/bin/bash
# oclap run measures what a driver charges for events, where that can matter.
# shellcheck source=test/tap.sh
. "$(dirname "$0")/../tap.sh"

# record MODE FRAMES [OPTION]...
# The fake driver does not run storm's kernels, so storm fails its final check.
record() {
    skip_if_sanitized
    use_fake
    export XDG_CACHE_HOME=$PWD/cache OCLAP_CALIBRATE=${calibrate:-on}
    exits 1 oclap run -q -f -o r "${@:3}" -- "$build/test/apps/storm" "$1" "$2" 20
}

costs() {
    find r -name '*.costs' -exec cat {} +
}

test_the_charge_for_events_is_measured_once_and_taken_out() {
    export FAKE_EVENT_NS=20000
    record plain 50
    costs >first
    equal "$(jq '.neither.tiny_ns > 15000 and .event.tiny_ns < 10000' first)" true
    # 1,260 commands were charged.
    equal "$(oclap report --json r | jq '.overhead_ns > 0.7 * 1260 * 20000')" true
    contains "$(oclap report r)" "without it the run takes about"
    equal "$(oclap report --json r | jq '.processes | length')" 1

    # A program that times its own commands pays that anyway.
    record events 50
    costs | cmp - first
    equal "$(oclap report --json r | jq '.overhead_ns < 0.3 * 1260 * 20000')" true
}

# An event lengthens the launches that are timed, and so would make the device seem busy throughout.
test_a_run_under_a_budget_is_calibrated_too() {
    FAKE_EVENT_NS=20000 record plain 200 --overhead 5%
    equal "$(costs | jq '.neither.tiny_ns > 15000')" true
    equal "$(oclap report --json r | jq '[.commands[].skipped] | add > 2000')" true
}

test_nothing_is_measured_where_it_cannot_matter_or_is_not_wanted() {
    FAKE_EVENT_NS=20000 record plain 5
    equal "$(costs)" ""
    FAKE_EVENT_NS=20000 FAKE_PLATFORMS=cpu record plain 50
    equal "$(costs)" ""
    FAKE_EVENT_NS=20000 calibrate=off record plain 50
    equal "$(costs)" ""
}

test_a_damaged_file_of_costs_is_left_out() {
    FAKE_EVENT_NS=20000 calibrate=off record plain 50
    oclap report --json r >before
    echo '{"device": "Fake gpu 0.0", "collect_ns": -5' >r/0123456789abcdef.costs
    oclap report --json r | cmp - before
}

run_tests
