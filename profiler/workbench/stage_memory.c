/* Puts a capture's memory on the device, with its aliases and offsets, and restores and reads it.
 */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "base/units.h"
#include "profiler/workbench/child.h"
#include "profiler/workbench/stage.h"
#include "profiler/workbench/workbench.h"

#include <stdlib.h>
#include <string.h>

#define MOVING_SECONDS 300

struct placed {
    cl_mem mem; /* a buffer or an image; also over SVM, where a buffer is made of that */
    char *svm;
    cl_mem backup; /* the input of a buffer that the launch changes, where there is room */
    cl_mem under;  /* the buffer that an image is a view of */
    const unsigned char *input;
    unsigned char *own_input;
};

static bool has_svm(const struct stage *stage)
{
    return oclap_device_version(stage->device) >= 200 &&
           oclap_device_number(stage->device, CL_DEVICE_SVM_CAPABILITIES);
}

static size_t alignment(const struct stage *stage)
{
    size_t bytes = oclap_device_number(stage->device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
    return bytes ? bytes : 1;
}

/* SVM also stands in for a sub-buffer at an offset that this device does not allow. */
static bool wants_svm(const struct stage *stage, size_t index)
{
    const struct capture *capture = stage->capture;
    bool misaligned = false;
    for (size_t i = 0; i < capture->argument_count; i++) {
        const struct capture_argument *a = &capture->arguments[i];
        misaligned |= argument_has_memory(a) && a->memory == index && a->offset % alignment(stage);
    }
    return has_svm(stage) && (misaligned || capture->memory[index].kind == MEMORY_SVM);
}

/* A buffer that is that range of an entry. */
static cl_mem range_of(struct stage *stage, size_t index, size_t offset, size_t size)
{
    struct placed *placed = &stage->memory[index];
    size_t whole = stage->capture->memory[index].size;
    cl_int status = CL_SUCCESS;
    if (!placed->mem)
        placed->mem =
            clCreateBuffer(stage->context, CL_MEM_USE_HOST_PTR, whole, placed->svm, &status);
    stage_must(status, "create a buffer over SVM");
    if (!offset) {
        clRetainMemObject(placed->mem);
        return placed->mem;
    }
    cl_mem part = clCreateSubBuffer(placed->mem, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){offset, size}, &status);
    if (status == CL_MISALIGNED_SUB_BUFFER_OFFSET)
        fail("an argument starts %zu bytes into its memory, but %s has no SVM and needs a multiple "
             "of %zu",
             offset, oclap_device_text(stage->device, CL_DEVICE_NAME), alignment(stage));
    stage_must(status, "create a sub-buffer");
    return part;
}

static void place_image(struct stage *stage, size_t index)
{
    const struct capture_image *image = &stage->capture->memory[index].image;
    struct placed *placed = &stage->memory[index];
    if (image->is_view)
        placed->under = range_of(stage, image->buffer, image->offset,
                                 stage->capture->memory[image->buffer].size - image->offset);
    cl_image_desc description = {.image_type = image->type,
                                 .image_width = image->width,
                                 .image_height = image->height,
                                 .image_depth = image->depth,
                                 .image_array_size = image->array_size,
                                 .image_row_pitch =
                                     image->type == CL_MEM_OBJECT_IMAGE2D ? image->row_pitch : 0,
                                 .buffer = placed->under};
    cl_int status;
    size_t element_size = 0;
    placed->mem = clCreateImage(stage->context, CL_MEM_READ_WRITE,
                                &(cl_image_format){image->order, image->channel_type}, &description,
                                NULL, &status);
    stage_must(status, "create an image of the captured type and format on this device");
    clGetImageInfo(placed->mem, CL_IMAGE_ELEMENT_SIZE, sizeof element_size, &element_size, NULL);
    if (element_size != image->element_size)
        fail("%s is damaged: the pixels of memory[%zu] have %zu bytes, not %zu",
             stage->capture->path, index, element_size, image->element_size);
}

static void place_memory(struct stage *stage, size_t index)
{
    const struct capture_memory *memory = &stage->capture->memory[index];
    struct placed *placed = &stage->memory[index];
    cl_int status = CL_SUCCESS;
    if (memory->kind == MEMORY_IMAGE)
        place_image(stage, index);
    else if (wants_svm(stage, index))
        placed->svm = clSVMAlloc(stage->context, CL_MEM_READ_WRITE, memory->size, 0);
    else
        placed->mem = clCreateBuffer(stage->context, 0, memory->size, NULL, &status);
    if (!placed->mem && !placed->svm)
        fail("cannot allocate %s on the device: %s", show_bytes(memory->size).text,
             oclap_status_name(status ? status : CL_MEM_OBJECT_ALLOCATION_FAILURE));
    placed->input = memory->before.bytes;
}

