"""The wrapper, checked against NumPy and shared with PyOpenCL."""
import copy
import gc
import itertools
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import oclap
import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.cltypes
import pytest
from numpy.testing import assert_array_equal

SOURCE = """
typedef struct { int n; float f; } pair;
kernel void scale(global float *v, float f) { v[get_global_id(0)] *= f; }
kernel void place(global int *v) {
    v[get_global_id(1) * 4 + get_global_id(0)] = 10 * get_group_id(1) + get_local_id(0);
}
kernel void echo(global float *out, uchar c, long l, float3 v, pair p, local float *scratch,
                 global const float2 *z) {
    scratch[0] = p.f;
    vstore8((float8)(c, l, v, p.n, scratch[0], z ? z[0].y : -1), 0, out);
}
"""
PAIR = np.array((6, 7), [("n", "i4"), ("f", "f4")])[()]


@pytest.fixture(scope="module")
def ctx():
    with oclap.Context() as context:
        yield context


@pytest.fixture(scope="module")
def program(ctx):
    return ctx.build(SOURCE)


def floats(*shape):
    return np.random.default_rng(shape).integers(-8, 9, shape).astype("f4")


@pytest.mark.parametrize("host", [
    floats(3, 4), floats(3, 4).T, floats(6, 6)[::2, ::-3], floats(5).astype(">f4"), floats(0, 3),
    np.broadcast_to(np.float32(2), (2, 3)), np.float32(3),
], ids=["plain", "transposed", "strided", "big-endian", "empty", "broadcast", "scalar"])
def test_any_layout_arrives_in_c_order(ctx, program, host):
    array = ctx.array(host)
    program.scale(host.size, array, 2)
    assert array.shape == host.shape
    assert_array_equal(array.read(), 2 * host)
    array.write(host)
    assert_array_equal(np.asarray(array), host)


def test_vectors_count_as_their_parts(ctx, program):
    vectors = ctx.array(floats(8).view(cl.cltypes.float4))
    program.scale(8, vectors, 2)
    assert_array_equal(vectors.read().view("f4"), 2 * floats(8))
    with pytest.raises(TypeError, match="not float32"):
        program.scale(2, ctx.empty(1, PAIR.dtype), 2)


def test_vectors_of_three_must_be_padded_to_four(ctx):
    total = ctx.build("""kernel void total(global const float3 *p, global float *out) {
        size_t i = get_global_id(0);
        out[i] = p[i].x + p[i].y + p[i].z;
    }""").total
    padded, out = floats(3, 4), ctx.empty(3, "f4")
    for points in padded, padded.ravel(), padded.ravel().view(cl.cltypes.float3):
        total(3, ctx.array(points), out)
        assert_array_equal(out, padded[:, :3].sum(axis=1))
    for points in floats(4, 3), floats(15), floats(12).view("f4,f4,f4"):
        with pytest.raises(TypeError, match="argument 0.*pad each to 4"):
            total(3, ctx.array(points), out)


def test_a_wrong_dtype_is_refused(ctx, program):
    with pytest.raises(TypeError, match=r"scale: argument 0 \(float\* v\).*float64"):
        program.scale(2, ctx.array([1.0, 2.0]), 2)
    with pytest.raises(TypeError, match="Context.array"):
        program.scale(2, floats(2), 2)
    with pytest.raises(TypeError, match="object"):
        ctx.array([None])
    with pytest.raises(TypeError, match="masked"):
        ctx.array(np.ma.masked_less(floats(9), 0))
    integers = ctx.empty(2, "i4")
    with pytest.raises(TypeError, match="float64"):
        integers.write([0.5, 1.5])
    with pytest.raises(OverflowError):
        integers.write([1, 2**40])
    with pytest.raises(ValueError, match="shape"):
        integers.write([1, 2, 3])


def test_a_typedef_is_checked_as_what_it_stands_for(ctx):
    program = ctx.build("""typedef float real; typedef real number; typedef float3 point;
        kernel void scale(global number *v, real f) { v[get_global_id(0)] *= f; }
        kernel void clear(global point *p) { p[get_global_id(0)] = 0; }""")
    with pytest.raises(TypeError, match="argument 0.*float64, not float32"):
        program.scale(3, ctx.array([1.0, 2.0, 3.0]), np.float32(2))
    with pytest.raises(TypeError, match="pad each to 4"):
        program.clear(1, ctx.array(floats(4, 3)))
    array = ctx.array(floats(3))
    program.scale(3, array, 2)
    assert_array_equal(array, 2 * floats(3))


