/*
 * Writes the program of a form, and its guard. A kernel whose work-items are independent becomes a
 * function that a new kernel calls, under macros that give it the ids of the original launch. Any
 * other keeps its launch, and is edited in place.
 */
#include "base/folder.h"
#include "profiler/workbench/tune/tune.h"

#include "base/hash.h"
#include "base/map.h"
#include "profiler/workbench/token.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char prelude[] = {
#include "profiler/workbench/tune/prelude.cl.inc"
};

char *integer_literal(const struct subject *subject, size_t index)
{
    static const char *const types[] = {"char", "short", "int", "long"};
    const struct capture_argument *argument = &subject->capture->arguments[index];
    const char *type = argument->type;
    for (size_t i = 0; argument->kind == ARGUMENT_VALUE && i < 4; i++) {
        if (strcmp(type + (*type == 'u'), types[i]) != 0 || argument->size != (size_t)1 << i)
            continue;
        uint64_t bits = 0;
        memcpy(&bits, argument->bytes, argument->size);
        unsigned spare = 64 - 8 * argument->size;
        int64_t value = (int64_t)(bits << spare) >> spare;
        if (*type == 'u')
            return formatted("%" PRIu64 "%s", bits, bits > INT32_MAX ? "U" : "");
        return value == INT64_MIN ? formatted("LONG_MIN") : formatted("%" PRId64, value);
    }
    return NULL;
}

/* What a restrict pointer reaches can stay in a register across a barrier, unseen by other items.
 */
bool is_restricted(const struct subject *subject, const struct recipe *recipe, size_t index)
{
    const struct capture_argument *argument = &subject->capture->arguments[index];
    if (!recipe->restricts || argument->kind != ARGUMENT_BUFFER || !subject->traits[index].apart)
        return false;
    const struct capture_memory *memory = &subject->capture->memory[argument->memory];
    return subject->independent ||
           (argument->read_only && memory->before.bytes == memory->after.bytes);
}

bool is_aligned(const struct subject *subject, const struct recipe *recipe, size_t index)
{
    return recipe->aligns && subject->capture->arguments[index].kind == ARGUMENT_BUFFER &&
           subject->traits[index].apart && subject->traits[index].aligned;
}

void write_promises(FILE *out, const struct subject *subject, const struct recipe *recipe,
                    size_t index)
{
    if (is_restricted(subject, recipe, index))
        fputs("restrict ", out);
    if (is_aligned(subject, recipe, index))
        fprintf(out, ALIGNED_POINTER, RULE_ALIGNMENT);
}

bool is_constant(const struct subject *subject, const struct recipe *recipe, size_t index)
{
    const struct capture_argument *argument = &subject->capture->arguments[index];
    if (!recipe->constants || argument->kind != ARGUMENT_VALUE || !subject->traits[index].steady ||
        argument->size > 8 || argument->size & (argument->size - 1))
        return false;
    char *literal = integer_literal(subject, index);
    bool is_integer = literal;
    free(literal);
    return recipe->constants == ALL_CONSTANTS ? is_integer || subject->independent
                                              : is_integer && !subject->traits[index].rounds;
}

/* ---- Before the source ---- */

/* A form always has three dimensions, which its compiler does not know. */
static void define_spans(FILE *out, const char *name, const struct span spans[3], int first,
                         bool hidden)
{
    fprintf(out, "#define OCLAP_%s", name);
    for (int d = 0; d < 3; d++)
        if (spans[d].least == spans[d].most)
            fprintf(out, " %zuUL%s,", spans[d].least, hidden ? " + get_work_dim() - 3" : "");
        else
            fprintf(out, " oclap_given.s%d,", first + d);
    fputc('\n', out);
}

static size_t steps_of(const struct layout *layout)
{
    return layout->items[0] * layout->items[1] * layout->items[2];
}

static void define_launch(FILE *out, const struct subject *subject, const struct recipe *recipe)
{
    const struct launches *launches = &subject->launches;
    const struct layout *layout = &recipe->layout;
    fprintf(out, "#define OCLAP_DIMENSIONS %u\n", launches->dimensions);
    define_spans(out, "SIZES", launches->global, 0, subject->sizes_round);
    define_spans(out, "OFFSETS", launches->offset, 3, subject->sizes_round);
    size_t place[3];
    for (size_t d = 0; d < 3; d++) {
        place[layout->order[d]] = d;
        fprintf(out, "#define OCLAP_ITEMS_%zu %zu\n", d, layout->items[d]);
        /* No other size can stand in for one that the driver chose. */
        if (launches->local[0])
            fprintf(out, "#define OCLAP_LOCAL_%zu %zu\n", d, launches->local[d]);
        else
            fprintf(out, "#define OCLAP_LOCAL_%zu oclap_forbidden()\n", d);
    }
    fputs("#define OCLAP_IDS", out);
    for (size_t d = 0; d < 3; d++)
        if (launches->global[d].most == 1 && layout->group[place[d]] * layout->items[place[d]] == 1)
            fputs(" 0,", out);
        else if (recipe->backwards)
            fprintf(out, " %zuUL - oclap_here[%zu],", launches->global[d].most - 1, place[d]);
        else
            fprintf(out, " oclap_here[%zu],", place[d]);
    fprintf(out, "\n#define OCLAP_STEPS %zu\n#define OCLAP_VARIES %d\n\n", steps_of(layout),
            launches_vary(launches));
}

