/* Host memory that is reused, calls that fail, and misuse. */
#include "test/probe/faults/rig.h"

#include <string.h>

#define REUSED(name) FAULT(name, "host-memory-reused", "-", device)
#define FAILS(name, kernel) FAULT(name, "call-failed", kernel, device)

REUSED(staging_array_refilled)
{
    cl_mem to = blank(2 * N);
    for (int half = 0; half < 2; half++) {
        host[7] = (float)-half;
        cl_event sent = upload(queue, to, half * N, N, host, NULL);
        if (fixed)
            MUST(clWaitForEvents(1, &sent));
    }
}

REUSED(waits_on_wrong_queue)
{
    cl_command_queue other = new_queue(0);
    upload(other, blank(N), 0, N, host, NULL);
    MUST(clFinish(fixed ? other : queue));
    host[N - 1] = 0;
}

REUSED(image_source_cleared)
{
    MUST(clEnqueueWriteImage(queue, image(NULL), fixed, (size_t[3]){0}, (size_t[]){32, 32, 1}, 0, 0,
                             host, 0, NULL, NULL));
    host[9] = 0;
}

RIGHT(source_filled_behind_user_event)
{
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_mem to = blank(N);
    upload(queue, to, 0, N, host, gate);
    host[0] = 50;
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    download(queue, to, 1, N - 1, NULL);
}

RIGHT(round_trip_through_one_array)
{
    float first = host[0];
    cl_mem values = blank(N);
    for (int turn = 0; turn < 3; turn++) {
        upload(queue, values, 0, N, host, NULL);
        LAUNCH(N, "add", "bif", values, 0, 1.0);
        MUST(clEnqueueReadBuffer(queue, values, CL_FALSE, 0, BYTES, host, 0, NULL, NULL));
    }
    download(queue, values, 0, N, NULL);
    MUST(host[0] != first + 3); /* NVIDIA reads an upload's source before its turn */
}

static void try_launch(cl_kernel with, size_t global, size_t local)
{
    clEnqueueNDRangeKernel(queue, with, 1, NULL, &global, &local, 0, NULL, NULL);
}

FAILS(local_size_does_not_divide, "store")
{
    try_launch(kernel("store", "bii", blank(N), N, 0), N, fixed ? GROUP : 48);
}

FAILS(group_too_large, "store")
{
    try_launch(kernel("store", "bii", blank(N), N, 0), fixed ? N : 1 << 16,
               fixed ? GROUP : 1 << 16);
}

FAILS(argument_not_set, "store")
{
    try_launch(kernel("store", fixed ? "bii" : "bi", blank(N), N, 0), N, GROUP);
}

FAILS(argument_too_wide, "store")
{
    clSetKernelArg(kernel("store", ""), 1, fixed ? sizeof(cl_int) : sizeof(cl_long), &(cl_long){1});
}

FAILS(argument_index_too_high, "store")
{
    clSetKernelArg(kernel("store", ""), 3 - fixed, sizeof(cl_int), &(cl_int){1});
}

FAILS(upload_past_end, "-")
{
    clEnqueueWriteBuffer(queue, blank(N), CL_TRUE, fixed ? 0 : 4, BYTES, host, 0, NULL, NULL);
}

FAILS(download_of_closed_buffer, "-")
{
    cl_mem closed = made(CL_MEM_COPY_HOST_PTR | (fixed ? 0 : CL_MEM_HOST_NO_ACCESS), N, host);
    clEnqueueReadBuffer(queue, closed, CL_TRUE, 0, BYTES, host, 0, NULL, NULL);
}

RIGHT(probing_for_features)
{
    const char *source = "kernel void k(global no_such_type *p) {}";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    MUST(clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS);
    MUST(clGetDeviceInfo(device, 0x7fff, 0, NULL, &(size_t){0}) == CL_SUCCESS);
    MUST(clCreateBuffer(context, 0, SIZE_MAX / 2, NULL, NULL) != NULL);
}

static void CL_CALLBACK count_builds(cl_program program, void *count)
{
    (void)program;
    ++*(_Atomic int *)count;
}

RIGHT(kernel_without_parameters)
{
    static _Atomic int builds;
    const char *source = "kernel void idle(void) {}";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    MUST(clBuildProgram(program, 1, &device, "", count_builds, &builds));
    while (!builds)
        continue;
    MUST(builds != 1 || !clCreateKernel(program, "idle", NULL));
}

RIGHT(typedef_named_like_a_vector)
{
    LAUNCH(N, "store_one", "bi", blank(N), 7);
}

