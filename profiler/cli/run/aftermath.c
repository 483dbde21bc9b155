/*
 * What a command leaves behind: processes that go on, writers that have yet to finish, and word
 * from processes that could not be recorded. All of the first two have become our children.
 */
#include "profiler/cli/run/run.h"
#include "profiler/format/pool.h"

#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Helpers that end when their parent has, such as Python's, get a moment to do so. */
enum { GRACE_MS = 100, WRITERS_MS = 10000 };

struct census {
    struct aftermath *after;
    size_t writers;
};

static void count_child(const struct os_process *child, void *context)
{
    struct census *census = context;
    struct aftermath *after = census->after;
    if (strcmp(child->name, WRITER_NAME) == 0)
        census->writers++;
    else if (!child_is_witness(child->pid) && after->survivor_count < AFTERMATH_MOST)
        after->survivors[after->survivor_count++] = *child;
}

void aftermath_expect(struct aftermath *after, uint64_t run)
{
    os_adopt_orphans();
    *after = (struct aftermath){.run = run, .mailbox = stop_notices_open(run)};
}

void aftermath_gather(struct aftermath *after, const char *folder)
{
    for (long waited = 0, ms = 1;; waited += ms, ms += ms < 16 ? ms : 0) {
        struct census census = {after, 0};
        after->survivor_count = 0;
        os_each_child(count_child, &census);
        if (after->survivor_count ? waited >= GRACE_MS : !census.writers || waited >= WRITERS_MS)
            break;
        nanosleep(&(struct timespec){.tv_nsec = ms * 1000000}, NULL);
    }
    strays_acquit(after, folder);
    while (after->stop_count < AFTERMATH_MOST &&
           (stop_notice_take(after->mailbox, after->run, &after->stops[after->stop_count]) ||
            stop_notice_pick_up(folder, after->run, &after->stops[after->stop_count])))
        after->stop_count++;
    close(after->mailbox);
}

void aftermath_tell(const struct aftermath *after)
{
    for (const struct stop_notice *n = after->stops; n < after->stops + after->stop_count; n++)
        cli_say("process %" PRIu32 " (%s) was not recorded, or not to its end: %s", n->pid,
                n->program, stop_text(n->stop));
    if (after->survivor_count)
        cli_say("process %d (%s)%s still running; what is recorded from now on goes into the same "
                "folder",
                after->survivors[0].pid, after->survivors[0].name,
                after->survivor_count > 1 ? " and others are" : " is");
}
