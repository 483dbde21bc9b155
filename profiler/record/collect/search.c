/*
 * No thread waits for another here. A thread pins a batch of commands, asks about them without the
 * lock, and settles those that nobody has settled meanwhile. The last to unpin a settled command
 * releases its event. So two threads may ask about one command, which is rare and harmless.
 */
#include "profiler/record/collect/search.h"

#include "base/os/thread.h"
#include "profiler/record/beneath.h"
#include "profiler/record/collect/outcome.h"

enum { BATCH = 32, MISSES = 64 };

struct batch {
    size_t count, asked;
    struct outcome at[BATCH + 1]; /* the last may only mark a place */
};

static struct pending *_Atomic kept;
static atomic_size_t lingering;
static _Atomic uint32_t waiters, all_released;

static void release(struct pending *list)
{
    for (struct pending *next; list; list = next) {
        bool lingered = list->lingers;
        next = list->link.tqe_next;
        beneath.clReleaseEvent(list->event);
        pending_free(list);
        if (lingered && --lingering == 0 && waiters)
            os_ring(&all_released);
    }
}

void search_release_kept(void)
{
    if (kept)
        release(atomic_exchange(&kept, NULL));
}

size_t search_lingering(void)
{
    return lingering;
}

void search_await_releases(unsigned ms)
{
    uint32_t seen = all_released;
    waiters++;
    for (unsigned i = 0; i < ms && lingering && seen == all_released; i++) {
        os_wait(&all_released, seen, 1);
        search_release_kept();
    }
    waiters--;
}

static void pin(struct batch *batch, struct pending *pending)
{
    pending->pins++;
    batch->at[batch->count++].pending = pending;
}

/* Releases the events that are ours to release, oldest first, and without the lock. */
static void unpin(const struct search *search, struct batch *batch)
{
    struct pending *list = NULL;
    while (batch->count) {
        struct pending *pending = batch->at[--batch->count].pending;
        if (--pending->pins || !pending->settled)
            continue;
        if (search->keep_events) {
            pending_push(&kept, pending);
        } else {
            pending->link.tqe_next = list;
            list = pending;
        }
    }
    if (list) {
        backlog_unlock();
        release(list);
        backlog_lock();
    }
}

/* Asks about the first `count` until `*misses` have not ended, and settles those that have. */
static void ask(struct search *search, struct batch *batch, size_t count, size_t *misses, bool sure)
{
    backlog_unlock();
    for (batch->asked = 0; batch->asked < count && *misses; batch->asked++)
        *misses -= !outcome_read(&batch->at[batch->asked], sure || search->ask_status);
    backlog_lock();

    for (struct outcome *o = batch->at; o < batch->at + batch->asked; o++) {
        struct pending *pending = o->pending;
        o->ended &= !pending->settled;
        if (o->ended) {
            /* A command that failed may not have waited for anything. */
            backlog_remove(pending, o->status == CL_COMPLETE);
            search->settled++;
            if ((pending->lingers = pending->pins > 1 || search->gives_way || search->keep_events))
                lingering++;
        } else if (sure && pending->ended && !pending->settled) {
            backlog_not_ended(pending);
        }
    }
    outcome_write(batch->at, batch->asked);
}

static bool must_give_way(const struct search *search, const struct lane *lane)
{
    return search->gives_way && lane->users > 1;
}

static void settle_ended(struct search *search, struct lane *lane)
{
    struct batch batch;
    batch.count = 0;
    lane->users++;
    while (!TAILQ_EMPTY(&lane->ended) && !must_give_way(search, lane)) {
        /* What other threads are asking about comes last, when they have probably done so. */
        for (int pinned = 0; pinned < 2 && !batch.count; pinned++)
            for (struct pending *at = TAILQ_FIRST(&lane->ended); at && batch.count < BATCH;
                 at = TAILQ_NEXT(at, link))
                if (pinned || !at->pins)
                    pin(&batch, at);
        ask(search, &batch, batch.count, &(size_t){SIZE_MAX}, true);
        unpin(search, &batch);
    }
    lane->users--;
}

void search_ended(struct search *search, struct lane *lane)
{
    if (lane)
        settle_ended(search, lane);
    while ((lane = backlog_owed()) && !(search->gives_way && lane->users))
        settle_ended(search, lane);
}

static bool is_waiting(const struct pending *pending)
{
    return !pending->ended && !pending->settled;
}

/* Walks the waiting commands from `at`. Returns where it stopped, or NULL at the end. */
static struct pending *walk(struct search *search, struct lane *lane, struct pending *at,
                            bool backward, size_t misses)
{
    struct batch batch, place;
    batch.count = place.count = 0;
    while (at && misses && !must_give_way(search, lane)) {
        for (; at && batch.count < (search->one_by_one ? 1 : BATCH);
             at = backward ? TAILQ_PREV(at, pendings, link) : TAILQ_NEXT(at, link))
            pin(&batch, at);
        size_t count = batch.count;
        if (at)
            pin(&batch, at);
        ask(search, &batch, count, &misses, false);
        at = batch.asked < batch.count ? batch.at[batch.asked].pending : NULL;
        if (at)
            pin(&place, at);
        unpin(search, &batch);
        /* Another thread may have taken the place meanwhile. If not, unpinning keeps the lock. */
        bool lost = at && !is_waiting(at);
        unpin(search, &place);
        if (lost)
            at = backward ? NULL : TAILQ_FIRST(&lane->waiting);
    }
    return at;
}

/* An out-of-order lane is searched from both ends, and onward from where the last search stopped.
 */
void search_lane(struct search *search, struct lane *lane, enum depth depth)
{
    settle_ended(search, lane);
    lane->users++;
    struct pending *first = TAILQ_FIRST(&lane->waiting);
    if (first && depth >= (first->out_of_order ? SEARCH_UNORDERED : SEARCH_ALL)) {
        walk(search, lane, first, false, SIZE_MAX);
    } else if (first && !first->out_of_order) {
        walk(search, lane, first, false, 1);
    } else if ((first = walk(search, lane, first, false, MISSES))) {
        lane->cursor = walk(search, lane, lane->cursor ? lane->cursor : first, false, MISSES);
        walk(search, lane, TAILQ_LAST(&lane->waiting, pendings), true, MISSES);
    }
    search_ended(search, NULL);
    lane->users--;
}

/* The lane's handle may be stale, but an event's queue is not. */
void search_flush(struct lane *lane)
{
    struct batch batch;
    cl_command_queue queue;
    batch.count = 0;
    if (TAILQ_EMPTY(&lane->waiting))
        return;
    lane->users++;
    pin(&batch, TAILQ_FIRST(&lane->waiting));
    backlog_unlock();
    if (!ASK(Event, batch.at[0].pending->event, CL_EVENT_COMMAND_QUEUE, queue))
        beneath.clFlush(queue);
    backlog_lock();
    unpin(&(struct search){0}, &batch);
    lane->users--;
}

void search_abandon(struct lane *lane, uint64_t until_ns)
{
    struct batch batch;
    batch.count = 0;
    lane->users++;
    while (lane->count) {
        struct pending *first = TAILQ_FIRST(&lane->ended);
        first = first ? first : TAILQ_FIRST(&lane->waiting);
        if (first->enqueued_ns > until_ns)
            break;
        pin(&batch, first);
        backlog_remove(first, false);
        unpin(&(struct search){0}, &batch);
    }
    lane->users--;
}

void search_forget_in_child(void)
{
    kept = NULL;
    lingering = 0;
    waiters = 0;
}
