/*
 * Collects the times of commands as they end, and releases their events. It never waits for one.
 * Any thread may call these, and none changes errno.
 */
#ifndef RECORD_COLLECTOR_H
#define RECORD_COLLECTOR_H

#include "profiler/record/collect/pending.h"

/* Starts the collector's thread, the first time. */
void collector_start(void);

void collector_submit(struct pending *pending);

/* ---- What the program has learnt. These ask only about that, and return the time taken. ---- */

/* All that was enqueued up to a moment has ended. */
uint64_t collector_queue_ended(cl_command_queue queue, uint64_t until_ns);

/* These events have ended. They are only compared, so they may be stale. */
uint64_t collector_events_ended(cl_uint count, const cl_event *events);

/* ---- Looking for commands that have ended unseen ---- */

/* A bounded look; or one at all commands of out-of-order queues, which finds failed ones too. */
void collector_glance(void);
void collector_collect(void);

/* After each command or wait. It looks where the collector has no thread to do that. */
void collector_after_call(void);

/* Collects, and flushes the queues of the commands that remain. True if there are any. */
bool collector_flush(void);

/* ---- The program's objects ---- */

/* Releases our events of ended commands, before a call that could tell that we hold them. */
void collector_let_go(void);

/*
 * The program has destructor callbacks, which our releasing an event may set off. From now on its
 * own threads release ours only where it releases something itself.
 */
void collector_note_destructors(void);
bool collector_has_destructors(void);

/*
 * Counts the callbacks that the calling thread is in, where it must leave the driver alone: rusticl
 * runs them under an event's lock, which any question about that event needs.
 */
void collector_note_callback(int change);

/* Before the program's callback for an event that has ended. */
void collector_before_callback(cl_event event);

/* Renames a command for the live profile, unless it has been collected. */
void collector_rename(cl_event event, const struct entry *name);

/* ---- Drivers' quirks ---- */

/* From now on only the program's threads call the driver. */
void collector_stay_in_foreground(void);

/* A question about an event can block until its command ends. */
void collector_questions_block(void);

/* ---- Endings ---- */

/* Counts the program's threads that record. Ours must not be the one that keeps a process alive. */
void collector_count_thread(int change);
void collector_count_main_thread(bool is_caller); /* when the recorder is loaded */

/* Collects for the last time in a recording, and lets go of the other commands up to its end. */
void collector_close(uint64_t until_ns);

/* The drivers are about to be torn down. Later commands are collected in the foreground. */
void collector_before_exit(void);
bool collector_is_empty(void);
void collector_never_again(void);
void collector_forget_in_child(void);

#endif
