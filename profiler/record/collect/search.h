/* Asks the driver about commands of the backlog, writes their outcomes and releases their events.
 */
#ifndef RECORD_SEARCH_H
#define RECORD_SEARCH_H

#include "profiler/record/collect/backlog.h"

/* How much of a lane to ask about: a bounded part, all that may end in any order, or all. */
enum depth { SEARCH_QUICKLY, SEARCH_UNORDERED, SEARCH_ALL };

struct search {
    bool ask_status;   /* also finds commands that end without times, but can flush a queue */
    bool keep_events;  /* leaves their release to search_release_kept */
    bool one_by_one;   /* a question may block, so nothing else waits in this thread's hands */
    bool gives_way;    /* leaves a lane to any other thread that comes to it */
    bool missed_waits; /* a command that is not in the backlog has ended, and so may any that is */
    size_t settled;
};

/* These need the backlog's lock, and let go of it while they are in the driver. */

/* Settles the commands that are known to have ended: this lane's if there is one, and all owed. */
void search_ended(struct search *search, struct lane *lane);

/* Looks for commands that have ended unseen. An in-order lane costs one question in vain. */
void search_lane(struct search *search, struct lane *lane, enum depth depth);

void search_flush(struct lane *lane);

/* Lets go of a lane's commands up to a moment, with no outcome. */
void search_abandon(struct lane *lane, uint64_t until_ns);

/* These must be called without the lock. */

void search_release_kept(void);

/* How many events of settled commands are still to be released. */
size_t search_lingering(void);

/* Waits for at most `ms` until there are none. */
void search_await_releases(unsigned ms);

void search_forget_in_child(void);

#endif
