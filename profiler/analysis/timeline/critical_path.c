/* Walks the graph back from the end of the process, always to what held things up last. */
#include "profiler/analysis/timeline/critical_path.h"

#include "profiler/analysis/support/lookup.h"
#include "profiler/analysis/support/scratch.h"
#include "profiler/analysis/tables/tally.h"
#include "profiler/analysis/timeline/blind_spots.h"
#include "profiler/analysis/timeline/idle.h"
#include "profiler/analysis/timeline/timeline.h"
#include "profiler/analysis/timeline/window.h"

/* The walk gives each stretch that it passes to one part of the path. */
struct walk {
    const struct timeline *timeline;
    const struct trace *trace;
    const struct graph *graph;
    const struct sweep_result *sweep;
    struct lane *pauses, *chores;
    struct lane blind; /* the pauses, and the unknown time of any of the process's devices */
    struct critical_path path;
    struct scratch *scratch;
    struct host_path host;
    uint32_t thread;      /* whose work it passes */
    int64_t now, floor;   /* it goes back no further than the second */
    int64_t compiling_ns; /* what the first launch took at the site of the command last passed */
};

static int64_t rewind_to(struct walk *walk, int64_t time, int64_t *part)
{
    int64_t passed = most(0, walk->now - most(time, walk->floor));
    walk->now -= passed;
    *part += passed;
    return passed;
}

/* Between commands, the device may have been what held things up without our knowing. */
static void rewind_between(struct walk *walk, int64_t time, int64_t *part)
{
    time = most(time, walk->floor);
    if (walk->blind.count && time < walk->now) {
        int64_t blind = lane_overlap(&walk->blind, time, walk->now);
        walk->path.unknown_ns += blind - lane_overlap(walk->pauses, time, walk->now);
        *part -= blind;
    }
    rewind_to(walk, time, part);
}

/* Through a launch, or a waking of the host. */
static void rewind_latency(struct walk *walk, int64_t time)
{
    int64_t ns = walk->now - time;
    bool compiles = ns >= walk->compiling_ns && ns < walk->compiling_ns + MS;
    bool unseen = !compiles && hides_commands(walk->trace, walk->timeline->focus, ns);
    rewind_between(walk, time, unseen ? &walk->path.unknown_ns : &walk->path.latency_ns);
}

/* Through the wait of a command that was `ready`, while another process held the device. */
static void rewind_kept_out(struct walk *walk, int64_t ready, int64_t until)
{
    rewind_latency(walk, most(ready, until));
    int64_t before = walk->path.latency_ns;
    rewind_between(walk, ready, &walk->path.latency_ns);
    walk->path.other_processes_ns += walk->path.latency_ns - before;
}

/* Keeps what is known of the host's time from `time` until now. */
static void keep_host(struct walk *walk, int64_t time)
{
    const struct stretch *blind = walk->blind.at;
    uint32_t next = walk->blind.count ? lane_find(&walk->blind, walk->now) : 0;
    int64_t end = next < walk->blind.count ? least(walk->now, blind[next].start) : walk->now;
    for (; end > time; end = next ? blind[--next].start : time) {
        int64_t start = next ? most(time, blind[next - 1].end) : time;
        if (start < end)
            *ADD(walk->scratch, walk->host) = (struct host_stretch){start, end, walk->thread};
    }
}

static void rewind_host(struct walk *walk, int64_t time)
{
    const struct lane *chores = walk->chores;
    time = most(time, walk->floor);
    for (uint32_t i = lane_find(walk->chores, time);
         time < walk->now && i < chores->count && chores->at[i].start < walk->now; i++) {
        enum trace_call_type type = walk->trace->calls.at[chores->at[i].call].type;
        int64_t from = most(chores->at[i].start, time), to = least(chores->at[i].end, walk->now);
        int64_t ns = to - from - lane_overlap(&walk->blind, from, to);
        walk->path.building_ns += type == CALL_BUILD ? ns : 0;
        walk->path.auditing_ns += type == CALL_AUDIT ? ns : 0;
    }
    keep_host(walk, time);
    rewind_between(walk, time, &walk->path.host_ns);
}

