/* Adds what a window's analysis found to the totals. */
#include "profiler/analysis/long_run/totals.h"
#include "profiler/analysis/timeline/host_time.h"

enum { LEVELS_IN_A_WINDOW = 64 };

/* The index of the item with this name in a table, which is its count if there is none. */
#define FIND(table, field, wanted, index)                                              \
    for ((index) = 0; (index) < (table).count && (table).at[index].field != (wanted);) \
    (index)++

static void add_failures(struct totals *totals, struct trace_failures *sum,
                         const struct trace_failures *part)
{
    if (part->count && !sum->count)
        *sum =
            (struct trace_failures){0, totals_keep(totals, part->first_name), part->first_status};
    sum->count += part->count;
}

/* Only the reader's warnings are there yet, and it repeats them in each window. */
static void add_facts(struct totals *totals, const struct analysis *window)
{
    struct trace *t = totals->trace;
    const struct trace *trace = window->trace;
    for (size_t p = 0; p < t->processes.count; p++) {
        const struct trace_process *part = &trace->processes.at[p];
        struct trace_process *sum = &t->processes.at[p];
        if (sum->start == sum->end)
            sum->start = sum->end = part->start;
        sum->end = part->start < part->end ? part->end : sum->end;
        sum->command_count += part->command_count;
        sum->ending = part->ending;
        if (part->unended_regions > sum->unended_regions) {
            sum->unended_regions = part->unended_regions;
            sum->unended_region = part->unended_region;
        }
        sum->stray_ends += part->stray_ends;
        sum->cut_short |= part->cut_short;
        sum->why_no_samples = part->lacks & FACT_SAMPLES ? sum->why_no_samples : NULL;
    }
    for (size_t i = 0; i < t->programs.count; i++) {
        t->programs.at[i].builds += trace->programs.at[i].builds;
        t->programs.at[i].failures += trace->programs.at[i].failures;
        add_time(&t->programs.at[i].build_ns, trace->programs.at[i].build_ns);
        add_time(&t->programs.at[i].fetch_ns, trace->programs.at[i].fetch_ns);
    }
    add_failures(totals, &t->refused, &trace->refused);
    add_failures(totals, &t->failed_builds, &trace->failed_builds);
    for (size_t i = 0, at; i < trace->warnings.count; i++) {
        const char *message = totals_keep(totals, trace->warnings.at[i].message);
        FIND(t->warnings, message, message, at);
        if (at == t->warnings.count)
            trace_warn(t, totals_keep(totals, trace->warnings.at[i].id), "%s", message);
    }
    totals->driver_faults.batched += window->driver_faults.batched;
    add_time(&totals->driver_faults.batch_ns, window->driver_faults.batch_ns);
    totals->driver_faults.svm_maps += window->driver_faults.svm_maps;
    totals->driver_faults.suspended += window->driver_faults.suspended;
    const char *culprit = totals_keep(totals, window->clock_faults.culprit);
    if (window->clock_faults.impossible)
        totals->clock_faults.culprit =
            !totals->clock_faults.impossible || totals->clock_faults.culprit == culprit ? culprit
                                                                                        : NULL;
    totals->clock_faults.impossible += window->clock_faults.impossible;
    totals->unexplained_ns += has_idle_causes(window) ? 0 : window->until_ns;
    add_time(&totals->overhead_ns, window->overhead_ns);
}

/* Returns the share of the window for which the busiest device was busy. */
static double add_times(struct totals *totals, const struct analysis *window)
{
    double busiest = 0;
    for (size_t i = 0; i < window->devices.count; i++) {
        const struct device *part = &window->devices.at[i];
        struct device *sum = &totals->devices[part->first];
        sum->busy_ns += part->busy_ns;
        sum->paused_ns += part->paused_ns;
        sum->unknown_ns += part->unknown_ns;
        sum->running_ns += has_idle_causes(window) ? part->running_ns : part->busy_ns;
        sum->idle_ns += has_idle_causes(window) ? 0 : part->idle_ns;
        sum->overlapped_ns += part->overlapped_ns;
        for (int cause = 0; cause < IDLE_COUNT; cause++)
            sum->idle[cause] += part->idle[cause];
        double share = share_of((double)part->busy_ns, (double)(part->busy_ns + part->idle_ns));
        busiest = share > busiest ? share : busiest;
    }
    if (window->focus == TRACE_NONE)
        return busiest;
    struct process_total *focus = &totals->processes[window->focus];
    struct critical_path *sum = &focus->path;
    const struct critical_path *part = &window->path;
    *sum = (struct critical_path){sum->total_ns + part->total_ns,
                                  sum->kernel_ns + part->kernel_ns,
                                  sum->transfer_ns + part->transfer_ns,
                                  sum->latency_ns + part->latency_ns,
                                  sum->host_ns + part->host_ns,
                                  sum->unknown_ns + part->unknown_ns,
                                  sum->building_ns + part->building_ns,
                                  sum->auditing_ns + part->auditing_ns,
                                  sum->other_processes_ns + part->other_processes_ns,
                                  sum->commands + part->commands};
    totals->carry.focus = window->focus;
    totals->carry.path_from = focus->path_end;
    return busiest;
}

