/*
 * A program takes such a function before its first call, when nobody knows which library it will
 * work through. So it gets a forwarder, which at its own first call chooses between the recorder's
 * stand-in and the real function.
 */
#include "profiler/intercept/exported.h"

#include "profiler/intercept/provider.h"
#include "profiler/record/calls/svm.h"
#include "profiler/record/hook.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

enum { LIBRARIES = 4 };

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

#define FORWARDER(n, type, name, parameters, arguments)                                        \
    static type CL_API_CALL name##_##n parameters                                              \
    {                                                                                          \
        void *callee = atomic_load_explicit(&name##_bindings[n].chosen, memory_order_acquire); \
        if (__builtin_expect(!callee, 0))                                                      \
            callee = choose(&name##_bindings[n], "cl" #name);                                  \
        return ((__typeof__(&name##_##n))callee)arguments;                                     \
    }

#define ENQUEUE(name, op, parameters, arguments, description)                                   \
    PASS(cl_int, Enqueue##name, , (cl_command_queue queue, SPREAD parameters, WAITS_AND_EVENT), \
         (queue, SPREAD arguments, wait_count, waits, event))
#define MAKES(name, parameters, arguments, ending) \
    PASS(cl_mem, name, , (SPREAD parameters, cl_int * error), (SPREAD arguments, error))

#define PASS(type, name, body, ...)                   \
    static struct binding name##_bindings[LIBRARIES]; \
    FORWARDER(0, type, name, __VA_ARGS__)             \
    FORWARDER(1, type, name, __VA_ARGS__)             \
    FORWARDER(2, type, name, __VA_ARGS__)             \
    FORWARDER(3, type, name, __VA_ARGS__)
#include "profiler/record/calls/extension.def"
#undef PASS

static const struct extension {
    const char *name;
    struct binding *bindings;
    void *forwarders[LIBRARIES];
} extensions[] = {
#define PASS(type, name, ...) \
    {"cl" #name, name##_bindings, {name##_0, name##_1, name##_2, name##_3}},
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
    const struct extension *end = extensions + sizeof extensions / sizeof *extensions;
    if (!is_a_vendors(real))
        return real;
    for (const struct extension *e = extensions; e < end; e++) {
        for (int i = 0; i < LIBRARIES && strcmp(e->name, name) == 0; i++) {
            void *bound = NULL;
            if (atomic_compare_exchange_strong(&e->bindings[i].real, &bound, real) || bound == real)
                return e->forwarders[i];
        }
    }
    return oclap_hook_extension(name, real); /* which warns of one that enqueues */
}
