/*
 * Watches for code that uses OpenCL. This is loaded into every process that the command starts,
 * whatever C library that has. So it links nothing, and loads the shim's core only when OpenCL is
 * named.
 *
 * A library is examined as it starts, ahead of its constructors. Those that do not announce their
 * start are swept up: before main, before a dlsym that may lead into them, and on musl after
 * dlopen.
 *
 * The real dlopen and dlsym go by who calls them, for RTLD_NEXT and for run paths. They are reached
 * by tail calls, which leave the caller in view; part.mk has the compiler make those.
 */
#include "base/os/next_dlsym.h"
#include "base/os/status.h"
#include "base/os/thread_local.h"
#include "profiler/intercept/shim.h"

#include <dlfcn.h>

#ifndef RTLD_DEEPBIND
#define RTLD_DEEPBIND 0
#endif

#define LOAD(variable) __atomic_load_n(&variable, __ATOMIC_ACQUIRE)
#define STORE(variable, value) __atomic_store_n(&variable, value, __ATOMIC_RELEASE)
#define ONCE(variable, value) (LOAD(variable) ? variable : (STORE(variable, value), variable))
#define NOT_INLINE __attribute__((noinline))

static OS_THREAD_LOCAL bool busy; /* the calls that come now are our own */
static bool started, entered_late;
static unsigned global_opens;
static size_t swept;

/*
 * What was opened with RTLD_DEEPBIND, by hash. The last dlopen does not tell, since a constructor
 * may call it before the rest of a plug-in has started.
 */
enum { SLOTS = 61 };
static unsigned deep_names[SLOTS];
static bool any_deep;

/*
 * The handles, inverted, that dlsym has swept for since the last dlopen. A sweep takes a lock that
 * dlsym does not, and that stays locked in the child if another thread forks meanwhile.
 */
static uintptr_t swept_for[SLOTS];

static void *own_dlopen(const char *name, int flags);
static void *own_dlsym(void *restrict handle, const char *restrict name);
static void *own_dlvsym(void *restrict handle, const char *restrict name,
                        const char *restrict version);
static void library_starts(void);

NOT_INLINE static __typeof__(&dlsym) real_dlsym(void)
{
    static void *real;
    return ONCE(real, os_replaced("dlsym"));
}

/* musl has no versions, and its dlsym overlooks a third argument. */
NOT_INLINE static __typeof__(&dlvsym) real_dlvsym(void)
{
    static void *real;
    return ONCE(real, os_replaced(os_is_musl() ? "dlsym" : "dlvsym"));
}

NOT_INLINE static __typeof__(&dlopen) real_dlopen(void)
{
    static void *real;
    return ONCE(real, os_replaced("dlopen"));
}

NOT_INLINE static void *open_core(void)
{
    struct os_library self;
    char path[PATH_MAX + sizeof CORE_FILE];
    size_t folder = 0;
    if (!os_library_at((void *)open_core, &self))
        return NULL;
    for (size_t i = 0; i < PATH_MAX && (path[i] = self.path[i]); i++)
        folder = path[i] == '/' ? i + 1 : folder;
    for (const char *c = CORE_FILE; (path[folder++] = *c++);)
        continue;
    return real_dlopen()(path, RTLD_NOW | RTLD_LOCAL);
}

static void *from_core(const char *name)
{
    static void *core;
    return ONCE(core, open_core()) ? real_dlsym()(core, name) : NULL;
}

static void note_opencl(struct os_reference *reference, void *found)
{
    *(bool *)found |= !reference->own && shim_is_opencl_name(reference->name);
}

static void note_announcing(struct os_reference *reference, void *found)
{
    *(bool *)found |= reference->value == (void *)library_starts;
}

static void *our_own(const struct os_reference *reference)
{
    return reference->own                         ? NULL
           : same_text(reference->name, "dlsym")  ? (void *)own_dlsym
           : same_text(reference->name, "dlvsym") ? (void *)own_dlvsym
           : same_text(reference->name, "dlopen") ? (void *)own_dlopen
                                                  : NULL;
}

