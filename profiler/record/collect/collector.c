/*
 * Decides who asks the driver, and when.
 *
 * A thread that has waited collects what its wait covered, whoever enqueued it, before it returns
 * to the program. That is cheapest: on NVIDIA an event takes 2 microseconds to collect when the
 * device is idle and 9 when it is not. And it never asks about a command that is unfinished, which
 * changes the batching on AMD and Intel, and can block on rusticl.
 *
 * Our own thread looks for commands that nobody waits for. It starts with the recording, before the
 * program can have forbidden threads, and sleeps while there are no commands.
 */
#include "profiler/record/collect/collector.h"
#include "base/os/thread_local.h"

#include "base/os/clock.h"
#include "base/os/namespace.h"
#include "base/os/process.h"
#include "base/os/thread.h"
#include "profiler/record/collect/cost.h"
#include "profiler/record/collect/live.h"
#include "profiler/record/collect/outcome.h"
#include "profiler/record/collect/search.h"
#include "profiler/record/state.h"
#include "profiler/record/store/file.h"

#include <errno.h>
#include <pthread.h>

#define MS UINT64_C(1000000)

/* A command's age at the first question. With a tick, that is under the 20 ms of prof.h. */
#define FIRST_ASKED_NS (14 * MS)
#define SELDOM_NS (200 * MS)

/* A second thread in the driver slows every enqueue, so a queue that is being fed is left alone. */
#define FED_LEFT_NS (1000 * MS)
enum { FED_PER_TICK = 16, FED_LEFT_COMMANDS = 65536 };

enum { TICK_MS = 5, IDLE_TICKS = 40, ORPHAN_MS = 100, FOR_LONG_MS = 3600000 };
enum { LET_GO_MS = 250, BLOCKED_MS = 20, EXIT_MS = 2000 };
enum { FEWEST_MEASURED = 8 };

/* A thread's stack and malloc arena take 72 MiB of addresses, which a tight limit cannot spare. */
#define ROOM_FOR_A_THREAD (UINT64_C(4) << 30)

static _Atomic enum { UNSTARTED, RUNNING, GONE } own_thread;
static atomic_bool foreground, destructors, questions_block, detached, asleep;
static atomic_int threads;
static OS_THREAD_LOCAL int callbacks;
static _Atomic uint32_t begun, bell, requests, served; /* requests are for a look at everything */

static bool has_own_thread(void)
{
    return RELAXED(own_thread) == RUNNING && !RELAXED(foreground);
}

static struct search program_search(void)
{
    return (struct search){.keep_events = destructors && has_own_thread(),
                           .one_by_one = questions_block};
}

static bool may_ask(void)
{
    return !callbacks && !detached;
}

/* A program that never waits shows only here what collecting costs. A few say too little. */
static void search_and_measure(struct search *search, struct lane *lane, enum depth depth)
{
    size_t before = search->settled;
    uint64_t start = lane->count >= FEWEST_MEASURED && !questions_block ? now_ns() : 0;
    search_lane(search, lane, depth);
    if (start && search->settled - before >= FEWEST_MEASURED)
        cost_note_harvest(search->settled - before, now_ns() - start);
}

static void search_everywhere(struct search *search, enum depth depth)
{
    for (struct lane *lane = backlog_lanes(); lane; lane = lane->next)
        search_and_measure(search, lane, depth);
}

/* With the lock. True if there are commands. */
static bool note_progress(void)
{
    /* First: a new recording may start meanwhile, and a frame may end after its commands came. */
    unsigned generation = session.generation;
    uint64_t frames = session.frame;
    live_frames_done(generation, backlog_first_frame(frames));
    for (const struct lane *lane = backlog_lanes(); lane; lane = lane->next)
        if (lane->count)
            return true;
    return false;
}

static bool look(struct search search, enum depth depth)
{
    int saved = errno;
    bool remain = true;
    if (may_ask() && backlog_lock()) {
        search_everywhere(&search, depth);
        remain = note_progress();
        backlog_unlock();
        if (!search.keep_events)
            search_release_kept();
    }
    errno = saved;
    return remain;
}

/* ---- Our own thread ---- */

static bool is_due(struct lane *lane, uint64_t now)
{
    const struct pending *oldest = TAILQ_FIRST(&lane->waiting);
    /* Under a budget, all commands are timed until the sampler has seen some end. */
    bool live = RELAXED(session.live);
    bool fed = lane->arrivals >= FED_PER_TICK && !RELAXED(session.budget_ppm);
    lane->arrivals = 0;
    if (!oldest || lane->users || now < oldest->enqueued_ns + FIRST_ASKED_NS)
        return false;
    if (oldest->enqueued_ns > lane->stuck_since_ns) {
        lane->stuck_since_ns = oldest->enqueued_ns;
        lane->ask_at_ns = 0;
    }
    if (live || destructors)
        return true;
    return now >= lane->ask_at_ns &&
           (!fed || now > oldest->enqueued_ns + FED_LEFT_NS || lane->count > FED_LEFT_COMMANDS);
}

