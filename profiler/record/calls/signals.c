/* Stand-ins for what orders the host and a device outside a wait: polls, callbacks, user events. */
#include "profiler/objects/handles.h"
#include "profiler/record/abandon.h"
#include "profiler/record/calls/absence.h"
#include "profiler/record/calls/calls.h"

#include <stdlib.h>
#include <string.h>

static void write_signal(struct thread *thread, enum trace_signal_type type, cl_event event,
                         uint64_t fields[SIGNALLED_FIELDS])
{
    thread_reserve(thread, RECORD_BYTES(SIGNALLED_FIELDS));
    fields[FIELD_TIME] = thread->now;
    fields[SIGNALLED_TYPE] = type;
    fields[SIGNALLED_EVENT] = thread_event_field(thread, event);
    thread_append(thread, RECORD_SIGNAL, fields, SIGNALLED_FIELDS);
}

static void signal_now(enum trace_signal_type type, cl_event event, bool failed)
{
    struct thread *thread = thread_enter_recording();
    if (thread) {
        write_signal(thread, type, event,
                     (uint64_t[SIGNALLED_FIELDS]){[SIGNALLED_FAILED] = failed});
        thread_leave(thread);
    }
}

static bool is_polling(const struct thread *thread)
{
    return thread->calls.misses.count && thread->calls.misses.after == thread->last_time;
}

static void note_miss(struct thread *thread)
{
    struct misses *misses = &thread->calls.misses;
    if (!is_polling(thread)) {
        absence_end(thread);
        *misses = (struct misses){
            .first_ns = thread->now, .after = thread->last_time, .region = thread_region(thread)};
        misses->stack = stack_here(thread);
    }
    misses->count++;
    misses->last_ns = thread->now;
}

/* A loop may ask about ended events millions of times, so each thread says each only once. */
static bool is_news(const struct thread *thread, cl_event event)
{
    uint64_t seen_by = objects_note(NOTE_SEEN_ENDED, event);
    uint64_t self = UINT64_C(1) << thread->number % 64;
    return is_polling(thread) && !calls_all_seen()
               ? true
               : !(seen_by & self) && objects_set_note(NOTE_SEEN_ENDED, event, seen_by | self);
}

void signals_forget(cl_event event)
{
    if (objects_note(NOTE_SEEN_ENDED, event))
        objects_set_note(NOTE_SEEN_ENDED, event, 0);
}

static void note_hit(struct thread *thread, cl_event event)
{
    const struct misses *misses = &thread->calls.misses;
    uint64_t fields[SIGNALLED_FIELDS] = {0}, polled_ns = 0;
    if (is_polling(thread)) {
        fields[SIGNALLED_MISSES] = misses->count;
        fields[SIGNALLED_SINCE_FIRST] = polled_ns = thread->now - misses->first_ns;
        fields[SIGNALLED_SINCE_LAST] = thread->now - misses->last_ns;
        fields[SIGNALLED_REGION] = misses->region;
        fields[SIGNALLED_STACK] = misses->stack;
    } else {
        absence_end(thread);
    }
    write_signal(thread, SIGNAL_POLLED, event, fields);
    thread_waited(thread, 0);
    absence_begin(thread, thread->now, polled_ns);
}

static void record_poll(cl_event event, bool ended, bool asked_for_times)
{
    struct thread *thread = thread_enter_untimed();
    if (!thread)
        return;
    /* Most programs ask for an event's times only after they have waited for it. */
    bool matters = !ended || ((!asked_for_times || is_polling(thread)) && is_news(thread, event));
    thread_leave(thread);
    if (!matters || !(thread = thread_enter_recording()))
        return;
    if (ended) {
        note_hit(thread, event);
    } else {
        note_miss(thread);
        absence_begin(thread, thread->now, 0);
    }
    thread_leave(thread);
}

void signals_polled(cl_event event, bool ended, bool asked_for_times)
{
    record_poll(event, ended, asked_for_times);
    if (ended && session_listening())
        absence_own_up(collector_events_ended(1, &event));
}

static cl_int CL_API_CALL wrap_clGetEventInfo(cl_event event, cl_event_info what, size_t room,
                                              void *answer, size_t *size)
{
    if (what == CL_EVENT_REFERENCE_COUNT)
        collector_let_go();
    cl_int status = beneath.clGetEventInfo(event, what, room, answer, size), state;
    if (what == CL_EVENT_COMMAND_EXECUTION_STATUS && !status && answer) {
        memcpy(&state, answer, sizeof state);
        signals_polled(event, state <= CL_COMPLETE, false);
    }
    return status;
}

typedef void CL_CALLBACK event_callback(cl_event, cl_int, void *);

struct relay {
    event_callback *callback;
    void *data;
    bool at_end;
};

static void CL_CALLBACK pass_on(cl_event event, cl_int status, void *data)
{
    struct relay relay = *(struct relay *)data;
    free(data);
    if (relay.at_end)
        signal_now(SIGNAL_CALLBACK, event, false);
    /* Where the driver cannot be asked now, the end is only noted. */
    bool locked = queues_lock_in_callbacks();
    collector_note_callback(locked);
    if (status <= CL_COMPLETE)
        collector_before_callback(event);
    collector_note_callback(!locked);
    relay.callback(event, status, relay.data);
    if (relay.at_end)
        signal_now(SIGNAL_CALLBACK_END, event, false);
    collector_note_callback(-1);
}

static cl_int CL_API_CALL wrap_clSetEventCallback(cl_event event, cl_int when,
                                                  event_callback *callback, void *data)
{
    /* The first call frees the relay, and not every driver is known to make others just once. */
    bool relayed = callback && (when == CL_COMPLETE || queues_lock_in_callbacks());
    struct relay *relay = relayed ? malloc(sizeof *relay) : NULL;
    if (!relay)
        return beneath.clSetEventCallback(event, when, callback, data);
    *relay = (struct relay){callback, data, when == CL_COMPLETE};
    abandon(relay); /* the event may never end */
    cl_int status = beneath.clSetEventCallback(event, when, pass_on, relay);
    if (status)
        free(relay);
    return status;
}

static cl_event CL_API_CALL wrap_clCreateUserEvent(cl_context context, cl_int *error)
{
    cl_event event = beneath.clCreateUserEvent(context, error);
    struct thread *thread = event ? thread_enter_recording() : NULL;
    if (thread) {
        thread_write_note(thread, RECORD_USER_EVENT, event, 0);
        thread_leave(thread);
    }
    count_reference(OBJECT_EVENT, event != NULL);
    return event;
}

/* It is recorded first, since the driver may run what waited for it before it returns. */
static cl_int CL_API_CALL wrap_clSetUserEventStatus(cl_event event, cl_int status)
{
    if (status <= CL_COMPLETE)
        signal_now(SIGNAL_SET, event, status < 0);
    return beneath.clSetUserEventStatus(event, status);
}

void signal_stand_ins(cl_icd_dispatch *table)
{
    STAND_IN(clGetEventInfo);
    STAND_IN(clSetEventCallback);
    STAND_IN(clCreateUserEvent);
    STAND_IN(clSetUserEventStatus);
}
