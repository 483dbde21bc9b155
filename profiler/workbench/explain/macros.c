#include "profiler/workbench/explain/macros.h"

#include "base/hash.h"
#include "profiler/format/capture.h"
#include "profiler/workbench/child.h"
#include "profiler/workbench/conditionals.h"
#include "profiler/workbench/explain/fields.h"
#include "profiler/workbench/explain/kept.h"
#include "profiler/workbench/stage.h"
#include "profiler/workbench/workbench.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MACROS_VERSION 1
#define ANSWER_BYTES 65536

struct question {
    const struct capture *capture;
    json_t *names; /* for each unit; NULL if none has any */
    char key[17];
    const char *device;
    bool own_device; /* only the one of the capture will do */
};

static struct question question_of(const struct capture *capture)
{
    struct question question = {.capture = capture};
    json_t *names = allocated(json_array());
    uint64_t key = 0;
    for (size_t i = 0; i < capture->unit_count; i++) {
        const char *options = capture->units[i].options, *name;
        json_t *own = conditionals_names(&capture->units[i]), *nothing;
        key = hash_bytes(options, strlen(options), key);
        json_object_foreach (own, name, nothing) {
            key = hash_bytes(name, strlen(name), key);
            question.names = names;
        }
        json_array_append_new(names, own);
    }
    if (!question.names)
        json_decref(names);
    snprintf(question.key, sizeof question.key, "%016" PRIx64, key);
    return question;
}

/* Declares a string, which any compiler fills with its own definitions. */
static void write_question(FILE *out, json_t *names, size_t unit)
{
    const char *name;
    json_t *nothing;
    fprintf(out,
            "#define OCLAP_QUOTED(x) #x\n#define OCLAP_EXPANDED(x) OCLAP_QUOTED(x)\n"
            "__constant char oclap_macros_%zu[] = \"\"\n",
            unit);
    json_object_foreach (names, name, nothing) {
        fprintf(out, "#ifdef %1$s\n\"%1$s \" OCLAP_EXPANDED((%1$s)) \"\\n\"\n#endif\n", name);
    }
    fputs(";\n", out);
}

/* Only numbers carry over: anything else, such as PoCL's `_cl_mad` for `mad`, is the driver's own.
 */
static void write_definitions(FILE *out, json_t *names, const char *defined)
{
    const char *name;
    json_t *nothing;
    char *lines = formatted("\n%s", defined);
    json_object_foreach (names, name, nothing) {
        char *start = formatted("\n%s (", name);
        const char *line = strstr(lines, start), *value = line ? line + strlen(start) : NULL;
        int length = value ? (int)strcspn(value, "\n") - 1 : 0;
        if (!value)
            fprintf(out, "#undef %s\n", name);
        else if (length > 0 && isdigit((unsigned char)value[strspn(value, "(- ")]))
            fprintf(out, "#undef %s\n#define %s %.*s\n", name, name, length, value);
        else
            fprintf(out, "#ifndef %1$s\n#define %1$s %2$s\n#endif\n", name, length ? name : "");
        free(start);
    }
    free(lines);
}

/* Takes the question's names. `answer` may be NULL. */
static struct macros macros_from(const struct question *question, const json_t *answer)
{
    struct macros macros = {json_incref(json_object_get(answer, "macros")),
                            question->names ? json_array() : NULL};
    for (size_t i = 0; i < json_array_size(question->names); i++) {
        struct draft draft;
        const char *defined = json_string_value(json_array_get(macros.defined, i));
        if (defined)
            write_definitions(draft_open(&draft), json_array_get(question->names, i), defined);
        else
            write_question(draft_open(&draft), json_array_get(question->names, i), i);
        json_array_append_new(macros.preludes, json_text(draft_close(&draft)));
        free(draft.text);
    }
    json_decref(question->names);
    return macros;
}

