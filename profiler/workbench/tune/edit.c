/* Edits a program's text in place. An edit that lands in the wrong place does not compile. */
#include "profiler/workbench/token.h"
#include "profiler/workbench/tune/tune.h"

#include <stdlib.h>

#define SWAPPED "get_global_id get_global_size get_global_offset"
#define RESTRICT "restrict __restrict __restrict__"

struct definition {
    const char *parameters, *body, *end; /* where each starts; all NULL for none */
};

static struct definition definition_at(struct token name, const char *kernel)
{
    struct token body = is(name, kernel) ? body_of(name) : (struct token){0};
    return body.at ? (struct definition){next(name).at, body.at, closing(body).at}
                   : (struct definition){0};
}

static bool is_innermost_loop(struct token t, const char *text)
{
    if (!is(t, "for") || !is(next(t), "("))
        return false;
    size_t before = t.at - text < 48 ? t.at - text : 48;
    if (memmem(t.at - before, before, "unroll", 6) || memmem(t.at - before, before, "UNROLL", 6))
        return false;
    t = closing(next(t));
    for (int depth = 0; (t = next(t)).length;) {
        depth += is(t, "{") - is(t, "}");
        if (is(t, "for") || is(t, "while"))
            return false;
        if (depth <= 0 && (is(t, "}") || is(t, ";")))
            break;
    }
    return true;
}

/* If not, its loops are in functions that it calls. */
static bool kernel_has_loops(const char *text, const char *kernel)
{
    struct definition in = {0};
    for (struct token t = first(text); t.length; t = next(t)) {
        if (t.at >= in.end)
            in = definition_at(t, kernel);
        else if (is(t, "for"))
            return true;
    }
    return false;
}

static void write_unroll(FILE *out, const char *text, struct token loop, unsigned times,
                         enum edit_style style)
{
    const char *start = loop.at;
    while (start > text && (start[-1] == ' ' || start[-1] == '\t'))
        start--;
    const char *end = loop.at + strcspn(loop.at, "\n");
    bool own_line = start > text + 2 && start[-1] == '\n' && !memchr(start - 3, '\\', 2);
    if (style == EDIT_FOR_AUTHOR && own_line)
        fprintf(out, "#pragma unroll %u%s%c%.*s", times, end[-1] == '\r' ? "\r" : "", ADDED_LINE,
                (int)(loop.at - start), start);
    else
        fprintf(out, "_Pragma(\"unroll %u\") ", times);
}

static void write_assumptions(FILE *out, const struct subject *subject, const struct recipe *recipe)
{
    for (size_t i = 0; i < subject->capture->argument_count; i++) {
        char *value = is_constant(subject, recipe, i) ? integer_literal(subject, i) : NULL;
        if (value)
            fprintf(out, " if (%s != %s) __builtin_unreachable();",
                    subject->capture->arguments[i].name, value);
        free(value);
    }
}

/* Whether all its questions about the launch are its own, and name a dimension outright. */
static bool can_swap(const char *text, const char *kernel)
{
    struct definition in = {0};
    const char *kernels_end = text;
    for (struct token t = first(text); t.length; t = next(t)) {
        if (t.at >= kernels_end && is_any(t, "kernel __kernel"))
            kernels_end = end_of_function(t);
        in = t.at >= in.end ? definition_at(t, kernel) : in;
        if (is_any(t, ITEM_FUNCTIONS) && (in.end || t.at >= kernels_end) &&
            !(in.end && is_any(t, SWAPPED) && is_any(next(next(t)), "0 1 2") &&
              is(next(next(next(t))), ")")))
            return false;
    }
    return true;
}

char *text_edit(const char *text, const struct subject *subject, const struct recipe *recipe,
                enum edit_style style)
{
    const char *kernel = subject->capture->kernel, *copied = text, *dimension = NULL;
    char *helpers =
        recipe->unroll && !kernel_has_loops(text, kernel) ? text_reached(text, kernel) : NULL;
    bool after_star = false;
    struct recipe promised = *recipe; /* less what the parameter says already */
    bool swaps = style == EDIT_FOR_AUTHOR && recipe->layout.group[0] &&
                 changes_of(subject, &recipe->layout).order && can_swap(subject->text, kernel);
    struct draft draft;
    FILE *out = draft_open(&draft);
    struct definition in = {0};
    const char *kernels_end = text; /* of the last kernel that has begun, this one or another */
    for (struct token t = first(text); t.length; t = next(t)) {
        if (t.at >= kernels_end && is_any(t, "kernel __kernel"))
            kernels_end = end_of_function(t);
        fwrite(copied, 1, t.at - copied, out);
        if (t.at >= in.end) {
            const size_t *local = subject->launches.local;
            in = definition_at(t, kernel);
            if (in.end && recipe->fixes_group && !subject->independent)
                fprintf(out, FIXED_GROUP, local[0], local[1], local[2]);
        }
        bool in_helper = helpers && t.at >= kernels_end && helpers[t.at - text] != ' ';
        if (recipe->unroll && (in.end || in_helper) && is_innermost_loop(t, text))
            write_unroll(out, text, t, recipe->unroll, style);
        if (style != EDIT_LOOPS && t.at < in.body && after_star)
            for (size_t i = 0; i < subject->capture->argument_count; i++)
                if (is(t, subject->capture->arguments[i].name))
                    write_promises(out, subject, &promised, i);
        if (dimension && t.at == dimension) {
            for (size_t d = 0; d < 3; d++)
                if (recipe->layout.order[d] == (size_t)(*t.at - '0'))
                    fprintf(out, "%zu", d);
        } else {
            fwrite(t.at, 1, t.length, out);
        }
        if (swaps && in.end && is_any(t, SWAPPED))
            dimension = next(next(t)).at;
        if (style == EDIT_ALL && t.at == in.body)
            write_assumptions(out, subject, recipe);
        after_star = is(t, "*") || (after_star && is_any(t, "const " RESTRICT));
        promised.restricts =
            is(t, "*") ? recipe->restricts : promised.restricts && !is_any(t, RESTRICT);
        copied = t.at + t.length;
    }
    fputs(copied, out);
    free(helpers);
    return draft_close(&draft);
}
