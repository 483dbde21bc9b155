/* What the tuner reads from a program's words, and the tuned folder's reader. */
#include "profiler/workbench/tune/tune.h"

#include "base/folder.h"
#include "profiler/workbench/store.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

/* What starts with a hyphen is build options. */
static bool is_opaque(const char *text)
{
    char *words = text_with_options(*text == '-' ? "" : text, *text == '-' ? text : "");
    bool opaque = text_is_opaque(words, "k");
    free(words);
    return opaque;
}

static void ways_round_the_macros_are_noticed(void **state)
{
    (void)state;
    static const char *const opaque[] = {
        "asm(\"mov.u32 %0, %%tid.x;\" : \"=r\"(x));",
        "__asm__ (\"\");",
        "x = __builtin_amdgcn_workitem_id_x();",
        "x = _Z12get_local_idj(0);",
        "volatile global int *flag;",
        "#undef get_global_id",
        "#  undef /* all */ atomic_add",
        "#define get_local_id(d) 0",
        "#if defined (barrier)",
        "-Dget_group_id=mine",
        "-w -D get_group_id=mine",
        "-Dwork_group_size=64",
        "-D \"arm_mode=1\"",
        "#ifdef atomic_sums",
        "#ifndef k",
        "#define atomic_add(p, v) atomic_add(p, v)",
        "// an old Macintosh's line\r__syncthreads();",
        "x = __builtin_ptx_read_tid_x();",
        "x = sizeof __func__;",
        "(atomic_inc)(p);",
        "atomic\\\n_inc(p);",
        "void k(volatile int *p) {}",
        "void g() { asm(); } void f() { g(); } void k() { f(); }",
        "void spin() { asm(); }\n#define CAT(a, b) a##b\nvoid k() { CAT(sp, in)(); }",
        "#define NAME k\nvoid NAME() { asm(); }",
        "void f() {\n#define V volatile\n} void k() { V int x; }",
        "#define BEGIN {\nvoid k() BEGIN if (1) { asm(); } }",
    };
    static const char *const plain[] = {
        "x = get_global_id(0); // asm, volatile", "/* #undef barrier */ char *s = \"asm\";",
        "#define N get_global_size(0)",           "int chasm = f(work_group_size) * 2;",
        "-DWIDTH=4 -cl-mad-enable -I barrier",    "#define ADD atomic_add",
    };
    assert_false(is_opaque("void g() { asm(); }\n#define CAT(a, b) a##b\n"
                           "kernel void f(volatile int *p) { g(); } kernel void k() {}"));
    for (size_t i = 0; i < sizeof opaque / sizeof *opaque; i++)
        if (!is_opaque(opaque[i]))
            fail_msg("not noticed: %s", opaque[i]);
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++)
        if (is_opaque(plain[i]))
            fail_msg("suspected: %s", plain[i]);
}

static bool mixes(const char *body, const char *integers)
{
    char *text =
        formatted("typedef float real;\n#define SCALED(v) ((v) * .1f)\n#define WIDE n\n"
                  "typedef struct { int tag; double mass; } body;\n"
                  "int rounded(int m) { return m * 1e-1f; }\n"
                  "int twice(int m) { return 2 * m; }\n"
                  "int width(void) { return get_global_size(0); }\n"
                  "kernel void other(global float *a, int n) { float i = *a / n; }\n"
                  "kernel void k(global real *a, global body *b, global int *c, T t, int n)\n"
                  "{\n    int i = get_global_id(0), j = 0;\n%s\n}\n",
                  body);
    char *words = text_with_options(text, "-D T=float4 -DHALF=0.5");
    bool mixed = text_mixes_reals(words, "k", integers);
    free(words), free(text);
    return mixed;
}

