/*
 * forms_app tune oclap=PATH output=DIR seed=N -- COMMAND...: oclap tune with dice in place of the
 * clock. Each kernel gets a random form with restrict, alignment and constants, whose output is not
 * checked, so that a wrong rewrite shows. It prints what the examination found of each kernel.
 */
#include "profiler/workbench/tune/tune.h"

#include <stdlib.h>
#include <sys/stat.h>

static void throw_dice(struct subject *subject, unsigned *seed)
{
    struct space space;
    space_open(&space, subject);
    for (int attempt = 0; attempt < 20 && !subject->won; attempt++) {
        size_t point = rand_r(seed) % space.grid.points;
        point = grid_with(&space.grid, point, AXIS_RESTRICT, space.grid.choices[AXIS_RESTRICT] - 1);
        point =
            grid_with(&space.grid, point, AXIS_CONSTANTS, space.grid.choices[AXIS_CONSTANTS] - 1);
        if (attempt)
            point = grid_with(&space.grid, point, AXIS_ITEMS, 0);
        subject->recipe = space_recipe(&space, subject, point);
        subject->recipe.aligns = true;
        crew_ask(FIRST_BUILDER, crew_request("build", subject, &subject->recipe));
        subject->won = crew_agrees(FIRST_BUILDER);
    }
    grid_close(&space.grid);
}

int main(int argc, char **argv)
{
    static struct run survey;
    static struct subjects subjects;
    (void)argc;
    settings_take(argv + 1);
    unsigned seed = (unsigned)setting_number("seed", 1);
    program_prepare();
    program_run(&(struct tuned){0}, RUN_SURVEYS, &survey);
    char *captures = program_capture((char *[]){"*", NULL});
    subjects = subjects_load(captures, &survey);
    mkdir(setting("output"), 0700);
    crew_open(&subjects);
    for (struct subject *s = subjects.at; s < subjects.at + subjects.count; s++) {
        if (!s->left_alone)
            examine(s);
        printf("%s: %s\n", s->capture->kernel,
               s->left_alone    ? s->left_alone
               : s->independent ? "independent"
                                : "cooperates");
        if (!s->left_alone && seed)
            throw_dice(s, &seed);
        if (s->won)
            advise(s, setting("output"));
    }
    crew_close();
    struct tuned tuned = forms_of(&subjects);
    int error = tuned_write(setting("output"), &tuned);
    tuned_free(&tuned);
    free(captures);
    return error;
}
