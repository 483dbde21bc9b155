/* OpenCL's functions, as the door of `--attach preload` exports them. */
#include "profiler/intercept/shim.h"

static const cl_icd_dispatch *bound;

/* Code that links no OpenCL library finds these too, on a machine that may have none. */
static cl_int CL_API_CALL no_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    if (platforms ? !room : !count)
        return CL_INVALID_VALUE;
    if (count)
        *count = 0;
    return CL_PLATFORM_NOT_FOUND_KHR;
}

static const cl_icd_dispatch nothing = {.clGetPlatformIDs = no_platforms};

static inline const cl_icd_dispatch *table(void)
{
    const cl_icd_dispatch *known = __atomic_load_n(&bound, __ATOMIC_ACQUIRE);
    if (__builtin_expect(!known, 0)) {
        known = oclap_shim_bind();
        __atomic_store_n(&bound, known = known ? known : &nothing, __ATOMIC_RELEASE);
    }
    return known;
}

/* The status of a function that the library lacks. */
static cl_int missing(void)
{
    return table() == &nothing ? CL_PLATFORM_NOT_FOUND_KHR : CL_INVALID_OPERATION;
}

static void *missing_object(cl_int *status)
{
    if (status)
        *status = missing();
    return NULL;
}

#define FORWARD(type, name, parameters, statement) \
    OCLAP_API type name parameters                 \
    {                                              \
        const cl_icd_dispatch *to = table();       \
        statement;                                 \
    }
#define FORWARD_OR(otherwise, type, name, parameters, arguments) \
    FORWARD(type, name, parameters, return to->name ? to->name arguments : otherwise)
#define FORWARD_STATUS(...) FORWARD_OR(missing(), __VA_ARGS__)
#define FORWARD_OBJECT(...) FORWARD_OR(missing_object(errcode_ret), __VA_ARGS__)
#define FORWARD_POINTER(...) FORWARD_OR(NULL, __VA_ARGS__)
#define FORWARD_VOID(type, name, parameters, arguments) \
    FORWARD(type, name, parameters, if (to->name) to->name arguments)

#include "profiler/intercept/forward.inc"

/* OpenCL 3.1's one new function, which the headers and their table may not know yet. */
OCLAP_API cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue queue, cl_kernel kernel,
                                                   cl_uint dimensions, const size_t *offset,
                                                   const size_t *global, size_t *local)
{
    __typeof__(&clGetKernelSuggestedLocalWorkSize) real =
        table() == &nothing ? NULL : oclap_shim_other(__func__);
    return real ? real(queue, kernel, dimensions, offset, global, local) : missing();
}
