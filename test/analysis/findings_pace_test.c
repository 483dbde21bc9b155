/* Findings on how the host feeds its device: each fires on its problem, and its remedy pays. */
#include "test/analysis/findings.h"

TEST(a_tidy_program_gets_none)
{
    start_watching();
    compute(200 * MS);
    build(1, 50 * MS);
    build(2, 50 * MS);
    uint32_t in = allocate(MIB), out = allocate(MIB);
    WRITE(100 * US, .memory = out, .bytes = MIB, .hash = 99);
    for (int i = 0; i < FRAMES; i++) {
        WRITE(100 * US, .memory = in, .bytes = MIB, .hash = 100 + i);
        KERNEL("a", 5 * MS, .memory = in, .local = 256, .latency = i ? 0 : 90 * MS);
        KERNEL("b", 10 * US, .memory = out, .writes = true, .global = 1);
        READ(100 * US, .memory = out, .bytes = MIB);
        compute(i == 20 ? 300 * MS : 20 * US);
    }
    release(in);
    release(out);
    none();
}

static void launching_tiny_kernels(bool follows)
{
    start();
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int i = 0; i < (follows ? 1 : 50); i++)
            KERNEL("a", follows ? 50 * US : US, .call_ns = 4 * US);
        finish();
    }
}

TEST(tiny_launches_are_fused)
{
    assert_contains(remedied("tiny-launches", launching_tiny_kernels)->message,
                    "1,960 launches that follow another run for only 1.00 us each");
}

/* The queue holds 100 commands, and an enqueue call waits for room. */
TEST(a_full_queue_is_not_the_cost_of_a_launch)
{
    for (int sampled = 0; sampled < 2; sampled++) {
        start();
        for (int i = 0; i < 2000; i++)
            KERNEL("a", 15 * US, .call_ns = i < 100 ? US / 2 : 15 * US, .sampling = sampled,
                   .state = sampled && i % 2 ? STATE_SKIPPED : STATE_TIMED);
        finish();
        none();
    }
}

TEST(tiny_launches_add_up_over_sizes_timed_or_not)
{
    start();
    for (int i = 0; i < 1001; i++)
        KERNEL(i < 900 ? "varied" : "fixed", US, .global = i < 900 ? MIB + i : MIB, .sampling = 2,
               .call_ns = 5 * US, .state = i % 4 ? STATE_SKIPPED : STATE_TIMED);
    finish();
    const char *message = only("tiny-launches")->message;
    assert_contains(message, "1,000 launches that follow another run for only 1.00 us");
    assert_contains(message, "Most are of varied");
}

static void waiting(bool follows)
{
    start();
    for (int i = 0; i < 1000; i++) {
        KERNEL("a", 50 * US, .writes = true);
        if (!follows)
            finish();
    }
    finish();
}

TEST(waits_between_launches_are_dropped)
{
    assert_int_equal(remedied("wait-after-launch", waiting)->saving_ns, 999 * (WAKE + LATENCY));
}

static bool out_of_order;

static void taking_turns(bool follows)
{
    start();
    add_queue(out_of_order);
    uint32_t last = TRACE_NONE;
    for (int i = 0; i < 1000; i++) {
        script.queue = out_of_order ? 1 : i % 2;
        last = KERNEL("a", 50 * US, .writes = true, .after = follows && i ? &last : NULL);
        if (!follows)
            finish();
    }
    finish();
}

TEST(a_wait_that_orders_two_launches_becomes_an_event)
{
    for (int i = 0; i < 2; i++) {
        out_of_order = i;
        assert_contains(remedied("wait-after-launch", taking_turns)->remedy,
                        "event in the next one's wait list");
    }
}

TEST(a_wait_that_anything_else_relies_on_stays)
{
    enum {
        TWO_CONTEXTS,
        TWO_AT_ONCE,
        TWO_THREADS,
        UPLOAD_IN_FLIGHT,
        DOWNLOAD_ELSEWHERE,
        HOST_MEMORY,
        UNKNOWN_POINTER,
        SVM_FREED,
        HAZARDS
    };
    for (int hazard = 0; hazard < HAZARDS; hazard++) {
        start();
        add_thread();
        if (hazard == TWO_CONTEXTS) {
            script.context = script.trace->contexts.count;
            *TRACE_ADD(script.trace, script.trace->contexts) = (struct trace_context){0, 0};
        }
        add_queue(hazard == TWO_AT_ONCE);
        script.trace->memories.at[0].kind =
            hazard == HOST_MEMORY ? MEMORY_USM_SHARED : MEMORY_BUFFER;
        for (int i = 0; i < 1000; i++) {
            uint32_t memory = 0, download = TRACE_NONE;
            script.thread = hazard == TWO_THREADS ? i % 2 : 0;
            script.queue = 0;
            if (hazard == DOWNLOAD_ELSEWHERE && i % 3 == 0)
                download = RUN(.op = OP_READ_BUFFER, .ns = US);
            script.queue = hazard == TWO_CONTEXTS ? i % 2 : 1;
            if (hazard == UPLOAD_IN_FLIGHT && i % 3 == 0)
                WRITE(US);
            if (hazard == TWO_AT_ONCE)
                KERNEL("b", 50 * US);
            if (hazard == SVM_FREED) {
                memory = allocate(MIB);
                script.trace->memories.at[memory].kind = MEMORY_SVM;
            }
            KERNEL("a", 50 * US, .memory = memory, .writes = true,
                   .unknown = hazard == UNKNOWN_POINTER,
                   .after = download == TRACE_NONE ? NULL : &download);
            finish();
            if (memory)
                release(memory);
        }
        none_of("wait-after-launch");
    }
}

