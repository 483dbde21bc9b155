/* The state of reading one process's file, shared by the steps that do it. */
#ifndef TRACE_READER_H
#define TRACE_READER_H

#include "base/map.h"
#include "profiler/reader/chunks.h"

/* What a command's slot stands for. */
struct meaning {
    uint32_t site; /* TRACE_NONE until a command uses it */
    uint32_t use, flags;
};

/* A site as a thread defined it, before its ids and handles mean anything. */
struct slot {
    uint64_t fields[SITE_1_FIELDS];
    struct meaning meaning; /* in format 1, where commands name sites themselves */
    uint64_t memories;      /* and `memory_changes` when that was found */
};

/* A record of operands, whose numbers are a run of the track's `numbers`. */
struct operands {
    uint32_t slot, first, count;
    struct meaning meaning;
};

/* Commands with consecutive numbers, from this place in a track's `commands` on. */
struct numbered {
    uint64_t first_number;
    size_t first;
};

/* One thread's stream. */
struct track {
    struct cursor cursor;
    uint64_t time, event, memory; /* of the last record, as stored */
    uint32_t stream, thread, tid;
    struct announcement {
        uint8_t tag, length, payload[127];
    } announced;  /* the last record, if it was of a call that had only begun; else its tag is 0 */
    bool endless; /* the present record is that one */
    bool joins;   /* it is read from the middle, where regions may be open */
    TRACE_TABLE(uint64_t) waits; /* handles, for the next command or call */
    TRACE_TABLE(struct open_span {
        uint32_t region; /* TRACE_NONE for one that is not in the dictionary */
        uint32_t span;   /* TRACE_NONE for that, and until the window begins */
    })
    open_spans;
    TRACE_TABLE(struct operands) operands; /* since the last Thread record */
    TRACE_TABLE(uint64_t) numbers;
    /* Where the stream's commands went. Their numbers have gaps where chunks are missing. */
    TRACE_TABLE(uint32_t) commands;
    TRACE_TABLE(struct numbered) runs;
};

/* In format 1, what is known of one of the trace's memories while its file is read. */
struct holding {
    int64_t references, allocated; /* the time at which the allocation returned */
    uint32_t before;               /* the memory that had this handle until then */
};

/* A tracked event with the handle of an earlier command, and so perhaps that command. */
struct twin {
    uint32_t later, earlier;
    bool renames;
};

/* A kernel as one process's driver described it. Its parameters are a run of `parameters`. */
struct described {
    uint32_t kernel, first, count;
};

/* What the readers of a recording's files share. */
struct whole {
    struct map regions, programs, kernels, uses; /* by hash, to an index plus one */
    int64_t from, to, recent_ns;
    int64_t end; /* the latest time known to be in the recording */
};

struct reader {
    struct trace *trace;
    struct whole *whole;
    struct source source;
    struct trace_process *process;
    uint32_t process_index;
    int64_t now; /* the latest time read, in the trace's terms */
    int64_t from, to;
    bool inside;           /* the window has begun */
    bool paused, bursting; /* until then, as far as is known */
    size_t unfinished;     /* commands whose outcomes are still to be read */

    struct map definitions; /* by id and tag, to a string, a hash or an index plus one */
    struct map contents;    /* by key, to the hash of a build's headers plus one */
    struct map texts;       /* by hash, to a string */
    struct map threads, contexts, queues, sites, slots_by_place, tracks_by_stream;
    struct map events, user_events, memories; /* by handle; memories by id from format 2 on */
    struct map mappings; /* by memory: twice how many, plus one if any writes */
    uint64_t memory_changes;
    size_t first_memory, described_memories; /* those from the stream of memory end there */
    uint32_t unknown_device;
    TRACE_TABLE(struct described) kernels;
    TRACE_TABLE(uint8_t) parameters;
    TRACE_TABLE(struct text {
        uint64_t hash;
        char *bytes;
        size_t length;
    })
    unfinished_texts;
    size_t text_bytes;
    TRACE_TABLE(struct slot) slots;
    TRACE_TABLE(struct track) tracks;
    TRACE_TABLE(struct holding) holdings;
    TRACE_TABLE(struct twin) twins;
};

static inline bool is_format_1(const struct reader *reader)
{
    return reader->source.header.version < 2;
}

/* Maps here hold an index plus one, so that a missing key gives TRACE_NONE. */
static inline uint32_t index_of(const struct map *map, uint64_t key)
{
    return (uint32_t)map_get(map, key) - 1;
}

static inline void set_value(struct reader *reader, struct map *map, uint64_t key, uint64_t value)
{
    if (!map_put(map, key, value))
        reader->trace->out_of_memory = true;
}

static inline void set_index(struct reader *reader, struct map *map, uint64_t key, size_t index)
{
    set_value(reader, map, key, (uint32_t)(index + 1));
}

#define PUSH(table, ...)                                                 \
    do {                                                                 \
        __typeof__(*(table).at) item_ = __VA_ARGS__;                     \
        __typeof__((table).at) place_ = TRACE_ADD(reader->trace, table); \
        if (place_)                                                      \
            *place_ = item_;                                             \
    } while (0)

