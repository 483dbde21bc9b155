/* A limit on a child's answer, as the search sets for a build. */
#include "profiler/workbench/child.h"

#include <setjmp.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

/* Sleeps for the requested milliseconds. */
static json_t *build(void *unused, const json_t *request)
{
    (void)unused;
    child_step(300, "building");
    usleep(1000 * json_integer_value(request));
    return json_object();
}

static bool answers(struct child *child, int ms, double limit, struct child_loss *loss)
{
    child_ask(child, json_integer(ms));
    if (limit)
        child_hurry(child, limit);
    json_t *answer = child_answer(child, loss);
    json_decref(answer);
    return answer;
}

static void a_limit_holds_for_one_answer(void **state)
{
    (void)state;
    static struct child_loss loss;
    struct child *child = child_start(build, NULL);
    assert_true(answers(child, 0, 60, &loss));
    child_hurry(child, 0.001);
    assert_true(answers(child, 100, 0, &loss));
    assert_false(answers(child, 200000, 0.1, &loss));
    assert_int_equal(loss.end, CHILD_HUNG);
    assert_non_null(strstr(loss.text, "after 100 ms, and was stopped"));
    child_stop(child);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_limit_holds_for_one_answer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
