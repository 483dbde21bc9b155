/*
 * A thread that sleeps for a fixed time gains from every saving; one that sleeps until a deadline
 * gains nothing. The second shows in rounds that vary less than their sleeps, or that keep one of
 * the rates of screens and videos. A thread that spins until its deadline looks as if it computed,
 * so it has to show both.
 */
#include "profiler/analysis/timeline/pacing.h"

#include "profiler/analysis/support/lookup.h"
#include "profiler/analysis/support/spread.h"

#include <math.h>
#include <stdlib.h>

enum { FEWEST_ROUNDS = 10 };

/*
 * For each command, how long its thread slept just before, other than to wait for the device. An
 * estimate varies even where the sleep does not, so the whole time away stands in for one.
 */
static const int64_t *measure_sleeps(struct scratch *scratch, const struct graph *graph)
{
    const struct trace *trace = graph->trace;
    int64_t *sleeps = NEW(scratch, FOR_STEP, int64_t, trace->commands.count);
    int64_t *slept = NEW(scratch, FOR_STEP, int64_t, trace->threads.count);
    int64_t *away = NEW(scratch, FOR_STEP, int64_t, trace->threads.count);
    for (size_t p = 0; p < trace->processes.count; p++) {
        const struct trace_process *process = &trace->processes.at[p];
        size_t next = process->first_sample, end = next + process->sample_count;
        for (size_t i = process->first_command;
             next < end && i < process->first_command + process->command_count; i++) {
            for (; next < end && trace->samples.at[next].time <= trace->commands.at[i].enqueued;
                 next++) {
                const struct trace_sample *sample = &trace->samples.at[next];
                if (sample->state != THREAD_SLEEPING)
                    continue;
                add_time(&slept[sample->thread], sample->ns);
                add_time(&away[sample->thread], most(sample->ns, sample->away_ns));
            }
            uint32_t thread = site_of(trace, i)->thread;
            if (slept[thread] >= MS / 2 && !graph_foreign_waker(graph, i))
                sleeps[i] = away[thread];
            slept[thread] = away[thread] = 0;
        }
    }
    return sleeps;
}

/* For each command, how long its thread stayed away after waiting for the device; or NULL. */
static const int64_t *measure_spins(struct scratch *scratch, const struct graph *graph)
{
    const struct trace *trace = graph->trace;
    int64_t *spins = NULL;
    for (size_t i = 1; i < trace->commands.count; i++) {
        uint32_t wait = graph->wakers[i];
        if (wait == TRACE_NONE || wait == graph->wakers[i - 1] || graph_foreign_waker(graph, i))
            continue;
        int64_t ns = trace->commands.at[i].enqueued - graph->waits.at[wait].end;
        if (ns < MS / 2)
            continue;
        spins = spins ? spins : NEW(scratch, FOR_STEP, int64_t, trace->commands.count);
        spins[i] = ns;
    }
    return spins;
}

struct typical {
    int64_t median, deviation; /* the median distance from the median */
};

static struct typical typical_of(struct scratch *scratch, const int64_t *values, size_t count)
{
    uint64_t *samples = NEW(scratch, FOR_STEP, uint64_t, count);
    for (size_t i = 0; i < count; i++)
        samples[i] = sample_of(values[i], 0);
    int64_t median = spread_of(samples, count).p50;
    for (size_t i = 0; i < count; i++)
        samples[i] = sample_of(llabs(values[i] - median), 0);
    return (struct typical){median, spread_of(samples, count).p50};
}

static bool is_usual_rate(double period_ns)
{
    static const int rates[] = {24, 25, 30, 50, 60, 90, 120, 144};
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++)
        if (fabs(period_ns * rates[i] / SECOND - 1) <= 0.0015) /* 29.97 as well */
            return true;
    return false;
}

/* The period that the sleeps before these commands keep, or 0. */
static int64_t kept_period(struct scratch *scratch, const struct trace *trace,
                           const int64_t *sleeps, const uint32_t *commands, size_t count,
                           bool spins)
{
    if (count-- <= FEWEST_ROUNDS)
        return 0;
    int64_t *periods = NEW(scratch, FOR_STEP, int64_t, count),
            *naps = NEW(scratch, FOR_STEP, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        periods[i] =
            trace->commands.at[commands[i + 1]].enqueued - trace->commands.at[commands[i]].enqueued;
        naps[i] = sleeps[commands[i + 1]];
    }
    struct typical period = typical_of(scratch, periods, count),
                   nap = typical_of(scratch, naps, count);
    double sum = 0, rounds = 0;
    for (size_t i = 0; i < count; i++) {
        bool usual = llabs(periods[i] - period.median) <= period.median / 3;
        sum += usual ? (double)periods[i] : 0;
        rounds += usual;
    }
    bool absorbs = nap.deviation > 20 * US && 2 * period.deviation < nap.deviation;
    int signs = 2 * rounds > (double)count ? absorbs + is_usual_rate(sum / rounds) : 0;
    return signs >= (spins ? 2 : 1) ? time_from(sum / rounds) : 0;
}

static void find_beats(struct scratch *scratch, const struct trace *trace, const int64_t *sleeps,
                       bool spins, struct pacing *pacing)
{
    uint32_t *threads = NEW(scratch, FOR_STEP, uint32_t, trace->commands.count);
    for (size_t i = 0; i < trace->commands.count; i++)
        threads[i] = sleeps[i] ? site_of(trace, i)->thread : TRACE_NONE;
    struct groups woken =
        scratch_group(scratch, threads, trace->commands.count, trace->threads.count);
    for (size_t i = 0; i < trace->threads.count; i++) {
        const uint32_t *commands = woken.items + woken.first[i];
        size_t count = woken.first[i + 1] - woken.first[i];
        int64_t period = kept_period(scratch, trace, sleeps, commands, count, spins);
        if (!period)
            continue;
        pacing->period_ns = period;
        if (!pacing->on_the_beat)
            pacing->on_the_beat = NEW(scratch, FOR_STEP, bool, trace->commands.count);
        for (size_t j = 0; j < count; j++)
            pacing->on_the_beat[commands[j]] = true;
    }
}

struct pacing find_pacing(struct scratch *scratch, const struct graph *graph)
{
    struct pacing pacing = {0};
    if (graph->trace->samples.count >= FEWEST_ROUNDS)
        find_beats(scratch, graph->trace, measure_sleeps(scratch, graph), false, &pacing);
    const int64_t *spins = pacing.period_ns ? NULL : measure_spins(scratch, graph);
    if (spins)
        find_beats(scratch, graph->trace, spins, true, &pacing);
    return pacing;
}
