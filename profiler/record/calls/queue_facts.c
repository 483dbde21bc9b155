/* Asks the driver about queues and devices, and remembers the answers. */
#include "profiler/record/calls/queue_facts.h"

#include "profiler/record/calls/calls.h"
#include "profiler/record/locks.h"
#include "profiler/record/quirks.h"

#include <stdlib.h>

_Static_assert((int)OBJECTS_RANK == (int)RANK_OBJECTS, "the objects' lock has its place");

static const struct queue_facts refused;
static atomic_bool lock_in_callbacks;
static atomic_uint contexts_numbered;

bool queues_lock_in_callbacks(void)
{
    return lock_in_callbacks;
}

void context_created(cl_context context)
{
    if (!objects_set_note(NOTE_CONTEXT, context, ++contexts_numbered))
        calls_out_of_memory();
}

uint32_t context_number(cl_context context)
{
    if (context && !objects_note(NOTE_CONTEXT, context))
        context_created(context);
    return (uint32_t)objects_note(NOTE_CONTEXT, context);
}

static uint32_t device_text(cl_device_id device, cl_device_info what)
{
    char text[1024] = "";
    beneath.clGetDeviceInfo(device, what, sizeof text - 1, text, NULL);
    return dictionary_string(text)->id;
}

static cl_device_id root_of(cl_device_id device)
{
    for (cl_device_id parent = NULL;; device = parent)
        if (ASK(Device, device, CL_DEVICE_PARENT_DEVICE, parent) || !parent || parent == device)
            return device;
}

static uint32_t ordinal_of(cl_platform_id platform, cl_device_id device)
{
    cl_device_id all[256];
    cl_uint count = 0;
    if (platform)
        beneath.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 256, all, &count);
    for (cl_uint i = 0; i < count && i < 256; i++)
        if (all[i] == device)
            return i;
    return 0;
}

static void describe_device(struct queue_facts *facts, cl_device_id device)
{
    cl_platform_id platform = NULL;
    cl_device_id root = root_of(device);
    cl_device_type type = 0;
    cl_uint units = 0;
    size_t max_group = 0;
    char platform_name[256] = "", version[1024] = "";
    ASK(Device, device, CL_DEVICE_TYPE, type);
    ASK(Device, device, CL_DEVICE_MAX_COMPUTE_UNITS, units);
    ASK(Device, device, CL_DEVICE_MAX_WORK_GROUP_SIZE, max_group);
    if (ASK(Device, device, CL_DEVICE_PLATFORM, platform) == CL_SUCCESS)
        beneath.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name - 1,
                                  platform_name, NULL);
    if (quirk_single_threaded(platform_name))
        collector_stay_in_foreground();
    beneath.clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof version - 1, version, NULL);
    if (quirk_locks_in_callbacks(platform_name, version))
        lock_in_callbacks = true;
    if (quirk_blocks_questions(platform_name))
        collector_questions_block();
    uint64_t fields[DEVICE_FIELDS] = {
        [DEVICE_HANDLE] = (uintptr_t)device,
        [DEVICE_NAME] = device_text(device, CL_DEVICE_NAME),
        [DEVICE_PLATFORM] = dictionary_string(platform_name)->id,
        [DEVICE_DRIVER] = dictionary_string(version)->id,
        [DEVICE_ORDINAL] = ordinal_of(platform, root),
        [DEVICE_IS_PART] = root != device,
        [DEVICE_TYPE] = type,
        [DEVICE_UNITS] = units,
        [DEVICE_MAX_GROUP] = max_group,
    };
    facts->device = device;
    facts->device_id = dictionary_add(RECORD_DEVICE, fields, DEVICE_FIELDS)->id;
    facts->mistimes_command_buffers = quirk_mistimes_command_buffers(platform_name);
    facts->charges_for_barrier_events = quirk_charges_for_barrier_events(platform_name);
}

static bool same(const struct queue_facts *facts, cl_device_id device, bool out_of_order)
{
    return facts && facts->device == device && facts->out_of_order == out_of_order;
}

/* All threads agree on a queue's number. A handle that turns up on another device gets a new one.
 */
static const struct queue_facts *publish(cl_command_queue queue, struct queue_facts facts)
{
    static uint32_t queues_numbered, newest_device;
    if (!objects_lock())
        return &refused;
    struct queue_facts *known = handles_pointer(&objects_notes[NOTE_QUEUE], queue);
    if (!same(known, facts.device, facts.out_of_order)) {
        facts.number = known && known->device == facts.device ? known->number : ++queues_numbered;
        if ((known = objects_allocate(sizeof *known)))
            *known = facts;
        if (!handles_put(&objects_notes[NOTE_QUEUE], queue, (uintptr_t)known))
            known = NULL;
    }
    bool new_device = facts.device_id > newest_device;
    if (new_device)
        newest_device = facts.device_id;
    objects_unlock();
    if (new_device)
        session.precede_drivers_at_exit();
    if (!known)
        calls_out_of_memory();
    return known ? known : &refused;
}

const struct queue_facts *queue_facts_ask(cl_command_queue queue)
{
    const struct queue_facts *known = handles_pointer(&objects_notes[NOTE_QUEUE], queue);
    cl_device_id device;
    cl_context context = NULL;
    cl_command_queue_properties properties;
    if (!queue || ASK(CommandQueue, queue, CL_QUEUE_DEVICE, device) ||
        ASK(CommandQueue, queue, CL_QUEUE_PROPERTIES, properties))
        return &refused;
    struct queue_facts facts = {.out_of_order =
                                    properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
    if (same(known, device, facts.out_of_order))
        return known;
    describe_device(&facts, device);
    ASK(CommandQueue, queue, CL_QUEUE_CONTEXT, context);
    facts.context = context_number(context);
    facts.flag = flag_of(queue);
    facts.flag_added = objects_note(NOTE_DISGUISE, queue);
    return publish(queue, facts);
}

void queue_created(cl_command_queue queue)
{
    void *old = handles_pointer(&objects_notes[NOTE_QUEUE], queue);
    if (old && objects_set_note(NOTE_QUEUE, queue, 0))
        free(old);
}
