/* Finds out, by asking the compiler and by running it, which rewrites a kernel allows. */
#include "profiler/workbench/tune/tune.h"

#include <stdlib.h>
#include <string.h>

#define VARIES "its output varies from run to run"

/* The rewrites rest on two things that drivers do in practice, and that are tested here. */
static struct driver_facts {
    const char *device;
    bool refuses_undefined; /* a call of an undefined function fails the build */
    bool counts_local;      /* a kernel with a local variable reports more than `no_local_bytes` */
    json_int_t no_local_bytes;
} facts;

static const char *const controls[] = {
    "kernel void control(global int *p) { p[0] = 1; }",
    "kernel void control(global int *p) { local char x[2]; x[p[2]] = p[1]; p[0] = x[p[3]]; }",
    "int undefined(void); kernel void control(global int *p) { if (p[1]) p[0] = undefined(); }"};

static json_int_t integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static json_t *compile_request(const struct subject *subject, const char *text, const char *options)
{
    json_t *request = crew_request("compile", subject, NULL);
    json_object_update_new(request, json_pack("{ss? ss? ss}", "text", text, "kernel",
                                              text ? "control" : NULL, "options", options));
    return request;
}

/* It also starts every builder, while the judge is busy. */
static void test_driver(const struct subject *subject)
{
    size_t count = crew_builders();
    json_int_t bytes[3];
    for (size_t first = 0; first < 3; first += count) {
        size_t end = first ? (first + count < 3 ? first + count : 3) : count;
        for (size_t i = first; i < end; i++)
            crew_ask(FIRST_BUILDER + i - first, i < 3 ? compile_request(subject, controls[i], "")
                                                      : crew_request("wake", subject, NULL));
        for (size_t i = first; i < end; i++) {
            json_t *answer = crew_answer(FIRST_BUILDER + i - first);
            if (i < 3)
                bytes[i] = answer ? integer(answer, "local_bytes") : crew_lost ? -2 : -1;
            json_decref(answer);
        }
    }
    facts = (struct driver_facts){subject->capture->device, bytes[0] >= 0 && bytes[2] == -1,
                                  bytes[0] >= 0 && bytes[1] > bytes[0], bytes[0]};
}

/* Returns whether the kernel may be independent, as far as its description goes. */
static bool take_description(struct subject *subject, const json_t *answer)
{
    subject->original_ns = json_number_value(json_object_get(answer, "ns")) + 1;
    subject->on_cpu = json_is_true(json_object_get(answer, "cpu"));
    subject->on_nvidia = json_is_true(json_object_get(answer, "nvidia"));
    subject->largest_group = integer(answer, "largest_group");
    for (size_t d = 0; d < 3; d++)
        subject->largest_sizes[d] =
            json_integer_value(json_array_get(json_object_get(answer, "largest_sizes"), d));
    bool shares_memory = integer(answer, "local_bytes") > facts.no_local_bytes;
    subject->hides_local = facts.counts_local && !shares_memory;
    for (size_t i = 0; i < subject->capture->argument_count; i++)
        shares_memory |= subject->capture->arguments[i].kind == ARGUMENT_LOCAL;
    return facts.refuses_undefined && !shares_memory &&
           !text_is_opaque(subject->words, subject->capture->kernel);
}

/* Finds the numbers that could change how the kernel rounds, if its compiler knew them. */
static void find_roundings(struct subject *subject)
{
    const char *words = subject->words, *kernel = subject->capture->kernel;
    const char *options = subject->capture->units->options;
    bool fast_math = strstr(options, "fast-relaxed-math") || strstr(options, "unsafe-math") ||
                     strstr(options, "fast-math") || strstr(words, "reassociate");
    for (size_t i = 0; i < subject->capture->argument_count; i++) {
        struct trait *trait = &subject->traits[i];
        char *literal = trait->steady ? integer_literal(subject, i) : NULL;
        trait->rounds =
            literal && text_mixes_reals(words, kernel, subject->capture->arguments[i].name);
        free(literal);
    }
    if (setting_number("tolerance", 0) > 0)
        return;
    subject->fast_math = fast_math && text_has_reals(words, kernel);
    subject->counters_round = text_mixes_reals(words, kernel, "");
    subject->sizes_round =
        subject->fast_math ||
        text_mixes_reals(words, kernel, "get_global_size get_num_groups get_global_offset");
    subject->group_rounds =
        text_mixes_reals(words, kernel, "get_local_size get_enqueued_local_size get_work_dim");
}

