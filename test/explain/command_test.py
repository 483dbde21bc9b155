#!/usr/bin/env python3
"""oclap explain on the fake driver, whose kernels take scripted times, with limits set by hand."""
import atexit
import glob
import html.parser
import json
import os
import shutil
import subprocess
import tempfile

from captures import BUILD, Buffer, ints, need_simulator, run_tests, without_simulator, write

SAMPLE = os.path.abspath(os.path.dirname(__file__) + "/../replay/captures/1")
FOLDER = tempfile.mkdtemp()
atexit.register(shutil.rmtree, FOLDER)
os.chdir(FOLDER)
os.environ.update(OCL_ICD_VENDORS=BUILD + "/test/fake/vendors", XDG_CACHE_HOME=FOLDER,
                  FAKE_PLATFORMS="gpu")
os.environ.pop("OCLAP_DEVICE", None)
LIMITS = dict(gpu=True, compute_units=4, vector_width=1, bytes_per_second=[1e9] * 7,
              cache_bytes_per_second=1e10, flops_per_second=2e10, double_flops_per_second=1e10,
              launch_ns=5000)
N = 1 << 14
COPY = """kernel void k(global float *a, global float *b) {
    b[get_global_id(0)] = a[get_global_id(0)] + 1; /* </td><script>"&\x1b[2J */
}"""


def explain(*arguments, ns=150000, status=0, build=BUILD, others=1000, **more):
    done = subprocess.run([build + "/bin/oclap", "explain", *arguments], capture_output=True,
                          text=True, env=dict(os.environ, FAKE_SCRIPT=f"k={ns},*={others}",
                                              **more))
    assert done.returncode == status, done
    return json.loads(done.stdout) if "--json" in arguments and not status else (
        done.stdout + done.stderr)


def capture(name, source=COPY, size=N, arguments=None):
    """The first call has the limits measured, and then replaces them."""
    write(name, source, [size], [min(size, 256)], arguments or [Buffer(N), Buffer(N)])
    if not glob.glob("oclap/limits-*"):
        explain(name)
        with open(*glob.glob("oclap/limits-*"), "r+") as file:
            pace = json.load(file)["pace"]
            file.seek(0), file.truncate()
            json.dump(dict(LIMITS, pace=pace), file)
    return name


def copy_is_bound_by_memory():
    need_simulator()
    got = explain("--json", capture("copy"), ns=163840)
    assert (got["flops"], got["load_bytes"], got["store_bytes"]) == (N, 4 * N, 4 * N), got
    assert (got["bound"], got["time_ns"], got["findings"]) == ("memory", 163840, []), got
    assert abs(got["rates"]["data"]["share"] - 0.8) < 0.01 and abs(got["gain"] - 1.25) < 0.01, got


def each_bound_is_told():
    need_simulator()
    loop = "kernel void k(global %s *a) { %s x = a[get_global_id(0)];" \
           "for (int j = 0; j < 8; j++) x = %s; a[get_global_id(0)] = x; }"
    chain = [ints((i * 1237 + 1) % N for i in range(N))]
    for number, (bound, source, size, arguments, ns) in enumerate([
        ("compute", loop % ("float", "float", "exp(sin(x))"), 2048, [Buffer(N)], 100000),
        ("latency", loop % ("float", "float", "exp(sin(x))"), 1, [Buffer(N)], 100000),
        ("latency", loop % ("int", "int", "a[x]"), 2048, chain, 5000000),
        ("launch", COPY, 256, None, 6000),
    ]):
        got = explain("--json", capture(f"bound{number}", source, size, arguments), ns=ns)
        assert got["bound"] == bound, got
    source = loop % ("int", "int", "x % (x + j + 1)")
    got = explain("--json", capture("remainders", source, 2048, [Buffer(N)]), ns=100000)
    assert "integer divisions" in got["reason"], got


def share_above_the_limit_has_its_reason():
    need_simulator()
    text = explain(capture("cached"), ns=65536)
    assert "200%" in text and "Data is above 100% because" in text, text
    assert "\x1b" not in text and len(text.splitlines()) < 40, text


def limits_from_a_busy_device_are_not_kept():
    capture("busy")

    def on_device(ns):
        return explain("--json", "busy", others=ns, XDG_CACHE_HOME=FOLDER + "/busy-cache")
    busy, quiet, busy_again = on_device(4000), on_device(1000), on_device(2000)
    for key in "flops_per_second", "cache_bytes_per_second":
        assert abs(quiet["limits"][key] / busy["limits"][key] - 4) < 0.01, (busy, quiet)
    assert busy_again["limits"] == quiet["limits"], (busy_again, quiet)
    assert quiet["slowed"] is None and abs(busy_again["slowed"] - 0.5) < 0.01, busy_again


