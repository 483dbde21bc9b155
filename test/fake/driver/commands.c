/*
 * The fake driver's queues, commands and events. Nothing runs: a command's times are worked out as
 * soon as those of everything before it are known, and its status follows from the host's clock.
 */
#include "driver.h"

#include <fnmatch.h>
#include <pthread.h>
#include <time.h>

#define NEVER INT64_MAX

struct _cl_command_queue {
    struct object object;
    cl_device_id device;
    cl_command_queue_properties flags, list[3];
    size_t list_size;
    struct command *last, *last_barrier;
    struct batch *batch; /* the open one */
};

struct _cl_event {
    struct object object;
    struct command *command;
};

/* Like clvk, the kernels from one flush to the next. */
struct batch {
    struct command *first, *last;
    bool flushed;
};

/* It outlives its event, whose handle may be reused. */
struct command {
    cl_command_queue queue; /* NULL for a user event */
    cl_command_type type;
    const char *outcome;
    /* On its queue: the command before it, and the one that it must follow. */
    struct command *previous, *after;
    struct command **waits, *next_held;
    cl_uint wait_count;
    cl_int final_status;
    bool profiled, polled;
    struct batch *batch;
    int64_t first_asked;
    int64_t queued, start, end; /* on the host's clock; NEVER until they are known */
};

static struct rule {
    const char *glob, *outcomes, *next;
} rules[64];
static int64_t clock_origin;
static double clock_drift;
static long long event_ns;
static int64_t suspended_ns, latency_ns;
static struct command *held, **held_tail = &held;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static const char *next_outcome(const char *name)
{
    for (struct rule *rule = rules; rule->glob; rule++) {
        if (fnmatch(rule->glob, name, 0) != 0)
            continue;
        const char *outcome = rule->next, *slash = strchr(outcome, '/');
        rule->next = slash ? slash + 1 : rule->outcomes;
        return outcome;
    }
    return "1000";
}

