/*
 * Each provider has a set of functions of its own, which lead to its table. The recorder gets into
 * a table at the program's first call there. Like a layer, it leaves alone a process that never
 * calls OpenCL.
 */
#include "profiler/intercept/provider.h"

#include "base/os/library.h"
#include "profiler/format/origin.h"
#include "profiler/intercept/probe.h"
#include "profiler/intercept/unseen.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PROVIDERS = 4 };

static struct provider providers[PROVIDERS];
static size_t count;

static _Atomic bool entered, keeps_layer_out, work_unseen;

/* Held while a provider is added, and never across a call of the dynamic linker, which has its own.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A program on a board may try a loader that has no driver, and go on to the vendor's library. */
static bool is_empty_loader(const struct provider *provider)
{
    cl_uint platforms = 0;
    /* Asking takes the drivers' start out of the recording, so it is done only where in doubt. */
    if (!provider->loader.loads_drivers || secure_getenv("OCL_ICD_VENDORS") ||
        secure_getenv("OCL_ICD_FILENAMES") || access("/etc/OpenCL/vendors", F_OK) == 0)
        return false;
    provider->real.clGetPlatformIDs(0, NULL, &platforms);
    return !platforms;
}

static void attach(struct provider *provider)
{
    int saved = errno;
    entered = true;
    if (!provider->left_to_layer && !is_empty_loader(provider)) {
        bool plain = provider->loader.kind == LOADER_PLAIN && provider->loader.loads_drivers;
        bool first = !oclap_hook_attached();
        intercept_attach(plain                            ? HOOK_SHIM_ON_LOADER
                         : provider->loader.is_driver_too ? HOOK_SHIM_ON_DRIVER
                                                          : HOOK_SHIM,
                         &provider->inner, sizeof provider->inner / sizeof(void *));
        provider->unseen = memcmp(&provider->inner, &provider->real, sizeof provider->real) == 0;
        provider->recorded = !provider->unseen;
        if (first && provider->recorded)
            keeps_layer_out = !plain;
    }
    __atomic_store_n(&provider->ready, true, __ATOMIC_RELEASE);
    errno = saved;
}

bool provider_any_entered(void)
{
    return entered;
}

bool provider_records_for(const void *id)
{
    const struct provider *provider = provider_known(id);
    return oclap_hook_attached() && (!work_unseen || (provider && provider->recorded));
}

/* Where the recorder cannot stand before a second library, it must not be silent about work there.
 */
static void own_up(const struct provider *provider)
{
    if (provider->left_to_layer ? keeps_layer_out : provider->unseen) {
        work_unseen = true;
        unseen_tell(STOP_SECOND_LIBRARY);
    }
}

#define JOIN_(a, b) a##_##b
#define JOIN(a, b) JOIN_(a, b)
#define MAKES_QUEUE(offset)                                         \
    ((offset) == offsetof(cl_icd_dispatch, clCreateCommandQueue) || \
     (offset) == offsetof(cl_icd_dispatch, clCreateCommandQueueWithProperties))

#define FORWARD(type, name, parameters, statements)                                          \
    static type JOIN(name, SLOT) parameters                                                  \
    {                                                                                        \
        if (__builtin_expect(!__atomic_load_n(&providers[SLOT].ready, __ATOMIC_ACQUIRE), 0)) \
            pthread_once(&JOIN(once, SLOT), JOIN(attach, SLOT));                             \
        const cl_icd_dispatch *to = &providers[SLOT].inner;                                  \
        statements;                                                                          \
    }
#define FORWARD_STATUS(type, name, parameters, arguments) \
    FORWARD(type, name, parameters, return to->name arguments)
#define FORWARD_POINTER FORWARD_STATUS
#define FORWARD_VOID(type, name, parameters, arguments) \
    FORWARD(type, name, parameters, to->name arguments)

