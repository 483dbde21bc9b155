/* Finds the functions that a kernel cannot call, by their names. In doubt it can. */
#include "profiler/workbench/token.h"
#include "profiler/workbench/tune/words.h"
#include "profiler/workbench/workbench.h"

#include "base/hash.h"
#include "base/map.h"

#include <stdlib.h>

struct reach {
    struct map words; /* of the text that counts so far */
    bool pastes;
    struct function {
        struct token name;
        const char *end; /* NULL once it counts */
    } * functions;
    size_t count;
};

static uint64_t key_of(const char *word, size_t length)
{
    return hash_bytes(word, length, 0) | 1;
}

static void note(struct reach *reach, struct token t)
{
    reach->pastes |= strncmp(t.at, "##", 2) == 0 || strncmp(t.at, "%:", 2) == 0;
    if (in_word(*t.at) && !map_put(&reach->words, key_of(t.at, t.length), true))
        fail("out of memory");
}

/* Where ## is used, any word may be the start of the name. */
static bool is_named(const struct reach *reach, struct token name)
{
    for (size_t length = reach->pastes ? 1 : name.length; length <= name.length; length++)
        if (map_get(&reach->words, key_of(name.at, length)))
            return true;
    return false;
}

/* The end of the function that is defined here; NULL for none, or if a directive could hide it. */
static const char *end_of_definition(struct token name)
{
    struct token body = is_any(name, "if for while switch") ? (struct token){0} : body_of(name);
    struct token end = body.at ? closing(body) : body;
    for (struct token t = name; end.length && t.at < end.at; t = next(t))
        if ((is(t, "#") && !is(next(t), "pragma")) || strncmp(t.at, "%:", 2) == 0)
            return NULL;
    return end.length ? end.at + 1 : NULL;
}

static void find_functions(struct reach *reach, const char *text)
{
    bool in_directive = false;
    int depth = 0;
    for (struct token t = first(text); t.length; t = next(t)) {
        in_directive = t.starts_line ? is(t, "#") : in_directive;
        const char *end = in_directive || depth ? NULL : end_of_definition(t);
        depth += in_directive ? 0 : is(t, "{") - is(t, "}");
        if (!end) {
            note(reach, t);
            continue;
        }
        reach->functions =
            allocated(reallocarray(reach->functions, reach->count + 1, sizeof *reach->functions));
        reach->functions[reach->count++] = (struct function){t, end};
        t = (struct token){.at = end};
    }
}

char *text_reached(const char *text, const char *kernel)
{
    struct reach reach = {0};
    note(&reach, first(kernel));
    find_functions(&reach, text);
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = reach.count; i--;) {
            struct function *function = &reach.functions[i];
            if (!function->end || !is_named(&reach, function->name))
                continue;
            for (struct token t = function->name; t.at < function->end; t = next(t))
                note(&reach, t);
            function->end = NULL;
            grew = true;
        }
    }
    char *reached = formatted("%s", text);
    for (size_t i = 0; i < reach.count; i++) {
        const struct function *function = &reach.functions[i];
        if (function->end)
            memset(reached + (function->name.at - text), ' ', function->end - function->name.at);
    }
    free(reach.functions);
    map_free(&reach.words);
    return reached;
}
