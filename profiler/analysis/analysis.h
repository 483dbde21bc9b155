/*
 * What a recording means: the model that every report, export and comparison is drawn from.
 *
 * Times are nanoseconds on the trace's host clock. Tables refer to each other by index, with
 * TRACE_NONE for "none". Strings belong to the trace and may hold any bytes, sentences included,
 * since those quote the program's names.
 */
#ifndef ANALYSIS_ANALYSIS_H
#define ANALYSIS_ANALYSIS_H

#include "base/map.h"
#include "profiler/analysis/clocks/clocks.h"
#include "profiler/analysis/clocks/driver_times.h"
#include "profiler/analysis/findings/finding.h"
#include "profiler/analysis/frames/frames.h"
#include "profiler/analysis/graph/graph.h"
#include "profiler/analysis/memory/memory.h"
#include "profiler/analysis/summary/summary.h"
#include "profiler/analysis/tables/host_calls.h"
#include "profiler/analysis/tables/launches.h"
#include "profiler/analysis/timeline/critical_path.h"
#include "profiler/analysis/timeline/host_pieces.h"
#include "profiler/analysis/timeline/idle.h"
#include "profiler/reader/trace.h"

/* The notes that the program made under one name, such as a rule's firings. */
struct mark_summary {
    const char *name;
    uint64_t count;
    int64_t first, last;
    uint32_t first_frame, last_frame;
    double last_value;
};

struct mark_summaries {
    struct mark_summary *at;
    size_t count, capacity;
};

/* Sentences on how to read or improve this recording. */
struct notes {
    const char **at;
    size_t count, capacity;
};

/* A long run's frames. The steady ones of all its windows make the spreads. */
struct frames_in_all {
    size_t count, first_typical; /* the number in the run of the typical window's frame 0 */
    uint32_t slowest;
    struct spread wall, device;
};

struct analysis {
    /*
     * The analysis owns the trace, and has changed it: commands with impossible times are
     * STATE_UNTIMED, and a timed command has enqueued <= queued <= submit <= start <= end <=
     * wall_ns, with its durations as the driver gave them. A tracked event's `enqueued` has moved
     * back to its `queued`. Spans too deep to have a region are gone. `trace->warnings` holds all
     * the warnings.
     */
    struct trace *trace;
    /*
     * It covers `trace->wall_ns` from `start_ns` on. A window's commands may have been enqueued
     * before that and end after it. Idle time is accounted for until `until_ns` after the start,
     * where the next window of a long run takes over.
     */
    int64_t start_ns, until_ns;
    /*
     * NULL unless this sums up a long run. That has no commands, no graph and no frames, and its
     * percentiles are approximate; this is the whole analysis of one of its windows.
     */
    struct analysis *typical;
    struct frames_in_all frames_in_all;
    const char *verdict; /* where the time goes, in a sentence or two; "" if nothing was timed */
    struct summary summary;
    bool estimated; /* some commands were skipped */
    /* NULL where there is a timeline. Else why idle causes, the critical path and so on are not. */
    const char *no_timeline;
    /* Idle causes, the critical path and the findings are there all the same, as estimates. */
    bool reconstructed;
    bool median_run; /* of `trace->repeat_count` */
    uint32_t focus;  /* the process that frames and the critical path describe, or TRACE_NONE */
    uint32_t host_count;
    int64_t overhead_ns;   /* an estimate of what recording added to the run, */
    double overhead_share; /* and that as a fraction of the time recorded */

    struct labels labels;
    struct regions regions;
    struct devices devices;
    struct host_call_table host_calls;
    struct place *places;   /* for each site */
    uint32_t *span_regions; /* for each of the trace's regions, ours */
    uint32_t *call_regions; /* for each of the trace's calls */
    bool *critical;         /* for each command; NULL without a timeline */
    struct critical_path path;
    struct host_path host_path;
    struct program_uses programs;
    struct memory memory;
    unsigned lacks; /* enum trace_fact bits: what some process with commands lacks */
    struct frames frames;
    struct ranks ranks;
    int32_t straggler; /* the rank with the most device time, or -1 */
    struct mark_summaries marks;
    struct findings findings; /* largest saving first */
    struct notes notes;

    /* What later steps read of earlier ones. Each type's header tells more. */
    const struct carry *carry; /* only while it is made, as are the next two */
    const struct totals *totals;
    struct map launched;
    struct driver_faults driver_faults;
    struct clock_faults clock_faults;
    struct graph *graph;
    struct tally *tallies; /* for each site */
    const struct guesses *guesses;
    struct cells *cells;
    struct host_lanes *lanes;
    struct process_facts *processes;
    struct blind_spots *blind_spots;
    struct coverage *usages;
    struct gaps gaps;
    struct host_pieces host_pieces;

    struct block *blocks, *totals_blocks; /* all its memory, but the trace and the graph */
};

/* From this share of the time on, recording distorts what it measures. */
#define HEAVY_OVERHEAD 0.05

/* This many commands take up to about 200 MiB to analyse. */
enum { WINDOW_COMMANDS = 1000000 };

struct analysis_options {
    const char *const *regions; /* each is NAME=GLOB */
    size_t region_count;
    const char *frame_at;
    bool totals_only; /* stop at regions, rows and devices' busy time */
    /* For analysis_load. Without `one_repeat`, it takes the repeat with the median device time. */
    bool one_repeat;
    /* Its window has the commands that start in it, and its `progress` also follows the analysis.
     */
    struct trace_options read;
    bool from_zero; /* times count from the window's start, and not from the run's */
    /* Where not 0, a recording with more commands than about this many is a long run. */
    size_t window_commands;
};

/*
 * Reads a recording, names its stacks and analyses it. `options` may be NULL. Returns NULL with one
 * line in `error`.
 */
struct analysis *analysis_load(const char *path, const struct analysis_options *options,
                               struct trace_error *error);

/* The same for a trace in memory, which it takes over even when it fails. */
struct analysis *analysis_new(struct trace *trace, const struct analysis_options *options,
                              struct trace_error *error);

void analysis_free(struct analysis *analysis);

static inline const struct place *analysis_place(const struct analysis *analysis, size_t command)
{
    return &analysis->places[analysis->trace->commands.at[command].site];
}

static inline bool has_idle_causes(const struct analysis *analysis)
{
    return !analysis->no_timeline || analysis->reconstructed;
}

/* False for a program that recorded itself, whose device may be busy when no command is seen. */
static inline bool sees_all_commands(const struct analysis *analysis)
{
    return analysis->focus == TRACE_NONE || analysis->trace->processes.at[analysis->focus].wrapped;
}

/* A command's frame, or TRACE_NONE. Takes logarithmic time. */
uint32_t analysis_frame(const struct analysis *analysis, size_t command);

/* "kernel", "transfer" or "other". */
const char *kind_name(enum trace_kind kind);

/* "to device", "to host", "on device", "mapping" or "". */
const char *direction_name(enum trace_direction direction);

/* "wait", "build", "allocate", "release", "setup" or "audit". */
const char *call_kind_name(enum trace_call_type type);

#endif
