/* Reads the threads' streams together, in order of time, which is what gives handles a meaning. */
#include "profiler/reader/reader.h"

#include <stdlib.h>
#include <string.h>

static void begin_span(struct reader *reader, const struct track *track, struct open_span *open,
                       bool continued)
{
    struct trace_span *span = reader->inside && open->region != TRACE_NONE
                                  ? TRACE_ADD(reader->trace, reader->trace->spans)
                                  : NULL;
    if (span)
        *span = (struct trace_span){reader->now, INT64_MAX, open->region, track->thread, continued};
    open->span = span ? (uint32_t)reader->trace->spans.count - 1 : TRACE_NONE;
}

static void end_span(struct reader *reader, struct track *track, int64_t time)
{
    uint32_t index = track->open_spans.at[--track->open_spans.count].span;
    struct trace_span *span = index == TRACE_NONE ? NULL : &reader->trace->spans.at[index];
    if (span)
        span->end = time > span->start ? time : span->start;
}

/* The thread has ended or its stream has a gap, so this is the last that was seen of its regions.
 */
static void end_spans(struct reader *reader, struct track *track)
{
    const struct trace *trace = reader->trace;
    int64_t time = reader_time(reader, track->time);
    for (size_t i = trace->calls.count; track->open_spans.count &&
                                        i-- > reader->process->first_call &&
                                        trace->calls.at[i].start >= time;)
        if (trace->calls.at[i].thread == track->thread && trace->calls.at[i].end > time &&
            trace->calls.at[i].end <= reader->process->end)
            time = trace->calls.at[i].end;
    while (track->open_spans.count)
        end_span(reader, track, time);
}

static void count_unended(struct reader *reader, const struct track *track)
{
    for (size_t i = 0; i < track->open_spans.count; i++) {
        if (track->open_spans.at[i].region == TRACE_NONE)
            continue;
        if (!reader->process->unended_regions++)
            reader->process->unended_region = track->open_spans.at[i].region;
    }
}

static uint32_t thread_of(struct reader *reader, uint32_t tid, const char *name)
{
    struct trace *trace = reader->trace;
    struct trace_thread *thread =
        index_of(&reader->threads, tid) == TRACE_NONE ? TRACE_ADD(trace, trace->threads) : NULL;
    if (thread) {
        *thread = (struct trace_thread){reader->process_index, tid, name};
        set_index(reader, &reader->threads, tid, trace->threads.count - 1);
    }
    uint32_t index = index_of(&reader->threads, tid);
    /* A thread may learn its name only after its first records. */
    if (index != TRACE_NONE && !*trace->threads.at[index].name)
        trace->threads.at[index].name = name;
    return index;
}

/* The regions that were entered in chunks which are not read are the innermost one's parents. */
static void reopen_regions(struct reader *reader, struct track *track, const uint64_t *f)
{
    enum { DEEPEST = 1024 };
    uint32_t region = defined_index(reader, RECORD_REGION, f[THREAD_REGION]);
    for (int64_t i = 0; i < at_most(f[THREAD_DEPTH], DEEPEST); i++)
        PUSH(track->open_spans, {TRACE_NONE, TRACE_NONE});
    for (size_t i = track->open_spans.count; i-- > 0 && region != TRACE_NONE;
         region = reader->trace->regions.at[region].parent)
        track->open_spans.at[i].region = region;
}

static void identify(struct reader *reader, struct track *track)
{
    struct trace *trace = reader->trace;
    uint64_t f[THREAD_FIELDS];
    cursor_fields(&track->cursor, f, THREAD_FIELDS);
    if (track->tid != (uint32_t)f[THREAD_TID]) {
        count_unended(reader, track);
        end_spans(reader, track);
    }
    track->tid = (uint32_t)f[THREAD_TID];
    track->thread = thread_of(reader, track->tid, defined_string(reader, f[THREAD_NAME], ""));
    track->operands.count = track->numbers.count = track->memory = 0;
    if (track->joins)
        reopen_regions(reader, track, f);
    track->joins = false;

    const struct numbered *last = track->runs.count ? &track->runs.at[track->runs.count - 1] : NULL;
    if (last &&
        f[THREAD_NEXT_COMMAND] <= last->first_number + (track->commands.count - last->first))
        return;
    struct numbered *run = TRACE_ADD(trace, track->runs);
    if (run)
        *run = (struct numbered){f[THREAD_NEXT_COMMAND], track->commands.count};
}

