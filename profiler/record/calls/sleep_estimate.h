/* How much of its time away from OpenCL a thread slept, going by the writer's looks alone. */
#ifndef RECORD_CALLS_SLEEP_ESTIMATE_H
#define RECORD_CALLS_SLEEP_ESTIMATE_H

#include "profiler/format/pool.h"

enum { PLACE_SETS = 32, PLACE_WAYS = 4 };

/*
 * One thread's recent absences that a look fell into. They have one place if they are about as
 * long, follow the same kind of command, and are as many absences behind it.
 */
struct sleep_history {
    struct sleep_share {
        uint32_t tag;
        uint16_t count, awake_count; /* the second stops at 2 */
        float asleep, weight;
    } places[PLACE_SETS][PLACE_WAYS];
    uint64_t command;
    unsigned since_command;
};

struct absence_facts {
    uint64_t from_ns, to_ns;
    uint64_t awake_at_ns, asleep_at_ns; /* the last looks that found the thread so */
    uint64_t counted_ns;                /* what looks have counted as not awake meanwhile */
    uint64_t looked_ns;         /* the same with awake; 0 where earlier calls have a part in it */
    uint64_t command, op, name; /* the thread's last */
};

/* False where the looks have yet to tell anything of that place. */
bool sleep_estimate(struct sleep_history *history, const struct absence_facts *facts,
                    uint64_t *slept_ns);

#endif
