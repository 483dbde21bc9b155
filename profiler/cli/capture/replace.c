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

/* Overwrites nothing. */
static int merge(const char *from, const char *to)
{
    struct stat about;
    if (lstat(to, &about) != 0)
        return rename(from, to) == 0 ? 0 : errno;
    if (!is_folder(from) || !is_folder(to))
        return EEXIST;
    json_t *names = probed_names(from), *name;
    size_t i;
    int error = 0;
    json_array_foreach (names, i, name) {
        char *source = cli_format("%s/%s", from, json_string_value(name));
        char *target = cli_format("%s/%s", to, json_string_value(name));
        error = error ? error : merge(source, target);
        free(target);
        free(source);
    }
    json_decref(names);
    return error;
}

int capture_replace(const char *from, const char *to)
{
    json_t *old = probed_capture(to);
    if (old) {
        char *description = cli_allocated(json_dumps(old, 0));
        remove_named(to, "memory/", "*", description);
        remove_named(to, "includes/", "*", description);
        remove_named(to, "", "*source.cl", description);
        remove_named(to, "", "*",
                     "\"" CAPTURE_FILE "\" \"" CAPTURE_COUNTS_FILE "\" \"" CAPTURE_MACROS_FILE
                     "\"");
        free(description);
        json_decref(old);
    }
    return merge(from, to);
}
