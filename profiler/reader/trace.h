/*
 * A recording in memory: the facts, with handles resolved and nothing interpreted.
 *
 * Tables refer to each other by index, and every index is valid or TRACE_NONE. Host times are
 * nanoseconds since the earliest start in the recording, within 0 and `wall_ns`. Strings are as
 * the program gave them: any bytes but NUL, and never NULL unless said.
 */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "profiler/format/ops.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TRACE_NONE UINT32_MAX
#define TRACE_NEVER INT64_MAX /* the time of what did not happen */

#define TRACE_TABLE(type)       \
    struct {                    \
        type *at;               \
        size_t count, capacity; \
    }

/* One start of the command by `oclap run`: one for each rank and repeat. From its manifest. */
struct trace_run {
    uint64_t id;
    const char *command; /* quoted as for a shell */
    const char *title;   /* its first word, for what may be shared: arguments can be secret */
    const char *host;
    const char *attach;       /* "layer" or "shim" */
    int32_t rank, rank_count; /* -1 and 0 outside a job */
    uint32_t repeat;
    int32_t status;                     /* as a shell shows it; -1 while it has not ended */
    int64_t start_unix_ns, end_unix_ns; /* the end is 0 while it has not ended */
};

enum trace_ending {
    ENDED_CLEANLY,
    ENDED_SUDDENLY, /* no exit handler ran: a signal, _exit or exec */
    STILL_RUNNING,
};

/* What a recording may lack: because its format is older, or because some calls went unseen. */
enum trace_fact {
    FACT_PROGRAMS = 1, /* each kernel's program, and each build's */
    FACT_ACCESSES = 2, /* the memory bound to launches, and the ranges of transfers */
    FACT_MEMORY = 4,   /* a memory's kind, context, parent and place of creation; USM */
    FACT_SIGNALS = 8,  /* polls, callbacks and the setting of user events */
    FACT_SAMPLES = 16, /* what the host's threads did; only ever there under --stacks */
};

struct trace_process {
    const char *program, *host;
    uint32_t pid;
    int32_t rank; /* -1 outside a job */
    uint32_t run; /* TRACE_NONE where the program recorded itself */
    enum trace_ending ending;
    bool cut_short; /* recording stopped early, or the file is cut or damaged: more happened */
    bool wrapped;   /* all its OpenCL calls were seen, not only the library's and tracked events */
    bool stacks, audit, sources;
    unsigned lacks;             /* enum trace_fact bits */
    const char *why_no_samples; /* a phrase, where it has stacks and lacks samples; else NULL */
    double budget;       /* the overhead asked for, in percent; 0 where everything is timed */
    int64_t overhead_ns; /* an estimate of the time that recording added */
    int64_t start, end;
    size_t first_command, command_count, first_call, call_count;
    size_t first_signal, signal_count, first_sample, sample_count;
    /* Regions that their threads never ended, and one of those; ends that had no region to end. */
    uint32_t unended_regions, unended_region, stray_ends;
    /* References still held at exit. Known only where `leaks_known`, as is memory never freed. */
    bool leaks_known;
    int64_t leaked[OBJECT_COUNT];
};

struct trace_thread {
    uint32_t process, tid;
    const char *name;
};

/* What a program would have asked for by itself: a queue's profiling flag, a command's event. */
enum { HAS_FLAG = 1, HAS_EVENT = 2, HAS_BOTH = 3 };

/* What a driver charges for a command that has both. */
struct event_costs {
    bool known;
    int64_t collect_ns; /* to read its times and release it */
    int64_t empty_ns;   /* how long a kernel that does nothing seems to run */
    /* Beside one that has less. */
    struct event_cost {
        int64_t tiny_ns,
            device_ns;      /* in a row of launches that do nothing; that keep a device busy */
        int64_t latency_ns; /* in a launch that is waited for at once */
    } beside[HAS_BOTH];
};

/* A device as one process saw it. Processes that share a device each have an entry. */
struct trace_device {
    uint32_t process;
    const char *name, *platform, *driver;
    uint32_t ordinal; /* its place among its platform's devices; a sub-device has its parent's */
    bool sub_device;
    uint64_t type; /* CL_DEVICE_TYPE bits */
    uint32_t compute_units;
    struct event_costs event_costs; /* where `oclap run` has measured them */
};

struct trace_context {
    uint32_t process;
    uint32_t device; /* that of its first queue with a command, or TRACE_NONE */
};

