/* This process's file, as the program sees it: chunks of the pool that its writer copies out. */
#ifndef RECORD_FILE_H
#define RECORD_FILE_H

#include "profiler/format/pool.h"

#include <stdbool.h>

struct file_plan {
    const char *folder; /* absolute, and created if it is missing; NULL for no file */
    uint64_t start_ns, max_bytes;
    uint64_t run; /* 0 where the program records itself */
    struct file_origin origin;
    uint32_t repeat;
    bool temporary;      /* it goes, with its folder, when the process has ended */
    unsigned generation; /* only streams of this generation get chunks */
};

/*
 * Closes the previous file, if any. Returns 0 or a reason to stop. This alone starts a process and
 * needs files. All that follows works in a program that has given up the right to either.
 */
uint32_t file_create(const struct file_plan *plan);
void file_close(void);

/* Has the writer hear at once when the collector's thread dies with the process. */
void file_mark_at_death(void);

/* Closes a temporary file, and has its writer remove it now. False if the writer is gone. */
bool file_discard(void);

/* Has all that is recorded so far written now, and waits for that if asked to. */
void file_flush(bool wait);

/*
 * After a wait. A container's first process may take its writer with it at any moment, so there
 * this waits for a flush, as often as 1% of the time pays for. Returns the time taken.
 */
uint64_t file_keep_up(void);

/* Waits for the writer's answer, which is zeros where there is none. */
struct header_answer file_ask_of_headers(const struct header_question *question);

/* Of the current or the last file, or NULL. */
const char *file_path(void);

/*
 * Returns a chunk with at least `room` free bytes, or NULL once the file is closed or full. Its
 * pool stays until it is dropped.
 */
struct chunk_header *file_add_chunk(unsigned generation, uint32_t stream, size_t room, size_t wish,
                                    struct pool **pool);
void file_drop_chunk(struct chunk_header *chunk);

/* Gives up recording, and notes the reason in the file. */
void file_stop(uint32_t stop);
uint32_t file_stop_error(void);

/* The same, and stops listening unless the live profile goes on. */
void file_fail(uint32_t stop);

void file_forget_in_child(void);

#endif
