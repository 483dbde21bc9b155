/* Starts the writer, and deals out the pool. profiler/format/pool.h has the protocol. */
#include "profiler/record/store/file.h"
#include "base/os/program.h"

#include "base/os/clock.h"
#include "base/os/process.h"
#include "base/os/shared_memory.h"
#include "base/os/thread.h"
#include "base/os/unseen.h"
#include "profiler/format/pool.h"
#include "profiler/record/abandon.h"
#include "profiler/record/locks.h"
#include "profiler/record/state.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FEWEST_UNITS = 256, USUAL_UNITS = 4 };

/*
 * Detaching a pool is a system call, so that waits until a later file is created, and until no
 * thread has a chunk in it.
 */
struct store {
    struct pool *pool;
    int id;
    unsigned generation;
    size_t units, used, open; /* `open` counts chunks */
    size_t unrung;            /* units closed since the writer was last woken */
    uint64_t length;          /* of the file, with all the chunks announced */
    struct store *older;
    uint16_t spans[POOL_UNITS]; /* at a chunk's first unit, how many it has */
};

static struct lock lock = LOCK(RANK_FILE);
static struct store *stores, *current;
static char path[PATH_MAX], writer[PATH_MAX];
static _Atomic uint32_t stopped;
static _Atomic bool is_first_process;

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Now, since the name by which this library was loaded may depend on the working directory. */
__attribute__((constructor(101))) static void find_writer(void)
{
    static const char rest[] = "/oclap/" WRITER_NAME;
    Dl_info library;
    int saved = errno;
    if (dladdr(writer, &library) && realpath(library.dli_fname, writer) &&
        strlen(writer) + sizeof rest <= sizeof writer)
        memcpy(strrchr(writer, '/'), rest, sizeof rest);
    errno = saved;
}

static void drop_unused_stores(void)
{
    for (struct store **link = &stores, *store; (store = *link);)
        if (store != current && !store->open) {
            *link = store->older;
            os_shared_detach(store->pool);
            free(store);
        } else {
            link = &store->older;
        }
}

static struct chunk_header *note_stop(uint32_t stop)
{
    if (current) {
        if (stop)
            pool_note_stop(current->pool, stop);
        stopped = current->pool->stop;
    }
    return NULL;
}

static bool await_writer(void)
{
    if (current->pool->stop != STOP_WRITER_GONE && pool_flush(current->pool))
        return !current->pool->ended;
    note_stop(STOP_WRITER_GONE);
    return false;
}

void file_flush(bool wait)
{
    if (!lock_take(&lock))
        return;
    if (current && wait)
        await_writer();
    else if (current)
        os_ring(&current->pool->bell);
    lock_drop(&lock);
}

uint64_t file_keep_up(void)
{
    enum { PART_OF_THE_TIME = 100, ADVANCE_NS = 20000000 };
    static _Atomic uint64_t paid_at;
    uint64_t start, due;
    if (!RELAXED(is_first_process) ||
        (due = paid_at) > (start = now_ns()) + (uint64_t)ADVANCE_NS * PART_OF_THE_TIME)
        return 0;
    file_flush(true);
    uint64_t took = now_ns() - start;
    paid_at = (due > start ? due : start) + took * PART_OF_THE_TIME;
    return took;
}

struct header_answer file_ask_of_headers(const struct header_question *question)
{
    struct header_answer answer = {0};
    if (!lock_take(&lock))
        return answer;
    if (current && !current->pool->asking) {
        current->pool->question = *question;
        current->pool->asking = true;
        if (await_writer() && !current->pool->asking)
            answer = current->pool->answer;
    }
    lock_drop(&lock);
    return answer;
}

void file_mark_at_death(void)
{
    if (!lock_take(&lock))
        return;
    os_mark_at_death(current ? &current->pool->program_life : NULL);
    lock_drop(&lock);
}

void file_close(void)
{
    if (!lock_take(&lock))
        return;
    os_mark_at_death(NULL);
    if (current) {
        current->pool->closed = true;
        await_writer();
        note_stop(0);
    }
    current = NULL;
    lock_drop(&lock);
}

