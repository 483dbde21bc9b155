#include "profiler/cli/capture/collect.h"

#include "base/units.h"
#include "profiler/cli/capture/replace.h"
#include "profiler/cli/workbench.h"

#include <fnmatch.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { MOST_NAMES_SHOWN = 12 };

struct collection {
    const struct collecting *how;
    json_t *builds;   /* from "KERNEL HASH" to the name of its first capture */
    json_t *names;    /* from each name that was given to the capture's description */
    json_t *taken;    /* "KERNEL HASH NUMBER", and "KERNEL NUMBER" */
    json_t *contents; /* from each file of memory to its size */
    bool binaries;
};

/* The launches that were asked of a kernel, as a set; "" in it stands for a typical one. */
static json_t *asked_of(const char *kernels, const char *kernel)
{
    json_t *asked = cli_allocated(json_object());
    char *list = cli_format("%s", kernels), *rest = list;
    for (char *numbers; (numbers = strsep(&rest, " "));) {
        if (fnmatch(strsep(&numbers, "@"), kernel, 0) != 0)
            continue;
        if (!numbers)
            json_object_set_new(asked, "", json_true());
        for (char *number; (number = strsep(&numbers, ","));)
            json_object_set_new(asked, number, json_true());
    }
    free(list);
    return asked;
}

/* Adds a key, which it frees, to a set. Tells whether it is new. */
static bool first_time(json_t *set, char *key)
{
    bool first = !json_object_get(set, key);
    json_object_set_new_nocheck(set, key, json_true());
    free(key);
    return first;
}

/* Only a capture is ever replaced. */
static bool is_free(const struct collection *c, const char *name)
{
    struct stat about;
    char *path = cli_format("%s/%s", c->how->output, name);
    bool there = lstat(path, &about) == 0;
    json_t *old = there && S_ISDIR(about.st_mode) ? probed_capture(path) : NULL;
    bool usable = !json_object_get(c->names, name) && (!there || old);
    json_decref(old);
    free(path);
    return usable;
}

static char *name_for(struct collection *c, const char *build, const char *kernel, long long number)
{
    const char *first = text_at(c->builds, build);
    char *stem = first ? cli_format("%s@%lld", first, number) : probed_file_name(kernel);
    char *name = cli_format("%s", stem);
    for (int suffix = 2; !is_free(c, name); suffix++) {
        free(name);
        name = cli_format("%s-%d", stem, suffix);
    }
    if (!first)
        json_object_set_new(c->builds, build, json_string_nocheck(name));
    free(stem);
    return name;
}

static bool is_complete(const json_t *capture)
{
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(capture, "memory"), i, entry) {
        if (text_at(entry, "before") && !text_at(entry, "after"))
            return false;
    }
    return true;
}

/* Of the same launch in several processes, the first process's is kept. */
static void take(struct collection *c, const char *from, json_t *capture)
{
    const char *kernel = text_at(capture, "kernel");
    long long number = integer_at(json_object_get(capture, "launch"), "number");
    char *build = cli_format("%s %s", kernel, text_at(json_object_get(capture, "program"), "hash"));
    char *digits = cli_format("%lld", number);
    json_t *asked = asked_of(c->how->kernels, kernel);
    const char *slot = json_object_get(asked, digits) ? digits : "";
    if (first_time(c->taken, cli_format("%s %s", build, slot)) || !is_complete(capture)) {
        first_time(c->taken, cli_format("%s@%s", kernel, slot));
        char *name = name_for(c, build, kernel, number);
        char *to = cli_format("%s/%s", c->how->output, name);
        int error = capture_replace(from, to);
        if (error)
            cli_say("cannot write '%s': %s", to, strerror(error));
        else
            json_object_set_nocheck(c->names, name, capture);
        free(to);
        free(name);
    }
    json_decref(asked);
    free(digits);
    free(build);
}

