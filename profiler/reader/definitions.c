/* Reads the dictionary stream. An entry can refer only to those before it. */
#include "base/hash.h"
#include "profiler/reader/reader.h"

enum { DEEPEST_REGION = 1024 };

static uint64_t key_of(enum record_tag tag, uint64_t id)
{
    return id << 8 | tag;
}

uint32_t defined_index(const struct reader *reader, enum record_tag tag, uint64_t id)
{
    return id ? index_of(&reader->definitions, key_of(tag, id)) : TRACE_NONE;
}

uint64_t defined_headers(const struct reader *reader, uint64_t id)
{
    return map_get(&reader->definitions, key_of(RECORD_HEADERS, id));
}

const char *defined_string(const struct reader *reader, uint64_t id, const char *otherwise)
{
    uint64_t text = map_get(&reader->definitions, key_of(RECORD_STRING, id));
    return text ? (const char *)(uintptr_t)text : otherwise;
}

static void add_string(struct reader *reader, const struct cursor *cursor)
{
    uint64_t id;
    const uint8_t *end = cursor->payload + cursor->length;
    const uint8_t *text = take_number(cursor->payload, end, &id);
    const char *string = trace_string(reader->trace, (const char *)text,
                                      (size_t)at_most((size_t)(end - text), NAME_MAX_BYTES));
    if (!map_put(&reader->definitions, key_of(RECORD_STRING, id), (uintptr_t)string))
        reader->trace->out_of_memory = true;
}

static void describe_process(struct reader *reader, const uint64_t *f)
{
    struct trace_process *process = reader->process;
    process->pid = (uint32_t)f[PROCESS_PID];
    process->program = defined_string(reader, f[PROCESS_PROGRAM], "");
    process->host = defined_string(reader, f[PROCESS_HOST], "");
    process->rank = (int32_t)at_most(f[PROCESS_RANK_PLUS_1], INT32_MAX) - 1;
    process->stacks = f[PROCESS_STACKS];
    process->audit = f[PROCESS_AUDIT];
    process->sources = f[PROCESS_SOURCES];
    process->budget = (double)at_most(f[PROCESS_BUDGET_PPM], 1000000) / 1e4;
    for (size_t i = 0; i < reader->trace->runs.count; i++)
        if (reader->trace->runs.at[i].id == f[PROCESS_RUN])
            process->run = (uint32_t)i;
}

static uint32_t add_device(struct reader *reader, const uint64_t *f)
{
    struct trace_device *device = TRACE_ADD(reader->trace, reader->trace->devices);
    if (!device)
        return TRACE_NONE;
    *device = (struct trace_device){.process = reader->process_index,
                                    .name = defined_string(reader, f[DEVICE_NAME], ""),
                                    .platform = defined_string(reader, f[DEVICE_PLATFORM], ""),
                                    .driver = defined_string(reader, f[DEVICE_DRIVER], ""),
                                    .ordinal = (uint32_t)f[DEVICE_ORDINAL],
                                    .sub_device = f[DEVICE_IS_PART],
                                    .type = f[DEVICE_TYPE],
                                    .compute_units = (uint32_t)f[DEVICE_UNITS]};
    return (uint32_t)reader->trace->devices.count - 1;
}

static uint32_t add_region(struct reader *reader, const uint64_t *f)
{
    struct trace *trace = reader->trace;
    struct trace_region wanted = {defined_index(reader, RECORD_REGION, f[REGION_PARENT]),
                                  defined_string(reader, f[REGION_NAME], "(unknown)")};
    unsigned depth = 0;
    for (uint32_t above = wanted.parent; above != TRACE_NONE;
         above = trace->regions.at[above].parent)
        if (++depth == DEEPEST_REGION)
            return wanted.parent;
    uint64_t key = hash_bytes(&wanted.name, sizeof wanted.name, wanted.parent);
    for (uint32_t i; (i = index_of(&reader->whole->regions, key)) != TRACE_NONE; key++)
        if (trace->regions.at[i].parent == wanted.parent &&
            trace->regions.at[i].name == wanted.name)
            return i;
    struct trace_region *region = TRACE_ADD(trace, trace->regions);
    if (!region)
        return TRACE_NONE;
    *region = wanted;
    set_index(reader, &reader->whole->regions, key, trace->regions.count - 1);
    return (uint32_t)trace->regions.count - 1;
}

