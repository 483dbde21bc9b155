#include "profiler/probe/check/guard.h"
#include "profiler/probe/check/inspect.h"

#include <stdlib.h>

enum { MANY = 4096 };

struct job {
    struct snapshot *examined; /* or else */
    struct pair pair;
    struct job *next;
};

static struct job *jobs, **jobs_end = &jobs;
static size_t job_count;

static void enlist(struct job *job)
{
    probe_lock();
    job->next = NULL;
    *jobs_end = job;
    jobs_end = &job->next;
    __atomic_add_fetch(&job_count, 1, __ATOMIC_RELAXED);
    probe_unlock();
}

bool jobs_are_many(void)
{
    return __atomic_load_n(&job_count, __ATOMIC_RELAXED) >= MANY;
}

void jobs_add_examination(struct snapshot *snapshot)
{
    enlist(probe_copy(&(struct job){.examined = object_hold(snapshot)}, sizeof(struct job)));
}

static struct use_of hold_use(struct command *command, const struct access *access)
{
    return (struct use_of){object_hold(command), access, object_hold(command->snapshot)};
}

void jobs_add_pair(struct command *earlier, const struct access *earlier_access,
                   struct command *later, const struct access *later_access, bool mapped)
{
    if (later->snapshot &&
        (mapped ? earlier->map_flags != CL_MAP_READ : earlier_access->use != USE_READS)) {
        inspection_of(later->snapshot)->contested |= !mapped;
        inspection_of(later->snapshot)->too_early = true;
    }
    if (jobs_are_many()) {
        total_add(TOTAL_pairs_unjudged, 1);
        return;
    }
    struct job job = {
        .pair = {hold_use(earlier, earlier_access), hold_use(later, later_access), mapped}};
    enlist(probe_copy(&job, sizeof job));
}

static bool has_ended(const struct snapshot *snapshot)
{
    return !snapshot || inspection_of(snapshot)->ended;
}

static struct job *take_ready(void)
{
    probe_lock();
    struct job **link = &jobs, *job;
    while ((job = *link) && !(has_ended(job->examined) && has_ended(job->pair.earlier.snapshot) &&
                              has_ended(job->pair.later.snapshot)))
        link = &job->next;
    if (job && !(*link = job->next))
        jobs_end = link;
    __atomic_sub_fetch(&job_count, job != NULL, __ATOMIC_RELAXED);
    probe_unlock();
    return job;
}

void jobs_run(void)
{
    if (in_callback)
        return;
    guard_release_parents();
    zones_verify_released();
    if (!__atomic_load_n(&job_count, __ATOMIC_RELAXED))
        return;
    snapshots_poll();
    for (struct job *job; (job = take_ready()); free(job)) {
        if (job->examined)
            examine(job->examined);
        else
            judge(&job->pair);
        object_drop(job->examined);
        object_drop(job->pair.earlier.command);
        object_drop(job->pair.earlier.snapshot);
        object_drop(job->pair.later.command);
        object_drop(job->pair.later.snapshot);
    }
}
