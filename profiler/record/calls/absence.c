/*
 * The writer, which watches from outside, tells whether a thread sleeps, and under --stacks what it
 * waits for. That alone gives an estimate. Where the thread may read its own clocks, the time
 * without a processor between two readings is laid to the absence, since any long wait is followed
 * by a reading.
 */
#include "profiler/record/calls/absence.h"

#include "base/os/clock.h"
#include "base/os/thread_local.h"
#include "profiler/objects/handles.h"

#include <errno.h>

enum { SHORTEST_NS = 20000, ROOMY_STACK_BYTES = 64 << 10 };

static atomic_bool sampling;
static _Atomic uint64_t tick_ns;
static OS_THREAD_LOCAL bool ticking; /* by one of this thread's states */

static struct reading read_clocks(const struct thread *thread)
{
    struct reading reading = {.time = session.wary ? (struct thread_time){0} : thread_time(),
                              .ns = now_ns()};
    const struct watched_thread *watched = thread_watched(thread);
    if (watched) {
        reading.awake_ns = watched->awake_ns;
        reading.sleeping_ns = watched->sleeping_ns;
        reading.io_ns = watched->io_ns;
        reading.stopped_ns = watched->stopped_ns;
    }
    return reading;
}

/* In a signal handler. Outside the recorder, the thread touches none of its state. */
static void on_tick(void *owner, const struct os_registers *registers)
{
    struct thread *thread = owner;
    struct absence *absence = &thread->calls.absence;
    if (thread->busy || !ticking || !session_listening() || session.paused || !session.stacks ||
        !samples_want(absence->samples))
        return;
    struct reading reading = read_clocks(thread);
    samples_add(absence->samples, &thread->stacks, registers, &reading);
    absence->sampled = true;
    absence->sampling_ns += now_ns() - reading.ns;
}

void absence_prepare(void)
{
    const char *reason = session.stacks ? os_ticks_prepare(on_tick) : NULL;
    if (reason)
        dictionary_add(RECORD_GAP, (uint64_t[]){GAP_NO_SAMPLES, dictionary_string(reason)->id},
                       GAP_FIELDS);
    tick_ns = os_tick_ns();
    sampling = session.stacks && !reason;
}

/* A signal needs room on the thread's stack. */
static void start_ticks(struct thread *thread)
{
    struct absence *absence = &thread->calls.absence;
    const struct os_stack *stack = &thread->stacks.unwinder.stack;
    if (os_confined_since_ticks())
        return;
    stacks_adopt(&thread->stacks, thread->tid);
    thread->stacks.unwinder.stack = os_own_stack(); /* a guess will not do for a signal handler */
    if (stack->high - stack->low < ROOMY_STACK_BYTES ||
        (!absence->samples && !(absence->samples = objects_allocate(sizeof *absence->samples))))
        return;
    ticking = true;
    absence->timer_plus_1 = os_ticks_start(thread) + 1;
}

/* For a new thread, or an old one in a new recording. */
static void start_watching(struct thread *thread)
{
    struct absence *absence = &thread->calls.absence;
    int saved = errno;
    if (sampling && !ticking)
        start_ticks(thread);
    thread_reserve(thread, RECORD_BYTES(SAMPLE_FIELDS));
    absence->generation = thread->ready_for;
    absence->io_share = 0;
    if (thread_watched(thread))
        thread->watched->wish = session.stacks ? WATCH_IO : WATCH_SLEEP;
    errno = saved;
}

void absence_retire(struct thread *thread)
{
    struct absence *absence = &thread->calls.absence;
    ticking = false;
    atomic_signal_fence(memory_order_seq_cst);
    if (absence->timer_plus_1)
        os_ticks_stop(absence->timer_plus_1 - 1);
    *absence = (struct absence){.samples = absence->samples};
    thread->stacks.tid = 0;
    thread->stacks.is_main = false;
    thread->stacks.unwinder.stack = (struct os_stack){0};
}

void absence_forget_in_child(void)
{
    ticking = false;
    interpreter_forget_in_child();
}

void absence_read_clocks(struct thread *thread)
{
    thread->calls.absence.reading = read_clocks(thread);
    thread->calls.absence.waited_ns = 0;
    thread_learn_name(thread);
    stream_wake_writer(&thread->stream);
}

