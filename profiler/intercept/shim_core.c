/* Gives the program our function wherever the dynamic linker has given it one of OpenCL's. */
#include "base/folder.h"
#include "base/os/program.h"
#include "profiler/intercept/deferred.h"
#include "profiler/intercept/exported.h"
#include "profiler/intercept/provider.h"
#include "profiler/intercept/shim.h"
#include "profiler/intercept/unseen.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* An address that is in no library counts as the program's. */
static struct os_library library_at(const void *address)
{
    struct os_library library = {.path = ""};
    os_library_at(address, &library);
    return library;
}

static bool is_door(const void *address)
{
    return strcmp(last_part(library_at(address).path), PRELOAD_FILE) == 0;
}

/* The door leads to the first OpenCL library that was loaded. */
static struct provider *behind_door(void)
{
    static struct provider *_Atomic chosen;
    struct provider *provider = chosen;
    for (void *function = NULL;
         !provider && (function = os_function_after(library_at(function).id, "clGetPlatformIDs"));)
        if ((provider = provider_at(function)))
            chosen = provider;
    return provider;
}

void *oclap_shim_other(const char *name)
{
    struct provider *provider = behind_door();
    return provider ? dlsym(provider->handle, name) : NULL;
}

const cl_icd_dispatch *oclap_shim_bind(void)
{
    int saved = errno;
    struct provider *provider = behind_door();
    if (!provider && dlopen(LOADER_NAME, RTLD_LAZY))
        provider = behind_door();
    dlerror(); /* an older library lacks some functions; leave no error for the program to find */
    errno = saved;
    return provider ? &provider->outer : NULL;
}

/* What the program gets in place of `real`. */
static void *ours_for(const char *name, void *real)
{
    if (!provider_entry(&(cl_icd_dispatch){0}, name))
        return exported_extension(name, real);
    struct provider *provider = provider_at(real);
    return provider && *provider_entry(&provider->real, name) == real
               ? *provider_entry(&provider->outer, name)
               : real;
}

/* A loader, a driver, or a library that looks into itself, is not the program. */
static bool is_beneath_us(const struct os_library *caller)
{
    static const void *_Atomic last_program;
    if (provider_known(caller->id))
        return true;
    if (caller->id == last_program)
        return false;
    if (loader_is_only_driver(caller) || loader_inspect(caller).loads_drivers)
        return true;
    last_program = caller->id;
    return false;
}

