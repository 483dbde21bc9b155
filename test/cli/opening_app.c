/*
 * opening_app LIBRARY... takes the first library that opens and has a platform, says what it finds
 * there, and uploads five times. Built with LINKED, it is linked with the vendor's library instead.
 * "+LIBRARY" is used as well as the next one.
 *
 * Built with PLUG_IN, it does so as it is loaded. With KNOWN or UNKNOWN, it also calls an extension
 * that enqueues, which it takes from that library, or from the one that EXTENSIONS_FROM names.
 */
#include "profiler/record/opencl.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

int clVendorVersion(void);
cl_int clVendorMark(cl_command_queue queue);
cl_int clEnqueueVendorWork(cl_command_queue queue);

#ifdef LINKED
#pragma weak clSVMAlloc
#define FIND(name) name
#else
#define FIND(name) ((__typeof__(&name))dlsym(library, #name))
#endif

static const char *has(void *library, const char *name)
{
    dlerror();
    bool found = dlsym(library, name), error = dlerror();
    return found == error ? "confused" : found ? "yes" : "no";
}

static bool use(void *library)
{
    cl_platform_id platform;
    cl_device_id device;
    char name[64];
#ifdef KNOWN
    const char *other = getenv("EXTENSIONS_FROM");
    __typeof__(&clEnqueueWaitSemaphoresKHR) wait =
        other ? dlsym(dlopen(other, RTLD_NOW), "clEnqueueWaitSemaphoresKHR")
              : FIND(clEnqueueWaitSemaphoresKHR);
#endif
    if (FIND(clGetPlatformIDs)(1, &platform, NULL))
        return false;
    FIND(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    FIND(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = FIND(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = FIND(clCreateCommandQueue)(context, device, 0, NULL);
    cl_mem memory = FIND(clCreateBuffer)(context, 0, sizeof name, NULL, NULL);
    cl_int status = CL_SUCCESS;
    for (int i = 0; i < 5; i++)
        status |= FIND(clEnqueueWriteBuffer)(queue, memory, CL_TRUE, 0, 8, name, 0, NULL, NULL);
    __typeof__(&clVendorVersion) version = FIND(clVendorVersion);
    if (version)
        status |= FIND(clVendorMark)(queue);
#ifdef KNOWN
    status |= wait(queue, 3, NULL, NULL, 0, NULL, NULL) | wait(queue, 3, NULL, NULL, 0, NULL, NULL);
#endif
#ifdef UNKNOWN
    status |= FIND(clEnqueueVendorWork)(queue);
#endif
    status |= FIND(clFinish)(queue);
    printf("%s, version %d, SVM %s and %s, in all %s, status %d\n", name, version ? version() : 0,
           FIND(clSVMAlloc) ? "yes" : "no", has(library, "clSVMAlloc"),
           has(RTLD_DEFAULT, "clGetPlatformIDs"), status);
    FIND(clReleaseMemObject)(memory);
    FIND(clReleaseCommandQueue)(queue);
    FIND(clReleaseContext)(context);
    return true;
}

#ifdef PLUG_IN
__attribute__((constructor)) static void at_load(void)
{
    use(RTLD_DEFAULT);
    fflush(stdout);
}
#else
int main(int argc, char **argv)
{
#ifdef LINKED
    return !use(RTLD_DEFAULT);
#endif
    for (int i = 1; i < argc; i++) {
        bool more = argv[i][0] == '+';
        void *library = dlopen(argv[i] + more, RTLD_NOW);
        if (!library)
            printf("no %s\n", argv[i]);
        else if (use(library) && !more)
            return 0;
    }
    return 1;
}
#endif
