/* The inside of a context, and what all of the library's files share. */
#ifndef LIB_INTERNAL_H
#define LIB_INTERNAL_H

#include "base/map.h"
#include "base/sized.h"
#include "profiler/record/hook.h"

#include <oclap.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define KEY(pointer) ((uint64_t)(uintptr_t)(pointer))
#define POINTER(value) ((void *)(uintptr_t)(value))

#define KERNEL_STRIPES 64

struct oclap_context {
    /* Fixed once it is open. `queue` is NULL if opening failed. */
    const cl_icd_dispatch *cl;
    cl_context context;
    cl_command_queue queue;
    cl_device_id *devices;
    size_t device_count;
    uint64_t local_limit;                        /* the least local memory of any device */
    cl_device_svm_capabilities svm_capabilities; /* those that all devices have */
    bool cache, profiling;
    bool finishes_early; /* see finish_queue */
    bool oclgrind;
    bool holds_events; /* see gate.c */

    /* See error.c. */
    pthread_mutex_t error_lock;
    _Atomic bool troubled; /* there is an error, or a thread that still has one */
    struct failure *failure;
    struct map met; /* a thread's number -> the struct failure that it has met */

    pthread_mutex_t lock;   /* guards this group; never held while waiting for a device */
    struct map owned;       /* handle -> struct owned */
    struct map foreign;     /* a digest -> the struct origin of a program from elsewhere */
    struct map gates, held; /* user events, and the events that are held for their sake */
    size_t tidy_at;
    struct activity *_Atomic activity;    /* from its first timing rule on */
    _Atomic bool gated;                   /* commands' events are to be held */
    _Atomic uint64_t releases;            /* of memory objects and samplers, so far */
    struct map queues;                    /* the queues made here */
    cl_command_queue *side_queues;        /* the library's own, one for each device */
    void *svm;                            /* a search tree of SVM allocations */
    struct state *states;                 /* newest first */
    _Atomic(oclap_sequence *) recordings; /* those under way, one for each thread */

    struct stripe {
        struct map signatures;  /* cl_kernel -> struct signature */
        struct signature *last; /* the one that was found last, or NULL */
        size_t sweep_at;
    } stripes[KERNEL_STRIPES]; /* each guarded by its kernel_lock */
};

/* ---- error.c ---- */

struct failure {
    int status;
    size_t references; /* 0 for a static one */
    char *message;     /* or NULL */
};

extern struct failure no_memory_failure;

__attribute__((cold)) int meet_failure(oclap_context *ctx);

/* The status for this thread. */
static inline int failed(const oclap_context *ctx)
{
    if (!ctx)
        return CL_INVALID_CONTEXT;
    return atomic_load_explicit(&ctx->troubled, memory_order_acquire)
               ? meet_failure((oclap_context *)ctx)
               : 0;
}

void failures_free(oclap_context *ctx);

static inline bool opened(const oclap_context *ctx)
{
    return ctx && ctx->queue;
}

/* oclap_fail, with the status's name added to the message. */
__attribute__((format(printf, 3, 4), cold)) int refuse(oclap_context *ctx, int status,
                                                       const char *format, ...);

int out_of_memory(oclap_context *ctx);

/* A formatted string to be freed, or NULL. */
__attribute__((format(printf, 1, 2))) char *format_text(const char *format, ...);

/* Makes an OpenCL call that returns its status, and keeps any failure. */
#define CALL(ctx, name, ...) oclap_check(ctx, (ctx)->cl->name(__VA_ARGS__), #name)

static inline int check_options(oclap_context *ctx, const char *type, const char *wrong)
{
    return wrong ? refuse(ctx, CL_INVALID_VALUE, "an %s %s", type, wrong) : 0;
}