/* In the library and those that it needs; for the program, in all that are global. */
static void *look_in(const struct os_library *library, const char *name, const char *version)
{
    void *handle = dlopen(*library->path ? library->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
    void *found = handle ? os_symbol(handle, name, version) : NULL;
    if (handle)
        dlclose(handle);
    return found;
}

static void *in_global_scope(const char *name)
{
    return dlsym(dlopen(NULL, RTLD_LAZY), name);
}

struct adoption {
    struct os_library library;
    void *plug_in; /* the handle of what was opened to bring the library in, once it is needed */
    bool deep, late;
    const unsigned *global_opens;
};

/* The linker searches all of a plug-in's libraries in one order, whichever of them asks. */
static void *in_plug_in(struct adoption *of, const char *name)
{
    if (!of->plug_in) {
        const char *path = os_loaded_for(of->library).path;
        of->plug_in = dlopen(*path ? path : NULL, RTLD_LAZY | RTLD_NOLOAD);
    }
    return of->plug_in ? dlsym(of->plug_in, name) : NULL;
}

/* What the linker would find now, where the global scope has `global`. */
static void *foresee(struct adoption *of, const char *name, void *global)
{
    void *own = of->deep || !global ? in_plug_in(of, name) : NULL;
    void *found = own ? own : global;
    /* A program at a fixed address answers for each function whose address it takes. */
    return !found || *library_at(found).path ? found : os_function_after(NULL, name);
}

/* What a library's reference is to lead to, where the linker leads it to `real`. */
static void *bound_for(const struct adoption *of, const char *name, void *real)
{
    return !real || is_door(real) || os_library_needs(library_at(real).id, of->library.id)
               ? real
               : ours_for(name, real);
}

static bool may_have_been_overtaken(const struct deferred *reference)
{
    static const char name[] = "clGetPlatformIDs"; /* a driver that is only for loaders lacks it */
    return __atomic_load_n(reference->global_opens, __ATOMIC_ACQUIRE) != reference->opens_then &&
           os_function_after(library_at(os_function_after(NULL, name)).id, name);
}

/* Asking the linker takes a lock that it does not take bare, so that is done only in doubt. */
static void *at_first_call(const struct deferred *reference)
{
    const char *name = reference->name;
    if (reference->foreseen && !may_have_been_overtaken(reference))
        return reference->foreseen;
    struct adoption of = {.library = library_at(reference->library), .deep = reference->deep};
    void *real = foresee(&of, name, in_global_scope(name));
    /* A second plug-in that needs the library adds its own libraries to the search. */
    real = real ? real : os_function_after(NULL, name);
    if (!real) { /* as the linker does */
        dprintf(STDERR_FILENO, "%s: symbol lookup error: %s: undefined symbol: %s\n",
                os_program_name(), of.library.path, name);
        _exit(127);
    }
    if (*library_at(real).path) /* as the linker keeps what it has bound to */
        dlopen(library_at(real).path, RTLD_LAZY | RTLD_NOLOAD);
    void *function = bound_for(&of, name, real);
    if (of.plug_in)
        dlclose(of.plug_in);
    dlerror();
    return function;
}

/*
 * The linker binds a lazy reference at its first call. Until then a library that is opened with
 * RTLD_GLOBAL can come ahead of the plug-in's own, so we wait as long.
 */
static void adopt_unbound(struct adoption *of, struct os_reference *reference)
{
    const char *name = reference->name;
    void *global = in_global_scope(name), *real = foresee(of, name, global);
    void *ours = bound_for(of, name, real);
    struct deferred lazy = {.name = name,
                            .library = of->library.id,
                            .choose = at_first_call,
                            .afresh = true,
                            .deep = of->deep,
                            .foreseen = ours,
                            .global_opens = of->global_opens,
                            .opens_then = __atomic_load_n(of->global_opens, __ATOMIC_ACQUIRE)};
    void *deferred = global || (of->deep && real) ? NULL : deferred_function(lazy);
    if (deferred)
        reference->value = deferred;
    else if (ours != real)
        reference->value = ours;
}

static void adopt_bound(const struct adoption *of, struct os_reference *reference)
{
    void *real = reference->value;
    reference->value = bound_for(of, reference->name, real);
    if (of->late && reference->value != real && strstr(reference->name, "clEnqueue"))
        unseen_look_at_latecomer(&of->library, real);
}

static void adopt_reference(struct os_reference *reference, void *context)
{
    if (reference->own || !shim_is_opencl_name(reference->name))
        return;
    if (reference->unbound)
        adopt_unbound(context, reference);
    /* A weak reference to a function that the library lacks is NULL, though the door has it. */
    else if (is_door(reference->value) && !oclap_shim_other(reference->name) && reference->weak)
        reference->value = NULL;
    else
        adopt_bound(context, reference);
}

void oclap_shim_adopt(const struct os_library *library, bool deep, bool late,
                      const unsigned *global_opens)
{
    int saved = errno;
    struct adoption adoption = {
        .library = *library, .deep = deep, .late = late, .global_opens = global_opens};
    if (!is_beneath_us(library))
        os_rebind(library->id, "cl", adopt_reference, &adoption);
    if (adoption.plug_in)
        dlclose(adoption.plug_in);
    errno = saved;
}

/* RTLD_DEFAULT and RTLD_NEXT go by whoever asks. For them, NULL means that we cannot tell. */
static void *look_as(const struct os_library *caller, void *handle, const char *name, void *next)
{
    if (handle == RTLD_DEFAULT) {
        void *found = in_global_scope(name);
        return found || !*caller->path ? found : look_in(caller, name, NULL);
    }
    if (handle != RTLD_NEXT)
        return dlsym(handle, name);
    void *found = os_function_after(caller->id, name);
    bool in_sight = found == next || os_library_needs(caller->id, library_at(found).id);
    return in_sight ? found : NULL;
}

void *oclap_shim_lookup(void *handle, const char *name, const char *version, const void *from,
                        void *next)
{
    struct os_library caller = library_at(from);
    int saved = errno;
    if (caller.id == library_at((void *)library_at).id) /* the core itself */
        return os_symbol(handle, name, version);
    void *found = look_as(&caller, handle, name, next);
    struct os_library home = library_at(found);
    if (!found || (version && look_in(&home, name, version) != found)) {
        found = SHIM_ASK_THE_LINKER;
    } else if (is_door(found)) {
        found = oclap_shim_other(name) ? found : NULL;
    } else if (loader_loads(&caller, &home)) {
        unseen_look_at_loader(&caller);
    } else if (!is_beneath_us(&caller)) {
        found = ours_for(name, found);
    }
    /* Leaves dlerror as dlsym would. */
    if (found)
        dlerror();
    else
        found = dlsym(dlopen(CORE_FILE, RTLD_LAZY | RTLD_NOLOAD), name);
    errno = saved;
    return found;
}
