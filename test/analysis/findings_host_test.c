/* What the host does between its calls: when that starves the device, and when it keeps a pace. */
#include "test/analysis/findings.h"

static int64_t device_ns;

static void decoding(bool follows)
{
    start();
    for (int i = 0; i < FRAMES; i++) {
        KERNEL("a", device_ns);
        if (!follows)
            READ(10 * US);
        begin("decode");
        compute(3 * MS);
        end();
        if (follows)
            READ(10 * US);
    }
}

TEST(overlapping_saves_the_lesser_of_the_hosts_and_the_devices_work)
{
    device_ns = 5 * MS;
    const struct finding *found = remedied("starved-device", decoding);
    assert_contains(found->message,
                    "3.00 ms at a time, 39 times, while the host computes in decode");
    assert_int_equal(found->end - found->start, 3 * MS);
    device_ns = 2 * MS;
    decoding(false);
    assert_in_range(only("starved-device")->saving_ns, 39 * (2 * MS), 39 * (2 * MS + 20 * US));
    device_ns = 100 * US;
    decoding(false);
    assert_contains(only("starved-device")->remedy, "would hide only 4.");
    assert_true(finding("starved-device")->at_most);
}

TEST(the_recorders_collecting_is_not_the_hosts_work)
{
    start();
    for (int i = 0; i < FRAMES; i++) {
        KERNEL("a", 5 * MS);
        READ(10 * US);
        spend(THREAD_COLLECTING, 10 * MS);
    }
    assert_int_equal(analyse()->devices.at->idle[IDLE_ASLEEP], 0);
    assert_null(finding("starved-device"));
}

/* The writer has missed the first `unseen` gaps. */
static void begin_unseen(int unseen, enum trace_thread_state later)
{
    start();
    for (int i = 0; i < FRAMES; i++) {
        KERNEL("a", 5 * MS, .global = 64 * (i + 1));
        READ(10 * US);
        spend(i < unseen ? THREAD_UNSEEN : later, MS);
    }
}

TEST(gaps_that_the_writer_missed_are_like_the_later_ones)
{
    begin_unseen(FRAMES / 2, THREAD_SLEEPING);
    assert_in_range(analyse()->devices.at->idle[IDLE_ASLEEP], (FRAMES - 2) * MS, FRAMES * MS);
    assert_null(finding("starved-device"));
    begin_unseen(FRAMES / 2, THREAD_RUNNING);
    analyse();
    assert_contains(finding("starved-device")->message, "1.00 ms at a time, 39 times");
    begin_unseen(FRAMES, THREAD_RUNNING);
    analyse();
    assert_null(finding("starved-device"));
}

TEST(work_beside_an_estimated_sleep_is_called_an_estimate)
{
    for (int estimated = 0; estimated < 2; estimated++) {
        start();
        for (int i = 0; i < FRAMES; i++) {
            KERNEL("a", 5 * MS, .global = 64 * (i + 1));
            READ(10 * US);
            spend(THREAD_RUNNING, 2 * MS);
            doze(6 * MS, estimated ? 8 * MS : 0);
        }
        analyse();
        /* 39 gaps of 8 ms get 62.4 looks, of which a quarter find work. */
        const char *doubt = strstr(finding("starved-device")->message, "estimates, within");
        assert_string_equal(doubt ? doubt : "",
                            estimated ? "estimates, within 44%; --stacks measures them." : "");
    }
}

/* 39 gaps of 3 ms get 23 looks, and the work stands for two of them. */
TEST(work_that_rests_on_a_few_looks_is_no_finding)
{
    for (int estimated = 0; estimated < 2; estimated++) {
        start();
        for (int i = 0; i < FRAMES; i++) {
            KERNEL("a", MS, .global = 64 * (i + 1));
            READ(10 * US);
            spend(THREAD_RUNNING, 250 * US);
            doze(2750 * US, estimated ? 3 * MS : 0);
        }
        analyse();
        assert_int_equal(finding("starved-device") != NULL, !estimated);
    }
}

TEST(a_host_that_sleeps_or_is_stopped_does_not_compute)
{
    for (enum trace_thread_state state = THREAD_SLEEPING; state <= THREAD_STOPPED; state++) {
        start();
        called_from("app:main@1");
        for (int i = 0; i < FRAMES; i++) {
            KERNEL("a", 5 * MS);
            READ(10 * US);
            spend(state, 10 * MS);
        }
        const struct device *device = analyse()->devices.at;
        assert_int_equal(device->idle[IDLE_ASLEEP], (FRAMES - 1) * (10 * MS));
        assert_int_equal(device->idle[IDLE_COMPUTING], 0);
        /* I/O is work, which can be done while the device runs. */
        assert_int_equal(finding("starved-device") != NULL, state == THREAD_IN_IO);
        if (state == THREAD_IN_IO)
            assert_contains(finding("starved-device")->message, "while the host does I/O");
    }
    start();
    for (int i = 0; i < FRAMES; i++) {
        KERNEL("a", 5 * MS);
        READ(10 * US);
        compute(MS);
        spend(THREAD_STOPPED, i == 9 ? 2 * SECOND : 0);
    }
    assert_contains(only("starved-device")->message, "1.00 ms at a time");
    assert_in_range(finding("starved-device")->saving_ns, 38 * MS, 40 * MS);
}

