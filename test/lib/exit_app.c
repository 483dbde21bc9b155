/*
 * Leaves a kernel that has never run to an exit handler, which is older than the driver's static
 * objects. With "overrun", two kernels write past their buffer first. With "confined", it forbids
 * itself new threads before it returns. With "thread", its main thread only ends itself.
 */
#include "test/wrap/filter.h"

#include <oclap.h>

#include <pthread.h>
#include <stdlib.h>

static oclap_context *ctx;
static float value = 1;

static void close_at_exit(void)
{
    oclap_close(ctx);
    printf("%g\n", value);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    atexit(close_at_exit);
    ctx = oclap_open(NULL);
    if (strcmp(mode, "thread") == 0)
        pthread_exit(NULL);
    cl_mem v = oclap_buffer(ctx, sizeof value, &value);
    if (strcmp(mode, "overrun") == 0) {
        const char *source = "kernel void f(global float *v)\n{\n    size_t i = get_global_id(0);\n"
                             "    v[i] *= 1;\n    v[i + 1] = 0;\n}\n";
        oclap_launch(ctx, oclap_kernel(ctx, oclap_build(ctx, source, NULL), "f"), oclap_1d(1), v);
        oclap_apply(ctx, oclap_elementwise(ctx, "g", "float *v", "v[i] *= 1;\nv[i + 1] = 0;", NULL),
                    1, v);
    }
    oclap_apply(ctx, oclap_elementwise(ctx, "twice", "float *v", "v[i] *= 2", NULL), 1, v);
    if (strcmp(mode, "confined") == 0 && !oclap_finish(ctx))
        forbid(SYS_clone, SYS_clone3);
    return oclap_read_with(ctx, OCLAP_HOW(.mode = OCLAP_ASYNC), v, 0, sizeof value, &value) != 0;
}
