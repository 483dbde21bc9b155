/* Starts a program through children that `wait` does not see. */
#include "base/os/unseen.h"

#include "base/os/process.h"
#include "base/os/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif

/* Sanitizers take `clone` for a fork, and would reset their state in memory that is still ours. */
#ifdef __GLIBC__
#include <gnu/libc-version.h>
extern __typeof__(clone) __clone;
#define clone __clone
#endif

/* Children run in our memory, or a copy that no fork handler has seen: system calls only. */
#define IN_CHILD __attribute__((no_sanitize("address", "thread", "undefined")))

enum { STACK_BYTES = 32 << 10, MOST_DESCRIPTORS = 1 << 20 };
enum { KEEPERS = 8, KEEPER_MS = 100, LARGE_BYTES = 1 << 20, FUTEX_WAKE = 1 };

struct launch {
    const char *path;
    char *const *arguments;
    long descriptors;
    _Alignas(16) char stacks[2][STACK_BYTES];
};

IN_CHILD static int become(void *argument)
{
    static char *const no_environment[] = {NULL};
    const struct launch *launch = argument;
    syscall(SYS_execve, launch->path, launch->arguments, no_environment);
    unsigned char error = (unsigned char)errno;
    return (int)syscall(SYS_write, 1, &error, 1);
}

/* Gives an errno value or 0. As a child's whole work, it leaves the program an orphan. */
IN_CHILD static int go_between(void *argument)
{
    struct launch *launch = argument;
    unsigned char error = 0;
    int ends[2];
    if (syscall(SYS_close_range, 0u, ~0u, 0)) /* before Linux 5.9 */
        for (long descriptor = 0; descriptor < launch->descriptors; descriptor++)
            syscall(SYS_close, descriptor);
    if (syscall(SYS_pipe2, ends, 0) || clone(become, launch->stacks[1] + STACK_BYTES,
                                             CLONE_VM | CLONE_VFORK | SIGCHLD, launch) < 0)
        return errno;
    syscall(SYS_close, ends[1]);
    syscall(SYS_read, ends[0], &error, 1);
    return error;
}

/* Runs a function in a child that shares our memory. Gives its result, or an errno value. */
static int in_child(int (*function)(void *), void *argument, char *stack)
{
    /* A child that sends no signal is hidden from `wait`. qemu-user has no such children. */
    int pid = clone(function, stack, CLONE_VM | CLONE_VFORK, argument), status = 0;
    if (pid < 0 && errno == EINVAL)
        pid = clone(function, stack, CLONE_VM | CLONE_VFORK | SIGCHLD, argument);
    if (pid < 0)
        return errno;
    syscall(SYS_wait4, pid, &status, __WALL, NULL);
    return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

static int start_as_orphan(struct launch *launch)
{
    /* A subreaper would get the orphan back, so it gives that up for a moment. */
    int adopts = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &adopts);
    if (adopts)
        prctl(PR_SET_CHILD_SUBREAPER, 0);
    int error = in_child(go_between, launch, launch->stacks[0] + STACK_BYTES);
    if (adopts)
        os_adopt_orphans();
    return error;
}

/* Unmaps all large data but what holds the stack and errno. It reads lines "FROM-TO rw-p ...". */
IN_CHILD static void shed_memory(void)
{
    uintptr_t stack = (uintptr_t)__builtin_frame_address(0), own = (uintptr_t)&errno;
    uintptr_t range[2] = {0, 0};
    long maps = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY);
    char block[512];
    for (long got, field = 0; (got = syscall(SYS_read, maps, block, sizeof block)) > 0;)
        for (const char *at = block; at < block + got; at++) {
            uintptr_t from = range[0], size = range[1] - from;
            if (*at == '\n')
                range[0] = range[1] = field = 0;
            else if (field < 2 && *at != '-' && *at != ' ')
                range[field] = 16 * range[field] + (*at <= '9' ? *at - '0' : *at - 'a' + 10);
            else if (field++ == 3 && *at == 'w' && size >= LARGE_BYTES && stack - from >= size &&
                     own - from >= size)
                syscall(SYS_munmap, from, size);
        }
}

IN_CHILD static _Noreturn void be_keeper(struct launch *launch, _Atomic uint32_t *error_plus_1)
{
    syscall(SYS_prctl, PR_SET_NAME, "keeper");
    *error_plus_1 = (uint32_t)go_between(launch) + 1;
    syscall(SYS_futex, error_plus_1, FUTEX_WAKE, 1);
    syscall(SYS_chdir, "/");
    shed_memory();
    syscall(SYS_wait4, -1, NULL, 0, NULL);
    for (;;)
        syscall(SYS_exit, 0);
}

static bool reap(int pid)
{
    return syscall(SYS_wait4, pid, NULL, __WCLONE | WNOHANG, NULL) != 0;
}

/*
 * The first process of a namespace gets every orphan, and exec makes any child one that `wait`
 * sees. So a hidden child stays as the program's parent. It is a copy of this process: if it shared
 * our memory, it would keep that past an exec, and be a way out of a later seccomp filter. Gives -1
 * where there can be no such child.
 */