static void integers_are_followed_to_floating_point_arithmetic(void **state)
{
    (void)state;
    static const char *const mixed[] = {
        "a[i] += n * 0.1f;",
        "a[i] /= n;",
        "*a *= n;",
        "c[i] = (float)n / c[i];",
        "c[i] = exp(convert_float(n));",
        "t = t * n;",
        "c[i] = n * HALF + c[i];",
        "c[i] = b[i].mass * n;",
        "c[i] = SCALED(n);",
        "a[i] /= WIDE;",
        "c[i] = rounded(n);",
        "int side = 2 * n + 1, area = side * side; a[i] /= area;",
        "j = twice(n); real x, y; y = j;",
        "for (int r = -n; r <= n; r++) a[i] += r * a[r];",
        "for (int r = 0; r < n; r++) j++; a[i] /= j;",
        "while (j < n) a[i] *= ++j;",
        "if (c[i] * 0.3 > n) return;",
        "c[(int)(n * M_PI_F)] = 1;",
        "vstore4(vload4(i, a) / n, i, a);",
        "#if 1\n a[i] =\n#else\n a[i] +=\n#endif\n n;",
    };
    static const char *const apart[] = {
        "if (i < n && a[i] > 0.5f) a[i * n + 1] *= 2.f;",
        "for (int r = 0; r < n; r++) a[i] += t.x * a[r * n + i];",
        "real s = 0; for (int r = 0; r < n; r++) s += a[r]; a[i] = s / 3;",
        "global real *row = a + i * n; row[j] = 1.5f;",
        "float4 v = vload4(i * n, a);",
        "int row = i / n; a[i] = row * 0.5f;",
        "c[i] = n * 0xe + twice(n) * sizeof(float); a[i] = c[n] * 0.1f;",
    };
    for (size_t i = 0; i < sizeof mixed / sizeof *mixed; i++)
        if (!mixes(mixed[i], "n"))
            fail_msg("not noticed: %s", mixed[i]);
    for (size_t i = 0; i < sizeof apart / sizeof *apart; i++)
        if (mixes(apart[i], "n"))
            fail_msg("suspected: %s", apart[i]);
    assert_true(mixes("a[i] = i * 3.f / width();", "get_global_size"));
    assert_false(mixes("a[i + width()] = 1;", "get_global_size"));
    assert_true(mixes("for (int r = 0; r < 9; r++) a[i] += exp(-r * 0.1f);", ""));
    assert_false(mixes("for (int r = 0; r < 9; r++) a[i] += a[r] * 0.1f;", ""));
    assert_false(text_has_reals("float unused(void) { return 1; } kernel void k() {}", "k"));
    assert_true(text_has_reals("kernel void NAME(global half *p) { vstore_half(.5, 0, p); }", "k"));
}

static const char source[] = "kernel void other(global int *a) { for (;;) a[0]++; }\r\n"
                             "kernel void k(global int *a, /* b */\r\n"
                             "              global int *const __restrict b)\r\n"
                             "{\r\n"
                             "\tfor (int i = 0; i < 4; i++)\r\n"
                             "\t\tfor (int j = 0; j < 4; j++)\r\n"
                             "\t\t\ta[i] *= b[j] * a[get_global_id(0)];\r\n"
                             "\r\n\r\n\r\n\r\n\r\n\r\n\r\n"
                             "\tif (*b) for (;;) ++*a; }";

static void the_patch_applies_and_edits_only_its_kernel(void **state)
{
    (void)state;
    struct capture_argument arguments[2] = {{.kind = ARGUMENT_BUFFER, .name = "a", .type = "int*"},
                                            {.kind = ARGUMENT_BUFFER, .name = "b", .type = "int*"}};
    struct capture capture = {.path = "k",
                              .kernel = "k",
                              .units = &(struct capture_unit){.source = source},
                              .arguments = arguments,
                              .argument_count = 2,
                              .memory = &(struct capture_memory){0}};
    struct trait traits[] = {{.apart = true}, {.apart = true, .aligned = true}};
    struct subject subject = {.capture = &capture,
                              .traits = traits,
                              .text = (char *)source,
                              .launches = {2, {0}, {{8, 8}, {8, 8}, {1, 1}}, {{0}}},
                              .independent = true,
                              .won = true,
                              .recipe = {.restricts = true,
                                         .aligns = true,
                                         .unroll = 4,
                                         .options = "",
                                         .layout = {{1, 0, 2}, {8, 1, 1}, {1, 1, 1}}}};
    FILE *file = fopen("k.cl", "w");
    fputs(source, file);
    fclose(file);
    advise(&subject, ".");
    int status = system("patch -s --binary -F0 k.cl k.patch");
    if (WEXITSTATUS(status) == 127)
        skip();
    assert_int_equal(status, 0);
    char *patched = read_text(AT_FDCWD, "k.cl");
    assert_string_equal(
        patched,
        "kernel void other(global int *a) { for (;;) a[0]++; }\r\n"
        "kernel void k(global int *restrict a, /* b */\r\n"
        "              global int *const __restrict __attribute__((align_value(16))) b)\r\n"
        "{\r\n"
        "\tfor (int i = 0; i < 4; i++)\r\n"
        "\t\t#pragma unroll 4\r\n"
        "\t\tfor (int j = 0; j < 4; j++)\r\n"
        "\t\t\ta[i] *= b[j] * a[get_global_id(1)];\r\n"
        "\r\n\r\n\r\n\r\n\r\n\r\n\r\n"
        "\tif (*b) _Pragma(\"unroll 4\") for (;;) ++*a; }");
    free(patched);
}