bool file_discard(void)
{
    file_close();
    if (!lock_take(&lock))
        return false;
    bool removed = stores && stores->pool->stop != STOP_WRITER_GONE && pool_discard(stores->pool);
    lock_drop(&lock);
    return removed;
}

static void write_plan(struct pool_plan *plan, const struct file_plan *wanted, int id)
{
    struct file_header *header = &plan->header;
    *header = (struct file_header){.magic = FORMAT_MAGIC,
                                   .version = FORMAT_VERSION,
                                   .header_size = FILE_HEADER_BYTES,
                                   .start_ns = wanted->start_ns,
                                   .repeat = wanted->repeat,
                                   .length = FILE_HEADER_BYTES};
    header->start_unix_ns = clock_ns(CLOCK_REALTIME) - (now_ns() - wanted->start_ns);
    header->check = checksum(CHECKSUM_START, header, offsetof(struct file_header, check));
    plan->origin = wanted->origin;
    plan->origin.pool_plus_1 = (uint32_t)id + 1;
    plan->max_bytes = wanted->max_bytes;
    plan->temporary = wanted->temporary;
    snprintf(plan->folder, sizeof plan->folder, "%s", wanted->folder);
}

static uint32_t start_writer(struct store *store)
{
    char id[16];
    snprintf(id, sizeof id, "%d", store->id);
    /* It goes by a name without "oclap", so that whoever kills oclap by name spares it. */
    int error = os_start_unseen(writer, (char *[]){WRITER_NAME, id, NULL});
    if (store->pool->path[0] || store->pool->stop)
        return store->pool->path[0] ? 0 : store->pool->stop;
    return error == EAGAIN || error == ENOMEM ? (uint32_t)error : STOP_NO_WRITER;
}

static uint32_t create(const struct file_plan *wanted)
{
    struct stop_notice notice = {.run = wanted->run, .pid = (uint32_t)getpid()};
    snprintf(notice.program, sizeof notice.program, "%s", os_program_short_name());
    is_first_process = notice.pid == 1;
    drop_unused_stores();
    /* Under a limit on the address space, the program needs nearly all of it. */
    size_t units = least(os_address_space() / 128 / POOL_UNIT + FEWEST_UNITS, POOL_UNITS);
    struct store *store = calloc(1, sizeof *store);
    struct pool *pool =
        store ? os_shared_create(sizeof *pool + units * POOL_UNIT, &store->id) : NULL;
    if (pool) {
        pool->magic = POOL_MAGIC;
        pool->layout = sizeof *pool;
        pool->plan.notice = notice;
        write_plan(&pool->plan, wanted, store->id);
        store->pool = pool;
        store->generation = wanted->generation;
        store->units = units;
        store->length = FILE_HEADER_BYTES;
        store->older = stores;
        stores = store;
    }
    notice.stop = pool ? start_writer(store) : store ? (uint32_t)errno : ENOMEM;
    if (pool && !notice.stop) {
        memcpy(path, pool->path, sizeof path);
        current = store;
        return 0;
    }
    if (!pool || !pool->stop)
        stop_notice_send(&notice);
    if (!pool)
        free(store);
    drop_unused_stores();
    return notice.stop;
}

uint32_t file_create(const struct file_plan *plan)
{
    file_close();
    if (!lock_take(&lock))
        return EDEADLK;
    stopped = 0;
    path[0] = '\0';
    uint32_t stop = plan->folder ? create(plan) : 0;
    lock_drop(&lock);
    return stop;
}

const char *file_path(void)
{
    return path[0] ? path : NULL;
}

void file_stop(uint32_t stop)
{
    if (lock_take(&lock)) {
        note_stop(stop);
        lock_drop(&lock);
    }
}

void file_fail(uint32_t stop)
{
    file_stop(stop);
    if (!session.live)
        __atomic_fetch_and(&oclap_prof_listening_, ~LISTENING, __ATOMIC_RELAXED);
}

uint32_t file_stop_error(void)
{
    file_stop(0);
    return stopped;
}

/*
 * The first gap of `wanted` units, or else the longest. Taking the first keeps the pool's far end
 * untouched. On the way, chunks that the writer has given back become gaps.
 */
