/* The search for one kernel, in rounds: build a batch at once, time each alone, check the best. */
#include "profiler/workbench/tune/tune.h"

#include "base/os/clock.h"
#include "base/units.h"
#include "profiler/workbench/explain/explanation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LEAST_GAIN 1.03

/* Each rewrite must earn this much, since it narrows the guard and lengthens the advice. */
#define PRICE 1.015

enum { LARGEST_ROUND = 512, MOST_CHECKS = 4, MOST_LEADERS = 64 };

struct trial {
    size_t point;
    json_t *request; /* NULL once it has failed */
    size_t build;    /* the first trial of the round that needs the same build */
    double ns;
    double cost, score; /* its time on the scale of earlier rounds; that with its rewrites' price */
};

struct climb {
    struct subject *subject;
    struct space space;
    double seconds;
    uint64_t deadline;
    double build_seconds; /* what a build may take; 0 until one has shown what is usual */
    struct trial round[LARGEST_ROUND];
    size_t count, builds;
    struct trial leaders[MOST_LEADERS]; /* each was the best once, and passed the check */
    size_t leader_count;
};

static bool time_is_up(const struct climb *c)
{
    return child_interrupted || now_ns() > c->deadline;
}

static struct trial best_of(const struct climb *c)
{
    double ns = c->subject->original_ns;
    return c->leader_count ? c->leaders[c->leader_count - 1]
                           : (struct trial){.ns = ns, .cost = ns, .score = ns};
}

static json_t *request_for(const struct climb *c, const char *task, size_t point)
{
    struct recipe recipe = space_recipe(&c->space, c->subject, point);
    return crew_request(task, c->subject, &recipe);
}

static bool same(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* On a CPU, each size of group is a build of its own. */
static void add(struct climb *c, size_t point)
{
    struct trial trial = {point, request_for(c, "build", point), c->count, 0, 0, INFINITY};
    c->space.grid.tried[point] = true;
    for (size_t i = c->count; i--;) {
        const struct trial *other = &c->round[i];
        if (same(other->request, trial.request, "key") &&
            same(other->request, trial.request, "launch")) {
            json_decref(trial.request);
            return;
        }
        if (same(other->request, trial.request, "key") && !c->subject->on_cpu)
            trial.build = other->build;
    }
    c->builds += trial.build == c->count;
    c->round[c->count++] = trial;
}

static void plan_first_round(struct climb *c)
{
    size_t seeds[MOST_CHOICES], count = space_seeds(&c->space, c->subject, seeds);
    const struct grid *grid = &c->space.grid;
    /* Where groups cost no build, the seeds in turn meet them all, for a quarter of the time. */
    double affordable = c->seconds / 4 / (2e-9 * c->subject->original_ns + 1e-3);
    for (size_t i = 0; i < count; i++)
        if (seeds[i] || c->subject->independent)
            add(c, seeds[i]);
    for (size_t i = 0; !c->subject->on_cpu && i < count; i++)
        for (size_t group = 0; group < grid->choices[AXIS_GROUP] && (double)c->count < affordable;
             group++) {
            size_t point = grid_with(grid, seeds[i], AXIS_GROUP, group);
            if (!grid->tried[point] && c->subject->independent)
                add(c, point);
        }
}

/* A slow kernel, or a CPU, takes small steps, so that each starts from the best so far. */
static void plan_round(struct climb *c)
{
    struct trial best = best_of(c);
    double left = (double)c->deadline - (double)now_ns();
    size_t most_builds =
        c->subject->on_cpu ? (crew_builders() < 2 ? 2 : crew_builders()) : LARGEST_ROUND;
    for (size_t next; c->builds < most_builds && c->count < LARGEST_ROUND &&
                      (c->count < 2 || (double)c->count * best.ns < left / 3) &&
                      grid_next(&c->space.grid, best.point, 1, &next);)
        add(c, next);
}

static void drop_build(struct climb *c, size_t build)
{
    for (size_t i = build; i < c->count; i++) {
        if (c->round[i].build == build) {
            json_decref(c->round[i].request);
            c->round[i].request = NULL;
        }
    }
}

/* Unrolling can keep a compiler busy for minutes. */
static bool await_build(struct climb *c, size_t worker, uint64_t began_ns)
{
    crew_hurry(worker, c->build_seconds);
    bool built = crew_agrees(worker);
    if (built && !c->build_seconds)
        c->build_seconds = 2 + c->seconds / 5 + 4e-9 * (double)(now_ns() - began_ns);
    return built;
}

static void build_all(struct climb *c)
{
    size_t asked[MOST_WORKERS], builders = crew_builders(), sent = 0, done = 0;
    uint64_t began = now_ns();
    for (size_t i = 0; i < c->count || done < sent;) {
        if (i < c->count && (c->round[i].build != i || (sent >= builders && time_is_up(c)))) {
            if (c->round[i].build == i)
                drop_build(c, i);
            i++;
        } else if (i < c->count && sent - done < builders) {
            crew_ask(FIRST_BUILDER + sent % builders, json_incref(c->round[i].request));
            asked[sent++ % builders] = i++;
        } else {
            if (!await_build(c, FIRST_BUILDER + done % builders, began))
                drop_build(c, asked[done % builders]);
            done++;
        }
    }
}

static void show_progress(const struct climb *c)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "  %u forms tried, %.0f s left\033[K\r", c->subject->tried,
                fmax(0, ((double)c->deadline - (double)now_ns()) * 1e-9));
}

