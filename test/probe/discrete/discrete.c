/*
 * A layer that holds a program of one thread to two rules which only matter where a device has
 * memory of its own. To migrate a sub-buffer without its contents loses its parent's too. And until
 * the host has seen a launch end, other queues must not read its sub-buffer through another handle.
 * Like NVIDIA's, it describes parameters only under an option that fails on a kernel without any.
 */
#include "profiler/record/opencl.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

static cl_icd_dispatch driver, ours;

struct span {
    cl_mem handle, root;
    size_t start, size;
};

static cl_mem first_argument; /* of the kernel that was set last */
static struct {
    cl_command_queue queue;
    struct span span;
} running[16];

static struct span span_of(cl_mem handle)
{
    struct span span = {.handle = handle};
    driver.clGetMemObjectInfo(handle, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(void *), &span.root,
                              NULL);
    driver.clGetMemObjectInfo(handle, CL_MEM_OFFSET, sizeof(size_t), &span.start, NULL);
    driver.clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof(size_t), &span.size, NULL);
    span.root = span.root ? span.root : handle;
    return span;
}

static struct span *running_on(cl_command_queue queue)
{
    size_t i = 0;
    while (running[i].queue && running[i].queue != queue)
        i++;
    running[i].queue = queue;
    return &running[i].span;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (index == 0)
        memcpy(&first_argument, value, sizeof(void *));
    return driver.clSetKernelArg(kernel, index, size, value);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local,
                     cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    *running_on(queue) = span_of(first_argument);
    return driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                         wait_count, waits, event);
}

static cl_int finish(cl_command_queue queue)
{
    *running_on(queue) = (struct span){0};
    return driver.clFinish(queue);
}

/* Whoever asks about an event is taken to wait for its whole queue. */
static cl_int ask_event(cl_event event, cl_event_info question, size_t room, void *answer,
                        size_t *size_out)
{
    cl_command_queue queue;
    driver.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(void *), &queue, NULL);
    finish(queue);
    return driver.clGetEventInfo(event, question, room, answer, size_out);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                          size_t size, void *to, cl_uint wait_count, const cl_event *waits,
                          cl_event *event)
{
    struct span read = span_of(buffer);
    for (size_t i = 0; running[i].queue; i++) {
        struct span used = running[i].span;
        if (running[i].queue != queue && used.handle != buffer && used.root == read.root &&
            used.start < read.start + read.size && read.start < used.start + used.size) {
            fputs("a buffer is read while a kernel writes a sub-buffer that overlaps it\n", stderr);
            abort();
        }
    }
    return driver.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, to, wait_count, waits,
                                      event);
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                      cl_mem_migration_flags flags, cl_uint wait_count, const cl_event *waits,
                      cl_event *event)
{
    for (cl_uint i = 0; flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED && i < count; i++) {
        struct span whole = span_of(span_of(buffers[i]).root);
        driver.clEnqueueFillBuffer(queue, whole.handle, "?", 1, 0, whole.size, 0, NULL, NULL);
    }
    return driver.clEnqueueMigrateMemObjects(queue, count, buffers, flags, wait_count, waits,
                                             event);
}

static bool describes(cl_program program)
{
    char options[4096] = "";
    cl_device_id device;
    driver.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof(void *), &device, NULL);
    driver.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, sizeof options, options,
                                 NULL);
    return strstr(options, "-cl-kernel-arg-info");
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*callback)(cl_program, void *), void *data)
{
    cl_int status = driver.clBuildProgram(program, count, devices, options, callback, data);
    cl_kernel kernels[256];
    cl_uint made = 0, parameters;
    if (!status && describes(program))
        driver.clCreateKernelsInProgram(program, 256, kernels, &made);
    while (made--) {
        driver.clGetKernelInfo(kernels[made], CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters,
                               NULL);
        driver.clReleaseKernel(kernels[made]);
        status = parameters ? status : CL_BUILD_PROGRAM_FAILURE;
    }
    return status;
}

static cl_int ask_parameter(cl_kernel kernel, cl_uint index, cl_kernel_arg_info question,
                            size_t room, void *answer, size_t *size_out)
{
    cl_program program;
    driver.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(void *), &program, NULL);
    return describes(program)
               ? driver.clGetKernelArgInfo(kernel, index, question, room, answer, size_out)
               : CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
}

EXPORT cl_int clGetLayerInfo(cl_uint question, size_t room, void *answer, size_t *size_out);
EXPORT cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *beneath, cl_uint *count_out,
                          const cl_icd_dispatch **table);

cl_int clGetLayerInfo(cl_uint question, size_t room, void *answer, size_t *size_out)
{
    enum { ASKS_VERSION = 0x4240 };
    const cl_uint version = 100;
    if (question != ASKS_VERSION || (answer && room < sizeof version))
        return CL_INVALID_VALUE;
    if (answer)
        memcpy(answer, &version, sizeof version);
    if (size_out)
        *size_out = sizeof version;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *beneath, cl_uint *count_out,
                   const cl_icd_dispatch **table)
{
    size_t most = sizeof driver / sizeof(void *);
    *count_out = count < most ? count : (cl_uint)most;
    memcpy(&driver, beneath, *count_out * sizeof(void *));
    ours = driver;
    ours.clSetKernelArg = set_argument;
    ours.clEnqueueNDRangeKernel = launch;
    ours.clFinish = finish;
    ours.clGetEventInfo = ask_event;
    ours.clEnqueueReadBuffer = read_buffer;
    ours.clEnqueueMigrateMemObjects = migrate;
    ours.clBuildProgram = build;
    ours.clGetKernelArgInfo = ask_parameter;
    *table = &ours;
    return CL_SUCCESS;
}