@pytest.mark.parametrize("start, name, flags", [
    ("#ifndef WIDE\ntypedef int word;\n#else\ntypedef long word;\n#endif", "word", "-DWIDE"),
    ("#define int long\ntypedef int word;", "word", ""),
    ("typedef half word;", "word", "-DN=1 -D half=long"),
    ("#if 1\ntypedef long int64;\n#endif", "int64", ""),
])
def test_an_uncertain_typedef_refuses_no_correct_call(ctx, start, name, flags):
    program = ctx.build(f"{start}\nkernel void add(global {name} *v, {name} n) {{ *v += n; }}",
                        flags)
    array = ctx.array([2**40], "i8")
    program.add(1, array, np.int64(2**41))
    assert list(array.read()) == [2**40 + 2**41]


def test_signed_numbers_that_fit_can_be_written_to_an_unsigned_array(ctx):
    array = ctx.empty(2, "u4")
    array.write([1, 2**32 - 1])
    assert list(array.read()) == [1, 2**32 - 1]
    with pytest.raises(OverflowError):
        array.write([1, -1])


def test_values_take_the_types_of_the_signature(ctx, program):
    out = ctx.empty(8, "f4")
    z = ctx.array([1 + 8j], "c8")
    program.echo(1, out, 255, np.int16(-2), (3, 4.5, 5), PAIR, oclap.Local(4), z)
    assert list(out.read()) == [255, -2, 3, 4.5, 5, 6, 7, 8]
    program.echo(1, out, True, 2**40, np.arange(3.0), PAIR, cl.LocalMemory(4), None)
    assert list(out.read()) == [1, 2**40, 0, 1, 2, 6, 7, -1]


@pytest.mark.parametrize("index, value, error", [
    (1, 256, OverflowError), (1, -1, OverflowError), (2, 1.5, TypeError), (2, "1", TypeError),
    (3, (1, 2), TypeError), (4, 1, TypeError), (5, 4, TypeError), (2, None, TypeError),
])
def test_a_value_that_does_not_fit_is_refused(ctx, program, index, value, error):
    arguments = [ctx.empty(8, "f4"), 0, 0, (0, 0, 0), PAIR, oclap.Local(4), None]
    arguments[index] = value
    with pytest.raises(error, match=f"argument {index}"):
        program.echo(1, *arguments)


def test_advice_is_for_python(ctx, program):
    out = ctx.empty(8, "f4")
    for index, value, words in [
        (1, None, "a number, not None"), (1, out, "a number, not device memory"),
        (3, oclap.Local(4), "3 numbers, not local memory"), (0, oclap.Local(4), "Context.array"),
        (5, None, "oclap.Local"), (4, None, "a NumPy record"),
        (4, np.zeros((), "i4,i4,i4"), "align=True"),
    ]:
        arguments = [out, 0, 0, (0, 0, 0), PAIR, oclap.Local(4), None]
        arguments[index] = value
        with pytest.raises((TypeError, oclap.Error), match=words):
            program.echo(1, *arguments)
    with pytest.raises(oclap.Error, match="leave `group` out"):
        program.scale(3, out, 2, group=2)
    if ctx.to_pyopencl().device.image_support:
        with pytest.raises(oclap.Error, match="pyopencl.Image"):
            ctx.build("kernel void look(read_only image2d_t picture) {}").look(1, out)


def test_ranges_and_groups(ctx, program):
    grid = ctx.empty((2, 4), "i4")
    program.place((4, 2), grid, group=(2, 1))
    assert grid.read().tolist() == [[0, 1, 0, 1], [10, 11, 10, 11]]
    for items, group in (-1, None), ((1, 1, 1, 1), None), ((4, 2), 2), (2**64, None):
        with pytest.raises(ValueError):
            program.place(items, grid, group=group)
    with pytest.raises(TypeError, match="1 arguments"):
        program.place(1)


def test_errors_carry_the_c_message_and_leave_the_context_usable(ctx, program):
    with pytest.raises(oclap.Error, match="undeclared_name") as caught:
        ctx.build("kernel void f() { undeclared_name; }")
    assert caught.value.status == cl.status_code.BUILD_PROGRAM_FAILURE
    with pytest.raises(oclap.Error, match="scael.*scale"):
        program.kernel("scael")
    assert not hasattr(program, "scael")
    with pytest.raises(oclap.Error, match="no such thing"):
        oclap.Context("no such thing")
    with pytest.raises(oclap.Error):
        ctx.empty(2**50, "u1")
    assert_array_equal(ctx.array(floats(3)), floats(3))


