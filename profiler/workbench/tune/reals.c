/*
 * Follows integers to floating-point arithmetic. A compiler that knows `n` rounds `n * 0.1f + x`
 * twice where it rounded once, and works out `exp(n)` or `x / n` in its own way. A test misses that
 * in a branch that it does not reach, or under an output that is rounded to integers.
 *
 * This knows no grammar. It cuts the text into clauses, at commas, semicolons, braces, && and ||;
 * a subscript or a condition is a clause of its own. Names take marks from the clauses that declare
 * or assign them, until none changes. In doubt it says that they meet.
 */
#include "profiler/workbench/token.h"
#include "profiler/workbench/tune/words.h"
#include "profiler/workbench/workbench.h"

#include "base/hash.h"
#include "base/map.h"

enum mark {
    TYPE = 1,    /* a floating-point type */
    REAL = 2,    /* a value of one, or a function or macro that computes with them */
    ARRAY = 4,   /* a pointer to them */
    VARYING = 8, /* depends on the work-item or on memory, so no compiler knows it */
    KNOWN = 16,  /* follows from the integers in question */
    MET = 32,    /* a function or macro in which KNOWN meets REAL */
};

enum { EVERYWHERE, IN_MACROS, FIRST_FUNCTION }; /* scopes */
enum { DEEPEST = 64, MOST_PASSES = 64 };

struct flow {
    const char *kernel, *integers;
    struct map marks;
    bool changed, kernel_found;
    unsigned anywhere; /* the marks of all clauses */
};

struct reader {
    struct flow *flow;
    struct token last, now, owner; /* the owner is the function or macro that this is in */
    uint64_t scope, functions;
    int braces, depth;
    bool counting; /* this function has had a loop whose bounds are known */
};

struct clause {
    unsigned marks;
    struct token target; /* what it assigns to */
    int brackets;
    int declares; /* 1 + `brackets` at a floating-point type that is still in force */
    bool is_typedef;
};

static uint64_t key_of(struct token name, uint64_t scope)
{
    return hash_bytes(name.at, name.length, scope) | 1;
}

static void mark(struct flow *flow, struct token name, uint64_t scope, unsigned marks)
{
    for (int i = 0; i < 2 && name.length && marks; i++) {
        uint64_t key = key_of(name, i ? IN_MACROS : scope), old = map_get(&flow->marks, key);
        flow->changed |= (marks & ~old) != 0;
        if (!map_put(&flow->marks, key, old | marks))
            fail("out of memory");
    }
}

static bool is_name(struct token t)
{
    return t.length && in_word(*t.at) && !isdigit((unsigned char)*t.at);
}

static unsigned marks_of(const struct reader *r)
{
    struct token t = r->now, stem = t;
    if (!is_name(t))
        return isdigit((unsigned char)*t.at) &&
                       (t.at[t.length] == '.' || is(r->last, ".") ||
                        strcspn(t.at, is_any(t, "0x* 0X*") ? "pP" : "eE") < t.length)
                   ? REAL
                   : 0;
    while (isdigit((unsigned char)stem.at[stem.length - 1]))
        stem.length--;
    if (is_any(stem, "float double half"))
        return TYPE;
    if (is_any(t, "convert_float* convert_double* convert_half* as_float* as_double* read_imagef "
                  "read_imageh vload_half* vloada_half* M_* FLT_* DBL_*"))
        return REAL;
    if (is_any(t, "get_global_id get_local_id get_group_id read_image*"))
        return VARYING;
    const struct flow *flow = r->flow;
    return map_get(&flow->marks, key_of(t, EVERYWHERE)) |
           map_get(&flow->marks, key_of(t, r->scope)) |
           (flow->integers && is_any(t, flow->integers) ? KNOWN : 0);
}

/* Ends a clause, and gives its marks. */
static unsigned settle(struct reader *r, struct clause *c)
{
    unsigned marks = c->marks | (c->marks & REAL && c->marks & KNOWN ? MET : 0);
    r->flow->anywhere |= marks;
    mark(r->flow, r->owner, EVERYWHERE, marks & (REAL | MET));
    mark(r->flow, c->target, c->target.at == r->owner.at ? EVERYWHERE : r->scope,
         marks & VARYING ? VARYING : marks & KNOWN);
    c->marks = 0, c->target = (struct token){0};
    return marks;
}

static unsigned read_until(struct reader *r, char end);

/* Goes to the next token, and reads any directives on the way. A macro ends with its line. */
static void advance(struct reader *r)
{
    r->last = r->now;
    r->now = r->now.at ? next(r->now) : first(r->owner.at);
    if (r->scope == IN_MACROS && r->now.starts_line)
        r->now = (struct token){.at = ""};
    while (is(r->now, "#") && r->now.starts_line) {
        struct token name = next(next(r->now));
        if (is(next(r->now), "define")) {
            struct reader macro = {r->flow, .now = name, .owner = name, .scope = IN_MACROS};
            unsigned marks = read_until(&macro, 0);
            mark(r->flow, name, EVERYWHERE, is(next(name), "(") ? marks & ~TYPE : marks);
        }
        do
            r->now = next(r->now);
        while (r->now.length && !r->now.starts_line);
    }
}

