/*
 * Images over guarded buffers. PoCL 3 makes none over a sub-buffer, so there the image lies over a
 * second buffer in the same bytes, which a processor's driver uses in place.
 */
#include "profiler/probe/check/guard.h"

#include "profiler/probe/check/patterns.h"

#include <string.h>

/* Where a processor keeps the buffer, or NULL. Nothing waits here, since the program's gates may.
 */
static char *address_of(cl_context context, const struct guarded *guarded)
{
    cl_device_id device = first_device(context);
    cl_device_type type;
    if (!device || driver.clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL) ||
        !(type & CL_DEVICE_TYPE_CPU))
        return NULL;
    cl_command_queue queue = driver.clCreateCommandQueue(context, device, 0, NULL);
    if (!queue)
        return NULL;
    char *zone = driver.clEnqueueMapBuffer(queue, guarded->outer, CL_FALSE, CL_MAP_READ, 0,
                                           GUARD_BYTES, 0, NULL, NULL, NULL);
    if (zone)
        driver.clEnqueueUnmapMemObject(queue, guarded->outer, zone, 0, NULL, NULL);
    driver.clReleaseCommandQueue(queue);
    return zone ? zone + GUARD_BYTES : NULL;
}

static cl_mem create(cl_context context, const cl_mem_properties *list, cl_mem_flags flags,
                     const cl_image_format *format, const cl_image_desc *shape, void *host,
                     cl_int *status)
{
    return list ? driver.clCreateImageWithProperties(context, list, flags, format, shape, host,
                                                     status)
                : driver.clCreateImage(context, flags, format, shape, host, status);
}

static cl_mem CL_API_CALL on_clCreateImageWithProperties(
    cl_context context, const cl_mem_properties *list, cl_mem_flags flags,
    const cl_image_format *format, const cl_image_desc *shape, void *host, cl_int *error)
{
    cl_int status;
    cl_mem image = create(context, list, flags, format, shape, host, &status);
    struct guarded *whole = shape ? guard_find(shape->buffer) : NULL;
    char *address = whole && whole->outer && status == CL_INVALID_MEM_OBJECT
                        ? address_of(context, whole)
                        : NULL;
    if (address) {
        cl_image_desc moved = *shape;
        cl_mem_flags kept = whole->flags & ~(cl_mem_flags)HOST_POINTER;
        moved.buffer = driver.clCreateBuffer(context, kept | CL_MEM_USE_HOST_PTR, whole->size,
                                             address, &status);
        if (moved.buffer) {
            image = create(context, list, flags, format, &moved, host, &status);
            driver.clReleaseMemObject(moved.buffer);
        }
        if (image)
            guard_add_part(whole, image, (cl_buffer_region){0, whole->size});
    }
    if (error)
        *error = status;
    return image;
}

static cl_mem CL_API_CALL on_clCreateImage(cl_context context, cl_mem_flags flags,
                                           const cl_image_format *format,
                                           const cl_image_desc *shape, void *host, cl_int *error)
{
    return on_clCreateImageWithProperties(context, NULL, flags, format, shape, host, error);
}

static cl_int CL_API_CALL on_clGetImageInfo(cl_mem image, cl_image_info question, size_t room,
                                            void *value, size_t *size_out)
{
    cl_int status = driver.clGetImageInfo(image, question, room, value, size_out);
    const struct guarded *view = status == CL_SUCCESS && value ? guard_find(image) : NULL;
    if (view && view->whole && question == CL_IMAGE_BUFFER)
        memcpy(value, &view->whole->handle, sizeof(cl_mem));
    return status;
}

void view_stand_ins(cl_icd_dispatch *stand_ins)
{
    STAND_IN(clCreateImage);
    STAND_IN(clCreateImageWithProperties);
    STAND_IN(clGetImageInfo);
}