/* Copies a caller's options, of any release, into this release's struct. */
#define READ_OPTIONS(ctx, type, given, copy) \
    check_options(ctx, #type, SIZED_READ(type, given, copy))

/* ---- loader.c ---- */

/* The calls that need no context, and start the drivers. */
struct loader {
    char failure[256]; /* why there is no loader, or "" */
    cl_api_clGetPlatformIDs clGetPlatformIDs;
    cl_api_clGetPlatformInfo clGetPlatformInfo;
    cl_api_clGetDeviceIDs clGetDeviceIDs;
    cl_api_clGetDeviceInfo clGetDeviceInfo;
};

const struct loader *loader(void);

/* A forked child lacks the driver's threads, and would wait for them for ever. */
void note_opencl_started(void);
bool forked_from_opencl(void);

/* ---- choose.c ---- */

/* Fills in the context's devices, which are not yet retained. */
int choose_devices(oclap_context *ctx, const oclap_options *options);

/* ---- device.c ---- */

struct listed_device {
    cl_device_id id;
    cl_platform_id platform;
    unsigned platform_index, index;
};

struct device_list {
    struct listed_device *devices; /* to be freed */
    size_t count;
    cl_uint platform_count;
    cl_int status; /* the first failure of a platform, whose devices are left out */
    const char *call;
};

struct device_list list_devices(void);
bool device_matches(const struct listed_device *device, const char *filter);

static inline const char *device_name(cl_device_id device)
{
    return oclap_device_text(device, CL_DEVICE_NAME);
}

static inline bool is_pocl(cl_device_id device)
{
    return !strcmp(oclap_device_text(device, CL_PLATFORM_NAME), "Portable Computing Language");
}

/* ---- owned.c ---- */

/* In the order in which a closing context frees them. */
enum kind {
    RULE,
    SEQUENCE,
    PINNED,
    SVM,
    USER_EVENT,
    EVENT,
    KERNEL,
    PROGRAM,
    SAMPLER,
    MEMORY,
    QUEUE
};

struct owned {
    enum kind kind;
    void *extra; /* PINNED: its buffer. SVM: its span. PROGRAM: its origin, or NULL. */
};

/* Gives a handle to the context and returns it. If that fails it is freed, and NULL is returned. */
void *own(oclap_context *ctx, enum kind kind, void *handle, void *extra);

/* The end of a call that creates a handle: own() it, or keep the failure. */
void *created(oclap_context *ctx, enum kind kind, void *handle, cl_int status, const char *call);

/* Takes a handle back without freeing it. Returns false if the context did not own it. */
bool disown(oclap_context *ctx, const void *handle, struct owned *record);

void cancel_user_events(oclap_context *ctx);
void release_all(oclap_context *ctx);

/* How the kinds that are more than a handle are freed. */
void pinned_free(oclap_context *ctx, void *host, cl_mem buffer);
void svm_free(oclap_context *ctx, void *svm, void *span);
void rule_free(oclap_rule *rule);
void sequence_free(oclap_sequence *sequence);

/* ---- released.c ---- */

#define RELEASED "has been released; keep it until its last use"

/* These are called with a live handle. */
void note_creation(const void *handle);
void note_release(oclap_context *ctx, enum kind kind, void *handle);

/* `ctx` may be NULL. */
bool was_released(oclap_context *ctx, enum kind kind, const void *handle);

/* The status that a handle deserves if it was released, else 0. `owned` may be NULL. */
int handle_trouble(oclap_context *ctx, enum kind kind, const void *handle, bool *owned);

/* Refuses such a handle. NULL passes. */
int check_handle(oclap_context *ctx, const char *function, enum kind kind, const void *handle);

/* ---- activity.c ---- */

/* Starts to note the context's commands. Returns an errno value. */
int activity_watch(oclap_context *ctx);

void activity_note(oclap_context *ctx);

/* Whether the context has enqueued in a recent frame, or on a thread; 0 stands for any thread. */
bool activity_in_frame(oclap_context *ctx, uint64_t frame);
bool activity_on_thread(oclap_context *ctx, uint32_t thread);

void activity_free(oclap_context *ctx);
uint32_t this_thread(void);

/* ---- gate.c ---- */

void note_gate(oclap_context *ctx, cl_event event);
void hold_event(oclap_context *ctx, cl_event event);

/* Commands that wait for an unfinished user event would keep their queue from ever finishing. */
void cancel_gate(oclap_context *ctx, cl_event event);

/* Whether one of the context's user events has not ended. */
bool waits_for_a_signal(oclap_context *ctx);

void gates_free(oclap_context *ctx);

/* ---- exit.c ---- */

void finish_at_exit(oclap_context *ctx, bool wanted);

/* Closes the context on another thread, and returns true, if this one no longer can. */
bool closed_elsewhere(oclap_context *ctx);

/* ---- queue.c ---- */

/* A queue that the caller releases. */
cl_command_queue create_queue(oclap_context *ctx, cl_device_id device, bool out_of_order);

/* A queue for work that should not wait behind the program's. */
cl_command_queue side_queue(oclap_context *ctx, size_t device);

/* Waits for all of a queue's commands, also in a context that has failed. */
void finish_queue(oclap_context *ctx, cl_command_queue queue);

/* Flushes the queue of an event, unless that is `except`. Returns an OpenCL status. */
cl_int flush_for(oclap_context *ctx, cl_event event, cl_command_queue except);

/* ---- svm.c ---- */

cl_device_svm_capabilities svm_capabilities(const oclap_context *ctx, cl_device_id device);

/* Refuses unless all the devices have the SVM that these CL_MEM_* flags ask for. */
int check_svm(oclap_context *ctx, const char *function, cl_mem_flags flags);

/* ---- buffer.c ---- */

/* Completes the flags of a new buffer or image for its host pointer. */
cl_mem_flags host_flags(cl_mem_flags flags, const void *host);

int check_allocation(oclap_context *ctx, const char *function, size_t bytes);

/* Stores the type of a memory object, or explains that it is none. */
int memory_type(oclap_context *ctx, const char *function, cl_mem memory, cl_mem_object_type *type);

/* Refuses all but a buffer that holds the bytes. */
int check_span(oclap_context *ctx, const char *function, cl_mem buffer, size_t offset,
               size_t bytes);

#endif
