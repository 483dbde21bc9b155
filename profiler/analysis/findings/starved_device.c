/* The device idles at the same place again and again, while the host works. */
#include "base/hash.h"
#include "profiler/analysis/findings/review.h"
#include "profiler/format/pool.h"

#include <math.h>

/* Shorter gaps are the ordinary cost of enqueueing, and nothing tells whether they are sleep. */
#define STARVING LONG_ABSENCE_NS

/* A few looks find even a sleeping thread awake. Work with a larger error may be only those. */
#define LARGEST_DOUBT 0.75

/* The gaps on one device between the same two kinds of command. */
struct starvation {
    uint64_t count;
    int64_t total_ns, longest_ns;
    uint32_t gap; /* the latest */
    bool recurs;
};

static const struct gap *gap_at(const struct review *review, uint32_t index)
{
    return &review->analysis->gaps.at[index];
}

static uint32_t entry_of(const struct review *review, uint32_t command)
{
    return device_entry(review->trace, site_of(review->trace, command));
}

static bool starves(const struct review *review, uint32_t index)
{
    const struct gap *gap = gap_at(review, index);
    return gap->before != TRACE_NONE && gap->after != TRACE_NONE &&
           review->host->working_ns[index] >= STARVING &&
           entry_of(review, gap->before) == entry_of(review, gap->after);
}

static uint64_t key_of(const struct review *review, const struct gap *gap)
{
    uint32_t key[] = {entry_of(review, gap->after), cell_of(review, gap->before),
                      cell_of(review, gap->after)};
    return hash_bytes(key, sizeof key, 0);
}

/*
 * One long gap is a phase of the program, not starvation. Gaps that come only now and then may be
 * the scheduler's doing, so they count for less, and rare ones not at all.
 */
static int64_t recurring_ns(const struct review *review, const struct map *launches,
                            const struct starvation *starvation)
{
    const struct gap *gap = gap_at(review, starvation->gap);
    uint32_t entry = entry_of(review, gap->after);
    int64_t chances = least((int64_t)map_get(launches, pair(entry, cell_of(review, gap->before))),
                            (int64_t)map_get(launches, pair(entry, cell_of(review, gap->after))));
    if (starvation->count < 4 || (int64_t)starvation->count < chances / 50)
        return 0;
    bool regular = (int64_t)starvation->count >= chances / 2;
    return (starvation->total_ns - starvation->longest_ns) / (regular ? 1 : 5);
}

/* By device and cell. */
static const struct map *count_launches(const struct review *review)
{
    struct map *launches = scratch_map(review->scratch);
    for (size_t i = 0; i < review->sites.count; i++) {
        uint32_t site = review->sites.at[i];
        uint64_t key = pair(device_entry(review->trace, &review->trace->sites.at[site]),
                            review->analysis->cells->of_sites[site]);
        scratch_put(review->scratch, launches, key,
                    map_get(launches, key) + tally_of(review, site)->counts.count);
    }
    return launches;
}

/* The innermost of the program's regions that covers most of a gap, or ROOT. */
static uint32_t region_during(const struct review *review, const struct gap *gap)
{
    const struct analysis *analysis = review->analysis;
    uint32_t found = ROOT;
    for (size_t i = 0; i < review->spans.count; i++) {
        const struct trace_span *span = &review->trace->spans.at[review->spans.at[i]];
        uint32_t region = analysis->span_regions[span->region];
        if (span->thread == gap->thread &&
            least(span->end, gap->to) - most(span->start, gap->from) > (gap->to - gap->from) / 2 &&
            analysis->regions.at[region].depth > analysis->regions.at[found].depth)
            found = region;
    }
    return found;
}

