/* Looks for the faults of one launch: in its snapshot, in the guard zones, and by trials. */
#include "base/os/clock.h"
#include "profiler/probe/check/guard.h"
#include "profiler/probe/check/patterns.h"
#include "profiler/probe/check/trial.h"

#include <string.h>

/* In more words than this, one that equals the poison by chance is not rare enough. */
enum { WORD = sizeof(uint32_t), MANY_WORDS = 1 << 12, MOST_RANGES = 1 << 16 };

/* Where elements are `narrow`, a word beside written ones may have a written byte like the
 * poison's. */
static void keep_poisoned(struct region *region, bool narrow)
{
    struct ranges poisoned = {0};
    for (size_t i = 0; i < region->unwritten.count; i++) {
        struct range range = region->unwritten.at[i];
        size_t at = (range.start + WORD - 1) / WORD * WORD;
        while (at + WORD <= range.end && poisoned.count < MOST_RANGES) {
            uint32_t word;
            memcpy(&word, region->before + at, WORD);
            size_t length =
                word == POISON ? same_words(region->before + at, range.end - at, POISON, 0) : 0;
            if (at + length < region->size)
                length -= length % WORD;
            bool by_chance = length == WORD && range.end - range.start > MANY_WORDS * WORD &&
                             at != range.start && at + 2 * WORD <= range.end;
            size_t front = narrow && at != range.start ? WORD : 0;
            size_t back = narrow && at + length + WORD <= range.end ? WORD : 0;
            if (!by_chance && length > front + back)
                ranges_add(&poisoned, at + front, at + length - back);
            at += length ? length : WORD;
        }
    }
    ranges_free(&region->unwritten);
    region->unwritten = poisoned;
}

static bool may_be_narrow(const struct function *function, int argument)
{
    return argument == NO_ARGUMENT || (type_size(function->parameters[argument].type) < WORD &&
                                       float_width(function, (cl_uint)argument) < WORD);
}

void examine_unwritten(struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->region_count; i++)
        if (snapshot->regions[i].memory->type != MEMORY_IMAGE)
            keep_poisoned(&snapshot->regions[i],
                          may_be_narrow(snapshot->function, argument_at(snapshot, i, 0)));
}

static struct range argument_span(const struct snapshot *snapshot, cl_uint index)
{
    const struct memory *memory = snapshot->arguments[index].memory;
    if (memory->type != MEMORY_BUFFER)
        return (struct range){0, snapshot->regions[snapshot->region_of[index]].size};
    size_t start = snapshot_offset(snapshot, index);
    return (struct range){start, start + memory->size};
}

int argument_at(const struct snapshot *snapshot, size_t region, size_t offset)
{
    int found = NO_ARGUMENT;
    for (cl_uint i = snapshot->function->parameter_count; i-- > 0;) {
        if (snapshot->region_of[i] != (int)region)
            continue;
        struct range span = argument_span(snapshot, i);
        if (found == NO_ARGUMENT || (offset >= span.start && offset < span.end))
            found = (int)i;
    }
    return found;
}

static struct finding finding_in(const struct snapshot *snapshot, const char *id, int argument)
{
    return (struct finding){.id = id,
                            .function = snapshot->function,
                            .argument = argument,
                            .place = inspection_of(snapshot)->place,
                            .snapshot = snapshot};
}

/* The zones of the copies see what the real ones cannot: sub-buffers, and the host's own memory. */
static void find_stray_writes(const struct trial *trial)
{
    const struct snapshot *snapshot = trial->snapshot;
    for (size_t i = 0; i < snapshot->region_count; i++) {
        const struct region *region = &snapshot->regions[i];
        const struct copy *copy = &trial->copies[i];
        size_t back = copy->zone + region->size;
        bool past_end = memcmp(copy->in + back, copy->out + back, copy->zone) != 0;
        int argument = argument_at(snapshot, i, past_end ? region->size - 1 : 0);
        struct range span = argument_span(snapshot, (cl_uint)argument);
        struct finding finding = finding_in(snapshot, NULL, argument);
        finding.second_opinion = true;
        zones_report(finding, (struct zones){copy->out, copy->in, copy->zone, region->size},
                     span.end - span.start, "");
    }
}

static void find_stray_reads(struct trial *trial)
{
    const struct snapshot *snapshot = trial->snapshot;
    struct change zones = {EVERY_REGION, .front = true, .back = true};
    if (snapshot->region_count > 1 && trial_depends(trial, &zones) != VERDICT_YES)
        return;
    for (size_t i = 0; i < 2 * snapshot->region_count; i++) {
        struct change zone = {(int)(i / 2), .front = i % 2, .back = !(i % 2)};
        const struct region *region = &snapshot->regions[zone.region];
        if (region->memory->type == MEMORY_IMAGE || trial_depends(trial, &zone) != VERDICT_YES)
            continue;
        int argument = argument_at(snapshot, i / 2, zone.back ? region->size - 1 : 0);
        struct range span = argument_span(snapshot, (cl_uint)argument);
        struct finding finding = finding_in(snapshot, "out-of-bounds", argument);
        finding.variant = 1;
        report(finding,
               "It reads %s of %s, which has %zu bytes, and its results depend on what lies there. "
               "Test or clamp the index.",
               zone.back ? "past the end" : "before the start",
               argument_label(snapshot->function, argument).text, span.end - span.start);
    }
}

