/* Reads one process's file, stream by stream, and says what was wrong with it. */
#include "profiler/format/pool.h"
#include "profiler/reader/reader.h"

#include <stdlib.h>
#include <string.h>

static void add_track(struct reader *reader, struct cursor cursor, uint32_t stream)
{
    size_t first = cursor.next_chunk;
    /* In format 1 a chunk does not say which regions and memories there are. */
    if (!is_format_1(reader) || reader->whole->recent_ns)
        skip_to_window(reader, &cursor);
    PUSH(reader->tracks, {.cursor = cursor,
                          .stream = stream,
                          .thread = TRACE_NONE,
                          .joins = cursor.next_chunk > first});
    if (!reader->trace->out_of_memory)
        set_index(reader, &reader->tracks_by_stream, stream, reader->tracks.count - 1);
}

static void read_streams(struct reader *reader)
{
    struct source *source = &reader->source;
    struct cursor outcomes = {.source = source}, cursor;
    read_contents(reader);
    for (size_t first = 0; first < source->chunks.count; first = cursor.end_chunk) {
        uint32_t stream = source->chunks.at[first].header.stream;
        cursor = cursor_open(source, first);
        if (stream == STREAM_DICTIONARY)
            read_definitions(reader, &cursor);
        else if (stream == STREAM_OUTCOMES)
            outcomes = cursor;
        else if (stream < STREAM_MEMORY)
            add_track(reader, cursor, stream);
        else if (stream == STREAM_MEMORY && !is_format_1(reader))
            read_memories(reader, &cursor);
    }
    read_threads(reader);
    if (!reader->trace->out_of_memory)
        read_outcomes(reader, &outcomes);
}

static void note_what_it_lacks(const struct reader *reader)
{
    struct trace_process *process = reader->process;
    if (is_format_1(reader))
        process->lacks |= FACT_PROGRAMS | FACT_ACCESSES | FACT_MEMORY | FACT_SIGNALS;
    else if (!process->wrapped)
        process->lacks |= FACT_SIGNALS;
    if (is_format_1(reader))
        process->why_no_samples = "an older oclap made this recording";
    if (!process->stacks)
        process->why_no_samples = NULL;
    if (!process->stacks || process->why_no_samples)
        process->lacks |= FACT_SAMPLES;
}

static void warn(struct reader *reader, const char *path)
{
    struct trace *trace = reader->trace;
    const struct source *source = &reader->source;
    uint32_t stop = source->header.stop_error;
    if (source->cut)
        trace_warn(trace, "truncated", "%s is cut short; what came after the cut is missing", path);
    if (source->damaged)
        trace_warn(trace, "damaged",
                   "%s is damaged; the parts that fail their checksums are left out", path);
    if (stop)
        trace_warn(trace, "recording-stopped",
                   "process %u stopped recording early, and its later commands are missing: %s",
                   reader->process->pid, stop_text(stop));
    /* Whoever ends the program alone leaves its writer to finish. */
    if (reader->process->ending == ENDED_SUDDENLY && !source->cut &&
        origin_read(source->descriptor, &source->header).pool_plus_1)
        trace_warn(
            trace, "truncated",
            "%s was not finished: it was copied meanwhile, or its writer was killed. Its last "
            "moments may be missing",
            path);
    reader->process->cut_short = source->cut || source->damaged || stop;
    reader->process->leaks_known &= !reader->process->cut_short;
}

static void forget(struct reader *reader)
{
    for (size_t i = 0; i < reader->tracks.count; i++) {
        struct track *track = &reader->tracks.at[i];
        cursor_close(&track->cursor);
        free(track->waits.at);
        free(track->open_spans.at);
        free(track->operands.at);
        free(track->numbers.at);
        free(track->commands.at);
        free(track->runs.at);
    }
    struct map *maps[] = {&reader->definitions, &reader->threads,        &reader->queues,
                          &reader->sites,       &reader->slots_by_place, &reader->tracks_by_stream,
                          &reader->texts,       &reader->contexts,       &reader->user_events,
                          &reader->mappings,    &reader->events,         &reader->memories,
                          &reader->contents};
    for (size_t i = 0; i < sizeof maps / sizeof *maps; i++)
        map_free(maps[i]);
    for (size_t i = 0; i < reader->unfinished_texts.count; i++)
        free(reader->unfinished_texts.at[i].bytes);
    free(reader->unfinished_texts.at);
    free(reader->kernels.at);
    free(reader->parameters.at);
    free(reader->slots.at);
    free(reader->tracks.at);
    free(reader->holdings.at);
    free(reader->twins.at);
    free(reader->source.chunks.at);
}

int64_t process_start(const struct source *source)
{
    return at_most(source->header.start_unix_ns - (uint64_t)source->trace->origin_unix_ns,
                   LONGEST_NS);
}

void read_process(struct source source, struct whole *whole, const char *path)
{
    struct trace *trace = source.trace;
    struct trace_process *process = TRACE_ADD(trace, trace->processes);
    if (!process)
        return;
    int64_t start = process_start(&source);
    bool running = pool_catch_up(source.descriptor);
    source_read_header(&source);
    *process = (struct trace_process){.program = "",
                                      .host = "",
                                      .rank = -1,

                                      .run = TRACE_NONE,
                                      .ending = running ? STILL_RUNNING : ENDED_SUDDENLY,
                                      .start = start,
                                      .end = start,
                                      .first_command = trace->commands.count,
                                      .first_call = trace->calls.count,
                                      .first_signal = trace->signals.count,
                                      .first_sample = trace->samples.count};
    struct reader reader = {.trace = trace,
                            .whole = whole,
                            .from = whole->from > start ? whole->from : start,
                            .to = whole->to,
                            .source = source,
                            .process = process,
                            .process_index = (uint32_t)trace->processes.count - 1,
                            .now = start,
                            .first_memory = trace->memories.count,
                            .unknown_device = TRACE_NONE};
    size_t first_span = trace->spans.count, first_wait = trace->waits.count;

    source_find_chunks(&reader.source);
    if (whole->recent_ns > 0)
        find_recent(&reader);
    read_streams(&reader);
    if (!trace->out_of_memory)
        merge_twins(&reader, first_wait);
    process->command_count = trace->commands.count - process->first_command;
    process->call_count = trace->calls.count - process->first_call;
    process->signal_count = trace->signals.count - process->first_signal;
    process->sample_count = trace->samples.count - process->first_sample;
    process->leaks_known &= !whole->recent_ns;
    sort_samples(&reader);
    finish_memories(&reader);
    clip_to_window(&reader, first_span);
    note_what_it_lacks(&reader);
    warn(&reader, path);
    forget(&reader);
}
