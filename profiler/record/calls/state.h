/* What the stand-ins keep for each thread. */
#ifndef RECORD_CALLS_STATE_H
#define RECORD_CALLS_STATE_H

#include "profiler/record/calls/site.h"
#include "profiler/record/calls/sleep_estimate.h"
#include "profiler/record/stacks/samples.h"

/* The questions about events that were answered "not yet", since the thread's last record. */
struct misses {
    uint64_t count, first_ns, last_ns;
    uint64_t after; /* the time of that record */
    uint32_t region, stack;
};

struct absence {
    uint64_t left_ns;   /* when the thread last left the recorder */
    uint64_t waited_ns; /* in calls, since the reading */
    bool sampled;       /* there are samples to write, which took `sampling_ns` */
    uint64_t sampling_ns;
    struct reading reading;
    double io_share;     /* of the last wait that the writer saw */
    unsigned generation; /* that all this belongs to, or 0 */
    int timer_plus_1;
    struct samples *samples;
    struct sleep_history history;
};

struct call_state {
    struct misses misses;
    struct absence absence;
    uint64_t operands[FIELDS_MAX]; /* the present command's, in the places of a record's fields */
    uint64_t stored[FIELDS_MAX];   /* room to work in, since a thread's stack may be small */
    struct site_cache sites;
};

#endif