def the_rest_comes_without_the_simulator():
    explain("--count", capture("alone"), status=1, build=without_simulator())
    write("alone/again", COPY, [N], [4], [Buffer(N), Buffer(N)])
    got = explain("--json", "alone/again", build=without_simulator())
    assert (got["time_ns"], got["bound"], got["flops"]) == (150000, "memory", None), got
    assert "without Oclgrind" in got["missing"][0], got
    assert [finding["id"] for finding in got["findings"]] == ["small-groups"], got


def the_rest_comes_for_a_kernel_that_cannot_be_simulated():
    need_simulator()
    got = explain("--json", capture("ptx", COPY.replace("b[", 'asm volatile("exit;"); b[', 1)))
    assert got["time_ns"] == 150000 and "cannot run this kernel" in got["missing"][0], got


def stored_counts_travel_until_the_source_changes():
    need_simulator()
    explain("--count", capture("stored"))
    assert os.stat("stored/counts.json").st_mode & 0o077 == 0
    shutil.copytree("stored", "moved")
    assert explain("--json", "moved", build=without_simulator())["flops"] == N
    with open("moved/source.cl", "a") as file:
        file.write("\n")
    assert explain("--json", "moved", build=without_simulator())["flops"] is None


def the_device_is_asked_only_for_macros_that_could_be_its_own():
    """The fake driver runs no kernel, so it cannot answer."""
    capture("asked")
    for number, (asked, options, head) in enumerate([
        (True, "", "#ifdef cl_khr_fp16\ntypedef half real;\n#endif"),
        (True, "-DA=B", "#if 0\n#elif A > 1\n#define C\n#endif"),
        (True, "", "#if 0\n#define __NV\n#endif\n#ifdef __NV\n#define C\n#endif"),
        (False, "-D A=2 -UB", "#define F(x) x\n#if F(A) > 1 /* C */ || B\n#define C\n#endif"),
        (False, "", "#ifndef _A_H\n#define _A_H\n#define A 1\n#if A\n#define C\n#endif\n#endif"),
        (False, "", "#if defined(cl_khr_fp64)\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                    "#elif defined(cl_amd_fp64)\n#pragma OPENCL EXTENSION all : disable\n#endif"),
    ]):
        got = explain("--json", write(f"asked/{number}", f"{head}\n{COPY}", [N], [256],
                                      [Buffer(N), Buffer(N)], options=options),
                      build=without_simulator())
        assert ("did not tell the macros" in got["missing"][0]) == asked, (head, got)


def counts_of_version_1_are_read():
    capture("limits")
    got = explain("--json", SAMPLE, build=without_simulator())
    assert (got["flops"], got["store_bytes"]) == (8 * 5, 8 * 3 * 4), got


def counts_come_for_a_launch_that_faults():
    need_simulator()
    got = explain("--json", capture("faulty"), ns="fail")
    assert got["flops"] == N and got["time_ns"] is None and "faulted" in got["missing"][0], got


def launch_that_never_ends_is_stopped():
    got = explain("--json", "--timeout", "10ms", capture("endless"), ns="never")
    assert got["time_ns"] is None and "--timeout" in got["missing"][-1], got


def page_has_every_kernel_and_keeps_source_as_text():
    need_simulator()
    capture("folder/<b>one"), capture("folder/two", size=2048)
    explain("--html", "page.html", "folder")
    tags, texts = [], []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    with open("page.html") as file:
        parser.feed(file.read())
    assert sorted(each["href"] for _, each in tags if "kernel" in each.get("class", "")) == [
        "#k1", "#k2"], tags
    assert "<b>one" in texts and any('</td><script>"&' in text for text in texts), texts
    assert "script" not in dict(tags)
    assert len(explain("--json", "folder")["kernels"]) == 2


def bad_input_is_named():
    assert "nowhere" in explain("nowhere", status=2)
    assert "not both" in explain("--json", "--html", "x", "nowhere", status=2)
    assert "no/page.html" in explain("--html", "no/page.html", capture("paged"), status=2)


run_tests({test.__name__: test for test in (
    copy_is_bound_by_memory, each_bound_is_told, share_above_the_limit_has_its_reason,
    limits_from_a_busy_device_are_not_kept,
    the_rest_comes_without_the_simulator, the_rest_comes_for_a_kernel_that_cannot_be_simulated,
    stored_counts_travel_until_the_source_changes, counts_come_for_a_launch_that_faults,
    the_device_is_asked_only_for_macros_that_could_be_its_own,
    counts_of_version_1_are_read, launch_that_never_ends_is_stopped,
    page_has_every_kernel_and_keeps_source_as_text,
    bad_input_is_named)})
