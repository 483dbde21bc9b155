/*
 * A second OpenCL library in a process. Any loader can dispatch a call on any driver's object, so
 * stand-ins that call down through the first loader's table can serve it too.
 */
#ifndef RECORD_SECOND_H
#define RECORD_SECOND_H

#include "profiler/record/hook.h"

#include <string.h>

/* Takes over the functions that `first` lacks, if `may_take`. Returns whether it then has all. */
static inline bool table_complete(cl_icd_dispatch *first, const cl_icd_dispatch *second,
                                  size_t entries, bool may_take)
{
    for (size_t i = 0; i < entries && i < sizeof *first / sizeof(void *); i++) {
        void *ours, *theirs;
        memcpy(&ours, (void **)first + i, sizeof ours);
        memcpy(&theirs, (void *const *)second + i, sizeof theirs);
        if (ours || !theirs)
            continue;
        if (!may_take)
            return false;
        memcpy((void **)first + i, &theirs, sizeof theirs);
    }
    return true;
}

/* Returns whether the first's table can serve the second. A driver's functions serve no other. */
static inline bool second_joins(enum hook_way first_way, cl_icd_dispatch *first, enum hook_way way,
                                const cl_icd_dispatch *second, size_t entries)
{
    return first_way <= HOOK_SHIM_ON_LOADER && way != HOOK_SHIM &&
           table_complete(first, second, entries, way != HOOK_SHIM_ON_DRIVER);
}

#endif