static uint32_t add_module(struct reader *reader, const uint64_t *f)
{
    struct trace_module *module = TRACE_ADD(reader->trace, reader->trace->modules);
    if (!module)
        return TRACE_NONE;
    *module = (struct trace_module){defined_string(reader, f[MODULE_PATH], ""),
                                    defined_string(reader, f[MODULE_BUILD_ID], ""),
                                    reader->process_index};
    return (uint32_t)reader->trace->modules.count - 1;
}

static uint32_t add_location(struct reader *reader, const uint64_t *f)
{
    struct trace_location *location = TRACE_ADD(reader->trace, reader->trace->locations);
    if (!location)
        return TRACE_NONE;
    location->module = defined_index(reader, RECORD_MODULE, f[LOCATION_MODULE]);
    location->address = f[LOCATION_ADDRESS];
    location->function = defined_string(reader, f[LOCATION_SCRIPT_FUNCTION], NULL);
    location->script = location->function;
    location->file = defined_string(reader, f[LOCATION_FILE], NULL);
    location->line = (uint32_t)f[LOCATION_LINE];
    location->own = location->script && f[LOCATION_OWN];
    return (uint32_t)reader->trace->locations.count - 1;
}

static uint32_t add_stack(struct reader *reader, const uint64_t *locations, size_t count)
{
    struct trace *trace = reader->trace;
    struct trace_stack *stack = TRACE_ADD(trace, trace->stacks);
    if (!stack)
        return TRACE_NONE;
    stack->first = (uint32_t)trace->stack_items.count;
    for (size_t i = 0; i < count; i++) {
        uint32_t location = defined_index(reader, RECORD_LOCATION, locations[i]);
        uint32_t *item = location == TRACE_NONE ? NULL : TRACE_ADD(trace, trace->stack_items);
        if (item) {
            *item = location;
            stack->depth++;
        }
    }
    return (uint32_t)trace->stacks.count - 1;
}

static void add_headers(struct reader *reader, uint64_t id, const uint64_t *f)
{
    uint64_t hash = hash_of_headers(reader, f);
    if (hash)
        set_value(reader, &reader->definitions, key_of(RECORD_HEADERS, id), hash);
}

static void note_gap(struct reader *reader, const uint64_t *f)
{
    const char *text = defined_string(reader, f[GAP_TEXT], "");
    if (f[GAP_KIND] == GAP_UNKNOWN_ENQUEUE)
        trace_warn(reader->trace, "unknown-function",
                   "the program obtained %.200s, which oclap does not know; any commands that it "
                   "enqueued are missing, and their time looks idle",
                   text);
    else if (f[GAP_KIND] == GAP_UNKNOWN_PYTHON)
        trace_warn(reader->trace, "unknown-python",
                   "this oclap cannot read the frames of Python %.200s, so stacks have no Python "
                   "functions; mark stages with oclap.region, or use a newer oclap",
                   text);
    else if (f[GAP_KIND] == GAP_NO_SAMPLES)
        reader->process->why_no_samples = text;
}

void read_definitions(struct reader *reader, struct cursor *cursor)
{
    while (cursor_next(cursor)) {
        uint64_t all[FIELDS_MAX], *fields = all + 1;
        size_t count = cursor_fields(
            cursor, all,
            cursor->tag == RECORD_STACK || cursor->tag == RECORD_KERNEL ? FIELDS_MAX : 16);
        uint32_t index = TRACE_NONE;
        switch (cursor->tag) {
        case RECORD_STRING:
            add_string(reader, cursor);
            break;
        case RECORD_PROCESS:
            describe_process(reader, fields);
            break;
        case RECORD_ATTACHED:
            reader->process->wrapped = true;
            break;
        case RECORD_DEVICE:
            index = add_device(reader, fields);
            break;
        case RECORD_REGION:
            index = add_region(reader, fields);
            break;
        case RECORD_MODULE:
            index = add_module(reader, fields);
            break;
        case RECORD_LOCATION:
            index = add_location(reader, fields);
            break;
        case RECORD_STACK:
            index = add_stack(reader, fields, count ? count - 1 : 0);
            break;
        case RECORD_TEXT:
            index = add_text(reader, fields);
            break;
        case RECORD_HEADERS:
            add_headers(reader, all[0], fields);
            break;
        case RECORD_PROGRAM:
            index = add_program(reader, fields);
            break;
        case RECORD_KERNEL:
            index = add_kernel(reader, fields, count ? count - 1 : 0);
            break;
        case RECORD_GAP:
            note_gap(reader, fields);
            break;
        default:
            break;
        }
        if (index != TRACE_NONE)
            set_index(reader, &reader->definitions, key_of(cursor->tag, all[0]), index);
    }
}