static void transferring(bool follows)
{
    start();
    for (int round = 0; round < FRAMES; round++) {
        for (int i = 0; i < 16; i++)
            WRITE(2 * US, .offset = 64 * i, .bytes = 64, .blocking = !follows);
        KERNEL("a", 100 * US, .writes = true);
        for (int i = 0; i < 16; i++)
            RUN(.op = OP_READ_BUFFER, .ns = 2 * US, .offset = 64 * i, .bytes = 64,
                .blocking = !follows || i == 15);
    }
}

static void transferring_and_unmapping(bool follows)
{
    transferring(follows);
    RUN(.op = OP_UNMAP, .ns = US, .call_ns = 80 * US);
    finish();
}

TEST(transfers_need_not_block)
{
    /* One slow call says nothing about the calls that will no longer block. */
    remedied("blocking-transfer", transferring_and_unmapping);
    assert_contains(remedied("blocking-transfer", transferring)->message,
                    "1,240 transfers of 64 B");
}

TEST(a_transfer_that_orders_a_queue_or_gives_a_size_blocks)
{
    start();
    add_queue(false);
    for (int i = 0; i < 200; i++) {
        script.queue = 0;
        WRITE(2 * US, .bytes = 64, .blocking = true);
        script.queue = 1;
        KERNEL("a", 30 * US);
        READ(2 * US, .bytes = 64);
    }
    none_of("blocking-transfer");
    start();
    for (int i = 0; i < 200; i++) {
        KERNEL("a", 30 * US, .writes = true);
        READ(2 * US, .bytes = 4);
        READ(2 * US, .bytes = 100 + i % 7);
    }
    none_of("blocking-transfer");
}

static int64_t device_ns;
static uint64_t device_type = GPU;

static void streaming(bool follows)
{
    start();
    add_device("Streamer", device_type);
    uint32_t kernels = script.queue, transfers = follows ? add_queue(false) : kernels;
    uint32_t sets[] = {allocate(MIB), allocate(MIB)}, done[] = {TRACE_NONE, TRACE_NONE};
    for (int i = 0; i < FRAMES; i++) {
        int set = follows && i % 2;
        script.queue = transfers;
        uint32_t uploaded =
            WRITE(device_ns, .memory = sets[set], .after = i > 1 ? &done[set] : NULL);
        script.queue = kernels;
        done[set] = KERNEL("a", 3 * MS, .memory = sets[set], .after = &uploaded);
    }
    finish();
}

TEST(transfers_overlap_with_kernels)
{
    for (device_ns = 2 * MS; device_ns <= 8 * MS; device_ns *= 4)
        remedied("serial-transfers", streaming);
    device_type = CPU;
    streaming(false);
    none();
    device_type = GPU;
}

TEST(loading_before_the_first_kernel_cannot_overlap)
{
    start();
    WRITE(50 * MS);
    for (int i = 0; i < FRAMES; i++) {
        KERNEL("a", 3 * MS);
        READ(US);
    }
    none();
}

TEST(a_faster_kernel_saves_nothing_while_the_host_sets_the_pace)
{
    start();
    for (int i = 0; i < FRAMES; i++) {
        KERNEL("a", 4 * MS, .global = 512, .local = 256);
        compute(5 * MS);
    }
    finish();
    none_of("small-launch");
}

TEST(the_host_costs_nothing_while_a_device_has_a_backlog)
{
    start();
    add_device("Second", GPU);
    script.queue = 0;
    KERNEL("long", 400 * MS);
    script.queue = 1;
    for (int i = 0; i < 1000; i++) {
        build(1, 10 * US);
        release(allocate(MIB));
        KERNEL("a", 2 * US, .latency = 100 * US);
        finish();
        compute(200 * US);
    }
    script.queue = 0;
    finish();
    none();
}

