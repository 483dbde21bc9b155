/* Takes a recording into a comparison, run by run: its times, its failures and what it lacks. */
#include "base/hash.h"
#include "profiler/analysis/compare/parts.h"
#include "profiler/analysis/support/lanes.h"
#include "profiler/analysis/support/lookup.h"
#include "profiler/analysis/tables/processes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void sample_add(struct trace *store, struct sample *sample, uint32_t run, double ns, double count)
{
    while (sample->runs.count <= run)
        if (!TRACE_ADD(store, sample->counts) || !TRACE_ADD(store, sample->runs))
            return;
    sample->runs.at[run] += ns;
    sample->counts.at[run] += count;
    sample->count += count;
}

static void add(struct comparison *c, struct change *row, enum side side, double ns,
                const struct counts *counts)
{
    struct sample *sample = &row->sides[side];
    sample_add(c->store, sample, c->sides[side].runs, ns, counts ? counts->count : 1);
    if (counts) {
        sample->failed += counts->failed;
        sample->timeless += counts->untimed + counts->unfinished;
    }
}

/* How many of the stretches are open at once, on average, while any is. */
static double concurrency(struct stretch *stretches, size_t count)
{
    double all = 0, any = 0;
    for (size_t i = 0; i < count; i++)
        all += stretches[i].end - stretches[i].start;
    struct lane united = lane_unite(stretches, count);
    for (size_t i = 0; i < united.count; i++)
        any += united.at[i].end - united.at[i].start;
    return any > 0 ? all / any : 1;
}

/*
 * From each process's first command to its last, less what is done only once: first launches and
 * each program's first build, whose length is a matter of the driver's cache. Processes that run
 * side by side share their time.
 */
static double steady_ns(struct comparison *c, enum side side, const struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    struct stretch *spans = calloc(trace->processes.count + 1, sizeof *spans);
    double sum = 0;
    if (!spans) {
        c->store->out_of_memory = true;
        return 0;
    }
    for (size_t p = 0; p < trace->processes.count; p++) {
        const struct trace_process *process = &trace->processes.at[p];
        if (!process->command_count)
            continue;
        const struct trace_command *first = &trace->commands.at[process->first_command];
        int64_t from = first->enqueued, to = first[process->command_count - 1].enqueued;
        int64_t ns = analysis->processes[p].active_ns;
        struct map built = {0};
        for (size_t i = 0; i < process->call_count; i++) {
            const struct trace_call *call = &trace->calls.at[process->first_call + i];
            uint64_t key = call->hash + call->fetches;
            if (call->type != CALL_BUILD || map_get(&built, key))
                continue;
            c->store->out_of_memory |= !map_put(&built, key, true);
            c->sides[side].late_builds += !call->fetches && call->start > from;
            ns -= most(0, least(call->end, to) - most(call->start, from));
        }
        map_free(&built);
        sum += most(0, ns);
        spans[p] = (struct stretch){from, to, TRACE_NONE};
    }
    /* The clocks of a job's hosts need not agree. */
    sum /=
        analysis->ranks.count ? analysis->ranks.count : concurrency(spans, trace->processes.count);
    free(spans);
    return sum;
}

/* The whole run, less all that is a matter of the driver's cache. */
static double uncompiled_ns(const struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    double ns = trace->wall_ns;
    for (size_t i = 0; i < trace->processes.count; i++)
        ns -= analysis->processes[i].span_ns - analysis->processes[i].active_ns;
    for (size_t i = 0; i < trace->calls.count; i++)
        if (trace->calls.at[i].type == CALL_BUILD)
            ns -= trace->calls.at[i].end - trace->calls.at[i].start;
    return ns > 1 ? ns : 1;
}

static bool add_rows(struct comparison *c, enum side side, const struct analysis *analysis,
                     struct row_numbers rows)
{
    if (!line_up(c, analysis, rows))
        return false;
    const struct region *root = &analysis->regions.at[ROOT];
    add(c, &c->wall, side, analysis->trace->wall_ns, NULL);
    add(c, &c->steady, side, steady_ns(c, side, analysis), NULL);
    add(c, &c->uncompiled, side, uncompiled_ns(analysis), NULL);
    add(c, &c->total, side, root->exec_ns, &root->counts);
    for (size_t i = ROOT + 1; i < analysis->regions.count; i++) {
        const struct region *region = &analysis->regions.at[i];
        add(c, &c->regions.at[rows.of_regions[i]], side, region->exec_ns, &region->counts);
    }
    for (const struct row *row = root->rows.at; row < root->rows.at + root->rows.count; row++)
        add(c, &c->commands.at[rows.of_labels[row->label]], side, row->exec.total, &row->counts);
    floors_add(c->store, &c->lineup->floors[side], analysis, c->sides[side].runs, rows);
    return true;
}

/* Inferred frames will not do: a change in the program can change what is inferred. */
static double count_frames(const struct analysis *analysis, const char *frame_at)
{
    const struct trace *trace = analysis->trace;
    const struct region *root = &analysis->regions.at[ROOT];
    double marked = 0, launches = 0;
    for (size_t i = 0; i < trace->marks.count; i++)
        marked += trace->marks.at[i].type == MARK_FRAME;
    for (size_t i = 0; frame_at && i < root->rows.count; i++)
        if (strcmp(analysis->labels.at[root->rows.at[i].label].plain, frame_at) == 0)
            launches += root->rows.at[i].counts.count;
    return marked ? marked : launches;
}

