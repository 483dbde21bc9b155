/* What a context's timing rules need to tell its frames from those of the process's other users. */
#include "base/os/thread.h"
#include "lib/internal.h"

#include <errno.h>

enum { FRAMES = 1024 };

struct activity {
    uint64_t frames[FRAMES]; /* at n % FRAMES: n + 1, if the context enqueued in frame n */
    struct map threads;      /* those that have enqueued */
};

uint32_t this_thread(void)
{
    static _Thread_local uint32_t id;
    return id ? id : (id = os_thread_id());
}

int activity_watch(oclap_context *ctx)
{
    struct activity *made = calloc(1, sizeof *made), *none = NULL;
    if (!made)
        return ENOMEM;
    if (!atomic_compare_exchange_strong(&ctx->activity, &none, made))
        free(made);
    return 0;
}

void activity_note(oclap_context *ctx)
{
    uint64_t frame = oclap_hook_frame();
    uint32_t thread = this_thread();
    pthread_mutex_lock(&ctx->lock);
    ctx->activity->frames[frame % FRAMES] = frame + 1;
    map_put(&ctx->activity->threads, thread, 1);
    pthread_mutex_unlock(&ctx->lock);
}

bool activity_in_frame(oclap_context *ctx, uint64_t frame)
{
    pthread_mutex_lock(&ctx->lock);
    bool active = ctx->activity->frames[frame % FRAMES] == frame + 1;
    pthread_mutex_unlock(&ctx->lock);
    return active;
}

bool activity_on_thread(oclap_context *ctx, uint32_t thread)
{
    pthread_mutex_lock(&ctx->lock);
    bool active = thread ? map_get(&ctx->activity->threads, thread) : ctx->activity->threads.count;
    pthread_mutex_unlock(&ctx->lock);
    return active;
}

void activity_free(oclap_context *ctx)
{
    if (!ctx->activity)
        return;
    oclap_hook_end_live();
    map_free(&ctx->activity->threads);
    free(ctx->activity);
    ctx->activity = NULL;
}