struct trace_queue {
    uint32_t device;
    bool out_of_order;
    uint32_t context; /* may be TRACE_NONE */
    bool flag_added;  /* it has profiling on only because it is recorded */
};

/* Code together with its build options. Equal ones are one entry, shared by all processes. */
struct trace_program {
    uint64_t id;                      /* a hash of its hashes: the same in every run, and not 0 */
    uint64_t code_hash, options_hash; /* of the source, binary, IL or linked parts; of the text */
    enum trace_program_form form;
    const char *source, *options; /* NULL without --sources; the source also where it has none */
    uint32_t builds, failures;    /* calls that built it, and how many of those failed */
    int64_t build_ns, fetch_ns;   /* in those calls, and in asking for its binaries */
    uint64_t headers_hash;        /* of the files that it includes, or 0 */
};

/* Kernels of one name in one program are one entry, however many handles they had. */
struct trace_kernel {
    const char *name;
    uint32_t program; /* may be TRACE_NONE */
};

/* A place in the tree of the programs' own regions, shared by all processes. Parents come first. */
struct trace_region {
    uint32_t parent; /* TRACE_NONE at the top */
    const char *name;
};

/* One call of a region, in order of start in each process. One never ended lasts to the end. */
struct trace_span {
    int64_t start, end;
    uint32_t region, thread;
    bool continued; /* it began before the window */
};

struct trace_module {
    const char *path, *build_id; /* the id is in hexadecimal, or "" */
    uint32_t process;
};

/* A return address, or a function of a script. */
struct trace_location {
    uint32_t module;      /* TRACE_NONE for a script's function or unknown code */
    uint64_t address;     /* as in the module's ELF file, that is without the load bias */
    const char *function; /* NULL until named; a script's function has its name from the start */
    const char *file;     /* a script's, or once named from debug information; or NULL */
    uint32_t line;        /* the line being run in that file, or 0 */
    bool script;
    bool own; /* a function of the script itself, and not of an installed package */
};

/* A run of `trace.stack_items`, outermost first: script functions, then native ones. */
struct trace_stack {
    uint32_t first, depth;
};

/* A buffer, an image, a pipe, or a block of SVM or USM. In order of creation in each process. */
struct trace_memory {
    const char *name; /* "" unless the program gave one */
    uint64_t bytes, flags;
    uint32_t allocation; /* the call; TRACE_NONE for a sub-buffer or where it was not seen */
    bool released;       /* the program gave up its last reference */
    enum trace_memory_kind kind;
    uint32_t process;
    /* A view has no bytes of its own: it is a sub-buffer, or an image made from other memory. */
    bool view;
    uint32_t parent; /* the memory that owns a view's bytes, and is no view; or TRACE_NONE */
    uint64_t offset; /* into that */
    /* The rest may be TRACE_NONE. */
    uint32_t context;
    uint32_t device;                /* of the first command that used it, or else its context's */
    uint32_t thread, region, stack; /* where it was created. It has a stack without --stacks too. */
    /* From the return of its allocation, or its first use where that was not seen, until the
     * release of it and of all its views, or TRACE_NEVER. */
    int64_t created, freed;
};

/* What one command does to one memory. A view is named as it is, and ranges are within it. */
struct trace_access {
    uint32_t memory;
    uint16_t argument; /* a launch's, from 0 */
    uint8_t mode;      /* enum trace_access_mode */
    /* It touches every byte of the range. A launch, a rectangle with gaps or a part of an image
     * only stays within it. */
    bool exact;
    uint64_t offset, bytes;
};

/* A run of `trace.accesses`. Equal ones are one entry, and the first, USE_UNKNOWN, is empty. */
struct trace_use {
    uint32_t first, count;
    bool complete; /* or else the command may also read and write any other memory */
};

enum { USE_UNKNOWN };

/* What repeats from command to command. Equal sites are one entry. */
struct trace_site {
    const char *name; /* a kernel's, one given by the program, or the operation's own */
    enum trace_op op;
    uint32_t thread, queue;
    uint32_t region, stack;       /* may be TRACE_NONE */
    uint32_t kernel;              /* TRACE_NONE for all but launches; `name` may be another */
    uint32_t dimensions;          /* 0 where no work size is known */
    uint64_t global[3], local[3]; /* local is 0 where the driver chooses */
    uint32_t group_multiple;      /* the kernel's preferred multiple of the group size, or 0 */
    uint32_t memory, source; /* what a transfer writes or maps, and what it reads; or TRACE_NONE */
    uint64_t bytes, offset;  /* under an audit, the offset into `memory`, else `source` */
};

