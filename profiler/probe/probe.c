/* The probe's entry: chooses the mode, and stacks the stand-ins. */
#include "profiler/probe/probe.h"

#include "base/os/namespace.h"
#include "profiler/intercept/probe.h"
#include "profiler/probe/core/stand_ins.h"
#include "profiler/record/second.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct probe_mode *mode;
cl_icd_dispatch driver, beneath_core, core;

static pthread_mutex_t lock;
static _Thread_local unsigned depth;

const char *probe_setting(const char *key)
{
    char name[64];
    snprintf(name, sizeof name, PROBE_VARIABLE "_%s", key);
    return secure_getenv(name);
}

void probe_lock(void)
{
    depth++;
    pthread_mutex_lock(&lock);
}

void probe_unlock(void)
{
    pthread_mutex_unlock(&lock);
    depth--;
}

bool probe_is_locked(void)
{
    return depth;
}

/* A forked child cannot unlock what its parent's thread holds. */
static void new_lock(void)
{
    depth = 0;
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&lock, &recursive);
    pthread_mutexattr_destroy(&recursive);
}

__attribute__((constructor)) static void prepare_lock(void)
{
    new_lock();
    os_at_fork(probe_lock, probe_unlock, new_lock);
}

void *probe_must(void *block)
{
    if (!block) {
        fputs("oclap: the probe is out of memory\n", stderr);
        abort();
    }
    return block;
}

void *probe_new(size_t count, size_t size)
{
    return probe_must(calloc(count ? count : 1, size));
}

void *probe_copy(const void *bytes, size_t size)
{
    char *copy = probe_new(size + 1, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *probe_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return probe_must(length < 0 ? NULL : text);
}

void *probe_grown(void *array, size_t count, size_t size)
{
    if (!(count & (count - 1)))
        array = probe_must(reallocarray(array, count ? 2 * count : 1, size));
    memset((char *)array + count * size, 0, size);
    return array;
}

/* Replaces those of the first `entries` functions of a table that are there and have a stand-in. */
static void overlay(cl_icd_dispatch *table, const cl_icd_dispatch *stand_ins, size_t entries)
{
    for (size_t i = 0; i < entries && i < sizeof *table / sizeof(void *); i++) {
        void *theirs, *ours;
        memcpy(&theirs, (void **)table + i, sizeof theirs);
        memcpy(&ours, (void *const *)stand_ins + i, sizeof ours);
        if (theirs && ours)
            memcpy((void **)table + i, &ours, sizeof ours);
    }
}

static void core_stand_ins(cl_icd_dispatch *stand_ins)
{
    program_stand_ins(stand_ins);
    kernel_stand_ins(stand_ins);
    memory_stand_ins(stand_ins);
    extension_stand_ins(stand_ins);
}

static void add_stand_ins(cl_icd_dispatch *table, size_t entries, void (*fill)(cl_icd_dispatch *))
{
    cl_icd_dispatch stand_ins = {0};
    if (fill)
        fill(&stand_ins);
    overlay(table, &stand_ins, entries);
}

static bool choose_mode(const cl_icd_dispatch *table, size_t entries)
{
    const struct probe_mode *const modes[] = {&probe_capture, &probe_check, &probe_apply};
    const char *name = probe_setting("MODE");
    for (size_t i = 0; name && i < sizeof modes / sizeof(void *); i++)
        if (strcmp(modes[i]->name, name) == 0)
            mode = modes[i];
    if (!mode)
        return false;
    table_complete(&driver, table, entries, true);
    return true;
}

OCLAP_API probe_entry oclap_probe_attach;

void oclap_probe_attach(enum hook_way way, cl_icd_dispatch *table, size_t entries)
{
    static enum hook_way first_way;
    int saved_errno = errno;
    probe_lock();
    if (first_way ? second_joins(first_way, &driver, way, table, entries)
                  : choose_mode(table, entries)) {
        __typeof__(table->clGetExtensionFunctionAddress) own = table->clGetExtensionFunctionAddress;
        add_stand_ins(table, entries, mode->beneath);
        table_complete(&beneath_core, table, entries, true);
        add_stand_ins(table, entries, core_stand_ins);
        table_complete(&core, table, entries, true);
        if (!first_way && mode->start)
            mode->start();
        add_stand_ins(table, entries, mode->above);
        if (first_way && way == HOOK_SHIM_ON_DRIVER) /* which the first may not have loaded */
            table->clGetExtensionFunctionAddress = own;
        first_way = first_way ? first_way : way;
    }
    probe_unlock();
    errno = saved_errno;
}
