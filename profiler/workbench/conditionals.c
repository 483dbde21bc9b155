#include "profiler/workbench/conditionals.h"

#include "profiler/workbench/token.h"
#include "profiler/workbench/tune/words.h"
#include "profiler/workbench/workbench.h"

#include <stdlib.h>

struct scan {
    const char *text;
    json_t *names;
    json_t *own;         /* whether the program had defined a name when it was first tested */
    json_t *definitions; /* for each name, the offsets of those that are not followed yet */
};

/* Takes `value`, and returns the one that the object has, which may be older. */
static json_t *add_key(json_t *object, struct token name, json_t *value)
{
    char *key = formatted("%.*s", (int)name.length, name.at);
    if (!json_object_get(object, key))
        json_object_set_nocheck(object, key, value);
    json_decref(value);
    value = json_object_get(object, key);
    free(key);
    return value;
}

static bool goes_on(struct token t)
{
    return t.length && !t.starts_line;
}

static struct token next_line(struct token t)
{
    while (goes_on(t = next(t)))
        continue;
    return t;
}

static bool same(struct token a, struct token b)
{
    return a.length == b.length && memcmp(a.at, b.at, a.length) == 0;
}

/* Whether the sides from this directive to its #endif hold nothing that could be counted. */
static bool is_idle(struct token t)
{
    for (size_t depth = 1; depth;) {
        t = next_line(t);
        struct token word = next(t);
        if (!is(t, "#") || !(is_any(word, "if* el* endif error warning line") ||
                             (is(word, "pragma") && is(next(word), "OPENCL"))))
            return false;
        depth += is_any(word, "if*") - is(word, "endif");
    }
    return true;
}

/* An #ifndef whose next line defines the name as nothing. */
static bool is_guard(struct token word)
{
    struct token hash = next_line(word), name = next(next(hash));
    return is(word, "ifndef") && is(hash, "#") && is(next(hash), "define") &&
           same(name, next(word)) && !goes_on(next(name));
}

static bool is_parameter(struct token macro, struct token name)
{
    if (!macro.at || macro.at[macro.length] != '(')
        return false;
    for (struct token t = next(macro); goes_on(t) && !is(t, ")"); t = next(t))
        if (same(t, name))
            return true;
    return false;
}

/* Notes the names in the rest of a line: a condition, or the definition of `macro`. */
static void note_names(struct scan *scan, struct token t, struct token macro, unsigned depth)
{
    while (depth < 200 && goes_on(t = next(t))) {
        if (is_any(t, "__has_* __is_*") && is(next(t), "("))
            t = closing(next(t));
        if (!in_word(*t.at) || isdigit((unsigned char)*t.at) || is_parameter(macro, t) ||
            is_any(t, "defined true false _Pragma __has_* __is_* __VA_* __LINE__ __FILE__ "
                      "__COUNTER__ __DATE__ __TIME*"))
            continue;
        if (json_is_false(add_key(scan->own, t, json_false())))
            add_key(scan->names, t, json_null());
        json_t *definitions = add_key(scan->definitions, t, json_array());
        for (size_t left; (left = json_array_size(definitions));) {
            struct token inner =
                first(scan->text + json_integer_value(json_array_get(definitions, left - 1)));
            json_array_remove(definitions, left - 1);
            note_names(scan, inner, inner, depth + 1);
        }
    }
}

json_t *conditionals_names(const struct capture_unit *unit)
{
    struct capture_error error;
    char *source = capture_text(unit, NULL, &error);
    char *text = text_with_options(source ? source : "", unit->options);
    struct scan scan = {text, allocated(json_object()), allocated(json_object()),
                        allocated(json_object())};
    long depth = 0;
    for (struct token t = first(text); t.length; t = next_line(t)) {
        struct token word = next(t), name = next(word);
        if (!is(t, "#"))
            continue;
        depth += is_any(word, "if*") - is(word, "endif");
        /* A definition that may be skipped can be a stand-in for one of the compiler's. */
        if (is_any(word, "define undef") ? !depth || !is_any(name, "_* cl_*") : is_guard(word))
            add_key(scan.own, name, json_true());
        else if (is_any(word, "if* elif*") && !is_idle(t))
            note_names(&scan, word, (struct token){0}, 0);
        if (is(word, "define"))
            json_array_append_new(add_key(scan.definitions, name, json_array()),
                                  json_integer(name.at - text));
    }
    json_decref(scan.own);
    json_decref(scan.definitions);
    free(text);
    free(source);
    return scan.names;
}
