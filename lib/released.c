/*
 * Handles that oclap has released. Drivers do not check a handle, and reuse its address at once,
 * for raw calls too, which the library does not see. So the use of such an address is refused
 * unless a live object of the right kind is found there.
 *
 * Asking a driver about a dead object can itself abort, or free it again. So the first release of
 * each kind notes which word of an object counts its references, and that word is looked at first.
 */
#include "base/os/address.h"
#include "lib/internal.h"

#include <time.h>

enum { MOST = 1 << 16 };
enum { PLAUSIBLE = 1 << 20 }; /* references to one object */

/* The record of an address. */
enum {
    GONE = 1,  /* whatever is alive at the address is another object */
    DYING = 2, /* commands, or somebody else, held it too */
    SHARED = 4 /* and it has outlived the commands */
};

/* The 32-bit words around a handle. rusticl's count lies before it. */
enum { BEFORE = 4, WORDS = 64, NOWHERE = WORDS + 1 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map records;

/*
 * An object starts with its driver's table of functions. A table and a kind give the
 * word that counts, from 1, or NOWHERE. No object is of the first kind, which marks a table as
 * known.
 */
static struct map counters;

static void set_record(const void *handle, uint64_t record)
{
    pthread_mutex_lock(&lock);
    if (record && records.count == MOST)
        map_free(&records);
    map_put(&records, KEY(handle), record);
    pthread_mutex_unlock(&lock);
}

static uint64_t counter_of(uintptr_t table, enum kind kind)
{
    pthread_mutex_lock(&lock);
    uint64_t word = map_get(&counters, (uint64_t)table << 4 | kind);
    pthread_mutex_unlock(&lock);
    return word;
}

/* Changes a record that is in one of the states `from`, and returns what it was. */
static uint64_t change_record(const void *handle, unsigned from, uint64_t to)
{
    pthread_mutex_lock(&lock);
    uint64_t record = map_get(&records, KEY(handle));
    if (record & from)
        map_put(&records, KEY(handle), to);
    pthread_mutex_unlock(&lock);
    return record;
}

/* The references to an object, or 0. `context` is set for the kinds that tell theirs. */
static cl_uint references_of(const cl_icd_dispatch *cl, enum kind kind, void *handle,
                             cl_context *context)
{
    cl_uint count = 0;
#define ASK(query, prefix)                                                                  \
    if (!context ||                                                                         \
        (!cl->query(handle, prefix##_CONTEXT, sizeof *context, context, NULL) && *context)) \
        cl->query(handle, prefix##_REFERENCE_COUNT, sizeof count, &count, NULL);
    if (kind == MEMORY) {
        ASK(clGetMemObjectInfo, CL_MEM)
    } else if (kind == KERNEL) {
        ASK(clGetKernelInfo, CL_KERNEL)
    } else if (kind == PROGRAM) {
        ASK(clGetProgramInfo, CL_PROGRAM)
    } else if (kind == SAMPLER) {
        ASK(clGetSamplerInfo, CL_SAMPLER)
    } else if (kind == QUEUE) {
        ASK(clGetCommandQueueInfo, CL_QUEUE)
    } else {
        ASK(clGetEventInfo, CL_EVENT)
    }
#undef ASK
    return count;
}

static cl_int change_count(const cl_icd_dispatch *cl, enum kind kind, void *handle, bool up)
{
#define CHANGE(Type) (up ? cl->clRetain##Type(handle) : cl->clRelease##Type(handle))
    return kind == MEMORY    ? CHANGE(MemObject)
           : kind == KERNEL  ? CHANGE(Kernel)
           : kind == PROGRAM ? CHANGE(Program)
           : kind == SAMPLER ? CHANGE(Sampler)
           : kind == QUEUE   ? CHANGE(CommandQueue)
                             : CHANGE(Event);
#undef CHANGE
}

/* It is the word that goes up and down with a retain and a release. */
static void find_counter(const cl_icd_dispatch *cl, enum kind kind, void *handle, uintptr_t table)
{
    uint32_t words[3][WORDS];
    const uint32_t *first = (const uint32_t *)handle - BEFORE;
    os_peek(first, words[0], sizeof *words);
    if (change_count(cl, kind, handle, true))
        return;
    os_peek(first, words[1], sizeof *words);
    change_count(cl, kind, handle, false);
    os_peek(first, words[2], sizeof *words);
    unsigned i = 0;
    while (i < WORDS && (words[0][i] - 1 >= PLAUSIBLE || words[1][i] != words[0][i] + 1 ||
                         words[2][i] != words[0][i]))
        i++;
    pthread_mutex_lock(&lock);
    map_put(&counters, (uint64_t)table << 4 | RULE, NOWHERE);
    map_put(&counters, (uint64_t)table << 4 | kind, i + 1);
    pthread_mutex_unlock(&lock);
}

/*
 * malloc writes a free block's size into its last word, which is where Oclgrind's buffers keep
 * their count. The next block's size follows it, and is odd only while this one is in use.
 */
static bool ends_a_free_block(const uint32_t *word)
{
    size_t sizes[2];
    os_peek(word, sizes, sizeof sizes);
    return (uintptr_t)word % 16 == 0 && sizes[0] % 16 == 0 && sizes[1] % 2 == 0 &&
           sizes[0] - 32 < PLAUSIBLE && sizes[1] - 32 < INT32_MAX;
}

static bool looks_alive(const oclap_context *ctx, enum kind kind, const void *handle)
{
    uintptr_t table;
    size_t count = 1;
    os_peek(handle, &table, sizeof table);
    uint64_t word = counter_of(table, kind);
    if (word && word != NOWHERE) {
        const uint32_t *counter = (const uint32_t *)handle - BEFORE + word - 1;
        if (ends_a_free_block(counter))
            return false;
        /* rusticl's is a size_t, where malloc keeps a link whose lower half may be small. */
        os_peek(counter, &count, word <= BEFORE ? sizeof count : sizeof *counter);
    }
    return (counter_of(table, RULE) || (ctx && table == *(const uintptr_t *)ctx->context)) &&
           count - 1 < PLAUSIBLE;
}

static void CL_CALLBACK on_destruction(cl_mem memory, void *unused)
{
    (void)unused;
    change_record(memory, DYING | SHARED, GONE);
}

void note_release(oclap_context *ctx, enum kind kind, void *handle)
{
    kind = kind == USER_EVENT ? EVENT : kind;
    if (!counter_of(*(const uintptr_t *)handle, kind))
        find_counter(ctx->cl, kind, handle, *(const uintptr_t *)handle);
    bool shared = references_of(ctx->cl, kind, handle, NULL) > 1;
    set_record(handle, !shared ? GONE : kind == MEMORY ? DYING : SHARED);
    if (shared && kind == MEMORY)
        ctx->cl->clSetMemObjectDestructorCallback(handle, on_destruction, NULL);
}

void note_creation(const void *handle)
{
    set_record(handle, 0);
}

/* Gives the commands that hold a buffer time to end, so that it cannot go in the midst of a call.
 */
static void settle(oclap_context *ctx, const void *handle)
{
    cl_event marker;
    if (!waits_for_a_signal(ctx) &&
        !ctx->cl->clEnqueueMarkerWithWaitList(ctx->queue, 0, NULL, &marker)) {
        oclap_wait(ctx, 1, &marker, 1);
        ctx->cl->clReleaseEvent(marker);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    change_record(handle, DYING, SHARED);
}

bool was_released(oclap_context *ctx, enum kind kind, const void *handle)
{
    uint64_t record = change_record(handle, 0, 0);
    if (!record)
        return false;
    if (record & DYING && ctx)
        settle(ctx, handle);
    cl_context context = NULL;
    cl_uint count = looks_alive(ctx, kind, handle)
                        ? references_of(oclap_hook_calls(), kind, (void *)handle, &context)
                        : 0;
    if (!count || count > PLAUSIBLE || (ctx && context != ctx->context))
        return true;
    change_record(handle, GONE, 0);
    return false;
}

int handle_trouble(oclap_context *ctx, enum kind kind, const void *handle, bool *owned)
{
    pthread_mutex_lock(&ctx->lock);
    const struct owned *record = POINTER(map_get(&ctx->owned, KEY(handle)));
    bool fits = record && (record->kind == USER_EVENT ? EVENT : record->kind) == kind;
    pthread_mutex_unlock(&ctx->lock);
    if (owned)
        *owned = fits;
    if (fits || (!record && !was_released(ctx, kind, handle)))
        return 0;
    static const int statuses[] = {
        [EVENT] = CL_INVALID_EVENT,       [KERNEL] = CL_INVALID_KERNEL,
        [PROGRAM] = CL_INVALID_PROGRAM,   [SAMPLER] = CL_INVALID_SAMPLER,
        [MEMORY] = CL_INVALID_MEM_OBJECT, [QUEUE] = CL_INVALID_COMMAND_QUEUE};
    return statuses[kind];
}

int check_handle(oclap_context *ctx, const char *function, enum kind kind, const void *handle)
{
    static const char *const names[] = {
        [EVENT] = "event",     [KERNEL] = "kernel", [PROGRAM] = "program",
        [SAMPLER] = "sampler", [MEMORY] = "cl_mem", [QUEUE] = "queue"};
    int status = handle && opened(ctx) ? handle_trouble(ctx, kind, handle, NULL) : 0;
    return status ? refuse(ctx, status, "%s: the %s " RELEASED, function, names[kind]) : 0;
}
