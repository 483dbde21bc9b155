"""Writes captures by hand, as docs/captures.md describes them, and prints TAP."""
import array
import ctypes
import glob
import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import traceback

BUILD = os.path.realpath(os.environ.get("OCLAP_BUILD", "build"))
SIMULATOR = BUILD + "/lib/oclap/oclap-simulator"
XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
XXH3.restype, XXH3.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t]


class Buffer:
    """`data` is bytes, or how many floats of 1.0. `unwritten` is True for all of it."""

    def __init__(self, data, unwritten=None, access=None):
        self.data = struct.pack("f", 1) * data if isinstance(data, int) else data
        self.unwritten = [[0, len(self.data)]] if unwritten is True else unwritten
        self.access = access
        self.image = None

    def part(self, offset, size):
        return self, offset, size


def floats(values, **more):
    return Buffer(array.array("f", values).tobytes(), **more)


def ints(values, **more):
    return Buffer(array.array("i", values).tobytes(), **more)


def image(width, height):
    made = Buffer(width * height)
    made.image = dict(type="CL_MEM_OBJECT_IMAGE2D", order="CL_RGBA", channel_type="CL_UNORM_INT8",
                      width=width, height=height, element_size=4)
    return made


def local(size):
    return {"kind": "local", "size": size}


def write(path, source, size, group, arguments, kernel="k", options="", offset=None):
    os.makedirs(path + "/memory")
    buffers, described = [], []
    for argument in arguments:
        if isinstance(argument, Buffer):
            argument = argument.part(0, len(argument.data))
        if isinstance(argument, tuple):
            buffer, start, length = argument
            buffers += [buffer] * (buffer not in buffers)
            argument = dict(kind="image" if buffer.image else "buffer", offset=start, size=length,
                            memory=buffers.index(buffer), access=buffer.access)
        elif not isinstance(argument, dict):
            packed = struct.pack("i" if isinstance(argument, int) else "f", argument)
            argument = dict(kind="value", bytes=packed.hex())
        described.append(argument)
    memory = []
    for buffer in buffers:
        name = "memory/%016x.bin" % XXH3(buffer.data, len(buffer.data))
        with open(f"{path}/{name}", "wb") as file:
            file.write(buffer.data)
        memory.append(dict(kind="image" if buffer.image else "buffer", size=len(buffer.data),
                           before=name, unwritten=buffer.unwritten, image=buffer.image))
    with open(path + "/source.cl", "w", newline="") as file:
        file.write(source)
    with open(path + "/capture.json", "w") as file:
        json.dump({"format": "oclap-capture", "version": 1, "kernel": kernel,
                   "program": {"source": "source.cl", "options": options},
                   "launch": {"global": size, "local": group, "offset": offset},
                   "arguments": described, "memory": memory}, file)
    return path


def simulate(job, *capture, **more):
    """The seconds are many, so that only the simulator's budgets of instructions decide."""
    with tempfile.TemporaryDirectory() as folder:
        path = write(folder + "/k", *capture, **more)
        done = subprocess.run([SIMULATOR, job, path, "300"], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def marked_line(source, mark="//!"):
    return 1 + source[:source.index(mark)].count("\n")


class Skip(Exception):
    pass


def need_simulator():
    if not os.path.exists(SIMULATOR):
        raise Skip("oclap was built without Oclgrind")


def without_simulator():
    """A copy of the build, in the current folder."""
    if not os.path.exists("plain"):
        os.makedirs("plain/lib/oclap")
        shutil.copytree(BUILD + "/bin", "plain/bin")
        shutil.copy(BUILD + "/lib/oclap/oclap-workbench", "plain/lib/oclap")
        for library in glob.glob(BUILD + "/lib/*.so*"):
            os.symlink(library, "plain/lib/" + os.path.basename(library))
    return os.path.abspath("plain")


def run_tests(tests):
    """`tests` maps names to functions. Arguments of the script choose some."""
    chosen = [(name, test) for name, test in tests.items() if name in (sys.argv[1:] or tests)]
    failed = False
    for number, (name, test) in enumerate(chosen, 1):
        try:
            test()
            print(f"ok {number} - {name}", flush=True)
        except Skip as reason:
            print(f"ok {number} - {name} # SKIP {reason}")
        except Exception:
            failed = True
            print(f"not ok {number} - {name}\n# " + traceback.format_exc().replace("\n", "\n# "))
    print(f"1..{len(chosen)}")
    sys.exit(failed)
