/* Reads programs, their text and their kernels. Equal ones of different processes become one. */
#include "base/hash.h"
#include "profiler/format/program_id.h"
#include "profiler/reader/reader.h"

#include <stdlib.h>
#include <string.h>

/* Twice what the recorder keeps. Pieces can repeat, so the file's size is no bound. */
enum { MAX_TEXT_BYTES = 256 << 20 };

/* Threads may write texts side by side, but each text's pieces are in order. */
static struct text *text_being_read(struct reader *reader, const uint64_t *f)
{
    enum { MOST_AT_ONCE = 1024 };
    for (size_t i = 0; i < reader->unfinished_texts.count; i++)
        if (reader->unfinished_texts.at[i].hash == f[TEXT_HASH])
            return &reader->unfinished_texts.at[i];
    if (f[TEXT_OFFSET] || f[TEXT_LENGTH] > MAX_TEXT_BYTES - reader->text_bytes ||
        reader->unfinished_texts.count == MOST_AT_ONCE)
        return NULL;
    struct text *text = TRACE_ADD(reader->trace, reader->unfinished_texts);
    if (text) {
        *text = (struct text){f[TEXT_HASH], calloc(f[TEXT_LENGTH] + 1, 1), f[TEXT_LENGTH]};
        reader->trace->out_of_memory |= !text->bytes;
        reader->text_bytes += text->length;
    }
    return text;
}

uint32_t add_text(struct reader *reader, const uint64_t *f)
{
    struct text *text = text_being_read(reader, f);
    const char *piece = defined_string(reader, f[TEXT_PIECE], "");
    size_t size = strlen(piece);
    if (!text || !text->bytes || f[TEXT_OFFSET] > text->length ||
        size > text->length - f[TEXT_OFFSET])
        return TRACE_NONE;
    memcpy(text->bytes + f[TEXT_OFFSET], piece, size);
    if (f[TEXT_OFFSET] + size < text->length)
        return TRACE_NONE;
    if (strlen(text->bytes) == text->length) /* or else a piece was lost */
        set_value(reader, &reader->texts, text->hash,
                  (uintptr_t)trace_string(reader->trace, text->bytes, text->length));
    free(text->bytes);
    *text = reader->unfinished_texts.at[--reader->unfinished_texts.count];
    return TRACE_NONE;
}

static const char *text_of(const struct reader *reader, uint64_t hash)
{
    return (const char *)(uintptr_t)map_get(&reader->texts, hash);
}

void read_contents(struct reader *reader)
{
    struct source *source = &reader->source;
    size_t first = 0;
    while (first < source->chunks.count && source->chunks.at[first].header.stream != STREAM_HEADERS)
        first++;
    if (first == source->chunks.count)
        return;
    for (struct cursor cursor = cursor_open(source, first); cursor_next(&cursor);) {
        uint64_t f[CONTENTS_FIELDS];
        cursor_fields(&cursor, f, CONTENTS_FIELDS);
        if (cursor.tag == RECORD_CONTENTS)
            set_value(reader, &reader->contents, f[CONTENTS_KEY], f[CONTENTS_HASH] + 1);
    }
}

/* Of a build that an earlier file has, only the number of its version is left. */
uint64_t hash_of_headers(const struct reader *reader, const uint64_t *f)
{
    if (!f[HEADERS_KEY])
        return with_headers(defined_headers(reader, f[HEADERS_EARLIER]),
                            defined_headers(reader, f[HEADERS_PART]));
    uint64_t hash_plus_1 = map_get(&reader->contents, f[HEADERS_KEY]);
    return hash_plus_1 ? hash_plus_1 - 1 : f[HEADERS_VERSION];
}

uint32_t add_program(struct reader *reader, const uint64_t *f)
{
    struct trace *trace = reader->trace;
    uint64_t headers = defined_headers(reader, f[PROGRAM_HEADERS]);
    uint64_t id = program_id_of(f[PROGRAM_CODE], headers, f[PROGRAM_OPTIONS]);
    if (index_of(&reader->whole->programs, id) == TRACE_NONE) {
        PUSH(trace->programs,
             {id, f[PROGRAM_CODE], f[PROGRAM_OPTIONS],
              .form = f[PROGRAM_FORM] < FORM_COUNT ? f[PROGRAM_FORM] : FORM_UNKNOWN,
              .headers_hash = headers});
        set_index(reader, &reader->whole->programs, id, trace->programs.count - 1);
    }
    if (trace->out_of_memory)
        return TRACE_NONE;
    uint32_t index = index_of(&reader->whole->programs, id);
    struct trace_program *program = &trace->programs.at[index];
    if (!program->source)
        program->source = text_of(reader, f[PROGRAM_SOURCE]);
    if (!program->options && reader->process->sources)
        program->options = f[PROGRAM_OPTIONS] ? text_of(reader, f[PROGRAM_OPTIONS]) : "";
    return index;
}

uint32_t intern_kernel(struct reader *reader, const char *name, uint32_t program)
{
    struct trace *trace = reader->trace;
    uint64_t key = hash_bytes(&name, sizeof name, program);
    for (uint32_t i; (i = index_of(&reader->whole->kernels, key)) != TRACE_NONE; key++)
        if (trace->kernels.at[i].name == name && trace->kernels.at[i].program == program)
            return i;
    PUSH(trace->kernels, {name, program});
    if (trace->out_of_memory)
        return TRACE_NONE;
    set_index(reader, &reader->whole->kernels, key, trace->kernels.count - 1);
    return (uint32_t)trace->kernels.count - 1;
}

uint32_t add_kernel(struct reader *reader, const uint64_t *f, size_t count)
{
    struct described described = {
        .kernel = intern_kernel(reader, defined_string(reader, f[KERNEL_NAME], "kernel"),
                                defined_index(reader, RECORD_PROGRAM, f[KERNEL_PROGRAM])),
        .first = (uint32_t)reader->parameters.count};
    for (size_t i = KERNEL_PARAMETERS; i < count; i++, described.count++)
        PUSH(reader->parameters, f[i] <= PARAMETER_WRITABLE ? f[i] : PARAMETER_UNDESCRIBED);
    PUSH(reader->kernels, described);
    return reader->trace->out_of_memory ? TRACE_NONE : (uint32_t)reader->kernels.count - 1;
}

void count_build(struct reader *reader, struct trace_call *call, const uint64_t *f)
{
    call->subject = defined_index(reader, RECORD_PROGRAM, f[HOST_SUBJECT]);
    call->context = context_of(reader, f[HOST_CONTEXT]);
    call->fetches = f[HOST_FETCHES] || strcmp(call->name, "clGetProgramInfo") == 0;
    call->failed = f[HOST_STATUS];
    if (call->subject == TRACE_NONE)
        return;
    struct trace_program *program = &reader->trace->programs.at[call->subject];
    int64_t *ns = call->fetches ? &program->fetch_ns : &program->build_ns;
    *ns = at_most((uint64_t)*ns + (uint64_t)(call->end - call->start), LONGEST_NS);
    program->builds += !call->fetches;
    program->failures += call->failed;
}
