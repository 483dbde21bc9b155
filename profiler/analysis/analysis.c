/* Runs the steps of an analysis. */
#include "profiler/analysis/budget/reconstruct.h"
#include "profiler/analysis/budget/stalls.h"
#include "profiler/analysis/findings/review.h"
#include "profiler/analysis/graph/polls.h"
#include "profiler/analysis/long_run/totals.h"
#include "profiler/analysis/steps.h"
#include "profiler/analysis/summary/missing_facts.h"
#include "profiler/analysis/summary/notes.h"
#include "profiler/analysis/summary/steady_state.h"
#include "profiler/analysis/summary/verdict.h"
#include "profiler/analysis/tables/cells.h"
#include "profiler/analysis/tables/processes.h"
#include "profiler/analysis/tables/tally.h"
#include "profiler/analysis/timeline/blind_spots.h"
#include "profiler/analysis/timeline/timeline.h"

#include <stdio.h>
#include <stdlib.h>

/*
 * Each step reads the results so far and returns its own. These functions only store them.
 */

/* A carry's maps and covers last beyond this window only where the caller made them. */
static void enter_window(struct scratch *scratch, struct analysis *a)
{
    struct trace *trace = a->trace;
    const struct trace_options *window = &scratch->options->read;
    int64_t until = trace->wall_ns, from = most(trace->from_ns, window->from_ns);
    struct carry *carry = NEW(scratch, FOR_RESULT, struct carry, 1);
    *carry = a->carry ? *a->carry : (struct carry){.focus = TRACE_NONE};
    a->carry = carry;
    if (!carry->earlier) {
        carry->earlier = NEW(scratch, FOR_RESULT, struct coverage, trace->devices.count);
        carry->count = trace->devices.count;
    }
    carry->launched = carry->launched ? carry->launched : &a->launched;
    a->driver_faults = mend_driver_times(scratch, trace);
    a->clock_faults = align_clocks(scratch, trace);
    if (from > trace->from_ns || window->to_ns)
        crop_to_window(scratch, trace, from, window->to_ns ? window->to_ns : TRACE_NEVER, carry);
    if (from)
        shift_trace(trace, -from);
    trace->wall_ns -= from;
    a->until_ns = carry->continues ? least(trace->wall_ns, until - from) : trace->wall_ns;
}

static void order_commands(struct scratch *scratch, struct analysis *a)
{
    add_polls(scratch, a->trace);
    a->graph = scratch_checked(scratch, graph_new(a->trace));
    a->lanes = NEW(scratch, FOR_RESULT, struct host_lanes, 1);
    *a->lanes = lay_lanes(scratch, a->trace);
}

void judge_timeline(struct analysis *a)
{
    struct tally all = {0};
    for (size_t i = 0; i < a->trace->sites.count; i++)
        tally_add(&all, &a->tallies[i]);
    a->estimated = all.counts.skipped;
    bool quiet = !all.counts.count && a->trace->partial;
    a->no_timeline = a->estimated                  ? "only some launches were timed"
                     : !all.counts.timed && !quiet ? "no command was timed"
                                                   : NULL;
}

static void count_commands(struct scratch *scratch, struct analysis *a)
{
    a->tallies = tally_sites(scratch, a->trace);
    judge_timeline(a);
    if (a->estimated)
        find_stalls(scratch, a->graph, a->tallies);
}

void place_commands(struct scratch *scratch, struct analysis *a)
{
    const struct trace *trace = a->trace;
    struct placement placement = assign_places(scratch, a->trace, a->tallies, scratch->options);
    a->labels = placement.labels;
    a->regions = placement.regions;
    a->places = placement.places;
    a->span_regions = placement.span_regions;
    a->call_regions = placement.call_regions;
    a->cells = NEW(scratch, FOR_RESULT, struct cells, 1);
    *a->cells = number_cells(scratch, a->places, trace->sites.count);
    a->devices = find_devices(scratch, trace, a->tallies, trace->partial && !a->totals);
    for (size_t i = 0; i < trace->sites.count; i++)
        a->places[i].device = a->devices.of_entries[device_entry(trace, &trace->sites.at[i])];
}

struct site_table site_table_of(const struct analysis *a)
{
    return (struct site_table){a->trace,        a->tallies,
                               a->places,       a->cells,
                               a->labels,       a->regions,
                               a->devices,      a->span_regions,
                               a->call_regions, a->totals ? &a->totals->sums : NULL,
                               a->until_ns};
}

void describe_ranks(struct scratch *scratch, struct analysis *a)
{
    a->host_count = count_hosts(scratch, a->trace);
    struct site_table sites = site_table_of(a);
    a->ranks = compare_ranks(scratch, &sites, a->processes, &a->regions);
    if (a->ranks.count > 1 && a->regions.at[ROOT].rank_exec.max)
        a->straggler = a->regions.at[ROOT].rank_exec.max_rank;
}

static void describe_host(struct scratch *scratch, struct analysis *a)
{
    struct site_table sites = site_table_of(a);
    a->host_calls = sum_host_calls(scratch, &sites, &a->regions);
    a->processes = measure_processes(scratch, a->trace, a->tallies, a->lanes);
    a->focus = choose_focus(a->trace, a->processes, a->carry->focus);
    describe_ranks(scratch, a);
}

