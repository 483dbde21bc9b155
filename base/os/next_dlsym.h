/*
 * Finds the C library's functions, for a library that replaces dlsym and so cannot ask it. This
 * works with glibc and with musl, whichever built it, and needs no library to be linked.
 */
#ifndef BASE_OS_NEXT_DLSYM_H
#define BASE_OS_NEXT_DLSYM_H

#include "base/os/unlinked.h"

#include "base/os/dynamic.h"
#include "base/os/library.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

static inline bool os_is_musl(void)
{
    return !gnu_get_libc_version;
}

/* The function that ours of this name replaces. If we were not preloaded, it comes before us. */
static inline void *os_replaced(const char *name)
{
    struct os_library self;
    void *next =
        os_library_at((void *)os_replaced, &self) ? os_function_after(self.id, name) : NULL;
    return next ? next : os_function_after(NULL, name);
}

/*
 * glibc's start files have each library call this function, which is meant for gprof, if anybody
 * defines it. By then all that is being loaded is relocated, the libraries that this one needs have
 * started, and its own constructors have not run. musl has no such call.
 */
#define OS_LIBRARY_STARTS __gmon_start__
#define OS_LIBRARY_STARTS_NAME "__gmon_start__"

#endif