def test_types_that_a_header_changes(ctx, tmp_path):
    (tmp_path / "common.h").write_text("#define double float\n#define P __attribute__((packed))\n")
    program = ctx.build("""#include "common.h"
        typedef double T;
        typedef struct P { char a; int b; } S;
        kernel void k(global T *v, T t, S s) { v[0] = t + s.a + s.b; }""", f"-I {tmp_path}")
    v = ctx.array([0], "f4")
    program.k(1, v, 7.0, np.array((3, 4), "i1,i4")[()])
    assert v.read()[0] == 14


def test_matmul(ctx):
    a, b = floats(33, 17), floats(5, 17).T
    assert_array_equal(ctx.array(a) @ b, a @ b)
    out = ctx.empty((33, 5), "f4")
    assert ctx.matmul(a, b, out) is out
    assert_array_equal(out, a @ b)
    assert_array_equal(ctx.matmul(floats(2, 0), floats(0, 3)), np.zeros((2, 3)))
    with pytest.raises(TypeError, match="float64"):
        ctx.matmul(a.astype("f8"), b)
    with pytest.raises(ValueError, match="shapes"):
        ctx.matmul(a, a)


@pytest.mark.parametrize("left, right", [((5,), (5,)), ((3, 5), (5,)), ((5,), (2, 5, 4)),
                                         ((2, 3, 4, 5), (5, 6)), ((2, 1, 4, 5), (2, 1, 5, 6))])
def test_products_follow_numpy(ctx, left, right):
    a, b = floats(*left).astype("f8"), floats(*right).astype("f8")
    got = ctx.matmul(a, b).read()
    assert got.shape == (a @ b).shape and got.dtype == "f8"
    assert_array_equal(got, a @ b)


@pytest.mark.parametrize("name, dtype", [("sum", "i1"), ("sum", "?"), ("max", "f4"),
                                         ("argmin", "f4")])
def test_reductions_follow_numpy(ctx, name, dtype):
    a = np.random.default_rng(1).integers(-128, 128, (4, 50, 3)).astype(dtype)
    if dtype == "f4":
        a[1, 7, 2] = a[1, 9, 2] = np.nan
    axes = (None, 0, 1, -1) + ((-1, 0), (0, 1, 2)) * ("arg" not in name)
    for axis, keepdims in itertools.product(axes, (False, True)):
        got, wanted = (np.asarray(getattr(each, name)(axis, keepdims=keepdims))
                       for each in (ctx.array(a), a))
        assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
        assert_array_equal(got, wanted)
    with pytest.raises(ValueError, match="no axis 3"):
        ctx.array(a).sum(3)
    with pytest.raises(ValueError, match="not different axes"):
        ctx.array(a).sum((2, -1))


def test_a_result_without_axes_acts_as_its_number(ctx):
    a = ctx.array([0, 2.5], "f4")
    assert not a.min() and a.max() and a.sum() == 2.5 and a.sum() == a.max() != a.min()
    assert (float(a.sum()), int(a.argmax())) == (2.5, 1)
    with pytest.raises(TypeError, match="not a number"):
        float(a)


def test_the_other_operations_follow_numpy(ctx):
    a = np.arange(100, 124, dtype="i1").reshape(3, 8)
    assert_array_equal(ctx.array(a).cumsum(), a.cumsum())
    assert_array_equal(ctx.array(a[0], "f4").dot(a[1].astype("f4")), a[0].astype("f4") @ a[1])
    for dtype in "i1", "f4":
        assert_array_equal(ctx.array(a, dtype).transpose(), a.T)

    add, v = ctx.elementwise("add", "long *v, long n", "v[i] += n"), ctx.array(a)
    with ctx.sequence() as sequence:
        sums = v.cumsum()
        add(24, sums, 1)
    sequence.set(0, 1, 5)
    sequence.replay()
    assert_array_equal(sums, a.cumsum() + 5)


@pytest.mark.parametrize("name, arguments", [
    ("fft", {}), ("ifft", dict(n=9, axis=1, norm="ortho")), ("rfft", dict(n=4, axis=0)),
    ("irfft", {}), ("irfft", dict(n=5, axis=-2, norm="forward")), ("fft2", {}),
    ("ifft2", dict(axes=(3, 0))), ("rfft2", dict(s=(8, 5))), ("irfft2", dict(axes=(2, 1))),
    ("fftn", {}), ("ifftn", dict(s=(2, 8), axes=(1, 1))), ("rfftn", {}), ("irfftn", {})])
