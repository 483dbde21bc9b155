/*
 * Launches that the check looks into. It takes a snapshot of each, and repeats the launch on copies
 * of its memory to learn what the results depend on.
 */
#ifndef PROBE_CHECK_INSPECT_H
#define PROBE_CHECK_INSPECT_H

#include "base/map.h"
#include "profiler/probe/check/usage.h"

/* A snapshot's state. */
struct inspection {
    struct object object;
    struct program *program; /* retained */
    struct side *side;
    const struct place *place;
    struct clock awaited;
    bool ended, for_simulator, repeats, charged, contested;
    bool too_early;   /* for a write that races with it, or that a map still holds back */
    uint64_t wall_ns; /* of the real launch, or 0 */
};

static inline struct inspection *inspection_of(const struct snapshot *snapshot)
{
    return (struct inspection *)snapshot->state;
}

/* A function's state. It needs the lock. */
struct history {
    uint64_t launches, cost_ns;
    struct map shapes, values;
    unsigned new_values, wanted, granted; /* the last two count launches for evidence of races */
    uint64_t due;                         /* the launch from which it may use the budget again */
    uint64_t outputs;                     /* a bit for each argument that it has filled unread */
    uint64_t changed;                     /* and for each that it has been seen to change */
    bool reads_unwritten;
};

/* ---- budget.c: all but each kernel's first launches get a share of the program's time ---- */

bool budget_allows(uint64_t cost_ns);
void budget_charge(uint64_t since_ns);

/* This thread's stack, or NULL where it cannot be afforded. */
const struct place *budget_place(void);

/* ---- launch.c ---- */

extern bool finds_non_finite;

cl_int check_launch(const struct launch *launch);

/* What it cost to look into a launch, for the choice of the next. */
void launch_examined(const struct snapshot *snapshot, uint64_t since_ns);

/* A wait failed. On a GPU that is all that shows of a crash in a launch that was not looked into.
 */
void launch_failure_seen(const char *call, cl_int status);

/* Has a kernel's next launches looked into, since one that was not may have raced. */
void launch_want(const struct function *function);

/* ---- jobs.c: work that waits for snapshots to end, and runs without the lock ---- */

/* Two commands on the same memory in no fixed order, or a map and a launch during it. */
struct pair {
    struct use_of {
        struct command *command;
        const struct access *access;
        struct snapshot *snapshot; /* of a launch, where there is one */
    } earlier, later;
    bool mapped;
};

void jobs_add_examination(struct snapshot *snapshot);
void jobs_add_pair(struct command *earlier, const struct access *earlier_access,
                   struct command *later, const struct access *later_access, bool mapped);
bool jobs_are_many(void);
void jobs_run(void);

/* ---- examine.c, numbers.c and pair.c ---- */

/* Keeps of a snapshot's unwritten bytes those that hold the poison. */
void examine_unwritten(struct snapshot *snapshot);
void examine(struct snapshot *snapshot);
void examine_numbers(const struct snapshot *snapshot);
void judge(const struct pair *pair);

/* The argument whose memory holds that byte of a region, or else any of that region's. */
int argument_at(const struct snapshot *snapshot, size_t region, size_t offset);

/* ---- check.c ---- */

/* Makes sure that the last checks run as the process ends, while the driver still works. */
void check_at_exit(void);

#endif
