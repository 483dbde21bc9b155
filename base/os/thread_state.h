/* What a thread of another process is doing at this moment. For one caller at a time. */
#ifndef BASE_OS_THREAD_STATE_H
#define BASE_OS_THREAD_STATE_H

#include "base/os/thread.h"

enum os_thread_state {
    OS_THREAD_OTHER, /* running, ready to run, gone or not to be seen */
    OS_THREAD_SLEEPING,
    OS_THREAD_IN_IO,
    OS_THREAD_STOPPED,
};

/* Telling I/O from other sleep takes twice as long. */
enum os_thread_state os_thread_state(uint32_t pid, uint32_t tid, bool tell_io);

/* Tells whether it last ran on the caller's processor. */
bool os_thread_shares_processor(uint32_t pid, uint32_t tid);

/* On a processor, and ready but without one. They lag while it is so, and are 0 where unknown. */
struct os_thread_times {
    uint64_t running_ns, queued_ns;
};
struct os_thread_times os_thread_times(uint32_t pid, uint32_t tid);

/* Empty where it cannot be told. */
void os_thread_name_of(uint32_t pid, uint32_t tid, char name[OS_THREAD_NAME_BYTES]);

#endif
