/*
 * A process that is started with an environment of its own loses the way in, and cannot tell us.
 * One that has a driver loaded is using OpenCL: a loader opens those at its first call.
 */
#include "base/folder.h"
#include "base/os/clock.h"
#include "base/os/descendants.h"
#include "profiler/cli/run/run.h"
#include "profiler/intercept/layer.h"
#include "profiler/intercept/shim.h"
#include "profiler/record/hook.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_DRIVERS = 32, SECOND_NS = 1000000000 };

/* Looks take no more than this part of a processor. */
enum { LOOKING_PART = 500, LEAST_REST_NS = SECOND_NS / 10 };

/* As "/libpocl.so", since the file that is mapped has a longer version than the loader asks for. */
static const char *const *installed_drivers(void)
{
    static const char *names[MOST_DRIVERS + 1];
    glob_t files;
    if (names[0] || glob("/etc/OpenCL/vendors/*.icd", 0, NULL, &files) != 0)
        return names;
    for (size_t i = 0, count = 0; i < files.gl_pathc && count < MOST_DRIVERS; i++) {
        char line[PATH_MAX] = "";
        FILE *file = fopen(files.gl_pathv[i], "re");
        const char *name = file && fgets(line, sizeof line, file) ? last_part(line) : "";
        const char *suffix = strstr(name, ".so");
        if (suffix)
            names[count++] = cli_format("/%.*s.so", (int)(suffix - name), name);
        if (file)
            fclose(file);
    }
    globfree(&files);
    return names;
}

/*
 * A launcher that the shim is not in, such as one in Go, may replace LD_PRELOAD alone. So does an
 * inner `oclap run --attach layer`, which takes the spare away too.
 */
static bool was_handed_the_way_in(int pid)
{
    return os_process_started_with(pid, HOOK_RUN_VARIABLE "=", "") &&
           (!os_process_started_with(pid, SHIM_SPARE_VARIABLE "=", "") ||
            os_process_started_with(pid, OS_PRELOAD "=", DL_FILE));
}

static void look_at(int pid, void *context)
{
    static const char *const ways_in[] = {LAYER_FILE, DL_FILE, NULL};
    struct aftermath *after = context;
    for (size_t i = 0; i < after->stop_count; i++)
        if (after->stops[i].pid == (uint32_t)pid)
            return;
    /* A server may overwrite its environment with a title, and still have the way in. */
    struct os_process process;
    if (after->stop_count == AFTERMATH_MOST || was_handed_the_way_in(pid) ||
        !os_process_maps(pid, installed_drivers()) || os_process_maps(pid, ways_in) ||
        !os_process(pid, &process))
        return;
    struct stop_notice *notice = &after->stops[after->stop_count++];
    *notice = (struct stop_notice){.run = after->run, .pid = pid, .stop = STOP_OWN_ENVIRONMENT};
    snprintf(notice->program, sizeof notice->program, "%s", process.name);
}

static bool has_file(const char *folder, uint32_t pid)
{
    char path[PATH_MAX];
    return origin_name_file(path, folder, (int)pid, 0) && access(path, F_OK) == 0;
}

/* A loader opens its drivers before its layers, and a look may have come between. */
void strays_acquit(struct aftermath *after, const char *folder)
{
    size_t kept = 0;
    for (size_t i = 0; i < after->stop_count; i++)
        if (!has_file(folder, after->stops[i].pid) || after->stops[i].stop != STOP_OWN_ENVIRONMENT)
            after->stops[kept++] = after->stops[i];
    after->stop_count = kept;
}

struct timespec strays_look(struct aftermath *after)
{
    static uint64_t due;
    uint64_t now = now_ns();
    if (now >= due) {
        uint64_t began = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        os_each_descendant(look_at, after);
        uint64_t rest = LOOKING_PART * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - began);
        due = now + (rest > LEAST_REST_NS ? rest : LEAST_REST_NS);
    }
    return (struct timespec){(due - now) / SECOND_NS, (due - now) % SECOND_NS};
}
