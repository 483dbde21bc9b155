/*
 * Each thread's own part of the recorder: its stream, its open regions and its caches. Nothing on
 * the enqueue path needs more than this, so that path takes no lock.
 */
#ifndef RECORD_THREAD_H
#define RECORD_THREAD_H

#include "profiler/format/ops.h"
#include "profiler/record/calls/state.h"
#include "profiler/record/collect/collector.h"
#include "profiler/record/collect/sampler.h"
#include "profiler/record/stacks/stack.h"
#include "profiler/record/state.h"
#include "profiler/record/store/dictionary.h"
#include "profiler/record/store/stream.h"

enum { REGION_DEPTH = 256, ENTRY_CACHE = 1024 };

struct thread {
    struct stream stream;
    uint64_t now; /* when the present call into the recorder began */
    uint64_t last_time, last_event, next_command;
    uint64_t chunk_serial; /* sites are defined again in each chunk */
    bool busy;
    bool downloading;   /* a transfer to the host has been enqueued since the thread last waited */
    unsigned ready_for; /* a generation */
    uint32_t number;    /* its stream's, for good */
    uint32_t tid, name;
    bool unnamed;                   /* the writer has yet to tell its name */
    struct watched_thread *watched; /* see thread_watched */

    /* A callback that runs inside an OpenCL call records through `inner`, which keeps order. */
    struct thread *inner;
    uint32_t outer_region;

    unsigned depth, entered; /* regions open, and how many of them the recording has seen begin */
    struct open_region {
        uint32_t id;
        bool adopted;
    } regions[REGION_DEPTH];

    struct nodes nodes;
    struct cost cost;
    _Atomic int64_t references[OBJECT_COUNT];
    struct thread *next, *next_idle;

    struct cached_entry {
        uint64_t key;
        const struct entry *entry;
    } entries[ENTRY_CACHE];
    struct call_state calls;
    struct sampler sampler;
    struct stacks stacks;
};

/* Returns the caller's state with `now` set, or NULL where nobody listens. Pair with thread_leave.
 */
struct thread *thread_enter(void);

/* The same, but also NULL during a pause. */
struct thread *thread_enter_recording(void);

/* The same as thread_enter, but without reading the clock. */
struct thread *thread_enter_untimed(void);

/* The same as thread_enter, for the code that opens a recording. */
struct thread *thread_enter_as_is(void);

static inline void thread_leave(struct thread *thread)
{
    atomic_signal_fence(memory_order_seq_cst); /* from here on a tick may use the state */
    thread->busy = false;
}

static inline uint32_t thread_region(const struct thread *thread)
{
    unsigned depth = thread->depth < REGION_DEPTH ? thread->depth : REGION_DEPTH;
    return depth ? thread->regions[depth - 1].id : thread->outer_region;
}

/* What the writer has seen of the thread, or NULL. That stays while the thread has a chunk. */
static inline struct watched_thread *thread_watched(const struct thread *thread)
{
    return thread->stream.pool ? thread->watched : NULL;
}

/* Records the thread's name, if the writer has just found it. */
void thread_learn_name(struct thread *thread);

/* Where the entry with this hash is cached. The caller fills it in if `entry` is NULL. */
static inline struct cached_entry *thread_cached(struct thread *thread, uint64_t key)
{
    struct cached_entry *cached = &thread->entries[key % ENTRY_CACHE];
    if (cached->key != key)
        *cached = (struct cached_entry){key, NULL};
    return cached;
}

const struct entry *thread_string(struct thread *thread, const char *text);

/* Makes room for records that must share a chunk. */
void thread_start_chunk(struct thread *thread);
static inline void thread_reserve(struct thread *thread, size_t room)
{
    if (stream_reserve(&thread->stream, room + RECORD_BYTES(THREAD_FIELDS)))
        thread_start_chunk(thread);
}

/* A time as it is stored, in a record for which there is room already. */
static inline uint64_t thread_time_field(struct thread *thread, uint64_t time)
{
    uint64_t difference = time - thread->last_time;
    thread->last_time = time;
    return zigzag(difference);
}

/* Writes, into reserved room, a record whose first field is a time. */
static inline void thread_append(struct thread *thread, enum record_tag tag, uint64_t *fields,
                                 size_t count)
{
    fields[FIELD_TIME] = thread_time_field(thread, fields[FIELD_TIME]);
    stream_write(&thread->stream, tag, fields, count);
}

static inline void thread_write(struct thread *thread, enum record_tag tag, uint64_t *fields,
                                size_t count)
{
    thread_reserve(thread, RECORD_BYTES(count));
    thread_append(thread, tag, fields, count);
}

/* An event's handle as it is stored, in a record for which there is room already. */
static inline uint64_t thread_event_field(struct thread *thread, cl_event event)
{
    uint64_t difference = (uintptr_t)event - thread->last_event;
    thread->last_event = (uintptr_t)event;
    return zigzag(difference) + 1;
}

void thread_write_waits(struct thread *thread, cl_uint count, const cl_event *events);
void thread_write_note(struct thread *thread, enum record_tag tag, const void *handle,
                       uint32_t name);
void thread_write_mark(struct thread *thread, uint64_t time, enum trace_mark_type type,
                       const char *name, double value);

/* Writes the beginnings of open regions that the recording has not seen. */
void thread_enter_regions(struct thread *thread);

/* Only the owner writes these counts, so they need no atomic addition. */
static inline void thread_count(struct thread *thread, enum trace_object object, int change)
{
    _Atomic int64_t *count = &thread->references[object];
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + change,
                          memory_order_relaxed);
}

/* To be called when a wait has been recorded. */
static inline void thread_waited(struct thread *thread, uint64_t ns)
{
    thread->downloading = false;
    cost_note_wait(&thread->cost, ns);
}

/* Adds up the references that the program holds to each kind of object. */
void thread_sum_references(int64_t held[OBJECT_COUNT]);

void thread_drop_own_chunk(void);
void thread_forget_in_child(void);

#endif
