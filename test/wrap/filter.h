/* Seccomp filters that arrive by a raw system call, which no look at a program's imports shows. */
#ifndef TEST_WRAP_FILTER_H
#define TEST_WRAP_FILTER_H

#include "test/apps/awkward/rig.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* For every thread of the process, ours included. */
static inline void install(struct sock_filter *rules, size_t count)
{
    require(!syscall(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
                !syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                         &(struct sock_fprog){count, rules}),
            "seccomp");
}

/* Dies of the listed calls, or of all others. */
static inline void filter(bool allow, size_t count, const unsigned *calls)
{
    struct sock_filter rules[32] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    for (size_t i = 0; i < count; i++)
        rules[1 + i] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i], count - i, 0);
    rules[1 + count + allow] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    rules[1 + count + !allow] =
        (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
    install(rules, count + 3);
}

static inline void forbid(unsigned one, unsigned other)
{
    filter(false, 2, (unsigned[]){one, other});
}

/* What the bare program needs to allocate, sleep, print and end. */
static inline void forbid_all_else(void)
{
#ifdef __LP64__
    const unsigned calls[] = {SYS_futex,
                              SYS_brk,
                              SYS_mmap,
                              SYS_mprotect,
                              SYS_munmap,
                              SYS_madvise,
                              SYS_clock_nanosleep,
                              SYS_write,
                              SYS_exit,
                              SYS_exit_group,
                              SYS_rt_sigprocmask,
                              SYS_newfstatat,
                              SYS_fstat};
    filter(true, LENGTH(calls), calls);
#else
    require(false, "64-bit system calls");
#endif
}

#endif
