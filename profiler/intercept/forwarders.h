/*
 * Makes functions that choose at their first call where they lead. Whoever includes this defines
 * `struct binding`, with an atomic pointer `chosen`, and `choose(binding, name)`, which sets that
 * and returns it. It then includes a list of functions twice: with EACH_FUNCTION defined as
 * FORWARDERS, and as FORWARDERS_ENTRY.
 */
#ifndef INTERCEPT_FORWARDERS_H
#define INTERCEPT_FORWARDERS_H

#include "profiler/record/calls/svm.h"

#include <stdatomic.h>

enum { FORWARDERS_OF_A_NAME = 4 };

struct forwarders {
    const char *name;
    struct binding *bindings;
    void *functions[FORWARDERS_OF_A_NAME];
};

#define FORWARDER(n, type, name, text, parameters, arguments)                                  \
    static type CL_API_CALL name##_##n parameters                                              \
    {                                                                                          \
        void *callee = atomic_load_explicit(&name##_bindings[n].chosen, memory_order_acquire); \
        if (__builtin_expect(!callee, 0))                                                      \
            callee = choose(&name##_bindings[n], text);                                        \
        return ((__typeof__(&name##_##n))callee)arguments;                                     \
    }

#define FORWARDERS(type, name, ...)                              \
    static struct binding name##_bindings[FORWARDERS_OF_A_NAME]; \
    FORWARDER(0, type, name, __VA_ARGS__)                        \
    FORWARDER(1, type, name, __VA_ARGS__)                        \
    FORWARDER(2, type, name, __VA_ARGS__)                        \
    FORWARDER(3, type, name, __VA_ARGS__)
#define FORWARDERS_ENTRY(type, name, text, ...) \
    {text, name##_bindings, {name##_0, name##_1, name##_2, name##_3}},

/* The forms of extension.def. */
#define PASS(type, name, body, ...) EACH_FUNCTION(type, name, "cl" #name, __VA_ARGS__)
#define ENQUEUE(name, op, parameters, arguments, description)                                   \
    PASS(cl_int, Enqueue##name, , (cl_command_queue queue, SPREAD parameters, WAITS_AND_EVENT), \
         (queue, SPREAD arguments, wait_count, waits, event))
#define MAKES(name, parameters, arguments, ending) \
    PASS(cl_mem, name, , (SPREAD parameters, cl_int * error), (SPREAD arguments, error))

#endif
