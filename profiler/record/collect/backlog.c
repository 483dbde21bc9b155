/* Threads push new commands onto stacks, chosen by queue; whoever has the lock sorts them in. */
#include "profiler/record/collect/backlog.h"

#include "base/map.h"
#include "profiler/format/ops.h"
#include "profiler/record/abandon.h"
#include "profiler/record/locks.h"
#include "profiler/record/state.h"
#include "profiler/record/store/file.h"

#include <errno.h>
#include <stdlib.h>

enum { INBOX_BITS = 6, INBOXES = 1 << INBOX_BITS };

static struct lock lock = LOCK(RANK_BACKLOG);
static struct inbox {
    _Alignas(64) struct pending *_Atomic top;
} inboxes[INBOXES];
static struct backlog {
    struct lane *lanes, *owed;
    struct map by_queue, by_event;
} all;

/* A bit for each inbox that has ever been used, so that few are looked into. */
static _Atomic uint64_t in_use;

static unsigned inbox_of(cl_command_queue queue)
{
    return (unsigned)((uintptr_t)queue * UINT64_C(0x9e3779b97f4a7c15) >> (64 - INBOX_BITS));
}

void backlog_submit(struct pending *pending)
{
    unsigned inbox = inbox_of(pending->queue);
    if (!(in_use >> inbox & 1))
        in_use |= UINT64_C(1) << inbox;
    pending_push(&inboxes[inbox].top, pending);
}

bool backlog_any_arrived(void)
{
    for (uint64_t left = in_use; left; left &= left - 1)
        if (inboxes[__builtin_ctzll(left)].top)
            return true;
    return false;
}

bool backlog_lock(void)
{
    return lock_take(&lock);
}

void backlog_unlock(void)
{
    lock_drop(&lock);
}

static struct lane *find_lane(cl_command_queue queue)
{
    return (struct lane *)(uintptr_t)map_get(&all.by_queue, (uintptr_t)queue);
}

static void start_lane(struct lane *lane, cl_command_queue queue)
{
    *lane = (struct lane){.queue = queue, .next = all.lanes};
    TAILQ_INIT(&lane->waiting);
    TAILQ_INIT(&lane->ended);
    all.lanes = lane;
}

/* When memory runs out, commands share a lane that no wait finds, and are still released. */
static struct lane spare_lane;

static struct lane *lane_for(cl_command_queue queue)
{
    struct lane *lane = find_lane(queue);
    if (lane)
        return lane;
    if ((lane = malloc(sizeof *lane)) &&
        map_put(&all.by_queue, (uintptr_t)queue, (uintptr_t)lane)) {
        start_lane(lane, queue);
        return lane;
    }
    free(lane);
    file_fail(ENOMEM);
    if (!spare_lane.waiting.tqh_last)
        start_lane(&spare_lane, NULL);
    return &spare_lane;
}

static void add(struct lane *lane, struct pending *pending)
{
    pending->barrier = pending->out_of_order ? lane->barrier : NULL;
    if (pending->op == OP_BARRIER) {
        lane->barrier = pending->event;
        pending->named = true;
    }
    if (pending->named && !map_put(&all.by_event, (uintptr_t)pending->event, (uintptr_t)pending))
        file_fail(ENOMEM);
    pending->ended = pending->settled = pending->lingers = false;
    pending->pins = 0;
    pending->lane = lane;
    lane->count++;
    lane->arrivals++;
    TAILQ_INSERT_TAIL(&lane->waiting, pending, link);
}

static void take_in(unsigned inbox)
{
    struct pending *oldest = NULL, *next;
    lock_assert_held(&lock);
    if (!inboxes[inbox].top)
        return;
    for (struct pending *p = atomic_exchange(&inboxes[inbox].top, NULL); p; p = next) {
        next = p->link.tqe_next;
        p->link.tqe_next = oldest;
        oldest = p;
    }
    struct lane *lane = NULL;
    for (struct pending *p = oldest; p; p = next) {
        next = p->link.tqe_next;
        if (!lane || lane->queue != p->queue)
            lane = lane_for(p->queue);
        add(lane, p);
    }
}

static void take_in_all(void)
{
    for (uint64_t left = in_use; left; left &= left - 1)
        take_in((unsigned)__builtin_ctzll(left));
}

