/*
 * A program takes such a function before its first call, when nobody knows which library it will
 * work through. So the choice between the recorder's stand-in and the real function is deferred.
 */
#include "profiler/intercept/exported.h"

#include "profiler/intercept/deferred.h"
#include "profiler/intercept/provider.h"
#include "profiler/record/hook.h"

static void *choose(const struct deferred *deferred)
{
    return provider_records_for(deferred->library)
               ? oclap_hook_extension(deferred->name, deferred->foreseen)
               : deferred->foreseen;
}

/* Other libraries have such names too, and pass the calls on to a function that they ask for. */
static bool is_a_vendors(const struct os_library *library)
{
    return loader_is_only_driver(library) || provider_known(library->id) ||
           loader_inspect(library).kind;
}

void *exported_extension(const char *name, void *real)
{
    struct os_library library;
    if (!os_library_at(real, &library) || !is_a_vendors(&library))
        return real;
    void *deferred = deferred_function(
        (struct deferred){.name = name, .library = library.id, .choose = choose, .foreseen = real});
    return deferred ? deferred : oclap_hook_extension(name, real); /* which warns of a stranger */
}