static bool scripted(struct command *command, const char *outcome)
{
    return strncmp(command->outcome, outcome, strlen(outcome)) == 0;
}

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Returns false while something before the command has no end. */
static bool schedule(struct command *command)
{
    int64_t start = command->queued + FAKE_QUEUED_NS + FAKE_SUBMITTED_NS + latency_ns;
    cl_int status = scripted(command, "fail") ? CL_OUT_OF_RESOURCES : CL_COMPLETE;
    if (command->after)
        start = later(start, command->after->end);
    for (cl_uint i = 0; i < command->wait_count; i++) {
        start = later(start, command->waits[i]->end);
        if (command->waits[i]->final_status < 0)
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    if (start == NEVER)
        return false;
    command->start = start;
    command->end = scripted(command, "never") ? NEVER : start + later(atoll(command->outcome), 1);
    command->final_status = status;
    return true;
}

static void hold(struct command *command)
{
    command->next_held = NULL;
    *held_tail = command;
    held_tail = &command->next_held;
}

static cl_int status_of(struct command *command)
{
    int64_t time = now();
    if (command->batch && !command->batch->flushed)
        return CL_QUEUED;
    if (command->batch)
        command = command->batch->last;
    return time >= command->end     ? command->final_status
           : time >= command->start ? CL_RUNNING
           : command->queue         ? CL_QUEUED
                                    : CL_SUBMITTED;
}

static void flush(cl_command_queue queue)
{
    if (queue && queue->batch) {
        queue->batch->flushed = true;
        queue->batch = NULL;
    }
}

static void join_batch(cl_command_queue queue, struct command *command)
{
    if (command->type != CL_COMMAND_NDRANGE_KERNEL) {
        flush(queue);
        return;
    }
    if (!queue->batch) {
        queue->batch = reserve(sizeof *queue->batch);
        queue->batch->first = command;
    }
    command->batch = queue->batch;
    queue->batch->last = command;
}

/* Called with the lock, which it gives up while it sleeps. */
static cl_int await(struct command *command)
{
    flush(command->queue);
    if (command->batch)
        command = command->batch->last;
    for (int64_t left; (left = command->end - now()) > 0;) {
        unlock(NULL);
        if (left > 100000)
            nanosleep(&(struct timespec){0, left < 1000000 ? left - 100000 : 900000}, NULL);
        lock();
    }
    return command->final_status < 0 ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS;
}

static cl_event new_event(struct command *command, void *parent)
{
    cl_event event = new_object(FAKE_EVENT, sizeof *event, parent);
    event->command = command;
    return event;
}

cl_int enqueue(cl_command_queue queue, cl_command_type type, const char *name, bool blocking,
               WAIT_PARAMETERS)
{
    if (!wait_count != !waits)
        return CL_INVALID_EVENT_WAIT_LIST;
    struct command *command = reserve(sizeof *command);
    bool ordered = !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    command->queue = queue;
    command->type = type;
    command->profiled = queue->flags & CL_QUEUE_PROFILING_ENABLE;
    state.profiled += command->profiled;
    command->outcome = next_outcome(name);
    command->previous = queue->last;
    command->after = ordered ? queue->last : queue->last_barrier;
    if (!ordered && !wait_count && (type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER))
        for (struct command *other = queue->last; other; other = other->previous)
            if (!command->after || other->end > command->after->end)
                command->after = other;
    command->waits = reserve(wait_count * sizeof(struct command *));
    for (; command->wait_count < wait_count; command->wait_count++) {
        CHECK(waits[command->wait_count], EVENT);
        command->waits[command->wait_count] = waits[command->wait_count]->command;
    }
    if (out)
        *out = new_event(command, queue);
    for (int64_t until = out && event_ns ? (int64_t)now() + event_ns : 0;
         until && (int64_t)now() < until;)
        ;
    command->queued = now();
    command->start = command->end = NEVER;
    queue->last = command;
    if (type == CL_COMMAND_BARRIER) {
        queue->last_barrier = command;
        state.barrier_events += out != NULL;
    }
    if (acts_like("clvk"))
        join_batch(queue, command);
    if (!schedule(command))
        hold(command);
    if (blocking)
        await(command);
    return CL_SUCCESS;
}

/* ---- Queues ---- */

static cl_command_queue new_queue(cl_context context, cl_device_id device,
                                  cl_command_queue_properties flags)
{
    CHECK(device, DEVICE);
    cl_command_queue queue = new_object(FAKE_QUEUE, sizeof *queue, context);
    queue->device = device;
    queue->flags = flags;
    return queue;
}

static cl_command_queue CreateCommandQueue(cl_context context, cl_device_id device,
                                           cl_command_queue_properties flags, cl_int *error)
{
    ENTER_CREATE(context, CONTEXT);
    return created(new_queue(context, device, flags), CL_SUCCESS, error);
}

static cl_command_queue CreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                         const cl_queue_properties *list,
                                                         cl_int *error)
{
    needs_version_2(__func__);
    ENTER_CREATE(context, CONTEXT);
    bool has_flags = list && list[0];
    if (has_flags && (list[0] != CL_QUEUE_PROPERTIES || list[2]))
        return created(NULL, CL_INVALID_VALUE, error);
    cl_command_queue queue = new_queue(context, device, has_flags ? list[1] : 0);
    if (list) {
        queue->list_size = (has_flags ? 3 : 1) * sizeof *list;
        memcpy(queue->list, list, queue->list_size);
    }
    return created(queue, CL_SUCCESS, error);
}

static cl_int GetCommandQueueInfo(cl_command_queue queue, QUERY_PARAMETERS)
{
    ENTER(queue, QUEUE);
    switch (query) {
        VALUE(CL_QUEUE_CONTEXT, cl_context, queue->object.parent);
        VALUE(CL_QUEUE_DEVICE, cl_device_id, queue->device);
        VALUE(CL_QUEUE_REFERENCE_COUNT, cl_uint, queue->object.references);
        VALUE(CL_QUEUE_PROPERTIES, cl_command_queue_properties, queue->flags);
        BYTES(CL_QUEUE_PROPERTIES_ARRAY, queue->list, queue->list_size);
    }
    return CL_INVALID_VALUE;
}

static cl_int SetCommandQueueProperty(cl_command_queue queue, cl_command_queue_properties flags,
                                      cl_bool enable, cl_command_queue_properties *before)
{
    ENTER(queue, QUEUE);
    if (before)
        *before = queue->flags;
    state.switched_off += !enable && flags & queue->flags & CL_QUEUE_PROFILING_ENABLE;
    queue->flags = enable ? queue->flags | flags : queue->flags & ~flags;
    return CL_SUCCESS;
}

static cl_int Flush(cl_command_queue queue)
{
    ENTER(queue, QUEUE);
    state.waits++;
    flush(queue);
    return CL_SUCCESS;
}

