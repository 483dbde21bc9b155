/*
 * Lets open contexts finish their work when the process exits. Drivers compile a kernel when it is
 * first run, and crash if their compiler's static objects are gone by then, as they are when a
 * static destructor calls oclap_close.
 */
#include "base/os/before_exit.h"
#include "base/os/thread.h"
#include "lib/internal.h"

#include <limits.h>

enum { PATIENCE_MS = 10000, STEP_MS = 10 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map contexts;
static _Atomic size_t count;
static _Thread_local bool exiting;

/* Moves on by one at a time. */
enum { WORKING, EXITING, FINISHED };
static _Atomic uint32_t stage, has_finisher;
static _Atomic bool waits_at_exit;

static void *finish_all_at_exit(void *unused)
{
    os_thread_rename("oclap-exit");
    os_ring(&has_finisher);
    while (stage == WORKING)
        os_wait(&stage, WORKING, UINT_MAX);
    pthread_mutex_lock(&lock);
    for (size_t i = 0; waits_at_exit && i < contexts.capacity; i++) {
        oclap_context *ctx = POINTER(contexts.slots[i].key);
        if (contexts.slots[i].value && !waits_for_a_signal(ctx))
            oclap_finish(ctx);
    }
    pthread_mutex_unlock(&lock);
    os_ring(&stage);
    while (waits_at_exit) /* to end takes system calls too */
        os_wait(&stage, FINISHED, UINT_MAX);
    return unused;
}

/* Another thread waits, because exit() may come from a signal handler, or amid endless work. */
static void before_exit(void *unused)
{
    (void)unused;
    exiting = true;
    if (count == 0 || !waits_at_exit || !has_finisher || forked_from_opencl())
        return;
    os_ring(&stage);
    for (int waited = 0; stage != FINISHED && waited < PATIENCE_MS; waited += STEP_MS)
        os_wait(&stage, EXITING, STEP_MS);
}

/* After pthread_exit on the main thread, a process lasts as long as any other thread. */
static void dismiss_finisher(void *unused)
{
    (void)unused;
    waits_at_exit = false;
    os_ring(&stage);
}

__attribute__((constructor)) static void watch_for_exit(void)
{
    pthread_key_t key;
    waits_at_exit = os_is_main_thread() && !pthread_key_create(&key, dismiss_finisher) &&
                    !pthread_setspecific(key, &stage);
    os_before_exit(before_exit);
}

void finish_at_exit(oclap_context *ctx, bool wanted)
{
    pthread_mutex_lock(&lock);
    /* From here on, a program may forbid itself the system calls that a thread starts with. */
    if (wanted && waits_at_exit && !has_finisher && os_thread_start(finish_all_at_exit, NULL))
        while (!has_finisher)
            os_wait(&has_finisher, 0, STEP_MS);
    map_put(&contexts, KEY(ctx), wanted);
    count = contexts.count;
    if (!contexts.count)
        map_free(&contexts);
    pthread_mutex_unlock(&lock);
}

static void *close_context(void *ctx)
{
    oclap_close(ctx);
    return NULL;
}

/* Each of Oclgrind's calls uses a thread-local object, which exit() destroys first of all. */
bool closed_elsewhere(oclap_context *ctx)
{
    pthread_t thread;
    return exiting && ctx->oclgrind && !pthread_create(&thread, NULL, close_context, ctx) &&
           !pthread_join(thread, NULL);
}
