/* What a launch does, on any device: from the simulator, or from the capture's counts.json. */
#ifndef EXPLAIN_COUNTS_H
#define EXPLAIN_COUNTS_H

#include "profiler/workbench/explain/macros.h"

#include <jansson.h>

/* All figures are for the whole launch. */
struct line {
    unsigned number; /* 0 where the compiler has lost it */
    double flops, double_flops, other_ops;
    double slots; /* an estimate of the arithmetic's time, in that of multiply-adds */
    double load_bytes, store_bytes, constant_bytes, local_bytes, private_bytes, barriers;
    const char *double_literal; /* that makes doubles of floats; "" if there is none */
};

enum space { SPACE_PRIVATE, SPACE_GLOBAL, SPACE_CONSTANT, SPACE_LOCAL, SPACE_IMAGE };

/* How far one address is from the last. */
struct stride {
    double bytes, share; /* the commonest distance, and how common it is */
    double far;          /* the share that is a cache line or more away */
};

/* The loads, or the stores, of one instruction. */
struct site {
    unsigned line;
    const char *name; /* of the argument or the array */
    enum space space;
    bool store, atomic, variable_index;
    bool chained; /* its address comes from what it loaded before */
    double object_bytes, accesses, bytes, size;
    double by_one_item;             /* the most accesses that one work-item makes */
    struct stride by_item, by_turn; /* to the next work-item's address, and to its own next one */

    /* The mean request, which is the accesses of 32 neighbouring items. All 0 where unknown. */
    struct request {
        double items, bytes, collisions; /* distinct bytes; the most items at one address */
        double sectors, lines;           /* of 32 and of 128 bytes */
        double sector_bytes;          /* how much of the sectors the items use, here or elsewhere */
        double passes, fewest_passes; /* through the banks of local memory */
    } request;
};

struct branch {
    unsigned line;
    bool loop;
    double idle;   /* the share of a GPU's issue slots that it wastes */
    double active; /* the share of neighbouring items that work behind it */
};

struct counts {
    const char *quality; /* exact, sampled, rough or partial */
    double items_run;
    bool skipped_turns;
    unsigned kernel_line;
    double distinct_bytes; /* read at least once, plus written at least once */
    struct line total, *lines;
    struct site *sites, *sites_end;
    struct branch *branches;
    size_t line_count, branch_count;
    json_t *json;
};

/*
 * Takes the capture's stored counts if they are for these macros, unless `again`; else counts for
 * at most `seconds`, and stores them if the capture can be written. Returns NULL, and in `why` a
 * reason to be freed, if it cannot.
 */
struct counts *counts_get(const struct capture *capture, const struct macros *macros,
                          double seconds, bool again, char **why);

/* NULL unless the capture has counts of this very launch. */
struct counts *counts_stored(const struct capture *capture);

/* Stores them in the capture. Returns 0 or an errno value. */
int counts_store(const struct capture *capture, const struct counts *counts);

void counts_free(struct counts *counts);

#endif
