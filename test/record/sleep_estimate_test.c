/* What a few of the writer's looks say about the absences that none fell into. */
#include "profiler/record/calls/sleep_estimate.h"
#include "test/record/rig.h"

enum { LENGTH_NS = 1000000, LOOK_NS = 5000000 };

/* The estimate for an unseen absence, after one that was seen awake and others asleep. */
static uint64_t after_looks(unsigned count)
{
    struct sleep_history history = {0};
    struct absence_facts facts = {.looked_ns = LOOK_NS};
    uint64_t slept = 0;
    for (unsigned i = 0; i <= count; i++) {
        facts.command++;
        facts.from_ns += LOOK_NS;
        facts.to_ns = facts.from_ns + LENGTH_NS;
        if (i < count)
            *(i ? &facts.asleep_at_ns : &facts.awake_at_ns) = facts.from_ns + 1;
        assert_true(sleep_estimate(&history, &facts, &slept));
    }
    return slept;
}

static void one_look_at_work_counts_among_few_and_not_among_many(void **state)
{
    (void)state;
    assert_in_range(after_looks(10), LENGTH_NS * 0.88, LENGTH_NS * 0.92);
    assert_int_equal(after_looks(50), LENGTH_NS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_look_at_work_counts_among_few_and_not_among_many),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
