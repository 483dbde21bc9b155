"""Contexts, arrays, programs, kernels and sequences.

Objects have PyOpenCL's `int_ptr`, and PyOpenCL's objects may be passed in place of these.
"""
from __future__ import annotations

import math
import threading
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _operations
from ._arguments import Local, Slot, is_pyopencl, make_range, size, sizes
from ._libraries import Error, c_text
from ._native import Arg, ContextOptions, Native, kernels, lib

__all__ = ["Array", "Context", "Kernel", "Local", "Program", "Sequence"]

CL_DEVICE_NAME = 0x102B
CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1


def _device_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    native = np.dtype(dtype).newbyteorder("=")
    if native.hasobject or native.subdtype or native.kind not in "biufcSV":
        raise TypeError(f"a device cannot hold {native}")
    return native


class _Object:
    def __reduce__(self) -> Any:
        raise TypeError(f"an oclap.{type(self).__name__} cannot be copied or pickled")


class Context(_Object):
    """A device and an in-order queue, which any thread may use.

    `device` is a filter such as "gpu" or "0:1"; the default is $OCLAP_DEVICE, else the first GPU.
    Or give a pyopencl.CommandQueue as `queue`, to work in its context.
    """

    def __init__(self, device: str | None = None, *, queue: Any = None) -> None:
        if queue is not None and (device is not None or not is_pyopencl(queue, "CommandQueue")):
            raise TypeError("give either a device's name or a pyopencl.CommandQueue")
        if queue is not None and queue.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE:
            raise ValueError("the queue is out of order; give one that is in order")
        self._adopted = queue
        self._own_kernels: dict[tuple[str, ...], int] = {}
        self._sequences: dict[int, Sequence] = {}  # those being recorded, by thread
        self._native = Native(ContextOptions(queue=queue and queue.int_ptr,
                                             device=None if device is None else c_text(device)))
        weakref.finalize(self, self._native.close)
        self._call = self._native.call
        self.int_ptr: int = self._call(lib.oclap_cl_context)
        self._queue: int = self._call(lib.oclap_queue)
        name = lib.oclap_device_text(self._call(lib.oclap_device, 0), CL_DEVICE_NAME)
        self.device: str = name.decode(errors="replace")

    def __repr__(self) -> str:
        return f"<oclap.Context on {self.device}>"

    def __enter__(self) -> Context:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.close()

    def close(self) -> None:
        """Waits for the queue and frees everything now. Later calls raise an Error."""
        self._native.close()

    def finish(self) -> None:
        """Waits for all that has been enqueued."""
        self._call(lib.oclap_finish)

    def to_pyopencl(self) -> Any:
        """The queue as a pyopencl.CommandQueue. Its `context` is this one."""
        import pyopencl
        return pyopencl.CommandQueue.from_int_ptr(self._call(lib.oclap_queue))

    def empty(self, shape: int | Iterable[int], dtype: DTypeLike) -> Array:
        """An uninitialised array on the device."""
        return self._allocate(sizes(shape), _device_dtype(dtype), None)

    def array(self, values: Any, dtype: DTypeLike = None) -> Array:
        """Copies values to the device, in C order. An array that is there already is shared."""
        if isinstance(values, Array) or is_pyopencl(values, "Array"):
            shared = self._share(values)
            if dtype is not None and shared.dtype != dtype:
                raise TypeError(f"the device array holds {shared.dtype}, not {np.dtype(dtype)}")
            return shared
        if isinstance(values, np.ma.MaskedArray):
            raise TypeError("a device has no masked arrays; use .filled() first")
        host = np.asarray(values, dtype)
        host = np.asarray(host, _device_dtype(host.dtype), order="C")
        # A write shows in the profile, but a sequence would repeat it at each replay.
        if self._recording:
            return self._allocate(host.shape, host.dtype, host.ctypes.data)
        array = self.empty(host.shape, host.dtype)
        array.write(host)
        return array

    def build(self, source: str, flags: str = "") -> Program:
        """Builds OpenCL C. A failure raises an Error with the compiler's log."""
        return Program(self, self._call(lib.oclap_build, c_text(source), c_text(flags)))

    def kernel(self, kernel: Any) -> Kernel:
        """Shares a pyopencl.Kernel."""
        if not is_pyopencl(kernel, "Kernel"):
            raise TypeError("expected a pyopencl.Kernel; for a name, use Program.kernel()")
        self._check_context(kernel)
        return Kernel(self, kernel.int_ptr, kernel.function_name, kernel)

    def sequence(self) -> Sequence:
        """Records this thread's commands during a `with` block, to be replayed."""
        return Sequence(self)

    def matmul(self, a: Any, b: Any, out: Any = None) -> Array:
        """Enqueues NumPy's product of float32 or float64, after uploading what is on the host."""
        return _operations.matmul(self, self._operand(a), self._operand(b),
                                  None if out is None else self._share(out))

    def elementwise(self, name: str, parameters: str, body: str, preamble: str = "") -> Kernel:
        """Builds a kernel that runs the OpenCL C in `body` for each index `i`."""
        handle = self._call(kernels.oclap_elementwise, *map(c_text, (name, parameters, body,
                                                                     preamble)))
        kernel = Kernel(self, handle, name, elementwise=True)
        self._native.own(kernel, handle)
        return kernel

    def _own_kernel(self, *text: str) -> Callable[..., None]:
        """An element-wise kernel that an operation needs, which no sequence counts as a launch."""
        if text not in self._own_kernels:
            self._own_kernels[text] = self._call(kernels.oclap_elementwise,
                                                 *map(c_text, (*text, "")[:4]))
        return Kernel(self, self._own_kernels[text], text[0], elementwise=True)._enqueue

    @property
    def _recording(self) -> Sequence | None:
        return self._sequences.get(threading.get_ident())

    def _operand(self, values: Any) -> Array:
        """Like `array`, but each replay of a sequence takes a host array anew."""
        if not self._recording or not isinstance(values, np.ndarray) or np.ma.isMaskedArray(values):
            return self.array(values)
        if not values.flags.c_contiguous or not values.dtype.isnative:
            raise TypeError("matmul: a sequence can only take a host array anew if it is in C "
                            "order; pass Context.array(values) to keep the values that it has now")
        array = self.empty(values.shape, values.dtype)
        array.write(np.asarray(values))
        return array

    def _allocate(self, shape: tuple[int, ...], dtype: np.dtype[Any], data: int | None) -> Array:
        nbytes = size(math.prod(shape) * dtype.itemsize)
        handle = self._call(lib.oclap_buffer, max(nbytes, 1), data if nbytes else None)
        array = Array(self, handle, shape, dtype)
        self._native.own(array, handle)
        return array

    def _check_context(self, value: Any) -> None:
        if isinstance(value, Array):
            value.context._call(lib.oclap_status)  # its buffer is gone if that has been closed
        if value.context.int_ptr != self.int_ptr:
            raise ValueError(f"the {type(value).__name__} belongs to another OpenCL context")

    def _enqueue(self, arrays: Iterable[Any], function: Any, *arguments: Any) -> None:
        """Makes a call that takes turns with the other queues that these arrays are on."""
        for array in arrays:
            if isinstance(array, Array):
                array._handle()  # which raises if its lender has been closed
        lenders = [lender for array in arrays if (lender := self._elsewhere(array)) is not None]
        if recording := self._recording:
            recording._lenders += lenders
        self._take_turns([] if recording else lenders, function, *arguments)

    def _take_turns(self, lenders: list[Any], function: Any, *arguments: Any) -> None:
        for lender in lenders:
            lender.finish()
            # PyOpenCL's plain kernels and copies leave no event in the array.
            if getattr(lender, "queue", None) is not None:
                lender.queue.finish()
        self._call(function, *arguments)
        if lenders:
            self.finish()

    def _elsewhere(self, array: Any) -> Any:
        """The Context or PyOpenCL array by which another queue can reach an array, or None."""
        while isinstance(array, Array):
            if array.context._queue != self._queue:
                return array.context
            array = array._lender
        if is_pyopencl(array, "Array") and (array.queue is None
                                            or array.queue.int_ptr != self._queue):
            return array
        return None

    def _share(self, array: Any) -> Array:
        """An array of ours or of PyOpenCL's, as one of this context's."""
        if isinstance(array, Array) and array.context is self:
            return array
        if not isinstance(array, Array) and not is_pyopencl(array, "Array"):
            raise TypeError(f"expected an array on the device, not {type(array).__name__}")
        self._check_context(array)
        if isinstance(array, Array):
            return Array(self, array.int_ptr, array.shape, array.dtype, array)
        if not array.size:
            return self.empty(array.shape, array.dtype)
        if (array.offset or not array.flags.c_contiguous or not array.dtype.isnative
                or not is_pyopencl(array.base_data, "MemoryObjectHolder")):
            raise ValueError("a pyopencl array must fill a buffer from its start, in C order")
        return Array(self, array.base_data.int_ptr, array.shape, array.dtype, array)

    def _argument(self, slot: Slot, value: Any) -> Arg:
        if isinstance(value, Array) or is_pyopencl(value, "Array"):
            array = self._share(value)
            return slot.memory(array.int_ptr if array.nbytes else None, array)
        if is_pyopencl(value, "MemoryObjectHolder"):
            self._check_context(value)
            return slot.memory(value.int_ptr)
        return slot.memory(None) if value is None else slot.value(value)


