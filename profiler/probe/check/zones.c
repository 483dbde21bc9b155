/* Reads guard zones, and blames a change on the launches since they were last read. */
#include "profiler/probe/check/guard.h"

#include "base/os/clock.h"
#include "profiler/probe/check/inspect.h"
#include "profiler/probe/check/patterns.h"

#include <stdlib.h>
#include <string.h>

#define MOST_RELEASED_BYTES ((size_t)256 << 20)

enum { MOST_RELEASED = 1024, FREE_AT_RELEASE = 256 };

static struct guarded *suspected;

/* Buffers that the program released in flight, oldest first. Each keeps its allocation. */
static struct guarded *released[MOST_RELEASED];
static size_t first_released, released_count, released_bytes;

void zones_suspect(struct command *launch, const struct access *access)
{
    probe_lock();
    struct guarded *guarded = guard_of(access->memory);
    guarded = has_zones(guarded) ? guarded : NULL;
    if (guarded && !guarded->suspect) {
        if ((guarded->next = suspected))
            suspected->link = &guarded->next;
        *(guarded->link = &suspected) = guarded;
    }
    if (guarded) {
        struct command *last = guarded->suspect;
        bool other = last && last->function != launch->function;
        guarded->others |= other;
        guarded->place = launch->place || other || !last ? launch->place : guarded->place;
        guarded->suspect = object_hold(launch);
        guarded->argument = access->argument;
        object_hold(launch->queue->side);
        object_drop(guarded->side);
        guarded->side = launch->queue->side;
        object_drop(last);
    }
    probe_unlock();
}

/* The bytes from the first that differs to the last. */
static struct range changed(const unsigned char *zone, const unsigned char *expected, size_t size)
{
    struct range range = {0, memcmp(zone, expected, size) ? size : 0};
    while (range.start < range.end && zone[range.start] == expected[range.start])
        range.start++;
    while (range.start < range.end && zone[range.end - 1] == expected[range.end - 1])
        range.end--;
    return range;
}

bool zones_report(struct finding finding, struct zones zones, size_t size, const char *doubt)
{
    size_t back = zones.size + zones.between;
    struct range before = changed(zones.bytes, zones.expected, zones.size);
    struct range after = changed(zones.bytes + back, zones.expected + back, zones.size);
    struct label label = argument_label(finding.function, finding.argument);
    finding.id = "out-of-bounds";
    if (after.end)
        report(finding,
               "It writes past the end of %s, which has %zu bytes: %s %zu byte%s beyond. Test "
               "the index against the length, or make the buffer larger.%s",
               label.text, size, after.end == zones.size ? "at least" : "up to", after.end,
               after.end == 1 ? "" : "s", doubt);
    else if (before.end)
        report(finding,
               "It writes %s %zu byte%s before the start of %s. Test that the index is not "
               "negative.%s",
               before.start ? "up to" : "at least", zones.size - before.start,
               before.start == zones.size - 1 ? "" : "s", label.text, doubt);
    return before.end || after.end;
}

/* Enqueues a copy of both zones to or from `zones`. */
static cl_int move_zones(const struct guarded *guarded, cl_command_queue queue,
                         unsigned char *zones, bool write)
{
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < 2 && status == CL_SUCCESS; i++) {
        size_t offset = i * (GUARD_BYTES + guarded->size);
        void *host = zones + i * GUARD_BYTES;
        if (guarded->base)
            status = driver.clEnqueueSVMMemcpy(
                queue, CL_FALSE, write ? guarded->base + offset : host,
                write ? host : guarded->base + offset, GUARD_BYTES, 0, NULL, NULL);
        else if (write)
            status = driver.clEnqueueWriteBuffer(queue, guarded->outer, CL_FALSE, offset,
                                                 GUARD_BYTES, host, 0, NULL, NULL);
        else
            status = driver.clEnqueueReadBuffer(queue, guarded->outer, CL_FALSE, offset,
                                                GUARD_BYTES, host, 0, NULL, NULL);
    }
    return status;
}

/* Copies the record and clears its suspect. The copy has the holds. */
static bool take_suspect(struct guarded *guarded, struct guarded *copy)
{
    probe_lock();
    bool has = guarded && guarded->suspect;
    if (has) {
        *copy = *guarded;
        if ((*guarded->link = guarded->next))
            guarded->next->link = guarded->link;
        guarded->suspect = NULL;
        guarded->side = NULL;
        guarded->others = false;
        if (copy->outer) /* another thread may be releasing it */
            driver.clRetainMemObject(copy->outer);
    }
    probe_unlock();
    return has;
}

