/* Where a process's file comes from, and why it may have stopped early. See docs/format.md. */
#ifndef FORMAT_ORIGIN_H
#define FORMAT_ORIGIN_H

#include "profiler/format/format.h"

#include <limits.h>
#include <stdbool.h>

/* Follows the file's header. It is all zero in files that are older than it. */
struct file_origin {
    uint64_t family; /* shared by the processes of one start of a program */
    uint64_t job;    /* shared by the ranks of a parallel job, else 0 */
    uint32_t rank_plus_1;
    uint32_t under_run;   /* `oclap run` started it */
    uint32_t pool_plus_1; /* the shared memory that feeds it; 0 once its writer has finished */
    uint32_t reserved;
};

/* The path of a file of this host's process; its first has attempt 0. False if that is too long. */
bool origin_name_file(char path[PATH_MAX], const char *folder, int pid, unsigned attempt);

/* All zero where the file, whose header is good, has none. */
struct file_origin origin_read(int descriptor, const struct file_header *header);

/* Reasons to stop, beside errno values and STOP_SIZE_CAP. */
enum {
    STOP_HALF_THE_SPACE = STOP_SIZE_CAP + 1,
    STOP_LOW_SPACE,
    STOP_FILE_CHANGED,
    STOP_FILE_DELETED,
    STOP_NO_WRITER,
    STOP_WRITER_GONE,
    STOP_TOO_MANY_THREADS,
    STOP_SECOND_LIBRARY,
    STOP_CONFINED,
    STOP_OWN_ENVIRONMENT,
    STOP_STATIC_LOADER,
    STOP_CONSTRUCTORS,
    STOP_NAMESPACE,
};

/* At a limit, the times of the commands that the file already holds are still written. */
static inline bool stop_is_limit(uint32_t stop)
{
    return stop >= STOP_SIZE_CAP && stop <= STOP_LOW_SPACE;
}

const char *stop_text(uint32_t stop);

/* The nearest errno value. */
int stop_errno(uint32_t stop);

/* Tells `oclap run` that a process's recording did not start, or stopped early. */
struct stop_notice {
    uint64_t run; /* which only the command's processes know */
    uint32_t pid, stop;
    uint32_t in_file; /* the file's header says so too */
    char program[68];
};

void stop_notice_send(const struct stop_notice *notice);

/*
 * A process that stops with STOP_CONFINED may be forbidden sockets too. It leaves an empty file in
 * the folder, which the second function removes again. If that never comes, readers warn of the
 * file.
 */
void stop_notice_leave(const struct stop_notice *notice, const char *folder);
bool stop_notice_pick_up(const char *folder, uint64_t run, struct stop_notice *notice);

/* The mailbox of a run's notices, or -1; and its next notice. */
int stop_notices_open(uint64_t run);
bool stop_notice_take(int mailbox, uint64_t run, struct stop_notice *notice);

#endif
