/* Two recordings side by side: what changed, how surely, and whether that fails a gate. */
#ifndef ANALYSIS_COMPARE_H
#define ANALYSIS_COMPARE_H

#include "profiler/analysis/analysis.h"

#define COMPARE_MAX_RUNS 1000
#define COMPARE_GATED_SHARE 0.1 /* of device time; smaller rows are too noisy to gate on */

enum side { BEFORE, AFTER, SIDES };

/* One row's time on one side. Times are for one unit of the comparison's `per`. */
struct sample {
    TRACE_TABLE(double) runs;   /* in nanoseconds, in order of repeat */
    TRACE_TABLE(double) counts; /* of commands, in each run */
    double median;              /* of an even number, the lower one, as in a report */
    double count;               /* of commands, in the mean run, */
    double failed, timeless;    /* and how many of those failed, or else have no time */
    /* A run's time if each command took as little as the quickest like it; see compare/floors.c. */
    double floor, sure_floor;
};

enum verdict { VERDICT_UNCLEAR, VERDICT_SLOWER, VERDICT_FASTER, VERDICT_ADDED, VERDICT_REMOVED };

/* Why a row is slower than the gate allows. */
enum evidence {
    EVIDENCE_NONE,
    EVIDENCE_SINGLE_RUNS,
    EVIDENCE_RUNS_AGREE,
    EVIDENCE_FLOORS,
    EVIDENCE_TURNS
};

struct change {
    const char *name;
    const char *shown; /* for people: it tells apart kernels that share a name */
    const char *path;  /* a region's; else NULL */
    uint32_t depth;    /* a region's, from 1 */
    enum trace_kind kind;
    struct sample sides[SIDES];
    /* Fractions: 0.3 is 30% slower. NaN where a side has no time; the interval also without
     * repeats. */
    double estimate, low, high;
    enum verdict verdict;
    bool gated;
    enum evidence failure;
};

typedef TRACE_TABLE(struct change) change_table;

struct compared {
    const char *path, *device;
    const char *command, *title; /* with its arguments, and without */
    uint32_t runs;
    bool estimated, stacks, on_processor;
    const char *partial; /* why its totals are not those of whole runs, as a phrase; or NULL */
    uint32_t failed_runs;
    double refused, failed_builds, sudden_endings; /* over all `runs` */
    double late_builds;         /* the same: first builds after a first command */
    TRACE_TABLE(double) frames; /* in each run, as marked or asked for */
};

/* What times are divided by. It is not the run where a side is partial. */
enum per { PER_RUN, PER_FRAME, PER_LAUNCH };

struct comparison {
    struct compared sides[SIDES];
    bool in_turns; /* each run after was made straight after the run before of that number */
    enum per per;
    double confidence; /* of the intervals: 0.95, less with few runs, and 0 where there are none */
    struct change wall, steady, total;
    struct change uncompiled; /* the wall time less compiling; only the gate reads it */
    change_table regions;     /* in tree order */
    change_table commands;    /* largest first */
    change_table renamed;     /* rows that went, each joined to one that may have taken its place */
    TRACE_TABLE(const char *) notes;

    double gate;                      /* a fraction, or NaN for none */
    bool failed;                      /* a row is too slow, or there are `faults` */
    TRACE_TABLE(const char *) faults; /* phrases: what fails after, and did not before */
    const char *unjudged;             /* a sentence, where a gate can neither pass nor fail */

    struct trace *store; /* holds the strings and the warnings */
    struct lineup *lineup;
};

/* An empty comparison, or NULL. */
struct comparison *compare_new(double gate, bool in_turns);

/*
 * Adds every repeat of a recording to a side. `options` gives the regions and follows the progress.
 * Returns false with one line in `error`.
 */
bool compare_add(struct comparison *comparison, enum side side, const char *path,
                 const struct analysis_options *options, struct trace_error *error);

/* Once, when both sides have all their runs. Also fails where a gate has nothing to judge by. */
bool compare_conclude(struct comparison *comparison, struct trace_error *error);

void compare_free(struct comparison *comparison);

/* "unclear", "slower" and so on; "run", "frame" or "launch". */
const char *verdict_name(enum verdict verdict);
const char *per_name(enum per per);

#endif
