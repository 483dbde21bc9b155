#include "profiler/probe/check/finding.h"

#include "base/hash.h"
#include "base/map.h"
#include "profiler/probe/core/output.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static struct map serials; /* from a finding's key to its index in `counts`, plus 1 */
static struct count {
    uint64_t times, snapshot; /* the last that showed it */
} * counts;
static uint64_t totals[TOTAL_COUNT];
static size_t finding_count;

struct label argument_label(const struct function *function, int index)
{
    struct label label;
    const char *name =
        (cl_uint)index < function->parameter_count ? function->parameters[index].name : NULL;
    snprintf(label.text, sizeof label.text, name ? "argument %d (%.100s)" : "argument %d", index,
             name);
    return label;
}

void total_add(enum probe_total total, uint64_t amount)
{
    uint64_t now = __atomic_add_fetch(&totals[total], amount, __ATOMIC_RELAXED);
    /* A process may end without its exit handlers. */
    if (total == TOTAL_launches && !(now & (now - 1)))
        report_totals();
}

void report_totals(void)
{
    struct draft line;
    FILE *out = draft_open(&line);
    const char *separator = "{\"totals\": {";
#define X(name)                                                        \
    fprintf(out, "%s\"" #name "\": %" PRIu64, separator,               \
            __atomic_load_n(&totals[TOTAL_##name], __ATOMIC_RELAXED)); \
    separator = ", ";
    PROBE_TOTALS(X)
#undef X
    fputs("}, \"counts\": [", out);
    probe_lock();
    for (size_t i = 0; i < finding_count; i++)
        fprintf(out, "%s%" PRIu64, i ? separator : "", counts[i].times);
    fputs("]}", out);
    output_line(&line);
    probe_unlock();
}

static void put_function(FILE *out, const struct function *function)
{
    json_field(out, "kernel", function->name);
    fprintf(out, ", \"program\": \"%016" PRIx64 "\"", function->code ? function->code->hash : 0);
}

/* The name of the capture's folder, for the caller to free; NULL if it could not be written. */
static char *keep(const struct snapshot *snapshot)
{
    char *name =
        probe_format("%s-%u-%" PRIu64, process_tag(), snapshot->function->number, snapshot->number);
    char *path = output_path(name);
    if (!snapshot->function->code || snapshot_write(snapshot, path) != 0) {
        free(name);
        name = NULL;
    }
    free(path);
    return name;
}

void report_launch(const struct snapshot *snapshot, const struct place *place, const char *state)
{
    struct draft line;
    char *name = keep(snapshot);
    fprintf(draft_open(&line), "{\"state\": \"%s\"", state);
    put_function(line.stream, snapshot->function);
    json_field(line.stream, "capture", name);
    place_write(line.stream, "stack", place);
    fputc('}', line.stream);
    output_line(&line);
    free(name);
    report_totals(); /* the launch may kill the program */
}

void report(struct finding finding, const char *format, ...)
{
    uint64_t parts[] = {(uintptr_t)finding.function, (uint64_t)finding.argument, finding.variant};
    uint64_t key = hash_bytes(parts, sizeof parts, hash_bytes(finding.id, strlen(finding.id), 0));
    probe_lock();
    uint64_t serial = map_get(&serials, key);
    bool first = !serial;
    if (first) {
        (void)APPEND(counts, finding_count);
        map_put(&serials, key, serial = finding_count);
    }
    struct count *count = &counts[serial - 1];
    count->times += !finding.second_opinion || count->snapshot != finding.snapshot->object.id;
    count->snapshot = finding.snapshot ? finding.snapshot->object.id : 0;
    probe_unlock();
    if (!first)
        return;

    struct draft message, line;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(draft_open(&message), format, arguments);
    va_end(arguments);
    char *text = draft_close(&message);
    char *capture = finding.snapshot ? keep(finding.snapshot) : NULL;
    FILE *out = draft_open(&line);
    fprintf(out, "{\"serial\": %" PRIu64 ", \"variant\": \"%" PRIx64 "\", \"note\": %s", serial - 1,
            finding.variant, finding.note ? "true" : "false");
    json_field(out, "id", finding.id);
    json_field(out, "message", text);
    if (finding.function)
        put_function(out, finding.function);
    if (finding.function && finding.argument != NO_ARGUMENT)
        fprintf(out, ", \"argument\": %d", finding.argument);
    json_field(out, "capture", capture);
    json_field(out, "other", finding.other);
    json_field(out, "log", finding.log);
    place_write(out, "stack", finding.place);
    place_write(out, "other_stack", finding.other_place);
    fputc('}', out);
    output_line(&line);
    free(capture);
    free(text);
}
