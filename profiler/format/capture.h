/* What the writer and the reader of captures share. docs/captures.md describes the format. */
#ifndef FORMAT_CAPTURE_H
#define FORMAT_CAPTURE_H

#define CAPTURE_FORMAT "oclap-capture"
#define CAPTURE_VERSION 1
#define CAPTURE_FILE "capture.json"
#define CAPTURE_COUNTS_FILE "counts.json"
#define CAPTURE_MACROS_FILE "macros.json"

/* Takes hash_bytes(bytes, size, 0), as an unsigned long long. */
#define CAPTURE_CONTENT_FILE "memory/%016llx.bin"

/* The OpenCL constants that are written by name. Any other is written as "0x410e". */
/* clang-format off */
#define CAPTURE_CONSTANTS(X)                                                                       \
    X(CL_MEM_OBJECT_IMAGE1D) X(CL_MEM_OBJECT_IMAGE1D_ARRAY) X(CL_MEM_OBJECT_IMAGE1D_BUFFER)        \
    X(CL_MEM_OBJECT_IMAGE2D) X(CL_MEM_OBJECT_IMAGE2D_ARRAY) X(CL_MEM_OBJECT_IMAGE3D)               \
    X(CL_R) X(CL_A) X(CL_RG) X(CL_RA) X(CL_RGB) X(CL_RGBA) X(CL_BGRA) X(CL_ARGB) X(CL_INTENSITY)   \
    X(CL_LUMINANCE) X(CL_Rx) X(CL_RGx) X(CL_RGBx) X(CL_DEPTH) X(CL_sRGB) X(CL_sRGBx) X(CL_sRGBA)   \
    X(CL_sBGRA) X(CL_ABGR)                                                                         \
    X(CL_SNORM_INT8) X(CL_SNORM_INT16) X(CL_UNORM_INT8) X(CL_UNORM_INT16) X(CL_UNORM_SHORT_565)    \
    X(CL_UNORM_SHORT_555) X(CL_UNORM_INT_101010) X(CL_UNORM_INT_101010_2) X(CL_SIGNED_INT8)        \
    X(CL_SIGNED_INT16) X(CL_SIGNED_INT32) X(CL_UNSIGNED_INT8) X(CL_UNSIGNED_INT16)                 \
    X(CL_UNSIGNED_INT32) X(CL_HALF_FLOAT) X(CL_FLOAT)                                              \
    X(CL_ADDRESS_NONE) X(CL_ADDRESS_CLAMP_TO_EDGE) X(CL_ADDRESS_CLAMP) X(CL_ADDRESS_REPEAT)        \
    X(CL_ADDRESS_MIRRORED_REPEAT) X(CL_FILTER_NEAREST) X(CL_FILTER_LINEAR)
/* clang-format on */

#endif
