/* Chooses the kernels to tune, and puts together what their captures and the survey say. */
#include "profiler/workbench/tune/tune.h"

#include "base/units.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_SHARE 0.005
#define MOST_KERNELS 64

/* ---- The survey, which profiler/probe/apply/survey.c writes ---- */

static void widen(struct span *span, size_t value)
{
    span->least = value < span->least ? value : span->least;
    span->most = value > span->most ? value : span->most;
}

static bool spells(const char *word, const struct capture_argument *argument)
{
    char text[2 * LARGEST_VALUE + 1] = "";
    for (size_t i = 0; argument->kind == ARGUMENT_VALUE && i < argument->size && i < LARGEST_VALUE;
         i++)
        sprintf(text + 2 * i, "%02x", argument->bytes[i]);
    return strcmp(word, text) == 0;
}

/* Returns false for a launch with another size of group, which the form is not for. */
static bool take_launch(struct subject *subject, char *rest)
{
    size_t sizes[9];
    for (int i = 0; i < 9; i++)
        sizes[i] = strtoull(rest, &rest, 10);
    if (memcmp(sizes + 3, subject->launches.local, sizeof subject->launches.local) != 0)
        return false;
    for (int d = 0; d < 3; d++) {
        if (sizes[d])
            widen(&subject->launches.global[d], sizes[d]);
        widen(&subject->launches.offset[d], sizes[6 + d]);
    }
    rest += *rest == ' ';
    for (size_t i = 0; i < subject->capture->argument_count; i++) {
        const char *word = strsep(&rest, " \n");
        subject->traits[i].steady &= word && spells(word, &subject->capture->arguments[i]);
        bool aligned = word && strcmp(word, "aligned") == 0;
        subject->traits[i].apart &= aligned || (word && strcmp(word, "apart") == 0);
        subject->traits[i].aligned &= aligned;
    }
    return true;
}

static bool overlaps_another(const struct capture *capture, const struct capture_argument *a)
{
    for (size_t i = 0; i < capture->argument_count; i++) {
        const struct capture_argument *b = &capture->arguments[i];
        if (b != a && argument_has_memory(b) && b->memory == a->memory &&
            a->offset < b->offset + b->size && b->offset < a->offset + a->size)
            return true;
    }
    return false;
}

static bool survey_read(struct subject *subject)
{
    const struct capture *capture = subject->capture;
    const struct geometry *g = &capture->geometry;
    subject->launches.dimensions = g->dimensions;
    for (int d = 0; d < 3; d++) {
        subject->launches.local[d] = g->local[d];
        subject->launches.global[d] = (struct span){g->global[d], g->global[d]};
        subject->launches.offset[d] = (struct span){g->offset[d], g->offset[d]};
    }
    subject->traits = allocated(calloc(capture->argument_count + 1, sizeof *subject->traits));
    for (size_t i = 0; i < capture->argument_count; i++)
        subject->traits[i] =
            (struct trait){.steady = true,
                           .aligned = true,
                           .apart = !overlaps_another(capture, &capture->arguments[i])};

    char *path = formatted("%s/survey", work_folder), *line = NULL;
    char *start =
        formatted("%016" PRIx64 " %s %u ", capture->program_hash, capture->kernel, g->dimensions);
    FILE *file = fopen(path, "re");
    bool seen = false;
    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;)
        if (strncmp(line, start, strlen(start)) == 0)
            seen |= take_launch(subject, line + strlen(start));
    if (file)
        fclose(file);
    free(start), free(line), free(path);
    return seen;
}

/* ---- The kernels ---- */

double share_in(const struct run *survey, const char *kernel)
{
    return share_of(json_number_value(json_object_get(survey->kernels, kernel)), survey->kernel_ns);
}

static int by_name_share(const void *a, const void *b, void *survey)
{
    double x = share_in(survey, *(char *const *)a);
    double y = share_in(survey, *(char *const *)b);
    return (x < y) - (x > y);
}

static int by_share(const void *a, const void *b)
{
    double x = ((const struct subject *)a)->share, y = ((const struct subject *)b)->share;
    return (x < y) - (x > y);
}

