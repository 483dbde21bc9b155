/* Reads an ended command's times, for the file, the sampler and the live profile. */
#include "profiler/record/collect/outcome.h"

#include "base/os/clock.h"
#include "profiler/record/beneath.h"
#include "profiler/record/collect/live.h"
#include "profiler/record/collect/sampler.h"
#include "profiler/record/locks.h"
#include "profiler/record/state.h"
#include "profiler/record/store/stream.h"

enum { COST_EVERY_NS = 200000000, MOST_KINDS = 16 };

static struct outcomes {
    struct stream stream;
    struct previous {
        uint64_t queued, next_command, stream;
    } previous;
} out;
static atomic_uint generation;
static atomic_bool last_untimed;
static _Atomic uint64_t settled, cost_written_ns;

static struct lock lock = LOCK(RANK_OUTCOMES);

void outcome_restart(unsigned new_generation)
{
    if (!lock_take(&lock))
        return;
    stream_restart(&out.stream, STREAM_OUTCOMES, new_generation);
    generation = new_generation;
    lock_drop(&lock);
}

static void make_room(size_t fields)
{
    if (stream_reserve(&out.stream, RECORD_BYTES(fields)))
        out.previous = (struct previous){0};
}

static void write_times(enum record_tag tag, uint32_t stream, uint64_t command,
                        const cl_ulong times[4])
{
    make_room(TIMES_FIELDS);
    uint64_t fields[TIMES_FIELDS] = {
        [TIMES_COMMAND] = zigzag(command - out.previous.next_command),
        [TIMES_STREAM] = zigzag(stream - out.previous.stream),
    };
    if (tag == RECORD_TIMES) {
        fields[TIMES_QUEUED] = zigzag(times[0] - out.previous.queued);
        fields[TIMES_SUBMIT] = zigzag(times[1] - times[0]);
        fields[TIMES_START] = zigzag(times[2] - times[1]);
        fields[TIMES_END] = zigzag(times[3] - times[2]);
        out.previous.queued = times[0];
    }
    out.previous.next_command = command + 1;
    out.previous.stream = stream;
    stream_write_short(&out.stream, tag, fields, TIMES_FIELDS);
}

static inline bool read_times(cl_event event, cl_ulong times[4])
{
#pragma GCC unroll 4
    for (int i = 3; i >= 0; i--)
        if (ASK(EventProfiling, event, CL_PROFILING_COMMAND_QUEUED + i, times[i]))
            return false;
    return true;
}

static bool are_sound(const cl_ulong times[4])
{
    return times[0] && times[0] <= times[3] && times[2] && times[2] <= times[3];
}

/* The live profile may want a command from before the present file. */
static inline bool is_wanted(const struct pending *pending)
{
    return pending->generation == generation ||
           (session_listening() && pending->generation >= session.first_generation);
}

bool outcome_read(struct outcome *outcome, bool ask_status)
{
    cl_event event = outcome->pending->event;
    outcome->status = CL_COMPLETE;
    if (!(outcome->wanted = is_wanted(outcome->pending)))
        return outcome->ended = true;
    /* Only a complete command has timestamps, except on rusticl, where they are then not sound. */
    outcome->timed = read_times(event, outcome->times);
    if (outcome->timed ? are_sound(outcome->times) : !ask_status)
        return outcome->ended = outcome->timed;
    if (ASK(Event, event, CL_EVENT_COMMAND_EXECUTION_STATUS, outcome->status))
        outcome->status = CL_COMPLETE;
    outcome->timed = outcome->status == CL_COMPLETE && read_times(event, outcome->times);
    return outcome->ended = outcome->status <= CL_COMPLETE;
}

static void tell_sampler_and_live(const struct outcome *outcome)
{
    const struct pending *pending = outcome->pending;
    const cl_ulong *times = outcome->times;
    bool sound = outcome->timed && are_sound(times);
    if (pending->stratum && pending->generation == generation)
        sampler_note_duration(pending->stratum, sound ? times[3] - times[2] : 0);
    if (RELAXED(session.live))
        live_add(pending,
                 sound || outcome->status ? outcome->status : CL_PROFILING_INFO_NOT_AVAILABLE,
                 times);
}

void outcome_write(const struct outcome *outcomes, size_t count)
{
    size_t ended = 0;
    if (!lock_take(&lock))
        return;
    for (const struct outcome *o = outcomes; o < outcomes + count; o++) {
        ended += o->ended;
        if (!o->ended || !o->wanted || !is_wanted(o->pending))
            continue;
        if (o->pending->generation == generation)
            write_times(o->timed    ? RECORD_TIMES
                        : o->status ? RECORD_FAILED
                                    : RECORD_UNTIMED,
                        o->pending->stream, o->pending->command, o->times);
        if (o->pending->stratum || RELAXED(session.live))
            tell_sampler_and_live(o);
        SET_RELAXED(last_untimed, !o->timed);
    }
    SET_RELAXED(settled, outcome_count() + ended);
    if (ended)
        stream_wake_writer(&out.stream);
    lock_drop(&lock);
}

bool outcome_last_was_untimed(void)
{
    return RELAXED(last_untimed);
}

uint64_t outcome_count(void)
{
    return atomic_load_explicit(&settled, memory_order_relaxed);
}

static void write_cost(uint64_t now)
{
    SET_RELAXED(cost_written_ns, now);
    make_room(COST_FIELDS);
    stream_write(&out.stream, RECORD_COST, (uint64_t[]){now, cost_total()}, COST_FIELDS);
}

void outcome_write_cost(uint64_t now)
{
    if (lock_take(&lock)) {
        write_cost(now);
        lock_drop(&lock);
    }
}

void outcome_write_cost_if_due(uint64_t now)
{
    if (now > RELAXED(cost_written_ns) + COST_EVERY_NS)
        outcome_write_cost(now);
}

void outcome_write_end(const int64_t *held, size_t kinds)
{
    uint64_t fields[END_LEAKED + MOST_KINDS] = {now_ns(), held != NULL};
    for (size_t i = 0; held && i < kinds && i < MOST_KINDS; i++)
        fields[END_LEAKED + i] = held[i] > 0 ? (uint64_t)held[i] : 0;
    if (!lock_take(&lock))
        return;
    write_cost(fields[END_NS]);
    make_room(END_LEAKED + MOST_KINDS);
    stream_write(&out.stream, RECORD_END, fields, END_LEAKED + MOST_KINDS);
    lock_drop(&lock);
}

void outcome_forget_in_child(void)
{
    lock_reset(&lock);
    out = (struct outcomes){0};
    generation = 0;
}
