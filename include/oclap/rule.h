/*
 * Rules: conditions on a program's own profile or data, which it polls to steer itself.
 *
 * A rule gives each frame a value. It starts to hold when the value is above `over`, and stops when
 * the value is down to `under`. Both moments are marked in the recording, as "NAME on" and
 * "NAME off". The context owns the rule, until oclap_release, and receives its errors. One thread
 * at a time may use a rule, and a NULL rule does nothing.
 */
#ifndef OCLAP_RULE_H
#define OCLAP_RULE_H

#include "program.h"

typedef struct oclap_rule oclap_rule;

/* ---- Timing rules ---- */

/*
 * The value is a percentile of the device time, in milliseconds, of the last frames. Frames with
 * no timed command of the context's, or of the rule's region, do not count, and nor does an
 * oclap_frame of another user's, as docs/rules.md tells them apart. A rule is calm while each of
 * the last `frames` timed frames took at most `under`. The live profile leaves out the frames that
 * no rule needs, unless somebody has called oclap_prof_start.
 */
typedef struct oclap_rule_timing_options {
    size_t size;
    const char *name;
    double over, under;  /* under: by default 90% of over */
    const char *region;  /* as for oclap_prof_stats, with those inside it; default: all */
    const char *command; /* only the commands with this name; default: all */
    double percentile;   /* up to 100, by nearest rank; default: 95 */
    size_t frames;       /* how many, up to 10,000; default: 30 */
    size_t every;        /* while calm, time one frame in this many, up to 10,000; default: 1 */
} oclap_rule_timing_options;

/*
 * Makes a rule about the frames from now on, which oclap_frame ends. It starts the live profile,
 * and nobody can stop that until the rule is released. Then oclap_prof_stop or oclap_close ends it.
 */
OCLAP_API oclap_rule *oclap_rule_timing(oclap_context *ctx,
                                        const oclap_rule_timing_options *options);

/* Makes a timing rule forget the frames that have run, so that it judges only what follows. */
OCLAP_API void oclap_rule_restart(oclap_rule *rule);

/* ---- Data rules ---- */

/*
 * The value is the number of hits that a kernel counts in a snapshot of buffers. A kernel of your
 * own runs once for each element, and adds to `*hits` atomically. The output starts as zeros, and T
 * is defined as the type:
 *
 *   kernel void NAME(global const T *now, global const T *before, uint count, float4 parameters,
 *                    global uint *hits, global ANY *output)
 *
 * These are built in. The parameters are low and high, except for "change".
 *
 *   "range"      hits: elements below low or above high
 *   "nan"        hits: elements that are NaN or infinite
 *   "change"     hits: elements that differ from `before` by more than the first parameter
 *   "normalize"  hits as "range"; output: a float each, clamped, with low as 0 and high as 1
 *   "histogram"  hits as "range"; output: 256 cl_uint counts, in equal bins from low to high
 */
typedef struct oclap_rule_data_options {
    size_t size;
    const char *name;    /* default: the kernel's */
    double over, under;  /* under: by default 90% of over */
    const char *kernel;  /* a built-in one, or one in `source` */
    const char *source;  /* OpenCL C */
    oclap_type type;     /* of an element, OCLAP_CHAR to OCLAP_DOUBLE but half; default: float */
    size_t count;        /* elements watched, from the start of each buffer */
    size_t buffers;      /* how many; a snapshot holds them end to end. Default: 1 */
    float parameters[4]; /* for the kernel */
    size_t output_bytes; /* of a kernel of your own */
    bool since_held;     /* `before` is the last snapshot at which the rule held, not the last of
                            all. Either way the first is compared with itself. */
    size_t depth;        /* snapshots that may be waiting or unpolled, up to 1,024; default: 2 */
    cl_device_id device; /* of any platform; the context's own means a second queue. Default:
                            another device, else a sub-device, else a second queue. */
} oclap_rule_data_options;

/* Builds the kernel for the analysis device, and starts a thread that feeds it. */
OCLAP_API oclap_rule *oclap_rule_data(oclap_context *ctx, const oclap_rule_data_options *options);

/*
 * Offers a data rule its next frame: the buffers as they are after the commands now in `queue`
 * (NULL: the default queue). It enqueues a copy of each, and never waits. If `depth` snapshots are
 * outstanding, it skips the frame. Returns the context's status.
 */
OCLAP_API int oclap_rule_watch(oclap_rule *rule, cl_command_queue queue, const cl_mem *buffers);

/* The device that runs a data rule's kernel, borrowed, or NULL for a timing rule. */
OCLAP_API cl_device_id oclap_rule_device(const oclap_rule *rule);

/* ---- Verdicts ---- */

typedef struct oclap_verdict {
    size_t size;      /* set by the caller: sizeof(oclap_verdict), or 0 */
    uint64_t frame;   /* the profile's frame, or which call of oclap_rule_watch, from 0 */
    uint64_t skipped; /* frames that the rule has missed so far, having fallen behind */
    double value;
    bool holds;
    bool changed;       /* it started or stopped holding at this frame */
    const void *output; /* a data rule's, or NULL; valid until the next poll */
} oclap_verdict;

/*
 * Stores the oldest verdict that has not been polled, or returns false if none is ready. It never
 * waits. A timing rule has a verdict for each frame once it has seen `frames` of them.
 */
OCLAP_API bool oclap_rule_poll(oclap_rule *rule, oclap_verdict *verdict);

/*
 * Makes every verdict so far ready to poll. For a data rule it waits for the snapshots; for a
 * timing rule, finish the queues first. Returns how many frames the rule has skipped.
 */
OCLAP_API uint64_t oclap_rule_finish(oclap_rule *rule);

#endif
