/* Accounts for all the wall time of each device, and for each command's wait before it ran. */
#ifndef ANALYSIS_TIMELINE_IDLE_H
#define ANALYSIS_TIMELINE_IDLE_H

#include "profiler/analysis/tables/devices.h"

struct timeline;

/* The union of some commands' running times. They come in order of start. */
struct cover {
    int64_t length, end;
    int64_t sum;   /* of the running times, overlap and all */
    uint32_t last; /* the command that ends at `end` */
};

struct coverage {
    struct cover any, kernels, transfers;
};

/* Shorter gaps are the ordinary cost of enqueueing. */
enum { SHORTEST_GAP_NS = 50000 };

/* A stretch in which a device idled while the host was in no OpenCL call. */
struct gap {
    uint32_t device, thread;
    int64_t from, to;
    uint32_t before, after; /* the commands around it; TRACE_NONE at the start or the end */
};

struct gaps {
    struct gap *at; /* by device, then in order of time */
    size_t count, capacity;
};

/* One site's time from queued to start. */
struct site_wait {
    int64_t behind_ns, latency_ns, first_launch_ns;
};

struct sweep_result {
    struct device *devices;  /* the analysis's, with their times */
    struct coverage *usages; /* for each of the trace's devices; zero without a timeline */
    struct site_wait *site_waits;
    int64_t *compiling_ns; /* for each process: how long devices idled for its first launches */
    struct gaps gaps;
    /* For each command, the graph's predecessor, or the command that left the device no room for
     * it. It lasts for the step. */
    uint32_t *predecessors;
    /* Likewise, until when another process's command left it no room, or 0. NULL for one process.
     */
    int64_t *kept_out_until;
};

struct sweep_result sweep_devices(struct scratch *scratch, const struct timeline *timeline);

#endif
