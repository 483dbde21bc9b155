/* What the core's files give each other. Modes need none of it. */
#ifndef PROBE_CORE_STAND_INS_H
#define PROBE_CORE_STAND_INS_H

#include "profiler/probe/core/kernel.h"

#define PARAMETERS_OPTION "-cl-kernel-arg-info"

void program_stand_ins(cl_icd_dispatch *stand_ins);
void kernel_stand_ins(cl_icd_dispatch *stand_ins);
void memory_stand_ins(cl_icd_dispatch *stand_ins);
void extension_stand_ins(cl_icd_dispatch *stand_ins);

/* These take the result of a call that succeeded or not, and return it. */
cl_program program_from_il(cl_program handle, const void *il, size_t size);
cl_int kernel_set_pointer(cl_int status, cl_kernel handle, cl_uint index, const void *pointer);
cl_mem memory_created(cl_mem handle);
void *shared_allocated(void *address, cl_context context, size_t size, cl_mem_flags flags,
                       bool usm);

void shared_freed(const void *address);

/* The parameters of a new kernel of `function`, to free. `program` is NULL where its code is. */
struct parameter *parameters_of(cl_kernel handle, struct program *program,
                                const struct function *function);

/* The retain and release calls of a kind of object, which count before the handle can be reused. */
#define COUNTING_STAND_INS(Name, type, kind)                  \
    static cl_int CL_API_CALL on_clRetain##Name(type handle)  \
    {                                                         \
        cl_int status = beneath_core.clRetain##Name(handle);  \
        if (status == CL_SUCCESS)                             \
            object_retained(handle, kind);                    \
        return status;                                        \
    }                                                         \
    static cl_int CL_API_CALL on_clRelease##Name(type handle) \
    {                                                         \
        object_released(handle, kind);                        \
        return beneath_core.clRelease##Name(handle);          \
    }

#endif
