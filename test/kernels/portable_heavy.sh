#!/usr/bin/env bash
# The kernels that are meant for any device must be OpenCL C 1.2 where size_t has 32 bits too,
# which it has on none of the drivers that the other tests use.
source "$(dirname "$0")/../tap.sh"

# compiles FILES NAME=VALUE...
compiles() {
    local files
    read -ra files <<<"kernels/common.cl $1"
    shift
    command -v clang >/dev/null || skip "needs clang"
    cat "${files[@]/#/$root/}" |
        clang -x cl -cl-std=CL1.2 -target spir -Xclang -finclude-default-header -fsyntax-only \
            "${@/#/-D}" -
}

test_matrix_kernels_compile_for_32_bits() {
    compiles kernels/gemm_serial.cl ROWS=6 VECTORS=2 PANELS=8 UNROLL=4 WIDTH=4 T=float SIZE=4 \
        STRIPS=8 A_ALONG_K=0
    compiles kernels/gemm_parts.cl T=float GROUP=128
    compiles kernels/gemm_direct.cl T=float TILE_M=64 TILE_N=32 TILE_K=16 ITEM_M=4 ITEM_N=4 \
        A_ALONG_K=1 B_ALONG_K=0
    compiles kernels/gemm_tiled.cl TILE_M=64 TILE_N=64 TILE_K=16 ITEM_M=8 ITEM_N=4 LANES=8 ORDER=1 \
        STAGES=2 ASYNC=0
    compiles kernels/transpose_serial.cl TILE=256 BAND=32 STREAM_FROM=1000000
    compiles kernels/transpose_tiled.cl TILE=64 GROUP=256
}

test_reductions_and_prefix_sums_compile_for_32_bits() {
    compiles kernels/reduce.cl T=float COMBINE=add IDENTITY=0 GROUP=256 LOADS=4 WIDTH=4
    compiles kernels/scan.cl T=float SIZE=4 GROUP=128 BYTES=64 CHAINED=0
    compiles kernels/scan.cl T=float SIZE=4 GROUP=1
    local argmax=(T=float A=float ORDER=1 BETTER=fmax IDENTITY=NAN INDEX=1 KEEP_NANS=0 DOT=0)
    compiles kernels/axis.cl "${argmax[@]}" GROUP=1 LANES=64
    compiles kernels/axis.cl "${argmax[@]}" GROUP=256 LOADS=8 ACROSS=0 WIDTH=1
    compiles kernels/axis.cl "${argmax[@]}" GROUP=256 LOADS=8 ACROSS=1 WIDTH=4
}

test_fourier_transforms_compile_for_32_bits() {
    local shared="kernels/fft_sweep.cl kernels/fft_core.cl"
    compiles "$shared kernels/fft_serial.cl" LANES=8
    compiles "$shared kernels/fft_grouped.cl" LANES=1 POINTS=80 R0=5 R1=16 R2=1 R3=1 R4=1 LINES=8 \
        ITEMS=5 PITCH=85 PADDED=0 ACROSS_IN=0 ACROSS_OUT=0 STAGED_IN=1 STAGED_OUT=1 FORM_IN=0 \
        FORM_OUT=3 CHIRP_IN=1 CHIRP_OUT=1 CROPS=1 JOINS=0 CONVOLVES=1
}

test_the_built_in_rules_compile_for_32_bits() {
    compiles lib/rules.cl T=float REAL=float RUN=32 APART=32
}

run_tests