static void *handle_for(struct stage *stage, const struct capture_argument *a)
{
    cl_int status;
    if (a->kind == ARGUMENT_UNSUPPORTED)
        fail("%s cannot be run, because %s could not be captured: %s", stage->capture->kernel,
             a->name, a->reason);
    if (a->kind == ARGUMENT_SAMPLER) {
        cl_sampler sampler =
            clCreateSampler(stage->context, a->normalized, a->addressing, a->filter, &status);
        stage_must(status, "create a sampler");
        return sampler;
    }
    if (!argument_has_memory(a) || stage->memory[a->memory].svm)
        return NULL;
    return range_of(stage, a->memory, a->offset, a->size);
}

/* ---- Pointers that are stored in SVM ---- */

/* Rewrites each word that points into captured SVM: to where that is now, or `back`. */
static void move_pointers(const struct stage *stage, unsigned char *bytes, size_t size, bool back)
{
    const struct capture *capture = stage->capture;
    for (size_t at = 0; at + 8 <= size; at += 8) {
        uint64_t word;
        memcpy(&word, bytes + at, 8);
        for (size_t i = 0; word >> 24 && i < capture->memory_count; i++) {
            uint64_t then = capture->memory[i].address, now = (uintptr_t)stage->memory[i].svm;
            uint64_t offset = word - (back ? now : then);
            if (then && now && offset <= capture->memory[i].size) {
                memcpy(bytes + at, &(uint64_t){offset + (back ? then : now)}, 8);
                break;
            }
        }
    }
}

/* ---- Contents ---- */

