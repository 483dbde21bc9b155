/*
 * Where all looks into an absence agree, the whole of it was so. Where they differ, each counts for
 * its time. An absence that fell between two looks is taken to be like recent ones of its length.
 */
#include "profiler/record/calls/sleep_estimate.h"

enum { WHOLE = 1024, REMEMBERED = 8, SHORTEST_BITS = 17 };

#define BETWEEN_LOOKS_NS (POOL_ROUND_MS * UINT64_C(1500000)) /* at most, as a rule */

/* Two classes for each doubling. */
static unsigned class_of(uint64_t length)
{
    uint64_t units = length >> SHORTEST_BITS;
    if (units < 2)
        return 0;
    unsigned bits = 63 - (unsigned)__builtin_clzll(units);
    unsigned class = 2 * bits - 1 + (unsigned)(units >> (bits - 1) & 1);
    return class < ABSENCE_LENGTHS ? class : ABSENCE_LENGTHS - 1;
}

uint64_t sleep_estimate(struct sleep_history *history, const struct watched_thread *watched,
                        uint64_t from_ns, uint64_t to_ns, uint64_t counted_ns)
{
    uint64_t length = to_ns - from_ns;
    uint64_t awake_at = watched->awake_at_ns, asleep_at = watched->asleep_at_ns;
    struct sleep_share *share = &history->by_length[class_of(length)];
    if (awake_at <= from_ns && asleep_at <= from_ns)
        return length * share->asleep / WHOLE;

    /* Looks are rarer in a long silence, and the last one stands for the rest. */
    if (asleep_at > awake_at && to_ns > asleep_at + BETWEEN_LOOKS_NS)
        counted_ns += to_ns - asleep_at - BETWEEN_LOOKS_NS;
    uint64_t slept = asleep_at <= from_ns                         ? 0
                     : awake_at <= from_ns || counted_ns > length ? length
                                                                  : counted_ns;
    share->count += share->count < REMEMBERED;
    share->asleep =
        (uint16_t)((share->asleep * (share->count - 1u) + slept * WHOLE / length) / share->count);
    return slept;
}
