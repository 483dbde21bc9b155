/*
 * flag_app THREADS LAUNCHES
 *
 * Each of the threads launches that many kernels on one shared queue: first without profiling, then
 * after the program has turned it on, then on a new queue without it and on one with it. Fails
 * where a queue's properties, or the times of an event, are not as the program asked.
 */
#include "profiler/record/opencl.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_THREADS = 16, BATCH = 100 };

static cl_command_queue queue;
static cl_kernel kernel;
static long launches;
static bool profiling;

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "flag_app: wrong %s with profiling %s\n", what, profiling ? "on" : "off");
        exit(1);
    }
}

static void *launch(void *unused)
{
    for (long i = 1; i <= launches; i++) {
        cl_event event;
        cl_ulong end;
        require(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){1}, NULL, 0, NULL,
                                        i % BATCH ? NULL : &event),
                "launch");
        if (i % BATCH)
            continue;
        require(!clWaitForEvents(1, &event), "wait");
        require(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL) ==
                    (profiling ? CL_SUCCESS : CL_PROFILING_INFO_NOT_AVAILABLE),
                "times");
        clReleaseEvent(event);
    }
    return unused;
}

static void launch_on_threads(long count)
{
    pthread_t threads[MAX_THREADS];
    cl_command_queue_properties flags;
    for (long i = 0; i < count; i++)
        require(!pthread_create(&threads[i], NULL, launch, NULL), "thread");
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    require(!clFinish(queue) &&
                !clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL) &&
                flags == (profiling ? CL_QUEUE_PROFILING_ENABLE : 0),
            "properties");
}

int main(int argc, char **argv)
{
    const char *source = "kernel void even() {}";
    long threads = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    cl_platform_id platform;
    cl_device_id device;
    if (threads < 1 || threads > MAX_THREADS || clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 2;
    launches = strtol(argv[2], NULL, 10);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    require(!clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "build");
    kernel = clCreateKernel(program, "even", NULL);

    cl_command_queue_properties before;
    queue = clCreateCommandQueue(context, device, 0, NULL);
    launch_on_threads(threads);
    profiling = true;
    require(!clSetCommandQueueProperty(queue, CL_QUEUE_PROFILING_ENABLE, CL_TRUE, &before) &&
                !before,
            "old properties");
    launch_on_threads(threads);
    clReleaseCommandQueue(queue);

    for (int asked = 0; asked < 2; asked++) {
        profiling = asked;
        queue = clCreateCommandQueue(context, device, asked ? CL_QUEUE_PROFILING_ENABLE : 0, NULL);
        launch_on_threads(threads);
        clReleaseCommandQueue(queue);
    }
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseContext(context);
    return 0;
}
