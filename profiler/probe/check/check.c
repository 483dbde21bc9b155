/* The mode of `oclap check`. docs/checking.md says what it finds, and how. */
#include "base/os/thread.h"
#include "profiler/probe/check/guard.h"
#include "profiler/probe/check/inspect.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pid_t owner;
static bool cut_short; /* by an exit from a callback or a signal handler */

static void *finish(void *unused)
{
    snapshots_drain();
    jobs_run();
    zones_verify_all();
    return unused;
}

/* By now a driver in C++ has destroyed this thread's variables, so a new thread calls it. */
static void last_checks(void)
{
    pthread_t thread;
    if (owner != getpid())
        return;
    if ((cut_short = in_callback || probe_is_locked()))
        return;
    sigset_t signals = os_block_signals();
    int error = pthread_create(&thread, NULL, finish, NULL);
    os_restore_signals(&signals);
    if (error)
        finish(NULL);
    else
        pthread_join(thread, NULL);
}

static void last_words(void)
{
    if (owner != getpid())
        return;
    total_add(TOTAL_processes_ended, !cut_short);
    report_totals();
}

/* By the first launch the driver has registered its own exit handlers, so ours runs before them. */
void check_at_exit(void)
{
    static bool registered;
    if (!__atomic_exchange_n(&registered, true, __ATOMIC_RELAXED))
        atexit(last_checks);
}

static void start(void)
{
    finds_non_finite = probe_setting("NAN");
    uploads_keep_poison = probe_setting("REPLAY");
    owner = getpid();
    atexit(last_words);
    report_totals();
}

static void beneath(cl_icd_dispatch *stand_ins)
{
    snapshot_stand_ins(stand_ins);
    guard_stand_ins(stand_ins);
    redirect_stand_ins(stand_ins);
    view_stand_ins(stand_ins);
}

static void above(cl_icd_dispatch *stand_ins)
{
    enqueue_stand_ins(stand_ins);
    wait_stand_ins(stand_ins);
    misuse_stand_ins(stand_ins);
    attempt_stand_ins(stand_ins);
}

static void extension(const char *name)
{
    probe_lock();
    events_unseen |= strstr(name, "clEnqueue") || strstr(name, "CreateCommandQueue") ||
                     strstr(name, "CreateEvent");
    if (!order_unseen && (strstr(name, "Semaphores") || strstr(name, "EnqueueMemcpy") ||
                          strstr(name, "BlockingFree"))) {
        order_unseen = true;
        total_add(TOTAL_extensions_unseen, 1);
    }
    probe_unlock();
}

const struct probe_mode probe_check = {
    .name = "check",
    .wants_parameters = true,
    .takes_snapshots = true,
    .start = start,
    .beneath = beneath,
    .above = above,
    .launch = check_launch,
    .extension = extension,
};
