/* Tells a kernel's author what won, in the terms of their own source and launch. */
#include "base/folder.h"
#include "profiler/workbench/tune/tune.h"

#include "base/output_file.h"
#include "profiler/report/output.h"

#include <stdlib.h>
#include <string.h>

#define CONTEXT 3

struct changes changes_of(const struct subject *subject, const struct layout *layout)
{
    const struct launches *launches = &subject->launches;
    struct changes changes = {.items = 1, .wide = 1};
    for (size_t d = 0; layout->group[0] && d < 3; d++) {
        size_t from = layout->order[d];
        changes.group |= layout->group[d] != launches->local[from];
        if (launches->global[from].most > 1) {
            changes.wide = d + 1;
            changes.order |= from != d;
        }
        if (layout->items[d] > 1)
            changes.items = layout->items[d], changes.items_along = d;
    }
    return changes;
}

static void print_list(FILE *out, const size_t *each, size_t count, const char *joint)
{
    for (size_t d = 0; d < count; d++)
        fprintf(out, "%s%zu", d ? joint : "", each[d]);
}

char *recipe_words(const struct subject *subject, const struct recipe *recipe)
{
    struct changes changes = changes_of(subject, &recipe->layout);
    struct draft words;
    FILE *out = draft_open(&words);
    if (changes.order)
        fputs(", dimensions swapped", out);
    if (changes.group || changes.order) {
        fputs(", groups of ", out);
        print_list(out, recipe->layout.group, changes.wide, " x ");
    }
    fputs(recipe->fixes_group ? ", group size fixed" : "", out);
    if (changes.items > 1)
        fprintf(out, ", %zu items in one", changes.items);
    fputs(recipe->restricts ? ", restrict" : "", out);
    fputs(recipe->aligns ? ", aligned" : "", out);
    fputs(recipe->constants ? ", constants" : "", out);
    if (recipe->unroll)
        fprintf(out, ", unrolled by %u", recipe->unroll);
    if (*recipe->options)
        fprintf(out, ", %s", recipe->options);
    char *all = draft_close(&words), *text = formatted("%s", *all ? all + 2 : "sizes as constants");
    free(all);
    return text;
}

/* ---- The patch ---- */

struct line {
    const char *old, *new;
    int old_length, new_length;
    bool changed;
};

static struct line *split_lines(const char *old, const char *new, size_t *count)
{
    *count = 0;
    for (const char *c = old; *c; c++)
        *count += *c == '\n' || !c[1];
    struct line *lines = allocated(calloc(*count + 1, sizeof *lines));
    for (struct line *l = lines; l < lines + *count; l++) {
        *l = (struct line){old, new, (int)strcspn(old, "\n"), (int)strcspn(new, "\n"), false};
        l->changed = l->old_length != l->new_length || memcmp(old, new, l->old_length) != 0;
        old += l->old_length + 1, new += l->new_length + 1;
    }
    return lines;
}

static void print_line(FILE *out, char sign, const char *text, int length)
{
    fputc(sign, out);
    for (int i = 0; i < length; i++)
        text[i] == ADDED_LINE ? fprintf(out, "\n%c", sign) : fputc(text[i], out);
    fputs(text[length] ? "\n" : "\n\\ No newline at end of file\n", out);
}

static void print_change(FILE *out, const struct line *l)
{
    int added = l->new_length - l->old_length - 1;
    if (added >= 0 && l->new[added] == ADDED_LINE) {
        print_line(out, '+', l->new, added);
    } else if (l->changed) {
        print_line(out, '-', l->old, l->old_length);
        print_line(out, '+', l->new, l->new_length);
        return;
    }
    print_line(out, ' ', l->old, l->old_length);
}

/* The two texts have the same lines, since edits add to a line or put ADDED_LINE before it. */
static char *patch_between(const char *old, const char *new)
{
    size_t count, shift = 0;
    struct line *lines = split_lines(old, new, &count);
    struct draft words;
    FILE *out = draft_open(&words);
    fputs("--- a/" CAPTURE_SOURCE_NAME "\n+++ b/" CAPTURE_SOURCE_NAME "\n", out);
    for (size_t at = 0, done = 0; at < count; at++) {
        if (!lines[at].changed)
            continue;
        size_t first = at > done + CONTEXT ? at - CONTEXT : done, last = at, added = 0;
        for (; at < count && at <= last + 2 * CONTEXT; at++) {
            last = lines[at].changed ? at : last;
            added += lines[at].changed && memchr(lines[at].new, ADDED_LINE, lines[at].new_length);
        }
        done = last + CONTEXT < count ? last + CONTEXT + 1 : count;
        fprintf(out, "@@ -%zu,%zu +%zu,%zu @@\n", first + 1, done - first, first + 1 + shift,
                done - first + added);
        for (size_t i = first; i < done; i++)
            print_change(out, &lines[i]);
        shift += added;
        at = done - 1;
    }
    free(lines);
    return draft_close(&words);
}

/* ---- The sentences ---- */