class Array(_Object):
    """An array in C order on a device. It comes from Context.array or Context.empty."""

    def __init__(self, context: Context, handle: int, shape: tuple[int, ...], dtype: np.dtype[Any],
                 lender: object = None) -> None:
        self.context, self.int_ptr, self._lender = context, handle, lender
        self.shape, self.dtype = shape, dtype
        self.nbytes = math.prod(shape) * dtype.itemsize

    def __repr__(self) -> str:
        return f"<oclap.Array {self.shape} of {self.dtype}>"

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False or self.context._recording:
            raise ValueError("an oclap.Array can only be copied, and in a sequence only by read()")
        return np.asarray(self.read(), dtype)

    def _number(self) -> Any:
        if self.shape:
            raise TypeError(f"an oclap.Array of the shape {self.shape} is not a number")
        return np.asarray(self).item()

    def __float__(self) -> float:
        return float(self._number())

    def __int__(self) -> int:
        return int(self._number())

    def __bool__(self) -> bool:
        return bool(self.shape or self._number())

    def __eq__(self, other: object) -> bool:
        return self is other if self.shape else bool(self._number() == other)

    __hash__ = _Object.__hash__

    def __matmul__(self, other: Any) -> Array:
        return self.context.matmul(self, other)

    def sum(self, axis: _operations.Axes = None, *, keepdims: bool = False) -> Array:
        """As in NumPy, along some axes or over all."""
        return _operations.reduce_axes("sum", self, axis, keepdims)

    def min(self, axis: _operations.Axes = None, *, keepdims: bool = False) -> Array:
        """As in NumPy, along some axes or over all."""
        return _operations.reduce_axes("min", self, axis, keepdims)

    def max(self, axis: _operations.Axes = None, *, keepdims: bool = False) -> Array:
        """As in NumPy, along some axes or over all."""
        return _operations.reduce_axes("max", self, axis, keepdims)

    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> Array:
        """As in NumPy, along one axis or over all."""
        return _operations.reduce("argmin", self, axis, keepdims)

    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> Array:
        """As in NumPy, along one axis or over all."""
        return _operations.reduce("argmax", self, axis, keepdims)

    def dot(self, other: Any) -> Array:
        """As in NumPy, for vectors and matrices."""
        return _operations.dot(self, self.context._operand(other))

    def cumsum(self) -> Array:
        """As in NumPy with no axis: the prefix sums of all the elements, in C order."""
        return _operations.cumsum(self)

    def transpose(self) -> Array:
        """A matrix's transpose, as a copy."""
        return _operations.transpose(self)

    def read(self) -> NDArray[Any]:
        """Waits for the values. In a sequence, the result is filled at each replay."""
        host = np.zeros(self.shape, self.dtype)
        self._transfer(lib.oclap_read, host)
        return host

    def write(self, values: ArrayLike) -> None:
        """Replaces the values, keeping the shape. In a sequence, each replay takes them anew."""
        given = np.asarray(values)
        if given.shape != self.shape:
            raise ValueError(f"cannot write the shape {given.shape} to an array of {self.shape}")
        whole = given.dtype.kind in "iu" and self.dtype.kind in "iu"
        host = given.astype(self.dtype, "C", "unsafe" if whole else "same_kind", copy=False)
        if whole and host is not given and (host != given).any():
            raise OverflowError(f"the values do not all fit {self.dtype}")
        if self.context._recording and host is not values:
            raise TypeError(f"a sequence can only write from a C-ordered array of {self.dtype}")
        self._transfer(lib.oclap_write, host)

    def to_pyopencl(self) -> Any:
        """A pyopencl.array.Array that shares this one's buffer and queue, and may outlive it."""
        import pyopencl.array
        queue = self.context.to_pyopencl()
        self.context._enqueue((self,), lib.oclap_status)
        return pyopencl.array.Array(queue, self.shape, self.dtype,
                                    data=pyopencl.Buffer.from_int_ptr(self._handle()))

    def _handle(self) -> int:
        if isinstance(self._lender, Array):
            self.context._check_context(self._lender)
        return self.int_ptr

    def _transfer(self, function: Any, host: NDArray[Any]) -> None:
        self.context._enqueue((self,), function, self._handle(), 0, host.nbytes, host.ctypes.data)
        if self.context._recording:
            self.context._recording._host_arrays.append(host)


