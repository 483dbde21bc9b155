/*
 * The memory that a recorded process shares with its writer. Private: it changes with any release.
 *
 * The program fills chunks in the pool, and never touches a file. The writer, a process of its own,
 * copies them to the file in rounds, open chunks included. It outlives the program, so a kill loses
 * nothing; and what becomes of the file, or what the program forbids itself, harms neither.
 *
 * A chunk is a run of units, and its first unit has its state:
 *
 *   FREE -> OPEN      the program has written the header, and then announces the unit in `order`
 *   OPEN -> CLOSED    the program writes no more
 *   CLOSED -> FREE    the writer has copied it all
 *
 * The writer adds the checksum of the records. Chunks lie in the file in the order in which they
 * were announced. The program may drop rights that the writer keeps, so the writer copies the plan
 * before the program goes on, and checks every number that it reads afterwards.
 */
#ifndef FORMAT_POOL_H
#define FORMAT_POOL_H

#include "profiler/format/origin.h"

#include <limits.h>
#include <stdatomic.h>

#define WRITER_NAME "trace-writer"

enum {
    POOL_MAGIC = 0x316c6f70, /* "pol1" */
    POOL_UNIT = 1024,
    POOL_UNITS = 8192, /* at most */
    FILE_HEADER_BYTES = 4096,
};

enum { UNIT_FREE, UNIT_OPEN, UNIT_CLOSED };

struct pool_plan {
    struct file_header header;
    struct file_origin origin; /* with no family, the writer finds one */
    struct stop_notice notice;
    uint64_t max_bytes;    /* 0 for the default limit */
    bool temporary;        /* the writer removes the file and its folder once the program is done */
    char folder[PATH_MAX]; /* absolute; created if it is missing */
};

/* While records come, the writer makes a round and looks at the threads about this often. */
enum { POOL_ROUND_MS = 5 };

enum { WATCHED_THREADS = 1024 };

/* What a thread wants to know of itself, each with those before it. */
enum watch_wish { WATCH_NAME, WATCH_SLEEP, WATCH_IO };

/* A thread as the writer sees it from outside. Each look counts for the time since the last. */
struct watched_thread {
    _Atomic uint32_t tid; /* 0 in a free place */
    _Atomic uint32_t wish;
    _Atomic uint32_t named; /* the thread whose name stands here */
    char name[16];
    _Alignas(8) _Atomic uint64_t awake_ns, sleeping_ns, io_ns, stopped_ns;
    _Alignas(8) _Atomic uint64_t awake_at_ns, asleep_at_ns; /* the last look that found it so */
};

struct pool_watch {
    _Atomic uint32_t used; /* no later place has been taken */
    struct watched_thread threads[WATCHED_THREADS];
};

/* What a build may include. The program asks, since it cannot open files itself. */
struct header_question {
    uint64_t code_hash;
    char text[8192]; /* the options, a NUL, and the source's lines that may include a file */
};

struct header_answer {
    _Alignas(8) uint64_t key; /* under which the file has the headers' hash; 0 if it has none */
    uint32_t version;         /* from 0, for each different content that this question has met */
    uint32_t certain;         /* no other file can have a part in the build */
};

struct pool {
    uint32_t magic, layout; /* the layout is this struct's size */
    struct pool_plan plan;
    char path[PATH_MAX]; /* of the file, from the writer */

    _Atomic uint32_t bell;    /* rung to ask for a round */
    _Atomic uint32_t served;  /* the bell as it was when the last whole round began */
    _Atomic uint32_t rounds;  /* rung after each */
    _Atomic uint32_t closed;  /* by the program: the next round is the last */
    _Atomic uint32_t stop;    /* the first reason to stop, from either side */
    _Atomic uint32_t ended;   /* by the writer: it has closed the file */
    _Atomic uint32_t discard; /* by the program: it is done with a temporary file */
    _Atomic uint32_t removed; /* by the writer: so is the writer */

    _Atomic uint32_t life, program_life; /* the first is the writer's; see os_mark_at_death */

    /* By the writer while it makes fewer rounds. Whoever has news then clears it, and rings. */
    _Alignas(64) _Atomic uint32_t dozing;

    /* From the writer: how long the file may grow, and the reason to stop there. */
    _Alignas(64) _Atomic uint32_t limit_reason;
    _Alignas(8) _Atomic uint64_t limit;

    struct pool_watch watch;

    _Atomic uint32_t asking; /* set by the program, and cleared by the writer with its answer */
    struct header_question question;
    struct header_answer answer;

    _Atomic uint32_t announced;
    uint16_t order[POOL_UNITS]; /* a ring */
    _Atomic uint8_t states[POOL_UNITS];
    _Alignas(POOL_UNIT) char units[][POOL_UNIT];
};

static inline void pool_note_stop(struct pool *pool, uint32_t stop)
{
    atomic_compare_exchange_strong(&pool->stop, &(uint32_t){0}, stop);
}

/* NULL unless `id` is a pool of this release. */
struct pool *pool_attach(int id, size_t *units);

/*
 * These make no system call but futex, and give false if the writer is gone or stuck. The first
 * waits until the file has all that the pool holds now, and the second until it has been removed.
 */
bool pool_flush(struct pool *pool);
bool pool_discard(struct pool *pool);

/*
 * For readers. Waits until a file has all that its process has recorded so far, where the writer is
 * on this machine, and tells whether the process is still recording.
 */
bool pool_catch_up(int descriptor);

#endif
