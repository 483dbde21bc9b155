/* Regions, frames and marks. */
#include "base/hash.h"
#include "base/os/thread.h"
#include "base/os/thread_local.h"
#include "profiler/record/calls/thread.h"
#include "profiler/record/hook.h"

#include <string.h>

#undef oclap_frame
#undef oclap_region_begin
#undef oclap_region_end

enum { ENDERS = 1024 };

static _Atomic uint64_t
    enders[ENDERS]; /* a thread's id, beneath the count of frames that it made */
static const void *_Atomic ender_code[ENDERS];
static OS_THREAD_LOCAL void (*watcher)(const char *name, bool begins);

void oclap_hook_watch_regions(void (*wanted)(const char *name, bool begins))
{
    __atomic_fetch_add(&oclap_prof_listening_, WATCHER * (!watcher - !wanted), __ATOMIC_RELAXED);
    watcher = wanted;
}

static bool paused(void)
{
    return atomic_load_explicit(&session.paused, memory_order_relaxed);
}

/* Regions nested deeper than REGION_DEPTH count as the last one that fits. */
static void push(struct thread *thread, uint32_t id, bool adopted)
{
    if (thread->depth < REGION_DEPTH)
        thread->regions[thread->depth] = (struct open_region){id, adopted};
    thread->depth++;
    if (!paused())
        thread_enter_regions(thread);
    thread_leave(thread);
}

/* Adopting can nest regions without end, although no thread has many open. */
static const struct entry *add_child(uint32_t parent, const char *name)
{
    const struct entry *above = dictionary_find(parent, RECORD_REGION);
    uint64_t level = above ? above->fields[REGION_LEVEL] + 1 : 0;
    if (level == REGION_DEPTH)
        return above;
    return dictionary_add(RECORD_REGION, (uint64_t[]){parent, dictionary_string(name)->id, level},
                          REGION_FIELDS);
}

static uint32_t find_child(struct thread *thread, uint32_t parent, const char *name)
{
    uint64_t key = hash_bytes(name, strlen(name), 0) + (parent + 1ull) * 0x9e3779b97f4a7c15u;
    struct cached_entry *cached = thread_cached(thread, key);
    if (!cached->entry)
        cached->entry = add_child(parent, name);
    return cached->entry->id;
}

void oclap_region_begin(const char *name)
{
    name = name && *name ? name : "(unnamed)";
    if (watcher)
        watcher(name, true);
    struct thread *thread = thread_enter();
    if (thread)
        push(thread, find_child(thread, thread_region(thread), name), watcher);
}

void oclap_region_adopt(oclap_region region)
{
    if (watcher)
        watcher(NULL, true);
    struct thread *thread = thread_enter();
    if (thread)
        push(thread, dictionary_find(region, RECORD_REGION) ? region : 0, true);
}

void oclap_region_end(void)
{
    if (watcher)
        watcher(NULL, false);
    struct thread *thread = thread_enter();
    if (!thread)
        return;
    /* With none open, it began before the recording did or is ended twice. The report tells which.
     */
    if (!thread->depth && !paused())
        thread_write(thread, RECORD_LEAVE, (uint64_t[]){thread->now}, 1);
    if (thread->depth && --thread->depth < thread->entered) {
        /* First, since a new chunk says which regions are open before its first record. */
        thread_reserve(thread, RECORD_BYTES(LEAVE_FIELDS));
        unsigned i = thread->entered = thread->depth;
        if (i < REGION_DEPTH && !thread->regions[i].adopted)
            thread_write(thread, RECORD_LEAVE, (uint64_t[]){thread->now}, 1);
    }
    thread_leave(thread);
}

void oclap_hook_tidy_regions(void (*tidy)(void))
{
    session.tidy_regions = tidy;
}

oclap_region oclap_region_current(void)
{
    struct thread *thread = thread_enter();
    if (!thread)
        return 0;
    oclap_region region = thread_region(thread);
    thread_leave(thread);
    return region;
}

/* The timed frame's place in its block varies, so that no periodic pipeline can alias. */
static bool is_timed(uint64_t frame)
{
    unsigned size = session.frame_block;
    uint64_t block = size > 1 ? frame / size : 0;
    return size <= 1 || frame % size == hash_bytes(&block, sizeof block, 0) % size;
}

uint64_t oclap_hook_frame(void)
{
    return RELAXED(session.frame);
}

struct frame_ender oclap_hook_frame_ender(uint64_t frame)
{
    static _Atomic uint32_t never_rung;
    /* A frame ends a moment before its ender is known. */
    for (int tries = 0; tries < 100 && session.frame - frame - 1 < ENDERS; tries++) {
        uint64_t ender = enders[frame % ENDERS];
        if (ender >> 32 == (uint32_t)(frame + 1))
            return (struct frame_ender){(uint32_t)ender, ender_code[frame % ENDERS]};
        os_wait_ns(&never_rung, 0, 1); /* yields, by a call that no filter forbids */
    }
    return (struct frame_ender){0};
}

void oclap_frame(void)
{
    struct thread *thread = thread_enter();
    if (!thread)
        return;
    uint64_t frame = session.frame++;
    SET_RELAXED(ender_code[frame % ENDERS], __builtin_return_address(0));
    enders[frame % ENDERS] = (frame + 1) << 32 | (thread->next_command ? thread->tid : 0);
    if (!is_timed(frame + 1))
        session.paused |= PAUSED_FOR_THE_FRAME;
    else if (session.paused & PAUSED_FOR_THE_FRAME)
        session.paused &= ~PAUSED_FOR_THE_FRAME;
    if (!paused())
        thread_write_mark(thread, thread->now, MARK_FRAME, NULL, 0);
    thread_leave(thread);
}

void oclap_mark(const char *name, double value)
{
    struct thread *thread = thread_enter_recording();
    if (!thread)
        return;
    thread_write_mark(thread, thread->now, MARK_NOTE, name, value);
    thread_leave(thread);
}
