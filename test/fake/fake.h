/*
 * A fake OpenCL driver, for what real ones will not do on demand. It starts in a millisecond.
 *
 * A script calls `use_fake` (test/tap.sh), and a C test calls use_fake() before any OpenCL call.
 *
 * Transfers move their bytes at once. Kernels do nothing, unless the whole body is `*n += 1;`,
 * `*n *= 1;` or `atomic_add(n, 1);`, with any number: that is done once a launch. Each command then
 * takes its scripted time in real time, after its wait list and, on an in-order queue, the command
 * before it. A build fails where the source contains "#error". The driver aborts, saying why, on a
 * handle that is stale or of the wrong kind, and on a call that it lacks (images, most rectangles,
 * sub-devices). Extensions' commands are markers, and a program's IL is its source.
 *
 * FAKE_PLATFORMS     Platforms and their devices: "gpu,cpu;;accelerator" is three platforms, the
 *                    second with no device. They are named "Fake platform 0", "Fake gpu 0.0",
 *                    "Fake cpu 0.1" and so on. The default is "gpu".
 * FAKE_NAME          Another name for the platforms, to bring on the recorder's quirks.
 * FAKE_DRIVER        Another version for the driver than "1.0", likewise.
 * FAKE_LIKE          Behaves as a real driver does, or as its source says that it does:
 *                      intel   Intel's GPUs. An SVM map or unmap starts when it is queued, and ends
 *                              when its times are first asked for. The 96 compute units are EUs.
 *                      intel-cpu  A program that only its kernels hold tells nothing of its build.
 *                      clvk    The kernels from one flush to the next end together, and all have
 *                              the start and the end of that batch.
 *                      nvidia  Parameters are described only under -cl-kernel-arg-info, under which
 *                              a source that contains "(void)" does not build.
 * FAKE_SUSPENDED     Nanoseconds by which starts and ends are ahead of the other two timestamps,
 *                    as on ROCm after a suspend.
 * FAKE_VERSION       "1.2" or "3.0" (the default). Under 1.2, a later call aborts.
 * FAKE_SCRIPT        NAME=OUTCOME,... The first NAME that matches, as a glob, applies. Names are
 *                    kernels' and read, write, copy, fill, map, unmap, migrate, marker, barrier.
 *                    OUTCOME/OUTCOME/... are used in rotation. The default is "*=1000".
 *                      NUMBER       runs for that many nanoseconds
 *                      zero         all four timestamps are 0, as for NVIDIA's barriers
 *                      constant     they are 0, 1, 2, 3, as on rusticl
 *                      backwards    it ends before it starts
 *                      unavailable  timestamp queries fail
 *                      fail         it ends in CL_OUT_OF_RESOURCES, as do those that wait for it
 *                      never        it never ends
 *                    A command is submitted FAKE_QUEUED_NS after it is queued, and starts
 *                    FAKE_SUBMITTED_NS later at the earliest.
 * FAKE_LATENCY_NS    Nanoseconds more between a command's submission and its earliest start.
 * FAKE_ALLOCATE_NS   Nanoseconds, under a second, for which clCreateBuffer sleeps.
 * FAKE_CLOCK_OFFSET  Nanoseconds by which the first device's clock is ahead of CLOCK_MONOTONIC.
 *                    Each further device is another 1,000 seconds ahead.
 * FAKE_EVENT_NS      Nanoseconds that an enqueue call computes for, if it is asked for an event.
 * FAKE_CLOCK_DRIFT   Parts per million that the devices' clocks gain; may be negative.
 * FAKE_FAIL          "7" fails the 7th call with CL_OUT_OF_HOST_MEMORY, "clFinish:2" the second
 *                    clFinish, and "7+" every call from the 7th on. Releases never fail.
 * FAKE_REUSE         If set, a new object gets the handle of the last one of its kind to go, as on
 *                    real drivers. A stale handle then goes unnoticed.
 * FAKE_STATS         A file that holds `struct fake_state` as JSON, however the process ends:
 *                    {"calls": 31, "failed": "clFinish", "waits": 2, "profiled": 0,
 *                    "switched_off": 0, "polled": 0, "barrier_events": 0, "references": 0,
 *                    "context": 0, "queue": 0, "memory": 0, "program": 0, "kernel": 0, "event": 0}
 *
 * Allocations fail under LD_PRELOAD=$build/test/fake/libnomemory.so; see nomemory/nomemory.c.
 */
#ifndef FAKE_FAKE_H
#define FAKE_FAKE_H

#include <CL/cl.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { FAKE_QUEUED_NS = 2000, FAKE_SUBMITTED_NS = 3000 };

enum fake_kind {
    FAKE_CONTEXT,
    FAKE_QUEUE,
    FAKE_MEMORY,
    FAKE_PROGRAM,
    FAKE_KERNEL,
    FAKE_EVENT,
    FAKE_PLATFORM,
    FAKE_DEVICE
};

struct fake_state {
    long calls;               /* so far, of those that can fail */
    long fail_at;             /* writable: the value of `calls` that fails, or 0 */
    bool keep_failing;        /* writable: so do all calls after it */
    const char *failed;       /* the last call that was made to fail, or NULL */
    long waits;               /* calls of clFlush, clFinish and clWaitForEvents */
    long profiled;            /* commands enqueued while their queue had profiling on */
    long switched_off;        /* times that a queue's profiling was turned off */
    long polled;              /* commands whose status was asked for before they ended */
    long barrier_events;      /* barriers that were given an event */
    long references;          /* created or retained, and not released */
    long held[FAKE_PLATFORM]; /* the same for each kind */
};

static inline void use_fake(void)
{
    const char *build = getenv("OCLAP_BUILD");
    char vendors[4096];
    snprintf(vendors, sizeof vendors, "%s/test/fake/vendors", build ? build : "build");
    setenv("OCL_ICD_VENDORS", vendors, 1);
    setenv("OCL_ICD_PLATFORM_SORT", "none", 1);
    unsetenv("OCLAP_DEVICE");
}

/* The driver's own state. Other threads must be out of the driver while it is used. */
static inline struct fake_state *fake_state(void)
{
    cl_platform_id platform = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    return clGetExtensionFunctionAddressForPlatform(platform, "fake_state");
}

#endif
