/* Decides which regions and commands of different runs are the same row, and orders the rows. */
#include "base/hash.h"
#include "profiler/analysis/compare/parts.h"
#include "profiler/format/program_id.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static uint32_t region_row(struct comparison *c, const struct region *region, uint32_t parent)
{
    struct lineup *lineup = c->lineup;
    uint64_t key = hash_bytes(region->name, strlen(region->name), parent);
    if (map_get(&lineup->regions, key))
        return map_get(&lineup->regions, key) - 1;
    struct change *row = TRACE_ADD(c->store, c->regions);
    uint32_t *link = TRACE_ADD(c->store, lineup->parents);
    if (!row || !link || !map_put(&lineup->regions, key, lineup->parents.count))
        return TRACE_NONE;
    row->name = row->shown = compare_say(c, "%s", region->name);
    row->path = compare_say(c, "%s", region->path);
    row->depth = region->depth;
    *link = parent;
    return lineup->parents.count - 1;
}

static struct traits traits_of(const struct trace *trace, const struct label *label)
{
    struct traits traits = {.shared = label->program == TRACE_NONE};
    struct trace_program program =
        traits.shared ? (struct trace_program){0} : trace->programs.at[label->program];
    const uint64_t values[TRAITS] = {
        [SAME_PROGRAM] = program.id,
        [OTHER_HEADERS] = program_id_of(program.code_hash, 0, program.options_hash),
        [OTHER_OPTIONS] = program_id_of(program.code_hash, program.headers_hash, 0),
        [SAME_CODE] = program.code_hash,
        [SAME_OPTIONS] = program.options_hash};
    uint64_t name = hash_bytes(label->plain, strlen(label->plain), label->kind);
    for (enum trait trait = 0; trait < TRAITS; trait++)
        traits.keys[trait] = hash_bytes(&values[trait], sizeof *values, name);
    return traits;
}

/* Gives each label that has no row the first free one that shares this trait with it. */
static bool match_by(struct comparison *c, enum trait trait, const struct analysis *analysis,
                     uint32_t *rows, bool *taken)
{
    const struct traits *traits = c->lineup->traits.at;
    struct map firsts = {0};
    uint32_t *next = calloc(c->commands.count + 1, sizeof *next);
    bool good = next;
    for (size_t row = c->commands.count; good && row-- > 0;) {
        if (taken[row])
            continue;
        next[row] = map_get(&firsts, traits[row].keys[trait]);
        good = map_put(&firsts, traits[row].keys[trait], row + 1);
    }
    for (size_t i = 0; good && i < analysis->labels.count; i++) {
        uint64_t key = traits_of(analysis->trace, &analysis->labels.at[i]).keys[trait];
        uint32_t row = map_get(&firsts, key) - 1;
        if (rows[i] != TRACE_NONE || row == TRACE_NONE || taken[row])
            continue;
        rows[i] = row;
        if ((taken[row] = !traits[row].shared) && next[row])
            good = map_put(&firsts, key, next[row]);
    }
    map_free(&firsts);
    free(next);
    return good;
}

static bool line_up_commands(struct comparison *c, const struct analysis *analysis, uint32_t *rows)
{
    bool *taken = calloc(c->commands.count + 1, sizeof *taken), good = taken;
    memset(rows, 0xff, analysis->labels.count * sizeof *rows);
    for (enum trait trait = 0; good && trait < TRAITS; trait++)
        good = match_by(c, trait, analysis, rows, taken);
    free(taken);

    struct map made = {0};
    for (size_t i = 0; good && i < analysis->labels.count; i++) {
        const struct label *label = &analysis->labels.at[i];
        struct traits traits = traits_of(analysis->trace, label);
        if (rows[i] == TRACE_NONE)
            rows[i] = map_get(&made, traits.keys[SAME_PROGRAM]) - 1;
        if (rows[i] != TRACE_NONE)
            continue;
        struct change *row = TRACE_ADD(c->store, c->commands);
        struct traits *kept = TRACE_ADD(c->store, c->lineup->traits);
        if (!(good = row && kept && map_put(&made, traits.keys[SAME_PROGRAM], c->commands.count)))
            break;
        *row = (struct change){.name = compare_say(c, "%s", label->plain),
                               .shown = compare_say(c, "%s", label->name),
                               .kind = label->kind};
        *kept = traits;
        rows[i] = c->commands.count - 1;
    }
    map_free(&made);
    return good;
}

bool line_up(struct comparison *c, const struct analysis *analysis, struct row_numbers rows)
{
    rows.of_regions[ROOT] = TRACE_NONE;
    for (size_t i = ROOT + 1; i < analysis->regions.count; i++) {
        const struct region *region = &analysis->regions.at[i];
        rows.of_regions[i] = region_row(c, region, rows.of_regions[region->parent]);
        if (rows.of_regions[i] == TRACE_NONE)
            return false;
    }
    return line_up_commands(c, analysis, rows.of_labels);
}

