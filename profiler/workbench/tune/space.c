/* The choices on each axis of the search, for one kernel on one device. The first changes nothing.
 */
#include "profiler/workbench/tune/tune.h"

#include <stdlib.h>
#include <string.h>

static const unsigned unrolls[] = {0, 8, 32, 128, 4, 16, 64};

/*
 * Given no limit, NVIDIA's compiler keeps to about 32 registers. Given one, it spends up to that
 * many on loads in flight, which is what a launch with too few items to hide their latency needs.
 */
static const char *const registers[] = {"-cl-nv-maxrregcount=255", "-cl-nv-maxrregcount=128",
                                        "-cl-nv-maxrregcount=64", "-cl-nv-maxrregcount=32"};

/* Most promising first. On a GPU, small groups spread a small launch over all of its units. */
static const size_t gpu_lines[] = {256, 32, 8, 128, 2, 64, 16, 4, 512, 1024};
static const size_t cpu_lines[] = {256, 64, 1024, 16, 4096, 4};
static const size_t gpu_tiles[][3] = {
    {32, 8, 1},  {16, 16, 1}, {4, 32, 1},  {128, 1, 1}, {8, 32, 1},   {64, 4, 1},  {256, 1, 1},
    {32, 4, 1},  {32, 16, 1}, {2, 64, 1},  {128, 2, 1}, {64, 2, 1},   {128, 4, 1}, {512, 1, 1},
    {32, 32, 1}, {64, 8, 1},  {16, 8, 1},  {8, 16, 1},  {1024, 1, 1}, {32, 2, 1},  {64, 1, 1},
    {32, 1, 1},  {4, 128, 1}, {16, 32, 1}, {32, 4, 2},  {32, 2, 4},   {8, 8, 4},   {16, 4, 4}};
static const size_t cpu_tiles[][3] = {{64, 4, 1},   {256, 1, 1}, {16, 16, 1}, {1024, 1, 1},
                                      {128, 16, 1}, {8, 32, 1},  {32, 1, 1},  {16, 4, 4}};

#define COUNT(array) (sizeof(array) / sizeof *(array))

static void add(struct space *space, enum axis axis, size_t list[][3], const size_t choice[3])
{
    size_t *count = &space->grid.choices[axis];
    for (size_t i = 0; i < *count; i++)
        if (memcmp(list[i], choice, sizeof list[i]) == 0)
            return;
    memcpy(list[(*count)++], choice, sizeof *list);
}

/* Dimensions of size 1 go last. Returns how many others there are. */
static size_t add_orders(struct space *space, const struct subject *subject)
{
    static const size_t orders[][3] = {{0, 1, 2}, {1, 0, 2}, {2, 1, 0},
                                       {0, 2, 1}, {1, 2, 0}, {2, 0, 1}};
    const struct span *global = subject->launches.global;
    size_t wide = (global[0].most > 1) + (global[1].most > 1) + (global[2].most > 1);
    for (size_t i = 0; i < COUNT(orders); i++) {
        bool fits = true;
        for (size_t d = 0; d < 3; d++)
            fits &= d < wide ? global[orders[i][d]].most > 1
                             : d == 2 || orders[i][d] < orders[i][d + 1];
        if (fits)
            add(space, AXIS_ORDER, space->orders, orders[i]);
    }
    return wide;
}

static void add_group(struct space *space, const struct subject *subject, const size_t group[3])
{
    const struct span *global = subject->launches.global;
    size_t longest = 1, items = 1;
    for (int d = 0; d < 3; d++) {
        longest = global[d].most > longest ? global[d].most : longest;
        items *= global[d].most;
    }
    bool fits = group[0] * group[1] * group[2] <= subject->largest_group &&
                group[0] * group[1] * group[2] < 2 * items;
    for (int d = 0; d < 3; d++)
        fits &= group[d] <= subject->largest_sizes[d] && group[d] < 2 * longest;
    if (fits)
        add(space, AXIS_GROUP, space->groups, group);
}

