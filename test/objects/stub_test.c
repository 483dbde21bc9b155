/* The stubs behind the shim's lazy references, which are written for each processor. */
#include "base/os/stub.h"

#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

typedef uint64_t weigher(char, uint64_t, int, long, int, long, int, long, uint64_t, int, int);

static size_t asked, last_asked;

static uint64_t weigh(char a, uint64_t b, int c, long d, int e, long f, int g, long h, uint64_t i,
                      int j, int k)
{
    char text[64];
    snprintf(text, sizeof text, "%d%d%ld%d%ld%d%ld%d%d", a, c, d, e, f, g, h, j, k);
    assert_string_equal(text, "123456789");
    return b + i;
}

/* Spoils the argument registers, and with a double needs an aligned stack. */
static void *choose(size_t index)
{
    char text[64];
    snprintf(text, sizeof text, "%d%d%d%d%d%d %.0f", 0, 0, 0, 0, 0, 0, 7.0);
    assert_string_equal(text, "000000 7");
    asked++, last_asked = index;
    return (void *)weigh;
}

static void each_asks_once_and_passes_all_arguments_on(void **state)
{
    (void)state;
    for (size_t turn = 0; turn < 2 * OS_STUBS; turn++) {
        weigher *stub = (weigher *)os_stub(turn % OS_STUBS, choose);
        if (!stub)
            skip();
        for (int call = 0; stub && call < 2; call++)
            assert_true(stub(1, 1ULL << 40, 2, 3, 4, 5, 6, 7, turn, 8, 9) == (1ULL << 40) + turn);
        assert_int_equal(asked, turn + 1);
        assert_int_equal(last_asked, turn % OS_STUBS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_asks_once_and_passes_all_arguments_on)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
