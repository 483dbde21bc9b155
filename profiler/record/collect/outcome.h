/* The stream of outcomes: how each command ended, what recording cost, and the recording's end. */
#ifndef RECORD_OUTCOME_H
#define RECORD_OUTCOME_H

#include "profiler/record/collect/pending.h"

/* Generation 0 writes nothing. */
void outcome_restart(unsigned generation);

struct outcome {
    struct pending *pending;
    cl_ulong times[4];
    cl_int status;
    bool ended, wanted, timed; /* each means something only with the one before it */
};

/*
 * Asks the driver how `outcome->pending` ended, and returns `ended`. Without `ask_status`, a
 * command that has no times counts as unfinished.
 */
bool outcome_read(struct outcome *outcome, bool ask_status);

/* Writes those that have ended. */
void outcome_write(const struct outcome *outcomes, size_t count);

/* Counts the commands settled so far. */
uint64_t outcome_count(void);

/* As on a queue without profiling, where only their status shows that commands have ended. */
bool outcome_last_was_untimed(void);

void outcome_write_cost(uint64_t now);
void outcome_write_cost_if_due(uint64_t now);

/* `held` has the references that the program holds to each kind of object, or is NULL. */
void outcome_write_end(const int64_t *held, size_t kinds);
void outcome_forget_in_child(void);

#endif