static void visit(struct lane *lane, uint64_t now)
{
    uint64_t stuck = now > lane->stuck_since_ns ? now - lane->stuck_since_ns : 0;
    /* Times show that a command has ended. Only one that has failed, or has none, needs its status.
     */
    struct search search = {
        .ask_status = outcome_last_was_untimed() ||
                      (lane->ask_at_ns && stuck >= (RELAXED(session.live) ? 0 : SELDOM_NS)),
        .one_by_one = questions_block,
        .gives_way = true};
    search_and_measure(&search, lane, SEARCH_QUICKLY);
    if (search.settled)
        lane->stuck_since_ns = now = now_ns();
    stuck = search.settled ? FIRST_ASKED_NS / 2 : stuck;
    lane->ask_at_ns = now + (stuck < SELDOM_NS ? stuck : SELDOM_NS);
}

/* True if there are commands. */
static bool tick(void)
{
    uint64_t now = now_ns();
    if (detached || !backlog_lock())
        return false;
    bool any = backlog_any_arrived();
    for (struct lane *lane = backlog_lanes(); lane && !foreground; lane = lane->next)
        if (is_due(lane, now))
            visit(lane, now);
    if (!foreground)
        search_ended(&(struct search){.gives_way = true}, NULL);
    any |= note_progress();
    backlog_unlock();
    if (!foreground)
        search_release_kept();
    /* This also shows that the process was alive, should it hang and be killed. */
    if (any)
        outcome_write_cost_if_due(now);
    return any;
}

/* A process ends with its last thread, which may be one that we never saw. */
static bool may_be_the_last_thread(void)
{
    return !threads && !os_thread_lives(session.pid);
}

/* It ends only to let the process end, since ending takes system calls that may be forbidden. */
static void *keep_collecting(void *unused)
{
    os_thread_rename("oclap");
    os_bear_death_mark();
    os_ring(&begun);
    uint64_t settled = 0;
    for (int idle = IDLE_TICKS;;) {
        uint32_t rung = bell, asked = requests;
        if (asked != served) {
            look((struct search){.ask_status = true, .one_by_one = questions_block}, SEARCH_ALL);
            served = asked - 1;
            os_ring(&served);
            continue;
        }
        if (idle >= IDLE_TICKS && may_be_the_last_thread())
            break;
        asleep = idle >= IDLE_TICKS;
        if (asleep && !foreground && backlog_any_arrived())
            asleep = false;
        os_wait(&bell, rung, !asleep ? TICK_MS : threads ? FOR_LONG_MS : ORPHAN_MS);
        bool woken = idle >= IDLE_TICKS && !atomic_exchange(&asleep, false);
        bool busy = !foreground && (tick() || woken || settled != outcome_count());
        idle = busy ? 0 : foreground ? IDLE_TICKS : idle + (idle < IDLE_TICKS);
        settled = outcome_count();
    }
    os_mark_at_death(NULL);
    own_thread = GONE;
    return unused;
}

void collector_start(void)
{
    if (own_thread != UNSTARTED)
        return;
    own_thread = RUNNING;
    if (foreground || os_address_space() < ROOM_FOR_A_THREAD ||
        !os_thread_start(keep_collecting, NULL))
        own_thread = GONE;
    if (own_thread == RUNNING) /* its first system calls come before any filter of the program's */
        os_wait(&begun, 0, EXIT_MS);
}

/* Has our thread look at everything, and waits for that for as long as it makes progress. */
static void delegate(unsigned patience_ms, bool last)
{
    uint32_t wanted = ++requests;
    if (last)
        foreground = true;
    os_ring(&bell);
    uint64_t settled = outcome_count(), since = now_ns();
    for (uint32_t seen; (int32_t)((seen = served) - wanted) < 0 && own_thread == RUNNING;) {
        os_wait(&served, seen, TICK_MS);
        if (settled != outcome_count()) {
            settled = outcome_count();
            since = now_ns();
        } else if (now_ns() - since > patience_ms * MS) {
            return;
        }
    }
}

void collector_count_thread(int change)
{
    if (atomic_fetch_add(&threads, change) + change == 0 && own_thread == RUNNING)
        os_ring(&bell);
}

static void main_thread_ends(void *unused)
{
    (void)unused;
    collector_count_thread(-1);
}

/* Counting the main thread saves asking the system about it. */
void collector_count_main_thread(bool is_caller)
{
    static pthread_key_t key;
    static bool has_key;
    has_key = has_key || os_make_key(&key, main_thread_ends);
    threads = has_key && is_caller && !pthread_setspecific(key, &threads);
}

/* ---- The program's threads ---- */

void collector_submit(struct pending *pending)
{
    backlog_submit(pending);
    if (asleep && !RELAXED(foreground) && atomic_exchange(&asleep, false))
        os_ring(&bell);
}

/* Lets go of the lock. */
static uint64_t settle_after_wait(struct search *search, struct lane *lane)
{
    if (!may_ask() ||
        (!search->missed_waits && !backlog_owed() && (!lane || TAILQ_EMPTY(&lane->ended)))) {
        if (lane)
            backlog_owe(lane);
        backlog_unlock();
        return 0;
    }
    int saved = errno;
    uint64_t start = now_ns();
    search_ended(search, lane);
    if (search->missed_waits && !questions_block)
        search_everywhere(search, SEARCH_QUICKLY);
    backlog_unlock();
    uint64_t end = now_ns();
    if (search->settled)
        cost_note_harvest(search->settled, end - start);
    outcome_write_cost_if_due(end);
    errno = saved;
    return end - start;
}

