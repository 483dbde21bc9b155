/*
 * Accounts for all wall time on each device, by sweeping its commands in order of start.
 *
 * A gap is explained by the command that ends it. Until that command was enqueued, the cause is
 * whatever the host was doing. Then it is the event that the command waited for, and then latency.
 */
#include "profiler/analysis/timeline/idle.h"

#include "profiler/analysis/support/scratch.h"
#include "profiler/analysis/tables/tally.h"
#include "profiler/analysis/timeline/blind_spots.h"
#include "profiler/analysis/timeline/timeline.h"
#include "profiler/analysis/timeline/window.h"

#include <string.h>

/* No launch takes this long by itself, so a device that was busy meanwhile had no room for it. */
#define CROWDED (100 * US)

struct sweep {
    struct scratch *scratch;
    const struct timeline *timeline;
    const struct trace *trace;
    struct sweep_result *result;
    bool *site_seen; /* shared by all sweeps, as is the map */
    struct map *launched;
    struct device *device;
    struct blind_spots *blind;
    struct coverage used;
};

static void cover(const struct sweep *sweep, struct cover *cover,
                  const struct trace_command *command, uint32_t index)
{
    cover->length +=
        most(0, least(command->end, sweep->trace->wall_ns) - most(cover->end, command->start));
    add_time(&cover->sum, command->end - command->start);
    if (command->end >= cover->end) {
        cover->end = command->end;
        cover->last = index;
    }
}

static struct cover *cover_for(struct coverage *usage, const struct trace_site *site)
{
    return kind_of(site) == KIND_TRANSFER ? &usage->transfers : &usage->kernels;
}

static enum idle_cause cause_of(enum trace_call_type type)
{
    return type == CALL_BUILD                              ? IDLE_BUILDING
           : type == CALL_ALLOCATE || type == CALL_RELEASE ? IDLE_ALLOCATING
           : type == CALL_SETUP                            ? IDLE_SETTING_UP
           : type == CALL_AUDIT                            ? IDLE_AUDITING
                                                           : IDLE_WAITING;
}

/* One part of a gap. What no lane covers is its cause's. */
struct part {
    enum idle_cause cause;
    uint32_t thread, after;
};

/* The lanes that explain a gap, best first. Only the host's own work defers to its calls. */
enum { BY_PAUSES, BY_UNKNOWN, BY_CHORES, BY_WAITS, BY_CAUSE };

static int64_t *account_for(const struct sweep *sweep, const struct part *part,
                            enum idle_cause cause, int64_t ns)
{
    const struct trace *trace = sweep->trace;
    bool unseen = (cause == IDLE_LATENCY || cause == IDLE_WAITING) &&
                  hides_commands(trace, trace->threads.at[part->thread].process, ns);
    return unseen ? &sweep->device->unknown_ns : &sweep->device->idle[cause];
}

static void blame_by(struct sweep *sweep, const struct part *part, int level, int64_t from,
                     int64_t to)
{
    const struct host_lanes *lanes = sweep->timeline->lanes;
    struct device *device = sweep->device;
    bool host = part->cause == IDLE_COMPUTING || part->cause == IDLE_OUTSIDE;
    if (from >= to)
        return;
    if (level == (host ? BY_CAUSE : BY_CHORES)) {
        *account_for(sweep, part, part->cause, to - from) += to - from;
        if (host && to - from >= SHORTEST_GAP_NS)
            *ADD(sweep->scratch, sweep->result->gaps) =
                (struct gap){device - sweep->result->devices,
                             part->thread,
                             from,
                             to,
                             sweep->used.any.last,
                             part->after};
        return;
    }
    struct lane *lane = level == BY_PAUSES    ? &sweep->blind->paused
                        : level == BY_UNKNOWN ? &sweep->blind->unknown
                        : level == BY_CHORES
                            ? &lanes->chores[sweep->trace->threads.at[part->thread].process]
                            : &lanes->waits[part->thread];
    for (uint32_t i = lane->count ? lane_find(lane, from) : 0;
         i < lane->count && lane->at[i].start < to; i++) {
        int64_t start = most(from, lane->at[i].start);
        blame_by(sweep, part, level + 1, from, start);
        from = least(to, lane->at[i].end);
        *(level == BY_PAUSES ? &device->paused_ns
          : level == BY_UNKNOWN
              ? &device->unknown_ns
              : account_for(sweep, part, cause_of(sweep->trace->calls.at[lane->at[i].call].type),
                            from - start)) += from - start;
    }
    blame_by(sweep, part, level + 1, from, to);
}

/* Blames the time from `*now` until `to`, if any, and moves on to there. */
static void blame(struct sweep *sweep, struct part part, enum idle_cause cause, int64_t *now,
                  int64_t to)
{
    if (to <= *now)
        return;
    part.cause = cause;
    blame_by(sweep, &part,
             sweep->blind->paused.count || sweep->blind->unknown.count ? BY_PAUSES : BY_CHORES,
             *now, to);
    *now = to;
}

