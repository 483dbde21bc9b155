#include "profiler/probe/check/trial.h"

#include "profiler/probe/check/patterns.h"

#include <stdlib.h>
#include <string.h>

/* Copies last a moment, so they can afford wider zones than the program's own memory has. */
static size_t zone_for(const struct region *region)
{
    size_t guards = 4 + region->size / 8 / GUARD_BYTES;
    return region->memory->type == MEMORY_IMAGE ? 0 : (guards < 256 ? guards : 256) * GUARD_BYTES;
}

/* A kernel could follow one to the program's real memory. */
static bool holds_pointers(const unsigned char *bytes, size_t size)
{
    const char *last = NULL;
    for (size_t at = 0; at + sizeof last <= size; at += sizeof last) {
        const char *pointer;
        memcpy(&pointer, bytes + at, sizeof pointer);
        if (pointer != last && (uint64_t)(uintptr_t)pointer >> 48 == 0 && memory_at(pointer))
            return true;
        last = pointer;
    }
    return false;
}

static bool can_repeat(const struct snapshot *snapshot)
{
    const struct code *code = snapshot->function->code;
    const struct program *program = inspection_of(snapshot)->program;
    if (!snapshot->complete || !code || !program || program->code != code || code->built_in ||
        snapshot->has_globals || snapshot->reaches_svm || snapshot->reaches_system ||
        !snapshot->region_count)
        return false;
    bool has_svm = false;
    for (size_t i = 0; i < snapshot->region_count; i++)
        has_svm |= snapshot->regions[i].memory->type == MEMORY_SVM;
    for (cl_uint i = 0; i < snapshot->function->parameter_count; i++) {
        const struct argument *argument = &snapshot->arguments[i];
        if (snapshot_unsupported(snapshot, i) || (has_svm && argument->kind == ARGUMENT_VALUE &&
                                                  holds_pointers(argument->value, argument->size)))
            return false;
    }
    for (size_t i = 0; i < snapshot->region_count; i++) {
        const struct region *region = &snapshot->regions[i];
        const struct memory *memory = region->memory;
        if (region->view_of >= 0 || memory->type == MEMORY_USM ||
            memory->flags & CL_MEM_SVM_ATOMICS ||
            (memory->type == MEMORY_IMAGE && memory->parent) ||
            (has_svm && holds_pointers(region->before, region->size)))
            return false;
    }
    return true;
}

static bool make_copy(struct trial *trial, size_t index)
{
    const struct region *region = &trial->snapshot->regions[index];
    const struct image *image = &region->memory->image;
    cl_context context = trial->snapshot->context;
    struct copy *copy = &trial->copies[index];
    copy->zone = zone_for(region);
    size_t size = region->size + 2 * copy->zone;
    copy->in = malloc(size);
    copy->out = malloc(size);
    if (region->memory->type == MEMORY_SVM)
        copy->shared = driver.clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0);
    else if (region->memory->type == MEMORY_BUFFER)
        copy->outer = driver.clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL);
    else if (driver.clCreateImage)
        copy->outer =
            driver.clCreateImage(context, region->memory->flags & DEVICE_ACCESS, &image->format,
                                 &(cl_image_desc){.image_type = image->type,
                                                  .image_width = image->width,
                                                  .image_height = image->height,
                                                  .image_depth = image->depth,
                                                  .image_array_size = image->array_size},
                                 NULL, NULL);
    return copy->in && copy->out && (copy->outer || copy->shared);
}

static cl_int bind(struct trial *trial, cl_uint index)
{
    const struct snapshot *snapshot = trial->snapshot;
    const struct argument *argument = &snapshot->arguments[index];
    void **handle = &trial->handles[index];
    if (argument->kind == ARGUMENT_SAMPLER) {
        *handle =
            driver.clCreateSampler(snapshot->context, argument->sampler.normalized,
                                   argument->sampler.addressing, argument->sampler.filter, NULL);
    } else if (!argument->memory) {
        return argument_set(trial->kernel, index, argument);
    } else {
        struct copy *copy = &trial->copies[snapshot->region_of[index]];
        size_t offset = copy->zone + snapshot_offset(snapshot, index);
        if (!copy->float_width)
            copy->float_width = float_width(snapshot->function, index);
        if (copy->shared)
            return driver.clSetKernelArgSVMPointer(trial->kernel, index, copy->shared + offset);
        if (argument->memory->type == MEMORY_IMAGE)
            return driver.clSetKernelArg(trial->kernel, index, sizeof(cl_mem), &copy->outer);
        /* A driver may keep two sub-buffers of the same bytes apart. */
        for (cl_uint i = 0; i < index; i++)
            if (snapshot->arguments[i].memory == argument->memory && trial->handles[i])
                return driver.clSetKernelArg(trial->kernel, index, sizeof *handle,
                                             &trial->handles[i]);
        *handle =
            driver.clCreateSubBuffer(copy->outer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                     &(cl_buffer_region){offset, argument->memory->size}, NULL);
    }
    return *handle ? driver.clSetKernelArg(trial->kernel, index, sizeof *handle, handle)
                   : CL_OUT_OF_RESOURCES;
}

/* A build in which a call of printf is only a list of expressions, or NULL. */
static cl_program build_silent(const struct snapshot *snapshot)
{
    return code_build_copy(snapshot->function->code, "#undef printf\n#define printf\n", "",
                           snapshot->context, snapshot->device);
}

