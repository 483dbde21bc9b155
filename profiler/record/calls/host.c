/* Calls that hold up the host: how any of them is recorded, and the stand-ins for waits and set-up.
 */
#include "base/os/clock.h"
#include "profiler/record/calls/absence.h"
#include "profiler/record/calls/calls.h"

#include <string.h>

uint32_t stack_of_call(struct thread *thread)
{
    if (thread->stacks.tid != thread->tid)
        stacks_adopt(&thread->stacks, thread->tid);
    uint32_t id = stack_capture(&thread->stacks, RELAXED(session.stacks));
    /* This must not pass for a part of the driver's call. */
    uint64_t now = now_ns();
    cost_note_work(&thread->cost, now - thread->now);
    thread->now = now;
    return id;
}

void host_begin(struct host_call *call, enum trace_call_type type, const char *name)
{
    struct thread *thread = call->thread = thread_enter_recording();
    if (!thread)
        return;
    absence_end(thread);
    memset(call->fields, 0, sizeof call->fields);
    call->upload.start = NULL;
    call->fields[HOST_TYPE] = type;
    call->fields[HOST_NAME] = thread_string(thread, name)->id;
    call->fields[HOST_REGION] = thread_region(thread);
    if (type != CALL_RELEASE)
        call->fields[HOST_STACK] = stack_here(thread);
    if (type == CALL_ALLOCATE)
        call->place = session.stacks ? (uint32_t)call->fields[HOST_STACK] : stack_of_call(thread);
}

void host_cancel(struct host_call *call)
{
    if (call->thread)
        thread_leave(call->thread);
}

void host_end(struct host_call *call)
{
    struct thread *thread = call->thread;
    if (!thread)
        return;
    uint64_t end = now_ns();
    bool audited = call->upload.start && session.audit;
    call->fields[FIELD_TIME] = thread->now;
    call->fields[HOST_NS] = end - thread->now;
    if (audited)
        call->fields[HOST_HASH] = audit_hash(&call->upload);
    thread_write(thread, RECORD_CALL, call->fields, HOST_FIELDS);
    if (audited)
        audit_own_up(thread, end, true);
    if (call->fields[HOST_TYPE] == CALL_FINISH || call->fields[HOST_TYPE] == CALL_WAIT)
        thread_waited(thread, call->fields[HOST_NS]);
    absence_begin(thread, audited ? now_ns() : end, call->fields[HOST_NS]);
    thread_leave(thread);
}

/* A program that hangs is usually killed in a wait, which must still show. */
static void announce_wait(struct host_call *call)
{
    call->fields[FIELD_TIME] = call->thread->now;
    thread_write(call->thread, RECORD_CALL_BEGUN, call->fields, HOST_FIELDS);
}

static cl_int CL_API_CALL wrap_clFinish(cl_command_queue queue)
{
    struct host_call call;
    host_begin(&call, CALL_FINISH, "clFinish");
    if (call.thread) {
        call.fields[HOST_SUBJECT] = queue_facts(queue)->number;
        announce_wait(&call);
    }
    uint64_t began = call.thread ? call.thread->now : session_listening() ? now_ns() : 0;
    cl_int status = beneath.clFinish(queue);
    host_end(&call);
    if (began) {
        absence_own_up(collector_queue_ended(queue, began));
        collector_after_call();
    }
    return status;
}

static cl_int CL_API_CALL wrap_clWaitForEvents(cl_uint count, const cl_event *events)
{
    struct host_call call;
    host_begin(&call, CALL_WAIT, "clWaitForEvents");
    if (call.thread) {
        thread_write_waits(call.thread, events ? count : 0, events);
        announce_wait(&call);
    }
    cl_int status = beneath.clWaitForEvents(count, events);
    host_end(&call);
    if (session_listening() &&
        (!status || status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)) {
        absence_own_up(collector_events_ended(count, events));
        collector_after_call();
    }
    return status;
}

static cl_int CL_API_CALL wrap_clGetPlatformIDs(cl_uint room, cl_platform_id *platforms,
                                                cl_uint *count)
{
    struct host_call call;
    host_begin(&call, CALL_SETUP, "clGetPlatformIDs");
    cl_int status = beneath.clGetPlatformIDs(room, platforms, count);
    host_end(&call);
    return status;
}

static cl_int CL_API_CALL wrap_clGetDeviceIDs(cl_platform_id platform, cl_device_type type,
                                              cl_uint room, cl_device_id *devices, cl_uint *count)
{
    struct host_call call;
    host_begin(&call, CALL_SETUP, "clGetDeviceIDs");
    cl_int status = beneath.clGetDeviceIDs(platform, type, room, devices, count);
    host_end(&call);
    return status;
}

typedef void CL_CALLBACK context_callback(const char *, const void *, size_t, void *);

static cl_context made_context(struct host_call *call, cl_context context)
{
    host_end(call);
    if (context)
        context_created(context);
    count_reference(OBJECT_CONTEXT, context != NULL);
    return context;
}

static cl_context CL_API_CALL wrap_clCreateContext(const cl_context_properties *properties,
                                                   cl_uint count, const cl_device_id *devices,
                                                   context_callback *callback, void *data,
                                                   cl_int *error)
{
    struct host_call call;
    host_begin(&call, CALL_SETUP, "clCreateContext");
    return made_context(&call,
                        beneath.clCreateContext(properties, count, devices, callback, data, error));
}

static cl_context CL_API_CALL wrap_clCreateContextFromType(const cl_context_properties *properties,
                                                           cl_device_type type,
                                                           context_callback *callback, void *data,
                                                           cl_int *error)
{
    struct host_call call;
    host_begin(&call, CALL_SETUP, "clCreateContextFromType");
    return made_context(&call,
                        beneath.clCreateContextFromType(properties, type, callback, data, error));
}

void host_stand_ins(cl_icd_dispatch *table)
{
    STAND_IN(clFinish);
    STAND_IN(clWaitForEvents);
    STAND_IN(clGetPlatformIDs);
    STAND_IN(clGetDeviceIDs);
    STAND_IN(clCreateContext);
    STAND_IN(clCreateContextFromType);
}