TEST(findings_are_ranked_by_their_saving)
{
    start_watching();
    for (int i = 0; i < FRAMES; i++) {
        build(1, 9 * MS);
        compute(4 * MS);
        WRITE(100 * US, .bytes = MIB, .hash = 1);
        KERNEL("a", MS);
        finish();
    }
    const struct analysis *a = analyse();
    assert_int_equal(a->findings.count, 3);
    assert_string_equal(a->findings.at[0].id, "repeated-build");
    assert_string_equal(a->findings.at[1].id, "starved-device");
    assert_string_equal(a->findings.at[2].id, "repeated-upload");
}

static void finishing_before_reading(bool follows)
{
    start();
    for (int i = 0; i < 200; i++) {
        KERNEL("a", 30 * US, .writes = true);
        if (!follows)
            finish();
        READ(US);
    }
}

static void timing_uploads(bool follows)
{
    start();
    for (int i = 0; i < 200; i++) {
        WRITE(2 * US, .bytes = 64, .blocking = !follows);
        if (!follows)
            finish();
        KERNEL("a", 30 * US, .writes = true);
        READ(US);
    }
}

TEST(waits_beside_blocking_transfers_go_too)
{
    remedied("wait-after-launch", finishing_before_reading);
    assert_contains(remedied("blocking-transfer", timing_uploads)->remedy, "leave out the wait");
}

TEST(the_read_that_ends_a_loop_and_set_up_go_on_blocking)
{
    for (int uploads_in_loop = 0; uploads_in_loop < 2; uploads_in_loop++) {
        start();
        called_from("app.c:main@1");
        WRITE(2 * US, .bytes = 4096, .blocking = true);
        for (int i = 0; i < 200; i++) {
            called_from("app.c:main@2");
            if (uploads_in_loop)
                WRITE(2 * US, .bytes = 1, .blocking = true);
            called_from("app.c:main@3");
            KERNEL("a", 30 * US, .writes = true);
            called_from("app.c:main@4");
            READ(2 * US, .bytes = 1);
            called_from("app.c:main@5");
            if (i % 8 == 7)
                READ(2 * US, .bytes = 4096);
        }
        analyse();
        if (!uploads_in_loop) {
            assert_null(finding("blocking-transfer"));
            continue;
        }
        assert_contains(finding("blocking-transfer")->message, "200 transfers of 1 B");
        assert_contains(finding("blocking-transfer")->remedy, "those uploads. Give");
    }
}

TEST(a_remedy_names_each_line_to_change)
{
    start();
    for (int i = 0; i < 200; i++) {
        called_from("app.c:main@1");
        WRITE(2 * US, .bytes = 64, .blocking = true);
        called_from("app.c:main@2");
        WRITE(US, .bytes = 32, .blocking = true);
        const char *stacks[] = {"app.c:main@3 app.c:clear@10", "app.c:main@4 app.c:clear@10",
                                "app.c:main@5", "step.c:step@6"};
        for (int j = 0; j < 4; j++) {
            called_from(stacks[j]);
            KERNEL("a", 30 * US, .writes = true);
            finish();
        }
        called_from("app.c:main@7");
        READ(US);
    }
    analyse();
    assert_int_equal(finding("blocking-transfer")->source.line, 1);
    assert_contains(finding("blocking-transfer")->remedy, "Do the same at line 2.");
    assert_int_equal(finding("wait-after-launch")->source.line, 10);
    assert_contains(finding("wait-after-launch")->remedy, "Do the same at line 5 and step.c:6.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tidy_program_gets_none),
        cmocka_unit_test(tiny_launches_are_fused),
        cmocka_unit_test(a_full_queue_is_not_the_cost_of_a_launch),
        cmocka_unit_test(tiny_launches_add_up_over_sizes_timed_or_not),
        cmocka_unit_test(waits_between_launches_are_dropped),
        cmocka_unit_test(a_wait_that_orders_two_launches_becomes_an_event),
        cmocka_unit_test(a_wait_that_anything_else_relies_on_stays),
        cmocka_unit_test(transfers_need_not_block),
        cmocka_unit_test(a_transfer_that_orders_a_queue_or_gives_a_size_blocks),
        cmocka_unit_test(transfers_overlap_with_kernels),
        cmocka_unit_test(loading_before_the_first_kernel_cannot_overlap),
        cmocka_unit_test(a_faster_kernel_saves_nothing_while_the_host_sets_the_pace),
        cmocka_unit_test(the_host_costs_nothing_while_a_device_has_a_backlog),
        cmocka_unit_test(findings_are_ranked_by_their_saving),
        cmocka_unit_test(waits_beside_blocking_transfers_go_too),
        cmocka_unit_test(the_read_that_ends_a_loop_and_set_up_go_on_blocking),
        cmocka_unit_test(a_remedy_names_each_line_to_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
