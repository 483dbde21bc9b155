#!/usr/bin/env bash
# Switching the profiling flag off for the commands that a budget skips, as on NVIDIA.
# shellcheck source=test/tap.sh
source "$(dirname "$0")/../tap.sh"

# record THREADS OPTION... runs 80,000 launches, half of them on queues that ask for profiling.
record() {
    use_fake
    FAKE_NAME=${platform:-NVIDIA CUDA} FAKE_REUSE=1 FAKE_SCRIPT=even=200 FAKE_STATS=stats.json \
        oclap run -q -f "${@:2}" -o r.oclap -- "$build/test/record/flag_app" "$1" $((20000 / $1))
    oclap report --json r.oclap >r.json
    equal "$(jq -c '.commands[] | [.count, .timed + .skipped, .exec_ns.min, .exec_ns.max]' r.json)" \
        "[80000,80000,200,200]"
}

test_skipped_commands_go_without_the_flag() {
    record 1 --overhead 1%
    equal "$(jq --slurpfile r r.json '$r[0].commands[0].timed as $timed |
        $timed < 40000 and .profiled > 40000 and .profiled < 40000 + $timed' stats.json)" true
}

# The flag stays on once two threads have met at it, which may be at the first switch.
test_threads_that_share_a_queue_lose_no_times() {
    record 8 --overhead 3%
    equal "$(jq '.switched_off > 0' stats.json)" true
}

test_the_flag_stays_on_without_a_budget_and_on_other_drivers() {
    record 1
    equal "$(jq .profiled stats.json)" 80000
    platform=Other record 1 --overhead 1%
    equal "$(jq .profiled stats.json)" 80000
}

test_a_driver_that_refuses_is_not_asked_again() {
    FAKE_FAIL=clSetCommandQueueProperty:1 record 1 --overhead 1%
    equal "$(jq '.profiled >= 60000' stats.json)" true
}

run_tests