static void add_layouts(struct space *space, const struct subject *subject)
{
    size_t wide = add_orders(space, subject);
    const size_t *local = subject->launches.local, *order = space->orders[0];
    bool cpu = subject->on_cpu;
    if (local[0])
        add_group(space, subject, (size_t[]){local[order[0]], local[order[1]], local[order[2]]});
    for (size_t i = 0; wide < 2 && i < (cpu ? COUNT(cpu_lines) : COUNT(gpu_lines)); i++)
        add_group(space, subject, (size_t[]){cpu ? cpu_lines[i] : gpu_lines[i], 1, 1});
    for (size_t i = 0; wide >= 2 && i < (cpu ? COUNT(cpu_tiles) : COUNT(gpu_tiles)); i++) {
        const size_t *tile = cpu ? cpu_tiles[i] : gpu_tiles[i];
        if (wide == 3 || tile[2] == 1)
            add_group(space, subject, tile);
    }
    if (!space->grid.choices[AXIS_GROUP])
        add(space, AXIS_GROUP, space->groups, (size_t[]){1, 1, 1});

    static const size_t items[][3] = {{1, 1, 1}, {4, 1, 1}, {2, 1, 1}, {1, 4, 1},
                                      {8, 1, 1}, {1, 2, 1}, {1, 8, 1}};
    for (size_t i = 0; i < (wide == 0 ? 1 : cpu ? 4 : COUNT(items)); i++)
        if (wide >= 2 || items[i][1] == 1)
            add(space, AXIS_ITEMS, space->items, items[i]);
}

static bool changes_text(const struct subject *subject, struct recipe recipe)
{
    char *edited = text_edit(subject->text, subject, &recipe, EDIT_ALL);
    bool changes = strcmp(edited, subject->text) != 0;
    free(edited);
    return changes;
}

static size_t count_arguments(const struct subject *subject, struct recipe recipe)
{
    size_t count = 0;
    for (size_t i = 0; i < subject->capture->argument_count; i++)
        count += is_restricted(subject, &recipe, i) || is_aligned(subject, &recipe, i) ||
                 is_constant(subject, &recipe, i);
    return subject->independent || changes_text(subject, recipe) ? count : 0;
}

void space_open(struct space *space, const struct subject *subject)
{
    *space = (struct space){.grid.axes = AXIS_COUNT, .options = {""}};
    size_t *choices = space->grid.choices;
    if (subject->independent) {
        add_layouts(space, subject);
    } else {
        add(space, AXIS_ORDER, space->orders, (size_t[]){0, 1, 2});
        add(space, AXIS_ITEMS, space->items, (size_t[]){1, 1, 1});
        add(space, AXIS_GROUP, space->groups, (size_t[]){0, 0, 0});
    }
    choices[AXIS_RESTRICT] = count_arguments(subject, (struct recipe){.restricts = true}) ? 2 : 1;
    /* A CPU's vector loads need no alignment. */
    choices[AXIS_ALIGNED] =
        !subject->on_cpu && count_arguments(subject, (struct recipe){.aligns = true}) ? 2 : 1;
    choices[AXIS_UNROLL] = !changes_text(subject, (struct recipe){.unroll = 2}) ? 1
                           : subject->on_cpu                                    ? 3
                                                                                : COUNT(unrolls);
    /* A constant in floating-point arithmetic can be rounded in another way. */
    bool rounds = setting_number("tolerance", 0) > 0;
    size_t integers = count_arguments(subject, (struct recipe){.constants = INTEGER_CONSTANTS});
    choices[AXIS_CONSTANTS] = choices[AXIS_OPTIONS] = 1;
    if (integers)
        space->constants[choices[AXIS_CONSTANTS]++] = INTEGER_CONSTANTS;
    if (rounds && count_arguments(subject, (struct recipe){.constants = ALL_CONSTANTS}) > integers)
        space->constants[choices[AXIS_CONSTANTS]++] = ALL_CONSTANTS;
    for (size_t i = 0; subject->on_nvidia && i < (subject->independent ? 2 : COUNT(registers)); i++)
        space->options[choices[AXIS_OPTIONS]++] = registers[i];
    if (rounds)
        space->options[choices[AXIS_OPTIONS]++] = "-cl-unsafe-math-optimizations";
    /* A CPU driver compiles for each size of group as it is. */
    choices[AXIS_FIXED] =
        !subject->on_cpu && (subject->independent || subject->launches.local[0]) ? 2 : 1;
    if (subject->group_rounds)
        choices[AXIS_FIXED] = 1;
    if (subject->counters_round || subject->fast_math)
        choices[AXIS_UNROLL] = 1;
    if (subject->fast_math)
        choices[AXIS_RESTRICT] = choices[AXIS_ALIGNED] = choices[AXIS_CONSTANTS] =
            choices[AXIS_ITEMS] = 1;
    if (!grid_open(&space->grid))
        fail("out of memory");
}