static void print_arguments(FILE *out, const struct subject *subject, argument_test *applies)
{
    const char *joint = "";
    for (size_t i = 0; i < subject->capture->argument_count; i++) {
        if (!applies(subject, &subject->recipe, i))
            continue;
        char *value = integer_literal(subject, i);
        fprintf(out, "%s%s%s%s", joint, subject->capture->arguments[i].name, value ? " = " : "",
                value ? value : "");
        joint = ", ";
        free(value);
    }
}

/* Ends the sentence of a step, which is this part of the recipe. */
static void end_step(FILE *out, const struct subject *subject, struct recipe part)
{
    const char *source = subject->capture->units->source;
    char *edited = text_edit(source, subject, &part, EDIT_FOR_AUTHOR);
    fputs(strcmp(edited, source) != 0 ? " (in the patch).\n" : ".\n", out);
    free(edited);
}

static void print_launch_advice(FILE *out, const struct subject *subject)
{
    const struct layout *layout = &subject->recipe.layout;
    struct changes changes = changes_of(subject, layout);
    if (changes.order) {
        fputs("  - Reorder the launch's sizes and offsets: dimension", out);
        for (size_t d = 0; d < changes.wide; d++)
            fprintf(out, "%s %zu becomes %zu", d ? "," : "", layout->order[d], d);
        fputs(".\n  - With that step, never without it, reorder them in get_global_id", out);
        end_step(out, subject, (struct recipe){.layout = *layout});
    }
    if (changes.group || changes.order) {
        fputs("  - Launch in groups of ", out);
        print_list(out, layout->group, changes.wide, " x ");
        bool divides = !launches_vary(&subject->launches);
        for (size_t d = 0; d < 3; d++)
            divides &= subject->launches.global[layout->order[d]].most % layout->group[d] == 0;
        fputs(divides ? ".\n" : ", with the global size rounded up and a test of the ids.\n", out);
    }
    const char *source = subject->capture->units->source;
    if ((changes.group || changes.order) &&
        (strstr(source, "get_local_") || strstr(source, "get_group_id") ||
         strstr(source, "get_num_groups")))
        fputs("    Local and group ids, if it uses any, must keep the values of the old groups.\n",
              out);
    if (changes.items > 1)
        fprintf(out, "  - Let each work-item do the work of %zu along dimension %zu, %zu apart.\n",
                changes.items, changes.items_along, layout->group[changes.items_along]);
}

static void print_source_advice(FILE *out, const struct subject *subject)
{
    const struct recipe *recipe = &subject->recipe;
    if (recipe->fixes_group) {
        fputs("  - State the size of the group with reqd_work_group_size", out);
        end_step(out, subject, (struct recipe){.fixes_group = true});
    }
    if (recipe->restricts) {
        fputs("  - Declare ", out);
        print_arguments(out, subject, is_restricted);
        fputs(" restrict, if no caller lets them overlap", out);
        end_step(out, subject, (struct recipe){.restricts = true});
    }
    if (recipe->aligns) {
        fputs("  - Declare ", out);
        print_arguments(out, subject, is_aligned);
        fprintf(out, " aligned to %d bytes, so that neighbours are loaded together",
                RULE_ALIGNMENT);
        end_step(out, subject, (struct recipe){.aligns = true});
    }
    if (recipe->constants) {
        fputs("  - Build with these as constants, through -D: ", out);
        print_arguments(out, subject, is_constant);
        fputs(".\n", out);
    }
    if (recipe->unroll) {
        fprintf(out, "  - Unroll the innermost loops by %u", recipe->unroll);
        end_step(out, subject, (struct recipe){.unroll = recipe->unroll});
    }
    if (*recipe->options)
        fprintf(out, "  - Build with %s.\n", recipe->options);
}

static void add_patch(FILE *out, const struct subject *subject, const char *folder)
{
    const char *source = subject->capture->units->source;
    char *edited = text_edit(source, subject, &subject->recipe, EDIT_FOR_AUTHOR);
    char *path = formatted("%s/%s.patch", folder, last_part(subject->capture->path));
    char *patch = strcmp(edited, source) != 0 ? patch_between(source, edited) : NULL;
    struct output_file file;
    int error = patch && subject->won ? output_open(&file, path) : 0;
    if (patch && subject->won && !error) {
        fputs(patch, file.stream);
        error = output_commit(&file);
    }
    if (error)
        tell("cannot write %s: %s", path, strerror(error));
    else if (patch)
        fprintf(out, "  The patch is %s, and holds only the steps that say so:\n%s",
                subject->won ? path : "below", patch);
    free(patch), free(path), free(edited);
}

void advise(const struct subject *subject, const char *folder)
{
    struct draft words;
    FILE *out = draft_open(&words);
    fprintf(out, "\nTo keep the gain of %s for good:\n", subject->capture->kernel);
    long before = ftell(out);
    if (subject->independent)
        print_launch_advice(out, subject);
    print_source_advice(out, subject);
    if (ftell(out) == before)
        fputs("  - Build with the launch's sizes as constants.\n", out);
    add_patch(out, subject, folder);
    char *text = draft_close(&words);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && rest;) {
        line[strcspn(line, "\r")] = '\0';
        for (char *part; (part = strsep(&line, "\t")); putchar(line ? '\t' : '\n'))
            terminal_print(stdout, part, SIZE_MAX);
    }
    free(text);
}
