/* The ways in which a host waits for its device, and time that the recording cannot account for. */
#include "test/analysis/script.h"

enum { ROUNDS = 40 };

static void assert_device_bound(int64_t kernel_ns)
{
    const struct analysis *a = analyse();
    assert_int_equal(a->path.kernel_ns, kernel_ns);
    assert_true(a->path.host_ns < kernel_ns / 100);
    assert_true(a->devices.at->idle[IDLE_COMPUTING] < kernel_ns / 100);
    assert_int_equal(a->path.total_ns, a->trace->wall_ns);
}

TEST(polling_an_event_or_a_marker_is_waiting)
{
    for (int marker = 0; marker < 2; marker++) {
        start();
        for (int i = 0; i < ROUNDS; i++) {
            uint32_t launch = KERNEL("a", 10 * MS);
            poll_for(marker ? RUN(.op = OP_MARKER) : launch, US);
        }
        assert_device_bound(10 * MS * ROUNDS);
        assert_true(region_at("")->blocked_ns >= 10 * MS * ROUNDS);
    }
}

TEST(the_rest_of_a_timeout_is_waiting_too)
{
    start();
    for (int i = 0; i < ROUNDS; i++)
        poll_for(KERNEL("a", 4 * MS), 10 * MS);
    const struct analysis *a = analyse();
    assert_int_equal(a->path.kernel_ns, 4 * MS * ROUNDS);
    assert_int_equal(a->devices.at->idle[IDLE_COMPUTING], 0);
    assert_int_equal(a->devices.at->idle[IDLE_WAITING], (6 * MS + CALL - LATENCY) * ROUNDS);
}

TEST(looking_at_an_event_between_long_work_is_not_waiting)
{
    for (int missed = 0; missed < 2; missed++) {
        start();
        for (int i = 0; i < ROUNDS; i++) {
            uint32_t launch = KERNEL("a", 4 * MS);
            compute(missed ? 0 : SECOND);
            poll_for(launch, SECOND);
        }
        const struct analysis *a = analyse();
        assert_int_equal(a->path.kernel_ns, 0);
        assert_int_equal(a->devices.at->idle[IDLE_WAITING], 0);
    }
}

TEST(a_host_goes_on_in_a_callback_or_is_woken_by_one)
{
    for (int inside = 0; inside < 2; inside++) {
        start();
        uint32_t own = script.thread, drivers = add_thread();
        for (int i = 0; i < ROUNDS; i++) {
            script.thread = inside && i ? drivers : own;
            uint32_t launch = KERNEL("a", 10 * MS);
            script.thread = drivers;
            call_back(launch);
            compute(20 * US);
        }
        assert_device_bound(10 * MS * ROUNDS);
    }
}

TEST(a_callback_that_only_frees_memory_wakes_nobody)
{
    start();
    uint32_t own = script.thread, drivers = add_thread();
    for (int i = 0; i < ROUNDS; i++) {
        script.thread = own;
        uint32_t hidden = KERNEL("hidden", 2 * MS);
        script.thread = drivers;
        call_back(hidden);
        script.thread = own;
        compute(8 * MS);
        READ(MS);
    }
    const struct analysis *a = analyse();
    assert_int_equal(a->path.kernel_ns, 0);
    assert_int_equal(a->path.transfer_ns, ROUNDS * MS);
}

TEST(threads_that_take_turns_wait_for_each_other)
{
    for (int64_t work = 0; work <= 5 * MS; work += 5 * MS) {
        start();
        uint32_t threads[] = {script.thread, add_thread()},
                 queues[] = {script.queue, add_queue(false)};
        for (int i = 0; i < ROUNDS; i++) {
            script.thread = threads[i % 2];
            script.queue = queues[i % 2];
            KERNEL("a", 10 * MS);
            finish();
            compute(work);
        }
        const struct analysis *a = analyse();
        assert_int_equal(a->path.kernel_ns, 10 * MS * ROUNDS);
        assert_int_equal(a->path.host_ns, work * ROUNDS + WAKE);
    }
}

TEST(one_thread_enqueues_and_another_waits)
{
    start();
    uint32_t feeder = script.thread, waiter = add_thread();
    for (int i = 0; i < ROUNDS; i++) {
        script.thread = feeder;
        uint32_t launch = KERNEL("a", 10 * MS);
        script.thread = waiter;
        wait_for(launch);
    }
    assert_device_bound(10 * MS * ROUNDS);
}

/* One thread computes for 7 ms a round. The other keeps another device busy, and ends first. */
TEST(an_unrelated_thread_wakes_nobody)
{
    start();
    uint32_t threads[] = {script.thread, add_thread()}, queues[] = {script.queue, 0};
    add_device("Other", GPU);
    queues[1] = script.queue;
    int64_t times[] = {0, 0};
    for (int rounds = 0; rounds < ROUNDS;) {
        int which = times[1] < times[0] && rounds < ROUNDS - 1;
        script.thread = threads[which];
        script.queue = queues[which];
        script.now = times[which];
        READ(which ? 3 * MS : MS, .name = which ? "other" : "own");
        times[which] = script.now + (which ? 100 * US : 7 * MS);
        rounds += !which;
    }
    analyse();
    assert_int_equal(row_in("", "own")->critical_ns, ROUNDS * MS);
    assert_int_equal(row_in("", "other")->critical_ns, 0);
}

