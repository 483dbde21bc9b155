#include "profiler/workbench/explain/explanation.h"

#include "base/os/clock.h"
#include "base/units.h"
#include "profiler/workbench/child.h"
#include "profiler/workbench/explain/costs.h"
#include "profiler/workbench/explain/fields.h"
#include "profiler/workbench/explain/findings.h"
#include "profiler/workbench/explain/measure.h"
#include "profiler/workbench/explain/verdict.h"
#include "profiler/workbench/workbench.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* These keep the whole within 10 seconds. */
#define COUNT_SECONDS 4
#define ALL_SECONDS 8
#define COUNT_ONLY_SECONDS 8

static json_t *whole(double value)
{
    return value < 9e18 ? json_integer(llround(value)) : json_real(value);
}

static json_t *sizes(const size_t *each, unsigned dimensions)
{
    json_t *array = each[0] ? json_array() : json_null();
    for (unsigned d = 0; each[0] && d < dimensions; d++)
        json_array_append_new(array, json_integer(each[d]));
    return array;
}

static json_t *figures(const struct line *line)
{
#define FIGURE(key) #key, whole(line->key)
    return json_pack("{so so so so so so so so so}", FIGURE(flops), FIGURE(double_flops),
                     FIGURE(other_ops), FIGURE(load_bytes), FIGURE(store_bytes),
                     FIGURE(constant_bytes), FIGURE(local_bytes), FIGURE(private_bytes),
                     FIGURE(barriers));
#undef FIGURE
}

static void add_counts(json_t *json, const struct counts *counts, bool gpu)
{
    json_t *lines = json_array();
    double slots = all_slots(counts, NULL, gpu);
    for (const struct line *line = counts->lines; line < counts->lines + counts->line_count;
         line++) {
        json_t *each =
            json_pack("{so sf}", "line", line->number ? json_integer(line->number) : json_null(),
                      "weight", round(1000 * share_of(all_slots(counts, line, gpu), slots)) / 1000);
        json_object_update_new(each, figures(line));
        json_array_append_new(lines, each);
    }
    json_object_update_new(json, figures(&counts->total));
    json_object_update_new(json, json_pack("{so s{ss so sb} si so}", "distinct_bytes",
                                           whole(counts->distinct_bytes), "counts", "quality",
                                           counts->quality, "items_run", whole(counts->items_run),
                                           "skipped_turns", counts->skipped_turns, "kernel_line",
                                           counts->kernel_line, "lines", lines));
}

static bool has_like(const json_t *findings, const json_t *finding)
{
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (strcmp(text_at(json_array_get(findings, i), "id"), text_at(finding, "id")) == 0 &&
            number_at(json_array_get(findings, i), "line") == number_at(finding, "line"))
            return true;
    return false;
}

static void add_findings(json_t *json, struct evidence evidence)
{
    json_t *own = findings_of(&evidence);
    json_t *others =
        findings_of(&(struct evidence){evidence.capture, evidence.counts, NULL, !evidence.gpu});
    for (size_t i = json_array_size(others); i--;)
        if (has_like(own, json_array_get(others, i)))
            json_array_remove(others, i);
    json_object_update_new(json,
                           json_pack("{ss so so}", "device_kind", evidence.gpu ? "gpu" : "cpu",
                                     "findings", own, "findings_elsewhere", others));
}

static void add_missing(json_t *json, const char *what, const char *why)
{
    char *sentence = formatted("%s: %s%s", what, why, strchr(why, '\n') ? "" : ".");
    json_array_append_new(json_object_get(json, "missing"), json_text(sentence));
    free(sentence);
}

/* As a report has it. That is known for a program that was built from source in one step. */
static json_t *program_of(const struct capture *capture)
{
    uint64_t id = capture_program_id(capture);
    return id ? json_sprintf("%016" PRIx64, id) : json_null();
}

