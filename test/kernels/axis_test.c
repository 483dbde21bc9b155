/* Reductions along an axis, dot products and places, against plain loops in doubles. */
#include "support.h"

/* Few distinct values, so that ties abound, and NaNs where they are asked for. */
static void check_floats(oclap_reduction reduction, oclap_axis axis, bool nans)
{
    size_t results = axis.outer * axis.inner, count = results * axis.length;
    bool index = reduction >= OCLAP_ARGMIN;
    double sign = reduction == OCLAP_MIN || reduction == OCLAP_ARGMIN ? -1 : 1;
    float *in = random_floats(count);
    for (size_t i = 0; reduction != OCLAP_SUM && i < count; i++)
        in[i] = nans && random_bits() % 3 == 0 ? NAN : roundf(in[i] * (float)axis.length / 4);
    cl_mem from = upload(count * sizeof *in, in), to = upload(results * (index ? 8 : 4), NULL);
    assert_ok(oclap_reduce_along(ctx, NULL, reduction, OCLAP_FLOAT, &axis, from, to));
    void *got = download(to);
    for (size_t r = 0; r < results; r++) {
        const float *line = in + r / axis.inner * axis.length * axis.inner + r % axis.inner;
        double sum = 0, size = 0;
        size_t place = 0;
        for (size_t p = 0; p < axis.length; p++) {
            double value = line[p * axis.inner], best = line[place * axis.inner];
            sum += value, size += fabs(value);
            if (isnan(value) != isnan(best) ? !isnan(value) != axis.keep_nans
                                            : sign * value > sign * best)
                place = p;
        }
        double wanted = reduction == OCLAP_SUM ? sum
                        : index                ? (double)place
                                               : line[place * axis.inner];
        double result = index ? (double)((cl_ulong *)got)[r] : ((float *)got)[r];
        if (!(fabs(result - wanted) <= (reduction == OCLAP_SUM ? 1e-6 * size : 0)) &&
            !(isnan(result) && isnan(wanted)))
            fail_msg("reduction %d of %zu x %zu x %zu: result %zu is %g, not %g", reduction,
                     axis.outer, axis.length, axis.inner, r, result, wanted);
    }
    oclap_release(ctx, from);
    free(in), free(got);
}

/* Each side is 1 or spread over the powers of two, and together they stay within a budget. */
static oclap_axis random_axis(void)
{
    for (;;) {
        size_t sides[3];
        for (int i = 0; i < 3; i++)
            sides[i] = random_bits() % 3 ? 1 + random_bits() % (2u << random_bits() % 18) : 1;
        if (sides[0] * sides[1] * sides[2] <= (small ? 3000u : 300000u))
            return (oclap_axis){.outer = sides[0], .length = sides[1], .inner = sides[2]};
    }
}

static void sums_and_places_on_random_shapes(void **state)
{
    (void)state;
    for (int round = 0; round < (small ? 8 : 60); round++) {
        check_floats(OCLAP_SUM, random_axis(), false);
        check_floats(OCLAP_ARGMAX, random_axis(), round % 2);
    }
    check_floats(OCLAP_SUM, (oclap_axis){.outer = 2, .inner = 3}, false);
    check_floats(OCLAP_ARGMAX,
                 (oclap_axis){.outer = 1, .length = small ? 40000 : 3000017, .inner = 1}, true);
}

static void nans_are_passed_over_or_kept(void **state)
{
    (void)state;
    for (int round = 0; round < (all ? 16 : 4); round++) {
        oclap_axis axis = random_axis();
        axis.keep_nans = !all || round & 4;
        check_floats(all ? OCLAP_MIN + round % 4 : OCLAP_MIN, axis, true);
    }
}

static void integer_sums_wrap_or_widen(void **state)
{
    (void)state;
    cl_mem in = upload(4, (cl_char[]){-128, -128, -1, 100}), out = upload(16, NULL);
    oclap_axis axis = {.outer = 2, .length = 2, .inner = 1, .widen = true};
    assert_ok(oclap_reduce_along(ctx, NULL, OCLAP_SUM, OCLAP_CHAR, &axis, in, out));
    cl_long *got = download(out);
    assert_true(got[0] == -256 && got[1] == 99);
    free(got);
}

/* The first row holds only the type's greatest value. The rows start at every alignment. */
static void the_first_place_of_the_least_integer(void **state)
{
    (void)state;
    enum { ROWS = 5, WIDTH = 301 };
    cl_short values[ROWS][WIDTH];
    for (size_t row = 0; row < ROWS; row++)
        for (size_t i = 0; i < WIDTH; i++)
            values[row][i] = (cl_short)(row && i >= 75 * row ? -7 : CL_SHRT_MAX);
    cl_mem out = upload(ROWS * sizeof(cl_ulong), NULL);
    assert_ok(oclap_reduce_along(ctx, NULL, OCLAP_ARGMIN, OCLAP_SHORT,
                                 &(oclap_axis){.outer = ROWS, .length = WIDTH, .inner = 1},
                                 upload(sizeof values, values), out));
    cl_ulong *got = download(out);
    assert_memory_equal(got, ((cl_ulong[]){0, 75, 150, 225, 300}), ROWS * sizeof *got);
    free(got);
}

static void dot_products(void **state)
{
    (void)state;
    static const size_t counts[] = {0, 1, 1009, 20011, 1000003};
    for (size_t c = 0; c < LENGTH(counts) - small; c++) {
        float *a = random_floats(counts[c]), *b = random_floats(counts[c]);
        double sum = 0, size = 0;
        for (size_t i = 0; i < counts[c]; i++)
            sum += (double)a[i] * b[i], size += fabs((double)a[i] * b[i]);
        cl_mem out = upload(sizeof(float), NULL);
        assert_ok(oclap_dot(ctx, NULL, OCLAP_FLOAT, counts[c], upload(counts[c] * sizeof *a, a),
                            upload(counts[c] * sizeof *b, b), out));
        float *got = download(out);
        assert_true(fabs(*got - sum) <= 1e-6 * size);
        free(a), free(b), free(got);
    }
}

static void mistakes_are_refused(void **state)
{
    (void)state;
    cl_mem four = upload(16, NULL), one = upload(4, NULL);
    assert_refused(oclap_reduce(ctx, OCLAP_ARGMIN, OCLAP_FLOAT, 4, four, one),
                   CL_INVALID_BUFFER_SIZE, "buffer out has 4 bytes, but needs 8");
    assert_refused(oclap_reduce(ctx, OCLAP_ARGMIN, OCLAP_FLOAT, 0, four, four), CL_INVALID_VALUE,
                   "no elements");
    assert_refused(oclap_dot(ctx, NULL, OCLAP_FLOAT, 4, four, one, one), CL_INVALID_BUFFER_SIZE,
                   "buffer b");
    oclap_axis axis = {.outer = 2, .length = 2, .inner = 1};
    assert_refused(oclap_reduce_along(ctx, NULL, OCLAP_SUM, OCLAP_FLOAT, &axis, four, four),
                   CL_MEM_COPY_OVERLAP, "out overlaps in");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_and_places_on_random_shapes),
        cmocka_unit_test(nans_are_passed_over_or_kept),
        cmocka_unit_test(integer_sums_wrap_or_widen),
        cmocka_unit_test(the_first_place_of_the_least_integer),
        cmocka_unit_test(dot_products),
        cmocka_unit_test(mistakes_are_refused),
    };
    return run_cases(argc, argv, tests, LENGTH(tests));
}
