/* Runs the whole program with and without the forms, and keeps only those that hold there. */
#include "profiler/workbench/tune/tune.h"

#include "base/os/clock.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

#define SLOWER 1.02

/* A program that takes longer is not run again just to be timed. */
#define LONG_RUN_NS 10e9

/* What `oclap run --with` adds to a start. Here both ways pay it. */
#define START_NS 4e6

enum { PLAIN, TUNED };
enum { USUAL_RUNS = 5, MOST_RUNS = 9 };

struct runs {
    struct run each[2][MOST_RUNS];
    unsigned count;
};

struct spread_of {
    double low, median, high;
};

struct tuned forms_of(const struct subjects *subjects)
{
    struct tuned tuned = {allocated(calloc(subjects->count + 1, sizeof *tuned.forms)), 0};
    for (const struct subject *s = subjects->at; s < subjects->at + subjects->count; s++)
        if (s->won)
            tuned.forms[tuned.count++] = form_of(s, &s->recipe);
    return tuned;
}

static void take_back(struct subject *subject, const char *why)
{
    subject->won = false;
    subject->left_alone = formatted("a form was %.2fx faster alone, but %s", subject->gain, why);
}

static void take_all_back(struct subjects *subjects, const char *why)
{
    for (size_t i = 0; i < subjects->count; i++)
        if (subjects->at[i].won)
            take_back(&subjects->at[i], why);
}

/* Of one kernel's time, or with no name, of the figure at that offset in a run. */
static struct spread_of spread(const struct runs *runs, int way, const char *kernel, size_t offset)
{
    double sorted[MOST_RUNS] = {0};
    for (unsigned n = 0, i; n < runs->count; n++) {
        const struct run *run = &runs->each[way][n];
        double value = kernel ? json_number_value(json_object_get(run->kernels, kernel))
                              : *(const double *)((const char *)run + offset);
        for (i = n; i && sorted[i - 1] > value; i--)
            sorted[i] = sorted[i - 1];
        sorted[i] = value;
    }
    unsigned last = runs->count - 1;
    return (struct spread_of){sorted[last / 4], (sorted[last / 2] + sorted[(last + 1) / 2]) / 2,
                              sorted[last - last / 4]};
}

#define FIGURE(runs, way, field) spread(runs, way, NULL, offsetof(struct run, field))

/* What the program reads back is compared where it is the same in two runs without the forms. */
static char *find_harm(const struct run *survey, const struct run *first, struct proof *proof)
{
    if (first->status != survey->status)
        return formatted("with the forms the program exited with %d, not %d", first->status,
                         survey->status);
    if (setting_number("tolerance", 0) > 0)
        return NULL;
    bool same = first->digest == survey->digest;
    proof->reads_compared = same ? survey->reads : 0;
    struct run again;
    if (same)
        return NULL;
    bool steady = !program_run(&(struct tuned){0}, RUN_HASHES_READS, &again) ||
                  again.digest == survey->digest;
    run_free(&again);
    return steady ? formatted("with the forms the program read back other bytes") : NULL;
}

/* The two ways are compared under one key. */
static const char *key_in(const struct runs *runs, const struct subject *subject)
{
    for (unsigned i = 0; i < 2 * runs->count; i++)
        if (!json_object_get(runs->each[i % 2][i / 2].kernels, subject->key))
            return subject->capture->kernel;
    return subject->key;
}

static bool seems_slower(const struct runs *runs)
{
    return FIGURE(runs, TUNED, wall_ns).median > SLOWER * FIGURE(runs, PLAIN, wall_ns).median;
}

static bool run_in_turns(const struct tuned *tuned, double seconds, struct runs *runs)
{
    uint64_t deadline = now_ns() + (uint64_t)(seconds * 1e9);
    for (bool more = true; more;) {
        for (unsigned turn = 0; turn < 2; turn++) {
            int way = (turn + runs->count) % 2;
            if (!program_run(way == TUNED ? tuned : NULL, 0, &runs->each[way][runs->count]))
                return false;
        }
        runs->count++;
        bool in_time = now_ns() < deadline;
        more = seems_slower(runs) ? runs->count < (in_time ? MOST_RUNS : 3)
                                  : in_time && runs->count < USUAL_RUNS;
    }
    return true;
}