def test_fourier_transforms_follow_numpy(ctx, name, arguments):
    a = floats(2, 3, 6, 7)
    a = (a + 1j * a[::-1]).astype("c8") if name.startswith("i") else a
    got = getattr(oclap.fft, name)(ctx.array(a), **arguments).read()
    wanted = getattr(np.fft, name)(a, **arguments)
    assert (got.shape, got.dtype) == (wanted.shape, "f4" if "ir" in name else "c8")
    np.testing.assert_allclose(got, wanted, atol=1e-6 * abs(wanted).max())


def test_fourier_transforms_refuse_what_numpy_does(ctx):
    a = ctx.array(floats(2, 3), "c8")
    assert oclap.fft.fft(ctx.empty((3, 0), "c8"), axis=0).shape == (3, 0)
    with pytest.raises(TypeError, match="Array of float32, not complex64"):
        oclap.fft.rfft(a)
    for words, arguments in [("no axes", dict(axes=[2])), ("0 points", dict(s=[0])),
                             ("1 lengths for 2 axes", dict(s=[4], axes=[0, 1])),
                             ("norm is", dict(norm="both"))]:
        with pytest.raises(ValueError, match=words):
            oclap.fft.fftn(a, **arguments)


def test_a_recorded_product_takes_its_host_arrays_anew(ctx):
    a, b = floats(3, 4), floats(4, 2)
    with ctx.sequence() as sequence:
        result = ctx.matmul(a, b).read()
        with pytest.raises(TypeError, match="C order"):
            ctx.matmul(b.T, b)
    for _ in range(2):
        a += 1
        sequence.replay()
        assert_array_equal(result, a @ b)


def test_a_forked_child_is_told_to_spawn(ctx):
    child = os.fork()
    if not child:
        try:
            oclap.Context()
        except oclap.Error as error:
            os._exit("spawn" not in str(error))
        os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_a_sequence_replays_with_new_data_and_new_arguments(ctx, program):
    host, b = floats(33, 17), floats(17, 5)
    a = ctx.empty(host.shape, "f4")
    with ctx.sequence() as sequence:
        a.write(host)
        program.scale(0, a, 0)
        program.scale(host.size, a, 2)
        c = a @ b
        program.scale(33 * 5, c, 3)
        result = c.read()
        with pytest.raises(TypeError, match="C-ordered"):
            a.write(host.astype("f8"))
    del a, c
    assert not result.any()
    sequence.replay()
    assert_array_equal(result, 6 * host @ b)
    host += 1
    sequence.set(1, 1, 5)
    sequence.set(2, 1, -1)
    sequence.replay(2)
    assert_array_equal(result, -5 * host @ b)
    with pytest.raises(IndexError):
        sequence.set(3, 0, 1)


def test_each_command_is_in_a_profile_once(ctx, program):
    with oclap.profile() as p:
        array = ctx.array(floats(4))
        program.scale(4, array, 2)
        array.read()
    assert [(row["kind"], row["bytes"] or 0) for row in p.rows()] == [
        ("transfer", 16), ("kernel", 0), ("transfer", 16)]


def test_a_sequence_that_raised_is_not_replayed(ctx):
    with pytest.raises(KeyError), ctx.sequence() as sequence:
        raise KeyError
    with pytest.raises(oclap.Error, match="its end"):
        sequence.replay()
    assert_array_equal(ctx.array(floats(3)), floats(3))


def test_pyopencl_uses_our_handles_even_after_we_close():
    with oclap.Context() as ctx:
        ours = ctx.array(floats(7))
        theirs = ours.to_pyopencl()
        program = ctx.build(SOURCE).to_pyopencl()
        program.scale(ctx.to_pyopencl(), (7,), None, theirs.data, np.float32(2))
        assert_array_equal(ours, 2 * floats(7))
    assert_array_equal(theirs.get(), 2 * floats(7))


def test_we_use_pyopencl_s_handles_and_leave_them_alive(ctx):
    queue = cl.CommandQueue(cl.Context(ctx.to_pyopencl().context.devices))
    theirs = cl.array.to_device(queue, floats(4, 4))
    with oclap.Context(queue=queue) as shared:
        scale = shared.kernel(cl.Program(queue.context, SOURCE).build().scale)
        scale(16, theirs, np.float32(2))
        scale(16, theirs.data, np.float32(3))
        assert_array_equal(shared.matmul(theirs, theirs), 36 * floats(4, 4) @ floats(4, 4))
        for view in theirs.T, theirs[1:]:
            with pytest.raises(ValueError, match="C order"):
                scale(4, view, 2)
        with pytest.raises(ValueError, match="another OpenCL context"):
            scale(4, ctx.empty(4, "f4"), 2)
    assert_array_equal(theirs.get(), 6 * floats(4, 4))
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    with pytest.raises(ValueError, match="out of order"):
        oclap.Context(queue=cl.CommandQueue(queue.context, properties=unordered))