static cl_kernel make_kernel(const struct snapshot *snapshot)
{
    struct program *program = inspection_of(snapshot)->program;
    const char *name = snapshot->function->name;
    if (!program->code->prints)
        return driver.clCreateKernel(program->object.handle, name, NULL);
    probe_lock();
    cl_program silent = program->spare;
    program->spare = NULL;
    probe_unlock();
    silent = silent ? silent : build_silent(snapshot);
    cl_kernel kernel = silent ? driver.clCreateKernel(silent, name, NULL) : NULL;
    probe_lock();
    if (program->object.users && !program->spare)
        program->spare = silent;
    else if (silent)
        driver.clReleaseProgram(silent);
    probe_unlock();
    return kernel;
}

struct trial *trial_open(const struct snapshot *snapshot)
{
    const struct inspection *inspection = inspection_of(snapshot);
    if (!can_repeat(snapshot) || !side_queue(inspection->side))
        return NULL;
    struct trial *trial = probe_new(1, sizeof *trial);
    trial->snapshot = snapshot;
    trial->side = inspection->side;
    trial->copies = probe_new(snapshot->region_count, sizeof *trial->copies);
    trial->handles = probe_new(snapshot->function->parameter_count, sizeof *trial->handles);
    trial->kernel = make_kernel(snapshot);
    bool ready = trial->kernel;
    for (size_t i = 0; ready && i < snapshot->region_count; i++)
        ready = make_copy(trial, i);
    for (cl_uint i = 0; ready && i < snapshot->function->parameter_count; i++)
        ready = bind(trial, i) == CL_SUCCESS;
    if (ready)
        return trial;
    trial_close(trial);
    return NULL;
}

/* NVIDIA crashes when a sub-buffer is released before one that lies within it. */
static int smallest_left(const struct trial *trial)
{
    int found = -1;
    size_t least = SIZE_MAX;
    for (cl_uint i = 0; i < trial->snapshot->function->parameter_count; i++) {
        const struct memory *memory = trial->snapshot->arguments[i].memory;
        if (trial->handles[i] && (memory ? memory->size : 0) < least)
            found = (int)i, least = memory ? memory->size : 0;
    }
    return found;
}

void trial_close(struct trial *trial)
{
    if (!trial || trial->stuck)
        return;
    const struct snapshot *snapshot = trial->snapshot;
    if (trial->kernel)
        driver.clReleaseKernel(trial->kernel);
    for (int i; (i = smallest_left(trial)) >= 0; trial->handles[i] = NULL) {
        if (snapshot->arguments[i].memory)
            driver.clReleaseMemObject(trial->handles[i]);
        else
            driver.clReleaseSampler(trial->handles[i]);
    }
    for (size_t i = 0; i < snapshot->region_count; i++) {
        struct copy *copy = &trial->copies[i];
        if (copy->outer)
            driver.clReleaseMemObject(copy->outer);
        if (copy->shared)
            driver.clSVMFree(snapshot->context, copy->shared);
        free(copy->in);
        free(copy->out);
        free(copy->base);
    }
    free(trial->copies);
    free(trial->handles);
    free(trial);
}

static cl_int transfer(const struct trial *trial, size_t index, bool up)
{
    const struct region *region = &trial->snapshot->regions[index];
    const struct copy *copy = &trial->copies[index];
    cl_command_queue queue = trial->side->queue;
    size_t size = region->size + 2 * copy->zone, origin[3] = {0}, extent[3];
    if (copy->shared)
        return driver.clEnqueueSVMMemcpy(queue, CL_FALSE, up ? (void *)copy->shared : copy->out,
                                         up ? (void *)copy->in : copy->shared, size, 0, NULL, NULL);
    if (region->memory->type == MEMORY_BUFFER)
        return up ? driver.clEnqueueWriteBuffer(queue, copy->outer, CL_FALSE, 0, size, copy->in, 0,
                                                NULL, NULL)
                  : driver.clEnqueueReadBuffer(queue, copy->outer, CL_FALSE, 0, size, copy->out, 0,
                                               NULL, NULL);
    image_region(&region->memory->image, extent);
    return up ? driver.clEnqueueWriteImage(queue, copy->outer, CL_FALSE, origin, extent, 0, 0,
                                           copy->in, 0, NULL, NULL)
              : driver.clEnqueueReadImage(queue, copy->outer, CL_FALSE, origin, extent, 0, 0,
                                          copy->out, 0, NULL, NULL);
}

bool trial_run(struct trial *trial, const struct change *change)
{
    const struct snapshot *s = trial->snapshot;
    if (trial->broken)
        return false;
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < s->region_count && !status; i++) {
        change_apply(trial, i, change);
        status = transfer(trial, i, true);
    }
    if (!status)
        status = driver.clEnqueueNDRangeKernel(
            trial->side->queue, trial->kernel, s->dimensions,
            s->offset[0] || s->offset[1] || s->offset[2] ? s->offset : NULL, s->global,
            s->local[0] ? s->local : NULL, 0, NULL, NULL);
    for (size_t i = 0; i < s->region_count && !status; i++)
        status = transfer(trial, i, false);
    enum side_end end =
        side_finish(trial->side, status, 30 + 1e-8 * (double)inspection_of(s)->wall_ns);
    trial->stuck = end == SIDE_STUCK;
    trial->broken = end != SIDE_DONE;
    return !trial->broken;
}