/* Returns how many wins it took back. `cached` is false where the runs had to build. */
static size_t judge(struct subjects *subjects, const struct runs *runs, bool cached)
{
    const struct run *last = &runs->each[TUNED][runs->count - 1];
    double allowed = (SLOWER - 1) * FIGURE(runs, PLAIN, wall_ns).median, net_cost = START_NS;
    size_t lost = 0;
    for (int pass = 0; pass < 2; pass++) {
        size_t form = 0;
        for (struct subject *s = subjects->at; s < subjects->at + subjects->count; s++) {
            if (!s->won)
                continue;
            double before = spread(runs, PLAIN, key_in(runs, s), 0).median;
            double after = spread(runs, TUNED, key_in(runs, s), 0).median, setup = 0;
            for (unsigned n = 0; cached && n < runs->count; n++)
                if (!n || runs->each[TUNED][n].form_setup_ns[form] < setup)
                    setup = runs->each[TUNED][n].form_setup_ns[form];
            bool used = last->form_launches && last->form_launches[form];
            form++;
            s->gain_in_program = share_of(before, after);
            if (pass == 0) {
                net_cost += used ? setup - (before - after) : setup;
                continue;
            }
            if (!used)
                take_back(s, "its guard held for none of the program's launches");
            else if (s->gain_in_program < SLOWER)
                take_back(s, "no faster in the program");
            else if ((s->teaches = net_cost > allowed && setup > before - after))
                take_back(s, "it takes longer to load than it saves");
            lost += !s->won;
        }
    }
    /* Without its cache of binaries a program builds more. A little more is only noise. */
    double more_builds = FIGURE(runs, TUNED, build_ns).low - FIGURE(runs, PLAIN, build_ns).high;
    if (!lost && cached && more_builds > allowed / 2 && net_cost + more_builds > allowed) {
        take_all_back(subjects, "the program builds for longer under --with than the forms save");
        lost++;
    }
    if (!lost && cached &&
        FIGURE(runs, TUNED, wall_ns).low > SLOWER * FIGURE(runs, PLAIN, wall_ns).high) {
        take_all_back(subjects, "the whole program was slower");
        lost++;
    }
    return lost;
}

static struct figure figure_of(const struct runs *runs, size_t offset)
{
    struct spread_of plain = spread(runs, PLAIN, NULL, offset);
    struct spread_of tuned = spread(runs, TUNED, NULL, offset);
    double margin = runs->count > 2 ? 1 : 1.25; /* too few runs show no spread */
    return (struct figure){plain.median, tuned.median,
                           margin * tuned.high < plain.low || margin * plain.high < tuned.low};
}

static void summarise(const struct runs *runs, struct proof *proof)
{
    proof->runs = runs->count;
    proof->kernels = figure_of(runs, offsetof(struct run, kernel_ns));
    proof->device = figure_of(runs, offsetof(struct run, device_ns));
    proof->wall = figure_of(runs, offsetof(struct run, wall_ns));
    proof->setup_ns = FIGURE(runs, TUNED, setup_ns).median;
}

/* Returns true where some wins were taken back, so that the figures are of no use. */
static bool attempt(struct subjects *subjects, const struct tuned *tuned, const struct run *survey,
                    double seconds, struct proof *proof)
{
    struct runs *runs = allocated(calloc(1, sizeof *runs));
    struct run first = {0};
    bool is_long = survey->wall_ns > LONG_RUN_NS, again = false, is_first = !proof->first_wall_ns;
    bool ran = (!is_first && !is_long) || program_run(tuned, RUN_HASHES_READS, &first);
    char *harm = ran && is_first ? find_harm(survey, &first, proof) : NULL;
    if (is_first)
        proof->first_wall_ns = first.wall_ns, proof->first_setup_ns = first.setup_ns;
    if (harm && !child_interrupted) {
        take_all_back(subjects, harm);
    } else if (ran && (is_long || run_in_turns(tuned, seconds, runs))) {
        if (is_long)
            *runs = (struct runs){{{*survey}, {first}}, 1};
        if (!(again = judge(subjects, runs, !is_long)))
            summarise(runs, proof);
    }
    for (size_t i = 0; !is_long && i < 2 * MOST_RUNS; i++)
        run_free(&runs->each[i % 2][i / 2]);
    run_free(&first);
    free(harm);
    free(runs);
    return again;
}

struct proof prove(struct subjects *subjects, const struct run *survey, double seconds)
{
    struct proof proof = {0};
    for (bool again = true; again; seconds /= 2) {
        struct tuned tuned = forms_of(subjects);
        again = tuned.count && attempt(subjects, &tuned, survey, seconds, &proof);
        tuned_free(&tuned);
    }
    return proof;
}