static size_t find_gap(struct store *store, size_t wanted, size_t *length)
{
    size_t best = 0, start = 0;
    *length = 0;
    for (size_t unit = 0; unit < store->units && *length < wanted;) {
        if (store->spans[unit] && store->pool->states[unit] == UNIT_FREE)
            store->spans[unit] = 0;
        if (store->spans[unit]) {
            start = unit += store->spans[unit];
        } else if (++unit - start > *length) {
            best = start;
            *length = unit - start;
        }
    }
    return best;
}

static struct chunk_header *announce(struct store *store, size_t unit, size_t span, uint32_t stream)
{
    struct pool *pool = store->pool;
    struct chunk_header *chunk = (struct chunk_header *)pool->units[unit];
    *chunk = (struct chunk_header){.magic = CHUNK_MAGIC,
                                   .size = (uint32_t)(span * POOL_UNIT),
                                   .opened_ns = now_ns(),
                                   .stream = stream};
    chunk->check = checksum(CHECKSUM_START, chunk, offsetof(struct chunk_header, check));
    store->spans[unit] = (uint16_t)span;
    store->used += span;
    store->open++;
    store->length += chunk->size;
    pool->states[unit] = UNIT_OPEN;
    pool->order[pool->announced % POOL_UNITS] = (uint16_t)unit;
    pool->announced++;
    return chunk;
}

/* An idle thread keeps its chunk, so chunks get smaller as more are open. */
static size_t units_to_give(const struct store *store, size_t wish, uint64_t limit)
{
    if (store->used > store->units / 2)
        return store->used > store->units * 3 / 4 ? 1 : USUAL_UNITS;
    size_t share = store->units / (4 * (store->open + 1));
    size_t span = least(least(least(wish, CHUNK_MAX), limit / 32) / POOL_UNIT, share);
    return span > USUAL_UNITS ? span : USUAL_UNITS;
}

static struct chunk_header *add_chunk(struct store *store, uint32_t stream, size_t room,
                                      size_t wish)
{
    struct pool *pool = store->pool;
    uint64_t limit = pool->limit;
    size_t needed = (sizeof(struct chunk_header) + room + POOL_UNIT - 1) / POOL_UNIT, span;
    /* The last eighth of the room is for the times of the commands that the file already holds. */
    bool of_thread = stream >= STREAM_THREADS;
    if (of_thread ? store->length >= limit - limit / 8 : store->length + needed * POOL_UNIT > limit)
        return note_stop(pool->limit_reason);
    if (pool->ended || (pool->stop && (of_thread || !stop_is_limit(pool->stop))))
        return note_stop(0);

    size_t wanted = least(units_to_give(store, wish, limit), (limit - store->length) / POOL_UNIT);
    wanted = wanted > needed ? wanted : needed;
    size_t unit = find_gap(store, wanted, &span);
    if (span < wanted) {
        if (!await_writer())
            return note_stop(0);
        unit = find_gap(store, wanted, &span);
    }
    return span < needed ? note_stop(STOP_TOO_MANY_THREADS) : announce(store, unit, span, stream);
}

struct chunk_header *file_add_chunk(unsigned generation, uint32_t stream, size_t room, size_t wish,
                                    struct pool **pool)
{
    if (!lock_take(&lock))
        return NULL;
    struct chunk_header *chunk = current && generation == current->generation
                                     ? add_chunk(current, stream, room, wish)
                                     : NULL;
    *pool = chunk ? current->pool : NULL;
    lock_drop(&lock);
    return chunk;
}

void file_drop_chunk(struct chunk_header *chunk)
{
    if (!lock_take(&lock))
        return;
    for (struct store *store = stores; store; store = store->older) {
        size_t unit = ((uintptr_t)chunk - (uintptr_t)store->pool->units) / POOL_UNIT;
        if (unit >= store->units)
            continue;
        store->pool->states[unit] = UNIT_CLOSED;
        store->used -= store->spans[unit];
        store->open--;
        if ((store->unrung += store->spans[unit]) >= store->units / 8) {
            store->unrung = 0;
            os_ring(&store->pool->bell);
        }
    }
    lock_drop(&lock);
}

/* The child has none of the pools. */
void file_forget_in_child(void)
{
    lock_reset(&lock);
    abandon(stores);
    stores = current = NULL;
    path[0] = '\0';
    stopped = 0;
}
