/* The proof's verdicts on scripted runs, against the rules of docs/tuning.md. Times are in ms. */
#include "profiler/workbench/tune/tune.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define MS 1e6

struct way {
    double wall, kernel, builds;
    int status;
    uint64_t digest;
};

static struct script {
    struct way plain, tuned;
    double setup;
    bool unused;
} script;

static struct run run_of(const struct way *way)
{
    struct run run = {.status = way->status,
                      .digest = way->digest,
                      .wall_ns = way->wall * MS,
                      .kernel_ns = way->kernel * MS,
                      .build_ns = way->builds * MS,
                      .kernels = json_pack("{s:f}", "k", way->kernel * MS),
                      .form_setup_ns = malloc(sizeof(double)),
                      .form_launches = malloc(sizeof(uint64_t))};
    *run.form_setup_ns = script.setup * MS;
    *run.form_launches = !script.unused;
    return run;
}

bool __wrap_program_run(const struct tuned *tuned, enum run_extras extras, struct run *run);
bool __wrap_program_run(const struct tuned *tuned, enum run_extras extras, struct run *run)
{
    (void)extras;
    *run = run_of(tuned && tuned->count ? &script.tuned : &script.plain);
    return true;
}

struct form __wrap_form_of(const struct subject *subject, const struct recipe *recipe);
struct form __wrap_form_of(const struct subject *subject, const struct recipe *recipe)
{
    (void)subject, (void)recipe;
    return (struct form){0};
}

/* `why` is a part of the reason to drop the form, or NULL where it is to stay. */
static void expect(const char *why, struct script scripted)
{
    script = scripted;
    struct subject subject = {.capture = &(struct capture){.kernel = "k"}, .key = "k", .won = true};
    struct run survey = run_of(&script.plain);
    prove(&(struct subjects){&subject, 1}, &survey, 60);
    if (why ? subject.won || !strstr(subject.left_alone, why) : !subject.won)
        fail_msg("%s, not %s", subject.won ? "kept" : subject.left_alone, why ? why : "kept");
    assert_int_equal(subject.teaches, why && strstr(why, "to load"));
    free((char *)subject.left_alone);
    run_free(&survey);
}

#define EXPECT(why, ...) expect(why, (struct script){__VA_ARGS__})

static void a_form_must_be_used_and_2_percent_faster(void **state)
{
    (void)state;
    EXPECT(NULL, .plain = {.wall = 1000, .kernel = 100}, .tuned = {.wall = 1000, .kernel = 97});
    EXPECT("no faster", .plain = {.wall = 1000, .kernel = 100},
           .tuned = {.wall = 1000, .kernel = 99});
    EXPECT("guard held for none", .plain = {.wall = 1000, .kernel = 100},
           .tuned = {.wall = 1000, .kernel = 50}, .unused = true);
}

/* With the 4 ms that --with adds to a start, the first costs 1.8% of the run, the second 2.2%. */
static void loading_may_cost_more_than_it_saves_up_to_2_percent(void **state)
{
    (void)state;
    EXPECT(NULL, .plain = {.wall = 1000, .kernel = 2}, .tuned = {.wall = 1014, .kernel = 1},
           .setup = 15);
    EXPECT("longer to load", .plain = {.wall = 1000, .kernel = 2},
           .tuned = {.wall = 1018, .kernel = 1}, .setup = 19);
}

static void a_program_may_not_be_2_percent_slower(void **state)
{
    (void)state;
    EXPECT(NULL, .plain = {.wall = 1000, .kernel = 100}, .tuned = {.wall = 1015, .kernel = 50});
    EXPECT("whole program was slower", .plain = {.wall = 1000, .kernel = 100},
           .tuned = {.wall = 1025, .kernel = 50});
}

static void longer_builds_count_unless_they_are_noise(void **state)
{
    (void)state;
    EXPECT(NULL, .plain = {.wall = 200, .kernel = 1, .builds = 10},
           .tuned = {.wall = 200, .kernel = 0.3, .builds = 11}, .setup = 0.5);
    EXPECT("builds for longer", .plain = {.wall = 200, .kernel = 1, .builds = 10},
           .tuned = {.wall = 200, .kernel = 0.3, .builds = 15}, .setup = 0.5);
    EXPECT(NULL, .plain = {.wall = 200, .kernel = 50, .builds = 10},
           .tuned = {.wall = 180, .kernel = 10, .builds = 30});
}

static void the_program_must_end_alike_and_read_the_same_bytes(void **state)
{
    (void)state;
    EXPECT("exited with 3, not 0", .plain = {.wall = 1000, .kernel = 100},
           .tuned = {.wall = 950, .kernel = 50, .status = 3});
    EXPECT("other bytes", .plain = {.wall = 1000, .kernel = 100},
           .tuned = {.wall = 950, .kernel = 50, .digest = 1});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_form_must_be_used_and_2_percent_faster),
        cmocka_unit_test(loading_may_cost_more_than_it_saves_up_to_2_percent),
        cmocka_unit_test(a_program_may_not_be_2_percent_slower),
        cmocka_unit_test(longer_builds_count_unless_they_are_noise),
        cmocka_unit_test(the_program_must_end_alike_and_read_the_same_bytes),
    };
    settings_take((char *[]){"tune", NULL});
    return cmocka_run_group_tests(tests, NULL, NULL);
}
