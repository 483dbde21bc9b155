/* Reads and writes outside their memory. */
#include "test/probe/faults/rig.h"

#include <stdio.h>

#define BOUNDS(name, kernel, eye) FAULT(name, "out-of-bounds", kernel, eye)

enum { MANY = 1 << 18 };

BOUNDS(write_past_end, "store", device)
{
    LAUNCH(N, "store", "bii", blank(N - 1), N - fixed, 0);
}

BOUNDS(write_before_start, "store", device)
{
    LAUNCH(N, "store", "bii", blank(N), N, fixed ? 0 : -1);
}

BOUNDS(write_one_byte_past, "store_bytes", device)
{
    LAUNCH(N, "store_bytes", "bi", clCreateBuffer(context, 0, 1001, NULL, NULL), 1002 - fixed);
}

BOUNDS(write_with_wrong_pitch, "store_rows", device)
{
    LAUNCH(N, "store_rows", "bi", blank(N), fixed ? 32 : 33);
}

BOUNDS(vector_store_past_end, "store_vectors", device)
{
    LAUNCH(N / 4, "store_vectors", "bi", blank(N - 2), N / 4 - fixed);
}

BOUNDS(write_past_sub_buffer, "store", device)
{
    LAUNCH(N + 1, "store", "bii", part(filled(3 * N), N, N), N + !fixed, 0);
}

BOUNDS(write_past_host_memory, "store", device)
{
    LAUNCH(N + 1, "store", "bii", made(CL_MEM_USE_HOST_PTR, N, host), N + !fixed, 0);
}

BOUNDS(write_past_svm, "store", device)
{
    LAUNCH(N, "store", "pii", shared(N) + N / 2, N / 2 + !fixed, 0);
}

BOUNDS(svm_copy_past_end, "-", device)
{
    MUST(clEnqueueSVMMemcpy(queue, CL_TRUE, shared(N - !fixed), host, BYTES, 0, NULL, NULL));
}

BOUNDS(write_past_end_in_late_launch, "store", device)
{
    cl_mem out = blank(N);
    for (int i = 0; i < 400; i++)
        LAUNCH(N, "store", "bii", out, N, !fixed && i == 333);
}

BOUNDS(write_past_buffer_released_in_flight, "store", device)
{
    cl_mem out = blank(N);
    for (int i = 0; i < 400; i++)
        LAUNCH(N, "store", "bii", out, N - i % 8, 0);
    cl_event gate = clCreateUserEvent(context, NULL);
    launch_on(queue, kernel("store", "bii", out, N, !fixed), N, gate);
    MUST(clReleaseMemObject(out));
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
}

/* One index, in a group far from the edges, is too large. */
static cl_mem indices(void)
{
    static int values[MANY];
    for (int i = 0; i < MANY; i++)
        values[i] = i % N;
    values[MANY / 3] = N - fixed;
    return made(CL_MEM_COPY_HOST_PTR, MANY, values);
}

BOUNDS(scatter_past_end_mid_grid, "scatter", device)
{
    static int values[MANY];
    for (int i = 0; i < MANY; i++)
        values[i] = i == MANY / 3 && !fixed ? MANY : i;
    LAUNCH(MANY, "scatter", "bb", made(CL_MEM_COPY_HOST_PTR, MANY, values), blank(MANY));
}

BOUNDS(gather_past_end_mid_grid, "gather", device)
{
    LAUNCH(MANY, "gather", "bbb", indices(), filled(N), blank(MANY));
}

BOUNDS(gather_far_past_end, "gather", device)
{
    static int values[48 * N];
    values[19 * N] = fixed ? 0 : 3 * N;
    LAUNCH(48 * N, "gather", "bbb", made(CL_MEM_COPY_HOST_PTR, 48 * N, values), filled(N),
           blank(48 * N));
}

BOUNDS(read_past_end, "scale", device)
{
    LAUNCH(N, "scale", "bbif", filled(N + fixed), blank(N), 1, 2.0);
}

static void launch_printing(int shift)
{
    const char *source = "kernel void say(global float *in, global float *out, int shift) {"
                         "    out[0] = in[shift];\n"
                         "#ifdef DEBUG\n printf(\"%d\\n\", shift);\n#endif\n }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    MUST(clBuildProgram(program, 1, &device, "-DDEBUG -cl-kernel-arg-info", NULL, NULL));
    cl_kernel say = clCreateKernel(program, "say", NULL);
    MUST(clSetKernelArg(say, 0, sizeof(cl_mem), &(cl_mem){filled(1)}));
    MUST(clSetKernelArg(say, 1, sizeof(cl_mem), &(cl_mem){blank(1)}));
    MUST(clSetKernelArg(say, 2, sizeof shift, &shift));
    MUST(clEnqueueTask(queue, say, 0, NULL, NULL));
}