static bool first_launch(struct sweep *sweep, uint32_t index)
{
    const struct trace *trace = sweep->trace;
    const struct trace_site *site = &trace->sites.at[index];
    if (sweep->site_seen[index] || kind_of(site) != KIND_KERNEL)
        return false;
    sweep->site_seen[index] = true;
    uint64_t key = launch_key(trace, site);
    if (map_get(sweep->timeline->carry->launched, key))
        return false;
    size_t known = sweep->launched->count;
    return scratch_number(sweep->scratch, sweep->launched, key) == known;
}

/* When the host let a command go. If that was not recorded, it was no later than its submission. */
static int64_t released_at(const struct sweep *sweep, uint32_t index)
{
    const struct trace *trace = sweep->trace;
    const struct trace_command *command = &trace->commands.at[index];
    uint32_t gate = graph_gate(sweep->timeline->graph, index), unseen = 0;
    int64_t set = gate == TRACE_NONE ? 0 : trace->user_events.at[gate].set;
    if (command->extra != TRACE_NONE) {
        const struct trace_extra *extra = &trace->extras.at[command->extra];
        for (uint32_t i = 0; i < extra->wait_count; i++)
            unseen += trace->waits.at[extra->first_wait + i] == TRACE_NONE;
        unseen -= least(unseen, extra->user_wait_count);
    }
    return set == TRACE_NEVER ? command->submit : most(set, unseen ? command->submit : 0);
}

/* The end of the last stretch before `time` in which the device may have been busy unseen. */
static int64_t last_unknown(struct sweep *sweep, int64_t time)
{
    struct lane *unknown = &sweep->blind->unknown;
    uint32_t next = unknown->count ? lane_find(unknown, time) : 0;
    if (next < unknown->count && unknown->at[next].start < time)
        return time;
    return next ? unknown->at[next - 1].end : 0;
}

/* A short command can end before the call that enqueued it has returned. */
static int64_t last_return(const struct sweep *sweep)
{
    if (sweep->used.any.last == TRACE_NONE)
        return 0;
    const struct trace_command *last = &sweep->trace->commands.at[sweep->used.any.last];
    return last->blocking || last->tracked ? 0 : last->enqueued + last->call_ns;
}

/* Until a thread is woken from its wait, it can hand nothing to another. */
static int64_t last_waking(const struct sweep *sweep, uint32_t index)
{
    const struct host_wait *wait = graph_foreign_waker(sweep->timeline->graph, index);
    return wait ? wait->end : 0;
}

/* Explains the gap before a command that became ready to run at `ready`. */
static void explain_gap(struct sweep *sweep, uint32_t index, int64_t ready, bool compiles)
{
    const struct trace_command *command = &sweep->trace->commands.at[index];
    const struct trace_site *site = &sweep->trace->sites.at[command->site];
    const struct part part = {.thread = site->thread, .after = index};
    int64_t now = sweep->used.any.end, enqueued = issued(command);
    if (now < enqueued) {
        blame(sweep, part, IDLE_ENQUEUEING, &now, least(enqueued, last_return(sweep)));
        blame(sweep, part, IDLE_WAITING, &now, least(enqueued, last_waking(sweep, index)));
        blame(sweep, part,
              sweep->used.any.last == TRACE_NONE && !sweep->trace->from_ns ? IDLE_OUTSIDE
                                                                           : IDLE_COMPUTING,
              &now, enqueued);
    }
    blame(sweep, part, IDLE_ENQUEUEING, &now, command->queued);
    blame(sweep, part, IDLE_DEPENDENCY, &now, ready);
    int64_t before = sweep->device->idle[IDLE_FIRST_LAUNCH];
    blame(sweep, part, compiles ? IDLE_FIRST_LAUNCH : IDLE_LATENCY, &now, command->start);
    sweep->result->compiling_ns[process_of(sweep->trace, site)] +=
        sweep->device->idle[IDLE_FIRST_LAUNCH] - before;
}

