#!/usr/bin/env bash
# How the package finds its libraries and gets in front of OpenCL, with the standard library alone.
# shellcheck source=test/python/setup.sh
. "$(dirname "$0")/setup.sh"

use_fake

# Makes the loader one without layers, as CUDA's is, by changing the variable that it reads.
lose_layers() {
    mkdir loader
    LC_ALL=C sed s/OPENCL_LAYERS/OPENCL_UNUSED/g \
        "$(ldd "$build/test/apps/storm" | awk '/libOpenCL/ { print $3 }')" >loader/libOpenCL.so.1
    ln -s libOpenCL.so.1 loader/libOpenCL.so
    export LD_LIBRARY_PATH=$PWD/loader
}

# script LOADER: one launch before a profile, five in it and one after.
script() {
    cat >script.py <<END
import oclap, bare
device = bare.Device("$1")
device.tick()
with oclap.profile("own.oclap") as p:
    with oclap.region("outer"):
        for _ in range(5):
            with oclap.region("inner"):
                device.tick()
            oclap.frame()
device.tick()
device.finish()
report = p.json()
print(report["commands"][0]["timed"], report["frames"]["count"], len(report["warnings"]))
END
}

profile_works() {
    script "$1"
    rm -rf own.oclap
    equal "$(with_python python3 script.py)" "5 5 0"
    equal "$(region_counts own.oclap)" $'outer/inner=5\nouter=5'
}

test_a_profile_needs_no_command() {
    profile_works libOpenCL.so.1
    OCLAP_ATTACH=shim profile_works libOpenCL.so.1
}

test_a_profile_under_oclap_run_has_only_its_block() {
    cat >script.py <<END
import time, oclap, bare
device = bare.Device()
for launches in 2, 3, 0, 5:
    device.tick()
    device.finish()
    time.sleep(0.05)
    with oclap.profile() as p, oclap.region("block"):
        for _ in range(launches):
            device.tick()
    print(sum(row["count"] for row in p.json()["commands"]), len(p.rows()), p.html()[:2])
time.sleep(0.05)
with oclap.profile() as p:
    pass
print(len(p.rows()))
END
    equal "$(with_python oclap run -q -o r -- python3 script.py | xargs)" "2 2 <! 3 3 <! 0 0 <! 5 5 <! 0"
    equal "$(oclap report --json r | jq '.commands[0].count')" 14
}

test_a_profile_needs_no_layers_under_either_name_of_the_loader() {
    lose_layers
    profile_works libOpenCL.so.1
    profile_works libOpenCL.so
}

test_a_module_keeps_the_library_that_it_finds_itself_with_its_exports_and_its_gaps() {
    skip_if_sanitized
    lose_layers
    local vendor=$build/test/cli/vendor
    cc -w -I"$root" -DLINKED -shared -fPIC -o module.so "$root/test/cli/opening_app.c" \
        "$vendor/libOpenCL.so.1" -Wl,--disable-new-dtags,-rpath,"$vendor"
    VENDOR_DRIVER=$(cat "$OCL_ICD_VENDORS"/*.icd) with_python python3 -c 'import oclap, ctypes
module = ctypes.CDLL("./module.so")
with oclap.profile() as p:
    module.main(1, None)
assert p.json()["commands"][0]["count"] == 5' >out
    contains "$(<out)" "Vendor, version 42, SVM no and no"
}

test_a_loader_that_is_loaded_but_not_started_is_in_time() {
    with_python python3 -c 'import ctypes; ctypes.CDLL("libOpenCL.so.1")
import oclap, bare
with oclap.profile() as p:
    bare.Device().tick()
assert p.json()["commands"][0]["timed"] == 1'
}

too_late() {
    exits 1 with_python python3 -c "import bare, ctypes; $1; import oclap; oclap.profile().__enter__()"
    contains "$(tail -n 1 err)" "too late"
    contains "$(tail -n 1 err)" "Put \`import oclap\` before"
}

test_too_late_says_what_to_do() {
    too_late "bare.Device()"
    lose_layers
    too_late "ctypes.CDLL('libOpenCL.so.1')"
}

test_under_the_command_each_launch_counts_once_and_no_variable_is_needed() {
    script libOpenCL.so.1
    cp -r "$root/python/oclap" .
    PYTHONPATH=$root/test/python OCLAP_LIBDIR='' PATH=/usr/bin:/bin \
        with_python "$build/bin/oclap" run -q -o run.oclap -- python3 script.py
    equal "$(oclap report --json run.oclap | jq '.commands[0].count')" 7
    equal "$(region_counts run.oclap)" $'outer/inner=5\nouter=5'
}

test_regions_need_no_recording_no_opencl_and_no_numpy() {
    with_python python3 -c 'import oclap, sys
with oclap.region("idle"):
    oclap.frame()
assert "numpy" not in sys.modules and "libOpenCL" not in open("/proc/self/maps").read()'
    equal "$(ls)" ""
}

test_a_copy_of_the_package_finds_the_libraries_by_the_command_or_says_how() {
    cp -r "$root/python/oclap" .
    PYTHONPATH='' OCLAP_LIBDIR='' with_python python3 -c 'import oclap'
    OCLAP_LIBDIR=nowhere exits 1 with_python python3 -c 'import oclap'
    contains "$(cat err)" "is not in nowhere; install oclap, or set OCLAP_LIBDIR"
}

run_tests
