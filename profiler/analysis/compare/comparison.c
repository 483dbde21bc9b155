/* Concludes a comparison: puts both sides on one footing, and estimates each row's change. */
#include "profiler/analysis/compare/parts.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* A window cuts a frame at each end, so this many keep the error within 2%. */
#define LEAST_FRAMES 50

/* A median run that is this far above its floor was slowed by other work. */
#define DISTURBED 1.3

const char *compare_say(struct comparison *c, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        c->store->out_of_memory = true;
        return "";
    }
    const char *kept = trace_string(c->store, text, length);
    free(text);
    return kept;
}

struct comparison *compare_new(double gate, bool in_turns)
{
    struct comparison *c = malloc(sizeof *c);
    if (!c)
        return NULL;
    const struct compared nothing = {.command = "", .title = "", .device = ""};
    *c = (struct comparison){.sides = {nothing, nothing},
                             .in_turns = in_turns,
                             .gate = gate,
                             .wall.shown = "wall time",
                             .steady.shown = "steady wall time",
                             .total.shown = "device time",
                             .store = trace_new(),
                             .lineup = calloc(1, sizeof *c->lineup)};
    if (c->store && c->lineup)
        return c;
    compare_free(c);
    return NULL;
}

static void each_row(struct comparison *c, void (*visit)(struct comparison *, struct change *))
{
    visit(c, &c->wall);
    visit(c, &c->steady);
    visit(c, &c->uncompiled);
    visit(c, &c->total);
    change_table *tables[] = {&c->regions, &c->commands, &c->renamed};
    for (size_t t = 0; t < sizeof tables / sizeof *tables; t++)
        for (size_t i = 0; i < tables[t]->count; i++)
            visit(c, &tables[t]->at[i]);
}

static enum per choose_per(const struct comparison *c)
{
    if (!c->sides[BEFORE].partial && !c->sides[AFTER].partial)
        return PER_RUN;
    for (enum side side = BEFORE; side < SIDES; side++)
        for (size_t run = 0; run < c->sides[side].runs; run++)
            if (c->sides[side].frames.at[run] < LEAST_FRAMES)
                return PER_LAUNCH;
    return PER_FRAME;
}

static void credit_floors(struct comparison *c, enum side side)
{
    uint32_t runs = c->sides[side].runs;
    for (size_t i = 0; i < c->lineup->floors[side].likes.count; i++) {
        struct like like = c->lineup->floors[side].likes.at[i];
        if (like.command == TRACE_NONE) {
            floors_credit(like, runs, &c->steady.sides[side]);
            continue;
        }
        floors_credit(like, runs, &c->total.sides[side]);
        floors_credit(like, runs, &c->commands.at[like.command].sides[side]);
        for (uint32_t row = like.region; row != TRACE_NONE; row = c->lineup->parents.at[row])
            floors_credit(like, runs, &c->regions.at[row].sides[side]);
    }
}

static void divide(struct sample *sample, const double *units)
{
    double mean = 0;
    for (size_t run = 0; run < sample->runs.count; run++) {
        sample->runs.at[run] /= fmax(1, units[run]);
        mean += units[run] / sample->runs.count;
    }
    sample->floor /= fmax(1, mean);
    sample->sure_floor /= fmax(1, mean);
}

static void estimate_row(struct comparison *c, struct change *row)
{
    for (enum side side = BEFORE; side < SIDES; side++) {
        struct sample *sample = &row->sides[side];
        uint32_t runs = c->sides[side].runs;
        sample_add(c->store, sample, runs - 1, 0, 0);
        if (c->store->out_of_memory)
            return;
        sample->count /= runs;
        sample->failed /= runs;
        sample->timeless /= runs;
        /* The wall time is of the whole run, however little of that was recorded. */
        const struct sample *launches = row == &c->steady ? &c->total.sides[side] : sample;
        if (c->per != PER_RUN && row != &c->wall)
            divide(sample, c->per == PER_FRAME ? c->sides[side].frames.at : launches->counts.at);
    }
    c->store->out_of_memory |= !estimate_change(row);
}

static void note(struct comparison *c, const char *text)
{
    const char **line = TRACE_ADD(c->store, c->notes);
    if (line)
        *line = text;
}