static void pass(struct sweep *sweep, uint32_t index)
{
    struct sweep_result *result = sweep->result;
    const struct trace *trace = sweep->trace;
    const struct trace_command *command = &trace->commands.at[index];
    const struct trace_site *site = &trace->sites.at[command->site];
    uint32_t predecessor = result->predecessors[index];
    int64_t freed = predecessor == TRACE_NONE ? 0 : trace->commands.at[predecessor].end;
    int64_t let_go =
        most(most(freed, released_at(sweep, index)), last_unknown(sweep, command->start));
    /* Only a processor runs transfers and kernels on the same units. */
    const struct cover *rivals = &sweep->used.any;
    uint32_t entry = device_entry(trace, site);
    if (rivals->end > command->start && !is_processor(&trace->devices.at[entry]))
        rivals = cover_for(&sweep->used, site);
    if (rivals->end <= command->start ||
        command->start - most(let_go, command->queued) >= CROWDED) {
        if (rivals->end > freed && rivals->last != TRACE_NONE) {
            if (process_of(trace, site_of(trace, rivals->last)) == process_of(trace, site))
                result->predecessors[index] = rivals->last;
            else
                result->kept_out_until[index] = least(rivals->end, command->start);
        }
        let_go = most(let_go, rivals->end);
    }

    int64_t ready = most(least(let_go, command->start), command->queued);
    result->site_waits[command->site].behind_ns += ready - command->queued;
    result->site_waits[command->site].latency_ns += command->start - ready;
    if (!occupies_device(site))
        return;

    bool compiles = first_launch(sweep, command->site) && command->start - ready >= COMPILING;
    if (compiles)
        result->site_waits[command->site].first_launch_ns += command->start - ready;
    if (command->start > sweep->used.any.end)
        explain_gap(sweep, index, ready, compiles);
    cover(sweep, &sweep->used.any, command, index);
    cover(sweep, cover_for(&sweep->used, site), command, index);
    cover(sweep, &result->usages[entry].any, command, index);
    cover(sweep, cover_for(&result->usages[entry], site), command, index);
}

static size_t run_end(const struct trace_command *commands, const uint32_t *items, size_t from,
                      size_t count)
{
    size_t end = least(from + 1, count);
    while (end < count && commands[items[end - 1]].start <= commands[items[end]].start)
        end++;
    return end;
}