/* Markers and barriers only order other commands, whatever times a driver gives them. */
static inline bool occupies_device(const struct trace_site *site)
{
    return site->op != OP_MARKER && site->op != OP_BARRIER;
}

enum trace_state { STATE_UNFINISHED, STATE_TIMED, STATE_SKIPPED, STATE_UNTIMED, STATE_FAILED };

#define LONGEST_CALL_NS ((INT64_C(1) << 47) - 1) /* 39 hours */

/* An accepted command. Each process's commands are adjacent, in order of `enqueued`. */
struct trace_command {
    int64_t enqueued; /* host time just before the call; for a tracked event, some time after it */
    /* As the driver gave them, unchecked and on the device's clock, until the analysis aligns them.
     */
    int64_t queued, submit, start, end;
    uint32_t site;
    uint32_t use;
    uint32_t extra;       /* TRACE_NONE for most */
    int64_t call_ns : 48; /* the enqueue call's length, at most LONGEST_CALL_NS */
    uint8_t state : 4;    /* enum trace_state */
    bool blocking : 1, tracked : 1;
    bool own_event : 1; /* the program asked for its event */
    bool ended : 1;     /* it was over when it was tracked */
    /* Timed or skipped by an independent draw, with a chance of 1 in 2^sampling of being timed. */
    uint8_t sampling;
};

struct trace_extra {
    uint32_t first_wait, wait_count; /* a run of `trace.waits` */
    uint64_t hash;                   /* of the bytes uploaded, under an audit; else 0 */
    /* A run of `trace.user_waits`. Each of these also stands in `waits`, as TRACE_NONE. */
    uint32_t first_user_wait, user_wait_count;
};

struct trace_user_event {
    int64_t created, set; /* set is TRACE_NEVER where no thread did */
    uint32_t thread;      /* the one that set it, or TRACE_NONE */
    bool failed;          /* it was set to an error */
};

/*
 * A moment at which order passes between the host and a device, outside any blocking call. Each
 * process's signals are adjacent, in order of time.
 */
struct trace_signal {
    int64_t time;
    enum trace_signal_type type;
    uint32_t thread;
    uint32_t command, user_event; /* at most one is not TRACE_NONE */
    /*
     * SIGNAL_POLLED: how often the thread was told "not yet", of any event, since it last made a
     * recorded call or was told "ended"; when that was first and last (`time` where it never was);
     * and where the first of those questions was asked (either may be TRACE_NONE).
     */
    uint32_t misses;
    int64_t first_miss, last_miss;
    uint32_t region, stack;
};

/*
 * What a thread did for `ns` of the time that ends at `time`. Each process's samples are adjacent,
 * in order of time. Threads are sampled between their OpenCL calls, and not within them. A process
 * that lacks FACT_SAMPLES still has those of the times that a thread did not run, for long
 * absences.
 */
struct trace_sample {
    int64_t time, ns;
    uint32_t thread;
    uint32_t stack; /* TRACE_NONE unless it was running */
    enum trace_thread_state state;
    int64_t away_ns; /* where `ns` is an estimate, the time away from OpenCL that it is a part of */
};

/* A call that holds up the host; one that never returned lasts to the end. Each process's calls are
 * adjacent, in order of start. */
struct trace_call {
    int64_t start, end;
    const char *name; /* the OpenCL function; for CALL_BLOCKING, the command's name */
    /* BLOCKING: the command. FINISH: the queue. WAIT: an extra. ALLOCATE, RELEASE: the memory.
     * BUILD: the program. */
    uint32_t subject; /* may be TRACE_NONE */
    enum trace_call_type type;
    uint32_t thread, region, stack;
    /* BUILD: of source or binary, options and devices. ALLOCATE: of the bytes copied, under an
     * audit. 0 where unknown. */
    uint64_t hash;
    uint32_t context; /* BUILD: the program's, or TRACE_NONE */
    bool fetches;     /* BUILD: it only asks for the program's binaries, or for their sizes */
    bool failed;      /* BUILD */
};

/* A moment, in order of time in each process. MARK_FRAME ends a frame of the whole process. */
struct trace_mark {
    int64_t time;
    enum trace_mark_type type;
    uint32_t thread;
    const char *name; /* MARK_NOTE only */
    double value; /* a note's; for a pause, 1 where it is known that the clock did not decide it */
};

/* Data is missing or cannot be trusted. The reader's ids: truncated, damaged, recording-stopped,
 * unknown-function, unknown-python. */
