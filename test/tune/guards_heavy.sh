#!/usr/bin/env bash
# More random kernels, and kernels written to mislead. TUNE_SEEDS="$(seq 50)" runs longer.
# shellcheck source=test/tune/common.sh
. "$(dirname "$0")/common.sh"

test_random_kernels_and_launches() {
    guards_hold 2 edited
    for seed in ${TUNE_SEEDS:-36}; do
        guards_hold "$seed" hostile
    done
}

test_kernels_that_cooperate_or_race_are_found_out() {
    local name wanted aligned='__attribute__((align_value(16)))'
    mapfile -t names < <(sed -n 's/^kernel void \(\w*\).*/\1/p' "$root/test/tune/hostile.cl")
    random_forms 1 "$apps/kernel_app" "$root/test/tune/hostile.cl" "" 64 16 3 "${names[@]}"
    for name in "${names[@]}"; do
        wanted=$(grep -B 1 "^kernel void $name" "$root/test/tune/hostile.cl" | grep -oP '^/\* \K[a-z|]+')
        grep -qE "^$name: .*($wanted)" found || fail "$name is not $wanted: $(cat found)"
    done
    local command=("$apps/kernel_app" "$root/test/tune/hostile.cl" "" 64 16 3 alone tiled)
    exits 0 oclap run --with tuned --no-record -- "${command[@]}"
    equal "$(cat out)" "$("${command[@]}")"
    contains "$(cat err)" "4 of 4 launches used"
    # Only what is const may be restrict across a barrier.
    contains "$(cat tuned/tiled.cl)" "tiled(global const float *restrict $aligned in, global float *$aligned out,"
}

test_a_kernel_without_parameters_hides_no_others() {
    printf '%s\n' 'kernel void idle(void) {}' 'kernel void rest() {}' \
        'kernel void k(constant float *in, global float *out, int r, float f)' \
        '{ out[get_global_id(0)] += in[get_global_id(0)] + r; }' >k.cl
    export OCLAP_ATTACH=shim OPENCL_LAYERS=$build/test/probe/libdiscrete.so
    local command=("$apps/kernel_app" k.cl "" 64 16 3 k)
    random_forms 1 "${command[@]}"
    exits 0 oclap run --with tuned --no-record -- "${command[@]}"
    contains "$(cat found)" "k: independent"
    equal "$(cat out)" "$("${command[@]}")"
    contains "$(cat err)" "2 of 2 launches used"
    exits 1 oclap check --no-simulator -- "${command[@]}"
    contains "$(cat err)" "argument 3 (f) is float, and was given the bits of the integer 1"
}

test_a_form_has_the_programs_line_numbers() {
    touch empty.h
    printf '%s\n' '#ifdef OTHER' '#include "absent.h"' '#endif' 'enum { FIRST = __LINE__ };' \
        '#line 70' '#include "empty.h"' 'kernel void k(global int *in, global int *out, int r, int f)' \
        '{ out[get_global_id(0)] = 100 * FIRST + __LINE__; }' >k.cl
    local command=("$apps/kernel_app" k.cl "-I $PWD" 64 16 3 k)
    random_forms 1 "${command[@]}"
    for _ in built loaded; do
        exits 0 oclap run --with tuned --no-record -- "${command[@]}"
        equal "$(cat out)" "$("${command[@]}")"
    done
    contains "$(cat err)" "2 of 2 launches used a tuned form; nothing was built"
}

test_an_atomic_that_passes_for_a_name_is_found_out() {
    printf '%s\n' '#define CALL(f, p) (f)(p)' 'kernel void k(global int *in, global int *out, int r, int f)' \
        '{ out[get_global_id(0)] += *in < 0 ? CALL(atomic_dec, in) : 1; }' >k.cl
    random_forms 0 "$apps/kernel_app" k.cl "" 64 16 3 k
    equal "$(cat found)" "k: cooperates"
}

run_tests
