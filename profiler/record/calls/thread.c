/* Hands each thread its state, and writes the small records of a thread's stream. */
#include "profiler/record/calls/thread.h"

#include "base/hash.h"
#include "base/os/clock.h"
#include "base/os/namespace.h"
#include "base/os/thread.h"
#include "base/os/thread_local.h"
#include "profiler/record/abandon.h"
#include "profiler/record/calls/absence.h"
#include "profiler/record/locks.h"
#include "profiler/record/store/file.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static OS_THREAD_LOCAL struct thread *self;

static struct lock lock = LOCK(RANK_THREADS);
static struct thread *_Atomic all;
static struct thread *idle;
static uint32_t next_stream = STREAM_THREADS;
static pthread_key_t exit_key;
static bool has_exit_key;

static inline void claim(struct thread *thread)
{
    thread->busy = true;
    atomic_signal_fence(memory_order_seq_cst); /* from here on a tick leaves the state alone */
}

static void retire(void *unused)
{
    (void)unused;
    for (struct thread *thread = self; thread; thread = thread->inner) {
        absence_retire(thread);
        thread_learn_name(thread);
        if (thread_watched(thread))
            thread->watched->tid = 0;
        thread->watched = NULL;
    }
    lock_take(&lock);
    for (struct thread *thread = self; thread; thread = thread->inner) {
        thread->next_idle = idle;
        idle = thread;
    }
    lock_drop(&lock);
    self = NULL;
    collector_count_thread(-1);
}

static void create_exit_key(void)
{
    has_exit_key = os_make_key(&exit_key, retire);
}

static struct thread *take_state(void)
{
    if (!lock_take(&lock))
        return NULL;
    struct thread *thread = idle;
    if (thread) {
        idle = thread->next_idle;
    } else if ((thread = calloc(1, sizeof *thread))) {
        cost_enlist(&thread->cost);
        thread->number = next_stream++;
        thread->next = all;
        all = thread;
    }
    lock_drop(&lock);
    if (thread) {
        thread->inner = NULL;
        thread->ready_for = 0;
        thread->tid = os_thread_id();
    }
    return thread;
}

static void ask_to_be_watched(struct thread *thread, struct pool *pool)
{
    struct pool_watch *watch = &pool->watch;
    for (uint32_t i = 0; i < WATCHED_THREADS && !thread->watched; i++) {
        struct watched_thread *place = &watch->threads[i];
        if (place->tid || !atomic_compare_exchange_strong(&place->tid, &(uint32_t){0}, thread->tid))
            continue;
        place->wish = WATCH_NAME;
        thread->watched = place;
        for (uint32_t used = watch->used; used <= i;)
            atomic_compare_exchange_weak(&watch->used, &used, i + 1);
    }
    thread->unnamed &= thread->watched != NULL;
    if (thread->unnamed)
        os_ring(&pool->bell);
}

static void write_identity(struct thread *thread)
{
    if (!thread->watched && thread->stream.pool)
        ask_to_be_watched(thread, thread->stream.pool);
    uint64_t fields[THREAD_FIELDS] = {thread->tid, thread->name, thread->next_command};
    for (unsigned i = 0; i < thread->entered && i < REGION_DEPTH; i++)
        if (!thread->regions[i].adopted) {
            fields[THREAD_REGION] = thread->regions[i].id;
            fields[THREAD_DEPTH]++;
        }
    stream_write(&thread->stream, RECORD_THREAD, fields, THREAD_FIELDS);
    thread->chunk_serial++;
}

void thread_start_chunk(struct thread *thread)
{
    if (!thread->stream.chunk) {
        if (file_stop_error())
            file_fail(file_stop_error());
        return;
    }
    thread->last_time = thread->last_event = 0;
    write_identity(thread);
}

void thread_learn_name(struct thread *thread)
{
    const struct watched_thread *watched = thread->unnamed ? thread_watched(thread) : NULL;
    if (!watched || watched->named != thread->tid || thread->ready_for != session.generation)
        return;
    char name[sizeof watched->name + 1] = "";
    memcpy(name, watched->name, sizeof watched->name);
    thread->unnamed = false;
    thread->name = dictionary_string(name)->id;
    thread_reserve(thread, RECORD_BYTES(THREAD_FIELDS));
    write_identity(thread);
}

/* For a new thread, or an old one in a new recording. */
static void make_ready(struct thread *thread, unsigned generation)
{
    char name[OS_THREAD_NAME_BYTES] = "";
    if (!session.wary)
        os_thread_name(name);
    if (!session.wary || !thread->ready_for)
        thread->name = dictionary_string(name)->id;
    thread->unnamed = session.wary;
    thread->entered = 0;
    if (!thread->ready_for || thread->ready_for < session.first_generation)
        thread->depth = 0;
    thread->ready_for = generation;
    if (thread->stream.generation != generation) {
        stream_restart(&thread->stream, thread->number, generation);
        thread->watched = NULL;
        sampler_restart(&thread->sampler);
        cost_restart(&thread->cost);
    } else {
        thread_reserve(thread, RECORD_BYTES(THREAD_FIELDS));
        write_identity(thread);
    }
}