/* The size of a folder's files. `contents` gets each of them once. */
static double measure(struct collection *c, const char *folder)
{
    json_t *names = probed_names(folder), *name;
    double bytes = 0;
    size_t i;
    json_array_foreach (names, i, name) {
        char *path = cli_format("%s/%s", folder, json_string_value(name));
        struct stat about = {0};
        if (lstat(path, &about) == 0 && S_ISDIR(about.st_mode)) {
            bytes += measure(c, path);
        } else {
            char *inode = cli_format("%llu", (unsigned long long)about.st_ino);
            json_object_set_new(c->contents, inode, json_integer(about.st_size));
            bytes += (double)about.st_size;
            free(inode);
        }
        free(path);
    }
    json_decref(names);
    return bytes;
}

static void show_table(struct collection *c)
{
    const char *name;
    json_t *capture, *size;
    int width = (int)strlen("Capture");
    json_object_foreach (c->names, name, capture) {
        int length = (int)(strlen(c->how->output) + 1 + strlen(name));
        width = length > width && length <= 60 ? length : width;
    }
    fprintf(stderr, "\n%-*s  %7s  %-18s  %9s\n", width, "Capture", "Launch", "Work-items", "Size");
    json_object_foreach (c->names, name, capture) {
        const json_t *launch = json_object_get(capture, "launch");
        char *path = cli_format("%s/%s", c->how->output, name), sizes[80] = "";
        size_t d;
        json_array_foreach (json_object_get(launch, "global"), d, size) {
            snprintf(strchr(sizes, '\0'), 24, "%s%lld", d ? " x " : "", json_integer_value(size));
        }
        fprintf(stderr, "%-*s  %7lld  %-18s  %9s\n", width, path, integer_at(launch, "number"),
                sizes, show_bytes(measure(c, path)).text);
        free(path);
    }
    double total = 0;
    json_object_foreach (c->contents, name, size) {
        total += (double)json_integer_value(size);
    }
    size_t count = json_object_size(c->names);
    fputc('\n', stderr);
    cli_say("%zu capture%s, %s on disk, with the program's data: only you can read %s", count,
            plural(count), show_bytes(total).text, count == 1 ? "it" : "them");
}

static void show_limits(struct collection *c, const char *name, const json_t *capture)
{
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(capture, "arguments"), i, entry) {
        if (text_at(entry, "reason"))
            cli_say("%s will not replay without argument %zu: %s", name, i,
                    text_at(entry, "reason"));
    }
    json_array_foreach (json_object_get(capture, "missing"), i, entry) {
        cli_say("%s: %s", name, json_string_value(entry));
    }
    if (!is_complete(capture))
        cli_say("%s has no outputs, since the program ended during that launch", name);
    if (text_at(json_object_get(capture, "program"), "binary")) {
        cli_say("%s has no source, since the program loaded a binary", name);
        c->binaries = true;
    }
}

/* For each kernel that was launched, what became of the launches that were tried. */
static json_t *read_attempts(const json_t *logs)
{
    json_t *kernels = cli_allocated(json_object()), *log, *line;
    size_t i, j;
    json_array_foreach (logs, i, log) {
        json_array_foreach (log, j, line) {
            const char *kernel = text_at(line, "kernel"), *problem = text_at(line, "problem");
            if (kernel && !json_object_get(kernels, kernel))
                json_object_set_new(kernels, kernel, json_object());
            if (!integer_at(line, "launch"))
                continue;
            char *number = cli_format("%lld", integer_at(line, "launch"));
            json_t *fate = json_string(problem ? problem : "the program ended before it had run");
            json_object_set(json_object_get(kernels, kernel), "", fate);
            json_object_set_new(json_object_get(kernels, kernel), number, fate);
            free(number);
        }
    }
    return kernels;
}

