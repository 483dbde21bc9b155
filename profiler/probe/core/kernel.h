/* Kernels and the arguments that they hold. */
#ifndef PROBE_CORE_KERNEL_H
#define PROBE_CORE_KERNEL_H

#include "profiler/probe/core/memory.h"
#include "profiler/probe/core/program.h"

/* All zero where the driver does not tell. */
struct parameter {
    char *name, *type;
    cl_kernel_arg_address_qualifier space;
    cl_kernel_arg_access_qualifier access;
    bool read_only; /* const, constant or read_only */
};

/* A kernel function of one build, which all kernels made from it share. It is never freed. */
struct function {
    const struct code *code; /* NULL where the probe did not see the program being made */
    char *name;
    unsigned number; /* in the order of first use, from 1 */
    cl_uint parameter_count;
    struct parameter *parameters;
    void *state; /* the mode's */
};

enum argument_kind {
    ARGUMENT_UNSET,   /* or set by a call that the probe does not see */
    ARGUMENT_VALUE,   /* `size` bytes at `value` */
    ARGUMENT_LOCAL,   /* of `size` bytes */
    ARGUMENT_NULL,    /* a null buffer or pointer; `value` is set where it was given as zeros */
    ARGUMENT_MEMORY,  /* a buffer, an image or a pipe */
    ARGUMENT_POINTER, /* into `memory`, which is NULL for the system's own */
    ARGUMENT_SAMPLER,
};

struct argument {
    enum argument_kind kind;
    size_t size;
    void *value; /* what clSetKernelArg was given, handles included */
    struct memory *memory;
    const char *pointer;
    struct sampler sampler;
};

/* OpenCL lets only one thread set a kernel's arguments, so a launch reads them without the lock. */
struct kernel {
    struct object object;
    struct program *program; /* NULL where the probe did not see it being made */
    struct function *function;
    struct argument *arguments; /* one for each parameter */
    uint64_t changes;           /* grows whenever one of them may have changed */
    bool has_exec_info;         /* clSetKernelExecInfo was called */
    bool dropped_pointer;   /* a buffer replaced an SVM pointer, after which NVIDIA refuses it */
    bool reaches_system;    /* it may follow pointers into any of the process's memory */
    const void **reachable; /* the pointers that clSetKernelExecInfo named */
    size_t reachable_count;
    void *state; /* the mode's; a clone starts with none */
};

extern const struct object_kind kernel_kind;

struct argument *arguments_copy(const struct argument *arguments, size_t count);
void arguments_free(struct argument *arguments, size_t count);

/* Gives another kernel this argument, through `driver`. */
cl_int argument_set(cl_kernel kernel, cl_uint index, const struct argument *argument);

#endif
