/*
 * oclap-calibrate DIR: adds to a recording what its devices' drivers charge for events, where that
 * can matter. It measures a device once a day, and keeps the result in the user's cache.
 */
#include "base/cache_folder.h"
#include "base/hash.h"
#include "base/output_file.h"
#include "profiler/calibrate/measure.h"
#include "profiler/reader/event_costs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MANY_COMMANDS = 1000, LOOK_AT = 20000, DAY_S = 86400, PATIENCE_S = 10 };

/* A driver whose enqueue calls take less, event and all, cannot be charging much. */
enum { SLOW_CALL_NS = 3000 };

/* A processor's events cost little. Under a budget, most calls have no time of their own. */
static bool matters(const struct trace *trace, uint32_t index)
{
    const struct trace_device *device = &trace->devices.at[index];
    const struct trace_process *process = &trace->processes.at[device->process];
    size_t slow = 0, all = 0;
    if (device->type & 2 /* CL_DEVICE_TYPE_CPU */ || device->event_costs.known)
        return false;
    for (size_t i = 0; i < process->command_count; i++) {
        const struct trace_command *command = &trace->commands.at[process->first_command + i];
        const struct trace_site *site = &trace->sites.at[command->site];
        if (trace->queues.at[site->queue].device != index || site->op != OP_KERNEL ||
            command->state == STATE_SKIPPED)
            continue;
        slow += command->call_ns >= SLOW_CALL_NS;
        all++;
    }
    return (process->command_count >= MANY_COMMANDS || trace->goes_on) && 2 * slow > all;
}

static void save(const char *path, const char *text)
{
    struct output_file file;
    if (output_open(&file, path) == 0) {
        fprintf(file.stream, "%s\n", text);
        output_commit(&file);
    }
}

static void calibrate(const struct trace *trace, struct trace_device *device)
{
    const char *host = trace->processes.at[device->process].host;
    char cached[PATH_MAX], path[PATH_MAX];
    struct stat about;
    bool caches = cache_entry_path(
        cached, "costs", hash_bytes(device->name, strlen(device->name), 0),
        hash_bytes(device->driver, strlen(device->driver), hash_bytes(host, strlen(host), 0)));
    if (caches && stat(cached, &about) == 0 && time(NULL) - about.st_mtime < DAY_S)
        event_costs_read(cached, device, 1);
    bool fresh = !device->event_costs.known;
    if (fresh && !measure_event_costs(device, &device->event_costs))
        return;
    char *text = event_costs_text(device);
    if (text && caches && fresh)
        save(cached, text);
    if (text && snprintf(path, sizeof path, "%s/%016" PRIx64 EVENT_COSTS_SUFFIX, trace->path,
                         hash_bytes(text, strlen(text), 0)) < (int)sizeof path) {
        save(path, text);
        event_costs_read(path, trace->devices.at, trace->devices.count);
    }
    free(text);
}

int main(int argc, char **argv)
{
    struct trace_error error;
    if (argc != 2) {
        fputs("oclap-calibrate is started by oclap run\n", stderr);
        return 2;
    }
    alarm(PATIENCE_S); /* the program may have left its device hung */
    struct trace *trace =
        trace_read(argv[1], &(struct trace_options){.max_commands = LOOK_AT}, &error);
    for (uint32_t i = 0; trace && i < trace->devices.count; i++)
        if (matters(trace, i))
            calibrate(trace, &trace->devices.at[i]);
    trace_free(trace);
    return 0;
}