static void add_memory(struct totals *totals, const struct analysis *window)
{
    struct scratch *scratch = &totals->scratch;
    const struct memory *memory = &window->memory;
    for (size_t d = 0; d < memory->devices.count; d++) {
        const struct device_memory *part = &memory->devices.at[d];
        struct device_memory *sum =
            &totals->memories[part->device == TRACE_NONE ? totals->trace->devices.count
                                                         : window->devices.at[part->device].first];
        uint64_t peaks[LEVELS_IN_A_WINDOW];
        memory_outline(part, window->start_ns, window->until_ns, peaks, LEVELS_IN_A_WINDOW);
        for (int i = 0; i < LEVELS_IN_A_WINDOW; i++)
            if (!sum->levels.count || sum->levels.at[sum->levels.count - 1].bytes != peaks[i])
                *ADD(scratch, sum->levels) = (struct memory_level){
                    window->start_ns + window->until_ns / LEVELS_IN_A_WINDOW * i, peaks[i]};
        *ADD(scratch, sum->levels) = (struct memory_level){
            window->start_ns + window->until_ns, part->levels.at[part->levels.count - 1].bytes};
        sum->peak = part->peak.bytes > sum->peak.bytes ? part->peak : sum->peak;
    }
    bool highest = memory_peak_bytes(memory) > totals->peak_bytes, first = !totals->windows.count;
    totals->peak_bytes = highest ? memory_peak_bytes(memory) : totals->peak_bytes;
    for (size_t i = 0; highest && i < totals->buffers.count; i++)
        totals->buffers.at[i].peak_count = totals->buffers.at[i].peak_bytes = 0;
    for (size_t i = 0; i < memory->buffers.count; i++) {
        const struct buffer *part = &memory->buffers.at[i];
        const char *name = totals_keep(totals, part->name);
        uint32_t number = scratch_number(scratch, totals->buffer_numbers, (uintptr_t)name);
        if (number == totals->buffers.count)
            *ADD(scratch, totals->buffers) = (struct buffer){name, .kind = part->kind};
        struct buffer *sum = &totals->buffers.at[number];
        sum->count += part->count - (first ? 0 : part->older_count);
        sum->bytes += part->bytes - (first ? 0 : part->older_bytes);
        sum->largest_bytes =
            part->largest_bytes > sum->largest_bytes ? part->largest_bytes : sum->largest_bytes;
        traffic_add(&sum->traffic, &part->traffic);
        if (highest) {
            sum->peak_count = part->peak_count;
            sum->peak_bytes = part->peak_bytes;
        }
    }
}

static struct source_place keep_source(struct totals *totals, struct source_place source)
{
    return (struct source_place){totals_keep(totals, source.file),
                                 totals_keep(totals, source.function), source.line};
}

static void add_finding(struct totals *totals, const struct analysis *window,
                        struct finding finding)
{
    size_t at;
    finding.id = totals_keep(totals, finding.id);
    FIND(totals->findings, finding.id, finding.id, at);
    struct finding_total *sum = at < totals->findings.count
                                    ? &totals->findings.at[at]
                                    : ADD(&totals->scratch, totals->findings);
    int64_t saving = finding.saving_ns;
    add_time(&saving, sum->finding.saving_ns);
    if (!sum->finding.id || finding.saving_ns > sum->largest_ns) {
        finding.message =
            say(&totals->scratch, "%s (So it is from %s to %s; the saving is for the whole run.)",
                finding.message, show_time((double)window->start_ns).text,
                show_time((double)(window->start_ns + window->until_ns)).text);
        finding.remedy = totals_keep(totals, finding.remedy);
        finding.source = keep_source(totals, finding.source);
        for (int i = 0; i < MAX_PRECONDITIONS; i++)
            finding.preconditions[i] = totals_keep(totals, finding.preconditions[i]);
        finding.command = TRACE_NONE;
        finding.evidence.command_count = 0;
        *sum = (struct finding_total){finding,
                                      totals_keep(totals, window->regions.at[finding.region].path),
                                      finding.saving_ns};
    }
    sum->finding.saving_ns = saving;
}

