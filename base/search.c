/* Picks the next point of a tuner's grid. */
#include "base/search.h"

#include <stdlib.h>

bool grid_open(struct grid *grid)
{
    grid->points = 1;
    for (size_t axis = 0; axis < grid->axes; axis++)
        grid->points *= grid->choices[axis];
    return (grid->tried = calloc(grid->points, sizeof *grid->tried));
}

void grid_close(struct grid *grid)
{
    free(grid->tried);
    grid->tried = NULL;
}

static size_t weight(const struct grid *grid, size_t axis)
{
    size_t product = 1;
    while (axis)
        product *= grid->choices[--axis];
    return product;
}

size_t grid_choice(const struct grid *grid, size_t point, size_t axis)
{
    return point / weight(grid, axis) % grid->choices[axis];
}

size_t grid_with(const struct grid *grid, size_t point, size_t axis, size_t choice)
{
    return point + (choice - grid_choice(grid, point, axis)) * weight(grid, axis);
}

static size_t distance(const struct grid *grid, size_t a, size_t b)
{
    size_t differing = 0;
    for (const size_t *choices = grid->choices; a != b; a /= *choices, b /= *choices, choices++)
        differing += a % *choices != b % *choices;
    return differing;
}

/* `points` where all have been tried. */
static size_t lowest_untried_neighbour(const struct grid *grid, size_t point)
{
    size_t lowest = grid->points;
    for (size_t axis = 0; axis < grid->axes; axis++) {
        size_t choice = 0; /* every axis has one */
        do {
            size_t other = grid_with(grid, point, axis, choice);
            lowest = other < lowest && !grid->tried[other] ? other : lowest;
        } while (++choice < grid->choices[axis]);
    }
    return lowest;
}

bool grid_next(struct grid *grid, size_t best, size_t reach, size_t *next)
{
    *next = lowest_untried_neighbour(grid, best);
    size_t least = *next < grid->points ? distance(grid, *next, best) : MOST_AXES + 1;
    for (size_t point = 0; reach != 1 && point < grid->points && least > 1; point++) {
        size_t apart = grid->tried[point] ? least : distance(grid, point, best);
        if (apart < least)
            *next = point, least = apart;
    }
    return least <= reach && least <= MOST_AXES && (grid->tried[*next] = true);
}
