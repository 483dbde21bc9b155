/*
 * The commands that have no outcome yet, in a lane for each queue, and what is known of their ends.
 * Nothing here calls the driver.
 */
#ifndef RECORD_BACKLOG_H
#define RECORD_BACKLOG_H

#include "profiler/record/collect/pending.h"

TAILQ_HEAD(pendings, pending);

struct lane {
    struct pendings waiting; /* oldest first */
    struct pendings ended;   /* a wait has shown that these are over */
    struct pending *cursor;  /* where the search of an out-of-order queue goes on, or NULL */
    cl_command_queue queue;
    cl_event barrier; /* the latest, on an out-of-order queue */
    size_t count;
    unsigned users; /* threads that have let go of the lock, and will come back to this lane */
    bool owed;
    struct lane *next, *next_owed;

    /* For the collector's thread. */
    size_t arrivals;
    uint64_t ask_at_ns, stuck_since_ns;
};

/* These two take no lock. */
void backlog_submit(struct pending *pending);
bool backlog_any_arrived(void);

/* False in a signal handler that has come here from under the lock. */
bool backlog_lock(void);
void backlog_unlock(void);
void backlog_forget_in_child(void);

/* ---- The rest needs the lock ---- */

/* Moves new commands into their lanes, drops lanes that are empty, and returns the first. */
struct lane *backlog_lanes(void);

/* The latest command with this event, or NULL. */
struct pending *backlog_find(cl_event event);

/* Notes that a queue's commands up to a moment have ended. Returns their lane, if there is one. */
struct lane *backlog_queue_ended(cl_command_queue queue, uint64_t until_ns);

/* Notes that a command has ended, with those before it that this implies, and owes its lane. */
void backlog_ended(struct pending *pending);

/* Takes that back, where the driver disagrees. Threads that share a queue submit in any order. */
void backlog_not_ended(struct pending *pending);

/* A lane with ended commands that any thread which has waited must help to settle, or NULL. */
void backlog_owe(struct lane *lane);
struct lane *backlog_owed(void);

/* Takes a command out of its lane. If it has ended, so has what it waited for. */
void backlog_remove(struct pending *pending, bool has_ended);

uint64_t backlog_first_frame(uint64_t at_most);

#endif