static void add_host_functions(struct totals *totals, const struct host_functions *functions)
{
    for (size_t i = 0; i < functions->count; i++) {
        const struct host_function *part = &functions->at[i];
        const char *name = totals_keep(totals, part->name);
        struct source_place source = keep_source(totals, part->source);
        uint32_t number = scratch_number(&totals->scratch, totals->function_numbers,
                                         host_function_key(name, &source));
        if (number == totals->host_functions.count)
            *ADD(&totals->scratch, totals->host_functions) =
                (struct host_function){name, part->state, .source = source};
        struct host_function *sum = &totals->host_functions.at[number];
        add_time(&sum->idle_ns, part->idle_ns);
        add_time(&sum->start_up_ns, totals->windows.count ? 0 : part->start_up_ns);
    }
}

static size_t frames_before(const struct totals *totals, const struct analysis *window)
{
    return window->focus == TRACE_NONE ? 0 : totals->processes[window->focus].frame_count;
}

static uint32_t frame_in_run(const struct totals *totals, const struct analysis *window,
                             uint32_t frame)
{
    return frame == TRACE_NONE ? frame : frame + frames_before(totals, window);
}

static void add_marks(struct totals *totals, const struct analysis *window)
{
    for (size_t i = 0; i < window->marks.count; i++) {
        struct mark_summary part = window->marks.at[i];
        part.name = totals_keep(totals, part.name);
        part.first_frame = frame_in_run(totals, window, part.first_frame);
        uint32_t number =
            scratch_number(&totals->scratch, totals->mark_numbers, (uintptr_t)part.name);
        const struct mark_summary *before =
            number < totals->marks.count ? &totals->marks.at[number] : NULL;
        struct mark_summary sum = part;
        sum.last_frame = frame_in_run(totals, window, part.last_frame);
        if (before) {
            sum.count += before->count;
            sum.first = before->first;
            sum.first_frame = before->first_frame;
        }
        *(before ? &totals->marks.at[number] : ADD(&totals->scratch, totals->marks)) = sum;
    }
}

static void add_frames(struct totals *totals, const struct analysis *window)
{
    struct process_total *focus = &totals->processes[window->focus];
    const struct frames *frames = &window->frames;
    /* A window's first frame may have begun before it. */
    for (size_t i = most((int64_t)frames->warm_up, focus->frame_count != 0); i < frames->count;
         i++) {
        const struct frame *frame = &frames->at[i];
        histogram_add(&totals->scratch, &focus->frame_wall, most(0, frame->end - frame->start), 0);
        histogram_add(&totals->scratch, &focus->frame_device, frame->device_ns, 0);
        if (frame->device_ns > focus->slowest_ns) {
            focus->slowest_ns = frame->device_ns;
            focus->slowest_frame = focus->frame_count + i;
        }
    }
    focus->frame_count += frames->count;
}

void totals_add_results(struct totals *totals, const struct analysis *window)
{
    struct window_total own = {window->start_ns, window->start_ns + window->until_ns,
                               add_times(totals, window), window->focus,
                               frames_before(totals, window)};
    add_facts(totals, window);
    add_memory(totals, window);
    for (size_t i = 0; i < window->findings.count; i++)
        add_finding(totals, window, window->findings.at[i]);
    add_host_functions(totals, &window->summary.host_functions);
    add_marks(totals, window);
    if (window->frames.count)
        add_frames(totals, window);
    if (!totals->windows.count) {
        totals->start_up = totals_keep(totals, window->summary.start_up);
        totals->from = window->start_ns;
    }
    totals->end = most(totals->end, window->start_ns + window->trace->wall_ns);
    *ADD(&totals->scratch, totals->windows) = own;
}