def test_an_array_is_shared_after_the_work_in_its_own_queue(ctx):
    queue = cl.CommandQueue(ctx.to_pyopencl().context)
    theirs = cl.array.to_device(queue, floats(4))
    gate = cl.UserEvent(queue.context)
    cl.enqueue_fill_buffer(queue, theirs.data, np.float32(9), 0, 16, wait_for=[gate])
    threading.Timer(0.1, gate.set_status, [cl.command_execution_status.COMPLETE]).start()
    assert list(ctx.array(theirs).read()) == [9] * 4


def test_an_array_on_another_queue_takes_turns_with_it(ctx):
    slow = ctx.build("kernel void k(global uint *v) { uint x = *v;"
                     "for (int i = 0; i < 20000000; i++) x = x * 3 + 2; *v = x ? 7 : 8; }").k
    theirs = cl.array.to_device(cl.CommandQueue(ctx.to_pyopencl().context), np.ones(1, "u4"))
    shared = ctx.array(theirs)
    with ctx.sequence() as sequence:
        slow(1, shared)
    for run in lambda: slow(1, theirs), lambda: slow(1, shared), sequence.replay:
        theirs.fill(1)
        run()
        assert theirs.get()[0] == 7


def test_a_child_is_told_to_spawn_only_if_its_parent_has_used_opencl():
    script = """if True:
        import os, oclap, pyopencl
        for use in lambda: None, lambda: pyopencl.create_some_context(False):
            use()
            if not os.fork():
                try:
                    oclap.Context().finish()
                    print("opened", flush=True)
                except oclap.Error as error:
                    print("spawn" in str(error), flush=True)
                os._exit(0)
            os.wait()"""
    for way in "layer", "shim":
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60,
                              env={**os.environ, "OCLAP_ATTACH": way, "OPENCL_LAYERS": ""})
        assert done.stdout.split() == [b"opened", b"True"]


def test_a_dropped_array_gives_its_buffer_back(ctx):
    array = ctx.empty(4, "f4")
    buffer = cl.Buffer.from_int_ptr(array.int_ptr)
    held = buffer.reference_count
    del array
    assert (held, buffer.reference_count) == (2, 1)


def test_objects_go_in_any_order():
    for order in itertools.islice(itertools.permutations(range(5)), 0, None, 13):
        ctx = oclap.Context()
        program, array = ctx.build(SOURCE), ctx.array(floats(4))
        with ctx.sequence() as sequence:
            program.scale(4, array, 2)
        sequence.replay()
        buffer = cl.Buffer.from_int_ptr(array.int_ptr)
        things = [ctx, program, program.scale, array, sequence]
        del ctx, program, array, sequence
        if order[0] % 2:
            things[0].cycle = list(things)
        for index in order:
            things[index] = None
        gc.collect()
        assert buffer.reference_count == 1


def test_a_closed_context_refuses_and_copies_are_not_made():
    with oclap.Context() as ctx:
        array, program = ctx.array(floats(4)), ctx.build(SOURCE)
        scale = program.scale
    ctx.close()
    for call in array.read, array.to_pyopencl, ctx.finish, lambda: scale(4, array, 2):
        with pytest.raises(oclap.Error, match="closed"):
            call()
    with pytest.raises(TypeError, match="copied"):
        copy.copy(array)


def test_threads_keep_their_errors_to_themselves(ctx, program):
    def work(factor):
        with pytest.raises(oclap.Error, match=f"missing{factor}"):
            program.kernel(f"missing{factor}")
        array = ctx.array(floats(64))
        program.scale(64, array, factor)
        assert_array_equal(array, factor * floats(64))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(200)))


def test_exit_and_fork_with_objects_alive():
    script = """
import oclap, os, sys
array = oclap.Context().array([1])
if not os.fork():
    try:
        array.read()
    except oclap.Error as error:
        print(error)
    sys.exit()
assert os.wait()[1] == 0 and array.read() == 1
"""
    run = subprocess.run([sys.executable, "-W", "ignore", "-c", script], capture_output=True,
                         text=True, timeout=120)
    assert (run.returncode, run.stderr) == (0, "")
    assert "spawn" in run.stdout