static void transfer(struct stage *stage, size_t index, void *bytes, bool to_device)
{
    const struct capture_memory *memory = &stage->capture->memory[index];
    const struct capture_image *image = &memory->image;
    const struct placed *placed = &stage->memory[index];
    cl_command_queue queue = stage->queue;
    cl_mem mem = placed->mem;
    cl_int status;
    if (placed->svm) {
        status = clEnqueueSVMMemcpy(queue, CL_TRUE, to_device ? placed->svm : bytes,
                                    to_device ? bytes : placed->svm, memory->size, 0, NULL, NULL);
    } else if (memory->kind == MEMORY_IMAGE) {
        size_t origin[3] = {0},
               region[3] = {image->width, image->height, image->depth * image->array_size};
        if (image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
            region[1] = region[2], region[2] = 1;
        status = to_device ? clEnqueueWriteImage(queue, mem, CL_TRUE, origin, region, 0, 0, bytes,
                                                 0, NULL, NULL)
                           : clEnqueueReadImage(queue, mem, CL_TRUE, origin, region, 0, 0, bytes, 0,
                                                NULL, NULL);
    } else if (to_device) {
        status = clEnqueueWriteBuffer(queue, mem, CL_TRUE, 0, memory->size, bytes, 0, NULL, NULL);
    } else {
        status = clEnqueueReadBuffer(queue, mem, CL_TRUE, 0, memory->size, bytes, 0, NULL, NULL);
    }
    stage_must(status, to_device ? "write the device's memory" : "read the device's memory");
}

static bool changes(const struct capture_memory *memory)
{
    return memory->before.bytes != memory->after.bytes;
}

/* A copy on a GPU is many times quicker than an upload. */
static void back_up(struct stage *stage, size_t index)
{
    const struct capture_memory *memory = &stage->capture->memory[index];
    struct placed *placed = &stage->memory[index];
    if (placed->svm || memory->kind == MEMORY_IMAGE || !changes(memory) ||
        oclap_device_number(stage->device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU ||
        memory->size > oclap_device_number(stage->device, CL_DEVICE_GLOBAL_MEM_SIZE) / 8 /
                           stage->capture->memory_count)
        return;
    placed->backup = clCreateBuffer(stage->context, CL_MEM_COPY_HOST_PTR, memory->size,
                                    (void *)placed->input, NULL);
}

static void move_input(struct stage *stage, size_t index)
{
    struct placed *placed = &stage->memory[index];
    size_t size = stage->capture->memory[index].size;
    placed->input = placed->own_input = memcpy(allocated(malloc(size)), placed->input, size);
    move_pointers(stage, placed->own_input, size, false);
}

void stage_restore(struct stage *stage, bool all)
{
    child_step(MOVING_SECONDS, "restoring the inputs");
    for (size_t i = 0; i < stage->capture->memory_count; i++) {
        const struct capture_memory *memory = &stage->capture->memory[i];
        const struct placed *placed = &stage->memory[i];
        if (placed->backup)
            stage_must(clEnqueueCopyBuffer(stage->queue, placed->backup, placed->mem, 0, 0,
                                           memory->size, 0, NULL, NULL),
                       "restore the inputs");
        else if (memory->size && (all || changes(memory)))
            transfer(stage, i, (void *)placed->input, true);
    }
    stage_must(clFinish(stage->queue), "restore the inputs");
}

unsigned char *stage_read(struct stage *stage, size_t index)
{
    child_step(MOVING_SECONDS, "reading the outputs");
    const struct capture_memory *memory = &stage->capture->memory[index];
    unsigned char *bytes = allocated(malloc(memory->size + 1));
    if (memory->size)
        transfer(stage, index, bytes, false);
    if (memory->kind == MEMORY_SVM)
        move_pointers(stage, bytes, memory->size, true);
    return bytes;
}

/* ---- The whole ---- */

/* NVIDIA crashes when a sub-buffer is released before one that lies within it. */
static ssize_t smallest_left(const struct stage *stage)
{
    const struct capture *capture = stage->capture;
    ssize_t found = -1;
    for (size_t i = 0; i < capture->argument_count; i++)
        if (stage->handles[i] &&
            (found < 0 || capture->arguments[i].size < capture->arguments[found].size))
            found = (ssize_t)i;
    return found;
}

void stage_clear(struct stage *stage)
{
    if (!stage->memory)
        return;
    const struct capture *capture = stage->capture;
    for (ssize_t i; (i = smallest_left(stage)) >= 0; stage->handles[i] = NULL)
        if (capture->arguments[i].kind == ARGUMENT_SAMPLER)
            clReleaseSampler(stage->handles[i]);
        else
            clReleaseMemObject(stage->handles[i]);
    for (size_t i = capture->memory_count; i--;) {
        struct placed *placed = &stage->memory[i];
        cl_mem held[] = {placed->mem, placed->under, placed->backup};
        for (size_t j = 0; j < 3; j++)
            if (held[j])
                clReleaseMemObject(held[j]);
        if (placed->svm)
            clSVMFree(stage->context, placed->svm);
        free(placed->own_input);
    }
    free(stage->handles);
    free(stage->memory);
    stage->memory = NULL;
}

void stage_place(struct stage *stage, const struct capture *capture)
{
    child_step(MOVING_SECONDS, "setting up the memory");
    stage_clear(stage);
    stage->capture = capture;
    stage->memory = allocated(calloc(capture->memory_count + 1, sizeof *stage->memory));
    stage->handles = allocated(calloc(capture->argument_count + 1, sizeof *stage->handles));
    for (size_t i = 0; i < capture->memory_count; i++)
        place_memory(stage, i);
    for (size_t i = 0; i < capture->memory_count; i++)
        if (capture->memory[i].kind == MEMORY_SVM)
            move_input(stage, i);
        else
            back_up(stage, i);
    for (size_t i = 0; i < capture->argument_count; i++)
        stage->handles[i] = handle_for(stage, &capture->arguments[i]);
    stage_restore(stage, true);
}

static cl_int set_argument(const struct stage *stage, cl_kernel kernel, cl_uint index)
{
    const struct capture_argument *a = &stage->capture->arguments[index];
    if (a->kind == ARGUMENT_VALUE || a->kind == ARGUMENT_LOCAL)
        return clSetKernelArg(kernel, index, a->size, a->bytes);
    if (argument_has_memory(a) && stage->memory[a->memory].svm)
        return clSetKernelArgSVMPointer(kernel, index, stage->memory[a->memory].svm + a->offset);
    return clSetKernelArg(kernel, index, sizeof(void *), &stage->handles[index]);
}

/* Tells the driver of the SVM that the kernel may reach through stored pointers. */
static void name_svm(const struct stage *stage, cl_kernel kernel)
{
    void **pointers = allocated(calloc(stage->capture->memory_count + 1, sizeof *pointers));
    size_t count = 0;
    for (size_t i = 0; i < stage->capture->memory_count; i++)
        if (stage->memory[i].svm && stage->capture->memory[i].kind == MEMORY_SVM)
            pointers[count++] = stage->memory[i].svm;
    if (count > 1)
        clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, count * sizeof *pointers,
                            pointers);
    free(pointers);
}

bool stage_set_arguments(struct stage *stage, cl_kernel kernel, unsigned more)
{
    const struct capture *capture = stage->capture;
    cl_uint count = 0;
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (count != capture->argument_count + more)
        return stage_problem(stage, "%s has %u parameter%s, but the launch had %zu argument%s",
                             capture->kernel, count, plural(count), capture->argument_count,
                             plural(capture->argument_count));
    for (cl_uint i = 0; i < capture->argument_count; i++) {
        cl_int status = set_argument(stage, kernel, i);
        if (status != CL_SUCCESS)
            return stage_problem(stage, "the captured value of %s does not fit its parameter (%s)",
                                 capture->arguments[i].name, oclap_status_name(status));
    }
    name_svm(stage, kernel);
    return true;
}
