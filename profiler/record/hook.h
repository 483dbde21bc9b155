/* How oclap's own libraries reach the recorder. Private: it changes with any release. */
#ifndef RECORD_HOOK_H
#define RECORD_HOOK_H

#include "profiler/record/opencl.h"

#include <oclap/prof.h>

/*
 * The OpenCL calls for liboclap to make. Ask once the loader has started, that is after any
 * platform call. They record exactly once, whether or not the process is also wrapped. An entry
 * that the loader lacks is NULL.
 */
OCLAP_API const cl_icd_dispatch *oclap_hook_calls(void);

/* Names this thread's next command in the recording. `name` must last until that enqueue. */
OCLAP_API void oclap_hook_name_next(const char *name);

/* Names a buffer or an image in the recording, even in one that starts later. */
OCLAP_API void oclap_hook_name_memory(cl_mem memory, const char *name);

/*
 * Keeps the live profile going, whoever starts and stops, until as many calls with false. After
 * those it lasts until oclap_prof_stop or oclap_hook_end_live. Returns 0 or an errno value.
 */
OCLAP_API int oclap_hook_hold_live(bool hold);

/* Ends the live profile unless somebody holds it or has started it. */
OCLAP_API void oclap_hook_end_live(void);

/* The number of the frame that is under way. */
OCLAP_API uint64_t oclap_hook_frame(void);

struct frame_ender {
    uint32_t thread;  /* its id, if it enqueues commands; else 0 */
    const void *code; /* that called oclap_frame */
};

/* Who ended one of the last 1,024 frames. */
OCLAP_API struct frame_ender oclap_hook_frame_ender(uint64_t frame);

/*
 * Until a call with NULL, tells the watcher of this thread's regions, also with no recording, and
 * counts no call of them. An end, and an adopted region, have no name.
 */
OCLAP_API void oclap_hook_watch_regions(void (*watcher)(const char *name, bool begins));

/* Whether the path of a region is `region`, as oclap_prof_stats takes it, or lies inside it. */
OCLAP_API bool oclap_hook_is_within(const char *path, const char *region);

/*
 * From the next frame on, times one frame in this many, unless somebody has called
 * oclap_prof_start. 0 goes back to timing everything at once, in the middle of a frame.
 */
OCLAP_API void oclap_hook_time_one_frame_in(unsigned frames);

/* Has each thread call `tidy` before its OpenCL calls, to close regions that another has ended. */
OCLAP_API void oclap_hook_tidy_regions(void (*tidy)(void));

enum hook_way {
    HOOK_LAYER = 1,
    HOOK_SHIM_ON_LOADER, /* that has no layers */
    HOOK_SHIM_ON_DRIVER, /* a vendor's library that is also a driver for loaders */
    HOOK_SHIM,           /* on any other, beneath which a layer may lie */
};

/*
 * Puts the recorder in front of all of a process's OpenCL calls. `table` starts with the `entries`
 * functions beneath, and those that the recorder wants to see are replaced in place. They must stay
 * loaded for good. A later table is left as it is, unless the first serves it.
 */
OCLAP_API void oclap_hook_attach(enum hook_way way, cl_icd_dispatch *table, size_t entries);

/* Treats an extension function as if the program had asked a platform for it, and got `real`. */
OCLAP_API void *oclap_hook_extension(const char *name, void *real);

/* The drivers are about to be unloaded: collects what has ended, and never polls again. */
OCLAP_API void oclap_hook_detach(void);

/*
 * Collects, and flushes the queues that still hold recorded commands. Returns true if there are
 * any. For a caller that wants to wait for a program's work and does not know its queues.
 */
OCLAP_API bool oclap_hook_flush(void);

/* Tells whether a layer or the shim has attached. */
OCLAP_API bool oclap_hook_attached(void);

/*
 * `oclap run` starts the recorder in every process by setting OCLAP_OUTPUT to an absolute folder
 * and this variable to a comma-separated list of KEY=INTEGER, with the keys stacks, audit, sources,
 * paused, overhead_ppm, delay_ms, duration_ms, max_bytes, repeat (from 0), rank (absent outside a
 * job) and run (the id in the manifest).
 */
#define HOOK_RUN_VARIABLE "OCLAP_RUN"

#endif
