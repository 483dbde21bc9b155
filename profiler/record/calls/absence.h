/*
 * What a thread does while it stays away from OpenCL: how long it did not run, and under --stacks
 * where it ran. That is looked into only after long absences and long waits, beside which it costs
 * next to nothing.
 */
#ifndef RECORD_CALLS_ABSENCE_H
#define RECORD_CALLS_ABSENCE_H

#include "profiler/format/ops.h"
#include "profiler/record/calls/thread.h"

/* For a new recording, before the program can have confined itself. */
void absence_prepare(void);

/* For the states of a thread that ends. */
void absence_retire(struct thread *thread);

void absence_forget_in_child(void);

void absence_write(struct thread *thread);
void absence_read_clocks(struct thread *thread);

/* The recorder has just taken this long to collect, which must not pass for the program's work. */
void absence_own_up(uint64_t ns);

/* At the start of a call. */
static inline void absence_end(struct thread *thread)
{
    const struct absence *absence = &thread->calls.absence;
    if (thread->now - absence->left_ns >= LONG_ABSENCE_NS || absence->sampled)
        absence_write(thread);
}

/* At the end of a call, in which the thread may have slept for `waited_ns`. */
static inline void absence_begin(struct thread *thread, uint64_t now, uint64_t waited_ns)
{
    struct absence *absence = &thread->calls.absence;
    absence->left_ns = now > thread->now ? now : thread->now;
    if ((absence->waited_ns += waited_ns) >= LONG_ABSENCE_NS)
        absence_read_clocks(thread);
}

#endif
