/*
 * oclap tune: survey the program, capture the kernels that matter, search for faster forms of each,
 * and prove them on the whole program. docs/tuning.md says when each rewrite is sound.
 */
#ifndef WORKBENCH_TUNE_TUNE_H
#define WORKBENCH_TUNE_TUNE_H

#include "base/search.h"
#include "profiler/format/tuned.h"
#include "profiler/workbench/capture.h"
#include "profiler/workbench/child.h"
#include "profiler/workbench/tune/run.h"
#include "profiler/workbench/tune/words.h"
#include "profiler/workbench/workbench.h"

/* What is known of one of the kernel's parameters. */
struct trait {
    bool steady, apart; /* in every launch of the survey: of one value; overlapping nothing */
    bool aligned;       /* likewise: at a multiple of RULE_ALIGNMENT */
    bool rounds;        /* as a constant, it could change how the kernel rounds */
};

/* One set of rewrites. */
struct recipe {
    bool restricts, aligns;
    enum { NO_CONSTANTS, INTEGER_CONSTANTS, ALL_CONSTANTS } constants;
    unsigned unroll;     /* 0 leaves loops alone */
    const char *options; /* never NULL */
    struct layout layout;
    bool fixes_group; /* tells the compiler the size of the work-group */
    /*
     * A test, never a form: runs the work-items in the opposite order, and only half of them. Its
     * `oclap_given` has a multiplier that deals them into halves in .s6, and the half in .s7.
     */
    bool backwards;
};

/* A kernel that is being tuned. */
struct subject {
    size_t index;
    struct capture *capture;
    char *text;  /* with its includes */
    char *words; /* that, after the macros of its options */
    struct launches launches;
    struct trait *traits;
    char *key;    /* of its time in a run: its run_key() if the survey has that, else its name */
    double share; /* of the program's time in kernels */

    double original_ns;
    bool on_cpu, on_nvidia;
    size_t largest_group, largest_sizes[3];
    bool hides_local; /* it surely has no local variable, so those of other kernels can go */
    bool independent; /* its work-items never cooperate, so they can be dealt out in any way */
    int scrambling;   /* how bold the second set of inputs is; 0 for none */
    bool sizes_round, group_rounds, counters_round; /* as `rounds`; never with a tolerance */
    bool fast_math; /* its compiler may round in another way after any edit of its arithmetic */
    bool strides, accumulates; /* explain found strided-access, accumulates-in-global */

    const char *left_alone; /* why, or NULL */
    bool won;
    bool teaches; /* its recipe is faster in the program, though that may not pay for a form */
    struct recipe recipe;
    double gain, gain_in_program; /* the second is 0 until it is measured */
    unsigned tried;
};

/* A private folder that is removed at the end. */
extern char *work_folder;

/* ---- edit.c ---- */

enum edit_style { EDIT_LOOPS, EDIT_ALL, EDIT_FOR_AUTHOR };

#define FIXED_GROUP "__attribute__((reqd_work_group_size(%zu, %zu, %zu))) "
#define ALIGNED_POINTER "__attribute__((align_value(%d))) "

/* A line that EDIT_FOR_AUTHOR adds ends with this, so that line numbers hold. */
#define ADDED_LINE '\1'

/* The text with the recipe's edits in place; no line is added. The caller frees it. */
char *text_edit(const char *text, const struct subject *subject, const struct recipe *recipe,
                enum edit_style style);

/* ---- rewrite.c: a recipe becomes a form ---- */

typedef bool argument_test(const struct subject *subject, const struct recipe *recipe,
                           size_t argument);
argument_test is_restricted, is_aligned, is_constant;

/* What the recipe puts between a pointer parameter's star and its name. */
void write_promises(FILE *out, const struct subject *subject, const struct recipe *recipe,
                    size_t argument);

/* The captured value of an integer argument as OpenCL C, to free; NULL for any other. */
char *integer_literal(const struct subject *subject, size_t argument);

/* Free it with form_free. */
struct form form_of(const struct subject *subject, const struct recipe *recipe);

/* ---- space.c: the recipes to try ---- */

enum axis {
    AXIS_RESTRICT,
    AXIS_ALIGNED,
    AXIS_CONSTANTS,
    AXIS_ORDER,
    AXIS_UNROLL,
    AXIS_ITEMS,
    AXIS_OPTIONS,
    AXIS_FIXED,
    AXIS_GROUP, /* the last, and the only one that needs no new build */
    AXIS_COUNT
};

