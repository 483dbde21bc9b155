#include "profiler/cli/probed.h"

#include "profiler/format/capture.h"
#include "profiler/format/probe.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

json_int_t integer_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

char *probed_folder(const char *parent)
{
    char *pattern = cli_format("%s/.oclap-XXXXXX", parent);
    char *folder = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    char *pool = cli_format("%s/" PROBE_POOL, pattern);
    if (!folder || mkdir(pool, 0700) != 0)
        cli_fail("cannot write in '%s': %s", parent, strerror(errno));
    free(pool);
    free(pattern);
    return folder;
}

struct outcome probed_run(const char *mode, const char *folder, const char *const *settings,
                          enum attach_way way, char **arguments)
{
    char *program = child_find(arguments[0]);
    attach_prepare(way);
    attach_probe(mode, (const char *[]){"FOLDER", folder, NULL});
    attach_probe(mode, settings);
    child_hold_signals();
    struct outcome outcome = child_run(program, arguments, NULL);
    child_release_signals();
    free(program);
    return outcome;
}

json_t *probed_names(const char *folder)
{
    json_t *names = cli_allocated(json_array());
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            json_array_append_new(names, json_string_nocheck(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return names;
}

static json_t *read_log(const char *path)
{
    json_t *lines = cli_allocated(json_array());
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t room = 0;
    while (file && getline(&line, &room, file) > 0) {
        json_t *object = json_loads(line, 0, NULL);
        if (object) /* else the process was killed as it wrote */
            json_array_append_new(lines, object);
    }
    free(line);
    if (file)
        fclose(file);
    return lines;
}

json_t *probed_logs(const char *folder)
{
    json_t *names = probed_names(folder), *logs = cli_allocated(json_array()), *name;
    size_t i;
    json_array_foreach (names, i, name) {
        if (!strstr(json_string_value(name), PROBE_LOG_SUFFIX))
            continue;
        char *path = cli_format("%s/%s", folder, json_string_value(name));
        json_array_append_new(logs, read_log(path));
        free(path);
    }
    json_decref(names);
    return logs;
}

json_t *probed_capture(const char *folder)
{
    char *path = cli_format("%s/" CAPTURE_FILE, folder);
    json_t *capture = json_load_file(path, 0, NULL);
    free(path);
    const char *format = text_at(capture, "format");
    if (format && strcmp(format, CAPTURE_FORMAT) == 0 && text_at(capture, "kernel"))
        return capture;
    json_decref(capture);
    return NULL;
}

char *probed_file_name(const char *kernel)
{
    char *name = cli_format("%.200s", *kernel ? kernel : "_");
    for (char *c = name; *c; c++)
        if (*c == '/' || (unsigned char)*c < ' ' || (c == name && *c == '.'))
            *c = '_';
    return name;
}