RIGHT(buffer_holds_a_pointer_to_svm)
{
    float *target = shared(N), first;
    MUST(clEnqueueSVMMemcpy(queue, CL_TRUE, target, host, BYTES, 0, NULL, NULL));
    cl_mem addresses = made(CL_MEM_COPY_HOST_PTR, 2, &(cl_ulong){(uintptr_t)target});
    LAUNCH(N, "add_through", "bp", addresses, target);
    MUST(clFinish(queue));
    MUST(clEnqueueSVMMemcpy(queue, CL_TRUE, &first, target, sizeof first, 0, NULL, NULL));
    MUST(first != 2);
}

static void *map(cl_mem buffer, cl_map_flags flags, size_t first)
{
    return clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, first * sizeof(float), BYTES, 0, NULL,
                              NULL, NULL);
}

FAULT(input_still_mapped, "mapped-memory", "scale", device)
{
    cl_mem in = blank(N);
    void *mapped = memcpy(map(in, CL_MAP_WRITE, 0), host, BYTES);
    if (fixed)
        MUST(clEnqueueUnmapMemObject(queue, in, mapped, 0, NULL, NULL));
    LAUNCH(N, "scale", "bbif", in, filled(N), 0, 2.0);
}

FAULT(output_still_mapped, "mapped-memory", "add", device)
{
    cl_mem out = filled(2 * N);
    map(out, CL_MAP_READ, fixed ? N : 0);
    LAUNCH(N, "add", "bif", out, 0, 0.5);
}

FAULT(write_to_read_only, "read-only", "add", device)
{
    LAUNCH(N, "add", "bif", made(CL_MEM_COPY_HOST_PTR | (fixed ? 0 : CL_MEM_READ_ONLY), N, host), 0,
           0.5);
}

FAULT(read_of_write_only, "write-only", "add", simulator)
{
    LAUNCH(N, "add", "bif", made(CL_MEM_COPY_HOST_PTR | (fixed ? 0 : CL_MEM_WRITE_ONLY), N, host),
           0, 0.5);
}

FAULT(integer_for_float, "wrong-argument", "add", device)
{
    if (fixed)
        LAUNCH(N, "add", "bif", filled(N), 0, 2.0);
    else
        LAUNCH(N, "add", "bii", filled(N), 0, 2);
}

FAULT(image_for_buffer, "wrong-argument", "add", device)
{
    clSetKernelArg(kernel("add", ""), 0, sizeof(cl_mem),
                   &(cl_mem){fixed ? filled(N) : image(host)});
}

/* Other drivers refuse it. */
FAULT(struct_of_wrong_size, "wrong-argument", "spread", simulator)
{
    char version[256] = "";
    clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof version, version, NULL);
    need(strstr(version, "PoCL"));
    cl_kernel spread = kernel("spread", "");
    MUST(clSetKernelArg(spread, 0, fixed ? 16 : 12, host));
    MUST(clSetKernelArg(spread, 1, sizeof(cl_mem), &(cl_mem){blank(N)}));
    try_launch(spread, N, GROUP);
}

FAULT(barrier_not_reached, "barrier-divergence", "early", simulator)
{
    LAUNCH(N, "early", "bi", blank(N), GROUP - !fixed);
}

FAULT(buffer_released_before_launch, "use-after-release", "store", device)
{
    cl_mem out = blank(N);
    cl_kernel store = kernel("store", "bii", out, N, 0);
    if (fixed)
        try_launch(store, N, GROUP);
    MUST(clReleaseMemObject(out));
    if (!fixed)
        try_launch(store, N, GROUP);
}

FAULT(buffer_released_twice, "use-after-release", "-", device)
{
    cl_mem buffer = blank(N);
    if (fixed)
        MUST(clRetainMemObject(buffer));
    MUST(clReleaseMemObject(buffer));
    clReleaseMemObject(buffer);
}

FAULT(event_released_before_wait, "use-after-release", "-", device)
{
    cl_event sent = upload(queue, blank(N), 0, N, host, NULL);
    if (!fixed)
        MUST(clReleaseEvent(sent));
    clWaitForEvents(1, &sent);
}

FAULT(event_asked_after_release, "use-after-release", "-", device)
{
    cl_event sent = upload(queue, blank(N), 0, N, host, NULL);
    if (!fixed)
        MUST(clReleaseEvent(sent));
    clGetEventProfilingInfo(sent, CL_PROFILING_COMMAND_END, sizeof(cl_ulong), &(cl_ulong){0}, NULL);
}

FAULT(program_released_twice, "use-after-release", "-", device)
{
    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){" "}, NULL, NULL);
    if (!fixed)
        MUST(clReleaseProgram(program));
    clReleaseProgram(program);
}
