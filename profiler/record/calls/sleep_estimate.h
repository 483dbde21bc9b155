/* How much of its time away from OpenCL a thread slept, going by the writer's looks alone. */
#ifndef RECORD_CALLS_SLEEP_ESTIMATE_H
#define RECORD_CALLS_SLEEP_ESTIMATE_H

#include "profiler/format/pool.h"

enum { ABSENCE_LENGTHS = 16 };

/* One thread's recent absences that a look fell into, by their length. */
struct sleep_history {
    struct sleep_share {
        uint16_t asleep, count; /* the first in parts of 1,024 */
    } by_length[ABSENCE_LENGTHS];
};

/* `counted_ns` is how far the thread's times asleep, in I/O and stopped have grown meanwhile. */
uint64_t sleep_estimate(struct sleep_history *history, const struct watched_thread *watched,
                        uint64_t from_ns, uint64_t to_ns, uint64_t counted_ns);

#endif