/* ---- Rows that changed their names ---- */

/* The next kernel or region from `*at` on that only this side has, or NULL. */
static const struct change *next_alone(const change_table *rows, size_t *at, enum side side)
{
    while (*at < rows->count) {
        const struct change *row = &rows->at[(*at)++];
        if ((row->path || row->kind == KIND_KERNEL) && row->sides[side].count &&
            !row->sides[!side].count)
            return row;
    }
    return NULL;
}

static void take_side(struct comparison *c, struct change *joined, const struct change *row,
                      enum side side)
{
    struct sample *into = &joined->sides[side];
    const struct sample *from = &row->sides[side];
    for (size_t run = 0; run < from->runs.count; run++)
        sample_add(c->store, into, run, from->runs.at[run], from->counts.at[run]);
    into->floor += from->floor;
    into->sure_floor += from->sure_floor;
}

/* Where as many rows went as came, they are paired in the order of their first commands. */
static void join_in_pairs(struct comparison *c, const change_table *rows)
{
    size_t at[SIDES] = {0};
    for (const struct change *old, *new; (old = next_alone(rows, &at[BEFORE], BEFORE)) &&
                                         (new = next_alone(rows, &at[AFTER], AFTER));) {
        struct change *joined = TRACE_ADD(c->store, c->renamed);
        if (!joined)
            return;
        joined->name = joined->shown = compare_say(c, "%s -> %s", old->shown, new->shown);
        take_side(c, joined, old, BEFORE);
        take_side(c, joined, new, AFTER);
    }
}

/* Kernels may also have been split, merged or reordered. Then only their sums can be compared. */
static void join_in_one(struct comparison *c, const size_t alone[SIDES])
{
    struct change *joined = TRACE_ADD(c->store, c->renamed);
    if (!joined)
        return;
    joined->name = joined->shown =
        compare_say(c, "%zu removed -> %zu added", alone[BEFORE], alone[AFTER]);
    for (enum side side = BEFORE; side < SIDES; side++) {
        size_t at = 0;
        for (const struct change *row; (row = next_alone(&c->commands, &at, side));)
            take_side(c, joined, row, side);
    }
}

static void count_alone(const change_table *rows, size_t alone[SIDES])
{
    for (enum side side = BEFORE; side < SIDES; side++) {
        alone[side] = 0;
        for (size_t at = 0; next_alone(rows, &at, side);)
            alone[side]++;
    }
}

void join_renamed(struct comparison *c)
{
    size_t alone[SIDES];
    count_alone(&c->commands, alone);
    if (alone[BEFORE] == alone[AFTER])
        join_in_pairs(c, &c->commands);
    else if (alone[BEFORE] && alone[AFTER] && c->per != PER_LAUNCH)
        join_in_one(c, alone);
    count_alone(&c->regions, alone);
    if (alone[BEFORE] == alone[AFTER] && c->per != PER_LAUNCH)
        join_in_pairs(c, &c->regions);
}

/* ---- Order ---- */

static int larger_first(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    double a_ns = fmax(a->sides[BEFORE].median, a->sides[AFTER].median);
    double b_ns = fmax(b->sides[BEFORE].median, b->sides[AFTER].median);
    return a_ns != b_ns ? (a_ns > b_ns ? -1 : 1) : strcmp(a->shown, b->shown);
}

static int in_tree_order(const void *left, const void *right, void *context)
{
    const struct comparison *c = context;
    const struct change *rows = c->regions.at;
    const uint32_t *parents = c->lineup->parents.at;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int deeper = (rows[a].depth > rows[b].depth) - (rows[a].depth < rows[b].depth);
    while (parents[a] != parents[b] || rows[a].depth != rows[b].depth) {
        uint32_t *lower = rows[a].depth > rows[b].depth ? &a : &b;
        *lower = parents[*lower];
    }
    return a == b ? deeper : larger_first(&rows[a], &rows[b]);
}

void sort_rows(struct comparison *c)
{
    if (c->commands.count)
        qsort(c->commands.at, c->commands.count, sizeof *c->commands.at, larger_first);
    size_t count = c->regions.count;
    uint32_t *order = calloc(count + 1, sizeof *order);
    struct change *sorted = calloc(count + 1, sizeof *sorted);
    if (order && sorted) {
        for (size_t i = 0; i < count; i++)
            order[i] = i;
        qsort_r(order, count, sizeof *order, in_tree_order, c);
        for (size_t i = 0; i < count; i++)
            sorted[i] = c->regions.at[order[i]];
        for (size_t i = 0; i < count; i++)
            c->regions.at[i] = sorted[i];
    }
    c->store->out_of_memory |= !order || !sorted;
    free(order);
    free(sorted);
}
