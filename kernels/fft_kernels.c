/* Fits the sweeps of a Fourier transform to a device, and launches them. */
#include "fft.h"

#include <math.h>

/* Each file ends in a 0, which the sum turns into the end of a line. */
/* clang-format off */
static const char serial_source[] = {
#include "kernels/fft_sweep.cl.inc"
    + '\n',
#include "kernels/fft_core.cl.inc"
    + '\n',
#include "kernels/fft_serial.cl.inc"
};

static const char grouped_source[] = {
#include "kernels/fft_sweep.cl.inc"
    + '\n',
#include "kernels/fft_core.cl.inc"
    + '\n',
#include "kernels/fft_grouped.cl.inc"
};
/* clang-format on */

#define SWEEP_ARGUMENTS(job)                                                             \
    oclap_struct(job->sweep), job->lines, job->tables, job->in, job->in_first, job->out, \
        job->out_first

/* ---- CPUs ---- */

enum { SERIAL_LINES = 8, SERIAL_POINT_BYTES = 2 * SERIAL_LINES * sizeof(cl_float2) };

static int run_serially(struct library *library, const oclap_variant *variant, const void *data)
{
    const struct sweep_job *job = data;
    size_t points = job->sweep.points,
           items = library->units * oclap_variant_value(variant, "WAVES");
    items = smaller(items, divide_up(job->lines * points, 8192));
    cl_ulong share = round_up(divide_up(job->lines, items), SERIAL_LINES);
    return LAUNCH(library, variant, "fft", groups(divide_up(job->lines, share), 1, 1),
                  SWEEP_ARGUMENTS(job), share, oclap_local((points + 1) * SERIAL_POINT_BYTES));
}

static const struct routine on_cpu = {"fft",        SERIAL, serial_source, "WAVES=8,2,32 LANES=8",
                                      run_serially, NULL};

/* ---- GPUs ---- */

/* Four lines side by side fill the 32 bytes in which memory is read. */
enum { FEWEST_COLUMNS = 4, WARP = 32, BANKS = 16 /* of a complex number each */ };

static int run_in_groups(struct library *library, const oclap_variant *variant, const void *data)
{
    const struct sweep_job *job = data;
    size_t lines = job->step->group_lines;
    return LAUNCH(library, variant, "fft",
                  groups(divide_up(job->lines, lines), 1, lines * job->step->line_items),
                  SWEEP_ARGUMENTS(job));
}

static const struct routine on_gpu = {"fft",     GROUPED,       grouped_source,
                                      "LANES=1", run_in_groups, NULL};
static const struct routine alone = {"fft", SERIAL, grouped_source, "LANES=1", run_in_groups, NULL};

struct layout {
    size_t lines, items, pitch;
    bool padded;
};

/* The items of half a warp, which are on several lines if those have few, meet different banks. */
static struct layout layout_of(const struct sweep *s, size_t lines, size_t items)
{
    bool padded = s->radices[0] % 4 == 0 && s->points > BANKS;
    size_t pitch = s->points + (padded ? s->points / BANKS : 0);
    size_t run = s->in.width > 1 ? divide_up(BANKS, lines) : items;
    size_t period = run < BANKS && !(run & (run - 1)) ? 2 * run : BANKS;
    while (lines > 1 && pitch % period != run % period)
        pitch++;
    return (struct layout){lines, items, pitch, padded};
}

/*
 * The time of a point, against the ideal. Items idle where they do not divide a pass's butterflies
 * or fill a warp. Many points an item take registers, and few leave too few loads under way. Narrow
 * columns and short runs waste the memory's bursts, and small groups the places that a compute unit
 * has for them.
 */
static double cost_of(const struct sweep *s, struct layout layout)
{
    size_t slots = 0, held = 0, passes = 0, group = layout.lines * layout.items;
    for (const unsigned *radix = s->radices; *radix; radix++, passes++) {
        size_t each = divide_up(s->points / *radix, layout.items) * *radix;
        slots += each * layout.items;
        held = each > held ? each : held;
    }
    double cost = (double)(slots * round_up(group, WARP)) / (double)(passes * s->points * group);
    cost *= held > 16 ? (double)held / 16 : 1 + 0.01 * (double)(16 - held);
    cost *= 1 + 0.03 * fabs(log2((double)group / 128));
    if (s->in.width == 1)
        return cost * (layout.items < FEWEST_COLUMNS ? 2 : layout.items < 8 ? 1.4 : 1);
    if (layout.lines >= WARP)
        return cost;
    return cost * (1 + 6.0 / (double)layout.lines) *
           (double)divide_up(FEWEST_COLUMNS, layout.lines);
}

