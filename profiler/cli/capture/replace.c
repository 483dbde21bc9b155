/* People keep their edits in a capture's folder, so only the files that it names are removed. */
#include "profiler/cli/capture/replace.h"

#include "profiler/cli/probed.h"
#include "profiler/format/capture.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_folder(const char *path)
{
    struct stat about;
    return lstat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

/* `part` is "" or ends in a slash. */
static void remove_named(const char *capture, const char *part, const char *pattern,
                         const char *description)
{
    char *folder = cli_format("%s/%s", capture, part);
    folder[strlen(folder) - 1] = '\0';
    json_t *names = is_folder(folder) ? probed_names(folder) : NULL, *entry;
    size_t i;
    json_array_foreach (names, i, entry) {
        const char *name = json_string_value(entry);
        char *quoted = cli_format("\"%s%s\"", part, name),
             *path = cli_format("%s/%s", folder, name);
        if (fnmatch(pattern, name, 0) == 0 && strstr(description, quoted))
            unlink(path);
        free(path);
        free(quoted);
    }
    json_decref(names);
    rmdir(folder);
    free(folder);
}

/* Moves what it can without overwriting anything. */
static void merge(const char *from, const char *to)
{
    struct stat about;
    if (lstat(to, &about) != 0 && rename(from, to) == 0)
        return;
    json_t *names = is_folder(from) && is_folder(to) ? probed_names(from) : NULL, *name;
    size_t i;
    json_array_foreach (names, i, name) {
        char *source = cli_format("%s/%s", from, json_string_value(name));
        char *target = cli_format("%s/%s", to, json_string_value(name));
        merge(source, target);
        free(target);
        free(source);
    }
    json_decref(names);
    rmdir(from);
}

static void remove_capture(const char *folder)
{
    json_t *old = probed_capture(folder);
    if (!old)
        return;
    char *description = cli_allocated(json_dumps(old, 0));
    remove_named(folder, "memory/", "*", description);
    remove_named(folder, "includes/", "*", description);
    remove_named(folder, "", "*source.cl", description);
    remove_named(folder, "", "*",
                 "\"" CAPTURE_FILE "\" \"" CAPTURE_COUNTS_FILE "\" \"" CAPTURE_MACROS_FILE "\"");
    free(description);
    json_decref(old);
}

/* The old one goes only once the new one is in its place. */
int capture_replace(const char *from, const char *to)
{
    if (!is_folder(to))
        return rename(from, to) == 0 ? 0 : errno;
    char *old = cli_format("%s.kept-XXXXXX", to);
    int error = mkdtemp(old) && rename(to, old) == 0 ? 0 : errno;
    if (!error && rename(from, to) != 0)
        error = errno;
    if (!error)
        remove_capture(old);
    merge(old, to);
    if (is_folder(old))
        cli_say("your files that the new capture has no place for are in '%s'", old);
    free(old);
    return error;
}