/* " Most of that is in decode.", from the samples of the chosen gaps. */
static const char *say_functions(const struct review *review, const bool *chosen,
                                 struct source_place *source, bool *in_io)
{
    struct host_functions all = sum_host_functions(review->scratch, review->host, chosen, NULL);
    const struct host_function *top[2] = {0};
    double whole = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (all.at[i].state != THREAD_RUNNING && all.at[i].state != THREAD_IN_IO)
            continue;
        whole += (double)all.at[i].idle_ns;
        top[1] = top[0] && !top[1] ? &all.at[i] : top[1];
        top[0] = top[0] ? top[0] : &all.at[i];
    }
    if (!top[0])
        return "";
    *source = top[0]->source;
    *in_io = top[0]->state == THREAD_IN_IO && 2 * (double)top[0]->idle_ns > whole;
    const char *text =
        say(review->scratch, " %s of that is %s", show_share((double)top[0]->idle_ns / whole).text,
            say_in_function(review->scratch, top[0]));
    if (!top[1] || (double)top[1]->idle_ns < 0.15 * whole)
        return say(review->scratch, "%s.", text);
    return say(review->scratch, "%s, and %s %s.", text,
               show_share((double)top[1]->idle_ns / whole).text,
               say_in_function(review->scratch, top[1]));
}

/*
 * Where gaps hold both work and estimated sleep, the work is a share of the writer's looks. That is
 * binomial, and this gives two standard errors.
 */
static double doubt_of(const struct review *review, double working_ns, double off_ns)
{
    double looks = (working_ns + off_ns) / (double)(POOL_ROUND_MS * MS);
    return review->host->estimated ? 2 * sqrt(off_ns / working_ns / looks) : 0;
}

static const char *say_doubt(const struct review *review, double error)
{
    return error > 0.1
               ? say(review->scratch,
                     " The host also sleeps there, so these times are estimates, within %.0f%%; "
                     "--stacks measures them.",
                     100 * error)
               : "";
}

static int by_time(const void *left, const void *right)
{
    return COMPARE(((const struct moved_work *)left)->from,
                   ((const struct moved_work *)right)->from);
}

/* The work moves to before the thread's last wait, where the device still has something to do. */
static struct moved_work move_of(const struct review *review, uint32_t index)
{
    const struct gap *gap = gap_at(review, index);
    uint32_t wait = review->graph->wakers[gap->after];
    if (wait != TRACE_NONE && review->graph->waits.at[wait].end > gap->from)
        wait = TRACE_NONE;
    return (struct moved_work){gap->from, review->host->working_ns[index], gap->thread, wait};
}

/* Of the gaps at one place, the one that is nearest to their mean length. */
static const struct gap *typical_gap(const struct review *review, const struct starvation *place)
{
    const struct gap *best = gap_at(review, place->gap);
    const uint64_t key = key_of(review, best);
    int64_t mean = place->total_ns / (int64_t)place->count, least_off = INT64_MAX;
    for (size_t i = 0; i < review->gaps.count; i++) {
        uint32_t index = review->gaps.at[i];
        int64_t ns = review->host->working_ns[index], off = most(ns - mean, mean - ns);
        if (off <= least_off && starves(review, index) &&
            key_of(review, gap_at(review, index)) == key) {
            best = gap_at(review, index);
            least_off = off;
        }
    }
    return best;
}

