/* Timing rules, on the fake driver: a kernel called "one" takes 1 us, and "ten" 10 us. */
#include "test/fake/fake.h"

#include <oclap.h>

#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static oclap_context *ctx;
static cl_kernel one, ten;

static int open_context(void **state)
{
    (void)state;
    ctx = oclap_open(NULL);
    cl_program program = oclap_build(ctx, "kernel void one() {} kernel void ten() {}", NULL);
    one = oclap_kernel(ctx, program, "one");
    ten = oclap_kernel(ctx, program, "ten");
    return oclap_status(ctx);
}

static int close_context(void **state)
{
    (void)state;
    oclap_close(ctx);
    return oclap_prof_stop() || fake_state()->references;
}

static void spend(int microseconds)
{
    for (int left = microseconds; left > 0; left -= left < 10 ? 1 : 10)
        oclap_launch_args(ctx, NULL, left < 10 ? one : ten, (oclap_range[]){oclap_1d(1)}, 0, NULL);
}

static void frame_of(int microseconds)
{
    spend(microseconds);
    oclap_frame();
}

static oclap_verdict next_verdict(oclap_rule *rule)
{
    oclap_verdict verdict = {.size = sizeof verdict};
    assert_int_equal(oclap_finish(ctx), 0);
    oclap_rule_finish(rule);
    assert_true(oclap_rule_poll(rule, &verdict));
    return verdict;
}

static long microseconds(oclap_verdict verdict)
{
    return lround(verdict.value * 1000);
}

static void a_rule_starts_above_one_level_and_stops_at_the_other(void **state)
{
    (void)state;
    oclap_rule *rule = oclap_rule_timing(
        ctx, &(oclap_rule_timing_options){.over = 0.020, .under = 0.010, .frames = 1});
    const int times[] = {15, 20, 21, 15, 11, 10, 15, 30, 1};
    const char *holds = "..+++..+.";
    for (int i = 0; holds[i]; i++)
        frame_of(times[i]);
    for (int i = 0; holds[i]; i++) {
        oclap_verdict verdict = next_verdict(rule);
        assert_int_equal(verdict.frame, i);
        assert_int_equal(microseconds(verdict), times[i]);
        assert_int_equal(verdict.holds, holds[i] == '+');
        assert_int_equal(verdict.changed, i && holds[i] != holds[i - 1]);
    }
    assert_false(oclap_rule_poll(rule, &(oclap_verdict){0}));
}

