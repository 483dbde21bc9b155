/* Opens the OpenCL loader when it is first needed, so that a program starts where there is none. */
#include "lib/internal.h"

#include <dlfcn.h>

static struct loader found;

/* A loader, or a vendor's library, that the program has already is the one to use. */
static void find(void)
{
    void *scope = RTLD_DEFAULT;
    if (!dlsym(scope, "clGetPlatformIDs") && !(scope = dlopen("libOpenCL.so.1", RTLD_NOW))) {
        snprintf(found.failure, sizeof found.failure, "%s", dlerror());
        return;
    }
    found.clGetPlatformIDs = dlsym(scope, "clGetPlatformIDs");
    found.clGetPlatformInfo = dlsym(scope, "clGetPlatformInfo");
    found.clGetDeviceIDs = dlsym(scope, "clGetDeviceIDs");
    found.clGetDeviceInfo = dlsym(scope, "clGetDeviceInfo");
    if (!found.clGetPlatformIDs || !found.clGetPlatformInfo || !found.clGetDeviceIDs ||
        !found.clGetDeviceInfo)
        snprintf(found.failure, sizeof found.failure, "libOpenCL.so.1 lacks OpenCL's functions");
}

const struct loader *loader(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find);
    return &found;
}

static atomic_bool started, forked;

static void note_fork(void)
{
    forked = true;
}

/* Comparing process ids would take a system call, which the program may have forbidden itself. */
void note_opencl_started(void)
{
    if (!atomic_exchange(&started, true))
        pthread_atfork(NULL, NULL, note_fork);
}

bool forked_from_opencl(void)
{
    return forked;
}