BOUNDS(read_past_end_and_print, "say", device)
{
    launch_printing(!fixed);
}

RIGHT(kernel_prints_once)
{
    launch_printing(0);
}

BOUNDS(read_before_start, "scale", device)
{
    LAUNCH(N, "scale", "bbif", filled(N), blank(N), fixed ? 0 : -1, 2.0);
}

BOUNDS(read_past_sub_buffer, "scale", device)
{
    LAUNCH(N, "scale", "bbif", part(filled(3 * N), N, N + fixed), blank(N), 1, 2.0);
}

BOUNDS(read_past_end_times_zero, "scale", simulator)
{
    LAUNCH(N, "scale", "bbif", filled(N + fixed), blank(N), 1, 0.0);
}

BOUNDS(copy_past_end, "copy", device)
{
    LAUNCH(N, "copy", "bb", filled(N - !fixed), blank(N - !fixed));
}

BOUNDS(atomic_past_end, "count", device)
{
    LAUNCH(N, "count", "bi", filled(16), 16 - fixed);
}

BOUNDS(local_write_past_end, "neighbour", simulator)
{
    LAUNCH(N, "neighbour", "blii", blank(N), 4 * (GROUP - !fixed), 0, 1);
}

BOUNDS(local_read_past_end, "neighbour", simulator)
{
    LAUNCH(N, "neighbour", "blii", blank(N), 4 * GROUP, !fixed, 1);
}

BOUNDS(private_read_past_end, "table", simulator)
{
    LAUNCH(N, "table", "bii", blank(N), 9 - fixed, 8);
}

BOUNDS(pixel_past_row, "paint", simulator)
{
    LAUNCH(N / 2, "paint", "bi", image(NULL), 33 - fixed);
}

BOUNDS(pixel_read_past_row, "sample", simulator)
{
    LAUNCH(N / 2, "sample", "bbi", image(host), blank(N), 33 - fixed);
}

RIGHT(migrated_without_contents)
{
    cl_mem out = blank(N);
    MUST(clEnqueueMigrateMemObjects(queue, 1, &out, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0,
                                    NULL, NULL));
    LAUNCH(N, "store", "bii", out, N, 0);
    download(queue, out, 0, N, NULL);
}

RIGHT(sub_buffers_released_in_any_order)
{
    for (int first = 0; first < 3; first++) {
        cl_mem whole = filled(3 * N), all[] = {whole, part(whole, N, N), part(whole, 0, 3 * N)};
        for (int i = 0; i < 3; i++)
            LAUNCH(N, "add", "bif", all[(first + i) % 3], 0, 1.0);
        download(queue, whole, 0, 3 * N, NULL);
        for (int i = 0; i < 3; i++)
            MUST(clReleaseMemObject(all[(first + i) % 3]));
    }
}

RIGHT(sub_buffer_released_in_flight)
{
    cl_mem whole = filled(3 * N), inner = part(whole, N, N);
    cl_event gate = clCreateUserEvent(context, NULL);
    LAUNCH(N, "add", "bif", whole, 0, 1.0);
    launch_on(queue, kernel("add", "bif", inner, 0, 1.0), N, gate);
    MUST(clReleaseMemObject(whole) || clReleaseMemObject(inner));
    MUST(clSetUserEventStatus(gate, CL_COMPLETE) || clFinish(queue));
}

RIGHT(overlapping_sub_buffers)
{
    cl_mem whole = filled(3 * N);
    LAUNCH(N, "scale", "bbif", part(whole, 0, 3 * N), part(whole, N, N), 2 * N, 2.0);
    download(queue, whole, 0, 3 * N, NULL);
}

RIGHT(host_pointer_in_place)
{
    cl_mem buffer = made(CL_MEM_USE_HOST_PTR, N, host);
    LAUNCH(N, "add", "bif", buffer, 0, 1.0);
    void *mapped =
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL, NULL);
    MUST(mapped != host || host[N - 1] != N + 1);
    MUST(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
}

static size_t ask(cl_mem memory, cl_mem_info question)
{
    size_t answer = 0;
    MUST(clGetMemObjectInfo(memory, question, sizeof answer, &answer, NULL));
    return answer;
}

