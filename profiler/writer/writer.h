/* The parts of the writer. profiler/format/pool.h says what it is for. */
#ifndef WRITER_WRITER_H
#define WRITER_WRITER_H

#include "profiler/format/pool.h"

/* Functions that return a number give 0, or a reason to stop. */

/* ---- space.c: how far the recording may grow ---- */

struct space {
    int folder;
    uint64_t max_bytes;
    uint64_t at_first;       /* what would be free without the recording, when this process began */
    uint64_t used, was_free; /* by all its files, and the free bytes, when they were last counted */
};

void space_start(struct space *space, int folder, uint64_t max_bytes);

/* How long a file that now has `length` bytes may get, and the reason to stop there. */
uint64_t space_limit(struct space *space, uint64_t length, uint32_t *reason);

/* ---- file.c: the process's file ---- */

struct file {
    int descriptor;
    struct file_header header; /* as it stands in the file */
    uint64_t length;           /* with the chunks that the header does not count yet */
    struct space space;
};

uint32_t file_create(struct file *file, const struct pool_plan *plan, char path[PATH_MAX]);

/* Looks whether somebody has cut, overwritten or deleted it. */
uint32_t file_check(const struct file *file);

uint32_t file_write(const struct file *file, const void *bytes, size_t size, uint64_t position);

/* Makes room at the end, so that later writes into it cannot fail for want of space. */
uint32_t file_grow(struct file *file, uint32_t size);

/* Brings the header up to date. */
uint32_t file_commit(struct file *file, uint32_t stop);

/* Notes in it that the writer has finished. */
void file_seal(const struct file *file);

/* ---- copy.c: from the pool to the file ---- */

/* Copies all that is new, and sets `*busy` if there was any. */
uint32_t copy_round(struct pool *pool, size_t units, struct file *file, bool *busy);

/* ---- schedule.c: when the next round is due ---- */

struct schedule {
    uint64_t due_ns, news_ns, step_ns, took_ns;
    bool dozing; /* the program has been silent, and rounds have become rarer */
};

/* After a round, which found records if `busy` and was asked for if `rung`. Returns the rest. */
uint64_t schedule_next(struct schedule *schedule, uint64_t began_ns, bool busy, bool rung);

/* ---- headers.c: the files that a build includes ---- */

struct header_answer look_at_headers(struct header_question question, uint32_t pid,
                                     struct file *file);

/* ---- watch.c: the program's threads ---- */

/* Names new threads. If a look is due, counts the time since the last for what each is doing. */
void watch_threads(struct pool_watch *watch, uint32_t pid, uint64_t due_ns);

#endif