/* Even to copy from memory of which nothing was written is a fault: that is no padding. */
static bool is_unwritten_input(const struct snapshot *snapshot, size_t index)
{
    const struct region *region = &snapshot->regions[index];
    if (!region->size || region->after != region->before ||
        !ranges_cover(&region->unwritten, 0, region->size))
        return false;
    return region->memory->type != MEMORY_IMAGE ||
           snapshot->function->parameters[argument_at(snapshot, index, 0)].read_only;
}

/* Tells whether there were any. `in_part` is false where no result depends on such bytes. */
static bool find_unwritten_reads(struct trial *trial, bool in_part)
{
    const struct snapshot *snapshot = trial->snapshot;
    bool found = false;
    for (size_t i = 0; i < snapshot->region_count; i++) {
        const struct region *region = &snapshot->regions[i];
        bool whole = is_unwritten_input(snapshot, i);
        struct change change = {(int)i, .unwritten = !whole,
                                .ranges = whole ? &region->unwritten : NULL};
        if (!region->unwritten.count || !(whole || in_part) ||
            trial_depends(trial, &change) != VERDICT_YES)
            continue;
        found = true;
        struct range first = region->unwritten.at[0];
        int argument = argument_at(snapshot, i, first.start);
        size_t start = argument_span(snapshot, (cl_uint)argument).start;
        char where[96] = "all of it";
        if (!ranges_cover(&region->unwritten, 0, region->size))
            snprintf(where, sizeof where, "bytes %zu to %zu%s",
                     first.start > start ? first.start - start : 0, first.end - start - 1,
                     region->unwritten.count > 1 ? ", and more" : "");
        report(finding_in(snapshot, "uninitialized", argument),
               "Its results depend on memory of %s that nothing has written (%s). New memory is "
               "not zero on every device: fill it or upload to it first.",
               argument_label(snapshot->function, argument).text, where);
    }
    return found;
}

static bool is_writable_elsewhere(const struct snapshot *snapshot, cl_uint index)
{
    for (cl_uint i = 0; i < snapshot->function->parameter_count; i++)
        if (snapshot->region_of[i] == snapshot->region_of[index] &&
            !(snapshot->arguments[i].memory->flags & CL_MEM_READ_ONLY))
            return true;
    return false;
}

static void find_read_only_writes(const struct snapshot *snapshot, struct trial *trial)
{
    for (cl_uint i = 0; i < snapshot->function->parameter_count; i++) {
        int index = snapshot->region_of[i];
        if (index < 0 || is_writable_elsewhere(snapshot, i))
            continue;
        const struct region *region = &snapshot->regions[index];
        if (region->after == region->before)
            continue;
        /* The host, or another queue, may have written as the launch ran. */
        if (trial ? !trial_base(trial) ||
                        memcmp(trial->copies[index].base + trial->copies[index].zone,
                               region->before, region->size) == 0
                  : inspection_of(snapshot)->contested || region->memory->address)
            continue;
        report(finding_in(snapshot, "read-only", (int)i),
               "It writes to %s, which was created with CL_MEM_READ_ONLY. Create it with "
               "CL_MEM_READ_WRITE, or write elsewhere.",
               argument_label(snapshot->function, (int)i).text);
    }
}

/* What a launch has left without poison needs no further look. */
static void forget_written(const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->region_count; i++) {
        const struct region *region = &snapshot->regions[i];
        if (!region->unwritten.count || region->memory->type == MEMORY_IMAGE ||
            memmem(region->after, region->size, &(uint32_t){POISON}, WORD))
            continue;
        probe_lock();
        ranges_remove(usage_unwritten(region->memory), region->offset,
                      region->offset + region->size);
        probe_unlock();
    }
}

static void learn(const struct snapshot *snapshot, bool reads_unwritten)
{
    struct history *history = snapshot->function->state;
    probe_lock();
    history->reads_unwritten |= reads_unwritten;
    for (cl_uint i = 0; !reads_unwritten && i < snapshot->function->parameter_count && i < 64;
         i++) {
        int index = snapshot->region_of[i];
        const struct region *region = index < 0 ? NULL : &snapshot->regions[index];
        if (!region || region->after == region->before)
            continue;
        history->changed |= UINT64_C(1) << i;
        if (ranges_cover(&region->unwritten, 0, region->size))
            history->outputs |= UINT64_C(1) << i;
    }
    probe_unlock();
}

void examine(struct snapshot *snapshot)
{
    const struct inspection *inspection = inspection_of(snapshot);
    uint64_t start = now_ns();
    if (snapshot->complete) {
        total_add(TOTAL_launches_inspected, 1);
        zones_verify_regions(snapshot, true);
        struct trial *trial = inspection->repeats ? trial_open(snapshot) : NULL;
        /* What is still to be written is no second fault. */
        struct change all = {EVERY_REGION, true, true, .unwritten = !inspection->too_early};
        bool reads_unwritten = false;
        if (trial && trial_run(trial, &all)) {
            find_stray_writes(trial);
            bool differs = trial_differs_from_real(trial, &all);
            if (differs)
                find_stray_reads(trial);
            reads_unwritten = !inspection->too_early && find_unwritten_reads(trial, differs);
            learn(snapshot, reads_unwritten);
            total_add(TOTAL_launches_repeated, !trial->varies && !trial->broken);
        }
        find_read_only_writes(snapshot, trial);
        trial_close(trial);
        if (finds_non_finite && !reads_unwritten)
            examine_numbers(snapshot);
        forget_written(snapshot);
    }
    launch_examined(snapshot, start);
}
