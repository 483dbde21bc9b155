/* Asking a pool's writer for a round, from the program or from a reader. */
#include "profiler/format/pool.h"

#include "base/os/clock.h"
#include "base/os/shared_memory.h"
#include "base/os/thread.h"

#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

/* Counted in steps and not by the clock, since both sides may be suspended together. */
enum { STEP_MS = 100, PATIENCE_STEPS = 100 };

struct pool *pool_attach(int id, size_t *units)
{
    size_t size;
    struct pool *pool = os_shared_attach(id, &size);
    if (!pool)
        return NULL;
    if (size > sizeof *pool && pool->magic == POOL_MAGIC && pool->layout == sizeof *pool) {
        *units = (size - sizeof *pool) / POOL_UNIT;
        return pool;
    }
    os_shared_detach(pool);
    return NULL;
}

/* Waits until the writer has set `done`, or where that is enough, has served this request. */
static bool ask_writer(struct pool *pool, const _Atomic uint32_t *done, bool round_is_enough)
{
    /* A round that has seen this very ring has seen all that came before it. */
    uint32_t wanted = os_ring(&pool->bell);
    uint64_t step_began = now_ns();
    for (int steps = 0; steps < PATIENCE_STEPS && !os_has_died(pool->life);) {
        uint32_t rounds = pool->rounds;
        if (*done || (round_is_enough && (int32_t)(pool->served - wanted) >= 0))
            return true;
        os_wait(&pool->rounds, rounds, STEP_MS);
        if (now_ns() - step_began >= STEP_MS * UINT64_C(1000000)) {
            step_began = now_ns();
            steps++;
        }
    }
    return *done;
}

bool pool_flush(struct pool *pool)
{
    return ask_writer(pool, &pool->ended, true);
}

bool pool_discard(struct pool *pool)
{
    pool->discard = true;
    return ask_writer(pool, &pool->removed, false);
}

/* The writer holds a lock on the file for as long as it may add to it. */
static bool is_locked(int descriptor)
{
    if (flock(descriptor, LOCK_SH | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(descriptor, LOCK_UN);
    return false;
}

bool pool_catch_up(int descriptor)
{
    struct file_header header;
    size_t units;
    if (!is_locked(descriptor))
        return false;
    if (pread(descriptor, &header, sizeof header, 0) != sizeof header)
        return true;
    int id = (int)origin_read(descriptor, &header).pool_plus_1 - 1;
    struct pool *pool = id >= 0 ? pool_attach(id, &units) : NULL;
    bool ending = id < 0 && origin_read(descriptor, &header).family;
    if (pool && pool->plan.header.check == header.check) {
        ending = os_shared_users(id) <= 2 || pool->closed; /* the writer, and we */
        pool_flush(pool);
    }
    if (pool)
        os_shared_detach(pool);
    /* Having been asked, the writer looks often for a while, and so soon sees that it is alone. */
    for (int ms = 0; ending && ms < STEP_MS * PATIENCE_STEPS && is_locked(descriptor); ms++)
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    return is_locked(descriptor);
}
