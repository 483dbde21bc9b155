/* The tuner's search: run a variant, check its output, time it, and pick the next. */
#include "profiler/record/hook.h"
#include "variant.h"

#include "base/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define REGION "tuning"

enum { REPEATS = 7 };

/* A variant must be this much faster than the best, so that noise does not displace the default. */
#define MARGIN 0.99

/* Seconds for one trial. `device` is 0 where the profiler has no usable times. */
struct timing {
    double device, host;
};

struct search {
    oclap_context *ctx;
    struct space space;
    size_t bytes;          /* of the output */
    void *got, *reference; /* the output of this variant, and of the default one */
    const void *expected;
    cl_mem given;    /* what the output held at first, from which every trial starts... */
    cl_mem unlike;   /* ...unless this gives the right output too: it is wrong in every element */
    cl_mem start;    /* one of the two, once a variant has passed */
    void *initial;   /* the contents of `given` */
    uint64_t cursor; /* in the profiler's rows */
    struct grid grid;
    oclap_variant *best;
    size_t best_number;
    struct timing best_timing;
    char *first_reason; /* why the default variant was rejected */
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* ---- Checking ---- */

static double element(const void *array, size_t i, oclap_type type)
{
    return type == OCLAP_FLOAT ? ((const float *)array)[i] : ((const double *)array)[i];
}

static bool is_floating(const struct search *search)
{
    return search->space.options.type == OCLAP_FLOAT || search->space.options.type == OCLAP_DOUBLE;
}

static size_t elements(const struct search *search)
{
    oclap_type type = search->space.options.type;
    return search->bytes / (type == OCLAP_FLOAT ? sizeof(float) : sizeof(double));
}

/* The largest finite magnitude, or -1 where nothing is finite. */
static double largest_of(const struct search *search, const void *output)
{
    double largest = -1;
    for (size_t i = 0; i < elements(search); i++) {
        double magnitude = fabs(element(output, i, search->space.options.type));
        if (magnitude > largest && isfinite(magnitude))
            largest = magnitude;
    }
    return largest;
}

static bool is_right(const struct search *search, const void *output)
{
    const oclap_tune_options *options = &search->space.options;
    if (!is_floating(search))
        return !memcmp(output, search->expected, search->bytes);

    double allowed =
        largest_of(search, search->expected) * (options->tolerance > 0 ? options->tolerance : 1e-4);
    for (size_t i = 0; i < elements(search); i++) {
        double got = element(output, i, options->type);
        double wanted = element(search->expected, i, options->type);
        if (!(got == wanted || fabs(got - wanted) <= allowed || (isnan(got) && isnan(wanted))))
            return false;
    }
    return true;
}

/* What is wrong with an output that wrong variants would give too, or NULL. */
static const char *proves_nothing(const struct search *search, const char *output, bool stated)
{
    double largest = is_floating(search) ? largest_of(search, output) : 1;
    if (largest < 0)
        return "nothing but NaNs and infinities";
    bool zeros = !largest || (!*output && !memcmp(output, output + 1, search->bytes - 1));
    return zeros && !stated ? "nothing but zeros" : NULL;
}

/* Contents that differ from the right ones everywhere. No NaNs: 0 times a NaN is not 0. */
static cl_mem make_unlike(struct search *search)
{
    oclap_type type = search->space.options.type;
    for (size_t i = 0; i < search->bytes; i++)
        ((char *)search->got)[i] = (char)(((const char *)search->expected)[i] ^ 1);
    double largest = is_floating(search) ? largest_of(search, search->expected) : 0;
    for (size_t i = 0; is_floating(search) && i < elements(search); i++) {
        double value = largest > 0 ? largest : 1;
        value = element(search->expected, i, type) > 0 ? -value : value;
        if (type == OCLAP_FLOAT)
            ((float *)search->got)[i] = (float)value;
        else
            ((double *)search->got)[i] = value;
    }
    return oclap_buffer(search->ctx, search->bytes, search->got);
}

static int restore(struct search *search, cl_mem start)
{
    return oclap_copy(search->ctx, OCLAP_HOW(.mode = OCLAP_BLOCKING), start, 0,
                      search->space.options.output, 0, search->bytes);
}

static int run_trial(struct search *search, const oclap_variant *variant)
{
    const oclap_tune_options *options = &search->space.options;
    int status = options->trial(search->ctx, variant, options->data);
    if (status)
        oclap_fail(search->ctx, status, "the trial returned %d", status);
    return oclap_finish(search->ctx);
}

static int run_from(struct search *search, const oclap_variant *variant, cl_mem start, void *into)
{
    if (restore(search, start) || run_trial(search, variant))
        return oclap_status(search->ctx);
    return oclap_read(search->ctx, search->space.options.output, 0, search->bytes, into);
}

/*
 * A variant that skips elements would pass where the output held their right values already. So the
 * first right variant shows whether the trial overwrites any contents, or builds on those given.
 */
static int choose_start(struct search *search, const oclap_variant *variant)
{
    if (!search->unlike)
        search->unlike = make_unlike(search);
    if (run_from(search, variant, search->unlike, search->got))
        return oclap_status(search->ctx);
    if (is_right(search, search->got))
        search->start = search->unlike;
    else if (!is_right(search, search->initial))
        search->start = search->given;
    else
        return oclap_fail(search->ctx, CL_INVALID_VALUE,
                          "it leaves the output as it was, which proves nothing");
    return 0;
}

/* This also warms the variant up. */
static int check_variant(struct search *search, const oclap_variant *variant)
{
    oclap_context *ctx = search->ctx;
    bool makes_reference = !search->expected;
    if (run_from(search, variant, search->start ? search->start : search->given,
                 makes_reference ? search->reference : search->got))
        return oclap_status(ctx);
    const char *only = makes_reference ? proves_nothing(search, search->reference, false) : NULL;
    if (only)
        return oclap_fail(ctx, CL_INVALID_VALUE,
                          "it leaves %s, which proves nothing; give the trial's inputs and the "
                          "output real contents",
                          only);
    if (makes_reference)
        search->expected = search->reference;
    else if (!is_right(search, search->got))
        return oclap_fail(ctx, CL_INVALID_VALUE, "its output is wrong");
    if (!search->start && choose_start(search, variant) && makes_reference)
        search->expected = NULL;
    return oclap_status(ctx);
}

/* ---- Timing ---- */

/* The device time of the trials since the last call, or 0 unless each command has a true one. */
static double collect(struct search *search)
{
    oclap_row row = {.size = sizeof row};
    uint64_t total = 0;
    bool usable = true;
    oclap_prof_collect();
    while (oclap_prof_row(&search->cursor, &row)) {
        if (!strstr(row.region, REGION) || row.kind == OCLAP_OTHER)
            continue;
        usable = usable && row.status == CL_COMPLETE && row.weight == 1;
        total += row.end - row.start;
    }
    return usable ? (double)total * 1e-9 : 0;
}

static double ratio(struct timing a, struct timing b)
{
    return a.device > 0 && b.device > 0 ? a.device / b.device : a.host / b.host;
}

/* The fastest of several trials. A hopeless variant gets only two. */
static struct timing time_variant(struct search *search, const oclap_variant *variant)
{
    struct timing least = {INFINITY, INFINITY};
    collect(search);
    for (int i = 0; i < REPEATS && !restore(search, search->start); i++) {
        double start = now();
        oclap_region_begin(REGION);
        run_trial(search, variant);
        oclap_region_end();
        least.host = fmin(least.host, now() - start);
        least.device = fmin(least.device, collect(search));
        if (i > 0 && search->best && ratio(least, search->best_timing) > 1.5)
            break;
    }
    return least;
}

static double milliseconds(struct timing timing)
{
    return 1e3 * (timing.device > 0 ? timing.device : timing.host);
}

/* ---- Searching ---- */

__attribute__((format(printf, 4, 5))) static void
show(const struct search *search, const char *label, size_t number, const char *format, ...)
{
    FILE *file = search->space.options.progress;
    if (!file)
        return;
    char settings[SETTINGS_BYTES];
    space_settings(&search->space, number, "", settings);
    fprintf(file, "%s %s:%s: ", search->space.options.name, label, settings);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fputc('\n', file);
    fflush(file);
}

static void try_variant(struct search *search, size_t number, size_t attempt)
{
    oclap_context *ctx = search->ctx;
    char label[48], *why = NULL;
    snprintf(label, sizeof label, "%zu/%zu", attempt, search->space.variants);
    search->grid.tried[number] = true;

    struct timing timing = {0, 0};
    oclap_variant *variant = variant_build(ctx, &search->space, number, &why);
    if (variant && !check_variant(search, variant))
        timing = time_variant(search, variant);

    if (!variant || oclap_status(ctx)) {
        const char *reason = oclap_status(ctx) || !why ? oclap_error(ctx) : why;
        show(search, label, number, "rejected: %.*s", (int)strcspn(reason, "\n"), reason);
        if (number == 0)
            search->first_reason = strdup(reason);
        oclap_clear(ctx);
    } else if (!search->best || ratio(timing, search->best_timing) < MARGIN) {
        show(search, label, number, "%.4g ms, the best so far", milliseconds(timing));
        oclap_variant *beaten = search->best;
        search->best = variant, search->best_number = number, search->best_timing = timing;
        variant = beaten;
    } else {
        show(search, label, number, "%.4g ms", milliseconds(timing));
    }
    variant_release(variant);
    free(why);
}

static void run_search(struct search *search)
{
    const oclap_tune_options *options = &search->space.options;
    double deadline = now() + (options->seconds > 0 ? options->seconds : 60);
    bool held = !oclap_hook_hold_live(true);

    try_variant(search, 0, 1);
    for (size_t done = 1, next; search->expected && now() < deadline &&
                                grid_next(&search->grid, search->best_number, MOST_AXES, &next);)
        try_variant(search, next, ++done);
    if (held) {
        oclap_hook_hold_live(false);
        oclap_hook_end_live();
    }

    restore(search, search->given);
    if (!search->best) {
        oclap_fail(search->ctx, CL_INVALID_PROGRAM, "%s: %s. The default one: %s", options->name,
                   search->expected ? "every variant tried was rejected"
                                    : "there is no right output to compare variants with",
                   search->first_reason ? search->first_reason : "");
        return;
    }
    bool kept = variant_remember(search->ctx, &search->space, search->best_number);
    show(search, "winner", search->best_number, "%.4g ms by the %s clock%s",
         milliseconds(search->best_timing), search->best_timing.device > 0 ? "device's" : "host's",
         kept ? "" : "; not remembered, because the cache folder cannot be written");
}

const oclap_variant *oclap_tune(oclap_context *ctx, const oclap_tune_options *options)
{
    struct search search = {.ctx = ctx};
    if (space_read(ctx, "oclap_tune", options, &search.space))
        return NULL;
    options = &search.space.options;
    if (!options->trial || !options->output) {
        oclap_fail(ctx, CL_INVALID_VALUE, "oclap_tune: the options need a trial and an output");
        return NULL;
    }
    if (oclap_sequence_recording(ctx))
        oclap_fail(ctx, CL_INVALID_OPERATION, "oclap_tune: tune before recording a sequence");
    /* An earlier command's failure must not be taken for a variant's, and cleared. */
    if (oclap_finish(ctx))
        return NULL;

    search.bytes = oclap_bytes(options->output);
    if (!search.bytes) {
        oclap_fail(ctx, CL_INVALID_MEM_OBJECT, "%s: the output has been released", options->name);
        return NULL;
    }
    search.expected = options->expected;
    if (search.expected && proves_nothing(&search, search.expected, true)) {
        oclap_fail(ctx, CL_INVALID_VALUE,
                   "%s: the expected output has no finite number, which proves nothing",
                   options->name);
        return NULL;
    }
    search.got = malloc(search.bytes);
    search.initial = malloc(search.bytes);
    search.reference = search.expected ? NULL : malloc(search.bytes);
    _Static_assert((int)MAX_PARAMETERS <= (int)MOST_AXES, "each parameter is an axis");
    for (; search.grid.axes < search.space.count; search.grid.axes++)
        search.grid.choices[search.grid.axes] = search.space.parameters[search.grid.axes].count;
    if (!search.got || !search.initial || !grid_open(&search.grid) ||
        !(search.expected || search.reference))
        oclap_fail(ctx, CL_OUT_OF_HOST_MEMORY, "%s: out of memory for the output", options->name);
    else if (!oclap_read(ctx, options->output, 0, search.bytes, search.initial) &&
             (search.given = oclap_buffer(ctx, search.bytes, search.initial)))
        run_search(&search);
    oclap_release(ctx, search.given);
    oclap_release(ctx, search.unlike);
    free(search.initial);
    free(search.got);
    free(search.reference);
    grid_close(&search.grid);
    free(search.first_reason);
    return search.best;
}
