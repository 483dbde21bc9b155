/* The gate. It passes only where all of the work was seen, and none of it newly failed or slowed.
 */
#include "profiler/analysis/compare/parts.h"

#include <math.h>

/* What the scheduler alone can add to the host's time in one run, and in the best of several. */
#define HOST_NOISE_NS 25e6
#define REPEATED_HOST_NOISE_NS 10e6

/* What starting and ending a process can vary by. */
#define PROCESS_NOISE_NS 200e6

/* The share of device time that commands with no time may newly stand for. */
#define MOST_UNSEEN 0.01

/* By how much a quiet machine's speed can differ between two recordings. */
#define MOST_DRIFT 0.3

static double weight(const struct comparison *c, const struct change *row, enum side side)
{
    return row->sides[side].median * (c->per == PER_LAUNCH ? row->sides[side].count : 1);
}

static void judge(struct comparison *c, struct change *row, double noise_ns)
{
    row->gated = !isnan(row->estimate);
    row->failure = slower_than(row, c->gate, noise_ns, c->in_turns);
    c->failed |= row->failure != EVIDENCE_NONE;
}

static void judge_if_large(struct comparison *c, struct change *row)
{
    for (enum side side = BEFORE; side < SIDES && !row->gated; side++)
        if (weight(c, row, side) / weight(c, &c->total, side) >= COMPARE_GATED_SHARE)
            judge(c, row, 0);
}

static void judge_rows(struct comparison *c)
{
    for (size_t i = 0; i < c->commands.count; i++)
        if (c->commands.at[i].kind == KIND_KERNEL)
            judge_if_large(c, &c->commands.at[i]);
    for (size_t i = 0; i < c->renamed.count; i++)
        judge_if_large(c, &c->renamed.at[i]);
    /* The mean of a mixture of commands changes with the mixture. */
    if (c->per == PER_LAUNCH)
        return;
    for (size_t i = 0; i < c->regions.count; i++)
        judge_if_large(c, &c->regions.at[i]);
    judge(c, &c->total, 0);
    double noise_ns = c->confidence > 0 ? REPEATED_HOST_NOISE_NS : HOST_NOISE_NS;
    judge(c, &c->steady, noise_ns / (c->per == PER_FRAME ? c->sides[AFTER].frames.at[0] : 1));
}

static void compare_failures(struct comparison *c, const char *what, double before, double after)
{
    /* Counts of failures grow with the part of a run that was recorded. */
    bool more = c->per == PER_RUN ? after > before : after && !before;
    const char **fault = more ? TRACE_ADD(c->store, c->faults) : NULL;
    if (fault)
        *fault = compare_say(c, "%s: %.6g before, %.6g after", what, before, after);
    c->failed |= more;
}

static void find_faults(struct comparison *c)
{
    const struct compared *before = &c->sides[BEFORE], *after = &c->sides[AFTER];
    compare_failures(c, "runs that failed or did not end", before->failed_runs, after->failed_runs);
    compare_failures(c, "builds that failed", before->failed_builds / before->runs,
                     after->failed_builds / after->runs);
    compare_failures(c, "enqueue calls that were refused", before->refused / before->runs,
                     after->refused / after->runs);
    for (const struct change *row = c->commands.at; row < c->commands.at + c->commands.count; row++)
        if (row->sides[AFTER].failed)
            compare_failures(c, compare_say(c, "%.200s failed on the device", row->shown),
                             row->sides[BEFORE].failed, row->sides[AFTER].failed);
}

/* A kernel's or transfer's commands with no time count as its mean one, where that is known. */
static bool hides_time(const struct comparison *c)
{
    double unseen = 0;
    for (size_t i = 0; i < c->commands.count; i++) {
        const struct change *row = &c->commands.at[i];
        double more = row->sides[AFTER].timeless - row->sides[BEFORE].timeless, mean = NAN;
        if (more <= 0 || row->kind == KIND_OTHER)
            continue;
        for (const struct sample *s = row->sides; s < row->sides + SIDES; s++)
            if (s->median > 0 && s->count > s->timeless)
                mean = fmax(mean, s->median / (s->count - s->timeless));
        unseen += isnan(mean) ? INFINITY : more * mean;
    }
    return unseen > MOST_UNSEEN * c->total.sides[BEFORE].median;
}

/* An outlier can keep a row from failing, though nearly every run is far over the gate. */
static bool is_far_slower(const struct comparison *c)
{
    double far = (1 + MOST_DRIFT) * (1 + c->gate) - 1;
    double grown_ns = c->steady.sides[AFTER].median - c->steady.sides[BEFORE].median;
    if (c->per == PER_FRAME)
        grown_ns *= c->sides[AFTER].frames.at[0];
    return c->steady.low > far && grown_ns > HOST_NOISE_NS;
}

/* Work that falls back to the host before the first command or after the last is in no other row.
 */
static bool leaves_the_device(const struct comparison *c)
{
    return c->per == PER_RUN && c->total.sides[AFTER].count < c->total.sides[BEFORE].count &&
           slower_than(&c->uncompiled, c->gate, PROCESS_NOISE_NS, c->in_turns) != EVIDENCE_NONE;
}

static const char *why_unjudged(struct comparison *c)
{
    const struct compared *before = &c->sides[BEFORE], *after = &c->sides[AFTER];
    const struct compared *partial = after->partial ? after : before;
    if (c->per == PER_LAUNCH)
        return compare_say(c,
                           "%s %s. No kernel is slower per launch, but whether there are more "
                           "launches is unknown. Record whole runs, or name a kernel that runs "
                           "once a frame with --frame-at.",
                           partial->path, partial->partial);
    if (after->failed_runs)
        return "A run failed on each side, so the work that was done is unknown.";
    if (after->sudden_endings / after->runs > before->sudden_endings / before->runs)
        return compare_say(c, "A process of %s ended suddenly, as by a crash, and did not before.",
                           after->path);
    if (is_far_slower(c))
        return "The runs after are far slower, but vary too much for a sure verdict. Record them "
               "again, or use --run.";
    if (leaves_the_device(c))
        return compare_say(c,
                           "%s has fewer commands and yet takes longer, compiling aside. Has work "
                           "fallen back to the host?",
                           after->path);
    if (after->late_builds / after->runs > 2 * before->late_builds / before->runs + 2)
        return compare_say(c,
                           "%s builds many more programs as it runs, and their time is a matter of "
                           "the driver's cache.",
                           after->path);
    if (hides_time(c))
        return compare_say(c, "%s has commands with no time, which could hide a slowdown.",
                           after->path);
    return NULL;
}

void apply_gate(struct comparison *c)
{
    judge_rows(c);
    find_faults(c);
    c->unjudged = c->failed ? NULL : why_unjudged(c);
}