/* The thread's last wait, up to the graph's `index`, that had to wait; or NULL. */
static const struct host_wait *last_blocked(const struct walk *walk, uint32_t index)
{
    if (index == TRACE_NONE)
        return NULL;
    const struct host_wait *wait = &walk->graph->waits.at[index];
    const struct host_wait *first =
        &walk->graph->waits.at[walk->graph->first_waits[walk->timeline->focus]];
    /* A tracked event is handed over after it was enqueued, and perhaps after a wait for it. */
    for (uint32_t thread = wait->thread;
         wait->end > walk->now || !wait->blocked || wait->thread != thread; wait--)
        if (wait == first)
            return NULL;
    return wait;
}

/*
 * A CPU's driver may run a command on the enqueueing thread, or on its core. Then the call waits
 * for the command. Returns the last such command before `end` that was enqueued from `time` on.
 */
static uint32_t last_run_in_its_call(const struct walk *walk, uint32_t end, int64_t time)
{
    enum { LOOK_BACK = 64 };
    const struct trace *trace = walk->trace;
    size_t first = trace->processes.at[walk->timeline->focus].first_command;
    for (uint32_t i = end; i-- > first && end - i <= LOOK_BACK;) {
        const struct trace_command *command = &trace->commands.at[i];
        const struct trace_site *site = site_of(trace, i);
        int64_t returned = command->enqueued + command->call_ns;
        if (command->enqueued < time)
            break;
        if (is_timed(command) && !command->tracked && command->end <= returned &&
            returned <= walk->now && site->thread == walk->thread &&
            is_processor(&trace->devices.at[device_entry(trace, site)]))
            return i;
    }
    return TRACE_NONE;
}

/* Back through the host's work, to the command before `end` that it last waited for. */
static uint32_t through_host(struct walk *walk, uint32_t wait_index, uint32_t end)
{
    const struct host_wait *wait = last_blocked(walk, wait_index);
    uint32_t inside = last_run_in_its_call(walk, end, wait ? wait->end : 0);
    if (inside != TRACE_NONE) {
        const struct trace_command *command = &walk->trace->commands.at[inside];
        rewind_host(walk, command->enqueued + command->call_ns);
        return inside;
    }
    if (wait)
        rewind_host(walk, wait->end);
    return wait ? wait->awaited : TRACE_NONE;
}

/* A thread that is never seen to wait, where waits can go unseen, is taken to have waited. */
static bool waits_unseen(const struct walk *walk, uint32_t command)
{
    uint32_t focus = walk->timeline->focus;
    const uint32_t *waits = &walk->graph->first_waits[focus];
    const struct trace_process *process = &walk->trace->processes.at[focus];
    return !walk->timeline->lanes->waits[site_of(walk->trace, command)->thread].count &&
           (!process->wrapped || (process->lacks & FACT_SIGNALS && waits[0] < waits[1]));
}

/* Goes back from a command's start. Returns the command before it on the path, or TRACE_NONE. */
static uint32_t step_back(struct walk *walk, uint32_t at)
{
    const struct trace_command *commands = walk->trace->commands.at;
    uint32_t predecessor = walk->sweep->predecessors[at], gate = graph_gate(walk->graph, at);
    int64_t freed = predecessor == TRACE_NONE ? 0 : commands[predecessor].end;
    int64_t set = gate == TRACE_NONE ? 0 : walk->trace->user_events.at[gate].set;
    if (walk->sweep->kept_out_until && walk->sweep->kept_out_until[at])
        rewind_kept_out(walk,
                        most(most(freed, least(set, commands[at].start)), issued(&commands[at])),
                        walk->sweep->kept_out_until[at]);
    if (set > most(freed, issued(&commands[at])) && set <= commands[at].end) {
        rewind_latency(walk, set);
        if (walk->trace->user_events.at[gate].thread != TRACE_NONE)
            walk->thread = walk->trace->user_events.at[gate].thread;
        return through_host(walk, walk->graph->user_event_wakers[gate], at);
    }
    if (freed > issued(&commands[at]))
        return predecessor;
    rewind_latency(walk, issued(&commands[at]));
    uint32_t awaited = through_host(walk, walk->graph->wakers[at], at);
    if (awaited != TRACE_NONE || predecessor == TRACE_NONE || !waits_unseen(walk, at))
        return awaited;
    rewind_host(walk, freed);
    return predecessor;
}

