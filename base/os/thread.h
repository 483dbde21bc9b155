/* Threads of our own, which the application does not notice, and waiting on a word of memory. */
#ifndef BASE_OS_THREAD_H
#define BASE_OS_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Holds off the calling thread's signals, until it is given back the mask that this returns. */
sigset_t os_block_signals(void);
void os_restore_signals(const sigset_t *before);

/* Starts a detached thread that takes no signals. */
bool os_thread_start(void *(*work)(void *), void *argument);

/* The calling thread's number, as debuggers show it, and its name. */
enum { OS_THREAD_NAME_BYTES = 16 };
uint32_t os_thread_id(void);
void os_thread_name(char name[OS_THREAD_NAME_BYTES]);
void os_thread_rename(const char *name);

bool os_is_main_thread(void);

/* Of another thread, with no system call but futex. False also where it cannot be told. */
bool os_thread_lives(uint32_t tid);

/*
 * One thread of a process may call the first, and can then use no robust mutex. However it ends,
 * the kernel marks the word of shared memory that was last given to the second, unless that was
 * NULL, and wakes one that waits on it. The second makes no system call.
 */
void os_bear_death_mark(void);
void os_mark_at_death(_Atomic uint32_t *word);
bool os_has_died(uint32_t word);

/*
 * Sleeps for at most `ms` while `*word` is `seen`, and may return early. The word may be shared
 * between processes. These calls leave errno alone, and are no points of cancellation.
 */
void os_wait(_Atomic uint32_t *word, uint32_t seen, unsigned ms);
void os_wait_ns(_Atomic uint32_t *word, uint32_t seen, uint64_t ns);

/* Adds one to the word, wakes all that wait on it, and returns the sum. */
uint32_t os_ring(_Atomic uint32_t *word);

/* Otherwise Linux lets the caller's timed waits end along with those of others. */
void os_wake_on_time(void);

#endif