static void write_folder(void)
{
    struct form form = {"k",
                        7,
                        "a device",
                        "",
                        "1.0",
                        "k.cl",
                        "kernel void k() {}",
                        "",
                        {1, {0}, {{8, 9}, {1, 1}, {1, 1}}, {{0}}},
                        &(struct rule){RULE_EQUALS, 2, {1, 255}},
                        1,
                        {{1, 0, 2}, {4, 1, 1}, {2, 1, 1}}};
    assert_int_equal(tuned_write(".", &(struct tuned){&form, 1}), 0);
}

static void assert_refused(const char *part)
{
    struct tuned tuned;
    struct tuned_error error;
    assert_false(tuned_read(".", &tuned, &error));
    if (!strstr(error.text, part))
        fail_msg("'%s' is not in: %s", part, error.text);
}

static void any_changed_or_lost_byte_of_a_folder_is_refused(void **state)
{
    (void)state;
    write_folder();
    const char *names[] = {TUNED_FILE, "k.cl"};
    for (int i = 0; i < 2; i++) {
        char *whole = read_text(AT_FDCWD, names[i]);
        int file = open(names[i], O_WRONLY);
        for (size_t at = 0, size = strlen(whole); at < size; at++) {
            assert_int_equal(pwrite(file, &(char){whole[at] ^ 1}, 1, at), 1);
            assert_refused("damaged");
            assert_int_equal(ftruncate(file, at), 0);
            assert_refused("damaged");
            assert_int_equal(pwrite(file, whole, size, 0), size);
        }
        close(file);
        free(whole);
    }
    struct tuned tuned;
    struct tuned_error error;
    assert_true(tuned_read(".", &tuned, &error));
    assert_string_equal(tuned.forms->device, "a device");
    assert_memory_equal(tuned.forms->rules->bytes, "\x01\xff", 2);
    assert_int_equal(tuned.forms->launches.global[0].most, 9);
    tuned_free(&tuned);
}

static void what_others_can_write_is_refused(void **state)
{
    (void)state;
    mode_t mask = umask(0);
    write_folder();
    umask(mask);
    const char *names[] = {".", TUNED_FILE, "k.cl"};
    for (int i = 0; i < 6; i++) {
        struct stat about;
        stat(names[i / 2], &about);
        assert_int_equal(about.st_mode & 022, 0);
        chmod(names[i / 2], about.st_mode | (i % 2 ? 020 : 002));
        assert_refused("others can write");
        chmod(names[i / 2], about.st_mode);
    }
    FILE *file = fopen(TUNED_FILE, "w");
    fputs("oclap-tuned 2\n", file);
    fclose(file);
    assert_refused("upgrade oclap");
}

int main(void)
{
    char folder[] = "/tmp/oclap-test-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ways_round_the_macros_are_noticed),
        cmocka_unit_test(integers_are_followed_to_floating_point_arithmetic),
        cmocka_unit_test(the_patch_applies_and_edits_only_its_kernel),
        cmocka_unit_test(any_changed_or_lost_byte_of_a_folder_is_refused),
        cmocka_unit_test(what_others_can_write_is_refused),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    folder_remove(folder);
    return failed;
}