/* A twin would have copies of its own. OpenCL C 1.2 has no such variables, so it is asked. */
static bool may_have_globals(const struct subject *subject)
{
    char *options = formatted("%s", subject->capture->units->options);
    bool later = false;
    for (char *at = options; (at = strstr(at, "-cl-std=")); at++) {
        if (strncmp(at, "-cl-std=CL1", 11) != 0) {
            memset(at, ' ', strcspn(at, " \t\n"));
            later = true;
        }
    }
    char *earlier = formatted("%s -cl-std=CL1.2", options);
    if (later)
        crew_ask(FIRST_BUILDER, compile_request(subject, NULL, earlier));
    free(earlier);
    free(options);
    return later && !crew_agrees(FIRST_BUILDER);
}

/* Inputs that make the original crash or hang held more than numbers, so less bold ones follow. */
static const char *try_other_inputs(struct subject *subject)
{
    for (subject->scrambling = 2;; subject->scrambling--) {
        crew_ask(JUDGE, crew_request("other inputs", subject, NULL));
        json_t *answer = crew_answer(JUDGE);
        bool writes = json_is_true(json_object_get(answer, "writes"));
        json_decref(answer);
        if (answer)
            return writes ? NULL : "the captured launch changes nothing, so it can prove nothing";
        if (!crew_lost || !subject->scrambling || child_interrupted)
            return crew_lost ? formatted("it %s", crew_problem) : VARIES " on other inputs";
    }
}

static struct recipe backwards(const struct subject *subject)
{
    struct recipe recipe = {.options = "", .backwards = true};
    struct space space;
    space_open(&space, subject);
    recipe.layout = space_recipe(&space, subject, 0).layout;
    grid_close(&space.grid);
    return recipe;
}

/* Sizes that vary are a parameter of the form, which a function that the kernel calls cannot see.
 */
static bool builds_for_all_launches(const struct subject *subject, struct recipe recipe)
{
    recipe.backwards = false;
    if (!launches_vary(&subject->launches))
        return true;
    crew_ask(FIRST_BUILDER, crew_request("build", subject, &recipe));
    return crew_agrees(FIRST_BUILDER);
}

static const char *find_reason(struct subject *subject)
{
    if (facts.device && strcmp(facts.device, subject->capture->device) != 0) {
        crew_close();
        facts.device = NULL;
    }
    crew_ask(JUDGE, crew_request(facts.device ? "describe" : "wake", subject, NULL));
    if (!facts.device) {
        test_driver(subject);
        crew_agrees(JUDGE);
        crew_ask(JUDGE, crew_request("describe", subject, NULL));
    }
    json_t *answer = crew_answer(JUDGE);
    if (!answer)
        return strcmp(crew_problem, OUTPUT_DIFFERS) == 0
                   ? VARIES
                   : formatted("it cannot run alone: %s", crew_problem);
    subject->independent = take_description(subject, answer);
    find_roundings(subject);
    subject->independent &= !subject->group_rounds;
    bool globals = json_is_true(json_object_get(answer, "globals"));
    json_decref(answer);
    if (globals || may_have_globals(subject))
        return "its program may have global variables";

    struct recipe reversed = backwards(subject);
    if (subject->independent)
        crew_ask(FIRST_BUILDER, crew_request("build", subject, &reversed));
    const char *reason = try_other_inputs(subject);
    subject->independent = subject->independent && crew_agrees(FIRST_BUILDER);
    if (reason || !subject->independent)
        return reason;
    crew_ask(JUDGE, crew_request("reorder", subject, &reversed));
    subject->independent = crew_agrees(JUDGE);
    if (!subject->independent && strcmp(crew_problem, OUTPUT_DIFFERS) == 0)
        return "its output depends on the order in which its work-items run";
    subject->independent = subject->independent && builds_for_all_launches(subject, reversed);
    return NULL;
}

void examine(struct subject *subject)
{
    subject->left_alone = find_reason(subject);
    if (!subject->left_alone && subject->fast_math && !subject->independent)
        subject->left_alone = "it is built with fast math, so its rewrites need --tolerance";
}
