/* The tuner's children: starts them when they are needed, and again after one is lost. */
#include "base/os/machine.h"
#include "profiler/workbench/tune/tune.h"

#include "base/hash.h"
#include "base/output_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_BUILDERS (MOST_WORKERS - FIRST_BUILDER)

char crew_problem[256];
bool crew_lost;

static struct subjects *all;
static struct child *workers[MOST_WORKERS];
static bool about_form[MOST_WORKERS];
static size_t builders;

void crew_open(struct subjects *subjects)
{
    size_t processors = os_processors();
    builders = processors < MOST_BUILDERS ? processors : MOST_BUILDERS;
    /* On a CPU device each may hold a capture's memory. */
    double room = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 4;
    for (size_t i = 0; i < subjects->count; i++) {
        const struct capture *capture = subjects->at[i].capture;
        double bytes = 0;
        for (size_t j = 0; j < capture->memory_count; j++)
            bytes += (double)capture->memory[j].size;
        while (builders > 1 && bytes * (double)builders > room)
            builders--;
    }
    all = subjects;
}

size_t crew_builders(void)
{
    return builders;
}

void crew_close(void)
{
    for (size_t i = 0; i < MOST_WORKERS; i++) {
        child_stop(workers[i]);
        workers[i] = NULL;
    }
}

/* A program's text may be any bytes, so it goes through a file. */
static void add_form(json_t *request, const struct subject *subject, const struct recipe *recipe)
{
    struct form form = form_of(subject, recipe);
    uint64_t hash = hash_bytes(form.text, strlen(form.text),
                               hash_bytes(form.options, strlen(form.options), subject->index));
    char *key = formatted("%016" PRIx64, hash | 1), *path = formatted("%s/%s.cl", work_folder, key);
    struct output_file file;
    int error = 0;
    if (access(path, F_OK) != 0 && !(error = output_open(&file, path))) {
        fputs(form.text, file.stream);
        error = output_commit(&file);
    }
    if (error)
        fail("cannot write %s: %s", path, strerror(error));

    json_t *launch = json_array();
    size_t global[3];
    if (form.layout.group[0])
        layout_cover(&form.layout, subject->capture->geometry.global, global);
    for (size_t i = 0; form.layout.group[0] && i < 6; i++)
        json_array_append_new(launch, json_integer(i < 3 ? global[i] : form.layout.group[i - 3]));
    json_object_update_new(
        request,
        json_pack("{ss ss so sb}", "key", key, "options", form.options, "launch", launch, "given",
                  recipe->backwards || (form.layout.group[0] && launches_vary(&form.launches))));
    form_free(&form);
    free(path);
    free(key);
}

json_t *crew_request(const char *task, const struct subject *subject, const struct recipe *recipe)
{
    /* Some drivers compile in a first launch, and on a CPU the builders run beside each other. */
    double patience = !subject->original_ns ? 60 + 1e-8 * (double)subject->capture->duration_ns
                      : subject->on_cpu     ? 60 + 1e-8 * subject->original_ns
                                            : 10 + 4e-9 * subject->original_ns;
    json_t *request = allocated(json_pack("{ss si sf sf si}", "task", task, "subject",
                                          (int)subject->index, "patience", patience, "original_ns",
                                          subject->original_ns, "scrambling", subject->scrambling));
    if (recipe)
        add_form(request, subject, recipe);
    return request;
}

void crew_ask(size_t worker, json_t *request)
{
    if (!workers[worker])
        workers[worker] = child_start(worker_job, all);
    about_form[worker] = json_object_get(request, "key");
    child_ask(workers[worker], request);
}

void crew_hurry(size_t worker, double seconds)
{
    child_hurry(workers[worker], seconds);
}

json_t *crew_answer(size_t worker)
{
    static struct child_loss loss;
    json_t *answer = child_answer(workers[worker], &loss);
    const char *problem =
        answer ? json_string_value(json_object_get(answer, "problem")) : loss.text;
    if ((crew_lost = !answer)) {
        child_stop(workers[worker]);
        workers[worker] = NULL;
    }
    if (!problem)
        return answer;
    if (setting("verbose") && about_form[worker])
        tell("    rejected: %s", problem);
    snprintf(crew_problem, sizeof crew_problem, "%.*s", (int)strcspn(problem, "\n"), problem);
    json_decref(answer);
    return NULL;
}

bool crew_agrees(size_t worker)
{
    json_t *answer = crew_answer(worker);
    json_decref(answer);
    return answer;
}