static void advise(const struct review *review, const struct starvation *all,
                   const struct map *numbers, const struct starvation *worst)
{
    struct scratch *scratch = review->scratch;
    const struct gap *example = typical_gap(review, worst);
    struct moved_work *moves = NEW(scratch, FOR_STEP, struct moved_work, review->gaps.count);
    struct moved_work *cuts = NEW(scratch, FOR_STEP, struct moved_work, review->gaps.count);
    struct change overlap = {.moved = moves}, removal = {.moved = cuts};
    bool *chosen = NEW(scratch, FOR_STEP, bool, review->analysis->gaps.count);
    int64_t total = 0, off = 0;
    /* Devices starve at the same time, so their gaps do not add up. */
    for (size_t i = 0; i < review->gaps.count; i++) {
        uint32_t index = review->gaps.at[i];
        const struct gap *gap = gap_at(review, index);
        if (!starves(review, index) ||
            entry_of(review, gap->after) != entry_of(review, example->after))
            continue;
        const struct starvation *own = &all[map_get(numbers, key_of(review, gap)) - 1];
        chosen[index] = own == worst;
        if (!own->recurs)
            continue;
        struct moved_work move = move_of(review, index);
        if (move.wait != TRACE_NONE)
            moves[overlap.moved_count++] = move;
        move.wait = TRACE_NONE;
        cuts[removal.moved_count++] = move;
        add_time(&total, move.ns);
        add_time(&off, review->host->off_ns[index]);
    }
    double doubt = doubt_of(review, (double)total, (double)off);
    if (doubt > LARGEST_DOUBT)
        return;
    sort(moves, overlap.moved_count, sizeof *moves, by_time);
    sort(cuts, removal.moved_count, sizeof *cuts, by_time);
    int64_t hidden = predict(review, &overlap, 0), removed = predict(review, &removal, 0);
    bool overlaps = 2 * hidden >= removed;
    if (!matters(review, (double)(overlaps ? hidden : removed), 0.02))
        return;

    struct source_place source = {0};
    bool in_io = false;
    const char *functions = say_functions(review, chosen, &source, &in_io);
    const char *message =
        say(scratch,
            "The device idles for %s at a time, %s times, while the host %s%s: after %s and before "
            "%s.%s%s%s",
            show_time((double)worst->total_ns / (double)worst->count).text,
            show_count(worst->count).text,
            in_io                                    ? "does I/O"
            : review->process->lacks & FACT_ACCESSES ? "computes or sleeps"
                                                     : "computes",
            say_in(review->scratch, review->analysis, region_during(review, example)),
            say_command(review, example->before), say_command(review, example->after), functions,
            total > worst->total_ns ? say(scratch, " Other such gaps add %s.",
                                          show_time((double)(total - worst->total_ns)).text)
                                    : "",
            say_doubt(review, doubt));
    const char *remedy =
        overlaps
            ? "Where that work does not need the result before it, do it while the device runs: "
              "enqueue, call clFlush, prepare the next input in other memory, and only then wait."
            : say(scratch, "%s Doing it while the device runs would hide %s%s.",
                  in_io ? "Get the data sooner, or with several requests at a time. If the program "
                          "is waiting to be given work, there is nothing to save."
                        : "Make that work faster, or spread it over threads.",
                  hidden < removed / 100 ? "none of it" : "only ",
                  hidden < removed / 100 ? "" : show_time((double)hidden).text);
    offer(review,
          (struct finding){
              .id = "starved-device",
              .message = message,
              .remedy = remedy,
              .saving_ns = overlaps ? hidden : removed,
              .at_most = !overlaps,
              .evidence = {.figures = {{"gaps", (int64_t)worst->count},
                                       {"idle_ns", worst->total_ns},
                                       {"longest_ns", worst->longest_ns},
                                       {"all_gaps_ns", total},
                                       {"hidden_by_overlap_ns", hidden}},
                           .commands = {example->after, example->before},
                           .command_count = 2},
              .preconditions = {review->process->lacks & FACT_ACCESSES
                                    ? NULL
                                    : "Time in which the thread slept or was stopped is left out."},
              .source = source,
              .start = example->from,
              .end = example->to},
          TRACE_NONE);
}

void find_starved_device(struct review *review)
{
    struct scratch *scratch = review->scratch;
    if (!review->process->wrapped) /* the gaps may hold commands that were not seen */
        return;
    struct map *numbers = scratch_map(scratch);
    struct starvation *all = NEW(scratch, FOR_STEP, struct starvation, review->gaps.count);
    for (size_t i = 0; i < review->gaps.count; i++) {
        uint32_t index = review->gaps.at[i];
        const struct gap *gap = gap_at(review, index);
        if (!starves(review, index))
            continue;
        struct starvation *own = &all[scratch_number(scratch, numbers, key_of(review, gap))];
        own->count += !own->count || gap_at(review, own->gap)->after != gap->after;
        own->gap = index;
        add_time(&own->total_ns, review->host->working_ns[index]);
        own->longest_ns = most(own->longest_ns, review->host->working_ns[index]);
    }
    const struct map *launches = count_launches(review);
    const struct starvation *worst = NULL;
    int64_t recurring = 0;
    for (struct starvation *own = all; own < all + numbers->count; own++) {
        int64_t ns = recurring_ns(review, launches, own);
        add_time(&recurring, ns);
        own->recurs = ns;
        if (ns && (!worst || own->total_ns > worst->total_ns))
            worst = own;
    }
    if (worst && recurring >= 2 * MS && matters(review, (double)recurring, 0.02))
        advise(review, all, numbers, worst);
}