/* Every key is always there. */
static json_t *blank(const struct capture *capture)
{
    static const char *const keys[] = {
        "device",       "device_kind",   "time_ns",    "runs",           "clock",
        "bound",        "reason",        "least_ns",   "gain",           "flops",
        "double_flops", "other_ops",     "load_bytes", "store_bytes",    "constant_bytes",
        "local_bytes",  "private_bytes", "barriers",   "distinct_bytes", "counts",
        "rates",        "limits",        "resources",  "kernel_line",    "slowed"};
    const struct geometry *g = &capture->geometry;
    json_t *json = allocated(
        json_pack("{so so so so so}", "kernel", json_text(capture->kernel), "program",
                  program_of(capture), "capture", json_text(capture->path), "global",
                  sizes(g->global, g->dimensions), "local", sizes(g->local, g->dimensions)));
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        json_object_set_new(json, keys[i], json_null());
    json_object_update_new(
        json, json_pack("{s[] s[] s[] s[]}", "findings", "findings_elsewhere", "lines", "missing"));
    for (size_t i = 0; i < capture->missing_count; i++)
        add_missing(json, "Not captured", capture->missing[i]);
    return json;
}

/* Counts that may be of another side of an #if are never set against a device's time. */
static struct counts *count(const struct capture *capture, const struct explain_options *options,
                            json_t *json)
{
    bool only = options->count_only;
    char *why = NULL;
    struct macros macros =
        only ? macros_stored(capture) : macros_ask(capture, options->device, &why);
    struct counts *counts =
        why ? NULL
            : counts_get(capture, &macros, only ? COUNT_ONLY_SECONDS : COUNT_SECONDS, only, &why);
    if (!counts)
        add_missing(json, "No counts", why);
    else if (macros.preludes && !macros.defined)
        add_missing(json, "No macros of a device",
                    "the source's conditionals were decided by the simulator's own macros");
    macros_free(&macros);
    free(why);
    return counts;
}

json_t *explain_capture(const struct capture *capture, const struct explain_options *options)
{
    uint64_t began = now_ns();
    json_t *json = blank(capture);
    struct counts *counts = count(capture, options, json);

    struct evidence evidence = {capture, counts, NULL, true};
    if (options->count_only) {
        int error = counts ? counts_store(capture, counts) : 0;
        if (error)
            fail("cannot store the counts in %s: %s", capture->path, strerror(error));
    } else {
        json_object_update_new(json, measure_launch(capture, options->device,
                                                    options->timeout
                                                        ? options->timeout
                                                        : ALL_SECONDS - (now_ns() - began) * 1e-9,
                                                    options->new_limits));
        if (known_at(json, "problem"))
            add_missing(json, "No time", text_at(json, "problem"));
        json_object_del(json, "problem");
        struct limits limits = limits_from_json(json_object_get(json, "limits"));
        evidence.gpu = limits.gpu;
        evidence.resources = json_object_get(json, "resources");
        json_object_update_new(json, verdict_of(capture, counts, &limits, evidence.resources,
                                                number_at(json, "time_ns")));
    }
    if (counts)
        add_counts(json, counts, evidence.gpu);
    add_findings(json, evidence);
    counts_free(counts);
    return json;
}

json_t *explain_findings(const struct capture *capture, bool gpu, double seconds)
{
    char *why;
    struct macros macros = macros_stored(capture);
    struct counts *counts = counts_get(capture, &macros, seconds, false, &why);
    macros_free(&macros);
    json_t *findings = findings_of(&(struct evidence){capture, counts, NULL, gpu});
    counts_free(counts);
    free(why);
    return findings;
}

/* Lines end as they do for a compiler: with LF, CR LF or CR. */
json_t *source_lines(const struct capture *capture)
{
    json_t *lines = allocated(json_array());
    const char *rest = capture->units->source ? capture->units->source : "";
    rest += strncmp(rest, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (*rest) {
        size_t length = strcspn(rest, "\r\n");
        char *line = allocated(strndup(rest, length));
        json_array_append_new(lines, json_text(line));
        free(line);
        rest +=
            length + (rest[length] != '\0') + (rest[length] == '\r' && rest[length + 1] == '\n');
    }
    return lines;
}
