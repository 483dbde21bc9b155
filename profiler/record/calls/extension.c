/*
 * Extension functions bypass the loader's table: a program asks for their addresses, which differ
 * from platform to platform. So each has a few stand-ins, each bound to one real address.
 */
#include "profiler/record/calls/program.h"
#include "profiler/record/calls/svm.h"

#include <dlfcn.h>
#include <string.h>

enum { BINDINGS = 4 };

static void *on_command_buffer(void *real, cl_uint count, const cl_command_queue *queues,
                               const void *properties, cl_int *error)
{
    void *(CL_API_CALL * create)(cl_uint, const cl_command_queue *, const void *, cl_int *) = real;
    void *buffer = create(count, queues, properties, error);
    if (buffer)
        objects_set_note(NOTE_REPLAY_QUEUE, buffer, (uintptr_t)queues[0]);
    return buffer;
}

#define REMAP_PARAMETERS                                                              \
    void *original, cl_bool automatic, cl_uint count, const cl_command_queue *queues, \
        cl_uint handle_count, const void *handles, void *new_handles, cl_int *error
#define REMAP_ARGUMENTS \
    original, automatic, count, queues, handle_count, handles, new_handles, error

static void *on_remap(void *real, REMAP_PARAMETERS)
{
    void *(CL_API_CALL * remap)(REMAP_PARAMETERS) = real;
    void *buffer = remap(REMAP_ARGUMENTS);
    if (buffer)
        objects_set_note(NOTE_REPLAY_QUEUE, buffer, (uintptr_t)queues[0]);
    return buffer;
}

static cl_command_queue replays_on(struct command *c, cl_uint count, const cl_command_queue *queues,
                                   const void *buffer)
{
    cl_command_queue queue =
        count && queues ? queues[0]
                        : (cl_command_queue)(uintptr_t)objects_note(NOTE_REPLAY_QUEUE, buffer);
    c->site[SITE_FLAGS] |= SITE_INCOMPLETE;
    if (queue_facts(queue)->mistimes_command_buffers)
        c->site[SITE_FLAGS] |= SITE_NO_EVENT;
    return queue;
}

static cl_int on_replay(void *real, cl_uint count, cl_command_queue *queues, void *buffer,
                        WAITS_AND_EVENT)
{
    cl_int(CL_API_CALL * replay)(cl_uint, cl_command_queue *, void *, WAITS_AND_EVENT) = real;
    RECORD_ENQUEUE(replay, (count, queues, buffer), OP_COMMAND_BUFFER,
                   replays_on(&c, count, queues, buffer), );
}

#define BINDING(n, type, name, body, parameters, arguments) \
    static type CL_API_CALL name##_##n parameters           \
    {                                                       \
        return body(name##_real[n], SPREAD arguments);      \
    }

#define PASS(type, name, ...)                   \
    static void *_Atomic name##_real[BINDINGS]; \
    BINDING(0, type, name, __VA_ARGS__)         \
    BINDING(1, type, name, __VA_ARGS__)         \
    BINDING(2, type, name, __VA_ARGS__)         \
    BINDING(3, type, name, __VA_ARGS__)

#define ENQUEUE(name, op, parameters, arguments, description)                                      \
    static cl_int on_##name(void *real, cl_command_queue queue, SPREAD parameters,                 \
                            WAITS_AND_EVENT)                                                       \
    {                                                                                              \
        cl_int(CL_API_CALL *enqueue)(cl_command_queue, SPREAD parameters, WAITS_AND_EVENT) = real; \
        RECORD_ENQUEUE(enqueue, (queue, SPREAD arguments), OP_##op, queue, description);           \
    }                                                                                              \
    PASS(cl_int, Enqueue##name, on_##name,                                                         \
         (cl_command_queue queue, SPREAD parameters, WAITS_AND_EVENT),                             \
         (queue, SPREAD arguments, wait_count, waits, event))

#define MAKES(name, parameters, arguments, ending)                        \
    static cl_mem on_##name(void *real, SPREAD parameters, cl_int *error) \
    {                                                                     \
        cl_mem(CL_API_CALL *create)(SPREAD parameters, cl_int *) = real;  \
        struct host_call call;                                            \
        host_begin(&call, CALL_ALLOCATE, "cl" #name);                     \
        cl_mem made = create(SPREAD arguments, error);                    \
        ending;                                                           \
        return made;                                                      \
    }                                                                     \
    PASS(cl_mem, name, on_##name, (SPREAD parameters, cl_int * error), (SPREAD arguments, error))

#include "profiler/record/calls/extension.def"
#undef PASS
#undef ENQUEUE
#undef MAKES

static const struct extension {
    const char *name;
    void *_Atomic *real;
    void *stand_ins[BINDINGS];
} extensions[] = {
#define PASS(type, name, ...) {"cl" #name, name##_real, {name##_0, name##_1, name##_2, name##_3}},
#define ENQUEUE(name, ...) PASS(cl_int, Enqueue##name, )
#define MAKES(name, ...) PASS(cl_mem, name, )
#include "profiler/record/calls/extension.def"
};

static bool is_in_loaders_table(const char *name)
{
    static const char *const names[] = {
#define ENTRY(name, version) #name,
#include "profiler/record/entries.def"
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return false;
}

/*
 * For a function of its table a loader gives its own entry point, which leads through a layer but
 * past the shim. Where the dynamic linker bound that name to the shim's, the call is seen already.
 */
static bool bypasses_shim(const void *function)
{
    Dl_info place, loader;
    return calls_way >= HOOK_SHIM_ON_LOADER && dladdr(function, &place) &&
           dladdr((void *)beneath.clFinish, &loader) && place.dli_fbase == loader.dli_fbase;
}

static bool starts_with(const char *name, const char *start)
{
    return strncmp(name, start, strlen(start)) == 0;
}

/* The program now has a function that is not recorded. */
static void note_stranger(const char *name)
{
    if (starts_with(name, "clEnqueue"))
        dictionary_add(RECORD_GAP, (uint64_t[]){GAP_UNKNOWN_ENQUEUE, dictionary_string(name)->id},
                       GAP_FIELDS);
    if (starts_with(name, "clCreateBuffer") || starts_with(name, "clCreateImage") ||
        starts_with(name, "clCreateFrom") || starts_with(name, "clImport"))
        memory_made_unseen = true;
}

static void *bind(const char *name, void *real)
{
    const struct extension *end = extensions + sizeof extensions / sizeof *extensions;
    if (!real || !name || (is_in_loaders_table(name) && !bypasses_shim(real)))
        return real;
    for (const struct extension *e = extensions; e < end; e++) {
        for (int i = 0; i < BINDINGS && strcmp(e->name, name) == 0; i++) {
            void *bound = NULL;
            if (real == e->stand_ins[i])
                return real;
            if (atomic_compare_exchange_strong(&e->real[i], &bound, real) || bound == real)
                return e->stand_ins[i];
        }
    }
    note_stranger(name);
    return real;
}

void *oclap_hook_extension(const char *name, void *real)
{
    return bind(name, real);
}

static void *CL_API_CALL wrap_clGetExtensionFunctionAddress(const char *name)
{
    return bind(name, beneath.clGetExtensionFunctionAddress(name));
}

static void *CL_API_CALL wrap_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform,
                                                                       const char *name)
{
    return bind(name, beneath.clGetExtensionFunctionAddressForPlatform(platform, name));
}

void extension_stand_ins(cl_icd_dispatch *table)
{
    STAND_IN(clGetExtensionFunctionAddress);
    STAND_IN(clGetExtensionFunctionAddressForPlatform);
}
