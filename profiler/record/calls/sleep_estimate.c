/*
 * Where all looks into an absence agree, the whole of it was so. Where they differ, each counts for
 * its time. That is right only to within the time between two looks, so as far as this allows an
 * absence is taken to be like the mean of those at its place.
 */
#include "profiler/record/calls/sleep_estimate.h"

#include "base/hash.h"

enum { TRUSTED = 8, REMEMBERED = 64, SHORTEST_BITS = 17, MOST_PER_COMMAND = 3 };

#define BETWEEN_LOOKS_NS (POOL_ROUND_MS * UINT64_C(1500000)) /* at most, as a rule */

/* In less, the time that the looks count is so far from the length that only their ratio serves. */
#define FEW_LOOKS_NS (8 * BETWEEN_LOOKS_NS)

/* Two classes for each doubling. */
static uint64_t class_of(uint64_t length)
{
    uint64_t units = length >> SHORTEST_BITS;
    if (units < 2)
        return 0;
    unsigned bits = 63 - (unsigned)__builtin_clzll(units);
    return 2 * bits - 1 + (units >> (bits - 1) & 1);
}

static struct sleep_share *share_at(struct sleep_history *history,
                                    const struct absence_facts *facts)
{
    history->since_command =
        history->command != facts->command
            ? 0
            : history->since_command + (history->since_command < MOST_PER_COMMAND);
    history->command = facts->command;
    uint64_t place[] = {facts->op, facts->name, history->since_command,
                        class_of(facts->to_ns - facts->from_ns)};
    uint64_t hash = hash_bytes(place, sizeof place, 0);
    uint32_t tag = (uint32_t)(hash >> 32);
    struct sleep_share *set = history->places[hash % PLACE_SETS], *rarest = set;
    for (struct sleep_share *share = set; share < set + PLACE_WAYS; share++) {
        if (share->tag == tag)
            return share;
        rarest = share->count < rarest->count ? share : rarest;
    }
    *rarest = (struct sleep_share){.tag = tag};
    return rarest;
}

static uint64_t seen_asleep(const struct absence_facts *facts)
{
    uint64_t length = facts->to_ns - facts->from_ns, counted = facts->counted_ns;
    if (facts->asleep_at_ns <= facts->from_ns)
        return 0;
    if (facts->awake_at_ns <= facts->from_ns)
        return length;
    /* Looks are rarer in a long silence, and the last one stands for the rest. */
    bool ends_asleep = facts->asleep_at_ns > facts->awake_at_ns;
    uint64_t last = ends_asleep ? facts->asleep_at_ns : facts->awake_at_ns;
    if (facts->to_ns > last + BETWEEN_LOOKS_NS)
        counted += ends_asleep ? facts->to_ns - last - BETWEEN_LOOKS_NS : 0;
    else if (facts->looked_ns && length < FEW_LOOKS_NS)
        return (uint64_t)((double)length * (double)counted / (double)facts->looked_ns);
    return counted > length ? length : counted;
}

bool sleep_estimate(struct sleep_history *history, const struct absence_facts *facts,
                    uint64_t *slept_ns)
{
    uint64_t length = facts->to_ns - facts->from_ns, seen = seen_asleep(facts);
    bool looked = facts->awake_at_ns > facts->from_ns || facts->asleep_at_ns > facts->from_ns;
    struct sleep_share *share = share_at(history, facts);
    if (looked) {
        uint64_t most = length + BETWEEN_LOOKS_NS;
        float weight =
            (float)(facts->looked_ns && facts->looked_ns < most ? facts->looked_ns : most);
        share->weight += weight - share->weight / REMEMBERED;
        share->count += share->count < REMEMBERED;
        share->awake_count += seen < length && share->awake_count < 2;
        share->asleep += ((float)seen / (float)length - share->asleep) * weight / share->weight;
    }
    *slept_ns = seen;
    if (share->count < TRUSTED && (share->awake_count || !share->count))
        return looked;
    /* Even a thread that only sleeps is found awake now and then. */
    bool stray = share->awake_count < 2 && share->count >= REMEMBERED / 2;
    uint64_t usual = stray ? length : (uint64_t)((double)length * share->asleep);
    *slept_ns = !looked                           ? usual
                : usual > seen + BETWEEN_LOOKS_NS ? seen + BETWEEN_LOOKS_NS
                : usual + BETWEEN_LOOKS_NS < seen ? seen - BETWEEN_LOOKS_NS
                                                  : usual;
    return true;
}
