/* Sums up the program's marks, and writes notes for the reader. */
#include "profiler/analysis/summary/notes.h"
#include "base/status.h"
#include "profiler/analysis/support/lookup.h"
#include "profiler/analysis/support/scratch.h"

static uint32_t frame_at_time(const struct analysis *analysis, const struct trace_mark *mark)
{
    const struct frames *frames = &analysis->frames;
    size_t low = 0, high = frames->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (frames->at[middle].end >= mark->time)
            high = middle;
        else
            low = middle + 1;
    }
    bool ours = analysis->trace->threads.at[mark->thread].process == analysis->focus;
    return ours && low < frames->count && (low || frames->at[0].start <= mark->time) ? low
                                                                                     : TRACE_NONE;
}

struct mark_summaries sum_marks(struct scratch *scratch, const struct analysis *analysis)
{
    struct mark_summaries marks = {0};
    struct map *numbers = scratch_map(scratch);
    for (size_t i = 0; i < scratch->trace->marks.count; i++) {
        const struct trace_mark *mark = &scratch->trace->marks.at[i];
        if (mark->type != MARK_NOTE)
            continue;
        uint32_t number = scratch_number(scratch, numbers, (uintptr_t)mark->name);
        if (number >= marks.count)
            *ADD(scratch, marks) = (struct mark_summary){.name = mark->name, .first = INT64_MAX};
        struct mark_summary *summary = &marks.at[number];
        summary->count++;
        if (mark->time < summary->first) {
            summary->first = mark->time;
            summary->first_frame = frame_at_time(analysis, mark);
        }
        if (mark->time >= summary->last) {
            summary->last = mark->time;
            summary->last_frame = frame_at_time(analysis, mark);
            summary->last_value = mark->value;
        }
    }
    return marks;
}

/* A program that records itself adds to its folder. Its children and ranks overlap it in time. */
static size_t count_own_runs(const struct trace *trace)
{
    size_t count = 0;
    int64_t end = -1;
    for (size_t i = 0; i < trace->processes.count; i++) {
        const struct trace_process *process = &trace->processes.at[i];
        if (process->run != TRACE_NONE || process->wrapped)
            continue;
        count += process->start > end && (!i || process->pid != process[-1].pid);
        end = most(end, process->end);
    }
    return count;
}

static const char *say_first(struct scratch *scratch, const struct trace_failures *failures)
{
    const char *status = status_name(failures->first_status);
    return say(scratch, "%s %.200s, with %s.", failures->count > 1 ? ". The first was" : ":",
               failures->first_name,
               status ? status : say(scratch, "status %d", failures->first_status));
}

/* A program that ignores these errors does less work than it seems to. */
static void note_failures(struct scratch *scratch)
{
    const struct trace_failures *builds = &scratch->trace->failed_builds,
                                *calls = &scratch->trace->refused;
    if (builds->count)
        NOTE(scratch, "%s build%s failed%s", show_count(builds->count).text, plural(builds->count),
             say_first(scratch, builds));
    if (calls->count)
        NOTE(scratch, "%s enqueue call%s returned an error and %s in no figure%s",
             show_count(calls->count).text, plural(calls->count), calls->count > 1 ? "are" : "is",
             say_first(scratch, calls));
}

static size_t count_kernels(const struct analysis *analysis)
{
    size_t count = 0;
    for (size_t i = 0; i < analysis->labels.count; i++)
        count += analysis->labels.at[i].kind == KIND_KERNEL;
    return count;
}

void add_notes(struct scratch *scratch, const struct analysis *analysis)
{
    const struct trace *trace = scratch->trace;
    bool running = false;
    for (size_t i = 0; i < trace->processes.count; i++)
        running |= trace->processes.at[i].ending == STILL_RUNNING;
    if (running)
        NOTE(scratch, "The recording is still being written.");
    note_failures(scratch);
    size_t runs = analysis->ranks.count > 1 ? 0 : count_own_runs(trace);
    if (runs > 1)
        NOTE(scratch,
             "This adds up %s runs that recorded into one folder, and the time between them counts "
             "as idle. To see one, report its .events file, or give each its own OCLAP_OUTPUT.",
             show_count(runs).text);
    if (analysis->host_count > 1)
        NOTE(scratch,
             "The %s hosts are aligned by wall clock, so times compare across them only as well as "
             "their clocks agree.",
             show_count(analysis->host_count).text);
    if (analysis->reconstructed)
        NOTE(scratch,
             "Idle causes, the critical path and the findings are estimates: commands that were "
             "not timed are placed by the host's calls and by the times of their like.");
    else if (analysis->estimated)
        NOTE(scratch,
             "Idle causes, the critical path, frames' device times and the findings that rest "
             "on them are unavailable: they need every timestamp. Record without --overhead "
             "to get them.");
    if (analysis->focus == TRACE_NONE)
        return;
    const struct trace_process *focus = &trace->processes.at[analysis->focus];
    if (!focus->wrapped)
        NOTE(
            scratch,
            "The program recorded itself, so only the commands of liboclap and oclap_track are "
            "here. Raw OpenCL calls, also those of cl::CommandQueue and CLBlast, need `oclap run`; "
            "the device may have run theirs at any other time. A wait by polling or in a callback "
            "counts as host work.");
    if (focus->stacks && focus->why_no_samples)
        NOTE(scratch, "The host's threads were not sampled: %s.", focus->why_no_samples);
    if (analysis->regions.count == 1 && !focus->stacks && count_kernels(analysis) > 3 &&
        analysis->summary.next != NEXT_STACKS)
        NOTE(scratch,
             "To see time by stage, record with `oclap run --stacks`, or group kernels with "
             "`oclap report --region NAME=GLOB`.");
}
