/*
 * Records itself, and takes the steps launch=N, shell=COMMAND, nap=MS, wait= for all its children,
 * hold=MIB of memory, confine= to what the bare program needs, and die= without exit handlers.
 * Prints why recording stopped.
 */
#include "test/wrap/filter.h"

#include <oclap/prof.h>
#include <sys/mman.h>

/* Small pages take a while to free, as a real driver's memory does. */
static void hold(size_t bytes)
{
    char *memory = mmap(NULL, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    memset(memory, 1, bytes);
}

int main(int argc, char **argv)
{
    struct rig rig = open_rig();
    cl_command_queue queue = make_queue(&rig, CL_QUEUE_PROFILING_ENABLE);
    EQUAL(oclap_prof_start(NULL), 0);
    for (int i = 1; i < argc; i++) {
        const char *value = strchr(argv[i], '=') + 1;
        if (argv[i][0] == 's')
            EQUAL(system(value), 0);
        else if (argv[i][0] == 'n')
            sleep_ms(atol(value));
        else if (argv[i][0] == 'c')
            forbid_all_else();
        else if (argv[i][0] == 'w')
            EQUAL(wait(NULL), -1);
        else if (argv[i][0] == 'h')
            hold((size_t)atol(value) << 20);
        else if (argv[i][0] == 'd')
            _exit(0);
        for (long left = argv[i][0] == 'l' ? atol(value) : 0; left; left--) {
            cl_event event;
            launch_after(queue, rig.bump, 0, NULL, &event);
            oclap_track(event, "bump");
            OK(clReleaseEvent(event));
        }
        OK(clFinish(queue));
    }
    if (oclap_prof_stop())
        puts(oclap_prof_error());
    OK(clReleaseCommandQueue(queue));
    close_rig(&rig);
    return 0;
}
