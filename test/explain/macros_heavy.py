#!/usr/bin/env python3
"""oclap explain counts the side of a conditional that the device runs, here PoCL's."""
import atexit
import json
import os
import shutil
import subprocess
import tempfile

from captures import (BUILD, Buffer, Skip, marked_line, need_simulator, run_tests,
                      without_simulator, write)

POCL = "/etc/OpenCL/vendors/pocl.icd"
FOLDER = tempfile.mkdtemp()
atexit.register(shutil.rmtree, FOLDER)
os.chdir(FOLDER)
os.environ.pop("OCLAP_DEVICE", None)
N = 64
NO_DEVICE = dict(OCL_ICD_VENDORS=FOLDER + "/none")

# Each side that PoCL takes has one flop. Oclgrind is a device of version 1.2.
SIDES = """#define BITS POCL_DEVICE_ADDRESS_BITS
kernel void k(global float *a) {
    float x = a[get_global_id(0)];
#if BITS >= 32 && __OPENCL_VERSION__ >= 200 && !defined(__NV_CL_C_VERSION)
    __builtin_prefetch(a);
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
    x *= x; //!
#endif
#ifndef mad
#define mad(a, b, c) (a)
#endif
#ifdef __SPIR__
    x = sin(x) + cos(x) + mad(x, x, x);
#endif
    a[get_global_id(0)] = x;
}"""
VENDOR = """#ifdef POCL_DEVICE_ADDRESS_BITS
float own(float x) { return _cl_sqrt(x); }
kernel void idle(void) { __asm__ volatile("" ::: "memory"); }
#else
float own(float x) { return sqrt(x); }
#endif
kernel void root(global float *a) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    if (a[1]) {
#else
    if (a[2]) {
#endif
        a[0] = own(a[0]);
    }
}
kernel void k(global float *a) { a[get_global_id(0)] *= 3; }
"""


def oclap(*words, build=BUILD, **more):
    need_simulator()
    if not os.path.exists(POCL):
        raise Skip("PoCL is not installed")
    done = subprocess.run([build + "/bin/oclap", *words], capture_output=True,
                          env=os.environ | dict(OCL_ICD_VENDORS=POCL) | more)
    assert (done.returncode, done.stderr) == (0, b""), done
    return done.stdout


def explain(*words, **more):
    return json.loads(oclap("explain", "--json", "--timeout", "5m", *words, **more))


def capture(name, source, **more):
    return write(name, source, [N], [N], [Buffer(N)], **more)


def counts_follow_the_device_from_machine_to_machine():
    blind = explain("--count", capture("sides", SIDES), **NO_DEVICE)
    assert blind["flops"] > N and "own macros" in blind["missing"][0], blind
    got = explain("sides", build=without_simulator())
    assert got["flops"] is None and "other macros" in got["missing"][0], got
    counted = explain("--count", "sides", **NO_DEVICE)
    for got in counted, explain("sides", build=without_simulator()):
        assert (got["flops"], got["missing"]) == (N, []), got
        assert [each["line"] for each in got["lines"] if each["flops"]] == [marked_line(SIDES)], got


def a_side_that_cannot_be_simulated_costs_only_its_own_kernel_the_counts():
    got = explain(capture("reaches", VENDOR, kernel="root"))
    assert got["time_ns"] and got["flops"] is None and "_cl_sqrt" in got["missing"][0], got
    shutil.copy("reaches/macros.json", capture("beside", VENDOR))
    got = explain("--count", "beside", **NO_DEVICE)
    assert (got["flops"], got["missing"]) == (N, []), got


def a_capture_knows_its_devices_macros():
    os.mkdir("app")
    os.chdir("app")
    value = "1\n#if POCL_DEVICE_ADDRESS_BITS\n#undef VALUE\n#define VALUE *out + 1\n#endif"
    oclap("capture", "-q", "-o", "../taken", "--", BUILD + "/test/advice/headers_app", "build",
          value, LSAN_OPTIONS="detect_leaks=0")
    os.chdir("..")
    got = explain("--count", "taken/put", **NO_DEVICE)
    assert (got["load_bytes"], got["missing"]) == (4, []), got


run_tests({test.__name__: test for test in (
    counts_follow_the_device_from_machine_to_machine,
    a_side_that_cannot_be_simulated_costs_only_its_own_kernel_the_counts,
    a_capture_knows_its_devices_macros)})
