#!/usr/bin/env python3
"""Time real programs bare, under `oclap check`, and under Oclgrind.

Each runs for one round and for many. The check's time is split into a multiple of the bare time,
which the further rounds give, and a fixed cost, which is shared out among the kernels. Oclgrind
gets the one round, on which the fixed cost weighs most, and is stopped once it is far behind.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

WORKLOADS = f"/usr/bin/python3 {Path(__file__).resolve().with_name('workloads.py')}"
FFMPEG = ("ffmpeg -nostdin -v error -init_hw_device opencl=ocl:0.0 -filter_hw_device ocl -f lavfi "
          "-i testsrc2=s=640x360 -frames:v {} -vf format=yuv420p,hwupload,avgblur_opencl=3,"
          "unsharp_opencl,sobel_opencl,hwdownload,format=yuv420p -f null -")
# A command, and the rounds of its long run
PROGRAMS = {"PyOpenCL": (WORKLOADS + " pyopencl {}", 30), "OpenCV": (WORKLOADS + " opencv {}", 60),
            "ffmpeg": (FFMPEG, 20), "CLBlast": (WORKLOADS + " clblast {}", 300)}
ENVIRONMENT = {"OPENCV_OPENCL_DEVICE": ":CPU:0", "OPENCV_OPENCL_CACHE_ENABLE": "0",
               "PYOPENCL_NO_CACHE": "1"}
# It looks for races on one thread, so several can run at a time.
OCLGRIND = {"OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
            "OCLGRIND_DATA_RACES": "1", "OPENCV_OPENCL_DEVICE": "Oclgrind::0"}
# Optimised, OpenCV's filters use an instruction that Oclgrind lacks, and OpenCV runs them itself.
UNOPTIMISED = {"OpenCV": {"OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable"}}


def seconds(command: list[str], environment: dict[str, str], limit: float | None = None) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, env=os.environ | ENVIRONMENT | environment, capture_output=True,
                          check=True, timeout=limit)
    if b"OCLGRIND FATAL ERROR" in done.stderr:
        raise subprocess.CalledProcessError(1, command)
    return time.perf_counter() - start


def measure(name: str, oclap: Path, runs: int) -> float:
    """Print a program's row, and return the check's time for one round."""
    command, rounds = PROGRAMS[name]
    short, long = command.format(1).split(), command.format(rounds).split()
    with tempfile.TemporaryDirectory() as folder:
        found = Path(folder, "found")
        check = [str(oclap), "check", "--json", str(found), "-o", folder]
        for warm in (short, check + ["--no-simulator"] + short):
            seconds(warm, {})
        turns = [[seconds(way, {}) for way in (short, check + short, long, check + long)]
                 for _ in range(runs)]
        kernels = json.loads(found.read_text())["checked"]["kernels"]
    bare_one, one, bare_all, all_ = (float(statistics.median(way)) for way in zip(*turns))
    times = (all_ - one) / (bare_all - bare_one)
    print(f"{name:10}{kernels:8}{bare_one:8.2f} s{one:8.2f} s{rounds:8}{bare_all:8.2f} s"
          f"{all_:8.2f} s{times:9.2f}x{(one - bare_one) / kernels:8.2f} s", flush=True)
    return one


def under_oclgrind(name: str, ours: float, most: int) -> str:
    command, environment = PROGRAMS[name][0].format(1).split(), OCLGRIND | UNOPTIMISED.get(name, {})
    try:
        return f"{seconds(command, environment, most * ours) / ours:.1f}x"
    except subprocess.TimeoutExpired:
        return f"over {most}x"
    except subprocess.CalledProcessError as failure:
        return f"failed with status {failure.returncode}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1, help="for the medians")
    parser.add_argument("--oclgrind", type=int, default=20, metavar="TIMES",
                        help="stop it at so many times the check's time; 0 leaves it out")
    parser.add_argument("build", type=lambda text: Path(text).resolve())
    parser.add_argument("names", nargs="*", help=f"of {', '.join(PROGRAMS)}; default: all")
    options = parser.parse_args()
    names = options.names or list(PROGRAMS)
    print(f"{'':10}{'Kernels':>8}{'Bare, 1':>10}{'Checked':>10}{'Rounds':>8}{'Bare':>10}"
          f"{'Checked':>10}{'A round':>10}{'A kernel':>10}")
    ours = [measure(name, options.build / "bin/oclap", options.runs) for name in names]
    if options.oclgrind and Path(OCLGRIND["OCL_ICD_VENDORS"]).exists():
        print("\nOclgrind on one round, against the check")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            peers = pool.map(under_oclgrind, names, ours, [options.oclgrind] * len(names))
            for name, peer in zip(names, peers):
                print(f"{name:10}{peer}", flush=True)


if __name__ == "__main__":
    main()
