/*
 * Timing rules: the live profile's rows are summed by frame when the program polls. Frames belong
 * to the process, so a rule passes over those of other users, and joins the parts of one that they
 * cut.
 */
#include "base/os/module.h"
#include "lib/rule.h"

#include <sys/queue.h>

#define MAX_WINDOW 10000
#define AHEAD 1024 /* frames that can be summed before the oldest is judged */

typedef struct timing_rule {
    oclap_rule base;
    char *region, *command;
    uint64_t cursor;
    uint64_t next;        /* the first frame not yet judged */
    uint64_t sums[AHEAD]; /* nanoseconds; frame n is at n % AHEAD */
    bool timed[AHEAD];    /* the frame has a timed command, in any region */
    bool covered[AHEAD];  /* and one that the rule is about */
    uint64_t carried;     /* the time of the parts of a frame so far */
    bool carries;         /* there are such parts */
    bool holds_live;      /* it keeps the live profile going */
    bool shares;          /* another user has ended a frame */
    const void *module;   /* the program or library that made the rule */
    uint64_t own_until;   /* before this frame, only that module's calls end the rule's frames */
    struct map callers;   /* of oclap_frame -> 1 + whether it is in that module */
    size_t frames, rank;
    size_t seen;               /* frames since the last restart */
    uint64_t *window, *sorted; /* the last `frames` of those, as a ring and in order */
    size_t every, needs;       /* it needs one frame in `needs` timed: `every` while calm, else 1 */
    LIST_ENTRY(timing_rule) link;
} timing_rule;

/* The rules of all contexts share one live profile, which serves the neediest. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, timing_rule) rules;

/* A rule that needs 0 is off the list. */
static void set_needs(timing_rule *t, size_t needs)
{
    if (needs == t->needs)
        return;
    pthread_mutex_lock(&lock);
    if (t->needs)
        LIST_REMOVE(t, link);
    if ((t->needs = needs))
        LIST_INSERT_HEAD(&rules, t, link);
    for (const timing_rule *other = LIST_FIRST(&rules); other; other = LIST_NEXT(other, link))
        if (!needs || other->needs < needs)
            needs = other->needs;
    oclap_hook_time_one_frame_in((unsigned)needs);
    pthread_mutex_unlock(&lock);
}

static bool covers(const timing_rule *t, const oclap_row *row)
{
    return oclap_hook_is_within(row->region, t->region) &&
           (!*t->command || !strcmp(row->name, t->command));
}

/* Passes over the frames before `frame`, and returns how many that was. */
static uint64_t pass_to(timing_rule *t, uint64_t frame)
{
    uint64_t passed = frame > t->next ? frame - t->next : 0;
    for (uint64_t i = 0; i < passed && i < AHEAD; i++) {
        t->sums[(t->next + i) % AHEAD] = 0;
        t->timed[(t->next + i) % AHEAD] = t->covered[(t->next + i) % AHEAD] = false;
    }
    t->next += passed;
    if (passed)
        t->carried = 0, t->carries = false;
    return passed;
}

static void add_rows(timing_rule *t)
{
    oclap_row row = {.size = sizeof row};
    for (uint64_t expected = t->cursor + 1; oclap_prof_row(&t->cursor, &row);
         expected = t->cursor + 1) {
        /* Rows were lost, so frames up to this one may be incomplete. */
        if (t->cursor != expected)
            t->base.skipped += pass_to(t, row.frame + 1);
        if (row.frame >= t->next + AHEAD)
            t->base.skipped += pass_to(t, row.frame - AHEAD + 1);
        if (row.frame < t->next || row.status != CL_COMPLETE)
            continue;
        t->timed[row.frame % AHEAD] = true;
        if (!covers(t, &row))
            continue;
        t->covered[row.frame % AHEAD] = true;
        t->sums[row.frame % AHEAD] += (row.end - row.start) * row.weight;
    }
}

/* Puts a frame's time in the place of the oldest, and moves it to where it belongs in order. */
static void slide(timing_rule *t, uint64_t time)
{
    uint64_t *oldest = &t->window[t->seen % t->frames];
    size_t at = 0, count = t->seen < t->frames ? t->seen + 1 : t->frames;
    while (at + 1 < count && (t->seen < t->frames || t->sorted[at] != *oldest))
        at++;
    for (; at > 0 && t->sorted[at - 1] > time; at--)
        t->sorted[at] = t->sorted[at - 1];
    for (; at + 1 < count && t->sorted[at + 1] < time; at++)
        t->sorted[at] = t->sorted[at + 1];
    t->sorted[at] = *oldest = time;
    t->seen++;
}

/* Whether the next frame holds work of the rule's user. One who makes only raw calls has any. */
static bool is_ours(const timing_rule *t)
{
    oclap_context *ctx = t->base.ctx;
    if (!t->timed[t->next % AHEAD])
        return false;
    return activity_in_frame(ctx, t->next) ||
           (t->covered[t->next % AHEAD] &&
            (*t->region || *t->command || !activity_on_thread(ctx, 0)));
}

