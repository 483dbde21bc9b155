/* The OpenCL libraries in this process that the shim stands before. */
#ifndef INTERCEPT_PROVIDER_H
#define INTERCEPT_PROVIDER_H

#include "profiler/intercept/loader.h"
#include "profiler/record/opencl.h"

struct provider {
    void *handle;
    const void *id; /* of the library that has the functions */
    struct loader loader;
    cl_icd_dispatch real;
    cl_icd_dispatch outer; /* for the program: NULL wherever `real` is */

    cl_icd_dispatch inner; /* where `outer` leads: the recorder's, or as `real` */
    bool left_to_layer, ready, unseen;
    _Atomic bool recorded;
};

/* The provider of the library that holds `function`. NULL if that is none, or there are too many.
 */
struct provider *provider_at(const void *function);

/* The same, but only one that is known already. */
struct provider *provider_known(const void *id);

/* Whether a call of the program's has come through any. */
bool provider_any_entered(void);

/*
 * Whether the recorder may take the objects that this library's extensions are called with: it
 * stands before that library, or before all that have made a queue.
 */
bool provider_records_for(const void *id);

/* A table's entry, by name; NULL where it has none of that name. */
void *const *provider_entry(const cl_icd_dispatch *table, const char *name);

#endif
