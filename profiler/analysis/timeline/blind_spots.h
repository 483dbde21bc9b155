/* When the recording cannot tell whether a device was busy. That time is unknown, and never idle.
 */
#ifndef ANALYSIS_TIMELINE_BLIND_SPOTS_H
#define ANALYSIS_TIMELINE_BLIND_SPOTS_H

#include "profiler/analysis/support/arithmetic.h"
#include "profiler/analysis/support/lanes.h"

struct timeline;

struct blind_spots {
    struct lane paused; /* one of the device's processes was */
    struct lane
        unknown; /* it may have run commands that have no times, or that were not recorded */
};

/*
 * Where not all of a process's calls were seen, a long wait in which no recorded command runs is
 * most likely for one that was not recorded.
 */
static inline bool hides_commands(const struct trace *trace, uint32_t process, int64_t wait_ns)
{
    return wait_ns >= MS && !trace->processes.at[process].wrapped;
}

/* One for each of the analysis's devices. */
struct blind_spots *find_blind_spots(struct scratch *scratch, const struct timeline *timeline);

#endif