/* Longer than any recording, and small enough that sums of times cannot overflow. Likewise sizes.
 */
#define LONGEST_NS ((int64_t)1 << 56)
#define LARGEST_BYTES ((int64_t)1 << 48)

/* How long after its time a record may be written, in a stream that threads share. */
#define LATE_RECORD_NS ((int64_t)2000000000)

static inline int64_t at_most(uint64_t value, int64_t limit)
{
    return value < (uint64_t)limit ? (int64_t)value : limit;
}

/* A stored host time in the trace's terms. */
static inline int64_t stored_time(const struct reader *reader, uint64_t stored)
{
    uint64_t start = reader->source.header.start_ns;
    return reader->process->start + (stored > start ? at_most(stored - start, LONGEST_NS) : 0);
}

/* The same, and extends the process to that time. */
static inline int64_t reader_time(struct reader *reader, uint64_t stored)
{
    int64_t time = stored_time(reader, stored);
    if (time > reader->process->end)
        reader->process->end = time;
    return time;
}

/* definitions.c */
void read_definitions(struct reader *reader, struct cursor *cursor);
uint32_t defined_index(const struct reader *reader, enum record_tag tag, uint64_t id);
uint64_t defined_headers(const struct reader *reader, uint64_t id);
const char *defined_string(const struct reader *reader, uint64_t id, const char *otherwise);

/* programs.c. An add_ takes a record's fields, and returns the index to define, or TRACE_NONE. */
void read_contents(struct reader *reader);
uint64_t hash_of_headers(const struct reader *reader, const uint64_t *fields);
uint32_t add_text(struct reader *reader, const uint64_t *fields);
uint32_t add_program(struct reader *reader, const uint64_t *fields);
uint32_t add_kernel(struct reader *reader, const uint64_t *fields, size_t count);
uint32_t intern_kernel(struct reader *reader, const char *name, uint32_t program);
void count_build(struct reader *reader, struct trace_call *call, const uint64_t *fields);

/* sites.c */
void define_slot(struct reader *reader, const struct track *track);
void define_operands(struct reader *reader, struct track *track);
const struct meaning *use_slot(struct reader *reader, struct track *track, uint64_t number);
void rename_command(struct reader *reader, uint32_t command, const char *name);
uint32_t context_of(struct reader *reader, uint64_t number);

/* uses.c: these also give the site its memory. A memory operand is OPERAND_MEMORY plus its id. */
uint32_t use_of(struct reader *reader, struct trace_site *site, const uint64_t *site_fields,
                const uint64_t *operands, size_t count);
uint32_t use_in_format_1(struct reader *reader, struct trace_site *site,
                         const uint64_t *site_fields);

/* memories.c */
void read_memories(struct reader *reader, struct cursor *cursor);
uint32_t add_memory(struct reader *reader, uint64_t key, int64_t created);
uint32_t memory_of(struct reader *reader, uint64_t key);
void finish_memories(struct reader *reader);

/* memories_1.c */
uint32_t handle_used(struct reader *reader, uint64_t handle);
uint32_t handle_allocated(struct reader *reader, const uint64_t *fields, struct trace_call *call);
uint32_t handle_referenced(struct reader *reader, uint64_t handle, int change);

/* threads.c */
void read_threads(struct reader *reader);

/* calls.c: these read the track's present record. */
void read_command(struct reader *reader, struct track *track);
void read_call(struct reader *reader, struct track *track);
void read_refusal(struct reader *reader, const struct track *track);

/* events.c */
static inline uint64_t event_handle(struct track *track, uint64_t field)
{
    return track->event += unzigzag(field - 1);
}
uint32_t command_of_event(const struct reader *reader, uint64_t handle);
void note_event(struct reader *reader, uint64_t handle, uint32_t command);
void note_user_event(struct reader *reader, uint64_t handle);
uint32_t add_extra(struct reader *reader, const struct track *track, uint64_t hash);
void read_signal(struct reader *reader, struct track *track);

/* samples.c */
void read_sample(struct reader *reader, const struct track *track);
void sort_samples(const struct reader *reader);

/* outcomes.c */
void read_outcomes(struct reader *reader, struct cursor *cursor);
void merge_twins(struct reader *reader, size_t first_wait);

/* window.c */
void skip_to_window(const struct reader *reader, struct cursor *cursor);
void find_recent(struct reader *reader);
void clip_to_window(struct reader *reader, size_t first_span);

struct weights {
    TRACE_TABLE(struct weight {
        int64_t time;
        uint32_t bytes;
    })
    chunks;
};
/* Adds the threads' chunks that a file opened after `from`. Its start is in the trace's terms. */
void weigh_chunks(struct weights *weights, struct source *source, int64_t start, int64_t from);
/* When those hold about so many commands, or INT64_MAX. Frees them. */
int64_t end_of_window(struct weights *weights, size_t commands);

/* process.c: adds the process in an open file whose header is good. */
int64_t process_start(const struct source *source);
void read_process(struct source source, struct whole *whole, const char *path);

#endif