static void read_enter(struct reader *reader, struct track *track)
{
    uint64_t f[SPAN_FIELDS];
    cursor_fields(&track->cursor, f, SPAN_FIELDS);
    struct open_span open = {.region = defined_index(reader, RECORD_REGION, f[SPAN_REGION])};
    begin_span(reader, track, &open, false);
    PUSH(track->open_spans, open);
}

static void read_mark(struct reader *reader, const struct track *track)
{
    uint64_t f[MOMENT_FIELDS];
    cursor_fields(&track->cursor, f, MOMENT_FIELDS);
    if (f[MOMENT_TYPE] >= MARK_TYPE_COUNT)
        return;
    struct trace_mark mark = {reader->now, (enum trace_mark_type)f[MOMENT_TYPE], track->thread,
                              .name = defined_string(reader, f[MOMENT_NAME], "")};
    memcpy(&mark.value, &f[MOMENT_VALUE], sizeof mark.value);
    if (reader->inside)
        PUSH(reader->trace->marks, mark);
    if (mark.type == MARK_PAUSE || mark.type == MARK_RESUME)
        reader->paused = mark.type == MARK_PAUSE;
    if (mark.type == MARK_BURST_BEGIN || mark.type == MARK_BURST_END)
        reader->bursting = mark.type == MARK_BURST_BEGIN;
    /* Handles changed their meanings unseen. */
    if (mark.type == MARK_RESUME) {
        map_free(&reader->events);
        map_free(&reader->user_events);
        map_free(&reader->mappings);
        if (is_format_1(reader))
            map_free(&reader->memories);
        reader->memory_changes++;
    }
}

static void read_note(struct reader *reader, const struct track *track)
{
    uint64_t f[NOTE_FIELDS];
    cursor_fields(&track->cursor, f, NOTE_FIELDS);
    const char *name = defined_string(reader, f[NOTE_NAME], NULL);
    uint8_t tag = track->cursor.tag;
    uint32_t index;
    if (tag == RECORD_USER_EVENT && reader->inside)
        note_user_event(reader, f[NOTE_HANDLE]);
    else if (name && tag == RECORD_RENAME &&
             (index = command_of_event(reader, f[NOTE_HANDLE])) != TRACE_NONE)
        rename_command(reader, index, name);
    else if (!is_format_1(reader))
        return;
    else if (tag == RECORD_RETAIN_MEMORY || tag == RECORD_FREE_MEMORY)
        handle_referenced(reader, f[NOTE_HANDLE], tag == RECORD_RETAIN_MEMORY ? 1 : -1);
    else if (name && tag == RECORD_NAME_MEMORY &&
             (index = handle_used(reader, f[NOTE_HANDLE])) != TRACE_NONE)
        reader->trace->memories.at[index].name = name;
}

/* Says again, at the window's start, what holds from before it. */
static void enter_window(struct reader *reader)
{
    uint32_t thread = TRACE_NONE;
    reader->inside = true;
    reader->now = reader->from;
    for (size_t i = 0; i < reader->tracks.count; i++) {
        struct track *track = &reader->tracks.at[i];
        for (size_t depth = 0; depth < track->open_spans.count; depth++)
            begin_span(reader, track, &track->open_spans.at[depth], true);
        thread = thread == TRACE_NONE ? track->thread : thread;
    }
    if (reader->paused)
        PUSH(reader->trace->marks, {reader->now, MARK_PAUSE, thread, .name = ""});
    if (reader->bursting)
        PUSH(reader->trace->marks, {reader->now, MARK_BURST_BEGIN, thread, .name = ""});
}

static void read_timed_record(struct reader *reader, struct track *track)
{
    uint8_t tag = track->cursor.tag;
    if (tag == RECORD_COMMAND)
        read_command(reader, track);
    else if (tag == RECORD_CALL)
        read_call(reader, track);
    else if (tag == RECORD_ENTER)
        read_enter(reader, track);
    else if (tag == RECORD_LEAVE && track->open_spans.count)
        end_span(reader, track, reader->now);
    else if (tag == RECORD_LEAVE)
        reader->process->stray_ends += reader->inside;
    else if (tag == RECORD_MARK)
        read_mark(reader, track);
    else if (tag == RECORD_SIGNAL)
        read_signal(reader, track);
    else if (tag == RECORD_SAMPLE && reader->inside)
        read_sample(reader, track);
    else if (tag == RECORD_REFUSED && reader->inside)
        read_refusal(reader, track);
    else if (tag >= RECORD_RENAME && tag <= RECORD_FREE_MEMORY)
        read_note(reader, track);
    track->waits.count = 0;
}

