/* The enqueue path. */
#include "profiler/record/calls/command.h"

#include "base/os/clock.h"
#include "base/os/thread_local.h"
#include "profiler/record/calls/absence.h"
#include "profiler/record/calls/calls.h"
#include "profiler/record/collect/burst.h"
#include "profiler/record/store/file.h"

#include <errno.h>
#include <string.h>

static OS_THREAD_LOCAL const char *next_name;

void oclap_hook_name_next(const char *name)
{
    next_name = session_listening() ? name : NULL;
}

bool command_open(struct command *command, enum trace_op op)
{
    command->name = next_name;
    next_name = NULL;
    if (!(command->thread = thread_enter_recording()))
        return false;
    absence_end(command->thread);
    /* In halves, which compilers turn into a few stores rather than a slow string instruction. */
    memset(command->site, 0, sizeof command->site / 2);
    memset((char *)command->site + sizeof command->site / 2, 0, sizeof command->site / 2);
    command->site[SITE_OP] = op;
    command->operands = command->thread->calls.operands + OPERANDS_LIST;
    command->operand_count = 0;
    command->kernel = NULL;
    command->name_entry = NULL;
    command->upload.start = NULL;
    return true;
}

static const struct entry *find_name(const struct command *command)
{
    struct thread *thread = command->thread;
    if (command->name)
        return thread_string(thread, command->name);
    return command->name_entry ? command->name_entry
                               : thread_string(thread, trace_op_info(command->site[SITE_OP])->name);
}

static __attribute__((noinline)) void ask_group_multiple(const struct command *command)
{
    size_t multiple = 0;
    if (command->kernel && command->queue.device &&
        !beneath.clGetKernelWorkGroupInfo(command->kernel, command->queue.device,
                                          CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
                                          sizeof multiple, &multiple, NULL))
        command->slot->fields[SITE_GROUP_MULTIPLE] = multiple;
}

/* Writes a command's record, in one chunk with its site. */
static inline __attribute__((always_inline)) void write_command(const struct command *command,
                                                                enum record_tag tag,
                                                                uint64_t fields[COMMAND_FIELDS],
                                                                cl_event shown)
{
    struct thread *thread = command->thread;
    if (!command->slot->chunk_serial)
        ask_group_multiple(command);
    fields[COMMAND_SLOT] = site_write(thread, command->slot, command->operand_count);
    fields[FIELD_TIME] = thread_time_field(thread, thread->now);
    if (shown)
        fields[COMMAND_EVENT_PLUS_1] = thread_event_field(thread, shown);
    stream_write_short(&thread->stream, tag, fields, COMMAND_FIELDS);
}

static void choose_under_budget(struct command *command)
{
    struct thread *thread = command->thread;
    command->choice = sampler_choose(&thread->sampler, &thread->cost, &command->slot->stratum,
                                     command->site, thread->now);
    enum burst_edge edge =
        burst_decide(&thread->sampler, &thread->cost, &command->choice, thread->now);
    if (edge)
        thread_write_mark(thread, thread->now,
                          edge == BURST_BEGINS ? MARK_BURST_BEGIN : MARK_BURST_END, NULL, 0);
}

cl_event *command_begin(struct command *command, cl_command_queue queue, cl_uint wait_count,
                        const cl_event *waits, cl_event *event)
{
    struct thread *thread = command->thread;
    uint64_t *site = command->site;
    command->queue = *queue_facts(queue);
    command->name_entry = find_name(command);
    site[SITE_NAME] = command->name_entry->id;
    site[SITE_QUEUE] = command->queue.number;
    site[SITE_DEVICE] = command->queue.device_id;
    site[SITE_CONTEXT] = command->queue.context;
    if (site[SITE_OP] == OP_BARRIER && !event && command->queue.charges_for_barrier_events)
        site[SITE_FLAGS] |= SITE_NO_EVENT;
    site[SITE_FLAGS] |= command->queue.out_of_order * SITE_OUT_OF_ORDER |
                        command->queue.flag_added * SITE_FLAG_ADDED;
    site[SITE_REGION] = thread_region(thread);
    site[SITE_STACK] = stack_here(thread);

    command->slot = site_find(&thread->calls.sites, site);

    /* An event that may yet be tracked is timed, as only its times can show that it is no other. */
    command->choice = (struct choice){.timed = !(site[SITE_FLAGS] & SITE_NO_EVENT)};
    if (atomic_load_explicit(&session.budget_ppm, memory_order_relaxed) && command->choice.timed &&
        (!event || calls_all_seen()))
        choose_under_budget(command);
    if (command->queue.flag && command->choice.timed)
        command->choice.timed = flag_hold(command->queue.flag);
    else if (command->queue.flag && command->choice.sampling)
        flag_spare(command->queue.flag);

    /* Now, since the driver may store the new event over one in the list. */
    if ((command->waits = waits ? wait_count : 0)) {
        thread_write_waits(thread, wait_count, waits);
        command->wait_list = waits;
        if (event && (uintptr_t)event - (uintptr_t)waits < wait_count * sizeof(cl_event))
            command->replaced = *event;
    }
    command->handle = queue;
    if (site[SITE_FLAGS] & SITE_BLOCKING)
        write_command(command, RECORD_COMMAND_BEGUN, (uint64_t[COMMAND_FIELDS]){0}, NULL);
    command->own_event = NULL;
    return command->event = event || !command->choice.timed ? event : &command->own_event;
}