uint64_t collector_queue_ended(cl_command_queue queue, uint64_t until_ns)
{
    struct search search = program_search();
    if (!backlog_lock())
        return 0;
    uint64_t took = settle_after_wait(&search, backlog_queue_ended(queue, until_ns));
    return took + file_keep_up();
}

static uint64_t events_ended(struct search search, cl_uint count, const cl_event *events)
{
    if (!backlog_lock())
        return 0;
    for (cl_uint i = 0; i < count; i++) {
        struct pending *pending = backlog_find(events[i]);
        if (pending)
            backlog_ended(pending);
        else /* it may be a command that was left out, after some that were not */
            search.missed_waits |= RELAXED(session.budget_ppm) || RELAXED(session.paused);
    }
    uint64_t took = settle_after_wait(&search, NULL);
    return took + file_keep_up();
}

uint64_t collector_events_ended(cl_uint count, const cl_event *events)
{
    return events_ended(program_search(), count, events);
}

void collector_before_callback(cl_event event)
{
    events_ended((struct search){.keep_events = true, .one_by_one = questions_block}, 1, &event);
}

void collector_glance(void)
{
    if (!questions_block || !has_own_thread()) {
        struct search search = program_search();
        search.ask_status = outcome_last_was_untimed() || !has_own_thread();
        look(search, SEARCH_QUICKLY);
    } else if (backlog_lock()) {
        note_progress();
        backlog_unlock();
    }
}

static bool look_thoroughly(enum depth depth)
{
    if (!questions_block || !has_own_thread())
        return look((struct search){.ask_status = true}, depth);
    if (may_ask())
        delegate(BLOCKED_MS, false);
    return !collector_is_empty();
}

void collector_collect(void)
{
    look_thoroughly(SEARCH_UNORDERED);
}

void collector_after_call(void)
{
    if (!has_own_thread() && !questions_block)
        look((struct search){.ask_status = outcome_last_was_untimed()}, SEARCH_QUICKLY);
}

bool collector_flush(void)
{
    bool remain = look_thoroughly(SEARCH_UNORDERED);
    if (may_ask() && backlog_lock()) {
        for (struct lane *lane = backlog_lanes(); lane; lane = lane->next)
            search_flush(lane);
        backlog_unlock();
    }
    return remain;
}

void collector_let_go(void)
{
    if (!may_ask())
        return;
    int saved = errno;
    /* The program may know of more ends than we do, above all where we do not see every wait. */
    if (!questions_block)
        look((struct search){.ask_status = outcome_last_was_untimed()}, SEARCH_QUICKLY);
    else if (!RELAXED(session.wrapped) && !collector_is_empty())
        look_thoroughly(SEARCH_UNORDERED);
    if (backlog_lock())
        settle_after_wait(&(struct search){0}, NULL);
    search_release_kept();
    /* Our thread may be releasing some, and may be held up there by a lock of the program's. */
    if (search_lingering())
        search_await_releases(LET_GO_MS);
    errno = saved;
}

void collector_note_destructors(void)
{
    destructors = true;
}

bool collector_has_destructors(void)
{
    return destructors;
}

void collector_note_callback(int change)
{
    callbacks += change;
}

void collector_rename(cl_event event, const struct entry *name)
{
    if (!backlog_lock())
        return;
    struct pending *pending = backlog_find(event);
    if (pending)
        pending->name = name;
    backlog_unlock();
}

void collector_stay_in_foreground(void)
{
    foreground = true;
    os_ring(&bell);
}

void collector_questions_block(void)
{
    questions_block = true;
}

void collector_close(uint64_t until_ns)
{
    look_thoroughly(SEARCH_ALL);
    if (may_ask() && backlog_lock()) {
        for (struct lane *lane = backlog_lanes(); lane; lane = lane->next)
            search_abandon(lane, until_ns);
        backlog_unlock();
    }
}

/* On our thread, so that a driver which is stuck cannot hold up the exit for ever. */
void collector_before_exit(void)
{
    bool in_callback = callbacks;
    callbacks = 0; /* the last commands of a program that exits from one still count */
    if (has_own_thread() && (in_callback || !collector_is_empty() || search_lingering())) {
        delegate(EXIT_MS, true);
    } else {
        collector_stay_in_foreground();
        look((struct search){.ask_status = true}, SEARCH_ALL);
    }
}

bool collector_is_empty(void)
{
    if (!backlog_lock())
        return false;
    bool any = note_progress();
    backlog_unlock();
    return !any;
}

void collector_never_again(void)
{
    detached = true;
}

void collector_forget_in_child(void)
{
    backlog_forget_in_child();
    search_forget_in_child();
    own_thread = UNSTARTED;
    asleep = false;
    begun = 0;
    collector_count_main_thread(true);
    served = requests;
}
