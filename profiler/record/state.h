/* The state of the process's one recording, which every layer reads and session/ sets. */
#ifndef RECORD_STATE_H
#define RECORD_STATE_H

#include <oclap/prof.h>

#include <stdatomic.h>

#define RELAXED(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define SET_RELAXED(variable, value) atomic_store_explicit(&(variable), value, memory_order_relaxed)

struct thread;

enum { PAUSED_ON_REQUEST = 1, PAUSED_FOR_THE_FRAME = 2 };

extern struct session {
    atomic_uint generation;       /* changes with each recording; threads then start afresh */
    atomic_uint first_generation; /* of the live profile, which may outlast files */
    atomic_uint paused;           /* the reasons, as bits */
    atomic_uint frame_block;      /* above 1: only one frame in each block of this many is timed */
    atomic_bool stacks, audit, sources, live;
    atomic_bool wrapped; /* every OpenCL call of the process passes through us */
    atomic_bool wary;    /* we make no system call that a seccomp filter might forbid */
    atomic_uint pid;
    atomic_uint budget_ppm;
    _Atomic uint64_t next_edge_ns; /* where the window of time next opens or closes */
    _Atomic uint64_t frame;

    /* Opens a recording that `oclap run` asked for, which waits until there is something to record.
     */
    void (*open_if_armed)(void);
    /* Pauses or resumes for each edge of the window up to the thread's present time. */
    void (*cross_edges)(struct thread *thread);
    /* Arranges to finish before the exit handlers of the drivers that are loaded by now. */
    void (*precede_drivers_at_exit)(void);
    void (*_Atomic tidy_regions)(void); /* see oclap_hook_tidy_regions */
} session;

/* oclap_prof_listening_ has a bit for the session, and counts the threads that watch regions. */
enum { LISTENING = 1, WATCHER = 2 };

/* True from start to stop, pauses included. Whoever then sees true sees the recording's state. */
static inline bool session_listening(void)
{
    return __builtin_expect(__atomic_load_n(&oclap_prof_listening_, __ATOMIC_ACQUIRE) & LISTENING,
                            0);
}

#endif