static cl_int Finish(cl_command_queue queue)
{
    ENTER(queue, QUEUE);
    state.waits++;
    for (struct command *command = queue->last; command; command = command->previous) {
        await(command);
        if (!(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
            break;
    }
    return CL_SUCCESS;
}

/* ---- Events ---- */

static cl_event CreateUserEvent(cl_context context, cl_int *error)
{
    ENTER_CREATE(context, CONTEXT);
    struct command *command = reserve(sizeof *command);
    *command = (struct command){.type = CL_COMMAND_USER, .start = NEVER, .end = NEVER};
    return created(new_event(command, context), CL_SUCCESS, error);
}

static cl_int SetUserEventStatus(cl_event event, cl_int status)
{
    ENTER(event, EVENT);
    struct command *command = event->command;
    if (command->queue || command->end != NEVER)
        return command->queue ? CL_INVALID_EVENT : CL_INVALID_OPERATION;
    command->final_status = status;
    command->end = now();
    struct command *next = held;
    held = NULL;
    held_tail = &held;
    while ((command = next)) {
        next = command->next_held;
        if (!schedule(command))
            hold(command);
    }
    return CL_SUCCESS;
}

static cl_int WaitForEvents(cl_uint count, const cl_event *events)
{
    ENTER(events[0], EVENT);
    cl_int result = CL_SUCCESS;
    state.waits++;
    for (cl_uint i = 0; i < count; i++) {
        CHECK(events[i], EVENT);
        if (await(events[i]->command) != CL_SUCCESS)
            result = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    return result;
}

struct callback {
    cl_event event;
    void (*notify)(cl_event, cl_int, void *);
    void *data;
};

static void *call_back(void *argument)
{
    struct callback *callback = argument;
    lock();
    await(callback->event->command);
    unlock(NULL);
    callback->notify(callback->event, callback->event->command->final_status, callback->data);
    return NULL;
}

static cl_int SetEventCallback(cl_event event, cl_int status,
                               void (*notify)(cl_event, cl_int, void *), void *data)
{
    ENTER(event, EVENT);
    if (status != CL_COMPLETE)
        misuse("callbacks are implemented for CL_COMPLETE only");
    struct callback *callback = reserve(sizeof *callback);
    *callback = (struct callback){event, notify, data};
    event->object.children++;
    pthread_t thread;
    if (pthread_create(&thread, NULL, call_back, callback) != 0)
        return CL_OUT_OF_RESOURCES;
    pthread_detach(thread);
    return CL_SUCCESS;
}

static cl_int GetEventInfo(cl_event event, QUERY_PARAMETERS)
{
    ENTER(event, EVENT);
    const struct object *owner =
        event->command->queue ? &event->command->queue->object : &event->object;
    if (query == CL_EVENT_COMMAND_EXECUTION_STATUS && status_of(event->command) > CL_COMPLETE) {
        state.polled += !event->command->polled;
        event->command->polled = true;
    }
    switch (query) {
        VALUE(CL_EVENT_COMMAND_QUEUE, cl_command_queue, event->command->queue);
        VALUE(CL_EVENT_CONTEXT, cl_context, owner->parent);
        VALUE(CL_EVENT_COMMAND_TYPE, cl_command_type, event->command->type);
        VALUE(CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int, status_of(event->command));
        VALUE(CL_EVENT_REFERENCE_COUNT, cl_uint, event->object.references);
    }
    return CL_INVALID_VALUE;
}

static cl_ulong timestamp(struct command *command, int index)
{
    if (scripted(command, "zero") || scripted(command, "constant"))
        return scripted(command, "zero") ? 0 : index;
    int64_t end = scripted(command, "backwards") ? command->start - 1000 : command->end;
    int64_t times[] = {command->queued, command->queued + FAKE_QUEUED_NS, command->start, end};
    if (command->batch) {
        times[1] = command->batch->last->queued + FAKE_QUEUED_NS;
        times[2] = later(times[1], command->batch->first->start);
        times[3] = later(times[2] + 1, command->batch->last->end);
    }
    if (acts_like("intel") &&
        (command->type == CL_COMMAND_SVM_MAP || command->type == CL_COMMAND_SVM_UNMAP)) {
        command->first_asked = command->first_asked ? command->first_asked : now();
        times[1] = times[2] = command->queued;
        times[3] = command->first_asked;
    }
    int64_t host = times[index];
    return host + command->queue->device->clock_offset + (index >= 2 ? suspended_ns : 0) +
           (int64_t)((host - clock_origin) * clock_drift);
}

static cl_int GetEventProfilingInfo(cl_event event, QUERY_PARAMETERS)
{
    ENTER(event, EVENT);
    struct command *command = event->command;
    if (!command->profiled || status_of(command) != CL_COMPLETE || scripted(command, "unavailable"))
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    switch (query) {
        VALUE(CL_PROFILING_COMMAND_QUEUED, cl_ulong, timestamp(command, 0));
        VALUE(CL_PROFILING_COMMAND_SUBMIT, cl_ulong, timestamp(command, 1));
        VALUE(CL_PROFILING_COMMAND_START, cl_ulong, timestamp(command, 2));
        VALUE(CL_PROFILING_COMMAND_END, cl_ulong, timestamp(command, 3));
    }
    return CL_INVALID_VALUE;
}

/* ---- Commands ---- */

static cl_int EnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                   const size_t *offset, const size_t *global, const size_t *local,
                                   WAIT_PARAMETERS)
{
    (void)offset;
    ENTER(queue, QUEUE);
    CHECK(kernel, KERNEL);
    if (dimensions < 1 || dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;
    for (cl_uint i = 0; local && i < dimensions; i++)
        if (!local[i] || local[i] > (i < 2 ? 256 : 64) || global[i] % local[i])
            return CL_INVALID_WORK_GROUP_SIZE;
    if (kernel->factor && !kernel->counter)
        return CL_INVALID_KERNEL_ARGS;
    cl_int status = ENQUEUE(CL_COMMAND_NDRANGE_KERNEL, kernel->name, false);
    if (status == CL_SUCCESS && kernel->factor && global[0]) {
        cl_uint *counter = (cl_uint *)kernel->counter->bytes;
        *counter = *counter * kernel->factor + kernel->term;
    }
    return status;
}

static cl_int EnqueueMarkerWithWaitList(cl_command_queue queue, WAIT_PARAMETERS)
{
    ENTER(queue, QUEUE);
    return ENQUEUE(CL_COMMAND_MARKER, "marker", false);
}

static cl_int EnqueueBarrierWithWaitList(cl_command_queue queue, WAIT_PARAMETERS)
{
    ENTER(queue, QUEUE);
    return ENQUEUE(CL_COMMAND_BARRIER, "barrier", false);
}

/* Like most real drivers, it does not support the host timer. */
static cl_int GetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time)
{
    (void)device_time, (void)host_time;
    needs_version_2(__func__);
    ENTER(device, DEVICE);
    return CL_INVALID_OPERATION;
}

void provide_commands(void)
{
    const char *script = setting("FAKE_SCRIPT", "");
    char *rest = copy_text(script, strlen(script)), *entry;
    for (struct rule *rule = rules; rule < rules + 63 && (entry = strsep(&rest, ",")) && *entry;
         rule++) {
        rule->glob = strsep(&entry, "=");
        rule->next = rule->outcomes = entry;
        if (!entry)
            misuse("FAKE_SCRIPT has no outcome for %s", rule->glob);
    }
    clock_origin = now();
    suspended_ns = atoll(setting("FAKE_SUSPENDED", "0"));
    latency_ns = atoll(setting("FAKE_LATENCY_NS", "0"));
    event_ns = atoll(setting("FAKE_EVENT_NS", "0"));
    clock_drift = (double)atoll(setting("FAKE_CLOCK_DRIFT", "0")) / 1e6;

    PROVIDE(CreateCommandQueue);
    PROVIDE(CreateCommandQueueWithProperties);
    PROVIDE(GetCommandQueueInfo);
    PROVIDE(SetCommandQueueProperty);
    PROVIDE(Flush);
    PROVIDE(Finish);
    PROVIDE(CreateUserEvent);
    PROVIDE(SetUserEventStatus);
    PROVIDE(WaitForEvents);
    PROVIDE(SetEventCallback);
    PROVIDE(GetEventInfo);
    PROVIDE(GetEventProfilingInfo);
    PROVIDE(EnqueueNDRangeKernel);
    PROVIDE(EnqueueMarkerWithWaitList);
    PROVIDE(EnqueueBarrierWithWaitList);
    PROVIDE(GetDeviceAndHostTimer);
}
