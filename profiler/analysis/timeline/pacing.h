/* Finds loops that wait to keep a rate. Whatever is saved in a round of those is only waited. */
#ifndef ANALYSIS_TIMELINE_PACING_H
#define ANALYSIS_TIMELINE_PACING_H

#include "profiler/analysis/graph/graph.h"
#include "profiler/analysis/support/scratch.h"

/* Lasts for the step. */
struct pacing {
    bool *on_the_beat; /* for each command, whether its thread slept until it was due; or NULL */
    int64_t period_ns; /* of one such loop, or 0 */
};

struct pacing find_pacing(struct scratch *scratch, const struct graph *graph);

#endif
