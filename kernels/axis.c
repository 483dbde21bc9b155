/* Reductions along an axis, dot products, and the places of minima and maxima. */
#include "routine.h"

static const char source[] = {
#include "kernels/axis.cl.inc"
};

/* One pass, which fills in the next. That is needed if its length is over 1. */
struct job {
    size_t outer, length, inner;
    size_t value_bytes;
    bool index;
    cl_mem in, other, earlier, out;
    int pass;
    struct job *next;
    size_t width; /* the neighbours along inner that an item on a GPU reads at once */
};

/* No work-item adds more than this in a row, which bounds the error too. */
enum { MOST_STEPS = 1024 };

/*
 * Items along outer, length and inner. More of them share the axis while the device is not full,
 * while each would have a long walk, or to read whole cache lines. Starting an item costs as much
 * as several loads, so that last reason holds only while each has 16 to make.
 */
static cl_uint4 shape_on_gpu(const struct library *library, const struct job *job, size_t items)
{
    size_t inner = job->inner / job->width;
    size_t wide = inner > items / 2 ? smaller(inner, items / 4) : inner, deep = 1;
    while (2 * deep * wide <= items && 2 * deep <= job->length &&
           (job->outer * inner * deep < library->units * 2048 || 64 * deep < job->length ||
            (deep * wide < 32 && 32 * deep <= job->length)))
        deep *= 2;
    if (wide < inner)
        wide = smaller(inner, items / deep);
    else if (2 * deep * wide > items && 2 * deep <= job->length)
        deep = items / wide;
    return (cl_uint4){{items / (deep * wide), deep, wide}};
}

static cl_uint4 shape_on_cpu(const struct library *library, const struct job *job, size_t lanes)
{
    lanes = library->llvmpipe ? 16 : lanes;
    size_t wide = smaller(job->inner, lanes), each = job->length * wide + 1;
    size_t deep = job->inner == 1 ? 16 : smaller(lanes / job->inner, job->length / 32);
    return (cl_uint4){{divide_up(library->llvmpipe ? 256 : 32768, each), deep ? deep : 1, wide}};
}

static int run(struct library *library, const oclap_variant *variant, const void *data)
{
    const struct job *job = data;
    size_t items = oclap_variant_value(variant, "GROUP");
    cl_uint4 shape = items > 1 ? shape_on_gpu(library, job, items)
                               : shape_on_cpu(library, job, oclap_variant_value(variant, "LANES"));
    cl_uint4 across = {{divide_up(job->inner, shape.z * (items > 1 ? job->width : 1)),
                        divide_up(1 << 16, shape.z), divide_up(1 << 16, shape.y)}};
    size_t tiles = divide_up(job->outer, shape.x) * across.x;
    size_t wanted = oclap_variant_value(variant, "WAVES") * library->units;
    size_t steps = divide_up(divide_up(job->length, shape.y), divide_up(wanted, tiles));
    size_t share = shape.y * smaller(round_up(steps + !steps, 64), MOST_STEPS);
    shape.w = job->length ? divide_up(job->length, share) : 1;

    size_t results = job->outer * shape.w * job->inner;
    cl_mem values = job->index ? NULL : job->out, places = job->index ? job->out : NULL;
    if (shape.w > 1) {
        values = scratch(library, job->pass % 2, results * job->value_bytes)->buffer;
        if (job->index)
            places = scratch(library, 2 + job->pass % 2, results * sizeof(cl_ulong))->buffer;
    }
    *job->next = (struct job){job->outer, shape.w, job->inner, job->value_bytes, job->index, values,
                              NULL,       places,  job->out,   job->pass + 1,    job->next,  0};
    return LAUNCH(library, variant, "reduce_axis", groups(tiles * shape.w, 1, items),
                  ((cl_ulong4){{job->outer, job->length, job->inner, share}}), shape,
                  (cl_int)!job->pass, job->in, job->other, job->earlier, values, places, across);
}

static const struct routine on_cpu = {"reduce_axis", SERIAL, source, "GROUP=1 LANES=2048 WAVES=8",
                                      run,           NULL};
static const struct routine on_small_gpu = {
    "reduce_axis", GROUPED, source, "GROUP=64 LOADS=8 WAVES=16", run, &on_cpu};
static const struct routine on_gpu = {
    "reduce_axis", GROUPED, source, "GROUP=256 LOADS=8 WAVES=16", run, &on_small_gpu};