struct recipe space_recipe(const struct space *space, const struct subject *subject, size_t point)
{
    const struct grid *grid = &space->grid;
    struct recipe recipe = {.restricts = grid_choice(grid, point, AXIS_RESTRICT),
                            .aligns = grid_choice(grid, point, AXIS_ALIGNED),
                            .constants = space->constants[grid_choice(grid, point, AXIS_CONSTANTS)],
                            .fixes_group = grid_choice(grid, point, AXIS_FIXED),
                            .unroll = unrolls[grid_choice(grid, point, AXIS_UNROLL)],
                            .options = space->options[grid_choice(grid, point, AXIS_OPTIONS)]};
    struct layout *layout = &recipe.layout;
    for (int d = 0; d < 3; d++) {
        layout->order[d] = space->orders[grid_choice(grid, point, AXIS_ORDER)][d];
        layout->items[d] = space->items[grid_choice(grid, point, AXIS_ITEMS)][d];
        layout->group[d] = space->groups[grid_choice(grid, point, AXIS_GROUP)][d];
        while (layout->group[d] >= 2 * subject->launches.global[layout->order[d]].most)
            layout->group[d] /= 2;
    }
    return recipe;
}

static size_t with(const struct space *space, size_t point, enum axis axis, size_t choice)
{
    return choice < space->grid.choices[axis] ? grid_with(&space->grid, point, axis, choice)
                                              : point;
}

/* Rewrites often pay only together: a sum stays in a register, and then loads can run ahead. */
size_t space_seeds(const struct space *space, const struct subject *subject,
                   size_t seeds[MOST_CHOICES])
{
    size_t known = with(space, with(space, with(space, 0, AXIS_RESTRICT, 1), AXIS_CONSTANTS, 1),
                        AXIS_ALIGNED, 1);
    size_t swapped = with(space, known, AXIS_ORDER, 1);
    size_t likeliest = subject->strides ? swapped : known;
    bool bold = subject->on_nvidia && subject->independent; /* hand-tuned loops gain little */
    size_t roomy = with(space, likeliest, AXIS_OPTIONS, bold);
    const size_t all[] = {likeliest,
                          subject->strides ? known : swapped,
                          with(space, roomy, AXIS_UNROLL, bold ? 3 : 2),
                          subject->accumulates ? with(space, 0, AXIS_RESTRICT, 1)
                                               : with(space, 0, AXIS_GROUP, 1),
                          with(space, roomy, AXIS_UNROLL, bold ? 2 : 1),
                          with(space, likeliest, AXIS_ITEMS, 1),
                          with(space, likeliest, AXIS_ITEMS, space->items[3][1] > 1 ? 3 : 2),
                          with(space, 0, AXIS_GROUP, 1)};
    memcpy(seeds, all, sizeof all);
    return subject->on_cpu ? 4 : COUNT(all);
}