/* In the child. The options are the unit's, since they too decide what is predefined. */
static json_t *probe_unit(struct stage *stage, const struct question *question, size_t unit)
{
    struct draft draft;
    write_question(draft_open(&draft), json_array_get(question->names, unit), 0);
    fprintf(draft.stream, "__kernel void oclap_probe(__global char *oclap_to) {\n"
                          "    size_t oclap_at = get_global_id(0);\n"
                          "    if (oclap_at < sizeof oclap_macros_0)\n"
                          "        oclap_to[oclap_at] = oclap_macros_0[oclap_at];\n}\n");
    struct edit edit = {draft_close(&draft), .kernel = "oclap_probe", .leave_arguments = true};
    static struct capture alone;
    alone = (struct capture){.kernel = "a probe",
                             .platform = question->capture->platform,
                             .units = &question->capture->units[unit],
                             .unit_count = 1};
    stage->capture = &alone;

    static char answer[ANSWER_BYTES];
    memset(answer, '?', sizeof answer);
    cl_int status;
    cl_mem to =
        clCreateBuffer(stage->context, CL_MEM_COPY_HOST_PTR, sizeof answer, answer, &status);
    stage_must(status, "create a buffer");
    struct built built;
    if (!stage_build(stage, &edit, &built) ||
        clSetKernelArg(built.kernel, 0, sizeof(cl_mem), &to) ||
        stage_launch(stage, built.kernel, &(struct geometry){1, .global = {sizeof answer, 1, 1}}) <
            0)
        fail("%s", stage->problem ? stage->problem : "the probe refused its argument");
    stage_must(
        clEnqueueReadBuffer(stage->queue, to, CL_TRUE, 0, sizeof answer, answer, 0, NULL, NULL),
        "read a buffer");
    if (!memchr(answer, '\0', sizeof answer))
        fail("the probe gave no answer");
    free(draft.text);
    return json_text(answer);
}

static json_t *probe(void *data, const json_t *request)
{
    (void)request;
    const struct question *question = data;
    const struct capture *capture = question->capture;
    struct stage *stage = stage_open(question->device, capture);
    const char *device = oclap_device_text(stage->device, CL_DEVICE_NAME);
    if (question->own_device && strcmp(device, capture->device) != 0)
        fail("the device is not here");
    json_t *answer = json_pack("{si ss so s[]}", "version", MACROS_VERSION, "key", question->key,
                               "device", json_text(device), "macros");
    for (size_t i = 0; i < capture->unit_count; i++)
        json_array_append_new(json_object_get(answer, "macros"),
                              json_object_size(json_array_get(question->names, i))
                                  ? probe_unit(stage, question, i)
                                  : json_string(""));
    return answer;
}

/* The kernels of one program put the same question, which is asked once. */
static struct macros ask(struct question question, char **why)
{
    static json_t *answers;
    const struct capture *capture = question.capture;
    if (!question.names)
        return (struct macros){0};
    answers = answers ? answers : allocated(json_object());
    char *key = formatted("%s %s %s", question.key, capture->platform, capture->device);
    struct child_loss loss;
    if (!json_object_get(answers, key))
        json_object_set_new_nocheck(answers, key, child_run(probe, &question, &loss));
    const json_t *answer = json_object_get(answers, key);
    free(key);
    if (answer)
        kept_write(capture, CAPTURE_MACROS_FILE, answer);
    else
        *why = formatted("the device did not tell the macros that the source tests: %s", loss.text);
    return macros_from(&question, answer);
}

struct macros macros_ask(const struct capture *capture, const char *device, char **why)
{
    struct question question = question_of(capture);
    question.device = device;
    return ask(question, why);
}

struct macros macros_stored(const struct capture *capture)
{
    struct question question = question_of(capture);
    json_t *answer = question.names
                         ? kept_read(capture, CAPTURE_MACROS_FILE, MACROS_VERSION, question.key)
                         : NULL;
    struct macros macros = macros_from(&question, answer);
    json_decref(answer);
    return macros;
}

void macros_free(struct macros *macros)
{
    json_decref(macros->defined);
    json_decref(macros->preludes);
}

int macros_main(void)
{
    unsetenv("OCLAP_DEVICE");
    for (char **path = setting_words(); *path; path++) {
        struct capture_error error;
        struct capture *capture = capture_open(*path, &error);
        if (!capture)
            continue;
        struct question question = question_of(capture);
        question.own_device = true;
        char *why = NULL;
        struct macros macros = ask(question, &why);
        macros_free(&macros);
        free(why);
        capture_close(capture);
    }
    return 0;
}