/* A library may make its queue by way of another, which is then no work of the program's. */
static _Thread_local unsigned making_queues;
#define FORWARD_OBJECT(type, name, parameters, arguments) \
    FORWARD(type, name, parameters, MAKE_OBJECT(type, name, arguments))
#define MAKE_OBJECT(type, name, arguments)             \
    if (!MAKES_QUEUE(offsetof(cl_icd_dispatch, name))) \
        return to->name arguments;                     \
    if (!making_queues++)                              \
        own_up(&providers[SLOT]);                      \
    type made = to->name arguments;                    \
    making_queues--;                                   \
    return made

#define SLOT 0
#include "profiler/intercept/provider.def"
#define SLOT 1
#include "profiler/intercept/provider.def"
#define SLOT 2
#include "profiler/intercept/provider.def"
#define SLOT 3
#include "profiler/intercept/provider.def"

static const cl_icd_dispatch *const outers[PROVIDERS] = {&outer_0, &outer_1, &outer_2, &outer_3};

static const struct entry_place {
    const char *name;
    size_t offset;
} places[] = {
#define ENTRY(name, version) {#name, offsetof(cl_icd_dispatch, name)},
#include "profiler/record/entries.def"
#undef ENTRY
};

#define PLACES (sizeof places / sizeof *places)

static void **entry_at(const cl_icd_dispatch *table, size_t place)
{
    return (void **)((char *)table + places[place].offset);
}

void *const *provider_entry(const cl_icd_dispatch *table, const char *name)
{
    for (size_t i = 0; i < PLACES; i++)
        if (strcmp(places[i].name, name) == 0)
            return entry_at(table, i);
    return NULL;
}

struct provider *provider_known(const void *id)
{
    for (size_t i = 0, known = __atomic_load_n(&count, __ATOMIC_ACQUIRE); i < known; i++)
        if (providers[i].id == id)
            return &providers[i];
    return NULL;
}

/* A library's calls of its own functions are not the program's, and must not come back to us. */
static void keep_to_itself(struct os_reference *reference, void *context)
{
    const struct provider *provider = context;
    void *const *own = reference->own ? provider_entry(&provider->real, reference->name) : NULL;
    if (own && *own)
        reference->value = *own;
}

static struct provider *add(const struct provider *wanted)
{
    pthread_mutex_lock(&lock);
    struct provider *provider = provider_known(wanted->id);
    if (!provider && count < PROVIDERS) {
        provider = &providers[count];
        *provider = *wanted;
        provider->inner = provider->outer = wanted->real;
        /* Where the layer records, we only watch for queues, in case that it is kept out. */
        for (size_t i = 0; i < PLACES; i++)
            if (*entry_at(&wanted->real, i) &&
                (!wanted->left_to_layer || MAKES_QUEUE(places[i].offset)))
                *entry_at(&provider->outer, i) = *entry_at(outers[count], i);
        __atomic_store_n(&count, count + 1, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&lock);
    return provider;
}

struct provider *provider_at(const void *function)
{
    struct os_library library;
    if (!function || !os_library_at(function, &library) || !*library.path)
        return NULL;
    struct provider *provider = provider_known(library.id), wanted = {.id = library.id};
    /* A driver that is only for loaders has few of the functions. */
    if (provider || !os_function_in(library.id, "clGetEventInfo") ||
        !(wanted.loader = loader_inspect(&library)).kind ||
        !(wanted.handle = dlopen(library.path, RTLD_LAZY | RTLD_NOLOAD)))
        return provider;
    for (size_t i = 0; i < PLACES; i++)
        *entry_at(&wanted.real, i) = dlsym(wanted.handle, places[i].name);
    wanted.left_to_layer = loader_has_our_layer(wanted.loader);
    provider = add(&wanted);
    /* The handle is kept, since the recorder calls down after the program may have closed its own.
     */
    if (!provider)
        dlclose(wanted.handle);
    else
        os_rebind(provider->id, "cl", keep_to_itself, provider);
    return provider;
}