static void read_word(struct reader *r, struct clause *c)
{
    unsigned marks = marks_of(r);
    struct token t = r->now, after = next(t);
    bool after_star = is_any(r->last, "* restrict __restrict __restrict__");
    bool counts = !strncmp(after.at, "++", 2) || !strncmp(after.at, "+=", 2) ||
                  (is(r->last, "+") && r->last.at[-1] == '+');
    if (r->counting && counts && is_name(t) && !(marks & (VARYING | ARRAY)))
        mark(r->flow, t, r->scope, KNOWN);
    c->is_typedef |= is(t, "typedef");
    c->target = is(t, "return") ? r->owner : c->target;
    if (marks & TYPE) {
        c->declares = 1 + c->brackets;
        after = is(after, "const") ? next(after) : after;
        c->marks |= marks & MET;
        c->marks |= is(after, "*") ? ARRAY : TYPE | REAL;
    } else if (c->declares == 1 + c->brackets && !c->target.at && is_name(t) &&
               is_any(after, "= , ; [ ( )")) {
        marks = c->is_typedef ? TYPE : after_star || is(after, "[") ? ARRAY : REAL;
        mark(r->flow, t, r->scope, marks);
        c->marks |= marks;
    } else if (marks & ARRAY || is(after, "[")) {
        bool loads = after_star || is(after, "[");
        c->marks |= (marks & ~KNOWN) | (loads ? VARYING : 0) | (loads && marks & ARRAY ? REAL : 0);
    } else if (!is_name(t) || !is_name(r->last) || r->last.at == r->owner.at ||
               is_any(r->last, "return else do")) {
        c->marks |= marks & KNOWN ? marks & ~VARYING : marks;
    }
    if (r->scope != IN_MACROS && !r->braces && !c->brackets && !c->target.at && is(after, "(") &&
        !is(t, "__attribute__")) {
        r->owner = t, r->scope = FIRST_FUNCTION + r->functions++;
        r->flow->kernel_found |= is(t, r->flow->kernel);
    }
}

/* A loop whose bounds are known can be unrolled whole, and then its counters are known too. */
static void read_loop(struct reader *r)
{
    struct token counter = next(r->now);
    while (is_name(counter) && is_name(next(counter)))
        counter = next(counter);
    unsigned marks = read_until(r, ')');
    const char *integers = r->flow->integers;
    if (!is_name(counter) || !integers || !(marks & KNOWN || !*integers) || marks & VARYING)
        return;
    mark(r->flow, counter, r->scope, KNOWN);
    r->counting = true;
}

/* Reads clauses up to the bracket `end`, and gives the marks of them all. */
static unsigned read_until(struct reader *r, char end)
{
    struct clause c = {0};
    struct token name = {0}; /* what an = would assign to */
    unsigned all = 0;
    if (++r->depth > DEEPEST)
        return r->depth--, REAL | MET;
    for (advance(r); r->now.length && !(*r->now.at == end && !c.brackets); advance(r)) {
        char sign = *r->now.at, follows = r->now.at[1];
        if (in_word(sign)) {
            read_word(r, &c);
            name = r->now;
        } else if (sign == '[') {
            read_until(r, ']');
            name = (struct token){0};
        } else if (sign == '(' && is_any(r->last, "for while")) {
            read_loop(r);
        } else if (sign == '(' && is_any(r->last, "if switch sizeof")) {
            read_until(r, ')');
        } else if (sign == '(' && is_any(r->last, "vload*")) {
            c.marks |= VARYING | (read_until(r, ')') & ARRAY ? REAL : 0);
        } else if (sign == '(' || sign == ')') {
            c.brackets += sign == '(' ? 1 : c.brackets ? -1 : 0;
            c.declares = c.declares > 1 + c.brackets ? 0 : c.declares;
        } else if (sign == '=' && follows != '=' && !is_any(r->last, "= < > !")) {
            c.target = c.target.at ? c.target : name;
        } else if (sign == ',' && c.brackets) {
            c.declares = c.declares == 1 + c.brackets ? 0 : c.declares;
        } else if (sign == ',' || (sign == follows && (sign == '&' || sign == '|'))) {
            all |= settle(r, &c);
        } else if (sign == ';' || sign == '{' || sign == '}') {
            all |= settle(r, &c);
            c = (struct clause){0};
            r->braces += sign == '{' ? 1 : sign == '}' && r->braces ? -1 : 0;
            if (r->scope != IN_MACROS && !r->braces)
                r->scope = EVERYWHERE, r->owner.length = 0, r->counting = false;
        }
    }
    r->depth--;
    return all | settle(r, &c);
}

/* The marks of the kernel. What varies is worked out first, since it is never known. */
static unsigned follow(const char *text, const char *kernel, const char *integers)
{
    struct flow flow = {.kernel = kernel};
    int passes = 0;
    for (int stage = 0; stage < 1 + !!integers; stage++, flow.integers = integers) {
        for (flow.changed = true; flow.changed && passes < MOST_PASSES; passes++) {
            flow.changed = false;
            read_until(&(struct reader){&flow, .owner.at = text}, 0);
        }
    }
    unsigned marks = flow.changed        ? REAL | MET
                     : flow.kernel_found ? map_get(&flow.marks, key_of(first(kernel), EVERYWHERE))
                                         : flow.anywhere;
    map_free(&flow.marks);
    return marks;
}

bool text_has_reals(const char *text, const char *kernel)
{
    return follow(text, kernel, NULL) & REAL;
}

bool text_mixes_reals(const char *text, const char *kernel, const char *integers)
{
    return follow(text, kernel, integers) & MET;
}
