/*
 * The recorder's invariants, and the order of its locks.
 *
 *  1. The enqueue path takes no lock, allocates nothing and makes no system call. Rare slow paths
 *     may: a new name or stack, the next chunk, a deeper backlog, a longer wait list, waking
 *     the collector's thread.
 *  2. No lock is held across a call of the driver, which may block or call back into the program.
 *  3. The recorder never waits for a command, and never flushes or finishes a queue unasked.
 *  4. When a call of the program returns having learnt that a command has ended, that command's
 *     times are in the pool, and so are those of all that it waited for.
 *  5. Once a recording has begun, the recorder opens no file and starts no thread or process. It
 *     makes no system call but futex and those of malloc, except under --stacks.
 *  6. A stream has one writer at a time, and a record is published with one store.
 *
 * Locks are taken from the top of this list down. Debug builds assert that, and the second rule.
 */
#ifndef RECORD_LOCKS_H
#define RECORD_LOCKS_H

#include "base/lock.h"

enum lock_rank {
    RANK_SESSION,    /* starting and stopping */
    RANK_CALLS,      /* the table of functions beneath */
    RANK_OBJECTS,    /* what each handle is */
    RANK_BACKLOG,    /* the commands that have no outcome yet */
    RANK_OUTCOMES,   /* their stream */
    RANK_LIVE,       /* the live profile */
    RANK_DICTIONARY, /* names, and their stream */
    RANK_THREADS,    /* the list of threads' states */
    RANK_FILE,       /* the pool */
};

#endif