TEST(a_user_event_passes_on_the_wait_of_the_thread_that_sets_it)
{
    start();
    uint32_t first = KERNEL("first", 10 * MS);
    uint32_t gate = user_event(LATENCY + 10 * MS + WAKE + 3 * MS);
    add_queue(false);
    KERNEL("second", 10 * MS, .gate = &gate);
    wait_for(first);
    compute(3 * MS);
    finish();
    const struct analysis *a = analyse();
    assert_int_equal(a->path.kernel_ns, 20 * MS);
    assert_int_equal(a->path.host_ns, 3 * MS + WAKE);
    assert_int_equal(a->devices.at->idle[IDLE_DEPENDENCY], WAKE + 3 * MS);
    assert_int_equal(row_in("", "second")->latency_ns, LATENCY);
}

TEST(the_time_of_a_command_without_timestamps_is_unknown)
{
    start();
    KERNEL("a", MS);
    KERNEL("untimed", 50 * MS, .state = STATE_UNTIMED);
    KERNEL("b", MS);
    finish();
    compute(7 * MS);
    const struct analysis *a = analyse();
    assert_int_equal(a->devices.at->unknown_ns, 50 * MS);
    assert_int_equal(a->devices.at->idle_ns, LATENCY + WAKE + 7 * MS);
    assert_int_equal(a->path.unknown_ns, 50 * MS);
    assert_int_equal(row_in("", "b")->latency_ns, 0);
    assert_int_equal(row_in("", "b")->first_launch_ns, 0);
}

TEST(the_time_of_a_killed_kernel_is_unknown)
{
    start();
    KERNEL("a", MS);
    command(KERNEL("endless", 9 * SECOND))->state = STATE_UNFINISHED;
    this_process()->ending = ENDED_SUDDENLY;
    script.trace->wall_ns = 5 * SECOND;
    const struct analysis *a = analyse();
    assert_int_equal(a->devices.at->idle_ns, LATENCY);
    assert_int_equal(a->devices.at->unknown_ns, 5 * SECOND - MS - LATENCY);
    assert_int_equal(a->path.host_ns, 0);
}

TEST(the_time_after_recording_stopped_is_unknown)
{
    start();
    KERNEL("a", MS);
    finish();
    this_process()->cut_short = true;
    script.trace->wall_ns = SECOND;
    const struct analysis *a = analyse();
    assert_int_equal(a->devices.at->idle_ns, 0);
    assert_int_equal(a->devices.at->unknown_ns, SECOND - MS);
    assert_null(strstr(a->verdict, "idle"));
}

TEST(work_from_before_a_resume_is_unknown_and_no_first_launch)
{
    start();
    mark(MARK_PAUSE, "", 0);
    compute(300 * MS - 1);
    mark(MARK_RESUME, "", 0);
    compute(20 * MS - 1);
    KERNEL("a", MS, .latency = 80 * MS);
    finish();
    const struct analysis *a = analyse();
    assert_int_equal(a->devices.at->paused_ns, 300 * MS);
    assert_int_equal(a->devices.at->unknown_ns, 100 * MS);
    assert_int_equal(a->devices.at->idle_ns, WAKE);
    assert_int_equal(row_in("", "a")->first_launch_ns, 0);
}

TEST(a_long_wait_for_commands_that_a_program_does_not_record_is_unknown)
{
    start();
    this_process()->wrapped = false;
    KERNEL("a", MS);
    finish();
    KERNEL("a", MS, .latency = 80 * MS);
    finish();
    const struct analysis *a = analyse();
    assert_in_range(a->devices.at->unknown_ns, 79 * MS, 81 * MS);
    assert_in_range(a->devices.at->idle_ns, 0, MS);
    assert_in_range(a->path.unknown_ns, 79 * MS, 81 * MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(polling_an_event_or_a_marker_is_waiting),
        cmocka_unit_test(the_rest_of_a_timeout_is_waiting_too),
        cmocka_unit_test(looking_at_an_event_between_long_work_is_not_waiting),
        cmocka_unit_test(a_host_goes_on_in_a_callback_or_is_woken_by_one),
        cmocka_unit_test(a_callback_that_only_frees_memory_wakes_nobody),
        cmocka_unit_test(threads_that_take_turns_wait_for_each_other),
        cmocka_unit_test(one_thread_enqueues_and_another_waits),
        cmocka_unit_test(an_unrelated_thread_wakes_nobody),
        cmocka_unit_test(a_user_event_passes_on_the_wait_of_the_thread_that_sets_it),
        cmocka_unit_test(the_time_of_a_command_without_timestamps_is_unknown),
        cmocka_unit_test(the_time_of_a_killed_kernel_is_unknown),
        cmocka_unit_test(the_time_after_recording_stopped_is_unknown),
        cmocka_unit_test(work_from_before_a_resume_is_unknown_and_no_first_launch),
        cmocka_unit_test(a_long_wait_for_commands_that_a_program_does_not_record_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
