/* Threads and futexes on Linux. */
#include "base/os/thread.h"

#include <errno.h>
#include <limits.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { FUTEX_WAIT = 0, FUTEX_WAKE = 1, FUTEX_TRYLOCK_PI_PRIVATE = 128 | 8 };
#define FUTEX_OWNER_DIED (1u << 30)
#define FUTEX_WAITERS (1u << 31)

sigset_t os_block_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

void os_restore_signals(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

bool os_thread_start(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    sigset_t before = os_block_signals();
    bool started = pthread_create(&thread, NULL, work, argument) == 0;
    os_restore_signals(&before);
    if (started)
        pthread_detach(thread);
    return started;
}

/* The C library knows it, and Linux makes the number of the thread's clock from it. */
uint32_t os_thread_id(void)
{
    clockid_t clock = 0;
    pthread_getcpuclockid(pthread_self(), &clock);
    return (uint32_t)~clock >> 3;
}

void os_thread_name(char name[OS_THREAD_NAME_BYTES])
{
    name[0] = '\0';
    prctl(PR_GET_NAME, name);
}

void os_thread_rename(const char *name)
{
    prctl(PR_SET_NAME, name);
}

void os_wake_on_time(void)
{
    prctl(PR_SET_TIMERSLACK, 1L);
}

bool os_is_main_thread(void)
{
    return os_thread_id() == (uint32_t)getpid();
}

/* Tries a lock that names the thread as its owner, which the kernel then looks for. */
bool os_thread_lives(uint32_t tid)
{
    return syscall(SYS_futex, &tid, FUTEX_TRYLOCK_PI_PRIVATE, 0, NULL) && errno == EAGAIN;
}

/* The word passes for a robust lock that the bearer is taking, and that somebody waits for. */
static struct {
    void *list;
    long offset;
    void *_Atomic pending;
} locks = {&locks, 0, NULL};
static _Atomic uint32_t bearer;

void os_bear_death_mark(void)
{
    bearer = os_thread_id();
    syscall(SYS_set_robust_list, &locks, sizeof locks);
}

void os_mark_at_death(_Atomic uint32_t *word)
{
    if (word)
        *word = bearer | FUTEX_WAITERS;
    locks.pending = word;
}

bool os_has_died(uint32_t word)
{
    return word & FUTEX_OWNER_DIED;
}

void os_wait_ns(_Atomic uint32_t *word, uint32_t seen, uint64_t ns)
{
    int saved = errno;
    long timeout[2] = {(long)(ns / 1000000000), (long)(ns % 1000000000)}; /* whatever time_t is */
    syscall(SYS_futex, word, FUTEX_WAIT, seen, timeout);
    errno = saved;
}

void os_wait(_Atomic uint32_t *word, uint32_t seen, unsigned ms)
{
    os_wait_ns(word, seen, ms * UINT64_C(1000000));
}

uint32_t os_ring(_Atomic uint32_t *word)
{
    int saved = errno;
    uint32_t now = ++*word;
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
    errno = saved;
    return now;
}