static bool ended_well(const struct trace *trace)
{
    for (size_t i = 0; i < trace->runs.count; i++)
        if (trace->runs.at[i].status != 0)
            return false;
    return trace->runs.count || trace->processes.count;
}

static const char *why_partial(const struct trace *trace)
{
    static const char *const losses[] = {"truncated",       "damaged",       "recording-stopped",
                                         "process-missing", "still-running", "rank-missing"};
    for (size_t i = 0; i < trace->warnings.count; i++)
        for (size_t j = 0; j < sizeof losses / sizeof *losses; j++)
            if (strcmp(trace->warnings.at[i].id, losses[j]) == 0)
                return "lacks part of a run";
    for (size_t i = 0; i < trace->processes.count; i++)
        if (trace->processes.at[i].ending == STILL_RUNNING)
            return "is still being recorded";
    for (size_t i = 0; i < trace->marks.count; i++)
        if (trace->marks.at[i].type == MARK_PAUSE && !trace->marks.at[i].value)
            return "is a window of time";
    return ended_well(trace) ? NULL : "is of a run that failed or did not end";
}

/* Once for each id and side: every repeat tends to have the same. */
static void warn(struct comparison *c, enum side side, const char *id, const char *message)
{
    uint64_t key = hash_bytes(id, strlen(id), side);
    if (!map_get(&c->lineup->warned, key))
        trace_warn(c->store, compare_say(c, "%s", id), "%s: %s", c->sides[side].path, message);
    map_put(&c->lineup->warned, key, true);
}

static void describe_side(struct comparison *c, enum side side, const struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    struct compared *about = &c->sides[side];
    about->estimated |= analysis->estimated;
    about->partial = about->partial ? about->partial : why_partial(trace);
    about->refused += trace->refused.count;
    about->failed_builds += trace->failed_builds.count;
    for (size_t i = 0; i < trace->processes.count; i++)
        about->sudden_endings +=
            trace->processes.at[i].ending == ENDED_SUDDENLY && trace->processes.at[i].command_count;
    if (trace->processes.count) {
        about->stacks = trace->processes.at[0].stacks;
        about->command = about->title = compare_say(c, "%s", trace->processes.at[0].program);
    }
    if (trace->runs.count && !c->in_turns) { /* in turns, each is a shell */
        about->command = compare_say(c, "%s", trace->runs.at[0].command);
        about->title = compare_say(c, "%s", trace->runs.at[0].title);
    }
    if (analysis->devices.count) {
        about->device = compare_say(c, "%s", analysis->devices.at[0].name);
        about->on_processor = is_processor(&trace->devices.at[analysis->devices.at[0].first]);
    }
    for (size_t i = 0; i < trace->warnings.count; i++)
        warn(c, side, trace->warnings.at[i].id, trace->warnings.at[i].message);
    if (trace->refused.count || trace->failed_builds.count ||
        analysis->regions.at[ROOT].counts.failed)
        warn(c, side, "failed-calls",
             "Some commands, enqueue calls or builds failed, so it may have done less work.");
}

static void add_run(struct comparison *c, enum side side, const struct analysis *analysis,
                    const char *frame_at)
{
    uint32_t *rows = calloc(analysis->regions.count + analysis->labels.count, sizeof *rows);
    double *frames = TRACE_ADD(c->store, c->sides[side].frames);
    if (rows && frames &&
        add_rows(c, side, analysis, (struct row_numbers){rows, rows + analysis->regions.count}))
        *frames = count_frames(analysis, frame_at);
    else
        c->store->out_of_memory = true;
    free(rows);
    describe_side(c, side, analysis);
    c->sides[side].runs++;
}

bool compare_add(struct comparison *c, enum side side, const char *path,
                 const struct analysis_options *given, struct trace_error *error)
{
    struct compared *about = &c->sides[side];
    about->path = about->path ? about->path : compare_say(c, "%s", path);
    struct analysis_options options = *given;
    options.totals_only = options.one_repeat = true;
    for (uint32_t repeat = 0, count = 1; repeat < count && !c->store->out_of_memory; repeat++) {
        options.read.repeat = repeat;
        struct analysis *analysis = analysis_load(path, &options, error);
        if (!analysis)
            return false;
        count = analysis->trace->repeat_count;
        bool whole = ended_well(analysis->trace);
        /* A run that was cut short would pass for a quick one. Only the last can have been. */
        bool counts = whole || (repeat + 1 == count && !about->runs);
        if (counts)
            add_run(c, side, analysis, options.frame_at);
        about->failed_runs += !whole;
        if (!whole)
            warn(c, side, "failed-run",
                 counts ? "The command failed or has not ended, so it may have done less work."
                        : "A run that failed or did not end is left out.");
        analysis_free(analysis);
        if (count > COMPARE_MAX_RUNS) {
            snprintf(error->text, sizeof error->text, "%s has more than %d repeats", path,
                     COMPARE_MAX_RUNS);
            return false;
        }
    }
    if (c->store->out_of_memory)
        *error = (struct trace_error){"out of memory"};
    return !c->store->out_of_memory;
}