static void drop_suspect(const struct guarded *copy)
{
    if (copy->outer)
        driver.clReleaseMemObject(copy->outer);
    object_drop(copy->suspect);
    object_drop(copy->side);
}

void zones_verify(struct guarded *guarded, const struct snapshot *snapshot)
{
    struct guarded was;
    if (!take_suspect(guarded, &was))
        return;
    cl_command_queue queue = side_queue(was.side);
    unsigned char *zones = probe_new(4, GUARD_BYTES), *intact = zones + 2 * GUARD_BYTES;
    fill_words(intact, 2 * GUARD_BYTES, was.word);
    enum side_end end =
        queue ? side_finish(was.side, move_zones(&was, queue, zones, false), 2) : SIDE_FAILED;
    total_add(TOTAL_guards_unread, end != SIDE_DONE);
    struct finding finding = {.function = was.suspect->function,
                              .argument = was.argument,
                              .place = was.place,
                              .snapshot = snapshot && snapshot->function == was.suspect->function &&
                                                  !was.others
                                              ? snapshot
                                              : NULL};
    const char *doubt =
        was.others ? " Another kernel that had this buffer just before may be the one." : "";
    if (end == SIDE_DONE &&
        zones_report(finding, (struct zones){zones, intact, GUARD_BYTES, 0}, was.size, doubt))
        end = side_finish(was.side, move_zones(&was, queue, intact, true), 2);
    if (end != SIDE_STUCK)
        free(zones);
    drop_suspect(&was);
}

void zones_verify_regions(const struct snapshot *snapshot, bool after)
{
    for (size_t i = 0; i < snapshot->region_count; i++) {
        probe_lock();
        /* To read a buffer while its sub-buffer is written is undefined, so the zones can wait. */
        struct memory *memory = snapshot->regions[i].memory;
        bool quiet = usage_is_quiet(memory, &inspection_of(snapshot)->awaited, snapshot);
        struct guarded *guarded = quiet ? object_hold(guard_of(memory)) : NULL;
        probe_unlock();
        zones_verify(guarded, after ? snapshot : NULL);
        object_drop(guarded);
    }
}

void zones_verify_all(void)
{
    /* Other threads may keep launching. */
    struct guarded **all = NULL;
    size_t count = 0;
    probe_lock();
    for (struct guarded *guarded = suspected; guarded; guarded = guarded->next)
        *APPEND(all, count) = object_hold(guarded);
    probe_unlock();
    for (size_t i = 0; i < count; i++) {
        zones_verify(all[i], NULL);
        object_drop(all[i]);
    }
    free(all);
}

static void verify_last(struct guarded *guarded, bool over)
{
    static uint64_t count;
    uint64_t start = now_ns();
    struct guarded was;
    if (over &&
        (__atomic_add_fetch(&count, 1, __ATOMIC_RELAXED) <= FREE_AT_RELEASE || budget_allows(0))) {
        zones_verify(guarded, NULL);
        budget_charge(start);
    } else if (take_suspect(guarded, &was)) {
        total_add(TOTAL_guards_unread, 1);
        drop_suspect(&was);
    }
}

void zones_released(struct guarded *guarded)
{
    probe_lock();
    bool suspect = guarded && guarded->suspect;
    bool over = suspect && order_is_over(guarded->suspect);
    bool waits = suspect && guarded->outer && (!over || in_callback) &&
                 released_count < MOST_RELEASED &&
                 released_bytes + guarded->size <= MOST_RELEASED_BYTES;
    if (waits) {
        driver.clRetainMemObject(guarded->outer);
        released[(first_released + released_count) % MOST_RELEASED] = object_hold(guarded);
        __atomic_add_fetch(&released_count, 1, __ATOMIC_RELAXED);
        released_bytes += guarded->size;
    }
    probe_unlock();
    if (suspect && !waits)
        verify_last(guarded, over);
}

void zones_verify_released(void)
{
    while (__atomic_load_n(&released_count, __ATOMIC_RELAXED)) {
        probe_lock();
        struct guarded *guarded = released_count ? released[first_released] : NULL;
        bool ready = guarded && (!guarded->suspect || order_is_over(guarded->suspect));
        if (ready) {
            first_released = (first_released + 1) % MOST_RELEASED;
            __atomic_sub_fetch(&released_count, 1, __ATOMIC_RELAXED);
            released_bytes -= guarded->size;
        }
        probe_unlock();
        if (!ready)
            return;
        verify_last(guarded, true);
        driver.clReleaseMemObject(guarded->outer);
        object_drop(guarded);
    }
}
