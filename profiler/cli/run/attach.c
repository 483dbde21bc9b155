/*
 * Sets the environment for the ways into the program.
 *
 * The layer reaches any loader that has layers, wherever it lies. The shim reaches any OpenCL
 * library, as profiler/intercept/shim.h describes. The default is both: in each process the shim
 * leaves to the layer what that can reach.
 */
#include "base/cache_folder.h"
#include "base/os/library.h"
#include "profiler/cli/run/run.h"
#include "profiler/intercept/layer.h"
#include "profiler/intercept/probe.h"
#include "profiler/intercept/shim.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NVTX_FILE "liboclap-nvtx.so"
#define PROBE_FILE "liboclap-probe.so"
#define NVTX_VARIABLE (sizeof(void *) == 8 ? "NVTX_INJECTION64_PATH" : "NVTX_INJECTION32_PATH")

const char *const attach_ways[] = {"auto", "layer", "shim", "preload", NULL};

enum attach_way attach_default_way(void)
{
    const char *text = getenv("OCLAP_ATTACH");
    if (!text || cli_is_word(text, ""))
        return ATTACH_AUTO;
    for (int i = 0; attach_ways[i]; i++)
        if (cli_is_word(text, attach_ways[i]))
            return i;
    cli_fail("OCLAP_ATTACH takes auto, layer, shim or preload, not '%s'", text);
}

/* The path of a file that is installed with this command, or NULL. */
static char *own_file(const char *name)
{
    char *below = cli_format("../lib/oclap/%s", name), *beside = cli_own_file(below);
    char *path = realpath(beside, NULL);
    free(beside);
    free(below);
    return path;
}

/* No value, or an empty one, removes the variable. */
static void set(const char *variable, const char *value)
{
    if ((value && *value ? setenv(variable, value, true) : unsetenv(variable)) != 0)
        cli_fail("cannot set %s: %s", variable, strerror(errno));
}

static void prepend(const char *variable, const char *entry)
{
    const char *rest = getenv(variable);
    char *list = rest && *rest ? cli_format("%s:%s", entry, rest) : cli_format("%s", entry);
    set(variable, list);
    free(list);
}

static char *needed_file(const char *name)
{
    char *path = own_file(name);
    if (!path)
        cli_fail("lib/oclap/%s is missing beside this command's folder; install oclap again", name);
    return path;
}

static void prepend_own(const char *variable, const char *name)
{
    char *path = needed_file(name);
    if (strpbrk(path, ":;"))
        cli_fail("%s cannot hold '%s'; move oclap to a path without ':' and ';'", variable, path);
    prepend(variable, path);
    free(path);
}

/* Takes out what an enclosing `oclap run` put in, which may belong to another installation. */
static void drop(const char *variable, const char *ending)
{
    const char *old = getenv(variable);
    char *list = cli_format("%s", old ? old : "");
    for (char *at = list; (at = strstr(at, ending));) {
        char *start = at, *end = at + strlen(ending);
        if (*end && *end != ':') {
            at = end;
            continue;
        }
        while (start > list && start[-1] != ':')
            start--;
        if (*end)
            end++;
        else if (start > list)
            start--;
        at = memmove(start, end, strlen(end) + 1);
        set(variable, list);
    }
    free(list);
}

static void append(const char *variable, const char *entry)
{
    const char *rest = getenv(variable);
    char *list = rest && *rest ? cli_format("%s:%s", rest, entry) : cli_format("%s", entry);
    set(variable, list);
    free(list);
}

/* LD_PRELOAD cannot hold a path with a space. It goes last, after any that must come first. */
static void preload(const char *name)
{
    char *path = needed_file(name);
    const char *entry = strpbrk(path, " :") ? name : path;
    if (entry == name && strcmp(name, DL_FILE) == 0)
        prepend_own(OS_LIBRARY_PATH, ".");
    append(OS_PRELOAD, entry);
    append(SHIM_SPARE_VARIABLE, entry);
    free(path);
}

static void offer_nvtx(void)
{
    char *adapter = own_file(NVTX_FILE);
    if (adapter && !getenv(NVTX_VARIABLE)) /* else another tool is listening */
        set(NVTX_VARIABLE, adapter);
    free(adapter);
}

const char *attach_prepare(enum attach_way way)
{
    drop("OPENCL_LAYERS", "/" LAYER_FILE);
    drop(OS_PRELOAD, PRELOAD_FILE);
    drop(OS_PRELOAD, DL_FILE);
    drop(NVTX_VARIABLE, "/" NVTX_FILE);
    set(LAYER_SPARE_VARIABLE, NULL);
    set(SHIM_SPARE_VARIABLE, NULL);
    offer_nvtx();

    if (way == ATTACH_AUTO || way == ATTACH_LAYER) {
        prepend_own("OPENCL_LAYERS", LAYER_FILE);
        set(LAYER_SPARE_VARIABLE, getenv("OPENCL_LAYERS"));
    }
    if (way == ATTACH_LAYER)
        return "layer";
    if (way == ATTACH_PRELOAD)
        preload(PRELOAD_FILE);
    preload(DL_FILE);
    /* AddressSanitizer wants to come first lest malloc be replaced, which the shim does not do. */
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
    return "shim";
}

void attach_probe(const char *mode, const char *const *settings)
{
    char *path = needed_file(PROBE_FILE);
    set(PROBE_VARIABLE, path);
    free(path);
    set(PROBE_VARIABLE "_MODE", mode);
    for (; *settings; settings += 2) {
        char *variable = cli_format(PROBE_VARIABLE "_%s", settings[0]);
        set(variable, settings[1]);
        free(variable);
    }
    /* A program that loads binaries from its cache never shows its source. */
    set("PYOPENCL_NO_CACHE", "1");
    set("OCLAP_CACHE", "0");
    /* Under --with the probe remembers where binaries came from, if it saw them being built. */
    char cache[PATH_MAX];
    bool caches = strcmp(mode, "apply") == 0 && cache_folder(cache, sizeof cache);
    char *opencv = caches ? cli_format("%s/opencv", cache) : NULL;
    set(opencv ? "OPENCV_OPENCL_CACHE_DIR" : "OPENCV_OPENCL_CACHE_ENABLE", opencv ? opencv : "0");
    free(opencv);
}

/* setenv changes the array, and none of its strings. */
char **attach_copy_environment(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    return memcpy(cli_allocated(calloc(count + 1, sizeof *environ)), environ,
                  count * sizeof *environ);
}
