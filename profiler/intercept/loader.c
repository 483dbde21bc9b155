/* Knows an OpenCL library by its exports, and what it does by the names that it mentions. */
#include "profiler/intercept/loader.h"

#include "base/folder.h"
#include "base/os/program.h"
#include "profiler/intercept/layer.h"

#include <stdlib.h>
#include <string.h>

static bool mentions(const struct os_mapped *file, const char *text)
{
    return memmem(file->bytes, file->size, text, strlen(text));
}

/* A tracer in LD_PRELOAD exports OpenCL's functions too, but has no platform, and loads none. */
static bool is_tool(const char *path, const struct os_mapped *file)
{
    const char *preloaded = secure_getenv(OS_PRELOAD);
    return preloaded && strstr(preloaded, last_part(path)) &&
           !mentions(file, "clIcdGetPlatformIDsKHR") && !mentions(file, "FULL_PROFILE") &&
           !mentions(file, "EMBEDDED_PROFILE");
}

struct loader loader_in_file(const char *path)
{
    char program[PATH_MAX];
    struct os_mapped file;
    struct loader loader = {.kind = LOADER_PLAIN};
    if ((!*path && !os_own_program(program)) || !os_map(&file, *path ? path : program))
        return loader;
    loader.loads_drivers = mentions(&file, "clIcdGetPlatformIDsKHR") && mentions(&file, "vendors");
    if (*path && (mentions(&file, "oclap_shim_") || is_tool(path, &file)))
        loader.kind = LOADER_NONE;
    else if (mentions(&file, "OPENCL_LAYERS") && mentions(&file, "clInitLayer"))
        loader.kind = LOADER_LAYERED;
    os_unmap(&file);
    return loader;
}

struct loader loader_inspect(const struct os_library *library)
{
    if (!*library->path || !os_function_in(library->id, "clGetPlatformIDs"))
        return (struct loader){0};
    struct loader loader = loader_in_file(library->path);
    loader.is_driver_too =
        !loader.loads_drivers && os_function_in(library->id, "clIcdGetPlatformIDsKHR");
    return loader;
}

bool loader_has_our_layer(struct loader loader)
{
    const char *layers = secure_getenv("OPENCL_LAYERS");
    return loader.kind == LOADER_LAYERED && layers && strstr(layers, LAYER_FILE);
}

bool loader_is_only_driver(const struct os_library *library)
{
    return *library->path && !os_function_in(library->id, "clGetPlatformIDs") &&
           (os_function_in(library->id, "clGetExtensionFunctionAddress") ||
            os_function_in(library->id, "clIcdGetPlatformIDsKHR"));
}

bool loader_loads(const struct os_library *caller, const struct os_library *other)
{
    static const void *_Atomic last_without;
    if (caller->id == last_without || caller->id == other->id ||
        !(loader_is_only_driver(other) || os_function_in(other->id, "clIcdGetPlatformIDsKHR")))
        return false;
    if (!loader_is_only_driver(caller) && loader_in_file(caller->path).loads_drivers)
        return true;
    last_without = caller->id;
    return false;
}