static int ascending(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void the_value_is_a_percentile_of_the_last_frames(void **state)
{
    (void)state;
    oclap_rule *p95 = oclap_rule_timing(ctx, NULL);
    oclap_rule *p50 = oclap_rule_timing(ctx, &(oclap_rule_timing_options){.percentile = 50});
    int times[200], window[30];
    srand48(3);
    for (int i = 0; i < 200; i++) {
        frame_of(times[i] = 1 + (int)(lrand48() % 40));
        if (i < 29)
            continue;
        memcpy(window, times + i - 29, sizeof window);
        qsort(window, 30, sizeof *window, ascending);
        assert_int_equal(microseconds(next_verdict(p95)), window[28]);
        assert_int_equal(microseconds(next_verdict(p50)), window[14]);
    }
}

static void a_rule_sees_only_its_region_and_command(void **state)
{
    (void)state;
    oclap_rule *region =
        oclap_rule_timing(ctx, &(oclap_rule_timing_options){.region = "a", .frames = 1});
    oclap_rule *both = oclap_rule_timing(
        ctx, &(oclap_rule_timing_options){.region = "a/b", .command = "one", .frames = 1});
    oclap_region_begin("a");
    spend(11);
    oclap_region_begin("b");
    spend(22);
    oclap_region_end();
    oclap_region_end();
    oclap_region_begin("ab");
    spend(44);
    oclap_region_end();
    frame_of(5);
    assert_int_equal(microseconds(next_verdict(region)), 33);
    assert_int_equal(microseconds(next_verdict(both)), 2);
}

static void a_restart_forgets_earlier_frames(void **state)
{
    (void)state;
    oclap_rule *rule = oclap_rule_timing(ctx, &(oclap_rule_timing_options){.frames = 2});
    for (int i = 0; i < 3; i++)
        frame_of(50);
    assert_int_equal(microseconds(next_verdict(rule)), 50);
    oclap_rule_restart(rule);
    frame_of(3);
    frame_of(2);
    oclap_verdict verdict = next_verdict(rule);
    assert_int_equal(verdict.frame, 4);
    assert_int_equal(microseconds(verdict), 3);
}

static void paused_frames_do_not_count(void **state)
{
    (void)state;
    oclap_rule *rule =
        oclap_rule_timing(ctx, &(oclap_rule_timing_options){.percentile = 1, .frames = 2});
    frame_of(8);
    oclap_prof_pause();
    frame_of(2);
    oclap_prof_resume();
    frame_of(6);
    oclap_verdict verdict = next_verdict(rule);
    assert_int_equal(verdict.frame, 2);
    assert_int_equal(microseconds(verdict), 6);
}

/* Runs frames, and returns how many of them the rule judged. */
static int judged_of(oclap_rule *rule, int frames, int time, oclap_verdict *last)
{
    int judged = 0;
    for (int i = 0; i < frames; i++) {
        frame_of(time);
        oclap_finish(ctx);
        for (oclap_rule_finish(rule); oclap_rule_poll(rule, last); judged++)
            assert_int_equal(last->skipped, 0);
    }
    return judged;
}

static const oclap_rule_timing_options sparing = {
    .over = 0.020, .under = 0.010, .percentile = 50, .frames = 4, .every = 16};

static void a_calm_rule_times_few_frames_and_wakes_at_a_slow_one(void **state)
{
    (void)state;
    oclap_rule *rule = oclap_rule_timing(ctx, &sparing);
    oclap_verdict last = {.size = sizeof last};
    judged_of(rule, 15, 10, &last);
    oclap_stats before = {.size = sizeof before}, after = before;
    judged_of(rule, 1, 10, &last);
    oclap_prof_stats(NULL, "ten", &before);
    assert_int_equal(judged_of(rule, 160, 10, &last), 10);
    oclap_prof_stats(NULL, "ten", &after);
    assert_int_equal(after.count - before.count, 10);
    assert_int_equal(microseconds(last), 10);

    /* One block to notice, a frame that had begun by then, and two more for the median. */
    judged_of(rule, 16 + 1 + 2, 23, &last);
    assert_true(last.holds && microseconds(last) == 23);
    assert_int_equal(judged_of(rule, 13, 11, &last), 13);
    assert_true(last.holds);
    judged_of(rule, 16, 3, &last);
    assert_true(!last.holds && microseconds(last) == 3);
    assert_int_equal(judged_of(rule, 32, 3, &last), 2);
}

static void a_calm_rule_finds_a_slow_frame_of_any_period(void **state)
{
    (void)state;
    oclap_rule_timing_options options = sparing;
    options.percentile = 100;
    for (int period = 15; period <= 17; period++) {
        oclap_rule *rule = oclap_rule_timing(ctx, &options);
        oclap_verdict last = {.size = sizeof last};
        for (int i = 0; i < 200 && !last.holds; i++) {
            judged_of(rule, period - 1, 1, &last);
            judged_of(rule, 1, 30, &last);
        }
        assert_true(last.holds);
        oclap_release(ctx, rule);
    }
}

static void frames_are_left_out_only_while_nothing_needs_them(void **state)
{
    (void)state;
    oclap_verdict last = {.size = sizeof last};
    oclap_rule *calm = oclap_rule_timing(ctx, &sparing), *keen = oclap_rule_timing(ctx, NULL);
    assert_int_equal(judged_of(calm, 35, 1, &last), 32);
    oclap_release(ctx, keen);
    judged_of(calm, 13, 1, &last);
    assert_int_equal(judged_of(calm, 32, 1, &last), 2);

    /* The program's own pause outlasts the rule's, and the rule's ends with the rule. */
    oclap_prof_pause();
    assert_int_equal(judged_of(calm, 32, 1, &last), 0);
    oclap_prof_resume();
    assert_int_equal(judged_of(calm, 32, 1, &last), 2);
    oclap_release(ctx, calm);
    spend(10);
    oclap_finish(ctx);
    oclap_prof_collect();
    assert_true(oclap_prof_stats(NULL, "ten", &(oclap_stats){0}));

    oclap_prof_stop();
    assert_int_equal(oclap_prof_start(NULL), 0);
    assert_int_equal(judged_of(oclap_rule_timing(ctx, &sparing), 35, 1, &last), 32);
}

static void polling_never_waits_for_an_unfinished_frame(void **state)
{
    (void)state;
    oclap_rule *rule = oclap_rule_timing(ctx, &(oclap_rule_timing_options){.frames = 1});
    cl_event gate = oclap_user_event(ctx);
    spend(1);
    oclap_barrier(ctx, OCLAP_HOW(.wait = &gate, .wait_count = 1));
    frame_of(10);
    long waits = fake_state()->waits;
    oclap_prof_collect();
    assert_false(oclap_rule_poll(rule, &(oclap_verdict){0}));
    assert_int_equal(fake_state()->waits, waits);
    oclap_signal(ctx, gate, CL_COMPLETE);
    assert_true(microseconds(next_verdict(rule)) >= 11);
}

static void frames_that_were_missed_are_counted_and_not_judged(void **state)
{
    (void)state;
    oclap_rule *rule = oclap_rule_timing(ctx, &(oclap_rule_timing_options){.frames = 1});
    for (int i = 0; i < 2500; i++)
        frame_of(7);
    oclap_verdict verdict = next_verdict(rule);
    assert_true(verdict.skipped > 0);
    assert_int_equal(verdict.frame, verdict.skipped);
    do
        assert_int_equal(microseconds(verdict), 7);
    while (oclap_rule_poll(rule, &verdict));
    assert_int_equal(verdict.frame, 2499);
}

/* ---- Beside another user, who shares even the queue ---- */

static oclap_context *other;

void plugin_frame(void);

static void *others_frame(void *unused)
{
    oclap_launch_args(other, NULL, ten, (oclap_range[]){oclap_1d(1)}, 0, NULL);
    oclap_frame();
    return unused;
}

static void others_frame_on_its_thread(void)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, others_frame, NULL), 0);
    pthread_join(thread, NULL);
}

