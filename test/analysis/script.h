/*
 * Builds a trace in memory, as a program with a scripted driver would leave it.
 *
 * An enqueue takes CALL on the host. The command starts LATENCY after its enqueue, or as soon as
 * its queue and its wait list let it. A wait returns WAKE after the command ends.
 */
#ifndef TEST_ANALYSIS_SCRIPT_H
#define TEST_ANALYSIS_SCRIPT_H

#include "profiler/analysis/analysis.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define US INT64_C(1000)
#define MS INT64_C(1000000)
#define SECOND INT64_C(1000000000)

#define CALL US
#define LATENCY (5 * US)
#define WAKE (2 * US)
#define EPOCH INT64_C(1798000000000000000) /* the device's clock when the host's reads 0 */

enum { CPU = 2, GPU = 4, COMPUTE_UNITS = 16, GROUP_MULTIPLE = 32 };

/* Where the script stands. A test may set any of it. */
extern struct script {
    struct trace *trace;
    int64_t now;
    uint32_t thread, queue, region, stack, context;
} script;

struct step {
    const char *name; /* the operation's own by default */
    int64_t ns;
    enum trace_op op; /* a kernel by default */
    uint64_t bytes, offset, hash, global, local;
    uint32_t memory;      /* from allocate(). A kernel reads it, */
    bool writes, unknown; /* may write it, or may touch anything */
    int64_t call_ns;      /* instead of CALL */
    bool blocking;
    int64_t latency;        /* instead of LATENCY */
    enum trace_state state; /* timed by default */
    uint8_t sampling;
    const uint32_t *after; /* a wait list of one */
    const uint32_t *gate;  /* or a user event */
    uint64_t program;      /* the id of a kernel's program, or 0 where it is unknown */
};

/* Starts a trace of one process with one queue on a GPU. */
void start(void);

/* Goes on, from time 0, in a further such process. A rank of -1 is none. */
void next_process(const char *host, int32_t rank);
struct trace_process *this_process(void);
void add_run(int32_t rank, int32_t rank_count, int32_t status);

/* Each becomes the current one. */
uint32_t add_thread(void);
uint32_t add_queue(bool out_of_order);
uint32_t add_device(const char *name, uint64_t type);

/* Return the command's index. */
uint32_t enqueue(struct step step);
#define RUN(...) enqueue((struct step){__VA_ARGS__})
#define KERNEL(kernel, ...) RUN(.name = kernel, .ns = __VA_ARGS__)
#define WRITE(...) RUN(.op = OP_WRITE_BUFFER, .ns = __VA_ARGS__)
#define READ(...) RUN(.op = OP_READ_BUFFER, .blocking = true, .ns = __VA_ARGS__)
struct trace_command *command(uint32_t index);

void compute(int64_t ns);

/* The thread spends time in a state, and is sampled every millisecond if it has a stack. */
void spend(enum trace_thread_state state, int64_t ns);

/* A sleep whose length is an estimate, at the end of a time away from OpenCL. */
void doze(int64_t ns, int64_t away_ns);
void finish(void);
void wait_for(uint32_t command);

/* Asks about a command every `period` until it has ended. */
void poll_for(uint32_t command, int64_t period);

/* The current thread is the driver's, and enters a callback WAKE after the command ends. */
void call_back(uint32_t command);

/* One that the current thread is going to set at `time`. */
uint32_t user_event(int64_t time);

void build(uint64_t hash, int64_t ns);
void build_from(enum trace_program_form form, int64_t ns);
void fetch_binary(int64_t ns);
void audit(int64_t ns);
uint32_t allocate(uint64_t bytes);
void release(uint32_t memory);
void begin(const char *region);
void end(void);
void mark(enum trace_mark_type type, const char *name, double value);

/*
 * Sets the stack from words such as "app:main@1": a module, a function and a place in it. A module
 * of "py" makes a script's function, and a function of "+0x10" stripped code. In a module such as
 * "app.c" the place is a line.
 */
void called_from(const char *frames);

/* The result lasts until the next one. With `error`, NULL is allowed. */
const struct analysis *analyse_with(const struct analysis_options *options,
                                    struct trace_error *error);
const struct analysis *analyse(void);

/* These fail the test if there is none. */
const struct region *region_at(const char *path);
const struct row *row_in(const char *path, const char *name);

/* These return NULL if there is none. */
const struct finding *finding(const char *id);
const char *warning(const char *id);
const char *note(const char *part);

/* The paths of the regions that hold commands, in order, with spaces between them. */
const char *paths(void);

/* Uniform in [0, 1), the same on every machine. */
double uniform(uint64_t *seed);

#define assert_contains(text, part)                                              \
    do {                                                                         \
        const char *whole_ = (text);                                             \
        if (!whole_ || !strstr(whole_, part))                                    \
            fail_msg("'%s' is not in: %s", part, whole_ ? whole_ : "(nothing)"); \
    } while (0)

#define TEST(name) static void name(__attribute__((unused)) void **state)

#endif