#define ATOMICS "add min max sub inc dec and or xor xchg cmpxchg"

struct forbidding {
    FILE *out;
    struct map done;
};

/*
 * Only a call is forbidden, since `work_group_size` is a common name for a variable. The built-ins
 * that are most likely to be reached in some other way are forbidden in any use.
 */
static void forbid(const char *name, int length, void *data)
{
    struct forbidding *forbidding = data;
    uint64_t key = hash_bytes(name, length, 0);
    if (map_get(&forbidding->done, key) || !map_put(&forbidding->done, key, true))
        return;
    const char *end = memrchr(name, '_', length);
    bool any_use = is_any((struct token){name, length, false}, "barrier printf mem_fence") ||
                   (strncmp(name, "atom", 4) == 0 && end &&
                    is_any((struct token){end + 1, name + length - end - 1, false}, ATOMICS));
    fprintf(forbidding->out, "#undef %2$.*1$s\n#define %2$.*1$s%3$s\n", length, name,
            any_use ? " oclap_forbidden() + oclap_ignore" : "(...) oclap_forbidden()");
}

/* These are forbidden even where the text lacks them, since ## can spell them. */
static const char pasted_calls[] =
    "barrier work_group_barrier sub_group_barrier mem_fence read_mem_fence write_mem_fence "
    "get_sub_group_id get_sub_group_local_id get_sub_group_size get_num_sub_groups";
static const char pasted_starts[] =
    "atomic atom atomic_fetch work_group_reduce work_group_scan_inclusive "
    "work_group_scan_exclusive sub_group_reduce sub_group_scan_inclusive sub_group_scan_exclusive";

static void forbid_cooperation(FILE *out, const struct subject *subject)
{
    struct forbidding forbidding = {.out = out};
    fputs("\n/* Work-items that cooperate cannot be dealt out in another way. */\n", out);
    if (strstr(subject->words, "##")) {
        text_cooperative_calls(pasted_calls, forbid, &forbidding);
        for (struct token start = first(pasted_starts); start.length; start = next(start))
            for (struct token end = first(is_any(start, "atom*") ? ATOMICS : "add min max");
                 end.length; end = next(end)) {
                char *name =
                    formatted("%.*s_%.*s", (int)start.length, start.at, (int)end.length, end.at);
                forbid(name, (int)strlen(name), &forbidding);
                free(name);
            }
    }
    text_cooperative_calls(subject->words, forbid, &forbidding);
    map_free(&forbidding.done);
}

static void write_prelude(FILE *out, const struct subject *subject, const struct recipe *recipe)
{
    define_launch(out, subject, recipe);
    fputs(prelude, out);
    if (subject->hides_local)
        fputs("#define local __private\n#define __local __private\n", out);
    for (struct token name = first(ITEM_FUNCTIONS); name.length; name = next(name))
        fprintf(out, "#undef %2$.*1$s\n#define %2$.*1$s oclap_%2$.*1$s\n", (int)name.length,
                name.at);
    forbid_cooperation(out, subject);
    fprintf(out, "\n#define %s(...) oclap_original(oclap_item_t oclap_item%s)\n\n",
            subject->capture->kernel, subject->capture->argument_count ? ", __VA_ARGS__" : "");
}

/* ---- After the source ---- */

static void write_parameters(FILE *out, const struct subject *subject, const struct recipe *recipe)
{
    for (size_t i = 0; i < subject->capture->argument_count; i++) {
        const struct capture_argument *argument = &subject->capture->arguments[i];
        fputs(i ? ",\n    " : "\n    ", out);
        if (*argument->qualifier)
            fprintf(out, "__%s ", argument->qualifier);
        fprintf(out, "%s ",
                *argument->qualifier && argument->kind != ARGUMENT_IMAGE ? "void *"
                                                                         : argument->type);
        write_promises(out, subject, recipe, i);
        fprintf(out, "oclap_%zu", i);
    }
    if (launches_vary(&subject->launches) || recipe->backwards)
        fprintf(out, "%s\n    ulong8 oclap_given", subject->capture->argument_count ? "," : "");
}

