/* How the layer starts. Expected values are from cl_loader_layers. */
#include "profiler/record/opencl.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { API_VERSION = 0x4240, NAME = 0x4241, ENTRIES = sizeof(cl_icd_dispatch) / sizeof(void *) };

static cl_int (*get_info)(cl_uint, size_t, void *, size_t *);
static cl_int (*init)(cl_uint, const void *, cl_uint *, const cl_icd_dispatch **, const cl_ulong *);

static struct {
    cl_icd_dispatch known;
    void *newer[8];
} target;

static void *open_own(const char *name)
{
    const char *build = getenv("OCLAP_BUILD");
    char path[4096];
    snprintf(path, sizeof path, "%s/lib/oclap/%s", build ? build : "build", name);
    return dlopen(path, RTLD_NOW);
}

static int open_layer(void **state)
{
    (void)state;
    void *layer = open_own("liboclap-layer.so");
    get_info = layer ? dlsym(layer, "clGetLayerInfo") : NULL;
    init = layer ? dlsym(layer, "clInitLayerWithProperties") : NULL;
    return !get_info || !init;
}

static void queries_check_their_room(void **state)
{
    (void)state;
    cl_uint version = 0;
    size_t size = 0;
    char name[6];
    assert_int_equal(get_info(API_VERSION, 3, &version, NULL), CL_INVALID_VALUE);
    assert_int_equal(get_info(API_VERSION, 4, &version, NULL), CL_SUCCESS);
    assert_int_equal(version, 100);
    assert_int_equal(get_info(NAME, 0, NULL, &size), CL_SUCCESS);
    assert_int_equal(size, sizeof name);
    assert_int_equal(get_info(NAME, size - 1, name, NULL), CL_INVALID_VALUE);
    assert_int_equal(get_info(NAME + 1, size, name, NULL), CL_INVALID_VALUE);
}

static void what_it_cannot_work_with_is_refused(void **state)
{
    (void)state;
    const cl_icd_dispatch *table;
    cl_uint count;
    assert_int_equal(init(20, &target, &count, &table, NULL), CL_INVALID_VALUE);
    assert_int_equal(init(ENTRIES, NULL, &count, &table, NULL), CL_INVALID_VALUE);
    assert_int_equal(init(ENTRIES, &target, NULL, &table, NULL), CL_INVALID_VALUE);
    assert_int_equal(init(ENTRIES, &target, &count, NULL, NULL), CL_INVALID_VALUE);
    assert_int_equal(init(ENTRIES, &target, &count, &table, (cl_ulong[]){0x7777, 1, 0}),
                     CL_INVALID_PROPERTY);
}

static void it_returns_no_more_entries_than_both_sides_know(void **state)
{
    (void)state;
    const cl_icd_dispatch *table;
    cl_uint count;
    assert_int_equal(init(ENTRIES + 8, &target, &count, &table, (cl_ulong[]){0}), CL_SUCCESS);
    assert_int_equal(count, ENTRIES);
    assert_null(table->clFinish); /* there is nothing beneath to call */
    assert_int_equal(init(100, &target, &count, &table, NULL), CL_SUCCESS);
    assert_int_equal(count, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_check_their_room),
        cmocka_unit_test(what_it_cannot_work_with_is_refused),
        cmocka_unit_test(it_returns_no_more_entries_than_both_sides_know),
    };
    return cmocka_run_group_tests(tests, open_layer, NULL);
}