static int start_under_keeper(struct launch *launch)
{
    static int keepers[KEEPERS];
    int *place = keepers;
    for (int *keeper = keepers; keeper < keepers + KEEPERS; keeper++)
        if (!*keeper || reap(*keeper))
            *(place = keeper) = 0;
    _Atomic uint32_t *error_plus_1 =
        mmap(NULL, sizeof *error_plus_1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (error_plus_1 == MAP_FAILED)
        return -1;
    int pid = (int)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (!pid)
        be_keeper(launch, error_plus_1);
    while (pid > 0 && !*error_plus_1 && !reap(pid))
        os_wait(error_plus_1, 0, KEEPER_MS);
    int error = pid < 0 ? -1 : *error_plus_1 ? (int)*error_plus_1 - 1 : EPERM;
    *place = pid > 0 ? pid : 0;
    munmap((void *)error_plus_1, sizeof *error_plus_1);
    return error;
}

int os_start_unseen(const char *path, char *const arguments[])
{
    struct launch *launch = malloc(sizeof *launch);
    if (!launch)
        return ENOMEM;
    long descriptors = sysconf(_SC_OPEN_MAX);
    launch->path = path;
    launch->arguments = arguments;
    launch->descriptors = descriptors < MOST_DESCRIPTORS ? descriptors : MOST_DESCRIPTORS;

    sigset_t signals = os_block_signals();
    int error = getpid() == 1 ? start_under_keeper(launch) : -1;
    if (error < 0)
        error = start_as_orphan(launch);
    os_restore_signals(&signals);
    free(launch);
    return error;
}

/* What beginning a recording takes, and sampling. The calls change nothing. */
IN_CHILD static int try_calls(void *samples)
{
    static const long for_samples[] = {
#ifdef SYS_clock_gettime /* 32-bit musl has other names */
        SYS_clock_gettime,     SYS_timer_settime,
#endif
        SYS_timer_create,      SYS_timer_delete,    SYS_getrusage,
        SYS_sched_getaffinity, SYS_process_vm_readv};
    for (size_t i = 0; *(bool *)samples && i < sizeof for_samples / sizeof *for_samples; i++)
        syscall(for_samples[i], -1L, 0L, 0L, 0L, 0L, -1L);
    int answer[4];
    syscall(SYS_getpid);
    syscall(SYS_uname, NULL);
    syscall(SYS_madvise, NULL, 0L, MADV_DONTFORK);
    syscall(SYS_prctl, PR_GET_CHILD_SUBREAPER, answer);
    syscall(SYS_prctl, PR_GET_NAME, answer);
    syscall(SYS_shmget, IPC_PRIVATE, 0L, 0);
    syscall(SYS_shmat, -1, NULL, 0);
    syscall(SYS_shmctl, -1, IPC_RMID, NULL);
    syscall(SYS_shmdt, NULL);
    return 0;
}

/* Checked only on x86-64, where glibc does so from 2.34 on. */
static bool threads_start_by_clone3(void)
{
#if defined __GLIBC__ && defined __x86_64__
    return strverscmp(gnu_get_libc_version(), "2.34") >= 0;
#else
    return false;
#endif
}

/* A filter cannot see clone3's flags. Where that starts threads, a process is no greater risk. */
static int start_copy(bool may_have_children)
{
    uint64_t arguments[8] = {CLONE_VFORK};
    long pid = threads_start_by_clone3() ? syscall(SYS_clone3, arguments, sizeof arguments) : -1;
    return (int)(pid < 0 && may_have_children
                     ? syscall(SYS_clone, (long)CLONE_VFORK, 0L, 0L, 0L, 0L)
                     : pid);
}

/*
 * The child is a copy, since before Linux 5.16 SIGSYS also kills all that share its victim's
 * memory. Even waiting for it may be forbidden, so it answers through a page.
 */
bool os_helper_is_forbidden(bool may_have_children, bool samples)
{
    struct trial {
        volatile enum { NOTHING, MAY_WAIT, MAY_ALL } proven;
        _Alignas(16) char stack[STACK_BYTES];
    } *trial = mmap(NULL, sizeof *trial, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (trial == MAP_FAILED)
        return !may_have_children;
    sigset_t signals = os_block_signals();
    int pid = start_copy(may_have_children);
    if (!pid) {
        /* A limit of 1 stops piped core dumps too. */
        syscall(SYS_prlimit64, 0, RLIMIT_CORE, (uint64_t[]){1, 1}, NULL);
        syscall(SYS_wait4, -1, NULL, WNOHANG, NULL);
        trial->proven = MAY_WAIT;
        if (in_child(try_calls, &samples, trial->stack + STACK_BYTES) != EPERM)
            trial->proven = MAY_ALL;
        syscall(SYS_exit_group, 0);
    }
    if (trial->proven != NOTHING)
        syscall(SYS_wait4, pid, NULL, __WALL, NULL);
    bool forbidden = pid < 0 ? !may_have_children : trial->proven != MAY_ALL;
    os_restore_signals(&signals);
    munmap(trial, sizeof *trial);
    return forbidden;
}