static void read_waits(struct reader *reader, struct track *track)
{
    const uint8_t *at = track->cursor.payload, *end = at + track->cursor.length;
    for (uint64_t field, *handle; at < end && (handle = TRACE_ADD(reader->trace, track->waits));) {
        at = take_number(at, end, &field);
        *handle = event_handle(track, field);
    }
}

/* Tells whether the record only announces a call, and if so keeps it, in case no other follows. */
static bool keep_announcement(struct track *track)
{
    const struct cursor *cursor = &track->cursor;
    struct announcement *kept = &track->announced;
    kept->tag = cursor->tag == RECORD_COMMAND_BEGUN ? RECORD_COMMAND
                : cursor->tag == RECORD_CALL_BEGUN  ? RECORD_CALL
                                                    : 0;
    if (kept->tag) {
        kept->length = (uint8_t)at_most(cursor->length, sizeof kept->payload);
        memcpy(kept->payload, cursor->payload, kept->length);
    }
    return kept->tag;
}

static bool take_up_announcement(struct track *track)
{
    struct announcement *kept = &track->announced;
    track->cursor.tag = kept->tag;
    track->cursor.payload = kept->payload;
    track->cursor.length = kept->length;
    track->endless = kept->tag && !track->cursor.after_gap && !track->cursor.source->cut;
    kept->tag = 0;
    return track->endless;
}

/* Moves on to the track's next record that has a time. False at the end of its stream. */
static bool advance(struct reader *reader, struct track *track)
{
    struct cursor *cursor = &track->cursor;
    bool fresh = false;
    while (cursor_next(cursor)) {
        if (cursor->after_gap) {
            end_spans(reader, track);
            track->waits.count = track->announced.tag = 0;
        }
        if (cursor->new_chunk) {
            fresh = true;
            track->event = 0;
        }
        if (cursor->tag == RECORD_THREAD) {
            identify(reader, track);
        } else if (track->thread == TRACE_NONE) {
            continue;
        } else if (cursor->tag == RECORD_SITE) {
            define_slot(reader, track);
        } else if (cursor->tag == RECORD_OPERANDS) {
            define_operands(reader, track);
        } else if (cursor->tag == RECORD_WAITS) {
            read_waits(reader, track);
        } else if (cursor->tag >= RECORD_COMMAND && cursor->tag < RECORD_TIMES) {
            uint64_t difference;
            cursor_fields(cursor, &difference, 1);
            track->time = (fresh ? 0 : track->time) + unzigzag(difference);
            fresh = false;
            if (!keep_announcement(track))
                return true;
        }
    }
    return take_up_announcement(track);
}

static void sift_down(struct track **heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1]->time < heap[child]->time;
        if (heap[at]->time <= heap[child]->time)
            break;
        struct track *swapped = heap[at];
        heap[at] = heap[child];
        heap[child] = swapped;
    }
}

void read_threads(struct reader *reader)
{
    struct track **heap = calloc(reader->tracks.count + 1, sizeof *heap);
    size_t count = 0;
    reader->trace->out_of_memory |= !heap;
    for (size_t i = 0; heap && i < reader->tracks.count; i++)
        if (advance(reader, &reader->tracks.at[i]))
            heap[count++] = &reader->tracks.at[i];
    for (size_t i = count / 2; i-- > 0;)
        sift_down(heap, count, i);
    while (count && !reader->trace->out_of_memory) {
        int64_t time = reader_time(reader, heap[0]->time);
        if (!reader->inside && time >= reader->from)
            enter_window(reader);
        if (time >= reader->to)
            break;
        if (time > reader->now)
            reader->now = time;
        read_timed_record(reader, heap[0]);
        if (!advance(reader, heap[0]))
            heap[0] = heap[--count];
        sift_down(heap, count, 0);
    }
    if (!reader->inside && reader->process->end > reader->from)
        enter_window(reader);
    for (size_t i = 0; !count && i < reader->tracks.count; i++)
        count_unended(reader, &reader->tracks.at[i]);
    free(heap);
}