static void write_argument(FILE *out, const struct subject *subject, const struct recipe *recipe,
                           size_t index)
{
    static const char *const bit_types[] = {
        [1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "ulong"};
    const struct capture_argument *argument = &subject->capture->arguments[index];
    char *literal = integer_literal(subject, index);
    uint64_t bits = 0;
    if (!is_constant(subject, recipe, index)) {
        fprintf(out, ", oclap_%zu", index);
    } else if (literal) {
        fprintf(out, ", %s", literal);
    } else {
        memcpy(&bits, argument->bytes, argument->size);
        fprintf(out, ", ((union { %s oclap_bits; %s oclap_value; }){0x%" PRIx64 "UL}).oclap_value",
                bit_types[argument->size], argument->type, bits);
    }
    free(literal);
}

/* On a CPU the test costs vectors, so it is left out where it can be. On a GPU it saves builds. */
static bool may_overshoot(const struct subject *subject, const struct layout *layout, size_t d)
{
    const struct launches *launches = &subject->launches;
    size_t from = layout->order[d], tile = layout->group[d] * layout->items[d];
    struct span global = launches->global[from];
    size_t divisor = global.least == global.most ? global.most
                     : launches->local[from]     ? launches->local[from]
                                                 : 1;
    return divisor % tile || (!subject->on_cpu && global.most > 1);
}

static void write_kernel(FILE *out, const struct subject *subject, const struct recipe *recipe)
{
    const struct layout *layout = &recipe->layout;
    const char *name = subject->capture->kernel;
    fprintf(out, "\n#line 1 \"tuned\"\n#undef __kernel\n#undef reqd_work_group_size\n#undef %s\n",
            name);
    fputs("__kernel void ", out);
    if (recipe->fixes_group)
        fprintf(out, FIXED_GROUP, layout->group[0], layout->group[1], layout->group[2]);
    fprintf(out, "%s(", name);
    write_parameters(out, subject, recipe);
    fprintf(out,
            ")\n{\n#pragma unroll\n"
            "    for (uint oclap_step = 0; oclap_step < %zu; oclap_step++) {\n"
            "        oclap_item_t oclap_it = oclap_locate(oclap_step, %s);\n",
            steps_of(layout), launches_vary(&subject->launches) ? "oclap_given" : "(ulong8)(0)");
    for (size_t d = 0; d < 3; d++)
        if (recipe->backwards || may_overshoot(subject, layout, d))
            fprintf(out, "        if (oclap_it.oclap_id[%1$zu] < oclap_it.oclap_size[%1$zu])\n",
                    layout->order[d]);
    if (recipe->backwards)
        fputs("        if (oclap_global_linear_id_of(oclap_it) * oclap_given.s6 >> 63 == "
              "oclap_given.s7)\n",
              out);
    fputs("            oclap_original(oclap_it", out);
    for (size_t i = 0; i < subject->capture->argument_count; i++)
        write_argument(out, subject, recipe, i);
    fputs(");\n    }\n}\n", out);
}

/* ---- The form ---- */

static char *program_of(const struct subject *subject, const struct recipe *recipe)
{
    char *source =
        text_edit(subject->text, subject, recipe, recipe->layout.group[0] ? EDIT_LOOPS : EDIT_ALL);
    if (!recipe->layout.group[0])
        return source;
    struct draft draft;
    FILE *out = draft_open(&draft);
    write_prelude(out, subject, recipe);
    fputs(source, out);
    write_kernel(out, subject, recipe);
    free(source);
    return draft_close(&draft);
}

/*
 * What was so in every launch of the survey must stay so, whether or not a rewrite uses it. Another
 * value or a new alias could make work-items depend on each other, where the tests saw that they do
 * not.
 */
static struct rule rule_for(const struct subject *subject, const struct recipe *recipe,
                            size_t index)
{
    const struct capture_argument *argument = &subject->capture->arguments[index];
    struct rule rule = {.size = argument->size};
    if (argument->kind == ARGUMENT_VALUE && subject->traits[index].steady) {
        rule.kind = RULE_EQUALS;
        memcpy(rule.bytes, argument->bytes, argument->size);
    } else if (argument->kind == ARGUMENT_BUFFER && subject->traits[index].apart) {
        rule.kind = is_aligned(subject, recipe, index) ? RULE_ALIGNED : RULE_APART;
    } else if (argument->kind == ARGUMENT_LOCAL) {
        rule.kind = RULE_LOCAL;
    } else if (argument_has_memory(argument) || argument->kind == ARGUMENT_NULL) {
        rule.kind = RULE_MEMORY;
    }
    return rule;
}

struct form form_of(const struct subject *subject, const struct recipe *recipe)
{
    const struct capture *capture = subject->capture;
    /* The backward test runs the captured launch alone. */
    struct subject tested = *subject;
    for (int d = 0; recipe->backwards && d < 3; d++) {
        const struct geometry *g = &capture->geometry;
        tested.launches.global[d] = (struct span){g->global[d], g->global[d]};
        tested.launches.offset[d] = (struct span){g->offset[d], g->offset[d]};
    }
    struct form form = {.kernel = formatted("%s", capture->kernel),
                        .program = capture->program_hash,
                        .device = formatted("%s", capture->device),
                        .platform = formatted("%s", capture->platform),
                        .driver = formatted("%s", capture->driver),
                        .file = formatted("%s.cl", last_part(capture->path)),
                        .text = program_of(&tested, recipe),
                        .options = formatted("%s", recipe->options),
                        .launches = tested.launches,
                        .rules =
                            allocated(calloc(capture->argument_count + 1, sizeof(struct rule))),
                        .rule_count = capture->argument_count,
                        .layout = recipe->layout};
    for (size_t i = 0; i < form.rule_count; i++)
        form.rules[i] = rule_for(subject, recipe, i);
    return form;
}
