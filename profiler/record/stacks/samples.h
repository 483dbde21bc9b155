/*
 * The stacks of a thread at the ticks of the kernel's clock, kept until it next enters the
 * recorder. A signal handler adds them, and may neither lock nor allocate.
 */
#ifndef RECORD_SAMPLES_H
#define RECORD_SAMPLES_H

#include "base/os/thread_time.h"
#include "profiler/record/stacks/stack.h"

enum { SAMPLE_WORDS = 1 << 17, SAMPLE_KEYS = 1024 };

/* A thread's clocks at one moment. The last three are as the writer has seen it, in all. */
struct reading {
    uint64_t ns;
    struct thread_time time;
    uint64_t awake_ns, sleeping_ns, io_ns, stopped_ns;
};

struct sample {
    struct reading reading;
    uint32_t ticks; /* that it stands for */
    uint32_t stack;
};

struct samples {
    size_t used, taken;            /* words */
    uint32_t ticks;                /* since the last sample */
    uint64_t defined[SAMPLE_KEYS]; /* Python frames that the words or the dictionary have */
    uint64_t words[SAMPLE_WORDS];
};

/* Counts a tick, and tells whether it is one to sample. They thin out as the room fills. */
bool samples_want(struct samples *samples);

void samples_add(struct samples *samples, struct stacks *stacks,
                 const struct os_registers *registers, const struct reading *reading);

/* Takes the oldest, and stores its stack in the dictionary. False once there is none. */
bool samples_take(struct samples *samples, struct stacks *stacks, struct sample *sample);

#endif
