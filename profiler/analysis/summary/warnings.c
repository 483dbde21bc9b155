/* Warns of data that is missing or cannot be trusted. */
#include "profiler/analysis/summary/notes.h"
#include "profiler/analysis/support/lookup.h"
#include "profiler/analysis/support/scratch.h"
#include "profiler/analysis/tables/tally.h"

#include <string.h>

enum { MAX_NAMED = 8 };
#define LEFT_OUT "Such commands are counted, but their time is in no figure."

static void warn_of_nothing(struct scratch *scratch)
{
    struct trace *trace = scratch->trace;
    bool paused = false, wrapped = false;
    for (size_t i = 0; i < trace->warnings.count; i++)
        if (!strcmp(trace->warnings.at[i].id, "still-running") ||
            !strcmp(trace->warnings.at[i].id, "process-missing"))
            return;
    for (size_t i = 0; i < trace->marks.count; i++)
        paused |= trace->marks.at[i].type == MARK_PAUSE;
    for (size_t i = 0; i < trace->processes.count; i++)
        wrapped |= trace->processes.at[i].wrapped;
    bool running = false, built = false;
    for (size_t i = 0; i < trace->processes.count; i++)
        running |= trace->processes.at[i].ending == STILL_RUNNING;
    for (size_t i = 0; i < trace->calls.count; i++)
        built |= trace->calls.at[i].type == CALL_BUILD;
    const char *reason;
    if (running && !paused)
        reason = built ? "The program is running and has not launched yet. It has begun to build."
                       : "The program is running and has not launched yet.";
    else if (trace->failed_builds.count)
        reason = "A build failed, which is the likely reason.";
    else if (trace->refused.count)
        reason = "Every enqueue call returned an error.";
    else if (paused)
        reason = "Recording was paused, and the program enqueued nothing while it was on.";
    else if (built)
        reason =
            "The program found a device and built for it, but ended before it enqueued anything.";
    else if (wrapped)
        reason =
            "The program loaded OpenCL but enqueued nothing. Most likely it found no device that "
            "it wanted (see `oclap devices`), fell back to the processor, or stopped early.";
    else if (trace->processes.count && !trace->runs.count)
        reason = "A program that records itself sees only the commands of liboclap and the events "
                 "that it gives to oclap_track. To see raw OpenCL calls, run it under `oclap run`.";
    else
        reason = "No process was seen to use OpenCL. The likely reasons: the program does not use "
                 "OpenCL, or not with these arguments; it found no driver (see `oclap devices`); "
                 "a script unsets LD_PRELOAD; it links its loader statically; or it clears its "
                 "environment, is set-uid, or does its work in a container or a server.";
    trace_warn(trace, "nothing-recorded", "No OpenCL command was recorded. %s", reason);
}

static void warn_of_commands(struct scratch *scratch, const struct analysis *analysis)
{
    struct trace *trace = scratch->trace;
    uint64_t untimed = 0, replays = 0, unfinished = 0;
    for (size_t i = 0; i < trace->sites.count; i++) {
        const struct trace_site *site = &trace->sites.at[i];
        if (trace->processes.at[process_of(trace, site)].ending != STILL_RUNNING)
            unfinished += analysis->tallies[i].counts.unfinished;
        if (site->op == OP_COMMAND_BUFFER)
            replays += analysis->tallies[i].counts.untimed;
        if (kind_of(site) != KIND_OTHER)
            untimed += analysis->tallies[i].counts.untimed;
    }
    if (analysis->clock_faults.impossible)
        trace_warn(trace, "bad-timestamps",
                   "The driver of %.200s gave impossible timestamps for %s command%s. " LEFT_OUT,
                   analysis->clock_faults.culprit ? analysis->clock_faults.culprit
                                                  : "more than one device",
                   show_count(analysis->clock_faults.impossible).text,
                   plural(analysis->clock_faults.impossible));
    if ((untimed -=
         analysis->clock_faults.impossible + driver_fault_count(&analysis->driver_faults)))
        trace_warn(trace, "no-timestamps",
                   "The driver gave no timestamps for %s command%s, as it does on a queue made "
                   "without CL_QUEUE_PROFILING_ENABLE. " LEFT_OUT,
                   show_count(untimed).text, plural(untimed));
    if (replays)
        trace_warn(trace, "no-timestamps",
                   "The driver gave no usable timestamps for %s replay%s of command buffers, so "
                   "what the device did during them is unknown. " LEFT_OUT,
                   show_count(replays).text, plural(replays));
    if (unfinished)
        trace_warn(trace, "unfinished",
                   "%s command%s had not been seen to finish when recording ended. " LEFT_OUT,
                   show_count(unfinished).text, plural(unfinished));
}

/* A program that starts its own recording may end regions that it began before. */
static void warn_of_regions(struct scratch *scratch)
{
    struct trace *trace = scratch->trace;
    uint64_t unended = 0, strays = 0;
    const char *example = "";
    for (size_t i = 0; i < trace->processes.count; i++) {
        const struct trace_process *process = &trace->processes.at[i];
        if (process->ending != ENDED_CLEANLY || process->cut_short)
            continue;
        if (process->unended_regions && !unended)
            example = trace->regions.at[process->unended_region].name;
        unended += process->unended_regions;
        strays += process->run == TRACE_NONE ? 0 : process->stray_ends;
    }
    if (unended)
        trace_warn(
            trace, "unbalanced-regions",
            "%s region%s left open, such as %.200s, so later commands may be in the wrong one. End "
            "each region on the thread that began it, before a fibre or a coroutine switches.",
            show_count(unended).text, unended > 1 ? "s were" : " was", example);
    if (strays)
        trace_warn(
            trace, "unbalanced-regions",
            "A region was ended with none open, %s time%s. So one was ended twice, and the region "
            "around it lost its later commands.",
            show_count(strays).text, plural(strays));
}

static const char *death(struct scratch *scratch, const struct rank *rank)
{
    if (rank->status < 0)
        return " (it never reported its end)";
    return rank->status > 128 ? say(scratch, " (signal %d)", rank->status - 128)
                              : say(scratch, " (exit status %d)", rank->status);
}

static void warn_of_ranks(struct scratch *scratch, const struct analysis *analysis,
                          enum rank_state state, const char *id, const char *fate)
{
    const char *list = "";
    size_t count = 0;
    for (size_t i = 0; i < analysis->ranks.count; i++) {
        const struct rank *rank = &analysis->ranks.at[i];
        if (rank->state == state && count++ < MAX_NAMED)
            list = say(scratch, "%s%srank %d%s", list, *list ? ", " : "", rank->rank,
                       state == RANK_DIED ? death(scratch, rank) : "");
    }
    if (count > MAX_NAMED)
        list = say(scratch, "%s and %s more", list, show_count(count - MAX_NAMED).text);
    if (count)
        trace_warn(scratch->trace, id, "%s: %s.", fate, list);
}

void raise_warnings(struct scratch *scratch, const struct analysis *analysis)
{
    bool none = !analysis->regions.at[ROOT].counts.count;
    if (none && analysis->trace->partial)
        trace_warn(scratch->trace, "nothing-recorded", "No command starts in this window.");
    else if (none)
        warn_of_nothing(scratch);
    warn_of_commands(scratch, analysis);
    warn_of_regions(scratch);
    warn_of_ranks(scratch, analysis, RANK_DIED, "rank-died",
                  "Died or failed, and shown as far as recorded");
    warn_of_ranks(scratch, analysis, RANK_MISSING, "rank-missing",
                  "Not in the recording (copy each node's files into this folder)");
}
