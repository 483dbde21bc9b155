#!/usr/bin/env bash
# oclap on musl, on this machine's processor.
source "$(dirname "$0")/common.sh"

test_the_shim_sees_a_linked_librarys_constructor() {
    musl-gcc -x c - -x none -o linked "$build/test/cli/liblaunch.so" -L"$build/../root/lib" -lglibc \
        -Wl,--allow-shlib-undefined,-rpath,"$build/../root/lib" <<<'int main(void) {}'
    oclap run -q -o r --attach shim ./linked 2>err
    natively report --json r >report.json
    equal "$(total count at_load)$(<err)" 2
}

use_port musl
run_tests
