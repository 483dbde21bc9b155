/* Looks for words that rule rewrites out. A false suspicion costs a rewrite, and never a result. */
#include "profiler/workbench/token.h"
#include "profiler/workbench/tune/words.h"
#include "profiler/workbench/workbench.h"

#include <stdlib.h>

/* Calls whose effect depends on other work-items, or on their order. */
static const char cooperative[] =
    "barrier mem_fence read_mem_fence write_mem_fence atomic_* atom_* printf work_group_* "
    "sub_group_* get_sub_group* get_num_sub* get_max_sub* get_enqueued_num* async_work_* "
    "wait_group_* intel_* qcom_* arm_* enqueue_* read_pipe write_pipe reserve_* clock_read*";

/* Words that reach the hardware or the compiler directly, or that a form uses itself. */
static const char opaque[] =
    "asm volatile __volatile* __asm* __builtin* __nvvm* __nv_* __spirv* __ockl* __sync* __atomic* "
    "__opencl_atomic* __c11_atomic* __scoped_atomic* __hip_* _Z* _cl_* _local_* _group_id* "
    "__func__ __FUNCTION__ __PRETTY_FUNCTION__ oclap_item* oclap_original";

char *text_with_options(const char *text, const char *options)
{
    struct draft draft;
    FILE *out = draft_open(&draft);
    bool in_name = false;
    for (const char *c = options; *c; c++) {
        if (*c == '-' && (c == options || isspace((unsigned char)c[-1]) || strchr("\"'", c[-1])) &&
            isalpha((unsigned char)c[1])) {
            fputs(*++c == 'D' ? "\n#define " : *c == 'U' ? "\n#undef " : "\n// ", out);
            in_name = true;
        } else if (*c == '=' && in_name) {
            fputc(' ', out);
            in_name = false;
        } else {
            fputc(strchr("\"'\r\n", *c) ? ' ' : *c, out);
        }
    }
    fprintf(out, "\n%s", text);
    return draft_close(&draft);
}

/* A word that goes on in the next line would be read as two. */
static bool is_split(struct token token)
{
    const char *c = token.at + token.length;
    return in_word(*token.at) && *c == '\\' && in_word(c[1 + strspn(c + 1, "\r\n")]) &&
           (c[1] == '\r' || c[1] == '\n');
}

static bool has_opaque_words(const char *text, const char *kernel)
{
    for (struct token t = first(text); t.length; t = next(t)) {
        if (is_any(t, opaque))
            return true;
        /* The macros of a form must stay in force, replace none of the program's, and go unseen. */
        bool asks = is_any(t, "ifdef ifndef elifdef elifndef defined");
        if (asks || is_any(t, "define undef")) {
            struct token name = is(next(t), "(") ? next(next(t)) : next(t);
            if (is_any(name, ITEM_FUNCTIONS) || is_any(name, cooperative) ||
                (asks && (is(name, kernel) || is_any(name, "kernel __kernel local __local"))))
                return true;
        }
        /* Brackets round its name take a call past a macro. */
        if (is_any(t, cooperative) && is(next(t), ")") && is(next(next(t)), "("))
            return true;
    }
    return false;
}

bool text_is_opaque(const char *text, const char *kernel)
{
    /* A function's name could be one that is split. */
    for (struct token t = first(text); t.length; t = next(t))
        if (is_split(t))
            return true;
    char *reached = text_reached(text, kernel);
    bool found = has_opaque_words(reached, kernel);
    free(reached);
    return found;
}

void text_cooperative_calls(const char *text, void (*each)(const char *, int, void *), void *data)
{
    for (struct token t = first(text); t.length; t = next(t))
        if (is_any(t, cooperative))
            each(t.at, (int)t.length, data);
}