/* A natural merge sort, since each queue's commands are mostly in order already. */
static const uint32_t *sort_by_start(const struct trace_command *commands, uint32_t *items,
                                     uint32_t *spare, size_t count)
{
    while (run_end(commands, items, 0, count) < count) {
        for (size_t out = 0; out < count;) {
            size_t a = out, middle = run_end(commands, items, a, count);
            size_t b = middle, end = run_end(commands, items, b, count);
            while (out < end) {
                bool first = b == end ||
                             (a < middle && commands[items[a]].start <= commands[items[b]].start);
                spare[out++] = items[first ? a++ : b++];
            }
        }
        uint32_t *sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}

/* The timed commands of each device, queue by queue. */
static struct groups gather(struct scratch *scratch, const struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    size_t count = timeline->devices.count;
    uint32_t *devices = scratch_nones(scratch, FOR_STEP, trace->queues.count);
    uint32_t *next = NEW(scratch, FOR_STEP, uint32_t, trace->queues.count);
    for (size_t i = 0; i < trace->sites.count; i++) {
        devices[trace->sites.at[i].queue] = timeline->places[i].device;
        next[trace->sites.at[i].queue] +=
            timeline->tallies[i].counts.timed + timeline->tallies[i].counts.skipped;
    }
    struct groups queues = scratch_group(scratch, devices, trace->queues.count, count);
    struct groups commands = {NEW(scratch, FOR_STEP, uint32_t, trace->commands.count),
                              NEW(scratch, FOR_STEP, uint32_t, count + 1)};
    for (uint32_t device = 0, filled = 0; device < count; commands.first[++device] = filled) {
        for (uint32_t i = queues.first[device]; i < queues.first[device + 1]; i++) {
            uint32_t size = next[queues.items[i]];
            next[queues.items[i]] = filled;
            filled += size;
        }
    }
    for (uint32_t i = 0; i < trace->commands.count; i++)
        if (is_timed(&trace->commands.at[i]))
            commands.items[next[site_of(trace, i)->queue]++] = i;
    return commands;
}

static void resume_cover(struct cover *cover, const struct cover *earlier,
                         const struct trace *trace)
{
    int64_t end = least(earlier->end - trace->from_ns, trace->wall_ns);
    if (end > cover->end)
        *cover =
            (struct cover){.length = least(earlier->length, end), .end = end, .last = TRACE_NONE};
}

/* Each device as the commands before the window leave it. */
static struct coverage *resume(struct scratch *scratch, const struct timeline *timeline)
{
    const struct cover none = {.last = TRACE_NONE};
    struct coverage *all = NEW(scratch, FOR_STEP, struct coverage, timeline->devices.count);
    for (size_t i = 0; i < timeline->devices.count; i++)
        all[i] = (struct coverage){none, none, none};
    for (size_t i = 0; i < timeline->carry->count; i++) {
        const struct coverage *earlier = &timeline->carry->earlier[i];
        if (timeline->devices.of_entries[i] == TRACE_NONE)
            continue;
        struct coverage *own = &all[timeline->devices.of_entries[i]];
        resume_cover(&own->any, &earlier->any, timeline->trace);
        resume_cover(&own->kernels, &earlier->kernels, timeline->trace);
        resume_cover(&own->transfers, &earlier->transfers, timeline->trace);
    }
    return all;
}

/* Where a window has no command for a device, any thread of its process stands for the host. */
static void explain_rest(struct sweep *sweep, uint32_t last)
{
    const struct trace *trace = sweep->trace;
    uint32_t process = trace->devices.at[sweep->device->first].process;
    uint32_t thread = last == TRACE_NONE ? 0 : site_of(trace, last)->thread;
    while (last == TRACE_NONE && thread < trace->threads.count &&
           trace->threads.at[thread].process != process)
        thread++;
    int64_t now = sweep->used.any.end, until = sweep->timeline->until_ns;
    if (thread == trace->threads.count)
        sweep->device->idle[IDLE_OUTSIDE] += most(0, until - now);
    else
        blame(sweep, (struct part){.thread = thread, .after = TRACE_NONE},
              trace->goes_on ? IDLE_COMPUTING : IDLE_OUTSIDE, &now, until);
}

static void sweep_all(struct scratch *scratch, const struct timeline *timeline,
                      struct sweep_result *result)
{
    const struct trace *trace = timeline->trace;
    struct groups commands = gather(scratch, timeline);
    uint32_t *spare = NEW(scratch, FOR_STEP, uint32_t, trace->commands.count);
    result->predecessors = NEW(scratch, FOR_STEP, uint32_t, trace->commands.count);
    memcpy(result->predecessors, timeline->graph->predecessors,
           trace->commands.count * sizeof(uint32_t));
    if (trace->processes.count > 1)
        result->kept_out_until = NEW(scratch, FOR_STEP, int64_t, trace->commands.count);
    const struct sweep fresh = {scratch,
                                timeline,
                                trace,
                                result,
                                .site_seen = NEW(scratch, FOR_STEP, bool, trace->sites.count),
                                .launched = scratch_map(scratch)};
    const struct coverage *resumed = resume(scratch, timeline);
    for (size_t i = 0; i < timeline->devices.count; i++) {
        struct sweep sweep = fresh;
        struct device *device = sweep.device = &result->devices[i];
        sweep.used = resumed[i];
        sweep.blind = &timeline->blind_spots[i];
        size_t count = commands.first[i + 1] - commands.first[i];
        const uint32_t *order =
            sort_by_start(trace->commands.at, commands.items + commands.first[i], spare, count);
        for (size_t j = 0; j < count; j++)
            pass(&sweep, order[j]);
        if (!count && device->counts.count)
            continue;
        explain_rest(&sweep, count ? order[count - 1] : TRACE_NONE);
        device->busy_ns = sweep.used.any.length;
        device->running_ns = sweep.used.kernels.length;
        device->transferring_ns = sweep.used.any.length - sweep.used.kernels.length;
        device->overlapped_ns = sweep.used.transfers.length - device->transferring_ns;
    }
}

struct sweep_result sweep_devices(struct scratch *scratch, const struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    struct sweep_result result = {NEW(scratch, FOR_STEP, struct device, timeline->devices.count),
                                  NEW(scratch, FOR_RESULT, struct coverage, trace->devices.count),
                                  NEW(scratch, FOR_STEP, struct site_wait, trace->sites.count),
                                  .compiling_ns =
                                      NEW(scratch, FOR_STEP, int64_t, trace->processes.count)};
    for (size_t i = 0; i < timeline->devices.count; i++)
        result.devices[i] = timeline->devices.at[i];
    if (timeline->has_times)
        sweep_all(scratch, timeline, &result);
    /* Without a timeline overlap is unknown, and busy time is the sum of the commands' times. */
    for (size_t i = 0; !timeline->has_times && i < trace->sites.count; i++)
        if (timeline->tallies[i].counts.count && occupies_device(&trace->sites.at[i]))
            add_time(&result.devices[timeline->places[i].device].busy_ns,
                     estimate_total(&timeline->tallies[i].phases[PHASE_EXEC]));
    for (size_t i = 0; i < timeline->devices.count; i++) {
        struct device *device = &result.devices[i];
        bool blind = device->counts.count && !device->counts.timed &&
                     (!timeline->has_times || !device->counts.skipped);
        if (!timeline->has_times || blind) {
            int64_t until = timeline->until_ns;
            device->paused_ns = lane_overlap(&timeline->blind_spots[i].paused, 0, until);
            int64_t left = until - device->paused_ns;
            device->busy_ns = least(device->busy_ns, left);
            device->unknown_ns =
                blind ? left
                      : least(left - device->busy_ns,
                              lane_overlap(&timeline->blind_spots[i].unknown, 0, until));
            device->idle_ns = left - device->unknown_ns - device->busy_ns;
        }
        for (int cause = 0; cause < IDLE_COUNT; cause++)
            device->idle_ns += device->idle[cause];
    }
    return result;
}
