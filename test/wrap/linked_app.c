/* Opens a context of liboclap's, confines itself to few system calls, and uses and closes it. */
#include <oclap.h>

#include "test/wrap/filter.h"

int main(void)
{
    oclap_context *ctx = oclap_open(NULL);
    cl_kernel k = oclap_kernel(ctx, oclap_build(ctx, "kernel void k(global int *n) {}", NULL), "k");
    EQUAL(oclap_finish(ctx), 0);
    forbid_all_else();
    for (int i = 0; i < 100; i++) {
        cl_mem memory = oclap_buffer(ctx, sizeof i, &i);
        oclap_launch(ctx, k, oclap_1d(1), memory);
        EQUAL(oclap_read(ctx, memory, 0, sizeof i, &(int){0}), 0);
        oclap_release(ctx, memory);
    }
    oclap_close(ctx);
    return 0;
}
