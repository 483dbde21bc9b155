#!/usr/bin/env bash
# The planted faults and their twins. Those that only the simulator finds run with it, and so do a
# few for their lines; `make bench-check` runs them all that way.
# shellcheck source=test/probe/common.sh
source "$(dirname "$0")/common.sh"

score() {
    "$root/test/probe/score" --jobs 1 "$@" >results || fail "$(grep -v '^ok' results)"
}

test_the_device_and_the_order_of_commands() {
    score --no-simulator --eye device "$build/bin/oclap" "$faults"
}

test_numbers_that_are_not_finite() {
    score --no-simulator --eye nan "$build/bin/oclap" "$faults"
}

test_the_simulator() {
    [[ -x $build/lib/oclap/oclap-simulator ]] || skip "built without Oclgrind"
    score --eye simulator "$build/bin/oclap" "$faults"
    score "$build/bin/oclap" "$faults" write-past-end read-before-start unwritten-sum \
        write-to-read-only gather-far-past-end padding-of-structs-is-copied \
        buffer-holds-a-pointer-to-svm
}

test_a_device_with_memory_of_its_own() {
    OCLAP_ATTACH=shim OPENCL_LAYERS=$build/test/probe/libdiscrete.so \
        score --no-simulator "$build/bin/oclap" "$faults" sub-buffers-in-flight migrated-without-contents
}

test_right_programs_on_a_driver_whose_sub_buffers_make_no_images() {
    export OCL_ICD_VENDORS=/etc/OpenCL/vendors/rusticl.icd RUSTICL_ENABLE=llvmpipe
    "$faults" image-over-buffer || skip "there is no rusticl"
    score --no-simulator "$build/bin/oclap" "$faults" image-over-buffer rectangles write-past-end \
        unwritten-sum
    exits 0 oclap check -- "$faults" image-over-buffer
    contains "$(<err)" "writes around 2 buffers, but in the launches that were repeated"
}

test_a_capture_shows_its_error_again_until_its_source_is_fixed() {
    [[ -x $build/lib/oclap/oclap-simulator ]] || skip "built without Oclgrind"
    exits 1 oclap check --json first.json -o kept -- "$faults" producer-misses-last-element
    exits 1 oclap check --json again.json kept/scale
    equal "$(jq -c '.errors | map([.id, .line])' again.json)" "$(jq -c '.errors | map([.id, .line])' first.json)"
    sed -i 's/in\[i + shift\]/in[i % 1023]/' kept/scale/source.cl
    exits 1 oclap check --json fixed.json kept/scale # the replay's output differs now
    equal "$(jq -c .errors fixed.json)" "[]"
}

run_tests
