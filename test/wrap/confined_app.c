/*
 * confined_app HOW sets up OpenCL, confines itself, and only then launches 20,000 times, from a
 * thread that has made no call so far as well. HOW is threads, files, links, all, user,
 * root, memory, user-first, filter-first or reaper.
 *
 * confined_app exec COMMAND... runs a command under a filter like a container's. That of
 * exec-unshared forbids shared memory too; exec-no-clone, -wait, -uname, -getpid and -timer, those
 * calls; and exec-threads-only, other children than threads, as a browser's sandbox does.
 */
#include "test/wrap/filter.h"

#include <errno.h>
#include <sched.h>

#ifndef SYS_open
#define SYS_open SYS_openat
#define SYS_readlink SYS_readlinkat
#endif
#ifndef SYS_shmget
#define SYS_shmget SYS_ipc
#define SYS_shmctl SYS_ipc
#endif

enum { NOBODY = 65534, CLONE3 = 435 };

static struct rig rig;
static atomic_int confined, done;

/* Leaves 4 MiB more than the process has now. */
static void limit_memory(void)
{
    char text[64] = "";
    FILE *sizes = fopen("/proc/self/statm", "r");
    CHECK(sizes && fgets(text, sizeof text, sizes) && !fclose(sizes));
    rlim_t bytes = strtoul(text, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE) + (4 << 20);
    EQUAL(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}), 0);
}

/* The flags of clone3 cannot be read, so the C library is made to fall back on clone. */
static void allow_only_threads(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CLONE3, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, CLONE_THREAD, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    install(rules, LENGTH(rules));
}

static void work(void)
{
    for (int i = 0; i < 500; i++) {
        launch(rig.queue, rig.bump, 20);
        OK(clFinish(rig.queue));
        if (i == 250)
            sleep_ms(250); /* long enough for the recorder to have gone to sleep */
    }
}

static void *work_later(void *unused)
{
    free(malloc(1)); /* a thread's first allocation reserves its arena */
    done = 1;
    CHECK(becomes_set(&confined));
    OK(clReleaseMemObject(clCreateBuffer(rig.context, 0, 64, NULL, NULL)));
    work();
    return unused;
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    pthread_t thread;
    if (strcmp(how, "user-first") == 0)
        require(!setuid(NOBODY), "the right to change the user");
    if (strcmp(how, "filter-first") == 0) {
        forbid(SYS_execve, SYS_socket);
        forbid(SYS_shmget, SYS_shmctl);
    }
    if (strcmp(how, "exec-unshared") == 0)
        forbid(SYS_shmat, SYS_shmctl);
    if (strcmp(how, "exec-no-clone") == 0)
        forbid(SYS_clone, SYS_clone);
    if (strcmp(how, "exec-no-wait") == 0)
        forbid(SYS_wait4, SYS_waitid);
    if (strcmp(how, "exec-no-uname") == 0)
        forbid(SYS_uname, SYS_uname);
    if (strcmp(how, "exec-no-getpid") == 0)
        forbid(SYS_getpid, SYS_getpid);
    if (strcmp(how, "exec-no-timer") == 0)
        forbid(SYS_timer_create, SYS_timer_settime);
    if (strcmp(how, "exec-threads-only") == 0)
        allow_only_threads();
    if (strncmp(how, "exec", 4) == 0) {
        forbid(SYS_reboot, SYS_swapoff);
        return execvp(argv[2], argv + 2);
    }
    if (strcmp(how, "reaper") == 0)
        EQUAL(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    rig = open_rig();
    EQUAL(waitpid(-1, NULL, WNOHANG | __WALL), -1);
    EQUAL(pthread_create(&thread, NULL, work_later, NULL), 0);
    CHECK(becomes_set(&done));
    if (strcmp(how, "threads") == 0)
        forbid(SYS_clone, CLONE3);
    else if (strcmp(how, "files") == 0)
        forbid(SYS_open, SYS_openat);
    else if (strcmp(how, "links") == 0)
        forbid(SYS_readlink, SYS_readlinkat);
    else if (strcmp(how, "all") == 0)
        forbid_all_else();
    else if (strcmp(how, "user") == 0)
        require(!setuid(NOBODY), "the right to change the user");
    else if (strcmp(how, "root") == 0)
        require(!chroot("empty") && !chdir("/"), "the right to change the root");
    else if (strcmp(how, "memory") == 0)
        limit_memory();
    confined = 1;
    OK(clReleaseMemObject(clCreateBuffer(rig.context, 0, 64, NULL, NULL)));
    work();
    EQUAL(pthread_join(thread, NULL), 0);
    confirm_and_close(&rig, 20000);
    print_truth();
    return 0;
}