class Program(_Object):
    """Built OpenCL C, from Context.build. Its kernels are its attributes."""

    def __init__(self, context: Context, handle: int) -> None:
        self.context, self.int_ptr = context, context._native.own(self, handle)
        self._kernels: dict[str, Kernel] = {}

    def kernel(self, name: str) -> Kernel:
        """The kernel called `name`."""
        if name not in self._kernels:
            handle = self.context._call(lib.oclap_kernel, self.int_ptr, c_text(name))
            kernel = self._kernels[name] = Kernel(self.context, handle, name)
            self.context._native.own(kernel, handle)
        return self._kernels[name]

    def to_pyopencl(self) -> Any:
        """The same program as a pyopencl.Program, which may outlive this one."""
        import pyopencl
        self.context._call(lib.oclap_status)  # the handle is gone if that has been closed
        return pyopencl.Program.from_int_ptr(self.int_ptr)

    def __getattr__(self, name: str) -> Kernel:
        try:
            return self.kernel(name)
        except Error as error:
            raise AttributeError(str(error)) from None


class Kernel(_Object):
    """A kernel of a Program, or PyOpenCL's through Context.kernel. Calling it launches it."""

    def __init__(self, context: Context, handle: int, name: str, lender: object = None,
                 elementwise: bool = False) -> None:
        self.context, self.int_ptr, self.name, self._lender = context, handle, name, lender
        self._slots: list[Slot] = []
        while parameter := context._call(lib.oclap_kernel_parameter, handle, len(self._slots)):
            self._slots.append(Slot(name, len(self._slots), parameter.contents))
        if elementwise:
            self._slots.pop()  # the end of the range
        self._launch = kernels.oclap_apply_args_with if elementwise else lib.oclap_launch_args

    def __repr__(self) -> str:
        return f"<oclap.Kernel {self.name}>"

    def __call__(self, items: int | Iterable[int], *arguments: Any,
                 group: int | Iterable[int] | None = None) -> None:
        """Enqueues `items` work-items in 1 to 3 dimensions, in work-groups of the shape `group`."""
        sequence = self.context._recording
        number = self.context._call(lib.oclap_sequence_next) if sequence else 0
        self._enqueue(items, *arguments, group=group)
        if sequence:
            sequence._launches.append((self, number))

    def _enqueue(self, items: int | Iterable[int], *arguments: Any,
                 group: int | Iterable[int] | None = None) -> None:
        if len(arguments) != len(self._slots):
            raise TypeError(f"{self.name} takes its work-items and {len(self._slots)} arguments, "
                            f"but was given {len(arguments)}")
        args = list(map(self.context._argument, self._slots, arguments))
        grid = make_range(sizes(items), () if group is None else sizes(group))
        self.context._enqueue(arguments, self._launch, None, self.int_ptr, grid, len(args),
                              (Arg * len(args))(*args))