static bool is_disturbed(const struct comparison *c, enum side side)
{
    const struct sample *total = &c->total.sides[side];
    return c->sides[side].on_processor && total->floor > 0 &&
           total->median > DISTURBED * total->floor;
}

static void add_notes(struct comparison *c)
{
    const struct compared *before = &c->sides[BEFORE], *after = &c->sides[AFTER];
    const struct compared *partial = after->partial ? after : before;
    const char *advice =
        c->in_turns ? "Use --repeat 7 or more." : "Record both with 'oclap run --repeat 7'.";
    if (c->per != PER_RUN)
        note(c, compare_say(c, "%s %s, so all but the wall time is per %s.", partial->path,
                            partial->partial, per_name(c->per)));
    if (c->confidence == 0)
        note(c, compare_say(c,
                            "A single run cannot tell a change from noise, which can exceed "
                            "10%%. %s",
                            advice));
    else if (c->confidence < 0.95)
        note(c, compare_say(c, "So few runs give only %.0f%% confidence. %s", 100 * c->confidence,
                            advice));
    if ((is_disturbed(c, BEFORE) || is_disturbed(c, AFTER)) && c->total.sides[BEFORE].floor > 0)
        note(c,
             compare_say(c,
                         "The device time is unsure: on a CPU device it includes waiting for "
                         "a processor, and like commands vary as they do under load. With each "
                         "at its quickest, it changes by %+.0f%%.",
                         100 * (c->total.sides[AFTER].floor / c->total.sides[BEFORE].floor - 1)));
    if (*before->device && *after->device && before->device != after->device)
        note(c, compare_say(c, "The devices differ: %s, then %s.", before->device, after->device));
    if (before->stacks != after->stacks)
        note(c, compare_say(c, "Only %s was recorded with --stacks, so the regions differ.",
                            before->stacks ? before->path : after->path));
    if (before->estimated || after->estimated)
        note(c, "Some launches were not timed, so device times are estimates.");
}

bool compare_conclude(struct comparison *c, struct trace_error *error)
{
    c->per = choose_per(c);
    c->confidence = interval_confidence(c->sides[BEFORE].runs, c->sides[AFTER].runs);
    credit_floors(c, BEFORE);
    credit_floors(c, AFTER);
    join_renamed(c);
    each_row(c, estimate_row);
    if (!c->store->out_of_memory) {
        sort_rows(c);
        add_notes(c);
        if (!isnan(c->gate))
            apply_gate(c);
    }
    if (c->store->out_of_memory) {
        *error = (struct trace_error){"out of memory"};
        return false;
    }
    for (enum side side = BEFORE; side < SIDES && !isnan(c->gate) && !c->faults.count; side++) {
        if (c->total.sides[side].median > 0)
            continue;
        snprintf(error->text, sizeof error->text,
                 "%s holds no device time to judge; 'oclap report' says why", c->sides[side].path);
        return false;
    }
    return true;
}

static void free_row(struct comparison *c, struct change *row)
{
    (void)c;
    for (enum side side = BEFORE; side < SIDES; side++) {
        free(row->sides[side].runs.at);
        free(row->sides[side].counts.at);
    }
}

void compare_free(struct comparison *c)
{
    if (!c)
        return;
    if (c->lineup) {
        map_free(&c->lineup->regions);
        map_free(&c->lineup->warned);
        free(c->lineup->parents.at);
        free(c->lineup->traits.at);
        floors_free(&c->lineup->floors[BEFORE]);
        floors_free(&c->lineup->floors[AFTER]);
    }
    each_row(c, free_row);
    trace_free(c->store);
    void *blocks[] = {c->regions.at,
                      c->commands.at,
                      c->renamed.at,
                      c->notes.at,
                      c->faults.at,
                      c->sides[BEFORE].frames.at,
                      c->sides[AFTER].frames.at,
                      c->lineup,
                      c};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        free(blocks[i]);
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"unclear", "slower", "faster", "added", "removed"};
    return names[verdict];
}

const char *per_name(enum per per)
{
    static const char *const names[] = {"run", "frame", "launch"};
    return names[per];
}
