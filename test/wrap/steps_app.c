/*
 * A plain OpenCL program that does what its arguments say, and then checks that all launches ran:
 *
 *   steps_app launch=100 finish sleep=30 kill
 */
#include "test/apps/awkward/rig.h"

#include <fcntl.h>

static struct rig rig;
static long launches;

static bool is(const char *step, const char *name)
{
    return strlen(name) == strcspn(step, "=") && strncmp(step, name, strlen(name)) == 0;
}

static void set_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    EQUAL(getrlimit(resource, &limit), 0);
    limit.rlim_cur = value;
    EQUAL(setrlimit(resource, &limit), 0);
}

static void count_interrupt(int number)
{
    (void)number;
    if (write(STDOUT_FILENO, "interrupted\n", 12) != 12)
        _exit(EXIT_FAILURE);
}

static void take(const char *step)
{
    const char *value = step + strcspn(step, "=") + (strchr(step, '=') != NULL);
    const long number = atol(value);
    if (is(step, "launch")) {
        launch(rig.queue, rig.bump, number);
        launches += number;
    } else if (is(step, "launch-badly")) {
        for (long i = 0; i < number; i++)
            EQUAL(clEnqueueNDRangeKernel(rig.queue, rig.bump, 1, NULL, &(size_t){3}, &(size_t){2},
                                         0, NULL, NULL),
                  CL_INVALID_WORK_GROUP_SIZE);
    } else if (is(step, "build-badly")) {
        const char *source = "#error no";
        cl_program program = clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL);
        EQUAL(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
        OK(clReleaseProgram(program));
    } else if (is(step, "flush")) {
        OK(clFlush(rig.queue));
    } else if (is(step, "finish")) {
        OK(clFinish(rig.queue));
    } else if (is(step, "barrier")) {
        OK(clEnqueueBarrierWithWaitList(rig.queue, 0, NULL, NULL));
    } else if (is(step, "map-svm")) {
        void *block = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, 64, 0);
        OK(clEnqueueSVMMap(rig.queue, CL_TRUE, CL_MAP_READ, block, 64, 0, NULL, NULL));
        OK(clEnqueueSVMUnmap(rig.queue, block, 0, NULL, NULL));
        OK(clFinish(rig.queue));
        clSVMFree(rig.context, block);
    } else if (is(step, "sleep")) {
        sleep_ms(number);
    } else if (is(step, "naps")) {
        for (long i = 0; i < number; i++, launches++) {
            launch(rig.queue, rig.bump, 1);
            OK(clFinish(rig.queue));
            usleep(100);
        }
    } else if (is(step, "kill")) {
        raise(SIGKILL);
    } else if (is(step, "abort")) {
        set_limit(RLIMIT_CORE, 0);
        abort();
    } else if (is(step, "exit")) {
        exit((int)number);
    } else if (is(step, "_exit")) {
        _exit((int)number);
    } else if (is(step, "catch-interrupts")) {
        signal(SIGINT, count_interrupt);
    } else if (is(step, "interrupt-group")) {
        EQUAL(kill(0, SIGINT), 0);
    } else if (is(step, "file-limit")) {
        set_limit(RLIMIT_FSIZE, number);
    } else if (is(step, "use-up-descriptors")) {
        set_limit(RLIMIT_NOFILE, 64);
        while (open("/dev/null", O_RDONLY | O_CLOEXEC) >= 0)
            continue;
    } else if (is(step, "free-descriptors")) {
        for (int descriptor = STDERR_FILENO + 1; descriptor < 64; descriptor++)
            close(descriptor);
    } else if (is(step, "shell")) {
        EQUAL(system(value), 0);
    } else {
        CHECK(!"a known step");
    }
}

int main(int argc, char **argv)
{
    rig = open_rig();
    for (int i = 1; i < argc; i++)
        take(argv[i]);
    confirm_and_close(&rig, launches);
    print_truth();
    return 0;
}