struct trace_warning {
    const char *id, *message;
};

/* Calls that returned an error. */
struct trace_failures {
    uint64_t count;
    const char *first_name;
    int first_status;
};

struct trace {
    const char *path;
    int64_t origin_unix_ns;
    /* It holds the window from `from_ns` to `wall_ns`, of a run that lasts at least `whole_ns`. */
    int64_t from_ns, wall_ns, whole_ns;
    bool goes_on;                       /* the next window begins at `wall_ns` */
    uint32_t repeat, repeat_count;      /* which repeat this is, and how many the recording holds */
    TRACE_TABLE(struct trace_run) runs; /* of this repeat */
    TRACE_TABLE(struct trace_process) processes;
    TRACE_TABLE(struct trace_thread) threads;
    TRACE_TABLE(struct trace_device) devices;
    TRACE_TABLE(struct trace_context) contexts;
    TRACE_TABLE(struct trace_queue) queues;
    TRACE_TABLE(struct trace_program) programs;
    TRACE_TABLE(struct trace_kernel) kernels;
    TRACE_TABLE(struct trace_region) regions;
    TRACE_TABLE(struct trace_span) spans;
    TRACE_TABLE(struct trace_module) modules;
    TRACE_TABLE(struct trace_location) locations;
    TRACE_TABLE(uint32_t) stack_items; /* locations */
    TRACE_TABLE(struct trace_stack) stacks;
    TRACE_TABLE(struct trace_memory) memories;
    TRACE_TABLE(struct trace_access) accesses;
    TRACE_TABLE(struct trace_use) uses;
    TRACE_TABLE(struct trace_site) sites;
    TRACE_TABLE(struct trace_command) commands;
    TRACE_TABLE(struct trace_extra) extras;
    TRACE_TABLE(uint32_t) waits; /* earlier commands; TRACE_NONE for a user event or one not seen */
    TRACE_TABLE(struct trace_user_event) user_events;
    TRACE_TABLE(uint32_t) user_waits; /* user events */
    TRACE_TABLE(struct trace_call) calls;
    TRACE_TABLE(struct trace_signal) signals;
    TRACE_TABLE(struct trace_sample) samples;
    TRACE_TABLE(struct trace_mark) marks;
    TRACE_TABLE(struct trace_warning) warnings;
    struct trace_failures refused, failed_builds; /* of enqueue calls, and of builds */
    struct trace_strings *strings;
    bool partial;       /* it is one stretch of time out of the recording */
    bool out_of_memory; /* something could not be added */
};

struct trace_options {
    uint32_t repeat;
    /* Where not 0, most of what is more than this much older than a file's last record is left out.
     */
    int64_t recent_ns;
    /*
     * The window to read; a `to_ns` of 0 is the end. It has the commands, calls, signals and marks
     * that begin in it, with their outcomes, and the memory that is alive in it. Processes,
     * spans and lifetimes are cut to it. Every window lists all processes, devices and programs.
     */
    int64_t from_ns, to_ns;
    size_t max_commands; /* where not 0, the window ends once it has roughly this many */
    void (*progress)(void *context, double fraction);
    void *context;
};

struct trace_error {
    char text[1024];
};

/*
 * Reads a recording's folder, or one process's file. `options` may be NULL. Returns NULL, with one
 * line in `error`, where there is no recording or it cannot be read at all.
 */
struct trace *trace_read(const char *path, const struct trace_options *options,
                         struct trace_error *error);

/* An empty trace, or NULL. */
struct trace *trace_new(void);
void trace_free(struct trace *trace);

/* Appends a zeroed item to a table and returns it; or sets `out_of_memory` and returns NULL. */
#define TRACE_ADD(trace, table)                                                                  \
    ((__typeof__((table).at))trace_grow((trace), &(table).at, &(table).count, &(table).capacity, \
                                        sizeof *(table).at))
void *trace_grow(struct trace *trace, void *array, size_t *count, size_t *capacity, size_t size);

/* The trace's one copy of a string, so equal strings have equal pointers. "" if memory runs out. */
const char *trace_string(struct trace *trace, const char *text, size_t length);

__attribute__((format(printf, 3, 4))) void trace_warn(struct trace *trace, const char *id,
                                                      const char *format, ...);

/* Adds the run that a manifest (a file named *.run) describes to `runs`. False if it is damaged. */
bool trace_read_manifest(struct trace *trace, const char *path);

#endif
