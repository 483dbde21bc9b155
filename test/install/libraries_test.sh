#!/usr/bin/env bash
# What each library links to, imports and exports.
source "$(dirname "$0")/../tap.sh"

libraries=(oclap oclap-kernels oclap-report oclap-prof)

# needs_only FILE NAME... allows the named libraries, and the C library's and the compiler's own.
needs_only() {
    local own='c|m|dl|pthread|rt|gcc_s|[a-z]+san' IFS='|'
    equal "$(readelf -d "$build/$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' |
        grep -vE "^(lib($own|${*:2})\.so|ld-linux)" || true)" ""
}

exports() {
    nm -D --defined-only "$build/lib/$1" | awk '$2 != "A" && $3 !~ /^__odr_asan/ { print $3 }' | sort
}

test_each_part_links_only_to_what_the_design_allows() {
    needs_only lib/liboclap-prof.so
    needs_only lib/oclap/liboclap-layer.so oclap-prof
    needs_only lib/oclap/liboclap-shim.so oclap-shim-core
    needs_only lib/oclap/liboclap-shim-core.so oclap-prof
    needs_only lib/oclap/trace-writer
    needs_only lib/liboclap.so oclap-prof
    needs_only lib/liboclap-kernels.so oclap oclap-prof
    needs_only lib/liboclap-report.so oclap-prof jansson dw elf sqlite3 'stdc\+\+'
    needs_only bin/oclap jansson dw elf sqlite3 'stdc\+\+'
}

test_no_library_leaves_a_symbol_unresolved() {
    local file
    skip_if_sanitized
    for file in "$build"/lib/*.so "$build"/lib/oclap/*.so; do
        equal "$(ldd -r "$file" 2>&1 | grep -E 'undefined|not found' || true)" ""
    done
}

test_each_library_has_its_soname_and_versions_every_export() {
    local name
    for name in "${libraries[@]}"; do
        contains "$(readelf -d "$build/lib/lib$name.so")" "soname: [lib$name.so.0]"
        equal "$(exports "lib$name.so" | grep -vE '^oclap_\w+@@OCLAP_' || true)" ""
    done
}

test_the_exports_are_what_the_headers_declare() {
    local name
    for name in "${libraries[@]}"; do
        exports "lib$name.so"
    done | sed 's/@.*//' | sort >exported
    printf '#include "%s"\n' "$root"/include/oclap/*.h "$root"/profiler/record/{hook,stacks/python}.h |
        cc -E -P -I"$root" -I"$root/include" -DCL_TARGET_OPENCL_VERSION=300 - | tr '\n;' ' \n' |
        sed -n 's/.*visibility("default")))//p' | sed -E 's/ *\(.*//; s/.*\b(oclap_\w+).*/\1/' |
        sort -u >declared
    diff declared exported
}

test_the_layer_exports_the_layer_api_alone() {
    equal "$(exports oclap/liboclap-layer.so | xargs)" \
        "clDeinitLayer clGetLayerInfo clInitLayer clInitLayerWithProperties"
}

# Set-uid programs must not obey the environment, which secure_getenv sees to. The report reads
# only the terminal's settings.
test_no_library_calls_getenv() {
    local file
    for file in "$build"/lib/*.so "$build"/lib/oclap/*.so; do
        [[ $file == *-report.so || $(nm -D --undefined-only "$file") != *" getenv"* ]] ||
            fail "$file calls getenv"
    done
}

run_tests
