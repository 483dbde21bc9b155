/*
 * Chooses how a GPU multiplies: a model gives the time of each tile with each division of k, and of
 * packing the operands first. Times are in clock cycles, with rates for one compute unit. The
 * numbers are fitted to an H200's times for 190 shapes.
 */
#include "gemm.h"

#include "base/hash.h"

#include <math.h>
#include <string.h>

#define PRODUCTS_A_CYCLE 128.0
#define BYTES_A_CYCLE 16.3
#define LAUNCH_CYCLES 5350.0  /* from one dependent kernel to the next */
#define ENQUEUE_CYCLES 8400.0 /* the host's, for each launch */
#define SLICE_CYCLES 630.0    /* for a slice to arrive */

enum { KNOWN_SHAPES = 256 };

static double to_move(const struct library *library, double bytes)
{
    return bytes / (BYTES_A_CYCLE * (double)library->units);
}

static bool is_aligned(struct operand o)
{
    return (o.offset | (along_k(o) ? o.x_stride : o.p_stride) | o.member_stride) % 4 == 0;
}

/* Results are stored four at a time, one at a time, or across the rows of c. */
static double cycles_a_result(const struct job *job, const struct tile *tile)
{
    if (is_turned(job, tile))
        return 1;
    return along_k(job->b) || job->b.width % 4 ? 0.5 : 0.14;
}

static double direct_cycles(const struct library *library, const struct job *job,
                            const struct tile *tile, size_t shares)
{
    size_t shorter = smaller(job->a.width, job->b.width);
    size_t longer = (size_t)job->a.width + job->b.width - shorter;
    double size = (double)job->scalar->bytes, members = job->members, area = tile->m * tile->n;
    double groups = (double)divide_up(longer, tile->m) * (double)divide_up(shorter, tile->n) *
                    members * (double)shares;
    double steps = (double)divide_up(divide_up(job->k, tile->k), shares);
    double results = members * (double)longer * (double)shorter * size;
    double operands = members * (double)(longer + shorter) * job->k * size;

    /* A unit needs 150 items or so to hide its latencies. */
    double each = ceil(groups / (double)library->units), at_once = fmin(each, tile->at_once);
    double busy = fmin(1, 0.28 + 0.72 * at_once * area / (tile->item_m * tile->item_n) / 153);
    double step = area * tile->k / (PRODUCTS_A_CYCLE * tile->efficiency * busy) *
                  (is_aligned(job->a) && is_aligned(job->b) ? 1 : 1.12);

    /* These overlap, but not fully. */
    double limits[] = {each * steps * step, ceil(each / at_once) * steps * SLICE_CYCLES,
                       to_move(library, operands + results),
                       each * area * cycles_a_result(job, tile)},
           cubes = 0;
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        cubes += limits[i] * limits[i] * limits[i];
    double cycles = cbrt(cubes) + each * (27 + area / 10) + LAUNCH_CYCLES;
    if (shares > 1)
        cycles += LAUNCH_CYCLES + to_move(library, 2 * results * (double)shares);
    return fmax(cycles, (shares > 1 ? 2 : 1) * ENQUEUE_CYCLES) + 0.01 * cycles;
}

static double packed_cycles(const struct library *library, const struct job *job, size_t m,
                            size_t n, double efficiency)
{
    size_t groups = divide_up(job->a.width, m) * divide_up(job->b.width, n);
    double each = (double)divide_up(groups, library->units), launches = 1;
    double cycles = each * (double)(m * n) * (job->k / (PRODUCTS_A_CYCLE * efficiency) + 0.27);
    const struct operand *operands[] = {&job->a, &job->b};
    for (int i = 0; i < 2; i++)
        if (needs_packing(*operands[i], job->k, i ? n : m, 16))
            launches++, cycles += to_move(library, 8.0 * operands[i]->width * job->k);
    return fmax(cycles + launches * LAUNCH_CYCLES, launches * ENQUEUE_CYCLES);
}

static struct plan fastest(const struct library *library, const struct job *job)
{
    struct plan best = {DIRECT, tile_count - 1, 0};
    double least = INFINITY;
    size_t results = saturated_product((size_t)job->a.width * job->b.width, job->members);
    for (size_t index = 0; index < tile_count; index++) {
        struct tile tile = fitted(library, job, index);
        size_t steps = tile.k ? divide_up(job->k, tile.k) : 0;
        for (size_t wanted = 1; tile.k; wanted += 1 + wanted / 8) {
            size_t share = wanted > 1 ? divide_up(steps, wanted) * tile.k : 0;
            size_t shares = share ? divide_up(job->k, share) : 1;
            double cycles = direct_cycles(library, job, &tile, shares);
            if (cycles < least)
                least = cycles, best = (struct plan){DIRECT, index, share};
            if (2 * wanted >= steps || results > MOST_PART_ELEMENTS / (2 * wanted) ||
                results * wanted > 16 * library->units * tile.m * tile.n ||
                wanted > 16 * library->units)
                break;
        }
    }
    if (job->members == 1 && job->scalar->bytes == sizeof(float) && job->k) {
        double small = packed_cycles(library, job, 128, 64, 0.87);
        double large = packed_cycles(library, job, 256, 128, 0.90);
        if (fmin(small, large) < least)
            best =
                (struct plan){large < small ? PACKED_LARGE : PACKED_SMALL, best.tile, best.share};
    }
    return best;
}

/* The search can take longer than a small product does, and programs repeat their shapes. */
struct plan gemm_plan(const struct library *library, const struct job *job)
{
    static const char state;
    struct {
        uint64_t key[6];
        struct plan plan;
    } *known = oclap_state(library->ctx, &state, KNOWN_SHAPES * sizeof *known, NULL);
    if (!known)
        return fastest(library, job);
    const uint64_t key[] = {job->a.width,
                            job->b.width,
                            job->k,
                            job->members,
                            job->scalar->bytes,
                            along_k(job->a) + 2u * along_k(job->b) + 4u * is_aligned(job->a) +
                                8u * is_aligned(job->b)};
    size_t slot = hash_bytes(key, sizeof key, 0) % KNOWN_SHAPES;
    if (memcmp(known[slot].key, key, sizeof key) != 0) {
        memcpy(known[slot].key, key, sizeof key);
        known[slot].plan = fastest(library, job);
    }
    return known[slot].plan;
}
