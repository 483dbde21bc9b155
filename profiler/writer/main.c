/*
 * trace-writer POOL: writes one process's file, from when the recorder starts it until the process
 * closes its recording or is gone. It starts with all signals blocked and leaves them so, since
 * what ends the program must not end it. It closes its standard output once the file is there.
 */
#include "base/os/clock.h"
#include "base/os/shared_memory.h"
#include "base/os/thread.h"
#include "profiler/writer/writer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Asking for the free space may go over a network, so a round that adds no chunk seldom does. */
enum { LIMIT_EVERY_NS = 20000000, LINGER_MS = 100 };

static void publish_limit(struct pool *pool, struct file *file)
{
    uint32_t reason;
    uint64_t limit = space_limit(&file->space, file->length, &reason);
    pool->limit_reason = reason;
    pool->limit = limit;
}

static uint32_t one_round(struct pool *pool, size_t units, struct file *file, bool *busy)
{
    static uint64_t limit_due_ns;
    uint32_t stop = file_check(file);
    if (stop)
        return stop;
    stop = copy_round(pool, units, file, busy);
    if (!stop && *busy &&
        (now_ns() >= limit_due_ns || file->length != file->header.length ||
         pool->bell != pool->served)) {
        publish_limit(pool, file);
        limit_due_ns = now_ns() + LIMIT_EVERY_NS;
    }
    return stop ? stop : file_commit(file, pool->stop);
}

static void tell_run(struct stop_notice *notice, uint32_t stop, const struct file *file)
{
    if (notice->stop || !stop || stop == STOP_SIZE_CAP)
        return;
    notice->stop = stop;
    notice->in_file = file->header.stop_error != 0;
    stop_notice_send(notice);
}

/*
 * Where the program's end is a container's, we are killed once its memory has been freed. Its
 * threads end before that, which leaves time for a last round.
 */
static void *ring_at_the_programs_end(void *argument)
{
    struct pool *pool = argument;
    for (uint32_t life; !os_has_died(life = pool->program_life);)
        os_wait(&pool->program_life, life, UINT_MAX);
    os_ring(&pool->bell);
    return NULL;
}

/* Returns 0 when the program has ended or closed its recording. */
static uint32_t serve(struct pool *pool, int id, size_t units, struct file *file,
                      struct pool_plan *plan)
{
    for (struct schedule schedule = {0};;) {
        uint32_t bell = pool->bell;
        bool ending = os_has_died(pool->program_life);
        if (!ending)
            watch_threads(&pool->watch, plan->notice.pid, schedule.due_ns);
        if (pool->asking) {
            pool->answer = look_at_headers(pool->question, plan->notice.pid, file);
            pool->asking = false;
        }
        bool last = pool->closed || os_shared_users(id) <= 1, busy = false;
        uint64_t began = now_ns();
        uint32_t stop = one_round(pool, units, file, &busy);
        if (stop || last)
            return stop;
        if (ending)
            file_seal(file);
        tell_run(&plan->notice, pool->stop, file);
        uint64_t rest = schedule_next(&schedule, began, busy, bell != pool->served);
        if (pool->dozing != schedule.dozing)
            pool->dozing = schedule.dozing;
        pool->served = bell;
        os_ring(&pool->rounds);
        os_wait_ns(&pool->bell, bell, rest);
    }
}

/* The program may read the file until it ends, and may by then have no right to remove it. */
static void remove_when_done(struct pool *pool, int id, const char *path, const char *folder)
{
    for (uint32_t bell; bell = pool->bell, !pool->discard && os_shared_users(id) > 1;)
        os_wait(&pool->bell, bell, LINGER_MS);
    unlink(path);
    rmdir(folder);
    pool->removed = true;
    os_ring(&pool->rounds);
}

int main(int argc, char **argv)
{
    static struct pool_plan plan;
    char path[PATH_MAX] = "";
    struct file file;
    size_t units;
    int id = argc == 2 ? (int)strtol(argv[1], NULL, 10) : -1;
    struct pool *pool = pool_attach(id, &units);
    if (!pool) {
        fputs(WRITER_NAME ": oclap's recorder starts this program; it has no other use\n", stderr);
        return 2;
    }
    plan = pool->plan;
    os_bear_death_mark();
    os_mark_at_death(&pool->life);
    setsid();
    os_wake_on_time();
    if (chdir("/") || dup2(STDIN_FILENO, STDERR_FILENO) < 0)
        return 1;

    uint32_t stop = file_create(&file, &plan, path);
    if (!stop) {
        memcpy(pool->path, path, sizeof path);
        publish_limit(pool, &file);
        dup2(STDIN_FILENO, STDOUT_FILENO);
        os_thread_start(ring_at_the_programs_end, pool);
        stop = serve(pool, id, units, &file, &plan);
    }
    if (stop)
        pool_note_stop(pool, stop);
    if (file.length && !file_check(&file)) {
        file_commit(&file, pool->stop);
        file_seal(&file);
    }
    tell_run(&plan.notice, pool->stop, &file);
    close(file.descriptor);
    pool->ended = true;
    os_ring(&pool->rounds);
    if (plan.temporary && pool->path[0])
        remove_when_done(pool, id, path, plan.folder);
    _exit(0);
}
