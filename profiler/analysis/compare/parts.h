/* The parts of a comparison. Each notes a lack of memory in the comparison's store. */
#ifndef COMPARE_PARTS_H
#define COMPARE_PARTS_H

#include "base/map.h"
#include "profiler/analysis/compare.h"

/* ---- statistics.c ---- */

/* The confidence that intervals have with these numbers of runs; 0 where there are none. */
double interval_confidence(size_t before, size_t after);

/* From its samples, fills in a row's medians, change, interval and verdict. False without memory.
 */
bool estimate_change(struct change *change);

/* Judges a row that has been estimated. A change of less than `noise_ns` is never held against it.
 */
enum evidence slower_than(const struct change *change, double gate, double noise_ns, bool in_turns);

/* ---- floors.c ---- */

/* Commands, or rounds of the host, that do the same work as far as can be told, over one side. */
struct like {
    uint32_t region, command; /* rows of the comparison; `command` is TRACE_NONE for a round */
    uint32_t run;             /* the last that had one */
    double count;
    double in_run, least, second; /* the quickest: in that run, and in the best two before it */
};

struct floors {
    TRACE_TABLE(struct like) likes;
    struct map index;
};

/* The comparison's row for each of a run's regions and labels. */
struct row_numbers {
    uint32_t *of_regions, *of_labels;
};

void floors_add(struct trace *store, struct floors *floors, const struct analysis *analysis,
                uint32_t run, struct row_numbers rows);

/* Adds a like's share to a row's floors, once all `runs` are in. */
void floors_credit(struct like like, uint32_t runs, struct sample *sample);

void floors_free(struct floors *floors);

/* ---- lineup.c ---- */

/* How a kernel's program is known, from the surest way to the least sure. */
enum trait {
    SAME_PROGRAM,
    OTHER_HEADERS,
    OTHER_OPTIONS,
    SAME_CODE,
    SAME_OPTIONS,
    SAME_NAME,
    TRAITS
};

struct traits {
    uint64_t keys[TRAITS];
    bool shared; /* it has no known program, so it stands for all commands of its name and kind */
};

/* Rows keep the order in which they were first seen until the comparison is concluded. */
struct lineup {
    struct map regions; /* from a parent and a name to a row plus one */
    TRACE_TABLE(uint32_t) parents;
    TRACE_TABLE(struct traits) traits; /* for each row of commands */
    struct map warned;
    struct floors floors[SIDES];
};

/* Finds or makes the rows for a run. */
bool line_up(struct comparison *c, const struct analysis *analysis, struct row_numbers rows);

/* Fills `renamed`, once the other rows have all their runs. */
void join_renamed(struct comparison *c);

void sort_rows(struct comparison *c);

/* ---- runs.c ---- */

/* Adds to one run of a sample. Runs in which a row does not appear count as no time. */
void sample_add(struct trace *store, struct sample *sample, uint32_t run, double ns, double count);

/* ---- gate.c ---- */

/* Judges the estimated rows, and looks for new failures and for reasons not to judge. */
void apply_gate(struct comparison *c);

/* ---- comparison.c ---- */

/* A string that lasts as long as the comparison. */
__attribute__((format(printf, 2, 3))) const char *compare_say(struct comparison *c,
                                                              const char *format, ...);

#endif