struct thread *thread_enter_as_is(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct thread **link = &self;
    uint32_t outer_region = 0;
    for (; *link && (*link)->busy; link = &(*link)->inner)
        outer_region = thread_region(*link);
    if (!*link) {
        if (!(*link = take_state())) {
            file_fail(ENOMEM);
            return NULL;
        }
        if (link == &self)
            collector_count_thread(1);
        pthread_once(&once, create_exit_key);
        if (has_exit_key)
            pthread_setspecific(exit_key, self);
    }
    struct thread *thread = *link;
    unsigned generation = session.generation;
    claim(thread);
    thread->outer_region = outer_region;
    if (thread->ready_for != generation)
        make_ready(thread, generation);
    thread->now = now_ns();
    return thread;
}

struct thread *thread_enter_untimed(void)
{
    if (!session_listening())
        return NULL;
    struct thread *thread = self;
    if (thread && !thread->busy && thread->ready_for == session.generation) {
        claim(thread);
        return thread;
    }
    int saved = errno;
    session.open_if_armed();
    thread = session_listening() ? thread_enter_as_is() : NULL;
    errno = saved;
    return thread;
}

struct thread *thread_enter(void)
{
    struct thread *thread = thread_enter_untimed();
    if (thread && thread->unnamed)
        thread_learn_name(thread);
    if (thread && (thread->now = now_ns()) >=
                      atomic_load_explicit(&session.next_edge_ns, memory_order_relaxed))
        session.cross_edges(thread);
    return thread;
}

static __attribute__((noinline)) struct thread *enter_with_care(void)
{
    void (*tidy)(void) = RELAXED(session.tidy_regions);
    if (tidy && self && !self->busy)
        tidy();
    struct thread *thread = thread_enter();
    if (thread && atomic_load_explicit(&session.paused, memory_order_relaxed)) {
        thread_leave(thread);
        return NULL;
    }
    if (thread && thread->entered < thread->depth)
        thread_enter_regions(thread);
    return thread;
}

struct thread *thread_enter_recording(void)
{
    struct thread *thread = self;
    if (!session_listening() || !thread || thread->busy ||
        thread->ready_for != session.generation || thread->entered < thread->depth ||
        RELAXED(session.paused) || RELAXED(session.tidy_regions))
        return enter_with_care();
    claim(thread);
    if ((thread->now = now_ns()) < RELAXED(session.next_edge_ns))
        return thread;
    thread_leave(thread);
    return enter_with_care();
}

void thread_enter_regions(struct thread *thread)
{
    for (; thread->entered < thread->depth; thread->entered++) {
        unsigned i = thread->entered;
        if (i < REGION_DEPTH && !thread->regions[i].adopted)
            thread_write(thread, RECORD_ENTER, (uint64_t[]){thread->now, thread->regions[i].id},
                         SPAN_FIELDS);
    }
}

const struct entry *thread_string(struct thread *thread, const char *text)
{
    struct cached_entry *cached = thread_cached(thread, hash_bytes(text, strlen(text), 0));
    if (!cached->entry)
        cached->entry = dictionary_string(text);
    return cached->entry;
}

void thread_write_waits(struct thread *thread, cl_uint count, const cl_event *events)
{
    enum { BATCH = 64 };
    for (cl_uint done = 0; done < count;) {
        uint64_t fields[BATCH];
        size_t batch = count - done < BATCH ? count - done : BATCH;
        thread_reserve(thread, RECORD_BYTES(batch));
        for (size_t i = 0; i < batch; i++)
            fields[i] = thread_event_field(thread, events[done++]);
        stream_write(&thread->stream, RECORD_WAITS, fields, batch);
    }
}

void thread_write_note(struct thread *thread, enum record_tag tag, const void *handle,
                       uint32_t name)
{
    thread_write(thread, tag, (uint64_t[]){thread->now, (uintptr_t)handle, name}, NOTE_FIELDS);
}

void thread_write_mark(struct thread *thread, uint64_t time, enum trace_mark_type type,
                       const char *name, double value)
{
    uint64_t fields[MOMENT_FIELDS] = {time, type, name ? thread_string(thread, name)->id : 0};
    memcpy(&fields[MOMENT_VALUE], &value, sizeof value);
    thread_write(thread, RECORD_MARK, fields, MOMENT_FIELDS);
}

void thread_sum_references(int64_t held[OBJECT_COUNT])
{
    memset(held, 0, OBJECT_COUNT * sizeof *held);
    for (const struct thread *thread = all; thread; thread = thread->next)
        for (int object = 0; object < OBJECT_COUNT; object++)
            held[object] += thread->references[object];
}

void thread_drop_own_chunk(void)
{
    if (self && !self->busy)
        stream_restart(&self->stream, self->number, 0);
}

void thread_forget_in_child(void)
{
    lock_reset(&lock);
    /* Chunks are not mapped in a child, and a call that forked may still write. */
    for (struct thread *thread = self; thread; thread = thread->inner)
        thread->stream = (struct stream){.dry = true};
    cost_forget_in_child();
    abandon(all);
    self = idle = NULL;
    all = NULL;
}