char **kernels_that_matter(const struct run *survey)
{
    char **names = allocated(calloc(json_object_size(survey->kernels) + 1, sizeof *names));
    size_t count = 0;
    const char *name;
    json_t *time;
    json_object_foreach (survey->kernels, name, time)
        if (share_in(survey, name) >= LEAST_SHARE && *name && !strpbrk(name, " \t@"))
            names[count++] = (char *)name;
    qsort_r(names, count, sizeof *names, by_name_share, (void *)survey);
    names[count < MOST_KERNELS ? count : MOST_KERNELS] = NULL;
    return names;
}

/* The guard knows a program by its source, options and #include lines, so no more may go into it.
 */
static const char *unseen_input(const struct subject *subject)
{
    static const char *const in_text[] = {
        "__has_include", "#import", "%:include", "?\?=", "#embed", "__TIME", "__DATE__"};
    static const char *const in_options[] = {"-include", "-imacros",   "-isystem",
                                             "-iquote",  "-idirafter", "@"};
    const char *options = subject->capture->units->options, *found = NULL;
    for (size_t i = 0; i < sizeof in_text / sizeof *in_text; i++)
        found = strstr(subject->words, in_text[i]) ? in_text[i] : found;
    for (const char *word = options; *(word += strspn(word, " \t\n"));
         word += strcspn(word, " \t\n"))
        for (size_t i = 0; i < sizeof in_options / sizeof *in_options; i++)
            found =
                strncmp(word, in_options[i], strlen(in_options[i])) == 0 ? in_options[i] : found;
    return found ? formatted("its build uses %s, so an edit could go unnoticed", found) : NULL;
}

static const char *prepare_subject(struct subject *subject)
{
    const struct capture *capture = subject->capture;
    const struct geometry *g = &capture->geometry;
    struct capture_error error;
    if (!capture->units->source)
        return "the program has only its binary or SPIR-V";
    if (capture->link_options)
        return "its program is linked from parts";
    if (capture->missing_count)
        return formatted("not all of it could be captured: %s", capture->missing[0]);
    for (size_t i = 0; i < capture->memory_count; i++)
        if (capture->memory[i].size && !capture->memory[i].after.bytes)
            return "the captured launch never ended";
    for (int d = 0; d < 3; d++)
        if (g->local[d] && g->global[d] % g->local[d])
            return "its work-groups are not all of one size";
    if (capture->argument_count > MOST_RULES || !survey_read(subject))
        return "its source, options or groups change from run to run";
    subject->text = capture_text(capture->units, &(struct text_options){.closed = true}, &error);
    if (!subject->text)
        return formatted("%s", error.text);
    subject->words = text_with_options(subject->text, capture->units->options);
    return unseen_input(subject);
}

/* A program that comes from a cached binary has another id, so there only the name is left. */
static void choose_keys(struct subjects *subjects, const struct run *survey)
{
    for (struct subject *s = subjects->at; s < subjects->at + subjects->count; s++) {
        s->key = run_key(s->capture->kernel, capture_program_id(s->capture));
        if (!json_object_get(survey->kernels, s->key))
            s->key[strlen(s->capture->kernel)] = '\0';
    }
}

struct subjects subjects_load(const char *folder, const struct run *survey)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    struct subjects subjects = {allocated(calloc(count > 0 ? count : 1, sizeof *subjects.at)), 0};
    for (int i = 0; i < count; i++) {
        struct capture_error error;
        char *path = formatted("%s/%s", folder, entries[i]->d_name);
        struct capture *capture = subjects.count < MOST_FORMS ? capture_open(path, &error) : NULL;
        if (capture)
            subjects.at[subjects.count++].capture = capture;
        free(path), free(entries[i]);
    }
    free(entries);
    choose_keys(&subjects, survey);
    for (struct subject *s = subjects.at; s < subjects.at + subjects.count; s++) {
        double namesakes_ns = 0;
        for (size_t i = 0; i < subjects.count; i++)
            if (strcmp(subjects.at[i].key, s->key) == 0)
                namesakes_ns += (double)subjects.at[i].capture->duration_ns + 1;
        s->share = share_in(survey, s->key) * ((double)s->capture->duration_ns + 1) / namesakes_ns;
        s->left_alone = prepare_subject(s);
    }
    qsort(subjects.at, subjects.count, sizeof *subjects.at, by_share);
    for (size_t i = 0; i < subjects.count; i++)
        subjects.at[i].index = i;
    return subjects;
}
