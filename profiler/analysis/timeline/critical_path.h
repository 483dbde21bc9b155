/* The chain of commands and host work that sets the length of the focus process. */
#ifndef ANALYSIS_CRITICAL_PATH_H
#define ANALYSIS_CRITICAL_PATH_H

#include "profiler/reader/trace.h"

struct timeline;
struct scratch;
struct sweep_result;

/* The parts add up to `total_ns`. */
struct critical_path {
    int64_t total_ns, kernel_ns, transfer_ns, latency_ns, host_ns, unknown_ns;
    int64_t building_ns, auditing_ns; /* parts of `host_ns` */
    int64_t other_processes_ns;       /* a part of `latency_ns`: they held the device */
    uint64_t commands;
};

/* The stretches that make up `host_ns`, latest first. */
struct host_path {
    struct host_stretch {
        int64_t start, end;
        uint32_t thread;
    } * at;
    size_t count, capacity;
};

struct path_result {
    struct critical_path path;
    struct host_path host;
    bool *critical;   /* for each command */
    int64_t *site_ns; /* for each site, its running time on the path */
};

struct path_result trace_critical_path(struct scratch *scratch, const struct timeline *timeline,
                                       const struct sweep_result *sweep);

#endif
