/* Knows an OpenCL library by its exports, and what it does by the names that it mentions. */
#include "profiler/intercept/loader.h"

#include "base/folder.h"

#include <stdlib.h>
#include <string.h>

static bool mentions(const struct os_mapped *file, const char *text)
{
    return memmem(file->bytes, file->size, text, strlen(text));
}

/* A tracer in LD_PRELOAD exports OpenCL's functions too, but has no platform, and loads none. */
static bool is_tool(const struct os_library *library, const struct os_mapped *file)
{
    const char *preloaded = secure_getenv(OS_PRELOAD);
    return preloaded && strstr(preloaded, last_part(library->path)) &&
           !mentions(file, "clIcdGetPlatformIDsKHR") && !mentions(file, "FULL_PROFILE") &&
           !mentions(file, "EMBEDDED_PROFILE");
}

struct loader loader_inspect(const struct os_library *library)
{
    struct os_mapped file;
    struct loader loader = {0};
    if (!*library->path || !os_function_in(library->id, "clGetPlatformIDs"))
        return loader;
    loader.kind = LOADER_PLAIN;
    if (!os_map(&file, library->path))
        return loader;
    loader.loads_drivers = mentions(&file, "clIcdGetPlatformIDsKHR") && mentions(&file, "vendors");
    loader.is_driver_too =
        !loader.loads_drivers && os_function_in(library->id, "clIcdGetPlatformIDsKHR");
    if (mentions(&file, "oclap_shim_") || is_tool(library, &file))
        loader.kind = LOADER_NONE;
    else if (mentions(&file, "OPENCL_LAYERS") && mentions(&file, "clInitLayer"))
        loader.kind = LOADER_LAYERED;
    os_unmap(&file);
    return loader;
}

bool loader_is_only_driver(const struct os_library *library)
{
    return *library->path && !os_function_in(library->id, "clGetPlatformIDs") &&
           (os_function_in(library->id, "clGetExtensionFunctionAddress") ||
            os_function_in(library->id, "clIcdGetPlatformIDsKHR"));
}