static struct layout best_layout(const struct reach *reach, const struct sweep *s)
{
    struct layout best = layout_of(s, 1, 1);
    double least = INFINITY;
    for (size_t lines = 1; lines <= reach->items; lines += s->in.width > 1 ? lines : 1) {
        for (size_t items = 1; items * lines <= reach->items && items <= s->points; items++) {
            struct layout layout = layout_of(s, lines, items);
            double cost = cost_of(s, layout);
            if (cost < least && lines * layout.pitch * sizeof(cl_float2) <= reach->local_bytes)
                least = cost, best = layout;
        }
    }
    return best;
}

static void fit_to_gpu(const struct reach *reach, struct step *step)
{
    struct sweep *s = &step->sweep;
    unsigned *r = s->radices;
    size_t passes = cut(s->points, 16, r);
    for (size_t i = 1; i < passes && r[0] % 2 == 0; i++) {
        if (r[i] % 2) { /* with an odd stride, the first pass's stores meet different banks */
            unsigned even = r[0];
            r[0] = r[i], r[i] = even;
        }
    }
    struct layout layout = best_layout(reach, s);
    step->routine = reach->items > 1 ? &on_gpu : &alone;
    step->group_lines = layout.lines, step->line_items = layout.items;

    bool across_in = s->in.width > 1, across_out = s->out.width > 1;
    bool staged_in = !across_in && smaller(layout.items, s->points / r[0]) < FEWEST_COLUMNS;
    bool staged_out =
        !across_out && smaller(layout.items, s->points / r[passes - 1]) < FEWEST_COLUMNS;
    bool crops = s->out.valid < s->out.width / s->inner * s->points;
    snprintf(step->flags, sizeof step->flags,
             "-DPOINTS=%u -DR0=%u -DR1=%u -DR2=%u -DR3=%u -DR4=%u -DLINES=%zu -DITEMS=%zu "
             "-DPITCH=%zu -DPADDED=%d -DACROSS_IN=%d -DACROSS_OUT=%d -DSTAGED_IN=%d "
             "-DSTAGED_OUT=%d -DFORM_IN=%u -DFORM_OUT=%u -DCHIRP_IN=%d -DCHIRP_OUT=%d -DCROPS=%d "
             "-DJOINS=%d -DCONVOLVES=%d",
             s->points, r[0], r[1] + !r[1], r[2] + !r[2], r[3] + !r[3], r[4] + !r[4], layout.lines,
             layout.items, layout.pitch, layout.padded, across_in, across_out, staged_in,
             staged_out || s->out.form == FOLDED, s->in.form, s->out.form, !!s->in.chirp,
             !!s->out.chirp, crops, s->span > 1, !!s->spectrum);
}

/* ---- Both ---- */

struct reach reach_of(const struct library *library, int retreat)
{
    size_t bytes = library->local_bytes, points = smaller(bytes / SERIAL_POINT_BYTES, 2561);
    if (library->tier == SERIAL && points > 64 && !retreat)
        return (struct reach){false, 0, bytes, points - 1, smaller(points - 1, 1024), 61};

    /* A point takes 8 bytes and its share of the gaps, and an item has registers for 24. */
    size_t items = divide_up(smaller(library->most_items, 256), (size_t)1 << retreat);
    points = smaller(bytes / 9 > 128 ? bytes / 9 - 64 : 64, 24 * items);
    if (library->llvmpipe || points <= 16 * FEWEST_COLUMNS) /* its compiler is very slow */
        return (struct reach){true, smaller(items, 16), bytes, 16, 16, 13};
    size_t column = points / FEWEST_COLUMNS;
    return (struct reach){true, items, bytes, points, column, smaller(column, 31)};
}

void choose_kernel(const struct reach *reach, struct step *step)
{
    if (reach->grouped) {
        fit_to_gpu(reach, step);
    } else {
        cut(step->sweep.points, 8, step->sweep.radices);
        step->routine = &on_cpu;
    }
}
