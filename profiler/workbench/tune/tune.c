/* oclap tune, from the first run of the program to the folder and the table. */
#include "profiler/workbench/tune/tune.h"

#include "base/folder.h"
#include "base/os/clock.h"
#include "base/units.h"
#include "profiler/report/output.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define INTERRUPTED_STATUS 130

/* ---- The folder ---- */

static bool ends_with(const char *name, const char *ending)
{
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, ending) == 0;
}

static int is_listed(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static void check_folder(const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_listed, NULL);
    char *list = formatted("%s/" TUNED_FILE, folder);
    if (count < 0 && (errno != ENOENT || mkdir(folder, 0755) != 0 || rmdir(folder) != 0))
        fail("cannot use the folder %s: %s", folder, strerror(errno));
    if (count > 0 && access(list, F_OK) != 0)
        fail("%s has other files in it; choose another folder", folder);
    if (count > 0 && !setting("force"))
        fail("%s holds tuned forms already; choose another folder, or add --force", folder);
    if (count >= 0 && access(folder, W_OK) != 0)
        fail("cannot write to %s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(count < 0 ? NULL : entries);
    free(list);
}

/* Only what an earlier run wrote is removed: the forms that it lists, and their patches. */
static void write_folder(const char *folder, const struct subjects *subjects)
{
    struct tuned old, tuned = forms_of(subjects);
    struct tuned_error unused;
    tuned_read(folder, &old, &unused);
    for (size_t i = 0; i < old.count; i++) {
        const char *file = old.forms[i].file;
        char *form = formatted("%s/%s", folder, file);
        char *patch = formatted("%.*s.patch", (int)strlen(form) - 3, form);
        if (ends_with(file, ".cl"))
            unlink(form), unlink(patch);
        free(form), free(patch);
    }
    struct stat about;
    int error = mkdir(folder, 0755) != 0 && errno != EEXIST ? errno : 0;
    if (!error && stat(folder, &about) == 0 && about.st_mode & 022)
        chmod(folder, about.st_mode & 07755);
    if (error || (error = tuned_write(folder, &tuned)))
        fail("cannot write to %s: %s", folder, strerror(error));
    tuned_free(&old);
    tuned_free(&tuned);
}

/* ---- The search ---- */

/* Each kernel gets its share of the time that is left, so what one does not need goes to the next.
 * The first guesses gain the most, so those still come in up to half as long again.
 */
static void search(struct subjects *subjects, double seconds)
{
    double deadline = (double)now_ns() + seconds * 1e9, shares = 0;
    for (size_t i = 0; i < subjects->count; i++)
        shares += subjects->at[i].left_alone ? 0 : subjects->at[i].share;
    crew_open(subjects);
    for (struct subject *s = subjects->at; s < subjects->at + subjects->count; s++) {
        if (s->left_alone)
            continue;
        if (!child_interrupted && s > subjects->at &&
            (double)now_ns() > deadline + seconds * 1e9 / 2)
            s->left_alone = "the time was up; raise --seconds";
        if (!child_interrupted && !s->left_alone)
            examine(s);
        if (child_interrupted) {
            s->left_alone = "interrupted";
        } else if (!s->left_alone) {
            tell("%s takes %s a launch, and %s of the time in kernels", last_part(s->capture->path),
                 show_time(s->original_ns).text, show_share(s->share).text);
            double left = fmax(deadline - (double)now_ns(), 0) * 1e-9;
            /* A tenth is kept for the confirmation, and for a last round that runs over. */
            climb(s, fmax(left * fmin(share_of(s->share, shares), 1) * 0.9, seconds / 20));
        }
        shares -= s->share;
    }
    crew_close();
}

/* ---- The table ---- */

static void print_kernels(const struct subjects *subjects, char **names, const struct run *survey)
{
    size_t width = 6;
    for (char **name = names; *name; name++)
        width = terminal_width(*name) + 2 > width ? terminal_width(*name) + 2 : width;
    width = width < 40 ? width : 40;
    printf("%-*s  %6s  %7s  %10s  %s\n", (int)width, "Kernel", "Share", "Alone", "In program",
           "Form");
    for (; *names; names++) {
        bool captured = false;
        for (const struct subject *s = subjects->at; s < subjects->at + subjects->count; s++) {
            if (strcmp(s->capture->kernel, *names) != 0)
                continue;
            char *words =
                s->won ? recipe_words(s, &s->recipe) : formatted("left alone: %s", s->left_alone);
            char alone[24] = "", within[24] = "";
            if (s->won)
                snprintf(alone, sizeof alone, "%.2fx", s->gain);
            if (s->won && s->gain_in_program)
                snprintf(within, sizeof within, "%.2fx", s->gain_in_program);
            terminal_cell(stdout, last_part(s->capture->path), width);
            printf("  %6s  %7s  %10s  ", show_share(s->share).text, alone, within);
            terminal_print(stdout, words, SIZE_MAX);
            putchar('\n');
            free(words);
            captured = true;
        }
        if (!captured) {
            terminal_cell(stdout, *names, width);
            printf("  %6s  %21sleft alone: it was not captured; oclap capture says why\n",
                   show_share(share_in(survey, *names)).text, "");
        }
    }
}

static void print_figure(const char *label, struct figure figure, const char *note)
{
    printf("  %-8s %9s -> %-9s %5.2fx%s%s%s\n", label, show_time(figure.plain_ns).text,
           show_time(figure.tuned_ns).text, share_of(figure.plain_ns, figure.tuned_ns), note,
           figure.is_clear ? ""
           : *note         ? "; "
                           : "  ",
           figure.is_clear ? "" : "not clearly beyond the noise");
}

static void print_proof(const struct proof *proof)
{
    bool built = proof->wall.tuned_ns == proof->first_wall_ns;
    printf("\nThe whole program, over %u run%s each way:\n", proof->runs, plural(proof->runs));
    print_figure("kernels", proof->kernels, "");
    print_figure("device", proof->device, "  with transfers");
    char *note = formatted("  with %s to %s the forms", show_time(proof->setup_ns).text,
                           built ? "build" : "load");
    print_figure("wall", proof->wall, note);
    free(note);
    if (!built)
        printf("The first tuned run took %s, with %s to build the forms and cache them.\n",
               show_time(proof->first_wall_ns).text, show_time(proof->first_setup_ns).text);
    if (proof->reads_compared)
        printf("It read back the same bytes both ways, in %s blocking read%s.\n",
               show_count(proof->reads_compared).text, plural(proof->reads_compared));
}

static void print_result(const struct subjects *subjects, const struct proof *proof,
                         const char *folder)
{
    size_t wins = 0;
    for (size_t i = 0; i < subjects->count; i++)
        wins += subjects->at[i].won;
    if (proof->runs)
        print_proof(proof);
    for (size_t i = 0; i < subjects->count; i++)
        if (subjects->at[i].won || subjects->at[i].teaches)
            advise(&subjects->at[i], folder);
    if (wins && !proof->runs)
        fputs("\nInterrupted: these forms were not tried on the whole program.", stdout);
    fputs(wins ? "\nTo use the forms: oclap run --with "
               : "\nNo gain: the program is left as it is, and ",
          stdout);
    terminal_print(stdout, folder, SIZE_MAX);
    puts(wins ? " -- COMMAND" : " has no tuned form.");
}

int tune_main(void)
{
    const char *folder = setting("output");
    double seconds = setting_number("seconds", 20);
    static struct run survey;
    static struct subjects subjects;
    check_folder(folder);
    program_prepare();
    tell("running the program, to find the kernels that matter");
    if (!program_run(&(struct tuned){0}, RUN_SURVEYS | RUN_HASHES_READS, &survey))
        return INTERRUPTED_STATUS;
    if (!survey.kernel_ns)
        fail("the command %s, and exited with %d%s",
             json_object_size(survey.kernels) ? "ran on a driver that gives its kernels no times"
                                              : "launched no kernel",
             survey.status, program_last_words());
    if (survey.status)
        tell("the command exited with %d; going on with the kernels that it ran", survey.status);

    char **names = kernels_that_matter(&survey);
    tell("running it again, to capture them");
    char *captures = program_capture(names);
    if (child_interrupted)
        return free(names), free(captures), INTERRUPTED_STATUS;
    subjects = subjects_load(captures, &survey);
    search(&subjects, seconds);
    for (size_t i = 0; !child_interrupted && i < subjects.count; i++) {
        if (subjects.at[i].won) {
            tell("running the whole program both ways");
            break;
        }
    }
    struct proof proof = prove(&subjects, &survey, seconds / 3);
    write_folder(folder, &subjects);
    print_kernels(&subjects, names, &survey);
    print_result(&subjects, &proof, folder);
    free(names), free(captures);
    return child_interrupted ? INTERRUPTED_STATUS : 0;
}
