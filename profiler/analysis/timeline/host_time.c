/*
 * A sample of a thread that did not run covers a stretch of time, and counts for what it shares
 * with a gap. A sample of a running thread shows one moment, and counts in full where that is in a
 * gap. Those are then scaled to the time that the gaps are known to leave, which takes out most
 * noise.
 * A thread that waits for a processor is still in its function, so that time is shared out too.
 */
#include "profiler/analysis/timeline/host_time.h"

#include "base/folder.h"
#include "base/hash.h"
#include "profiler/analysis/support/lookup.h"

#include <math.h>
#include <string.h>

/* The first of a thread's samples that ends after `time`. */
static uint32_t first_after(const struct trace *trace, struct groups samples, uint32_t thread,
                            int64_t time)
{
    uint32_t low = samples.first[thread], high = samples.first[thread + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (trace->samples.at[samples.items[middle]].time > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void add_piece(struct scratch *scratch, struct host_time *host, uint32_t gap, uint32_t stack,
                      enum trace_thread_state state, int64_t ns)
{
    static const char *const states[THREAD_STATE_COUNT] = {
        [THREAD_RUNNING] = "(outside the program's code)",
        [THREAD_SLEEPING] = "(sleeping, or waiting for a thread)",
        [THREAD_IN_IO] = "(waiting for I/O)",
        [THREAD_STOPPED] = "(stopped)",
        [THREAD_PREEMPTED] = "(waiting for a processor)"};
    const struct trace_location *function =
        stack == TRACE_NONE ? NULL : host->stages[stack].function;
    *ADD(scratch, host->pieces) =
        (struct host_piece){gap, stack, state, ns, function ? function->function : states[state]};
}

/*
 * A sleep is known only by its length, and is laid to the end of the time between two readings. One
 * that waited for a callback or another thread came first, though, as early as the command allows.
 */
static int64_t end_of(const struct graph *graph, const struct gap *gap,
                      const struct trace_sample *sample)
{
    const struct host_wait *waker =
        gap->after == TRACE_NONE ? NULL : graph_foreign_waker(graph, gap->after);
    if (!waker || sample->state != THREAD_SLEEPING || sample->time <= waker->end ||
        sample->time - sample->ns >= waker->end)
        return sample->time;
    int64_t earliest = graph->trace->commands.at[waker->awaited].enqueued + sample->ns;
    return least(sample->time, most(waker->end, earliest));
}

/* Returns how long the thread ran in the part of the gap that its samples span. */
static int64_t study_gap(struct scratch *scratch, struct host_time *host, struct groups samples,
                         uint32_t index, int64_t *unseen_ns)
{
    const struct trace *trace = host->graph->trace;
    const struct gap *gap = &host->gaps.at[index];
    bool stacks =
        !(trace->processes.at[trace->threads.at[gap->thread].process].lacks & FACT_SAMPLES);
    uint32_t first = samples.first[gap->thread], end = samples.first[gap->thread + 1];
    int64_t off[THREAD_STATE_COUNT] = {0}, length = gap->to - gap->from, left = length;
    for (uint32_t i = first_after(trace, samples, gap->thread, gap->from); i < end; i++) {
        const struct trace_sample *sample = &trace->samples.at[samples.items[i]];
        if (sample->state != THREAD_RUNNING) {
            int64_t until = end_of(host->graph, gap, sample);
            int64_t shared = least(until, gap->to) - most(until - sample->ns, gap->from);
            shared = most(0, least(shared, left));
            off[sample->state] += shared;
            left -= shared;
            host->estimated |= sample->away_ns > 0;
        } else if (stacks && sample->time <= gap->to) {
            add_piece(scratch, host, index, sample->stack, THREAD_RUNNING,
                      least(sample->ns, SECOND));
        }
        /* Samples of different states may cover the same stretch, and so end together. */
        if (sample->time > gap->to &&
            (i + 1 == end || trace->samples.at[samples.items[i + 1]].time -
                                     trace->samples.at[samples.items[i + 1]].ns >=
                                 gap->to))
            break;
    }
    for (enum trace_thread_state state = 0; stacks && state < THREAD_COLLECTING; state++)
        if (off[state])
            add_piece(scratch, host, index, TRACE_NONE, state, off[state]);
    length -= host->collecting_ns[index] = off[THREAD_COLLECTING];
    length -= *unseen_ns = off[THREAD_UNSEEN];
    host->working_ns[index] = length - off[THREAD_SLEEPING] - off[THREAD_STOPPED];
    host->off_ns[index] = length - left - off[THREAD_PREEMPTED];
    if (!stacks || first == end)
        return 0;
    const struct trace_sample *earliest = &trace->samples.at[samples.items[first]];
    return most(0, left - most(0, earliest->time - earliest->ns - gap->from) -
                       most(0, gap->to - trace->samples.at[samples.items[end - 1]].time));
}

static uint64_t place_of(const struct trace *trace, const struct gap *gap)
{
    const char *names[] = {gap->before == TRACE_NONE ? NULL : site_of(trace, gap->before)->name,
                           gap->after == TRACE_NONE ? NULL : site_of(trace, gap->after)->name};
    return hash_bytes(names, sizeof names, 0);
}

/*
 * The first short gaps at a place pass before the writer has seen what the thread does there. They
 * are like the later ones. Where there are none, nothing says that the thread worked.
 */
static void fill_in_unseen(struct scratch *scratch, struct host_time *host,
                           const int64_t *unseen_ns)
{
    const struct trace *trace = host->graph->trace;
    struct map *numbers = scratch_map(scratch);
    size_t wanted = 0;
    for (size_t i = 0; i < host->gaps.count; i++)
        wanted += unseen_ns[i] != 0;
    if (!wanted)
        return;
    struct seen {
        double count, off;
    } *places = NEW(scratch, FOR_STEP, struct seen, wanted);
    for (size_t i = 0; i < host->gaps.count; i++)
        if (unseen_ns[i])
            scratch_number(scratch, numbers, place_of(trace, &host->gaps.at[i]));
    for (size_t i = 0; i < host->gaps.count; i++) {
        int64_t length = host->working_ns[i] + host->off_ns[i];
        uint64_t number = map_get(numbers, place_of(trace, &host->gaps.at[i]));
        if (number && !unseen_ns[i] && length >= LONG_ABSENCE_NS) {
            places[number - 1].count++;
            places[number - 1].off += (double)host->off_ns[i] / (double)length;
        }
    }
    for (size_t i = 0; i < host->gaps.count; i++) {
        if (!unseen_ns[i])
            continue;
        struct seen seen = places[map_get(numbers, place_of(trace, &host->gaps.at[i])) - 1];
        int64_t off = time_from((double)unseen_ns[i] * share_of(seen.off, seen.count));
        host->off_ns[i] += off;
        host->working_ns[i] += seen.count ? unseen_ns[i] - off : 0;
    }
}

struct host_time measure_host_time(struct scratch *scratch, const struct graph *graph,
                                   struct gaps gaps)
{
    const struct trace *trace = graph->trace;
    struct host_time host = {.graph = graph,
                             .gaps = gaps,
                             .stages = choose_stages(scratch, NULL),
                             .working_ns = NEW(scratch, FOR_STEP, int64_t, gaps.count),
                             .off_ns = NEW(scratch, FOR_STEP, int64_t, gaps.count),
                             .collecting_ns = NEW(scratch, FOR_STEP, int64_t, gaps.count)};
    uint32_t *threads = NEW(scratch, FOR_STEP, uint32_t, trace->samples.count);
    for (size_t i = 0; i < trace->samples.count; i++)
        threads[i] = trace->samples.at[i].thread;
    struct groups samples =
        scratch_group(scratch, threads, trace->samples.count, trace->threads.count);
    double ran = 0, sampled = 0, preempted = 0, count = 0;
    int64_t *unseen_ns = NEW(scratch, FOR_STEP, int64_t, gaps.count);
    for (uint32_t i = 0; i < gaps.count; i++)
        ran += (double)study_gap(scratch, &host, samples, i, &unseen_ns[i]);
    fill_in_unseen(scratch, &host, unseen_ns);
    for (size_t i = 0; i < host.pieces.count; i++) {
        const struct host_piece *piece = &host.pieces.at[i];
        sampled += piece->state == THREAD_RUNNING ? (double)piece->ns : 0;
        count += piece->state == THREAD_RUNNING;
        preempted += piece->state == THREAD_PREEMPTED ? (double)piece->ns : 0;
    }
    /* A handful of samples cannot stand for much more than themselves. */
    double scale = fmin(fmax(2, count / 2), share_of(ran, sampled));
    double shared = fmin(preempted, 4 * scale * sampled);
    for (size_t i = 0; i < host.pieces.count; i++) {
        struct host_piece *piece = &host.pieces.at[i];
        if (piece->state == THREAD_RUNNING)
            piece->ns = time_from((scale + share_of(shared, sampled)) * (double)piece->ns);
        else if (piece->state == THREAD_PREEMPTED)
            piece->ns = time_from((1 - share_of(shared, preempted)) * (double)piece->ns);
    }
    return host;
}

static int by_falling_time(const void *left, const void *right)
{
    const struct host_function *a = left, *b = right;
    return a->idle_ns != b->idle_ns ? COMPARE(b->idle_ns, a->idle_ns) : strcmp(a->name, b->name);
}

void sort_host_functions(struct host_functions *functions)
{
    SORT(*functions, by_falling_time);
}

/* The line of the stack that is in its innermost function, or NULL. */
static const struct trace_location *line_of(const struct stage *stage)
{
    return stage->function && stage->function->file && stage->function->line ? stage->function
                                                                             : NULL;
}

/* A script's top level has all kinds of work, so each of its lines counts as a function. */
static bool is_top_level(const char *function)
{
    return !strcmp(function, "<module>");
}

uint64_t host_function_key(const char *name, const struct source_place *source)
{
    uint64_t key[] = {(uintptr_t)name, (uintptr_t)source->file, source->line};
    return is_top_level(name) ? hash_bytes(key, sizeof key, 0) : key[0];
}

const char *say_in_function(struct scratch *scratch, const struct host_function *function)
{
    const struct source_place *source = &function->source;
    if (function->state == THREAD_IN_IO)
        return "spent waiting for I/O";
    return is_top_level(function->name) && source->file
               ? say(scratch, "at %s:%u", last_part(source->file), source->line)
               : say(scratch, "in %s", function->name);
}

struct host_functions sum_host_functions(struct scratch *scratch, const struct host_time *host,
                                         const bool *chosen, const struct steady_state *steady)
{
    struct host_functions functions = {0};
    struct map *numbers = scratch_map(scratch), *by_line = scratch_map(scratch),
               *longest = scratch_map(scratch);
    for (size_t i = 0; i < host->pieces.count; i++) {
        const struct host_piece *piece = &host->pieces.at[i];
        const struct gap *gap = &host->gaps.at[piece->gap];
        if (!piece->ns || (chosen ? !chosen[piece->gap] : gap->device != steady->device))
            continue;
        const struct stage *stage = piece->stack == TRACE_NONE ? NULL : &host->stages[piece->stack];
        const struct trace_location *line = stage ? line_of(stage) : NULL;
        struct source_place source = source_of(line);
        uint32_t number = scratch_number(scratch, numbers, host_function_key(piece->name, &source));
        if (number >= functions.count)
            *ADD(scratch, functions) =
                (struct host_function){.name = piece->name, .state = piece->state};
        struct host_function *function = &functions.at[number];
        add_time(&function->idle_ns, piece->ns);
        add_time(&function->start_up_ns, steady && gap->to <= steady->start ? piece->ns : 0);
        if (!line)
            continue;
        uint64_t key = hash_bytes(&line->file, sizeof line->file, pair(number, line->line));
        uint64_t ns = map_get(by_line, key) + piece->ns;
        scratch_put(scratch, by_line, key, ns);
        if (ns > map_get(longest, number)) {
            scratch_put(scratch, longest, number, ns);
            function->source = source;
        }
    }
    sort_host_functions(&functions);
    return functions;
}