struct lane *backlog_lanes(void)
{
    take_in_all();
    backlog_owed(); /* forgets those that are paid */
    for (struct lane **link = &all.lanes, *lane; (lane = *link);)
        if (lane->count || lane->users || lane->owed || lane == &spare_lane) {
            link = &lane->next;
        } else {
            *link = lane->next;
            map_put(&all.by_queue, (uintptr_t)lane->queue, 0);
            free(lane);
        }
    return all.lanes;
}

struct pending *backlog_find(cl_event event)
{
    uint64_t found = map_get(&all.by_event, (uintptr_t)event);
    if (!found) {
        take_in_all();
        found = map_get(&all.by_event, (uintptr_t)event);
    }
    return (struct pending *)(uintptr_t)found;
}

static void unlink_from_lane(struct pending *pending)
{
    struct lane *lane = pending->lane;
    struct pendings *list = pending->ended ? &lane->ended : &lane->waiting;
    if (lane->cursor == pending)
        lane->cursor = TAILQ_NEXT(pending, link);
    TAILQ_REMOVE(list, pending, link);
}

static void mark(struct pending *pending)
{
    unlink_from_lane(pending);
    pending->ended = true;
    TAILQ_INSERT_TAIL(&pending->lane->ended, pending, link);
}

void backlog_not_ended(struct pending *pending)
{
    struct pendings *waiting = &pending->lane->waiting;
    struct pending *before = TAILQ_LAST(waiting, pendings);
    unlink_from_lane(pending);
    pending->ended = false;
    while (before && before->enqueued_ns > pending->enqueued_ns)
        before = TAILQ_PREV(before, pendings, link);
    if (before)
        TAILQ_INSERT_AFTER(waiting, before, pending, link);
    else
        TAILQ_INSERT_HEAD(waiting, pending, link);
}

struct lane *backlog_queue_ended(cl_command_queue queue, uint64_t until_ns)
{
    take_in(inbox_of(queue));
    struct lane *lane = find_lane(queue);
    for (struct pending *at = lane ? TAILQ_FIRST(&lane->waiting) : NULL, *next; at; at = next) {
        next = TAILQ_NEXT(at, link);
        if (at->enqueued_ns <= until_ns)
            mark(at);
    }
    return lane;
}

void backlog_owe(struct lane *lane)
{
    if (lane->owed)
        return;
    lane->owed = true;
    lane->next_owed = all.owed;
    all.owed = lane;
}

void backlog_ended(struct pending *pending)
{
    struct lane *lane = pending->lane;
    bool waits_for_all =
        !pending->out_of_order ||
        ((pending->op == OP_MARKER || pending->op == OP_BARRIER) && !pending->wait_count);
    while (!pending->ended)
        mark(waits_for_all ? TAILQ_FIRST(&lane->waiting) : pending);
    backlog_owe(lane);
}

struct lane *backlog_owed(void)
{
    while (all.owed && TAILQ_EMPTY(&all.owed->ended)) {
        all.owed->owed = false;
        all.owed = all.owed->next_owed;
    }
    return all.owed;
}

static void ended_before(const struct pending *pending, cl_event event)
{
    struct pending *before = backlog_find(event);
    /* A later command may have been given the handle of an event that is gone. */
    if (before && before->enqueued_ns <= pending->enqueued_ns)
        backlog_ended(before);
}

void backlog_remove(struct pending *pending, bool has_ended)
{
    unlink_from_lane(pending);
    pending->settled = true;
    pending->lane->count--;
    if (pending->named && map_get(&all.by_event, (uintptr_t)pending->event) == (uintptr_t)pending)
        map_put(&all.by_event, (uintptr_t)pending->event, 0);
    for (uint32_t i = 0; has_ended && i < pending->wait_count; i++)
        ended_before(pending, pending->waits[i]);
    if (has_ended && pending->barrier)
        ended_before(pending, pending->barrier);
}

uint64_t backlog_first_frame(uint64_t at_most)
{
    for (const struct lane *lane = backlog_lanes(); lane; lane = lane->next) {
        const struct pending *firsts[] = {TAILQ_FIRST(&lane->waiting), TAILQ_FIRST(&lane->ended)};
        for (int i = 0; i < 2; i++)
            if (firsts[i] && firsts[i]->frame < at_most)
                at_most = firsts[i]->frame;
    }
    return at_most;
}

void backlog_forget_in_child(void)
{
    lock_reset(&lock);
    abandon(all.lanes);
    abandon(all.by_queue.slots);
    abandon(all.by_event.slots);
    all = (struct backlog){0};
    spare_lane = (struct lane){0};
    for (unsigned i = 0; i < INBOXES; i++)
        inboxes[i].top = NULL;
}