TEST(a_host_that_is_descheduled_now_and_then_is_not_starving_the_device)
{
    start();
    for (int i = 0; i < FRAMES; i++) {
        KERNEL("a", 10 * MS, .global = 65536 + i);
        READ(10 * US);
        compute(i % 6 ? 0 : 4 * MS);
    }
    none();
}

TEST(devices_that_starve_together_count_once)
{
    start();
    add_device("Second", GPU);
    add_device("Third", GPU);
    for (int i = 0; i < FRAMES; i++) {
        for (script.queue = 0; script.queue < 3; script.queue++)
            KERNEL("a", 5 * MS);
        script.queue = 2;
        finish();
        compute(3 * MS);
    }
    const struct finding *found = only("starved-device");
    assert_in_range(found->saving_ns, (FRAMES - 2) * (3 * MS), FRAMES * (3 * MS));
    assert_contains(found->message, " 39 times");
}

TEST(a_loop_that_sleeps_until_a_deadline_saves_nothing_within_a_round)
{
    enum { FIXED_SLEEP, ODD_RATE, SIXTY_A_SECOND };
    for (uint64_t way = FIXED_SLEEP, seed = 1; way <= SIXTY_A_SECOND; way++) {
        start();
        build(1, 90 * MS);
        build(1, 90 * MS);
        int64_t due = script.now;
        for (int i = 0; i < FRAMES; i++) {
            KERNEL("a", 4 * MS);
            READ(US);
            compute(2 * MS + (way == SIXTY_A_SECOND ? 0 : (int64_t)(uniform(&seed) * MS)));
            due += way == ODD_RATE ? 13 * MS : SECOND / 60;
            spend(THREAD_SLEEPING, way == FIXED_SLEEP ? 7 * MS : due - script.now);
        }
        analyse();
        assert_int_equal(finding("starved-device") != NULL, way == FIXED_SLEEP);
        assert_int_equal(note("waits to keep") != NULL, way != FIXED_SLEEP);
        assert_int_equal(finding("repeated-build")->saving_ns, 90 * MS);
    }
}

TEST(a_loop_that_spins_until_a_screens_deadline_starves_nothing)
{
    for (int deadline = 0; deadline < 2; deadline++) {
        start();
        for (int frame = 1; frame <= 60; frame++) {
            KERNEL("draw", (2 + frame % 5) * MS);
            READ(10 * US);
            compute(deadline ? frame * SECOND / 60 - script.now : SECOND / 60 - 4 * MS);
        }
        analyse();
        assert_int_equal(finding("starved-device") == NULL, deadline);
    }
}

TEST(noise_in_an_estimated_sleep_is_not_taken_for_a_deadline)
{
    uint64_t seed = 1;
    start();
    for (int i = 0; i < FRAMES; i++) {
        int64_t error = (int64_t)(uniform(&seed) * 4 * MS);
        KERNEL("a", 4 * MS);
        READ(US);
        compute(6 * MS - error);
        doze(5 * MS + error, 11 * MS);
    }
    analyse();
    assert_null(note("waits to keep"));
    assert_non_null(finding("starved-device"));
}

/* The recorder knows how long a thread slept between two calls, but not when. */
TEST(work_after_a_callback_is_not_taken_for_the_sleep_before_it)
{
    start();
    add_thread();
    for (int i = 0; i < FRAMES; i++) {
        script.thread = 0;
        uint32_t launch = KERNEL("a", 5 * MS);
        script.thread = 1;
        call_back(launch);
        script.thread = 0;
        compute(2 * MS - 5 * MS);
        spend(THREAD_SLEEPING, 5 * MS);
    }
    const struct analysis *a = analyse();
    assert_in_range(a->devices.at->idle[IDLE_COMPUTING], (FRAMES - 2) * (2 * MS),
                    FRAMES * (2 * MS));
    assert_int_equal(a->frames.count, FRAMES);
    assert_false(finding("starved-device")->at_most);
    assert_in_range(finding("starved-device")->saving_ns, (FRAMES - 2) * (2 * MS),
                    FRAMES * (2 * MS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlapping_saves_the_lesser_of_the_hosts_and_the_devices_work),
        cmocka_unit_test(the_recorders_collecting_is_not_the_hosts_work),
        cmocka_unit_test(gaps_that_the_writer_missed_are_like_the_later_ones),
        cmocka_unit_test(work_beside_an_estimated_sleep_is_called_an_estimate),
        cmocka_unit_test(work_that_rests_on_a_few_looks_is_no_finding),
        cmocka_unit_test(a_host_that_sleeps_or_is_stopped_does_not_compute),
        cmocka_unit_test(a_host_that_is_descheduled_now_and_then_is_not_starving_the_device),
        cmocka_unit_test(devices_that_starve_together_count_once),
        cmocka_unit_test(a_loop_that_sleeps_until_a_deadline_saves_nothing_within_a_round),
        cmocka_unit_test(a_loop_that_spins_until_a_screens_deadline_starves_nothing),
        cmocka_unit_test(noise_in_an_estimated_sleep_is_not_taken_for_a_deadline),
        cmocka_unit_test(work_after_a_callback_is_not_taken_for_the_sleep_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