/* Until `forget_guesses`, a run under a budget looks as if all its commands were timed. */
static void trust_guesses(struct scratch *scratch, struct analysis *a)
{
    if (!a->guesses)
        return;
    assume_guesses(a->trace, a->guesses, true);
    a->no_timeline = NULL;
    if (a->graph->guessed)
        return;
    graph_free(a->graph);
    a->graph = NULL;
    a->graph = scratch_checked(scratch, graph_new(a->trace));
    a->graph->guessed = guessed_commands(a->guesses);
}

static void forget_guesses(struct scratch *scratch, struct analysis *a)
{
    if (!a->guesses)
        return;
    assume_guesses(scratch->trace, a->guesses, false);
    judge_timeline(a);
}

static void guess(struct scratch *scratch, struct analysis *a)
{
    a->guesses = a->estimated ? guess_times(scratch, a->graph, a->tallies) : NULL;
    a->reconstructed = a->guesses != NULL;
}

static void account_for_time(struct scratch *scratch, struct analysis *a)
{
    const struct trace *trace = a->trace;
    struct timeline timeline = {trace,
                                a->graph,
                                a->lanes,
                                a->tallies,
                                a->places,
                                a->devices,
                                a->carry,
                                a->until_ns,
                                .has_times = !a->no_timeline,
                                .has_skipped = a->estimated && !a->reconstructed,
                                .focus = a->focus};
    a->blind_spots = timeline.blind_spots = find_blind_spots(scratch, &timeline);
    struct sweep_result sweep = sweep_devices(scratch, &timeline);
    a->usages = sweep.usages;
    a->gaps = sweep.gaps;
    for (size_t i = 0; i < a->devices.count; i++)
        a->devices.at[i] = sweep.devices[i];
    for (size_t i = 0; i < trace->sites.count; i++) {
        a->tallies[i].behind_ns = sweep.site_waits[i].behind_ns;
        a->tallies[i].latency_ns = sweep.site_waits[i].latency_ns;
        a->tallies[i].first_launch_ns = sweep.site_waits[i].first_launch_ns;
    }
    for (size_t i = 0; i < trace->processes.count; i++)
        a->processes[i].active_ns = most(0, a->processes[i].active_ns - sweep.compiling_ns[i]);
    for (size_t i = 0; i < trace->devices.count; i++) {
        struct process_facts *facts = &a->processes[trace->devices.at[i].process];
        facts->busy_ns = most(facts->busy_ns, sweep.usages[i].any.length);
    }
    if (a->no_timeline || a->focus == TRACE_NONE || scratch->options->totals_only)
        return;
    struct path_result path = trace_critical_path(scratch, &timeline, &sweep);
    a->path = path.path;
    a->host_path = path.host;
    a->critical = path.critical;
    for (size_t i = 0; i < trace->sites.count; i++)
        a->tallies[i].critical_ns = path.site_ns[i];
}

static void sum_rows(struct scratch *scratch, struct analysis *a)
{
    struct site_table sites = site_table_of(a);
    make_rows(scratch, &sites, &a->regions);
}

static void describe_objects(struct scratch *scratch, struct analysis *a)
{
    struct site_table sites = site_table_of(a);
    list_launch_sizes(scratch, &sites, &a->regions);
    a->programs = sum_programs(scratch, &sites);
    a->memory = study_memory(scratch, &sites);
    a->lacks = note_missing_facts(scratch, a->trace);
}

static void divide_into_frames(struct scratch *scratch, struct analysis *a)
{
    a->frames = find_frames(scratch, a, scratch->options->frame_at);
}

static void advise(struct scratch *scratch, struct analysis *a)
{
    struct unrecorded unrecorded = take_out_overhead(scratch, a);
    struct host_time host = measure_host_time(scratch, a->graph, a->gaps);
    a->host_pieces = host.pieces;
    a->overhead_ns = unrecorded.total_ns;
    a->overhead_share = unrecorded.share;
    correct_idle_causes(scratch, a, &unrecorded, &host, a->devices.at);
    a->summary.steady = find_steady_state(a, &unrecorded);
    a->summary.host_functions = sum_host_functions(scratch, &host, NULL, &a->summary.steady);
    a->findings = review_processes(scratch, a, &unrecorded, &host);
    a->verdict = give_verdict(scratch, a, &host, &a->summary);
}

static void sum_up(struct scratch *scratch, struct analysis *a)
{
    a->marks = sum_marks(scratch, a);
    backdate_tracked(a->trace);
    if (a->trace->from_ns) {
        a->summary.start_up = NULL;
        for (size_t i = 0; i < a->summary.host_functions.count; i++)
            a->summary.host_functions.at[i].start_up_ns = 0;
        if (!scratch->options->from_zero)
            shift_analysis(a, a->trace->from_ns);
    }
}

