/* The scripted program and driver behind the analysis tests. */
#include "test/analysis/script.h"

#include "base/hash.h"
#include "base/map.h"

#include <stdio.h>
#include <stdlib.h>

struct script script;

static struct analysis *result;
static struct map sites, locations, uses;
static int64_t queue_free[4096];
static uint32_t open_spans[1024], open_count;

#define ADD(table) (*TRACE_ADD(script.trace, script.trace->table))
#define LAST(table) ((uint32_t)script.trace->table.count - 1)

static const char *keep(const char *text)
{
    return trace_string(script.trace, text, strlen(text));
}

__attribute__((destructor)) static void forget(void)
{
    analysis_free(result);
    trace_free(script.trace);
    result = NULL;
    script.trace = NULL;
    map_free(&sites);
    map_free(&uses);
    map_free(&locations);
}

struct trace_process *this_process(void)
{
    return &script.trace->processes.at[LAST(processes)];
}

static int by_time(const void *left, const void *right)
{
    const struct trace_signal *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

static void end_process(void)
{
    struct trace *trace = script.trace;
    struct trace_process *process = this_process();
    process->end = script.now;
    process->command_count = trace->commands.count - process->first_command;
    process->sample_count = trace->samples.count - process->first_sample;
    process->call_count = trace->calls.count - process->first_call;
    process->signal_count = trace->signals.count - process->first_signal;
    if (process->signal_count)
        qsort(trace->signals.at + process->first_signal, process->signal_count,
              sizeof *trace->signals.at, by_time);
    trace->wall_ns = script.now > trace->wall_ns ? script.now : trace->wall_ns;
}

uint32_t add_thread(void)
{
    ADD(threads) = (struct trace_thread){LAST(processes), 1, ""};
    return script.thread = LAST(threads);
}

uint32_t add_queue(bool out_of_order)
{
    ADD(queues) = (struct trace_queue){LAST(devices), out_of_order, script.context, true};
    assert_true(LAST(queues) < sizeof queue_free / sizeof *queue_free);
    queue_free[LAST(queues)] = 0;
    return script.queue = LAST(queues);
}

uint32_t add_device(const char *name, uint64_t type)
{
    struct trace_device device = {LAST(processes), keep(name),   keep("Platform"),
                                  keep("1.0"),     .type = type, .compute_units = COMPUTE_UNITS};
    ADD(devices) = device;
    add_queue(false);
    return LAST(devices);
}

void next_process(const char *host, int32_t rank)
{
    struct trace *trace = script.trace;
    if (trace->processes.count)
        end_process();
    struct trace_process process = {.program = keep("app"),
                                    .host = keep(host),
                                    .pid = 100 + trace->processes.count,
                                    .rank = rank,
                                    .run = TRACE_NONE,
                                    .wrapped = true,
                                    .lacks = FACT_SAMPLES,
                                    .first_sample = trace->samples.count,
                                    .first_command = trace->commands.count,
                                    .first_call = trace->calls.count,
                                    .first_signal = trace->signals.count};
    ADD(processes) = process;
    script = (struct script){.trace = trace, .region = TRACE_NONE, .stack = TRACE_NONE};
    ADD(contexts) = (struct trace_context){LAST(processes), TRACE_NONE};
    script.context = LAST(contexts);
    add_thread();
    add_device("Card", GPU);
}

static struct trace_memory new_memory(uint64_t bytes, uint32_t allocation)
{
    return (struct trace_memory){"",
                                 bytes,
                                 .allocation = allocation,
                                 .kind = MEMORY_BUFFER,
                                 .process = LAST(processes),
                                 .parent = TRACE_NONE,
                                 .context = TRACE_NONE,
                                 .device = LAST(devices),
                                 .thread = script.thread,
                                 .region = script.region,
                                 .stack = script.stack,
                                 .created = script.now,
                                 .freed = TRACE_NEVER};
}

void start(void)
{
    forget();
    open_count = 0;
    script.trace = trace_new();
    assert_non_null(script.trace);
    next_process("here", -1);
    ADD(memories) = new_memory(1 << 20, TRACE_NONE);
    script.trace->memories.at[0].released = true;
}

void add_run(int32_t rank, int32_t rank_count, int32_t status)
{
    ADD(runs) = (struct trace_run){.command = "./app",
                                   .title = "./app",
                                   .host = "here",
                                   .attach = "layer",
                                   .rank = rank,
                                   .rank_count = rank_count,
                                   .status = status};
}

struct trace_command *command(uint32_t index)
{
    return &(script.trace ? script.trace : result->trace)->commands.at[index];
}

static void call(enum trace_call_type type, const char *name, int64_t start, int64_t end,
                 uint32_t subject, uint64_t hash)
{
    ADD(calls) = (struct trace_call){.start = start,
                                     .end = end,
                                     .name = name,
                                     .subject = subject,
                                     .type = type,
                                     .thread = script.thread,
                                     .region = script.region,
                                     .stack = script.stack,
                                     .hash = hash,
                                     .context = type == CALL_BUILD ? script.context : TRACE_NONE};
    script.now = end;
}

static uint32_t kernel_for(const struct step *step)
{
    struct trace *trace = script.trace;
    uint32_t program = 0, kernel = 0;
    if (!step->program || !step->name)
        return TRACE_NONE;
    while (program < trace->programs.count && trace->programs.at[program].id != step->program)
        program++;
    if (program == trace->programs.count)
        ADD(programs) = (struct trace_program){.id = step->program};
    while (kernel < trace->kernels.count &&
           (trace->kernels.at[kernel].program != program ||
            strcmp(trace->kernels.at[kernel].name, step->name) != 0))
        kernel++;
    if (kernel == trace->kernels.count)
        ADD(kernels) = (struct trace_kernel){keep(step->name), program};
    return kernel;
}

static uint32_t site_for(const struct step *step)
{
    enum trace_op op = step->op ? step->op : OP_KERNEL;
    struct trace_site site = {.name = keep(step->name ? step->name : trace_op_info(op)->name),
                              .op = op,
                              .thread = script.thread,
                              .queue = script.queue,
                              .region = script.region,
                              .stack = script.stack,
                              .kernel = kernel_for(step),
                              .dimensions = op == OP_KERNEL,
                              .global = {step->global ? step->global : 1 << 20, 1, 1},
                              .local = {step->local},
                              .group_multiple = GROUP_MULTIPLE,
                              .memory = op == OP_WRITE_BUFFER || op == OP_FILL_BUFFER ? step->memory
                                                                                      : TRACE_NONE,
                              .source = op == OP_READ_BUFFER ? step->memory : TRACE_NONE,
                              .bytes = step->bytes,
                              .offset = step->offset};
    uint64_t fields[] = {(uintptr_t)site.name, op,          site.thread,  site.queue,
                         site.region,          site.stack,  step->global, step->local,
                         step->memory,         step->bytes, step->offset, step->program};
    uint64_t key = hash_bytes(fields, sizeof fields, 0);
    if (!map_get(&sites, key)) {
        ADD(sites) = site;
        assert_true(map_put(&sites, key, script.trace->sites.count));
    }
    return map_get(&sites, key) - 1;
}

static uint32_t use_for(const struct step *step)
{
    bool launch = !step->op || step->op == OP_KERNEL;
    if (step->unknown)
        return USE_UNKNOWN;
    uint8_t mode = step->writes                           ? ACCESS_MAY_WRITE
                   : launch || step->op == OP_READ_BUFFER ? ACCESS_READ
                                                          : ACCESS_WRITE;
    uint64_t fields[] = {step->memory, mode, launch, step->offset, step->bytes};
    uint64_t key = hash_bytes(fields, sizeof fields, 0);
    if (!map_get(&uses, key)) {
        ADD(accesses) = (struct trace_access){
            .memory = step->memory,
            .mode = mode,
            .exact = !launch,
            .offset = step->offset,
            .bytes = launch ? script.trace->memories.at[step->memory].bytes : step->bytes};
        ADD(uses) = (struct trace_use){LAST(accesses), 1, true};
        assert_true(map_put(&uses, key, LAST(uses)));
    }
    return map_get(&uses, key);
}

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

uint32_t enqueue(struct step step)
{
    struct trace *trace = script.trace;
    int64_t now = script.now, start = now + (step.latency ? step.latency : LATENCY);
    if (!trace->queues.at[script.queue].out_of_order)
        start = later(start, queue_free[script.queue]);
    if (step.after && *step.after != TRACE_NONE)
        start = later(start, command(*step.after)->end - EPOCH);
    if (step.gate)
        start = later(start, trace->user_events.at[*step.gate].set + LATENCY);
    queue_free[script.queue] = later(queue_free[script.queue], start + step.ns);
    struct trace_command added = {now,
                                  EPOCH + now,
                                  EPOCH + now + US,
                                  EPOCH + start,
                                  EPOCH + start + step.ns,
                                  .site = site_for(&step),
                                  .extra = TRACE_NONE,
                                  .use = use_for(&step),
                                  .call_ns = step.call_ns ? step.call_ns : CALL,
                                  .state = step.state ? step.state : STATE_TIMED,
                                  .blocking = step.blocking,
                                  .sampling = step.sampling};
    if (step.after || step.gate || step.hash) {
        ADD(extras) = (struct trace_extra){trace->waits.count, step.after || step.gate, step.hash,
                                           trace->user_waits.count, step.gate != NULL};
        added.extra = LAST(extras);
    }
    if (step.after || step.gate)
        ADD(waits) = step.after ? *step.after : TRACE_NONE;
    if (step.gate)
        ADD(user_waits) = *step.gate;
    script.now += added.call_ns;
    if (step.blocking) {
        call(CALL_BLOCKING, trace->sites.at[added.site].name, now, start + step.ns + WAKE,
             trace->commands.count, 0);
        added.call_ns = script.now - now;
    }
    ADD(commands) = added;
    return LAST(commands);
}

void compute(int64_t ns)
{
    script.now += ns;
}

void spend(enum trace_thread_state state, int64_t ns)
{
    bool stacks = script.stack != TRACE_NONE;
    if (stacks)
        this_process()->lacks &= ~FACT_SAMPLES;
    for (int64_t part; ns > 0; ns -= part) {
        part = stacks && ns > MS ? MS : ns;
        script.now += part;
        ADD(samples) =
            (struct trace_sample){.time = script.now,
                                  .ns = part,
                                  .thread = script.thread,
                                  .stack = state == THREAD_RUNNING ? script.stack : TRACE_NONE,
                                  .state = state};
    }
}

void doze(int64_t ns, int64_t away_ns)
{
    script.now += ns;
    ADD(samples) =
        (struct trace_sample){script.now, ns, script.thread, TRACE_NONE, THREAD_SLEEPING, away_ns};
}

void finish(void)
{
    call(CALL_FINISH, "clFinish", script.now, later(script.now, queue_free[script.queue]) + WAKE,
         script.queue, 0);
}

void wait_for(uint32_t index)
{
    ADD(extras) = (struct trace_extra){script.trace->waits.count, 1, .hash = 0};
    ADD(waits) = index;
    call(CALL_WAIT, "clWaitForEvents", script.now,
         later(script.now, command(index)->end - EPOCH) + WAKE, LAST(extras), 0);
}

static struct trace_signal signal_now(enum trace_signal_type type, uint32_t index)
{
    return (struct trace_signal){script.now, type,       script.thread, index,       TRACE_NONE, 0,
                                 script.now, script.now, script.region, script.stack};
}

void poll_for(uint32_t index, int64_t period)
{
    struct trace_signal signal = signal_now(SIGNAL_POLLED, index);
    for (; script.now < command(index)->end - EPOCH; script.now += period, signal.misses++)
        signal.last_miss = script.now;
    signal.time = script.now;
    ADD(signals) = signal;
}

void call_back(uint32_t index)
{
    script.now = command(index)->end - EPOCH + WAKE;
    ADD(signals) = signal_now(SIGNAL_CALLBACK, index);
}

uint32_t user_event(int64_t time)
{
    struct trace_signal signal = signal_now(SIGNAL_SET, TRACE_NONE);
    ADD(user_events) = (struct trace_user_event){script.now, time, script.thread, false};
    signal.time = time;
    signal.user_event = LAST(user_events);
    ADD(signals) = signal;
    return LAST(user_events);
}

void build(uint64_t hash, int64_t ns)
{
    call(CALL_BUILD, "clBuildProgram", script.now, script.now + ns, TRACE_NONE, hash);
}

void build_from(enum trace_program_form form, int64_t ns)
{
    uint64_t id = script.trace->programs.count + 1;
    ADD(programs) = (struct trace_program){.id = id, .form = form, .builds = 1, .build_ns = ns};
    call(CALL_BUILD, "clBuildProgram", script.now, script.now + ns, LAST(programs), id);
}

void fetch_binary(int64_t ns)
{
    call(CALL_BUILD, "clGetProgramInfo", script.now, script.now + ns, TRACE_NONE, 0);
    script.trace->calls.at[LAST(calls)].fetches = true;
}

void audit(int64_t ns)
{
    call(CALL_AUDIT, "hashing", script.now, script.now + ns, TRACE_NONE, 0);
}

uint32_t allocate(uint64_t bytes)
{
    ADD(memories) = new_memory(bytes, script.trace->calls.count);
    call(CALL_ALLOCATE, "clCreateBuffer", script.now, script.now + 10 * US, LAST(memories), 0);
    return LAST(memories);
}

void release(uint32_t memory)
{
    script.trace->memories.at[memory].released = true;
    call(CALL_RELEASE, "clReleaseMemObject", script.now, script.now + 5 * US, memory, 0);
    script.trace->memories.at[memory].freed = script.now;
}

void begin(const char *name)
{
    struct trace *trace = script.trace;
    struct trace_region region = {script.region, keep(name)};
    uint32_t index = 0;
    while (index < trace->regions.count && (trace->regions.at[index].parent != region.parent ||
                                            trace->regions.at[index].name != region.name))
        index++;
    if (index == trace->regions.count)
        ADD(regions) = region;
    ADD(spans) = (struct trace_span){script.now, script.now, index, script.thread, false};
    open_spans[open_count++] = LAST(spans);
    script.region = index;
}

void end(void)
{
    script.trace->spans.at[open_spans[--open_count]].end = script.now;
    script.region = script.trace->regions.at[script.region].parent;
}

void mark(enum trace_mark_type type, const char *name, double value)
{
    struct trace_mark added = {script.now, type, script.thread, keep(name), value};
    ADD(marks) = added;
    script.now++;
}

static uint32_t location_for(char *word)
{
    struct trace *trace = script.trace;
    uint64_t key = hash_bytes(word, strlen(word), 0);
    if (map_get(&locations, key))
        return map_get(&locations, key) - 1;
    const char *path = keep(strsep(&word, ":")), *function = strsep(&word, "@");
    char name[256];
    snprintf(name, sizeof name, "%s%s", *function == '+' ? path : "", function);
    uint32_t module = 0;
    while (module < trace->modules.count && trace->modules.at[module].path != path)
        module++;
    if (module == trace->modules.count)
        ADD(modules) = (struct trace_module){path, "", 0};
    bool python = strcmp(path, "py") == 0;
    struct trace_location location = {.module = python ? TRACE_NONE : module,
                                      .address = word ? strtoull(word, NULL, 10) : 0,
                                      .function = keep(name),
                                      .script = python};
    if (strstr(path, ".c")) {
        location.file = path;
        location.line = location.address;
    }
    ADD(locations) = location;
    assert_true(map_put(&locations, key, trace->locations.count));
    return LAST(locations);
}

void called_from(const char *frames)
{
    uint64_t key = hash_bytes(frames, strlen(frames), 1);
    if (!map_get(&locations, key)) {
        char copy[1024], *rest = copy;
        snprintf(copy, sizeof copy, "%s", frames);
        struct trace_stack stack = {script.trace->stack_items.count, 0};
        for (; rest; stack.depth++) {
            uint32_t location = location_for(strsep(&rest, " "));
            ADD(stack_items) = location;
        }
        ADD(stacks) = stack;
        assert_true(map_put(&locations, key, script.trace->stacks.count));
    }
    script.stack = map_get(&locations, key) - 1;
    this_process()->stacks = true;
}

const struct analysis *analyse_with(const struct analysis_options *options,
                                    struct trace_error *error)
{
    struct trace_error own;
    end_process();
    result = analysis_new(script.trace, options, error ? error : &own);
    script.trace = NULL;
    if (!result && !error)
        fail_msg("%s", own.text);
    return result;
}

const struct analysis *analyse(void)
{
    return analyse_with(NULL, NULL);
}

const struct region *region_at(const char *path)
{
    for (size_t i = 0; i < result->regions.count; i++)
        if (strcmp(result->regions.at[i].path, path) == 0)
            return &result->regions.at[i];
    fail_msg("no region '%s' among: %s", path, paths());
    abort();
}

const struct row *row_in(const char *path, const char *name)
{
    struct rows rows = region_at(path)->rows;
    for (size_t i = 0; i < rows.count; i++)
        if (strcmp(result->labels.at[rows.at[i].label].name, name) == 0)
            return &rows.at[i];
    fail_msg("no row '%s' in '%s'", name, path);
    abort();
}

const struct finding *finding(const char *id)
{
    for (size_t i = 0; i < result->findings.count; i++)
        if (strcmp(result->findings.at[i].id, id) == 0)
            return &result->findings.at[i];
    return NULL;
}

const char *warning(const char *id)
{
    for (size_t i = 0; i < result->trace->warnings.count; i++)
        if (strcmp(result->trace->warnings.at[i].id, id) == 0)
            return result->trace->warnings.at[i].message;
    return NULL;
}

const char *note(const char *part)
{
    for (size_t i = 0; i < result->notes.count; i++)
        if (strstr(result->notes.at[i], part))
            return result->notes.at[i];
    return NULL;
}

const char *paths(void)
{
    static char text[4096];
    size_t length = 0;
    *text = '\0';
    for (size_t i = 1; i < result->regions.count && length < sizeof text; i++)
        if (result->regions.at[i].counts.count)
            length += snprintf(text + length, sizeof text - length, "%s%s", length ? " " : "",
                               result->regions.at[i].path);
    return text;
}

/* SplitMix64. */
double uniform(uint64_t *seed)
{
    uint64_t z = *seed += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}