static bool is_in_module(timing_rule *t, const void *code)
{
    uint64_t known = map_get(&t->callers, KEY(code));
    if (!known)
        map_put(&t->callers, KEY(code), known = 1 + (os_module_of(code) == t->module));
    return known == 2;
}

/*
 * Whether somebody else ended the next frame: another module, where the rule's own ends frames too,
 * or a thread that has OpenCL work, but none of this context's.
 */
static bool was_cut(timing_rule *t)
{
    oclap_context *ctx = t->base.ctx;
    struct frame_ender ender = oclap_hook_frame_ender(t->next);
    if (t->own_until && t->next >= t->own_until)
        t->own_until = t->carried = 0, t->carries = false;
    if (is_in_module(t, ender.code))
        t->own_until = t->next + AHEAD;
    else if (t->own_until)
        return true;
    return ender.thread && ender.thread != this_thread() && activity_on_thread(ctx, 0) &&
           !activity_on_thread(ctx, ender.thread);
}

static bool poll_timing(oclap_rule *rule, oclap_verdict *verdict)
{
    timing_rule *t = (timing_rule *)rule;
    /* In this order, every row of a complete frame has been added. */
    uint64_t complete = oclap_prof_frames();
    add_rows(t);
    while (t->next < complete) {
        bool ours = is_ours(t), cut = was_cut(t), timed = ours || t->carries;
        uint64_t time = t->carried + (ours ? t->sums[t->next % AHEAD] : 0);
        pass_to(t, t->next + 1);
        if (cut) {
            t->carried = time, t->carries = timed;
            t->shares = true; /* with frames left out, only some parts would be timed */
            set_needs(t, 1);
            continue;
        }
        if (timed)
            slide(t, time);
        if (timed && t->seen >= t->frames) {
            bool calm = (double)t->sorted[t->frames - 1] / 1e6 <= rule->under && !t->shares;
            set_needs(t, calm ? t->every : 1);
            *verdict = rule_judge(rule, t->next - 1, (double)t->sorted[t->rank] / 1e6);
            return true;
        }
    }
    return false;
}

static void finish_timing(oclap_rule *rule)
{
    oclap_prof_collect();
    add_rows((timing_rule *)rule);
}

static void destroy_timing(oclap_rule *rule)
{
    timing_rule *t = (timing_rule *)rule;
    set_needs(t, 0);
    if (t->holds_live)
        oclap_hook_hold_live(false);
    map_free(&t->callers);
    free(t->region);
    free(t->command);
    free(t->window);
}

static const rule_kind timing = {poll_timing, finish_timing, destroy_timing};

void oclap_rule_restart(oclap_rule *rule)
{
    if (!rule || rule->kind != &timing)
        return;
    timing_rule *t = (timing_rule *)rule;
    oclap_prof_collect();
    pass_to(t, oclap_prof_frames());
    t->seen = 0;
    set_needs(t, 1);
}

oclap_rule *oclap_rule_timing(oclap_context *ctx, const oclap_rule_timing_options *options)
{
    oclap_rule_timing_options o;
    READ_OPTIONS(ctx, oclap_rule_timing_options, options, &o);
    timing_rule *t = rule_new(ctx, &timing, sizeof *t, o.name ? o.name : "timing", o.over, o.under);
    if (!t)
        return NULL;
    if (!(o.percentile >= 0 && o.percentile <= 100) || o.frames > MAX_WINDOW) {
        oclap_fail(ctx, CL_INVALID_VALUE,
                   "rule %s: percentile %g of %zu frames; the limits are 100 and %d", t->base.name,
                   o.percentile, o.frames, MAX_WINDOW);
        return rule_made(&t->base);
    }
    if (o.every > MAX_WINDOW) {
        oclap_fail(ctx, CL_INVALID_VALUE, "rule %s: every is %zu; the limit is %d", t->base.name,
                   o.every, MAX_WINDOW);
        return rule_made(&t->base);
    }

    if (!ctx->profiling) {
        oclap_fail(ctx, CL_INVALID_OPERATION,
                   "rule %s needs device times; open the context without no_profiling",
                   t->base.name);
        return rule_made(&t->base);
    }

    t->module = os_module_of(__builtin_return_address(0));
    t->every = o.every ? o.every : 1;
    t->frames = o.frames ? o.frames : 30;
    while ((double)(t->rank + 1) * 100 < (o.percentile ? o.percentile : 95) * (double)t->frames)
        t->rank++;
    t->region = rule_allocated(&t->base, strdup(o.region ? o.region : ""));
    t->command = rule_allocated(&t->base, strdup(o.command ? o.command : ""));
    t->window = rule_allocated(&t->base, calloc(2 * t->frames, sizeof *t->window));
    t->sorted = t->window ? t->window + t->frames : NULL;

    int error = ctx->activity ? 0 : activity_watch(ctx);
    t->holds_live = !error && !(error = oclap_hook_hold_live(true));
    if (error)
        oclap_fail(ctx, CL_INVALID_OPERATION, "rule %s needs the live profile: %s", t->base.name,
                   strerror(error));
    oclap_rule_restart(&t->base);
    return rule_made(&t->base);
}
