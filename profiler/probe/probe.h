/*
 * The probe steps into a program that was started under `oclap capture`, `oclap check` or
 * `oclap run --with`. Its core knows the program's objects, and one mode acts on them:
 *
 *     program -> recorder, if any -> mode.above -> core -> mode.beneath -> driver
 *
 * One recursive lock guards every record. It is never held while the driver waits for a command,
 * nor while a callback of the program runs.
 */
#ifndef PROBE_PROBE_H
#define PROBE_PROBE_H

#include "profiler/record/opencl.h"

#include <stdbool.h>

struct kernel;

/* A call of clEnqueueNDRangeKernel or clEnqueueTask, as given: it may be invalid. */
struct launch {
    cl_command_queue queue;
    struct kernel *kernel; /* lasts until the hook returns */
    cl_uint dimensions;
    const size_t *offset, *global, *local;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event;
    bool task;
};

/* Any hook may be NULL. None is called with the lock held, but for `forget_kernel`. */
struct probe_mode {
    const char *name;
    bool wants_parameters; /* builds get -cl-kernel-arg-info, which the program does not see */
    bool takes_snapshots;
    void (*start)(void);

    /* These put the mode's own stand-ins into an empty table. */
    void (*beneath)(cl_icd_dispatch *stand_ins); /* which call `driver` */
    void (*above)(cl_icd_dispatch *stand_ins);   /* which call `core` */

    /* Takes the place of the enqueue call. launch_enqueue() makes it as the program asked. */
    cl_int (*launch)(const struct launch *launch);

    /* The program has released this kernel for the last time. */
    void (*forget_kernel)(struct kernel *kernel);

    /* Sees the name of each extension function whose address the program gets. */
    void (*extension)(const char *name);
};

extern const struct probe_mode probe_capture, probe_check, probe_apply;
extern const struct probe_mode *mode;

/* The real calls; what the core calls; and the core's stand-ins. An entry may be NULL. */
extern cl_icd_dispatch driver, beneath_core, core;

#define SPREAD(...) __VA_ARGS__

typedef void(CL_CALLBACK *svm_freer)(cl_command_queue, cl_uint, void *[], void *);

/* Fills an entry of `stand_ins` with the function on_NAME. */
#define STAND_IN(name) stand_ins->name = on_##name

cl_int launch_enqueue(const struct launch *launch);

/* A value that was given to attach_probe(), or NULL. */
const char *probe_setting(const char *key);

void probe_lock(void);
void probe_unlock(void);
bool probe_is_locked(void); /* by this thread */

/*
 * For records, which are small. A probe that has lost track of an object would give wrong answers,
 * so these end the process with a message when memory runs out. New memory is zeroed.
 */
__attribute__((returns_nonnull)) void *probe_must(void *block);
__attribute__((returns_nonnull)) void *probe_new(size_t count, size_t size);
__attribute__((returns_nonnull)) void *probe_copy(const void *bytes, size_t size); /* adds a NUL */
__attribute__((returns_nonnull, format(printf, 1, 2))) char *probe_format(const char *format, ...);

/* Adds a zeroed element to an array that only this has grown, and gives its address. */
#define APPEND(array, count) \
    ((array) = probe_grown(array, count, sizeof *(array)), &(array)[(count)++])
__attribute__((returns_nonnull)) void *probe_grown(void *array, size_t count, size_t size);

#endif