class Sequence(_Object):
    """Launches, transfers and matrix products that are recorded once and replayed many times."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._host_arrays: list[NDArray[Any]] = []
        self._lenders: list[Any] = []  # of arrays that are on other queues too
        self._handle: int | None = None
        self._launches: list[tuple[Kernel, int]] = []  # with their numbers, which count products
        self._complete = False

    def __enter__(self) -> Sequence:
        if self._handle or self.context._recording:
            raise Error("a sequence is recorded once, and not inside another")
        self.context._call(lib.oclap_sequence_begin)
        self.context._sequences[threading.get_ident()] = self
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        del self.context._sequences[threading.get_ident()]
        self._handle = self.context._native.own(self, self.context._call(lib.oclap_sequence_end))
        self._complete = kind is None

    def replay(self, times: int = 1) -> None:
        """Enqueues the commands again. It waits only if they include a read or a write."""
        self._check_complete()
        for _ in range(size(times)):
            self.context._take_turns(self._lenders, lib.oclap_replay, None, self._handle)

    def set(self, launch: int, index: int, value: Any) -> None:
        """Changes argument `index` of the kernel call number `launch`, both counted from 0."""
        self._check_complete()
        if not 0 <= launch < len(self._launches):
            raise IndexError(f"the sequence has {len(self._launches)} launches, and no {launch}")
        kernel, number = self._launches[launch]
        if not 0 <= index < len(kernel._slots):
            raise IndexError(f"{kernel.name} has {len(kernel._slots)} arguments, and no {index}")
        self.context._call(lib.oclap_sequence_set, self._handle, number, index,
                           self.context._argument(kernel._slots[index], value))
        if (lender := self.context._elsewhere(value)) is not None:
            self._lenders.append(lender)

    def _check_complete(self) -> None:
        if not self._complete:
            raise Error("the sequence's `with` block has not run to its end")
