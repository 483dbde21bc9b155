/* Drivers that the recorder must treat differently. */
#ifndef RECORD_QUIRKS_H
#define RECORD_QUIRKS_H

#include <stdbool.h>
#include <string.h>

/* Oclgrind is not thread-safe, so only the application's threads may touch its events. */
static inline bool quirk_single_threaded(const char *platform)
{
    return strcmp(platform, "Oclgrind") == 0;
}

/* These answer timestamp queries on any queue, and a program may have come to rely on that. */
static inline bool quirk_always_profiles(const char *platform, const char *driver_version)
{
    return strcmp(platform, "Oclgrind") == 0 ||
           (strcmp(platform, "rusticl") == 0 && strncmp(driver_version, "22.", 3) == 0);
}

/*
 * NVIDIA's profiling flag slows every launch, also one without an event. It is switched in a few
 * nanoseconds, and each command goes by the flag as it was when it was enqueued.
 */
static inline bool quirk_charges_for_the_flag(const char *platform)
{
    return strcmp(platform, "NVIDIA CUDA") == 0;
}

/* rusticl holds an event's lock while its command runs, and any question needs that lock. */
static inline bool quirk_blocks_questions(const char *platform)
{
    return strcmp(platform, "rusticl") == 0;
}

/* Before Mesa 24.1.1 it also runs the event's callbacks under that lock, once each. */
static inline bool quirk_locks_in_callbacks(const char *platform, const char *driver_version)
{
    return quirk_blocks_questions(platform) && strverscmp(driver_version, "24.1.1") < 0;
}

/*
 * An event on a barrier costs work on Intel's GPUs. On NVIDIA it costs as much as any other event,
 * and its timestamps are all 0.
 */
static inline bool quirk_charges_for_barrier_events(const char *platform)
{
    return strcmp(platform, "NVIDIA CUDA") == 0 ||
           (strncmp(platform, "Intel(R) OpenCL", 15) == 0 && strstr(platform, "Graphics"));
}

/* PoCL's event for a command buffer has the times of a marker after the buffer's commands. */
static inline bool quirk_mistimes_command_buffers(const char *platform)
{
    return strcmp(platform, "Portable Computing Language") == 0;
}

#endif
