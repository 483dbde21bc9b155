#!/bin/bash
# Each finding fires on a program with its problem, and is gone once its remedy is applied.
# twins_heavy.sh checks on a real driver that the remedy leaves the output as it was.
#
# The driver's scripted times make each problem so large that a stall of seconds cannot hide it.
# shellcheck source=test/tap.sh
. "$(dirname "$0")/../tap.sh"

# twins PROGRAM SCRIPT [OPTION]...
twins() {
    skip_if_sanitized
    use_fake
    local id=${1%/*} options=("${@:3}")
    export FAKE_SCRIPT=$2
    oclap run -q "${options[@]}" -o before -- "$build/test/advice/twins_app" "$1" >/dev/null
    oclap run -q "${options[@]}" -o after -- "$build/test/advice/twins_app" "$1" follow >/dev/null
    oclap report --json before | jq --arg id "$id" '.findings[] | select(.id == $id)' >finding
    [[ -s finding ]] || fail "no $id in: $(oclap report before)"
    equal "$(jq '.evidence | length > 1' finding)" true
    equal "$(oclap report --json after |
        jq -r --arg id "$id" ".findings[] | select(.id == \$id) | select(${counts:-true}).message")" ""
}

# On a busy machine the work may outlast the device, and then be told to get faster.
test_starved_device() {
    counts='.saving_is_upper_bound | not' twins starved-device 'slow=4000000,*=1000' --stacks
    contains "$(jq -r .message finding)" "of that is in prepare"
    equal "$(jq -r .source.function finding)" prepare
}

test_short_sleeps_starve_no_device() {
    skip_if_sanitized
    use_fake
    for option in --quiet --stacks; do
        FAKE_SCRIPT='*=300000' oclap run -qf $option -o r -- "$build/test/wrap/steps_app" naps=2000
        equal "$(oclap report --json r | jq '.findings[] | select(.id == "starved-device")')" ""
    done
}

test_repeated_upload() {
    twins repeated-upload '*=1000000' --audit --stacks
    equal "$(jq -r .remedy finding)" "Upload it only when it changes."
    local line
    line=$(sed -n "$(jq .source.line finding)p" "$root/test/advice/twins_app.c")
    contains "$line" clEnqueueWriteBuffer
}

test_repeated_upload_that_resets() {
    twins repeated-upload/reset 'write=2000000,*=100000' --audit
    contains "$(jq -r .remedy finding)" clEnqueueCopyBuffer
}

test_unused_transfer() { twins unused-transfer '*=1000000'; }
test_blocking_transfer() { FAKE_LATENCY_NS=500000 twins blocking-transfer '*=1000'; }
test_wait_after_launch() { FAKE_LATENCY_NS=1000000 twins wait-after-launch '*=1000'; }
test_tiny_launches() { FAKE_EVENT_NS=500000 twins tiny-launches '*=10'; }
test_serial_transfers() { twins serial-transfers '*=10000000'; }
test_small_launch() { twins small-launch 'slow=10000000,*=1000'; }
test_work_group_size() { twins work-group-size 'slow=10000000,*=1000'; }
test_allocation_in_loop() { FAKE_ALLOCATE_NS=3000000 twins allocation-in-loop '*=10'; }
test_never_released() { twins never-released '*=1000'; }

run_tests