/* A write that does not block takes its bytes when it runs, and they may not be there before then.
 */
static bool upload_is_settled(const struct command *command)
{
    struct thread *thread = command->thread;
    enum trace_direction direction = trace_op_info(command->site[SITE_OP])->direction;
    if (command->site[SITE_FLAGS] & SITE_BLOCKING)
        return command->upload.start;
    thread->downloading |= direction == DIR_TO_HOST;
    return command->upload.start && !command->waits && !thread->downloading;
}

static void hand_to_collector(const struct command *command, cl_event event)
{
    struct thread *thread = command->thread;
    if (event != command->own_event && beneath.clRetainEvent(event) != CL_SUCCESS)
        return;
    struct pending *pending = pending_new(&thread->nodes);
    if (!pending ||
        (command->waits > pending->wait_room && !pending_widen(pending, command->waits))) {
        if (pending)
            pending_free(pending);
        beneath.clReleaseEvent(event);
        file_fail(ENOMEM);
        return;
    }
    uint64_t flags = command->site[SITE_FLAGS];
    pending->event = event;
    pending->queue = command->handle;
    pending->enqueued_ns = thread->now;
    pending->command = thread->next_command;
    pending->stream = thread->number;
    pending->generation = thread->ready_for;
    pending->op = (uint8_t)command->site[SITE_OP];
    pending->sampling = command->choice.sampling;
    /* A program may track its events in any order. */
    pending->out_of_order = flags & (SITE_OUT_OF_ORDER | SITE_TRACKED);
    pending->named = event != command->own_event || flags & SITE_BLOCKING;
    pending->wait_count = command->waits;
    pending->stratum = command->choice.stratum;
    pending->region = (uint32_t)command->site[SITE_REGION];
    pending->name = command->name_entry;
    pending->frame = RELAXED(session.frame);
    pending->bytes = command->site[SITE_BYTES];
    for (cl_uint i = 0; i < command->waits; i++)
        pending->waits[i] =
            &command->wait_list[i] == command->event ? command->replaced : command->wait_list[i];
    collector_submit(pending);
}

static void record(struct command *command)
{
    struct thread *thread = command->thread;
    uint64_t flags = command->site[SITE_FLAGS];
    cl_event event = command->event ? *command->event : NULL;
    bool skipped = !command->choice.timed && !(flags & SITE_NO_EVENT);
    /* A few skipped calls are measured, to learn what a call costs without an event. */
    bool measured = !(flags & SITE_TRACKED) &&
                    (!skipped || flags & SITE_BLOCKING || thread->next_command % 16 == 0);
    uint64_t call_ns = measured ? now_ns() - thread->now : 0, returned = thread->now + call_ns;
    uint64_t fields[COMMAND_FIELDS] = {
        [COMMAND_CALL_NS] = call_ns,
        [COMMAND_SAMPLING] = 2u * command->choice.sampling + skipped,
    };
    uint64_t hashing_from = session.audit && upload_is_settled(command) ? now_ns() : 0;
    if (hashing_from)
        fields[COMMAND_HASH] = audit_hash(&command->upload);
    cl_event shown = event != command->own_event ? event : NULL;
    write_command(command, RECORD_COMMAND, fields, shown);
    if (hashing_from)
        audit_own_up(thread, hashing_from, flags & SITE_BLOCKING);
    if (shown && !(flags & SITE_TRACKED))
        thread_count(thread, OBJECT_EVENT, 1);

    if (event && command->choice.timed)
        hand_to_collector(command, event);
    cost_note_command(&thread->cost, command->choice.timed, event && event == command->own_event,
                      flags & SITE_BLOCKING ? 0 : call_ns);
    thread->next_command++;
    if (flags & SITE_BLOCKING)
        thread_waited(thread, call_ns);
    absence_begin(thread, hashing_from ? now_ns() : returned,
                  flags & SITE_BLOCKING || call_ns >= LONG_ABSENCE_NS ? call_ns : 0);
}

static void record_refusal(const struct command *command, cl_int status)
{
    uint64_t fields[REFUSED_FIELDS] = {[FIELD_TIME] = command->thread->now,
                                       [REFUSED_NAME] = command->site[SITE_NAME],
                                       [REFUSED_STATUS] = zigzag((uint64_t)status)};
    thread_write(command->thread, RECORD_REFUSED, fields, REFUSED_FIELDS);
}

static void collect_what_it_waited_for(const struct command *command, uint64_t began)
{
    if (!(command->site[SITE_FLAGS] & SITE_OUT_OF_ORDER))
        absence_own_up(collector_queue_ended(command->handle, began));
    else if (command->event)
        absence_own_up(collector_events_ended(1, command->event));
}

void command_end(struct command *command, cl_int status)
{
    if (command->queue.flag && command->choice.timed)
        flag_release(command->queue.flag);
    if (status == CL_SUCCESS)
        record(command);
    else
        record_refusal(command, status);
    uint64_t began = command->thread->now;
    thread_leave(command->thread);
    if (status == CL_SUCCESS && command->site[SITE_FLAGS] & SITE_BLOCKING)
        collect_what_it_waited_for(command, began);
    collector_after_call();
}
