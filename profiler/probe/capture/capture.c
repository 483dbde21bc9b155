/*
 * The mode of `oclap capture`: chooses launches, and writes each into a folder for the command to
 * name. The setting KERNELS has words of the form GLOB or GLOB@N,N,...
 *
 * Without numbers, the typical launch has the shape that does the most work, of those that are not
 * rare. That is known only at the end, so a shape that overtakes the captured one replaces it.
 */
#include "base/folder.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/units.h"
#include "profiler/probe/core/output.h"
#include "profiler/probe/snapshot/snapshot.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SHAPES = 1 << 16, MOST_FAILURES = 3 };

/* What is known of one function's launches. */
struct choice {
    bool typical;
    struct map numbers; /* those that were asked for */
    struct map shapes;  /* how often each was launched */
    uint64_t launches;
    uint64_t shape, kept; /* the typical launch so far; the number of the one on disk */
    double items;
    unsigned failures;
};

static char *patterns;
static size_t size_limit;

static void start(void)
{
    const char *kernels = probe_setting("KERNELS"), *limit = probe_setting("MAX_BYTES");
    patterns = probe_format("%s", kernels ? kernels : "*");
    size_limit = limit ? strtoull(limit, NULL, 10) : SIZE_MAX;
    struct draft line;
    fputs("{}", draft_open(&line));
    output_line(&line);
}

static void tell(const struct function *function, uint64_t number, const char *problem)
{
    struct draft line;
    fprintf(draft_open(&line), "{\"launch\": %" PRIu64, number);
    json_field(line.stream, "kernel", function->name);
    json_field(line.stream, "problem", problem);
    fputc('}', line.stream);
    output_line(&line);
}

static struct choice *choice_for(struct function *function)
{
    if (function->state)
        return function->state;
    struct choice *choice = function->state = probe_new(1, sizeof *choice);
    char *list = probe_format("%s", patterns), *rest = list;
    for (char *numbers; (numbers = strsep(&rest, " "));) {
        if (fnmatch(strsep(&numbers, "@"), function->name, 0) != 0)
            continue;
        choice->typical |= !numbers;
        for (char *number; (number = strsep(&numbers, ","));)
            map_put(&choice->numbers, strtoull(number, NULL, 10), true);
    }
    free(list);
    tell(function, 0, NULL);
    return choice;
}

static uint64_t shape_of(const struct launch *launch, double *items)
{
    size_t bytes = launch->dimensions * sizeof(size_t);
    uint64_t shape = hash_bytes(launch->global, bytes, 0);
    if (launch->local)
        shape = hash_bytes(launch->local, bytes, shape);
    *items = 1;
    for (cl_uint d = 0; d < launch->dimensions; d++)
        *items *= (double)launch->global[d];
    return shape | 1;
}

static bool overtakes(const struct choice *choice, uint64_t shape, double items)
{
    uint64_t ours = map_get(&choice->shapes, shape) + 1;
    uint64_t theirs = map_get(&choice->shapes, choice->shape);
    if (!choice->typical || !items || shape == choice->shape || choice->failures >= MOST_FAILURES)
        return false;
    /* The margins keep shapes that take turns from replacing each other for ever. */
    if (!choice->shape || ours > 4 * theirs)
        return true;
    return 3 * ours >= theirs && (double)ours * items > 1.5 * (double)theirs * choice->items;
}

static char *folder_for(const struct function *function, uint64_t number)
{
    char *name = probe_format("%s-%u-%" PRIu64, process_tag(), function->number, number);
    char *path = output_path(name);
    free(name);
    return path;
}

static void discard(const struct function *function, uint64_t number)
{
    char *folder = folder_for(function, number);
    folder_remove(folder);
    free(folder);
}

static int save(const struct snapshot *snapshot)
{
    char *folder = folder_for(snapshot->function, snapshot->number);
    int error = snapshot_write(snapshot, folder);
    free(folder);
    return error;
}

/* A kernel that crashes the program still leaves its capture. */
static void began(struct snapshot *snapshot)
{
    save(snapshot);
}

static void ended(struct snapshot *snapshot)
{
    const struct function *function = snapshot->function;
    struct choice *choice = function->state;
    int error = snapshot->complete ? save(snapshot) : 0;
    uint64_t unwanted = 0;
    probe_lock();
    if (!snapshot->complete || error) {
        unwanted = snapshot->number;
        choice->failures += error != 0;
        choice->shape = choice->kept ? choice->shape : 0;
        choice->items = choice->kept ? choice->items : 0;
    } else if (!map_get(&choice->numbers, snapshot->number)) {
        unwanted = choice->kept;
        choice->kept = snapshot->number;
    }
    probe_unlock();
    if (unwanted)
        discard(function, unwanted);
    if (error || !snapshot->complete)
        tell(function, snapshot->number,
             error ? strerror(error) : "the launch failed, or its memory could not be read");
}

/* Why it cannot be taken, for the caller to free, or NULL. */
static char *obstacle(const struct snapshot *snapshot)
{
    if (!snapshot->function->code)
        return probe_format("its program was made through an extension that oclap does not know");
    if (snapshot->bytes > size_limit)
        return probe_format("its memory takes %s, and the limit is %s; raise --max-size",
                            show_bytes((double)snapshot->bytes).text,
                            show_bytes((double)size_limit).text);
    if (snapshots_pending_bytes() / 4 > size_limit)
        return probe_format("too many captures were waiting behind user events; raise --max-size");
    return NULL;
}

static cl_int on_launch(const struct launch *launch)
{
    if (launch->dimensions < 1 || launch->dimensions > 3 || !launch->global)
        return launch_enqueue(launch);
    snapshots_poll();
    double items;
    uint64_t shape = shape_of(launch, &items);
    probe_lock();
    struct choice *choice = choice_for(launch->kernel->function);
    uint64_t number = ++choice->launches;
    bool typical = overtakes(choice, shape, items);
    if (typical) {
        choice->shape = shape;
        choice->items = items;
    }
    uint64_t seen = map_get(&choice->shapes, shape);
    if (choice->typical && (seen || typical || choice->shapes.count < MOST_SHAPES))
        map_put(&choice->shapes, shape, seen + 1);
    bool wanted = typical || map_get(&choice->numbers, number);
    probe_unlock();

    struct snapshot *snapshot = wanted ? snapshot_new(launch) : NULL;
    char *problem = snapshot ? obstacle(snapshot) : NULL;
    cl_int status;
    if (problem)
        tell(snapshot->function, number, problem);
    if (snapshot && !problem) {
        snapshot->number = number;
        snapshot->began = began;
        snapshot->ended = ended;
        tell(snapshot->function, number, NULL);
        status = snapshot_run(snapshot, launch, !user_events_open() && !snapshots_pending_bytes());
    } else {
        status = launch_enqueue(launch);
    }
    if (status != CL_SUCCESS) { /* it is no launch, as in a report */
        probe_lock();
        choice->launches -= choice->launches == number;
        probe_unlock();
    }
    object_drop(snapshot);
    free(problem);
    return status;
}

const struct probe_mode probe_capture = {
    .name = "capture",
    .wants_parameters = true,
    .takes_snapshots = true,
    .start = start,
    .beneath = snapshot_stand_ins,
    .launch = on_launch,
};