static void note_linker(struct os_reference *reference, void *found)
{
    *(bool *)found |= our_own(reference) != NULL;
}

static void divert(struct os_reference *reference, void *unused)
{
    (void)unused;
    if (our_own(reference))
        reference->value = our_own(reference);
}

static bool has(const struct os_library *library, const char *prefix, os_reference_visitor *note)
{
    bool found = false;
    os_each_reference(library->id, prefix, note, &found);
    return found;
}

static unsigned hash_of_name(const char *path)
{
    unsigned hash = 5381;
    for (const char *c = file_name(path); *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    return hash;
}

static void note_opening(const char *name, int flags)
{
    unsigned hash = hash_of_name(name);
    if (flags & RTLD_DEEPBIND) {
        STORE(deep_names[hash % SLOTS], hash);
        STORE(any_deep, true);
    } else if (LOAD(deep_names[hash % SLOTS]) == hash) {
        STORE(deep_names[hash % SLOTS], 0);
    }
}

static bool binds_deeply(const struct os_library *library)
{
    if (!LOAD(any_deep))
        return false;
    unsigned hash = hash_of_name(os_loaded_for(*library).path);
    return LOAD(deep_names[hash % SLOTS]) == hash;
}

enum when { AT_ITS_START, IF_UNANNOUNCED, IN_ANY_CASE };

/* Returns whether the library refers to OpenCL. */
static bool examine(const struct os_library *library, enum when when)
{
    bool deep = when == AT_ITS_START && binds_deeply(library);
    bool refers =
        os_may_import(library->id, shim_is_opencl_name) && has(library, "cl", note_opencl);
    /* Such a library finds the C library's dlsym ahead of ours. */
    bool passes_by = (deep || LOAD(entered_late)) && has(library, "dl", note_linker);
    if ((!refers && !passes_by) || !dlclose ||
        (when == IF_UNANNOUNCED && has(library, OS_LIBRARY_STARTS_NAME, note_announcing)))
        return refers;
    busy = true;
    /* musl starts us ahead of the program's libraries. */
    bool late = when != AT_ITS_START && *library->path && !LOAD(entered_late) &&
                (LOAD(started) || !os_is_musl());
    /*
     * This waits for another thread that is still loading it. musl shows no library until then,
     * unloads none, and would run the constructors now.
     */
    void *handle = real_dlopen()(*library->path && !os_is_musl() ? library->path : NULL,
                                 RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(&oclap_shim_adopt) adopt;
    if (handle && passes_by)
        os_rebind(library->id, "dl", divert, NULL);
    if (handle && refers && (adopt = from_core("oclap_shim_adopt")))
        adopt(library, deep, late, &global_opens);
    if (handle)
        dlclose(handle);
    dlerror(); /* leave no error for the program to find */
    busy = false;
    return refers;
}

static void look_apart(void)
{
    busy = true;
    __typeof__(&oclap_shim_look_apart) look = from_core("oclap_shim_look_apart");
    if (look)
        look();
    busy = false;
}

NOT_INLINE static void sweep(enum when when)
{
    char path[PATH_MAX];
    struct os_library library;
    size_t cursor = when == IF_UNANNOUNCED ? LOAD(swept) : 0;
    if (busy)
        return;
    while (os_next_library(&cursor, &library, path))
        examine(&library, when);
    STORE(swept, cursor);
    if (os_has_namespaces())
        look_apart();
}

/* The first call comes ahead of any constructor that might add a filter. */
static int inherited_filters(void)
{
    static unsigned plus_1;
    return LOAD(entered_late)
               ? -1
               : (int)ONCE(plus_1, os_status_sum(OS_OWN_STATUS, OS_STATUS_FILTERS) + 1) - 1;
}

static void library_starts(void)
{
    struct os_library library;
    inherited_filters();
    if (busy || !os_library_at(__builtin_return_address(0), &library) || !*library.path)
        return;
    if (!examine(&library, AT_ITS_START))
        return;
    /* Its constructors may run the program's copy of an inline function. */
    struct os_library program = os_the_program();
    if (!LOAD(started))
        examine(&program, IN_ANY_CASE);
}

/* The linker starts a preloaded library after those that the program needs. */
__attribute__((constructor)) static void start(void)
{
    inherited_filters();
    sweep(IN_ANY_CASE);
    STORE(started, true);
}

void oclap_shim_enter(void)
{
    STORE(entered_late, true);
    sweep(IN_ANY_CASE);
}

/* musl's dlopen takes no notice of who calls it. */
NOT_INLINE static void *open_and_sweep(const char *name, int flags)
{
    void *handle = real_dlopen()(name, flags);
    if (handle && LOAD(started))
        sweep(IF_UNANNOUNCED);
    return handle;
}

static void *own_dlopen(const char *name, int flags)
{
    if (os_is_musl())
        return open_and_sweep(name, flags);
    if (name && flags & RTLD_GLOBAL)
        __atomic_fetch_add(&global_opens, 1, __ATOMIC_RELEASE);
    if (name && !(flags & RTLD_NOLOAD)) {
        note_opening(name, flags);
        for (size_t i = 0; i < SLOTS; i++)
            STORE(swept_for[i], 0);
    }
    return real_dlopen()(name, flags);
}

NOT_INLINE static void *look_up(void *handle, const char *name, const char *version,
                                const void *caller)
{
    /* Allocators and sanitizers ask for the next of a function when nothing is safe to call. */
    uintptr_t key = ~(uintptr_t)handle;
    if (handle != RTLD_NEXT && LOAD(started) && !busy && LOAD(swept_for[key % SLOTS]) != key) {
        sweep(IF_UNANNOUNCED);
        STORE(swept_for[key % SLOTS], key);
    }
    if (busy || !shim_is_opencl_name(name))
        return SHIM_ASK_THE_LINKER;
    busy = true;
    __typeof__(&oclap_shim_lookup) lookup = from_core("oclap_shim_lookup");
    void *next = handle == RTLD_NEXT ? real_dlsym()(RTLD_NEXT, name) : NULL;
    void *found = lookup ? lookup(handle, name, version, caller, next) : SHIM_ASK_THE_LINKER;
    busy = false;
    return found;
}

/*
 * Bindings for C#, Java and the like take dlsym itself from the C library's handle. If the answer
 * is what ours leads to, ours can take its place, and no other tool's calls go round in a circle.
 */
NOT_INLINE static void *ours_in_place(void *handle, const char *name)
{
    void *ours = our_own(&(struct os_reference){.name = name});
    return ours && real_dlsym()(handle, name) == os_replaced(name) ? ours : NULL;
}

static void *own_dlsym(void *restrict handle, const char *restrict name)
{
    void *found = look_up(handle, name, NULL, __builtin_return_address(0));
    if (found != SHIM_ASK_THE_LINKER)
        return found;
    void *ours = handle != RTLD_NEXT ? ours_in_place(handle, name) : NULL;
    return ours ? ours : real_dlsym()(handle, name);
}

static void *own_dlvsym(void *restrict handle, const char *restrict name,
                        const char *restrict version)
{
    void *found = look_up(handle, name, version, __builtin_return_address(0));
    return found != SHIM_ASK_THE_LINKER ? found : real_dlvsym()(handle, name, version);
}

/* In this file, the public names could mean another library's functions. */
OCLAP_API __typeof__(own_dlopen) dlopen __attribute__((alias("own_dlopen")));
OCLAP_API __typeof__(own_dlsym) dlsym __attribute__((alias("own_dlsym")));
OCLAP_API __typeof__(own_dlvsym) dlvsym __attribute__((alias("own_dlvsym")));
OCLAP_API __typeof__(inherited_filters) oclap_shim_inherited_filters
    __attribute__((alias("inherited_filters")));
OCLAP_API __typeof__(library_starts) OS_LIBRARY_STARTS __attribute__((alias("library_starts")));

/* AddressSanitizer refuses to start unless it was loaded first, lest malloc be replaced. */
OCLAP_API const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
