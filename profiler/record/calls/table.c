/* Puts the stand-ins in front of a loader: for a layer, for the shim, or for the library alone. */
#include "profiler/record/calls/calls.h"
#include "profiler/record/locks.h"

#include "profiler/objects/kernels.h"
#include "profiler/record/calls/absence.h"
#include "profiler/record/calls/memory_log.h"
#include "profiler/record/second.h"
#include "profiler/record/store/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

cl_icd_dispatch real_functions;
atomic_int calls_way;

static struct lock lock = LOCK(RANK_CALLS);
static cl_icd_dispatch loader, for_library;
static atomic_bool loader_found;

/* Replaces those of the first `entries` functions that are there and that we have a stand-in for.
 */
static void install(cl_icd_dispatch *table, size_t entries)
{
    cl_icd_dispatch ours = {0};
    enqueue_stand_ins(&ours);
    queue_stand_ins(&ours);
    host_stand_ins(&ours);
    program_stand_ins(&ours);
    kernel_stand_ins(&ours);
    svm_stand_ins(&ours);
    signal_stand_ins(&ours);
    memory_stand_ins(&ours);
    lifetime_stand_ins(&ours);
    extension_stand_ins(&ours);
    for (size_t i = 0; i < entries && i < sizeof ours / sizeof(void *); i++) {
        void *theirs, *stand_in, *real;
        memcpy(&theirs, (void **)table + i, sizeof theirs);
        memcpy(&stand_in, (void **)&ours + i, sizeof stand_in);
        memcpy(&real, (void **)&real_functions + i, sizeof real);
        if (theirs && stand_in && real)
            memcpy((void **)table + i, &stand_in, sizeof stand_in);
    }
}

/* Calls that consult a library's list of platforms stay its own. */
static void install_for_second_library(cl_icd_dispatch *table, size_t entries)
{
    cl_icd_dispatch own = *table;
    install(table, entries);
    table->clGetPlatformIDs = own.clGetPlatformIDs;
    table->clGetDeviceIDs = own.clGetDeviceIDs;
    table->clCreateContext = own.clCreateContext;
    table->clCreateContextFromType = own.clCreateContextFromType;
    table->clGetExtensionFunctionAddress = own.clGetExtensionFunctionAddress;
}

void oclap_hook_attach(enum hook_way way, cl_icd_dispatch *table, size_t entries)
{
    lock_take(&lock);
    if (!calls_way) {
        size_t size = entries * sizeof(void *);
        real_functions = (cl_icd_dispatch){0};
        memcpy(&real_functions, table, size < sizeof real_functions ? size : sizeof real_functions);
        install(table, entries);
        dictionary_add(RECORD_ATTACHED, (uint64_t[]){0}, 1);
        calls_way = way;
        session.wrapped = true;
    } else if (second_joins(calls_way, &real_functions, way, table, entries)) {
        install_for_second_library(table, entries);
    }
    lock_drop(&lock);
}

bool oclap_hook_attached(void)
{
    return calls_way;
}

bool calls_find_loader(void)
{
    if (loader_found)
        return true;
    /* Where a program loaded it privately, the loader is not in the default scope. */
    void *scope = RTLD_DEFAULT;
    if (!dlsym(scope, "clGetEventInfo") &&
        !(scope = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_NOLOAD)))
        return false;
    cl_icd_dispatch found = {0};
#define ENTRY(name, version) found.name = dlsym(scope, #name);
#include "profiler/record/entries.def"

    lock_take(&lock);
    if (!loader_found) {
        loader = for_library = found;
        if (!calls_way) {
            real_functions = found;
            install(&for_library, SIZE_MAX);
        }
        loader_found = true;
    }
    lock_drop(&lock);
    return true;
}

const cl_icd_dispatch *oclap_hook_calls(void)
{
    calls_find_loader();
    return calls_way ? &loader : &for_library;
}

void calls_out_of_memory(void)
{
    if (session_listening())
        file_fail(ENOMEM);
}

void calls_forget_in_child(void)
{
    handles_forget_in_child();
    memories_forget_in_child();
    programs_forget_in_child();
    kernels_forget_in_child();
    absence_forget_in_child();
    memory_log_forget_in_child();
}
