"""Finds and loads oclap's C libraries."""
from __future__ import annotations

import contextlib
import ctypes
import os
from collections.abc import Iterator
from typing import Any

RECORDER = "liboclap-prof.so.0"
SHIM = "liboclap-dl.so"


class Error(RuntimeError):
    """A failure in the C libraries, in their words. `status` is the OpenCL error code, or 0."""

    def __init__(self, message: str | bytes, status: int = 0) -> None:
        super().__init__(message if isinstance(message, str) else message.decode(errors="replace"))
        self.status = status


class Options(ctypes.Structure):
    """The base of a C struct that starts with its size."""

    _fields_: list[Any] = [("size", ctypes.c_size_t)]

    def __init__(self, **fields: Any) -> None:
        super().__init__(ctypes.sizeof(self), **fields)


def c_text(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"expected a str, not {type(text).__name__}")
    if "\0" in text:
        raise ValueError("embedded null character")
    return text.encode(errors="replace")


def c_path(path: str | os.PathLike[str]) -> bytes:
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError("embedded null character")
    return name


def loaded(prefix: str) -> list[str]:
    """The paths of the libraries in this process whose names start with `prefix`."""
    with open("/proc/self/maps", "rb") as maps:
        paths = {os.fsdecode(line[line.find(b"/"):-1]) for line in maps if b"/" in line}
    return sorted(path for path in paths if os.path.basename(path).startswith(prefix))


def _candidates() -> Iterator[str]:
    # There must be one recorder in a process, so that of `oclap run` comes first.
    yield from (os.path.dirname(path) for path in loaded(RECORDER))
    if "OCLAP_RUN" in os.environ:
        for entry in os.environ.get("OPENCL_LAYERS", "").split(":") + loaded(SHIM):
            if entry.endswith(("/oclap/liboclap-layer.so", f"/oclap/{SHIM}")):
                yield os.path.dirname(os.path.dirname(entry))
    if os.environ.get("OCLAP_LIBDIR"):
        yield os.environ["OCLAP_LIBDIR"]
        return
    package = os.path.dirname(os.path.realpath(__file__))
    yield f"{package}/../../../"  # PREFIX/lib/python3/dist-packages/oclap
    yield f"{package}/../../build/lib"
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if os.path.exists(f"{folder}/oclap"):
            yield os.path.dirname(os.path.realpath(f"{folder}/oclap")) + "/../lib"
    with contextlib.suppress(OSError):
        ctypes.CDLL(RECORDER)
    yield from (os.path.dirname(path) for path in loaded(RECORDER))


def _find_folder() -> str:
    for folder in _candidates():
        if os.path.exists(f"{folder}/{RECORDER}"):
            return os.path.realpath(folder)
    where = os.environ.get("OCLAP_LIBDIR")
    raise ImportError(
        (f"{RECORDER} is not in {where}" if where else f"cannot find {RECORDER}")
        + "; install oclap, or set OCLAP_LIBDIR to its libraries' folder (build/lib in a checkout)")


FOLDER = _find_folder()


def load(name: str, functions: dict[str, tuple[Any, ...]],
         kind: type[ctypes.CDLL] = ctypes.CDLL) -> ctypes.CDLL:
    """Loads a library, and gives each function its result type and then its argument types."""
    library = kind(f"{FOLDER}/{name}")
    for function, (result, *arguments) in functions.items():
        getattr(library, function).restype = result
        getattr(library, function).argtypes = arguments
    return library