static void others_recording(void)
{
    assert_int_equal(oclap_prof_start(NULL), 0);
    assert_int_equal(oclap_prof_stop(), 0);
    assert_int_equal(access(oclap_prof_path(), R_OK), 0);
}

static void others_stop(void)
{
    assert_int_equal(oclap_prof_stop(), 0);
}

static void others_live_profile(void)
{
    assert_int_equal(oclap_prof_start(&(oclap_prof_options){.live_only = true}), 0);
    others_stop();
}

static void a_librarys_verdicts_do_not_depend_on_its_host(void **state)
{
    (void)state;
    void (*const amid[])(void) = {others_frame_on_its_thread, others_recording, others_stop,
                                  others_live_profile, plugin_frame};
    enum { FRAMES = 2 * sizeof amid / sizeof *amid };
    other = oclap_open(&(oclap_options){.queue = oclap_queue(ctx)});
    oclap_rule *rule = oclap_rule_timing(
        ctx, &(oclap_rule_timing_options){.region = "lib", .frames = 1, .over = 0.004});
    oclap_region_begin("host");
    for (int i = 0; i < FRAMES; i++) {
        cl_event gate = oclap_user_event(ctx);
        oclap_barrier(ctx, OCLAP_HOW(.wait = &gate, .wait_count = 1));
        oclap_region_begin("lib");
        spend(2);
        amid[i / 2]();
        oclap_signal(ctx, gate, CL_COMPLETE);
        spend(3);
        oclap_region_end();
        oclap_frame();
        others_frame(NULL);
    }
    oclap_region_end();
    for (int i = 0; i < FRAMES; i++) {
        oclap_verdict verdict = next_verdict(rule);
        assert_int_equal(microseconds(verdict), 5);
        assert_int_equal(verdict.changed, i == 0);
    }
    assert_false(oclap_rule_poll(rule, &(oclap_verdict){0}));
    oclap_stats stats = {.size = sizeof stats};
    assert_true(oclap_prof_stats("lib", "one", &stats));
    assert_int_equal(stats.count, 5 * FRAMES);
    assert_true(oclap_prof_stats("/host/lib", "one", &stats));
    assert_false(oclap_prof_stats("/lib", "one", &stats));
    assert_false(oclap_prof_stats("ib", "one", &stats));
    oclap_close(other);
}

static void a_frame_of_the_context_outside_the_region_counts_as_zero(void **state)
{
    (void)state;
    oclap_rule *rule =
        oclap_rule_timing(ctx, &(oclap_rule_timing_options){.region = "lib", .frames = 1});
    frame_of(3);
    assert_int_equal(microseconds(next_verdict(rule)), 0);
}