RIGHT(questions_about_buffers)
{
    cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;
    cl_mem whole = made(flags, 2 * N, NULL), half = part(whole, N, N);
    MUST(ask(whole, CL_MEM_SIZE) != 2 * (size_t)BYTES || ask(half, CL_MEM_SIZE) != BYTES);
    MUST(ask(whole, CL_MEM_OFFSET) != 0 || ask(half, CL_MEM_OFFSET) != BYTES);
    MUST(ask(whole, CL_MEM_FLAGS) != flags || ask(half, CL_MEM_FLAGS) != flags);
    MUST(ask(whole, CL_MEM_ASSOCIATED_MEMOBJECT) || ask(whole, CL_MEM_HOST_PTR));
    MUST(clReleaseMemObject(whole));
    MUST(ask(half, CL_MEM_ASSOCIATED_MEMOBJECT) != (size_t)whole);
    cl_buffer_region beyond = {BYTES, BYTES + 4};
    MUST(!!clCreateSubBuffer(blank(2 * N), 0, CL_BUFFER_CREATE_TYPE_REGION, &beyond, NULL));
    MUST(clReleaseMemObject(half));
}

RIGHT(image_over_buffer)
{
    cl_mem buffer = filled(N);
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = N};
    shape.buffer = buffer;
    cl_mem view = clCreateImage(context, 0, &(cl_image_format){CL_R, CL_FLOAT}, &shape, NULL, NULL);
    need(view);
    float pixels[N];
    MUST(clEnqueueReadImage(queue, view, CL_TRUE, (size_t[3]){0}, (size_t[]){N, 1, 1}, 0, 0, pixels,
                            0, NULL, NULL));
    MUST(pixels[0] != 1 || pixels[N - 1] != N);
    shape.buffer = blank(N);
    view = clCreateImage(context, 0, &(cl_image_format){CL_R, CL_FLOAT}, &shape, NULL, NULL);
    MUST(!!(ask(view, CL_MEM_FLAGS) & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR)));

    /* It shares the buffer's bytes, both ways, and keeps them alive. */
    LAUNCH(N, "store", "bii", shape.buffer, N, 0);
    MUST(clEnqueueWriteImage(queue, view, CL_TRUE, (size_t[3]){0}, (size_t[]){8, 1, 1}, 0, 0,
                             host + N, 0, NULL, NULL));
    download(queue, shape.buffer, 0, N, NULL);
    MUST(clReleaseMemObject(shape.buffer));
    MUST(clGetImageInfo(view, CL_IMAGE_BUFFER, sizeof buffer, &buffer, NULL));
    MUST(buffer != shape.buffer);
    MUST(clEnqueueReadImage(queue, view, CL_TRUE, (size_t[3]){0}, (size_t[]){N, 1, 1}, 0, 0, pixels,
                            0, NULL, NULL));
    printf("%g %g\n", pixels[0], pixels[N - 1]);
    MUST(clReleaseMemObject(view));
}

RIGHT(pixels_to_and_from_a_buffer)
{
    cl_mem picture = image(NULL), back = blank(N);
    size_t origin[3] = {0}, region[] = {32, 16, 1};
    MUST(clEnqueueCopyBufferToImage(queue, filled(N), picture, 64, origin, region, 0, NULL, NULL));
    MUST(
        clEnqueueCopyImageToBuffer(queue, picture, back, origin, region, BYTES / 2, 0, NULL, NULL));
    download(queue, back, N / 2, N / 2, NULL);
}

RIGHT(rectangles)
{
    cl_mem a = filled(N), b = filled(N);
    size_t origin[] = {8, 2, 0}, zero[3] = {0}, region[] = {16, 4, 1};
    float rows[16];
    MUST(clEnqueueWriteBufferRect(queue, a, CL_TRUE, origin, zero, region, 128, 0, 0, 0, host + N,
                                  0, NULL, NULL));
    MUST(clEnqueueCopyBufferRect(queue, a, b, origin, zero, region, 128, 0, 64, 0, 0, NULL, NULL));
    MUST(clEnqueueReadBufferRect(queue, b, CL_TRUE, zero, zero, region, 64, 0, 0, 0, rows, 0, NULL,
                                 NULL));
    MUST(rows[0] != N + 1 || rows[15] != N + 16);
    MUST(clEnqueueCopyBuffer(queue, a, a, 0, BYTES / 2, BYTES / 2, 0, NULL, NULL));
    MUST(clEnqueueFillBuffer(queue, b, host, 16, 64, 64, 0, NULL, NULL));
    download(queue, a, 0, N, NULL);
    download(queue, b, 0, N, NULL);
}
