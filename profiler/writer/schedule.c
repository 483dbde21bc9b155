/*
 * What the writer has not copied is lost if it is killed with the program, so rounds follow closely
 * while records come. They get rarer in a silence, which the program ends by ringing, and on a file
 * system so slow that they would take much of the time.
 */
#include "base/hash.h"
#include "base/os/clock.h"
#include "profiler/writer/writer.h"

#define MS UINT64_C(1000000)
#define SHORTEST_NS MS
#define ROUND_NS (POOL_ROUND_MS * MS)
#define SLOW_NS (20 * MS)
#define IDLE_NS (100 * MS)

enum { SILENCE_PART = 8, COPYING_PART = 50 };

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t most(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

uint64_t schedule_next(struct schedule *schedule, uint64_t began, bool busy, bool rung)
{
    uint64_t now = now_ns(), took = now - began;
    bool first = !schedule->due_ns;
    if (busy || rung || first)
        schedule->news_ns = began;
    uint64_t silent = least((began - schedule->news_ns) / SILENCE_PART, IDLE_NS);
    /* One slow round may only have lost its processor. */
    uint64_t slow = least(least(took, schedule->took_ns) * COPYING_PART, SLOW_NS);
    schedule->took_ns = took;
    schedule->dozing = silent > ROUND_NS;
    /* After a request the program is often about to end. */
    schedule->step_ns = rung || first
                            ? SHORTEST_NS
                            : least(2 * schedule->step_ns, most(ROUND_NS, most(silent, slow)));

    /* Looks at the threads must not fall into step with a loop of the program's. */
    uint64_t step = schedule->step_ns / 2 + hash_bytes(&now, sizeof now, 0) % schedule->step_ns;
    uint64_t due = least(schedule->due_ns, now) + step;
    schedule->due_ns = due > now ? due : now + step;
    return schedule->due_ns - now;
}