void warn_and_note(struct scratch *scratch, struct analysis *a)
{
    const struct trace_options *window = &scratch->options->read;
    warn_of_driver_times(a->trace, &a->driver_faults);
    raise_warnings(scratch, a);
    if (window->from_ns || window->to_ns)
        NOTE(scratch, "This is the window from %s to %s, with the commands that start in it.",
             show_time((double)a->trace->from_ns).text,
             show_time((double)(a->trace->from_ns + a->trace->wall_ns)).text);
    add_notes(scratch, a);
}

struct step {
    void (*run)(struct scratch *scratch, struct analysis *analysis);
    bool for_totals;
};

static const struct step all_steps[] = {
    {enter_window, true},   {order_commands, true},    {count_commands, true},
    {place_commands, true}, {describe_host, true},     {guess, false},
    {trust_guesses, false}, {account_for_time, true},  {forget_guesses, false},
    {sum_rows, true},       {describe_objects, false}, {divide_into_frames, false},
    {trust_guesses, false}, {advise, false},           {forget_guesses, false},
    {sum_up, true},         {warn_and_note, true},
};

static bool run_steps(struct scratch *scratch, struct analysis *analysis, const struct step *steps,
                      size_t count)
{
    if (setjmp(scratch->failure))
        return false;
    const struct analysis_options *options = scratch->options;
    for (size_t i = 0; i < count; i++) {
        scratch_checked(scratch, analysis->trace->out_of_memory ? NULL : analysis);
        if (steps[i].for_totals || !options->totals_only)
            steps[i].run(scratch, analysis);
        scratch_end_step(scratch);
        if (options->read.progress && count > 1)
            options->read.progress(options->read.context, (double)(i + 1) / count);
    }
    scratch_checked(scratch, analysis->trace->out_of_memory ? NULL : analysis);
    return true;
}

/* Takes over what `given` owns. */
static struct analysis *analyse(struct analysis given, const struct step *steps, size_t count,
                                const struct analysis_options *options, struct trace_error *error)
{
    static const struct analysis_options defaults;
    struct analysis *analysis = malloc(sizeof *analysis);
    if (!analysis) {
        snprintf(error->text, sizeof error->text, "not enough memory");
        trace_free(given.trace);
        analysis_free(given.typical);
        return NULL;
    }
    *analysis = given;
    analysis->verdict = "";
    analysis->focus = analysis->frames.slowest = TRACE_NONE;
    analysis->straggler = -1;
    struct scratch scratch = {.trace = given.trace,
                              .notes = &analysis->notes,
                              .options = options ? options : &defaults,
                              .error = error};
    bool done = run_steps(&scratch, analysis, steps, count);
    scratch_end_step(&scratch);
    scratch_hand_over(&scratch.blocks[FOR_RESULT], &analysis->blocks);
    map_free(&analysis->launched);
    analysis->carry = NULL;
    analysis->totals = NULL;
    if (done)
        return analysis;
    analysis_free(analysis);
    return NULL;
}

struct analysis *analyse_window(struct trace *trace, const struct carry *carry,
                                const struct analysis_options *options, bool to_be_added,
                                struct trace_error *error)
{
    trace->partial |= trace->from_ns || trace->goes_on || (options && options->read.from_ns);
    return analyse((struct analysis){.trace = trace, .carry = carry}, all_steps,
                   sizeof all_steps / sizeof *all_steps - to_be_added, options, error);
}

struct analysis *analyse_totals(struct totals *totals, struct analysis *typical,
                                const struct analysis_options *options, struct trace_error *error)
{
    totals->trace->partial = options->read.from_ns || options->read.to_ns;
    return analyse((struct analysis){.trace = totals->trace, .typical = typical, .totals = totals},
                   &(struct step){finish_long_run, true}, 1, options, error);
}

struct analysis *analysis_new(struct trace *trace, const struct analysis_options *options,
                              struct trace_error *error)
{
    return analyse_window(trace, NULL, options, false, error);
}

void analysis_free(struct analysis *a)
{
    if (!a)
        return;
    trace_free(a->trace);
    graph_free(a->graph);
    analysis_free(a->typical);
    scratch_free(&a->blocks);
    scratch_free(&a->totals_blocks);
    free(a);
}

const char *kind_name(enum trace_kind kind)
{
    return kind == KIND_KERNEL ? "kernel" : kind == KIND_TRANSFER ? "transfer" : "other";
}

const char *direction_name(enum trace_direction direction)
{
    static const char *const names[] = {[DIR_NONE] = "",
                                        [DIR_TO_DEVICE] = "to device",
                                        [DIR_TO_HOST] = "to host",
                                        [DIR_ON_DEVICE] = "on device",
                                        [DIR_MAPPING] = "mapping"};
    return names[direction];
}

const char *call_kind_name(enum trace_call_type type)
{
    static const char *const names[CALL_COUNT] = {
        [CALL_BLOCKING] = "wait", [CALL_FINISH] = "wait",       [CALL_WAIT] = "wait",
        [CALL_BUILD] = "build",   [CALL_ALLOCATE] = "allocate", [CALL_RELEASE] = "release",
        [CALL_SETUP] = "setup",   [CALL_AUDIT] = "audit",       [CALL_POLL] = "wait"};
    return names[type];
}