enum { MOST_CHOICES = 48 };

struct space {
    struct grid grid;
    size_t orders[MOST_CHOICES][3], items[MOST_CHOICES][3], groups[MOST_CHOICES][3];
    const char *options[MOST_CHOICES];
    int constants[MOST_CHOICES];
};

void space_open(struct space *space, const struct subject *subject);
struct recipe space_recipe(const struct space *space, const struct subject *subject, size_t point);

/* The points to try first, most promising first. Returns how many. */
size_t space_seeds(const struct space *space, const struct subject *subject,
                   size_t seeds[MOST_CHOICES]);

/* ---- scramble.c: a second set of inputs ---- */

/* A capture with other reals in its inputs; NULL if it has none. Boldness is 1 or 2. */
struct capture *scrambled_new(const struct capture *capture, int boldness);
void scrambled_expect(struct capture *scrambled, const unsigned char **contents); /* takes them */
void scrambled_free(struct capture *scrambled);

/* ---- worker.c: what the children do. crew.c: the parent's side. ---- */

struct subjects {
    struct subject *at;
    size_t count;
};

#define OUTPUT_DIFFERS "its output differs"

child_job worker_job; /* takes the subjects */

/* The judge holds the memory, and times and checks. Builders compile beside each other. */
enum { JUDGE, FIRST_BUILDER, MOST_WORKERS = 9 };

void crew_open(struct subjects *subjects);
size_t crew_builders(void);
void crew_close(void);

/* A request about the subject, and about a form of it unless `recipe` is NULL. */
json_t *crew_request(const char *task, const struct subject *subject, const struct recipe *recipe);
void crew_ask(size_t worker, json_t *request);
void crew_hurry(size_t worker, double seconds); /* as child_hurry */

/* NULL where the worker was lost or has refused; `crew_problem` then says why. */
json_t *crew_answer(size_t worker);
bool crew_agrees(size_t worker); /* the same, where the answer says nothing more */
extern char crew_problem[256];
extern bool crew_lost;

/* ---- examine.c, climb.c ---- */

/* Finds out which rewrites the kernel allows, or sets `left_alone`. */
void examine(struct subject *subject);

/* Searches until the time is up or nothing nearby is better, and confirms the winner. */
void climb(struct subject *subject, double seconds);

/* ---- program.c: runs of the whole program ---- */

enum run_extras { RUN_SURVEYS = 1, RUN_HASHES_READS = 2 };

/* Makes the work folder, keeps the standard input, and has signals set child_interrupted. */
void program_prepare(void);

/* Records the program, under `--with` unless `tuned` is NULL. False if it was interrupted. */
bool program_run(const struct tuned *tuned, enum run_extras extras, struct run *run);
void run_free(struct run *run);

/* Captures kernels, whose names end with NULL, and returns the folder. */
char *program_capture(char **names);

/* The end of what the program last wrote to standard error, for a message. */
char *program_last_words(void);

/* ---- subjects.c ---- */

double share_in(const struct run *survey, const char *kernel);

/* Their names, which belong to `survey`, largest share first and ending with NULL. */
char **kernels_that_matter(const struct run *survey);

/* From a folder of captures, largest share first. Some may be left alone already. */
struct subjects subjects_load(const char *folder, const struct run *survey);

/* ---- proof.c, advice.c ---- */

struct figure {
    double plain_ns, tuned_ns; /* medians */
    bool is_clear;             /* they differ by more than the noise */
};

struct proof {
    unsigned runs; /* each way; 0 where there is no proof */
    struct figure kernels, device, wall;
    double first_wall_ns, first_setup_ns, setup_ns;
    uint64_t reads_compared;
};

/* The winners' forms. */
struct tuned forms_of(const struct subjects *subjects);

/* Runs the program both ways, and takes back the wins that do not hold there. */
struct proof prove(struct subjects *subjects, const struct run *survey, double seconds);

/* What a layout changes about the launch. Dimensions of size 1 are left out of it. */
struct changes {
    bool order, group;
    size_t wide; /* how many dimensions count */
    size_t items, items_along;
};

struct changes changes_of(const struct subject *subject, const struct layout *layout);

/* The recipe in a few words, to free. */
char *recipe_words(const struct subject *subject, const struct recipe *recipe);

/* Prints what the author can change for good. A winner's patch is also written into `folder`. */
void advise(const struct subject *subject, const char *folder);

#endif
