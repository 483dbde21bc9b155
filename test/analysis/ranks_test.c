/* The ranks of a job are compared, and those that died or are missing are named. */
#include "profiler/report/report.h"
#include "test/analysis/script.h"

#include <stdlib.h>

static void be_rank(int rank, const char *host, int64_t ns)
{
    next_process(host, rank);
    begin("solve");
    KERNEL("step", ns);
    finish();
    end();
}

TEST(regions_have_their_least_mean_and_most)
{
    start();
    for (int rank = 0; rank < 4; rank++) {
        add_run(rank, 4, 0);
        be_rank(rank, "here", rank == 2 ? 9 * MS : (rank + 1) * MS);
        if (rank != 1) {
            begin("halo");
            WRITE(MS);
            end();
        }
    }
    const struct analysis *a = analyse();
    assert_memory_equal(&region_at("solve")->rank_exec,
                        (&(struct over_ranks){MS, 4 * MS, 9 * MS, 0, 2}),
                        sizeof(struct over_ranks));
    assert_memory_equal(&region_at("halo")->rank_exec,
                        (&(struct over_ranks){0, 750 * US, MS, 1, 0}), sizeof(struct over_ranks));
    assert_int_equal(region_at("solve")->rank_host.max, LATENCY + 9 * MS + WAKE);
    assert_int_equal(a->straggler, 2);
    assert_int_equal(a->trace->warnings.count, 0);
    assert_null(note("wall clock"));
    /* They share one device, on which their commands overlap. */
    assert_int_equal(a->devices.count, 1);
    assert_int_equal(a->devices.at[0].busy_ns, 10 * MS);
}

TEST(dead_and_missing_ranks_are_named_and_the_others_read)
{
    start();
    add_run(0, 5, 0);
    add_run(1, 5, 128 + 9);
    add_run(3, 5, -1);
    add_run(4, 5, -1);
    be_rank(0, "a", MS);
    be_rank(1, "b", MS);
    be_rank(3, "b", MS);
    this_process()->ending = ENDED_SUDDENLY;
    be_rank(4, "b", MS);
    this_process()->ending = STILL_RUNNING;
    analyse();
    assert_contains(warning("rank-died"), "rank 1 (signal 9), rank 3 (it never reported its end).");
    assert_contains(warning("rank-missing"), ": rank 2.");
    assert_int_equal(region_at("solve")->rank_exec.mean, MS);
    assert_non_null(note("aligned by wall clock"));
}

TEST(a_thousand_ranks_fit_on_a_page)
{
    start();
    for (int rank = 0; rank < 1000; rank++) {
        char host[32];
        snprintf(host, sizeof host, "node%d", rank / 4);
        add_run(rank, 1024, rank % 50 == 7);
        be_rank(rank, host, rank == 617 ? 30 * MS : 10 * MS);
    }
    char *text;
    size_t size, lines = 0;
    FILE *out = open_memstream(&text, &size);
    assert_int_equal(report_text(analyse(), out, TEXT_FULL), 0);
    fclose(out);
    for (const char *at = text; *at; at++)
        lines += *at == '\n';
    assert_in_range(lines, 20, 70);
    assert_contains(text, "The straggler is rank 617 on node154");
    assert_contains(text, "Over 1,000 ranks");
    assert_contains(text, "and 16 more");
    free(text);
}

static void assert_over(const struct over_ranks *over, const int64_t *ns, const bool *recorded,
                        int ranks)
{
    int64_t min = INT64_MAX, max = 0, sum = 0, count = 0;
    for (int rank = 0; rank < ranks; rank++) {
        min = recorded[rank] && ns[rank] < min ? ns[rank] : min;
        max = ns[rank] > max ? ns[rank] : max;
        sum += ns[rank];
        count += recorded[rank];
    }
    assert_true(over->min == min && ns[over->min_rank] == min && recorded[over->min_rank]);
    assert_true(over->max == max && ns[over->max_rank] == max && recorded[over->max_rank]);
    assert_true(2 * llabs(over->mean * count - sum) <= count);
}

TEST(random_jobs_agree_with_sums_by_rank)
{
    enum { RANKS = 7 };
    static const char *const names[] = {"a", "b", "c"}, *const nested[] = {"a", "a/b", "a/b/c"};
    for (uint64_t seed = 1, round = 0; round < 200; round++) {
        int64_t exec[3][RANKS] = {{0}}, host[3][RANKS] = {{0}};
        bool recorded[RANKS] = {0};
        start();
        for (int process = 0; process < 8; process++) {
            int rank = uniform(&seed) * RANKS, depth = process ? uniform(&seed) * 4 : 3;
            if (!recorded[rank])
                add_run(rank, RANKS, 0);
            recorded[rank] = true;
            next_process("here", rank);
            for (int i = 0; i < depth; i++) {
                int64_t ns = 1 + uniform(&seed) * MS;
                host[i][rank] -= script.now;
                begin(names[i]);
                KERNEL("k", ns);
                finish();
                for (int outer = 0; outer <= i; outer++)
                    exec[outer][rank] += ns;
            }
            while (depth--) {
                end();
                host[depth][rank] += script.now;
            }
        }
        analyse();
        for (int i = 0; i < 3; i++) {
            assert_over(&region_at(nested[i])->rank_exec, exec[i], recorded, RANKS);
            assert_over(&region_at(nested[i])->rank_host, host[i], recorded, RANKS);
        }
    }
}

TEST(waiting_for_a_device_that_another_rank_holds_is_not_launching)
{
    start();
    be_rank(0, "here", 20 * MS);
    next_process("here", 1);
    compute(5 * MS);
    KERNEL("step", 30 * MS, .latency = 16 * MS);
    finish();
    const struct analysis *a = analyse();
    assert_int_equal(a->path.kernel_ns, 30 * MS);
    assert_int_equal(a->path.latency_ns, 16 * MS);
    assert_int_equal(a->path.other_processes_ns, LATENCY + 20 * MS - 5 * MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_have_their_least_mean_and_most),
        cmocka_unit_test(dead_and_missing_ranks_are_named_and_the_others_read),
        cmocka_unit_test(waiting_for_a_device_that_another_rank_holds_is_not_launching),
        cmocka_unit_test(a_thousand_ranks_fit_on_a_page),
        cmocka_unit_test(random_jobs_agree_with_sums_by_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
