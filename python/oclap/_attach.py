"""Puts the recorder between this process and its OpenCL loader. It is idle until it is started."""
from __future__ import annotations

import _ctypes
import ctypes
import os

from ._libraries import FOLDER, RECORDER, SHIM, Error, load, loaded

LOADER = "libOpenCL.so.1"

_attached = load(RECORDER, {"oclap_hook_attached": (ctypes.c_bool,)}).oclap_hook_attached
_forks_after_opencl: list[bool] = []
os.register_at_fork(after_in_child=lambda: _forks_after_opencl.append(_attached()))


def inherited_opencl() -> bool:
    """Whether this is a forked child of a process that had used OpenCL, through any package."""
    return any(_forks_after_opencl)


def _has_layers(loader: str) -> bool:
    with open(loader, "rb") as file:
        return b"OPENCL_LAYERS" in file.read()


def _needs_shim() -> bool:
    """Looks at the loader that this process would get, without starting it or keeping it."""
    try:
        handle = ctypes.CDLL(LOADER)._handle
    except OSError:
        return False
    try:
        return not any(map(_has_layers, loaded("libOpenCL")))
    finally:
        _ctypes.dlclose(handle)  # type: ignore[attr-defined]


def prepare() -> None:
    """Offers the layer to the loaders that take one, and the shim for one that does not."""
    if "OCLAP_RUN" in os.environ:
        return
    way = os.environ.get("OCLAP_ATTACH", "").strip().lower()
    layer = f"{FOLDER}/oclap/liboclap-layer.so"
    layers = [entry for entry in os.environ.get("OPENCL_LAYERS", "").split(":")
              if entry and os.path.basename(entry) != os.path.basename(layer)]
    if way != "shim":
        os.environ["OPENCL_LAYERS"] = ":".join([layer, *layers])
    if way != "layer" and not loaded("libOpenCL") and (way == "shim" or _needs_shim()):
        ctypes.CDLL(f"{FOLDER}/oclap/{SHIM}", ctypes.RTLD_GLOBAL).oclap_shim_enter()


def confirm() -> None:
    """Raises an Error if OpenCL has started, or will start, without the recorder."""
    loaders = [path for path in loaded("libOpenCL") if os.path.exists(path)]
    if _attached() or not loaders:
        return
    count = ctypes.c_uint()
    for loader in loaders:
        ctypes.CDLL(loader).clGetPlatformIDs(0, None, ctypes.byref(count))
        if _attached():
            return
    if not count.value:
        raise Error("there is no OpenCL driver; install one, such as pocl-opencl-icd")
    raise Error("it is too late to attach to OpenCL. Put `import oclap` before the imports of "
                "pyopencl and cv2, and start Python again (in a notebook, restart the kernel); "
                "or run the script with `oclap run -- python3 SCRIPT`")