static void announce(const struct climb *c, const struct trial *trial, const char *indent)
{
    struct recipe recipe = space_recipe(&c->space, c->subject, trial->point);
    char *words = recipe_words(c->subject, &recipe);
    fputs(isatty(STDERR_FILENO) ? "\033[K" : "", stderr);
    tell("%s%-8s %s", indent, show_time(trial->ns).text, words);
    free(words);
}

static void time_all(struct climb *c)
{
    struct trial best = best_of(c);
    json_t *rival = c->leader_count ? request_for(c, "time", best.point) : NULL;
    double least = best.ns;
    for (size_t i = 0; i < c->count && !child_interrupted; i++) {
        struct trial *trial = &c->round[i];
        /* What has been built is timed even a little late, unless launches are long. */
        if (!trial->request || (i && (double)now_ns() + 4 * least > (double)c->deadline + 1e9))
            continue;
        json_object_update_new(trial->request, json_pack("{ss sf sO*}", "task",
                                                         c->subject->on_cpu ? "race" : "time",
                                                         "best_ns", least, "rival", rival));
        crew_ask(JUDGE, json_incref(trial->request));
        json_t *answer = crew_answer(JUDGE);
        c->subject->tried++;
        show_progress(c);
        if (!answer)
            continue;
        const json_t *ratio = json_object_get(answer, "ratio");
        trial->ns = json_number_value(json_object_get(answer, "ns"));
        trial->cost = ratio ? json_number_value(ratio) * best.cost : trial->ns;
        trial->score = trial->cost;
        for (size_t axis = 0; axis < AXIS_COUNT; axis++)
            trial->score *= grid_choice(&c->space.grid, trial->point, axis) ? PRICE : 1;
        if (setting("verbose"))
            announce(c, trial, "    ");
        least = fmin(least, trial->ns);
        json_decref(answer);
    }
    json_decref(rival);
}

/* A form with a wrong output takes the others of its build with it. */
static void promote_best(struct climb *c)
{
    for (int checks = 0; checks < MOST_CHECKS && c->leader_count < MOST_LEADERS; checks++) {
        struct trial *best = NULL;
        for (struct trial *trial = c->round; trial < c->round + c->count; trial++)
            if (trial->request && trial->score < (best ? best->score : best_of(c).score))
                best = trial;
        if (!best || child_interrupted)
            return;
        crew_ask(JUDGE, request_for(c, "check", best->point));
        if (crew_agrees(JUDGE)) {
            c->leaders[c->leader_count++] = *best;
            announce(c, best, "  ");
            return;
        }
        drop_build(c, best->build);
    }
}

/* The search's times favour the lucky, so the winner meets the original again, in turns. */
static void confirm(struct climb *c)
{
    struct subject *subject = c->subject;
    for (int attempt = 0; attempt < 2 && c->leader_count && !subject->won; attempt++) {
        size_t point = best_of(c).point;
        json_t *request = request_for(c, "duel", point);
        json_object_set_new(request, "seconds",
                            json_real(fmin(c->seconds / 20, 0.5) * (1 + attempt)));
        crew_ask(JUDGE, request);
        json_t *answer = crew_answer(JUDGE);
        subject->gain = json_number_value(json_object_get(answer, "gain"));
        subject->won =
            subject->gain >= LEAST_GAIN && json_is_true(json_object_get(answer, "clear"));
        subject->recipe = space_recipe(&c->space, subject, point);
        c->leader_count -= c->leader_count > 1 && subject->gain < LEAST_GAIN;
        json_decref(answer);
    }
}

/* What explain finds decides the first guesses, where there is time to ask it. */
static void consult_explain(struct subject *subject, double seconds)
{
    json_t *findings =
        seconds < 3 ? NULL : explain_findings(subject->capture, !subject->on_cpu, 0.3);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const char *id = json_string_value(json_object_get(json_array_get(findings, i), "id"));
        subject->strides |= id && strcmp(id, "strided-access") == 0;
        subject->accumulates |= id && strcmp(id, "accumulates-in-global") == 0;
    }
    json_decref(findings);
}

void climb(struct subject *subject, double seconds)
{
    struct climb *c = allocated(calloc(1, sizeof *c));
    c->subject = subject;
    c->seconds = seconds;
    c->deadline = now_ns() + (uint64_t)(seconds * 1e9);
    consult_explain(subject, seconds);
    space_open(&c->space, subject);
    c->space.grid.tried[0] = !subject->independent; /* that one is the original itself */
    plan_first_round(c);
    if (!c->count)
        plan_round(c);
    while (c->count) {
        build_all(c);
        time_all(c);
        promote_best(c);
        while (c->count)
            json_decref(c->round[--c->count].request);
        c->builds = 0;
        if (!time_is_up(c))
            plan_round(c);
    }
    bool ran_out = time_is_up(c);
    /* After Ctrl-C the best so far is still confirmed, unless there is another. */
    bool interrupted = child_interrupted;
    child_interrupted = false;
    confirm(c);
    child_interrupted |= interrupted;
    fputs(isatty(STDERR_FILENO) ? "\033[K" : "", stderr);
    if (!subject->won && !subject->tried)
        subject->left_alone = interrupted ? "interrupted" : "no rewrite applies to it";
    else if (!subject->won)
        subject->left_alone =
            formatted("no form was clearly faster with the same output; %u tried%s", subject->tried,
                      ran_out ? " before the time was up" : "");
    grid_close(&c->space.grid);
    free(c);
}
