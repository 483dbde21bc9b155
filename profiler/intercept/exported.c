/*
 * A program takes such a function before its first call, when nobody knows which library it will
 * work through. So it gets a forwarder, which at its own first call chooses between the recorder's
 * stand-in and the real function.
 */
#include "profiler/intercept/exported.h"

#include "profiler/intercept/forwarders.h"
#include "profiler/intercept/provider.h"
#include "profiler/record/hook.h"

#include <errno.h>
#include <string.h>

struct binding {
    void *_Atomic real, *_Atomic chosen;
};

__attribute__((noinline)) static void *choose(struct binding *binding, const char *name)
{
    int saved = errno;
    struct os_library library;
    void *function = binding->real;
    if (os_library_at(function, &library) && provider_records_for(library.id))
        function = oclap_hook_extension(name, function);
    errno = saved;
    binding->chosen = function;
    return function;
}

#define EACH_FUNCTION FORWARDERS
#include "profiler/record/calls/extension.def"
#undef EACH_FUNCTION

static const struct forwarders extensions[] = {
#define EACH_FUNCTION FORWARDERS_ENTRY
#include "profiler/record/calls/extension.def"
};

/* Other libraries have such names too, and pass the calls on to a function that they ask for. */
static bool is_a_vendors(const void *function)
{
    struct os_library library;
    return os_library_at(function, &library) &&
           (os_function_in(library.id, "clGetPlatformIDs")
                ? provider_known(library.id) || loader_inspect(&library).kind
                : os_function_in(library.id, "clGetExtensionFunctionAddress") ||
                      os_function_in(library.id, "clIcdGetPlatformIDsKHR"));
}

void *exported_extension(const char *name, void *real)
{
    const struct forwarders *end = extensions + sizeof extensions / sizeof *extensions;
    if (!is_a_vendors(real))
        return real;
    for (const struct forwarders *e = extensions; e < end; e++) {
        for (int i = 0; i < FORWARDERS_OF_A_NAME && strcmp(e->name, name) == 0; i++) {
            void *bound = NULL;
            if (atomic_compare_exchange_strong(&e->bindings[i].real, &bound, real) || bound == real)
                return e->functions[i];
        }
    }
    return oclap_hook_extension(name, real); /* which warns of one that enqueues */
}
