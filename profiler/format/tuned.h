/* A tuned folder: forms of kernels, each with its guard. docs/tuning.md describes the format. */
#ifndef FORMAT_TUNED_H
#define FORMAT_TUNED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TUNED_FILE "tuned.txt"
#define TUNED_VERSION 1

enum { MOST_FORMS = 1024, MOST_RULES = 1024, LARGEST_VALUE = 128 };

/* What an argument must be. X(id, word) */
#define RULE_KINDS(X)                                                              \
    X(ANY, "any")         /* set, to anything */                                   \
    X(EQUALS, "equals")   /* a value with these bytes */                           \
    X(LOCAL, "local")     /* local memory of this size */                          \
    X(MEMORY, "memory")   /* live memory, or null */                               \
    X(APART, "apart")     /* a buffer that no other argument may have a byte of */ \
    X(ALIGNED, "aligned") /* that, and it starts at a multiple of RULE_ALIGNMENT */

/* The widest load of a GPU's work-item, in bytes. */
enum { RULE_ALIGNMENT = 16 };

enum rule_kind {
#define X(id, word) RULE_##id,
    RULE_KINDS(X)
#undef X
};

struct rule {
    enum rule_kind kind;
    size_t size;
    unsigned char bytes[LARGEST_VALUE];
};

struct span {
    size_t least, most;
};

/* The launches that a form is for. Past `dimensions`, sizes are 1 and offsets 0. */
struct launches {
    unsigned dimensions;
    size_t local[3]; /* all 0 where the driver chooses */
    struct span global[3], offset[3];
};

/* How the form is launched. Its dimension d is the original's order[d]. */
struct layout {
    size_t order[3];
    size_t group[3]; /* all 0 where the launch stays as it is */
    size_t items[3]; /* how many of the original's work-items one does the work of */
};

struct form {
    char *kernel;
    uint64_t program; /* the probe's hash of its source, includes and options */
    char *device, *platform, *driver;
    char *file, *text; /* the form's program */
    char *options;     /* follow the application's */
    struct launches launches;
    struct rule *rules;
    size_t rule_count;
    struct layout layout;
};

struct tuned {
    struct form *forms;
    size_t count;
};

struct tuned_error {
    char text[512];
};

/* Refuses a folder that is damaged, or that someone else could have written. */
bool tuned_read(const char *folder, struct tuned *tuned, struct tuned_error *error);
void tuned_free(struct tuned *tuned);
void form_free(struct form *form);

/* Writes into a folder that exists, the list of forms last. Returns 0 or an errno value. */
int tuned_write(const char *folder, const struct tuned *tuned);

/* If so, a reshaped form has one more parameter, a ulong8: the global sizes, then the offsets. */
bool launches_vary(const struct launches *launches);

/* The global size that covers the original's work-items. */
void layout_cover(const struct layout *layout, const size_t original[3], size_t global[3]);

/* ---- What the processes of one `oclap run --with` count, in memory that they share ---- */

/* Set by `oclap tune` to a tally of its own, for the runs that it starts. */
#define TALLY_VARIABLE "OCLAP_TUNE_TALLY"

/* X(id, why the original ran) */
#define REFUSALS(X)                                                        \
    X(PROGRAM, "another source, include or build option")                  \
    X(DEVICE, "another device or driver")                                  \
    X(SIZE, "another size")                                                \
    X(VALUE, "another value of an argument")                               \
    X(MEMORY, "memory that overlaps, is misaligned, or cannot be checked") \
    X(BUSY, "another thread was using the tuned form")                     \
    X(FAILED, "the tuned form did not build or start")

enum outcome_of_launch {
#define X(id, why) REFUSED_##id,
    REFUSALS(X)
#undef X
        LAUNCH_TUNED
};

struct tally {
    _Atomic uint64_t others; /* launches of kernels that have no form */
    struct form_tally {
        _Atomic uint64_t launches[LAUNCH_TUNED + 1];
        _Atomic uint64_t built, loaded, setup_ns; /* from source; from the cache; both */
    } forms[MOST_FORMS];

    /* For `oclap tune`: */
    char survey[4096]; /* a file that gets a line for each distinct launch, or "" */
    bool hashes_reads;
    _Atomic uint64_t reads, digest; /* of blocking reads and maps: the sum of their hashes */
};

#endif