static void write_sample(struct thread *thread, uint64_t end, uint64_t ns,
                         enum trace_thread_state state, uint32_t stack)
{
    uint64_t fields[SAMPLE_FIELDS] = {[FIELD_TIME] = thread->now,
                                      [SAMPLE_NS] = ns,
                                      [SAMPLE_STATE] = state,
                                      [SAMPLE_AGE] = thread->now > end ? thread->now - end : 0,
                                      [SAMPLE_STACK] = stack};
    if (state == THREAD_SLEEPING && session.wary)
        fields[SAMPLE_AWAY_NS] = thread->now - thread->calls.absence.left_ns;
    if (ns)
        thread_write(thread, RECORD_SAMPLE, fields, SAMPLE_FIELDS);
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* The time that the thread did not run, or 0 where that is too little to matter. */
static uint64_t measure_time_off(const struct reading *from, const struct reading *to)
{
    uint64_t passed = to->ns - from->ns, ran = to->time.running_ns - from->time.running_ns;
    return from->ns > to->ns || ran > passed || passed - ran < SHORTEST_NS ? 0 : passed - ran;
}

static bool estimate_time_off(struct thread *thread, const struct reading *from,
                              const struct reading *to, uint64_t *off)
{
    struct absence *absence = &thread->calls.absence;
    const struct site *site = thread->calls.sites.last;
    uint64_t counted = to->sleeping_ns + to->io_ns + to->stopped_ns - from->sleeping_ns -
                       from->io_ns - from->stopped_ns;
    bool fresh = from->ns + LONG_ABSENCE_NS > absence->left_ns;
    struct absence_facts facts = {.from_ns = absence->left_ns,
                                  .to_ns = least(to->ns, thread->now),
                                  .awake_at_ns = thread->watched->awake_at_ns,
                                  .asleep_at_ns = thread->watched->asleep_at_ns,
                                  .counted_ns = counted,
                                  .looked_ns = fresh ? counted + to->awake_ns - from->awake_ns : 0,
                                  .command = thread->next_command,
                                  .op = site ? site->fields[SITE_OP] : 0,
                                  .name = site ? site->fields[SITE_NAME] : 0};
    return sleep_estimate(&absence->history, &facts, off);
}

/* The writer looks only now and then, so a wait that it missed is taken to be like the last. */
static void write_time_off(struct thread *thread, const struct reading *from,
                           const struct reading *to)
{
    struct absence *absence = &thread->calls.absence;
    uint64_t end = least(to->ns, thread->now);
    if (end < absence->left_ns + LONG_ABSENCE_NS || (session.wary && !thread_watched(thread)))
        return;
    uint64_t sleeping = to->sleeping_ns - from->sleeping_ns, io = to->io_ns - from->io_ns;
    uint64_t stopped = to->stopped_ns - from->stopped_ns;
    uint64_t off = least(measure_time_off(from, to), end - absence->left_ns);
    if (session.wary && !estimate_time_off(thread, from, to, &off)) {
        if (!session.stacks)
            write_sample(thread, end, end - absence->left_ns, THREAD_UNSEEN, 0);
        return;
    }
    if (!session.wary && to->time.sleeps == from->time.sleeps) {
        write_sample(thread, end, off, THREAD_PREEMPTED, 0);
        return;
    }
    stopped = stopped > off / 4 * 3 ? off : stopped;
    if (sleeping || io)
        absence->io_share = (double)io / ((double)io + (double)sleeping);
    uint64_t in_io = (uint64_t)((double)(off - stopped) * absence->io_share);
    write_sample(thread, end, stopped, THREAD_STOPPED, 0);
    write_sample(thread, end - stopped, in_io, THREAD_IN_IO, 0);
    write_sample(thread, end - stopped - in_io, off - stopped - in_io, THREAD_SLEEPING, 0);
}

static void write_samples(struct thread *thread, struct reading *last, bool known)
{
    struct absence *absence = &thread->calls.absence;
    for (struct sample sample; samples_take(absence->samples, &thread->stacks, &sample);) {
        if (!known)
            continue;
        write_sample(thread, sample.reading.ns, sample.ticks * tick_ns, THREAD_RUNNING,
                     sample.stack);
        /* A run of polls leaves its samples for the next call, and may read the clocks meanwhile.
         */
        if (sample.reading.ns > last->ns && !session.wary) {
            write_time_off(thread, last, &sample.reading);
            *last = sample.reading;
        }
    }
}

void absence_write(struct thread *thread)
{
    struct absence *absence = &thread->calls.absence;
    bool known = absence->generation == thread->ready_for;
    struct reading last = absence->reading;
    atomic_signal_fence(memory_order_seq_cst);
    if (!known)
        start_watching(thread);
    absence_read_clocks(thread);
    if (absence->samples)
        write_samples(thread, &last, known);
    if (known)
        write_time_off(thread, &last, &absence->reading);
    if (absence->sampled) {
        /* This must not pass for a part of the driver's call, nor for time off. */
        absence_read_clocks(thread);
        cost_note_work(&thread->cost, absence->sampling_ns + absence->reading.ns - thread->now);
        thread->now = absence->reading.ns;
    }
    absence->sampled = false;
    absence->sampling_ns = 0;
    atomic_signal_fence(memory_order_seq_cst);
}

void absence_own_up(uint64_t ns)
{
    struct thread *thread = ns >= SHORTEST_NS ? thread_enter_recording() : NULL;
    if (!thread)
        return;
    struct absence *absence = &thread->calls.absence;
    if (absence->samples) /* these are of the recorder too */
        write_samples(thread, NULL, false);
    write_sample(thread, thread->now, ns, THREAD_COLLECTING, 0);
    absence_begin(thread, thread->now, ns);
    thread_leave(thread);
}
