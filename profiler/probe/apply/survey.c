/*
 * Tells `oclap tune` how kernels are launched, and what the program reads back. A line of the
 * survey has the program's hash, the kernel, the dimensions, three each of the global sizes, the
 * local sizes and the offsets, and a word for each argument: a small value in hexadecimal,
 * "aligned", "apart" or "-".
 */
#include "profiler/probe/apply/apply.h"

#include "base/hash.h"
#include "base/map.h"
#include "profiler/probe/core/output.h"

#include <inttypes.h>
#include <stdlib.h>

/* For each kernel. Later variety goes unseen, and so gets the original. */
#define MOST_LINES 20000

static void describe(FILE *out, uint64_t program, const struct launch *launch,
                     const struct sizes *sizes)
{
    const struct function *function = launch->kernel->function;
    fprintf(out, "%016" PRIx64 " %s %u", program, function->name, launch->dimensions);
    const size_t *lists[] = {sizes->global, sizes->local, sizes->offset};
    for (int i = 0; i < 9; i++)
        fprintf(out, " %zu", lists[i / 3][i % 3]);
    for (size_t i = 0; i < function->parameter_count; i++) {
        const struct argument *argument = &launch->kernel->arguments[i];
        bool small = argument->kind == ARGUMENT_VALUE && argument->size <= LARGEST_VALUE;
        if (is_apart(launch->kernel, i))
            fputs(starts_aligned(argument->memory) ? " aligned" : " apart", out);
        else
            fputs(small ? " " : " -", out);
        for (size_t j = 0; small && j < argument->size; j++)
            fprintf(out, "%02x", ((unsigned char *)argument->value)[j]);
    }
    fputc('\n', out);
}

void survey_launch(uint64_t program, const struct launch *launch, const struct sizes *sizes)
{
    static struct map seen, lines;
    struct draft line;
    describe(draft_open(&line), program, launch, sizes);
    char *text = draft_close(&line);
    uint64_t key = hash_bytes(text, line.size, 0), function = launch->kernel->function->number;
    probe_lock();
    uint64_t count = map_get(&lines, function);
    if (count < MOST_LINES && !map_get(&seen, key) && map_put(&seen, key, true) &&
        map_put(&lines, function, count + 1))
        file_write(tally->survey, text, line.size, true);
    probe_unlock();
    free(text);
}

static void note_read(const void *bytes, size_t size)
{
    tally->digest += hash_bytes(bytes, size, 0);
    tally->reads++;
}

static cl_int CL_API_CALL on_clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer,
                                                 cl_bool blocking, size_t offset, size_t size,
                                                 void *bytes, cl_uint wait_count,
                                                 const cl_event *waits, cl_event *event)
{
    cl_int status = core.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, bytes,
                                             wait_count, waits, event);
    if (status == CL_SUCCESS && blocking)
        note_read(bytes, size);
    return status;
}

static void *CL_API_CALL on_clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer,
                                               cl_bool blocking, cl_map_flags flags, size_t offset,
                                               size_t size, cl_uint wait_count,
                                               const cl_event *waits, cl_event *event,
                                               cl_int *error)
{
    void *bytes = core.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, wait_count,
                                          waits, event, error);
    if (bytes && blocking && flags == CL_MAP_READ)
        note_read(bytes, size);
    return bytes;
}

void survey_stand_ins(cl_icd_dispatch *stand_ins)
{
    STAND_IN(clEnqueueReadBuffer);
    STAND_IN(clEnqueueMapBuffer);
}
