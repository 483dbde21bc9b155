/* The collector's thread must know when it is the last, with no system call but futex. */
#include "base/os/thread.h"
#include "test/record/rig.h"

static uint32_t main_id, other_id;
static bool main_lives;

static void *look_at_main(void *unused)
{
    other_id = os_thread_id();
    main_lives = os_thread_lives(main_id);
    return unused;
}

static void a_thread_lives_until_it_has_ended(void **state)
{
    (void)state;
    pthread_t thread;
    main_id = os_thread_id();
    pthread_create(&thread, NULL, look_at_main, NULL);
    pthread_join(thread, NULL);
    assert_true(main_lives);
    assert_false(os_thread_lives(other_id));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_thread_lives_until_it_has_ended)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
