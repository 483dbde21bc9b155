/* /proc says which kernel function a thread waits in. It may hide that. */
#include "base/os/thread_state.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_BYTES = 4096, PROCESSOR_FIELD = 39, KEPT_THREADS = 31 };

enum fact { STATUS, STAT, WCHAN, SCHEDSTAT, SCHED, COMM, FACTS };

/* Opening a file costs more than reading it, so those of a few threads stay open. */
static const char *read_text(uint32_t pid, uint32_t tid, enum fact fact, char text[TEXT_BYTES])
{
    static const char *const names[FACTS] = {"status",    "stat",  "wchan",
                                             "schedstat", "sched", "comm"};
    static struct kept {
        uint32_t tid;
        int file;
    } all[KEPT_THREADS][FACTS];
    struct kept *kept = &all[tid % KEPT_THREADS][fact];
    ssize_t got = kept->tid == tid ? pread(kept->file, text, TEXT_BYTES - 1, 0) : -1;
    if (got < 0) {
        if (kept->tid)
            close(kept->file);
        snprintf(text, TEXT_BYTES, "/proc/%u/task/%u/%s", pid, tid, names[fact]);
        kept->file = open(text, O_RDONLY | O_CLOEXEC);
        kept->tid = kept->file < 0 ? 0 : tid;
        got = kept->tid ? read(kept->file, text, TEXT_BYTES - 1) : 0;
    }
    text[got > 0 ? got : 0] = '\0';
    return text;
}

static enum os_thread_state state_from(int state, uint32_t pid, uint32_t tid, bool tell_io)
{
    static const char *const sleeps[] = {"nanosleep", "futex", "sigsuspend", "sigtimedwait",
                                         "pause"};
    char text[TEXT_BYTES];
    if (state == 'T' || state == 't')
        return OS_THREAD_STOPPED;
    if (!tell_io && (state == 'S' || state == 'D'))
        return OS_THREAD_SLEEPING;
    if (state != 'S')
        return state == 'D' ? OS_THREAD_IN_IO : OS_THREAD_OTHER;
    read_text(pid, tid, WCHAN, text);
    for (size_t i = 0; i < sizeof sleeps / sizeof *sleeps; i++)
        if (strstr(text, sleeps[i]))
            return OS_THREAD_SLEEPING;
    return strcmp(text, "do_wait") == 0 ? OS_THREAD_SLEEPING /* for a child */
           : strlen(text) > 1           ? OS_THREAD_IN_IO
                                        : OS_THREAD_OTHER;
}

/* Empty where there is no such line. */
static const char *after(const char *text, const char *start)
{
    const char *found = strstr(text, start);
    return found ? found + strlen(start) : "";
}

/* By its processor's clock. 0 where the kernel does not tell. */
static double last_ran_ms(uint32_t pid, uint32_t tid)
{
    char text[TEXT_BYTES];
    return strtod(after(after(read_text(pid, tid, SCHED, text), "\nse.exec_start"), ":"), NULL);
}

uint64_t os_thread_off_for_ns(uint32_t pid, uint32_t tid)
{
    double own = last_ran_ms(os_thread_id(), os_thread_id()), other = last_ran_ms(pid, tid);
    return other > 0 && own > other ? (uint64_t)((own - other) * 1e6) : 0;
}

struct os_thread_look os_thread_look(uint32_t pid, uint32_t tid, bool tell_io)
{
    char text[TEXT_BYTES];
    read_text(pid, tid, STATUS, text);
    struct os_thread_look look = {
        .state = state_from(*after(text, "\nState:\t"), pid, tid, tell_io),
        .sleeps = strtoull(after(text, "\nvoluntary_ctxt_switches:"), NULL, 10),
        .preemptions = strtoull(after(text, "\nnonvoluntary_ctxt_switches:"), NULL, 10)};
    look.times = os_thread_times(pid, tid);
    return look;
}

bool os_thread_shares_processor(uint32_t pid, uint32_t tid)
{
    char text[TEXT_BYTES];
    const char *at = strrchr(read_text(pid, tid, STAT, text), ')');
    for (int field = 2; at && field < PROCESSOR_FIELD; field++)
        at = strchr(at + 1, ' ');
    return at && strtol(at, NULL, 10) == sched_getcpu();
}

struct os_thread_times os_thread_times(uint32_t pid, uint32_t tid)
{
    char text[TEXT_BYTES], *rest;
    uint64_t running = strtoull(read_text(pid, tid, SCHEDSTAT, text), &rest, 10);
    uint64_t queued = strtoull(rest, &rest, 10);
    return (struct os_thread_times){running, queued, strtoull(rest, NULL, 10)};
}

void os_thread_name_of(uint32_t pid, uint32_t tid, char name[OS_THREAD_NAME_BYTES])
{
    char text[TEXT_BYTES];
    read_text(pid, tid, COMM, text);
    snprintf(name, OS_THREAD_NAME_BYTES, "%.*s", (int)strcspn(text, "\n"), text);
}
