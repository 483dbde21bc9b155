/* Looks at the program's threads from outside, so that they need no system call to know themselves.
 */
#include "base/os/clock.h"
#include "base/os/thread_state.h"
#include "profiler/writer/writer.h"

/* With many threads the looks thin out, to take no more than this part of a processor. */
enum { LOOKING_PART = 50 };

/* More than it takes to wake on a free processor. */
enum { LATE_NS = 50000 };

struct look {
    uint64_t due, late, passed; /* the last since the one before was due */
};

_Static_assert(sizeof((struct watched_thread *)0)->name == OS_THREAD_NAME_BYTES, "a name fits");

/*
 * A thread that is ready but has no processor is at the end of a sleep, or in the midst of work,
 * by how it last left one. Where it has both slept and been preempted since the last look, only
 * that the writer has taken its place speaks for either.
 */
enum doing { WORKING, WAKING, UNCLEAR };

static enum doing ready_for(const struct os_thread_look *seen, const struct os_thread_look *before)
{
    uint64_t left = seen->sleeps + seen->preemptions;
    if (!left || seen->times.turns != left)
        return WORKING;
    if (seen->preemptions == before->preemptions && seen->sleeps != before->sleeps)
        return WAKING;
    if (seen->preemptions == before->preemptions)
        return before->state == OS_THREAD_OTHER ? WORKING : WAKING;
    return seen->sleeps == before->sleeps ? WORKING : UNCLEAR;
}

/*
 * Where the writer has had to wait for the thread's own processor, the moment of the look is no
 * matter of chance. If the thread has run meanwhile, it was awake when the look was due, however it
 * is found. If not, the writer may have come on just because the thread woke up.
 */
static void look_at(struct watched_thread *thread, uint32_t pid, uint32_t tid, struct look look,
                    struct os_thread_look *last)
{
    uint64_t now = now_ns();
    struct os_thread_look seen = os_thread_look(pid, tid, thread->wish == WATCH_IO), before = *last;
    enum doing doing = seen.state == OS_THREAD_OTHER ? ready_for(&seen, &before) : WORKING;
    if (doing == WAKING)
        seen.state = OS_THREAD_SLEEPING;
    *last = seen;
    enum os_thread_state state = seen.state;
    bool shares =
        (look.late >= LATE_NS || doing == UNCLEAR) && os_thread_shares_processor(pid, tid);
    bool held_up = look.late >= LATE_NS && shares;
    if (held_up && seen.times.running_ns - before.times.running_ns >= look.late &&
        os_thread_off_for_ns(pid, tid) < look.late) {
        thread->awake_ns += look.passed;
        thread->awake_at_ns = look.due;
        return;
    }
    if (state == OS_THREAD_OTHER) {
        if (!held_up &&
            (doing == WORKING || (shares && os_thread_off_for_ns(pid, tid) < LATE_NS))) {
            thread->awake_ns += look.passed;
            thread->awake_at_ns = now;
        }
        return;
    }
    *(state == OS_THREAD_SLEEPING ? &thread->sleeping_ns
      : state == OS_THREAD_IN_IO  ? &thread->io_ns
                                  : &thread->stopped_ns) += look.passed;
    thread->asleep_at_ns = now;
}

/* How long the writer has had to wait for a processor since it was last asked. */
static uint64_t time_queued(void)
{
    static uint64_t total;
    uint64_t before = total;
    total = os_thread_times(os_thread_id(), os_thread_id()).queued_ns;
    return total - before;
}

void watch_threads(struct pool_watch *watch, uint32_t pid, uint64_t due)
{
    static uint64_t last_due, allowed;
    static struct os_thread_look last[WATCHED_THREADS];
    uint64_t now = now_ns(), began = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    bool looks = now >= due && now >= allowed;
    uint64_t queued = looks ? time_queued() : 0;
    struct look look = {due, queued < now - due ? queued : now - due,
                        last_due ? due - last_due : 0};
    for (uint32_t i = 0; i < watch->used && i < WATCHED_THREADS; i++) {
        struct watched_thread *thread = &watch->threads[i];
        uint32_t tid = thread->tid;
        if (tid && thread->named != tid) {
            os_thread_name_of(pid, tid, thread->name);
            thread->named = tid;
        }
        if (tid && looks && thread->wish != WATCH_NAME)
            look_at(thread, pid, tid, look, &last[i]);
    }
    if (looks) {
        last_due = due;
        allowed = now + LOOKING_PART * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - began);
    }
}
