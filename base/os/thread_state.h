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

/* Tells whether it last ran on the caller's processor. */
bool os_thread_shares_processor(uint32_t pid, uint32_t tid);

/* For such a thread: how long before the caller got the processor it left it. 0 where unknown. */
uint64_t os_thread_off_for_ns(uint32_t pid, uint32_t tid);

/* On a processor, and ready but without one. They lag while it is so, and are 0 where unknown. */
struct os_thread_times {
    uint64_t running_ns, queued_ns;
    uint64_t turns; /* how often it has been given one */
};
struct os_thread_times os_thread_times(uint32_t pid, uint32_t tid);

struct os_thread_look {
    enum os_thread_state state;
    uint64_t sleeps, preemptions; /* how often it has left a processor so */
    struct os_thread_times times;
};

/* Telling I/O from other sleep takes longer. */
struct os_thread_look os_thread_look(uint32_t pid, uint32_t tid, bool tell_io);

/* Empty where it cannot be told. */
void os_thread_name_of(uint32_t pid, uint32_t tid, char name[OS_THREAD_NAME_BYTES]);

#endif