/* It may lie at any address, and so cannot be read as vectors. */
static bool is_host_memory(cl_mem buffer)
{
    void *address = NULL;
    opencl()->clGetMemObjectInfo(buffer, CL_MEM_HOST_PTR, sizeof address, &address, NULL);
    return address;
}

int reduce_along(oclap_context *ctx, const char *operation, oclap_reduction reduction,
                 oclap_type type, const oclap_axis *axis, cl_mem in, cl_mem *other, cl_mem out)
{
    if ((unsigned)reduction > OCLAP_ARGMAX || !axis)
        return oclap_fail(ctx, CL_INVALID_VALUE,
                          "%s: it needs an axis, and a reduction from OCLAP_SUM to OCLAP_ARGMAX",
                          operation);
    const struct scalar *scalar = check_scalar(ctx, operation, type);
    size_t results = saturated_product(axis->outer, axis->inner);
    if (!scalar || !results)
        return nothing_to_do(ctx);
    if (!axis->length && reduction != OCLAP_SUM)
        return oclap_fail(ctx, CL_INVALID_VALUE, "%s: no elements have no least or greatest one",
                          operation);

    bool sum = reduction == OCLAP_SUM, index = reduction >= OCLAP_ARGMIN;
    int order = sum ? 0 : reduction == OCLAP_MIN || reduction == OCLAP_ARGMIN ? -1 : 1;
    const char *identity = sum                                    ? "0"
                           : scalar->floating && !axis->keep_nans ? "NAN"
                           : order < 0                            ? scalar->highest
                                                                  : scalar->lowest;
    const char *better =
        scalar->floating ? (order < 0 ? "fmin" : "fmax") : (order < 0 ? "min" : "max");
    bool wide = sum && axis->widen && !scalar->floating;
    const char *accumulator = wide ? "ulong" : sum ? scalar->wrapping : scalar->name;
    size_t value_bytes = wide ? sizeof(cl_ulong) : scalar->bytes;
    size_t count = saturated_product(results, axis->length);
    struct extent from = {other ? "a" : "in", in, 0, count, scalar->bytes, .use = READ};
    struct extent second = {"b",        other ? *other : NULL, 0, other ? count : 0, scalar->bytes,
                            .use = READ};
    struct extent to = {"out",         out, 0, results, index ? sizeof(cl_ulong) : value_bytes,
                        .use = WRITTEN};
    struct library *library;
    if (check_extent(ctx, operation, &from) || check_extent(ctx, operation, &second) ||
        check_extent(ctx, operation, &to) || check_sharing(ctx, operation, &from, &to, APART) ||
        check_sharing(ctx, operation, &second, &to, APART) || !(library = library_lock(ctx)))
        return oclap_status(ctx);

    struct job next = {axis->outer,   axis->length, axis->inner, value_bytes, index, in,
                       second.buffer, NULL,         out,         0,           &next, 0};
    do {
        struct job job = next;
        bool across = job.inner > 1 && library->tier != SERIAL;
        job.width = !across || job.inner % 2 || is_host_memory(job.in) ? 1 : job.inner % 4 ? 2 : 4;
        char flags[192];
        snprintf(flags, sizeof flags,
                 "-DT=%s -DA=%s -DORDER=%d -DBETTER=%s -DIDENTITY=%s -DINDEX=%d -DKEEP_NANS=%d "
                 "-DDOT=%d -DACROSS=%d -DWIDTH=%zu",
                 job.pass ? accumulator : scalar->name, accumulator, order, better, identity, index,
                 !sum && scalar->floating && axis->keep_nans, other && !job.pass, across,
                 job.width);
        perform(library, &on_gpu, flags, &job);
    } while (next.length > 1 && !oclap_status(ctx));
    return library_unlock(library);
}

int oclap_reduce_along(oclap_context *ctx, const oclap_how *how, oclap_reduction reduction,
                       oclap_type type, const oclap_axis *axis, cl_mem in, cl_mem out)
{
    oclap_axis ours;
    check_options(ctx, __func__, SIZED_READ(oclap_axis, axis, &ours));
    WITH(ctx, how,
         reduce_along(ctx, __func__, reduction, type, axis ? &ours : NULL, in, NULL, out));
}

int oclap_dot(oclap_context *ctx, const oclap_how *how, oclap_type type, size_t count, cl_mem a,
              cl_mem b, cl_mem out)
{
    const oclap_axis all = {.outer = 1, .length = count, .inner = 1};
    WITH(ctx, how, reduce_along(ctx, __func__, OCLAP_SUM, type, &all, a, &b, out));
}
