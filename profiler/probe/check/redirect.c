/*
 * Drivers get copies of rectangles and images to or from a sub-buffer wrong: PoCL 3 crashes, and
 * rusticl 22 leaves out the offset. So where a guard made it one, they go to the whole allocation.
 */
#include "profiler/probe/check/guard.h"
#include "profiler/probe/check/patterns.h"

#include <string.h>

/* Returns false where the bytes up to `end` are not all in the buffer. */
static bool redirect(cl_mem *buffer, size_t *offset, size_t end)
{
    const struct guarded *guarded = guard_find(*buffer);
    if (!guarded || !guarded->outer)
        return true;
    *buffer = guarded->outer;
    *offset += GUARD_BYTES;
    return end <= guarded->size;
}

static bool redirect_rectangle(cl_mem *buffer, size_t origin[3], const size_t *region, size_t pitch,
                               size_t slice)
{
    return redirect(buffer, origin, extent_span(rectangle(origin, region, 1, pitch, slice)).end);
}

static cl_int CL_API_CALL on_clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to,
                                                     const size_t *origin, const size_t *to_origin,
                                                     const size_t *region, size_t pitch,
                                                     size_t slice, size_t to_pitch, size_t to_slice,
                                                     WAITS)
{
    size_t moved[2][3];
    if (origin && to_origin) {
        origin = memcpy(moved[0], origin, sizeof moved[0]);
        to_origin = memcpy(moved[1], to_origin, sizeof moved[1]);
        if (!redirect_rectangle(&from, moved[0], region, pitch, slice) ||
            !redirect_rectangle(&to, moved[1], region, to_pitch, to_slice))
            return CL_INVALID_VALUE;
    }
    return driver.clEnqueueCopyBufferRect(queue, from, to, origin, to_origin, region, pitch, slice,
                                          to_pitch, to_slice, wait_count, waits, event);
}

static bool redirect_pixels(cl_mem image, const size_t *region, cl_mem *buffer, size_t *offset)
{
    size_t pixel;
    if (!region || !image ||
        driver.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, NULL))
        return true;
    struct extent extent = rectangle(NULL, region, pixel, 0, 0);
    extent.offset = *offset;
    return redirect(buffer, offset, extent_span(extent).end);
}

static cl_int CL_API_CALL on_clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem from,
                                                        cl_mem to, const size_t *origin,
                                                        const size_t *region, size_t offset, WAITS)
{
    if (!redirect_pixels(from, region, &to, &offset))
        return CL_INVALID_VALUE;
    return driver.clEnqueueCopyImageToBuffer(queue, from, to, origin, region, offset, wait_count,
                                             waits, event);
}

static cl_int CL_API_CALL on_clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem from,
                                                        cl_mem to, size_t offset,
                                                        const size_t *origin, const size_t *region,
                                                        WAITS)
{
    if (!redirect_pixels(to, region, &from, &offset))
        return CL_INVALID_VALUE;
    return driver.clEnqueueCopyBufferToImage(queue, from, to, offset, origin, region, wait_count,
                                             waits, event);
}

void redirect_stand_ins(cl_icd_dispatch *stand_ins)
{
    STAND_IN(clEnqueueCopyBufferRect);
    STAND_IN(clEnqueueCopyImageToBuffer);
    STAND_IN(clEnqueueCopyBufferToImage);
}
