/* Tells apart the libraries that have OpenCL's functions: loaders, vendors' own, and tools. */
#ifndef INTERCEPT_LOADER_H
#define INTERCEPT_LOADER_H

#include "base/os/library.h"

#define LOADER_NAME "libOpenCL.so.1"

struct loader {
    enum {
        LOADER_NONE, /* no OpenCL library, or a tool that only passes calls on */
        LOADER_PLAIN,
        LOADER_LAYERED,
    } kind;
    bool loads_drivers;
    bool is_driver_too; /* so any loader can dispatch a call on its objects */
};

struct loader loader_inspect(const struct os_library *library);

/* What can be told from a file alone, which is known to have OpenCL's functions. "" is the program.
 */
struct loader loader_in_file(const char *path);

bool loader_has_our_layer(struct loader loader);

/* Whether `caller` is a loader, or has one linked in, and `other` is a driver for loaders. */
bool loader_loads(const struct os_library *caller, const struct os_library *other);

/* Whether it is a driver that programs reach only through a loader. */
bool loader_is_only_driver(const struct os_library *library);

#endif
