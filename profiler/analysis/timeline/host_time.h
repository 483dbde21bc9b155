/* What the host's threads did while a device idled, from their samples. */
#ifndef ANALYSIS_TIMELINE_HOST_TIME_H
#define ANALYSIS_TIMELINE_HOST_TIME_H

#include "profiler/analysis/analysis.h"
#include "profiler/analysis/tables/stacks.h"

/* Lasts for the step. */
struct host_time {
    const struct graph *graph;
    struct gaps gaps;
    const struct stage *stages; /* for each of the trace's stacks */
    /* For each of the gaps: how long its thread neither slept nor was stopped, and how
     * long it did not run at all. Where there are no samples, it ran. */
    int64_t *working_ns, *off_ns;
    int64_t *collecting_ns;    /* the recorder's part, which is in neither */
    bool estimated;            /* some sleeps are known from the writer's looks alone */
    struct host_pieces pieces; /* they outlast the step */
};

struct host_time measure_host_time(struct scratch *scratch, const struct graph *graph,
                                   struct gaps gaps);

/*
 * Sums the pieces of the chosen gaps by function; where `chosen` is NULL, of all gaps of the steady
 * state's device.
 */
struct host_functions sum_host_functions(struct scratch *scratch, const struct host_time *host,
                                         const bool *chosen, const struct steady_state *steady);

void sort_host_functions(struct host_functions *functions);

/* The same for the time of one row. Equal strings must have equal pointers. */
uint64_t host_function_key(const char *name, const struct source_place *source);

/* "in decode", or for a script's top level "at app.py:12". */
const char *say_in_function(struct scratch *scratch, const struct host_function *function);

static inline struct source_place source_of(const struct trace_location *location)
{
    return location ? (struct source_place){location->file, location->function, location->line}
                    : (struct source_place){0};
}

#endif