/* The process's timed command that ends last. */
static uint32_t last_command(const struct trace *trace, const struct trace_process *process)
{
    uint32_t last = TRACE_NONE;
    for (size_t i = process->first_command; i < process->first_command + process->command_count;
         i++)
        if (is_timed(&trace->commands.at[i]) &&
            (last == TRACE_NONE || trace->commands.at[i].end >= trace->commands.at[last].end))
            last = i;
    return last;
}

/* The last command is off the path if it had ended when its thread first waited for it. */
static uint32_t step_from_end(struct walk *walk, uint32_t last)
{
    const struct graph *graph = walk->graph;
    uint32_t thread = site_of(walk->trace, last)->thread, focus = walk->timeline->focus;
    for (uint32_t i = graph->first_waits[focus]; i < graph->first_waits[focus + 1]; i++) {
        const struct host_wait *wait = &graph->waits.at[i];
        if (wait->awaited != last)
            continue;
        if (wait->thread == thread && !wait->blocked)
            return through_host(walk, graph->thread_wakers[thread], last + 1);
        break;
    }
    rewind_host(walk, walk->trace->commands.at[last].end);
    return last;
}

static struct lane blind_lane(struct scratch *scratch, const struct timeline *timeline)
{
    TRACE_TABLE(struct stretch) all = {0};
    const struct lane *pauses = &timeline->lanes->pauses[timeline->focus];
    for (uint32_t i = 0; i < pauses->count; i++)
        *ADD(scratch, all) = pauses->at[i];
    for (size_t entry = 0; entry < timeline->trace->devices.count; entry++) {
        uint32_t device = timeline->devices.of_entries[entry];
        if (device == TRACE_NONE || timeline->trace->devices.at[entry].process != timeline->focus)
            continue;
        const struct lane *unknown = &timeline->blind_spots[device].unknown;
        for (uint32_t i = 0; i < unknown->count; i++)
            *ADD(scratch, all) = unknown->at[i];
    }
    return lane_unite(all.at, all.count);
}

struct path_result trace_critical_path(struct scratch *scratch, const struct timeline *timeline,
                                       const struct sweep_result *sweep)
{
    const struct trace *trace = timeline->trace;
    const struct trace_process *process = &trace->processes.at[timeline->focus];
    struct path_result result = {.critical = NEW(scratch, FOR_RESULT, bool, trace->commands.count),
                                 .site_ns = NEW(scratch, FOR_STEP, int64_t, trace->sites.count)};
    uint32_t at = last_command(trace, process);
    if (at == TRACE_NONE)
        return result;

    bool alone = process->command_count == trace->commands.count;
    struct walk walk = {
        timeline,
        trace,
        timeline->graph,
        sweep,
        .pauses = &timeline->lanes->pauses[timeline->focus],
        .chores = &timeline->lanes->chores[timeline->focus],
        .blind = blind_lane(scratch, timeline),
        .scratch = scratch,
        .thread = site_of(trace, at)->thread,
        .now = alone ? trace->wall_ns
                     : least(trace->wall_ns, most(process->end, trace->commands.at[at].end)),
        .floor = most(0, timeline->carry->path_from - trace->from_ns)};
    struct critical_path *path = &walk.path;
    for (at = step_from_end(&walk, at); at != TRACE_NONE && !result.critical[at];
         at = step_back(&walk, at)) {
        const struct trace_command *command = &trace->commands.at[at];
        const struct trace_site *site = site_of(trace, at);
        result.critical[at] = true;
        path->commands++;
        walk.thread = site->thread;
        rewind_latency(&walk, command->end);
        walk.compiling_ns = timeline->tallies[command->site].first_launch_ns;
        if (occupies_device(site))
            result.site_ns[command->site] +=
                rewind_to(&walk, command->start,
                          kind_of(site) == KIND_TRANSFER ? &path->transfer_ns : &path->kernel_ns);
    }
    rewind_host(&walk, alone ? 0 : process->start);
    path->total_ns =
        path->kernel_ns + path->transfer_ns + path->latency_ns + path->host_ns + path->unknown_ns;
    result.path = *path;
    result.host = walk.host;
    return result;
}