static void show_unmatched(const char *kernels, json_t *launched)
{
    char *list = cli_format("%s", kernels), *rest = list, *names = cli_format("%s", "");
    const char *kernel;
    json_t *attempts;
    size_t count = 0;
    json_object_foreach (launched, kernel, attempts) {
        if (count > MOST_NAMES_SHOWN)
            break;
        char *longer = cli_format("%s%s%s", names, count ? ", " : "",
                                  count == MOST_NAMES_SHOWN ? "..." : kernel);
        free(names);
        names = longer;
        count++;
    }
    for (char *word; (word = strsep(&rest, " "));) {
        const char *glob = strsep(&word, "@");
        bool matched = false;
        json_object_foreach (launched, kernel, attempts) {
            matched |= fnmatch(glob, kernel, 0) == 0;
        }
        if (!matched)
            cli_say("no kernel matches '%s'; the program launched %s", glob, names);
    }
    free(names);
    free(list);
}

static void show_gaps(struct collection *c)
{
    json_t *logs = probed_logs(c->how->staging), *launched = read_attempts(logs), *attempts, *yes;
    const char *kernel, *number;
    json_object_foreach (launched, kernel, attempts) {
        json_t *asked = asked_of(c->how->kernels, kernel);
        json_object_foreach (asked, number, yes) {
            const char *why = text_at(attempts, number);
            if (!first_time(c->taken, cli_format("%s@%s", kernel, number)))
                continue;
            if (*number)
                cli_say("launch %s of %s was not captured: %s", number, kernel,
                        why ? why : "the kernel was not launched that often");
            else
                cli_say("%s was not captured: %s", kernel,
                        why ? why : "no launch of it had any work-items");
        }
        json_decref(asked);
    }
    if (!json_array_size(logs))
        cli_say("nothing was captured: no OpenCL call was seen; if there were some, try --attach");
    else if (!json_object_size(launched))
        cli_say("nothing was captured: the program launched no kernel with clEnqueueNDRangeKernel");
    else
        show_unmatched(c->how->kernels, launched);
    json_decref(launched);
    json_decref(logs);
}

/* So that a machine without the device can count its side of each #if. A capture is good without.
 */
static void add_macros(struct collection *c)
{
    char **line = cli_allocated(calloc(json_object_size(c->names) + 4, sizeof *line));
    size_t count = 0;
    line[count++] = workbench_path();
    line[count++] = cli_format("macros");
    line[count++] = cli_format("--");
    const char *name;
    json_t *capture;
    json_object_foreach (c->names, name, capture) {
        line[count++] = cli_format("%s/%s", c->how->output, name);
    }
    pid_t pid;
    if (posix_spawn(&pid, *line, NULL, NULL, line, c->how->environment) == 0)
        waitpid(pid, NULL, 0);
    while (count)
        free(line[--count]);
    free(line);
}

size_t captures_collect(const struct collecting *how)
{
    struct collection c = {how, json_object(), json_object(), json_object(), json_object(), false};
    json_t *folders = probed_names(how->staging), *entry;
    size_t i;
    json_array_foreach (folders, i, entry) {
        char *path = cli_format("%s/%s", how->staging, json_string_value(entry));
        json_t *capture = probed_capture(path);
        if (capture)
            take(&c, path, capture);
        json_decref(capture);
        free(path);
    }
    size_t count = json_object_size(c.names);
    if (count)
        add_macros(&c);
    if (count && !how->quiet)
        show_table(&c);
    const char *name;
    json_object_foreach (c.names, name, entry) {
        show_limits(&c, name, entry);
    }
    if (c.binaries)
        cli_say("to get the source, empty the program's cache of binaries or turn it off");
    show_gaps(&c);
    if (count && !how->quiet)
        cli_say("next: oclap explain %s%s%s", how->output, count == 1 ? "/" : "",
                count == 1 ? json_object_iter_key(json_object_iter(c.names)) : "");
    json_decref(folders);
    json_decref(c.builds);
    json_decref(c.names);
    json_decref(c.taken);
    json_decref(c.contents);
    return count;
}