static void the_live_profile_ends_with_its_last_user(void **state)
{
    (void)state;
    other = oclap_open(NULL);
    oclap_rule *first = oclap_rule_timing(other, NULL), *second = oclap_rule_timing(other, NULL);
    oclap_release(other, first);
    oclap_prof_stop();
    assert_true(oclap_prof_listening_);
    oclap_release(other, second);
    oclap_prof_stop();
    assert_false(oclap_prof_listening_);
    oclap_rule_timing(other, NULL);
    oclap_close(other);
    assert_false(oclap_prof_listening_);
    assert_int_equal(oclap_prof_start(&(oclap_prof_options){.live_only = true}), 0);
    others_live_profile();
    assert_true(oclap_prof_listening_);
    others_stop();
    assert_false(oclap_prof_listening_);
}

static void regions_begin_again_at_each_replay(void **state)
{
    (void)state;
    oclap_sequence_begin(ctx);
    oclap_region_end(); /* of a region from before */
    spend(1);
    oclap_region_begin("forward");
    for (int layer = 0; layer < 2; layer++) {
        oclap_region_begin("layer");
        spend(2);
        oclap_region_end();
        spend(1);
    }
    oclap_region_end();
    oclap_region_begin("backward");
    spend(3);
    oclap_sequence *sequence = oclap_sequence_end(ctx);
    oclap_region_end();
    assert_false(oclap_prof_listening_);

    oclap_prof_start(&(oclap_prof_options){.live_only = true});
    cl_command_queue queues[] = {oclap_queue(ctx), oclap_new_queue(ctx, NULL, true)};
    for (int i = 0; i < 2; i++)
        oclap_replay(ctx, OCLAP_HOW(.name = "step", .queue = queues[i]), sequence);
    assert_int_equal(oclap_region_current(), 0);
    assert_int_equal(oclap_finish(ctx), 0);
    oclap_prof_collect();
    const char *const regions[] = {"/step", "/step/forward", "/step/forward/layer",
                                   "/step/backward"};
    const int launches[] = {10, 6, 4, 3};
    for (int i = 0; i < 4; i++) {
        oclap_stats stats = {.size = sizeof stats};
        oclap_prof_stats(regions[i], "one", &stats);
        assert_int_equal(stats.count, 2 * launches[i]);
    }
}

static void mistakes_are_named(void **state)
{
    (void)state;
    const struct {
        oclap_rule_timing_options options;
        const char *words;
    } cases[] = {
        {{.name = "slow", .over = 1, .under = 2}, "rule slow: under"},
        {{.over = NAN}, "under"},
        {{.percentile = 101}, "percentile 101"},
        {{.frames = 10001}, "10000"},
        {{.every = 10001}, "every is 10001"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        oclap_rule *rule = oclap_rule_timing(ctx, &cases[i].options);
        assert_null(rule);
        assert_false(oclap_rule_poll(rule, &(oclap_verdict){0}));
        assert_non_null(strstr(oclap_error(ctx), cases[i].words));
        assert_int_equal(oclap_clear(ctx), CL_INVALID_VALUE);
    }
    assert_int_equal(oclap_rule_watch(oclap_rule_timing(ctx, NULL), NULL, (cl_mem[1]){0}),
                     CL_INVALID_OPERATION);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_context, close_context)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_rule_starts_above_one_level_and_stops_at_the_other),
        TEST(the_value_is_a_percentile_of_the_last_frames),
        TEST(a_rule_sees_only_its_region_and_command),
        TEST(a_restart_forgets_earlier_frames),
        TEST(paused_frames_do_not_count),
        TEST(a_calm_rule_times_few_frames_and_wakes_at_a_slow_one),
        TEST(a_calm_rule_finds_a_slow_frame_of_any_period),
        TEST(frames_are_left_out_only_while_nothing_needs_them),
        TEST(polling_never_waits_for_an_unfinished_frame),
        TEST(frames_that_were_missed_are_counted_and_not_judged),
        TEST(a_librarys_verdicts_do_not_depend_on_its_host),
        TEST(a_frame_of_the_context_outside_the_region_counts_as_zero),
        TEST(the_live_profile_ends_with_its_last_user),
        TEST(regions_begin_again_at_each_replay),
        TEST(mistakes_are_named),
    };
    use_fake();
    setenv("FAKE_SCRIPT", "one=1000,ten=10000", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
