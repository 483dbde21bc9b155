/*
 * The recorder times its own work, but cannot see what the driver charges for events. Where
 * `oclap run` has measured that on the device, the process is scheduled again without it.
 */
#include "profiler/analysis/timeline/overhead.h"

#include "profiler/analysis/support/lookup.h"
#include "profiler/analysis/tables/processes.h"
#include "profiler/analysis/timeline/host_time.h"
#include "profiler/analysis/timeline/pacing.h"

#include <math.h>

enum { ENOUGH_TO_SAMPLE = 1000 };

static int64_t recorded_ns(const struct analysis *analysis, size_t index)
{
    const struct trace_process *process = &analysis->trace->processes.at[index];
    return most(0, process->end - process->start - analysis->processes[index].paused_ns);
}

/* For each process, whether any of its devices' costs were measured. */
static const bool *find_calibrated(struct scratch *scratch, const struct trace *trace)
{
    bool *calibrated = NEW(scratch, FOR_STEP, bool, trace->processes.count);
    for (size_t i = 0; i < trace->devices.count; i++)
        calibrated[trace->devices.at[i].process] |= trace->devices.at[i].event_costs.known;
    return calibrated;
}

/* The costs of processes add up as far as they can have run one after another. */
static void add_up(struct scratch *scratch, const struct analysis *analysis,
                   struct unrecorded *result)
{
    const struct trace *trace = analysis->trace;
    size_t slowed = 0;
    double costs = 0, spans = 0;
    for (size_t i = 0; i < trace->processes.count; i++) {
        costs += (double)result->added_ns[i];
        spans += (double)(trace->processes.at[i].end - trace->processes.at[i].start);
        slowed = result->added_ns[i] > result->added_ns[slowed] ? i : slowed;
    }
    if (!trace->processes.count)
        return;
    result->total_ns = most(result->added_ns[slowed],
                            time_from(costs * fmin(1, share_of((double)trace->wall_ns, spans))));
    for (size_t i = 0; i < analysis->devices.count; i++)
        result->total_ns = most(result->total_ns, analysis->devices.at[i].idle[IDLE_AUDITING]);
    result->share = share_of((double)result->total_ns,
                             (double)(trace->wall_ns - analysis->processes[slowed].paused_ns));

    /* A budget saves none of an audit's hashing. */
    const struct trace_process *process = &trace->processes.at[slowed];
    double timing = share_of((double)(result->added_ns[slowed] - hashing_ns(trace, process)),
                             (double)recorded_ns(analysis, slowed));
    if (!process->budget && timing >= HEAVY_OVERHEAD && process->command_count >= ENOUGH_TO_SAMPLE)
        NOTE(scratch,
             "Timing every launch cost about %s of the run. `oclap run --overhead 1%%` times only "
             "some, and still counts them all.%s",
             show_share(timing).text, process->stacks ? " --stacks adds to the cost." : "");
}

static const struct change none;

int64_t unrecorded_end(const struct unrecorded *unrecorded, uint32_t process)
{
    if (unrecorded->ends[process] == TRACE_NEVER)
        unrecorded->ends[process] = schedule_end(unrecorded->schedule, process, &none, true);
    return unrecorded->ends[process];
}

struct unrecorded take_out_overhead(struct scratch *scratch, const struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    struct pacing pacing = find_pacing(scratch, analysis->graph);
    if (pacing.period_ns)
        NOTE(scratch,
             "The program waits to keep to a round every %s, so nothing that is saved within a "
             "round shortens the run.",
             show_time((double)pacing.period_ns).text);
    struct unrecorded result = {
        .schedule = schedule_new(scratch, analysis->graph, pacing.on_the_beat),
        .ends = NEW(scratch, FOR_STEP, int64_t, trace->processes.count),
        .added_ns = NEW(scratch, FOR_STEP, int64_t, trace->processes.count)};
    const bool *calibrated = find_calibrated(scratch, trace);
    for (uint32_t i = 0; i < trace->processes.count; i++) {
        int64_t added = trace->processes.at[i].overhead_ns;
        result.ends[i] = TRACE_NEVER;
        /* An upload is hashed while the device works, which may hide all of that. */
        if (!analysis->no_timeline && (calibrated[i] || hashing_ns(trace, &trace->processes.at[i])))
            added = schedule_end(result.schedule, i, &none, false) - unrecorded_end(&result, i);
        result.added_ns[i] = most(0, least(added, recorded_ns(analysis, i)));
    }
    add_up(scratch, analysis, &result);
    return result;
}

static void move_idle(struct device *device, enum idle_cause from, enum idle_cause to, int64_t ns)
{
    ns = most(0, least(ns, device->idle[from]));
    device->idle[from] -= ns;
    device->idle[to] += ns;
}

/* Recording's cost is spread thinly, so it is in the short waits before it is in the long gaps. */
static void blame_recording(struct device *device, int64_t ns, int64_t long_gaps_ns)
{
    static const enum idle_cause causes[] = {IDLE_ENQUEUEING, IDLE_LATENCY, IDLE_WAITING,
                                             IDLE_COMPUTING};
    enum { COUNT = sizeof causes / sizeof *causes };
    int64_t room[COUNT], all = 0;
    for (int i = 0; i < COUNT; i++)
        all += room[i] =
            most(0, device->idle[causes[i]] - (causes[i] == IDLE_COMPUTING ? long_gaps_ns : 0));
    double share = fmin(1, share_of((double)ns, (double)all));
    for (int i = 0; i < COUNT; i++)
        move_idle(device, causes[i], IDLE_RECORDING, time_from(share * (double)room[i]));
    move_idle(device, IDLE_COMPUTING, IDLE_RECORDING, ns - all);
}

void correct_idle_causes(struct scratch *scratch, const struct analysis *analysis,
                         const struct unrecorded *unrecorded, const struct host_time *host,
                         struct device *devices)
{
    const struct trace *trace = analysis->trace;
    int64_t *long_gaps = NEW(scratch, FOR_STEP, int64_t, analysis->devices.count);
    int64_t *collecting = NEW(scratch, FOR_STEP, int64_t, analysis->devices.count);
    int64_t *added = NEW(scratch, FOR_STEP, int64_t, analysis->devices.count);
    for (size_t i = 0; i < analysis->gaps.count; i++) {
        const struct gap *gap = &analysis->gaps.at[i];
        if (gap->before == TRACE_NONE || gap->after == TRACE_NONE)
            continue;
        move_idle(&devices[gap->device], IDLE_COMPUTING, IDLE_ASLEEP, host->off_ns[i]);
        long_gaps[gap->device] += gap->to - gap->from - host->off_ns[i] - host->collecting_ns[i];
        collecting[gap->device] += host->collecting_ns[i];
    }
    for (size_t i = 0; i < trace->devices.count; i++) {
        uint32_t device = analysis->devices.of_entries[i];
        if (device != TRACE_NONE)
            added[device] = most(added[device], unrecorded->added_ns[trace->devices.at[i].process]);
    }
    for (size_t i = 0; !analysis->no_timeline && i < analysis->devices.count; i++) {
        int64_t ns = most(0, added[i] - devices[i].idle[IDLE_AUDITING]);
        move_idle(&devices[i], IDLE_COMPUTING, IDLE_RECORDING, least(ns, collecting[i]));
        blame_recording(&devices[i], most(0, ns - collecting[i]), long_gaps[i]);
    }
}
