#include "profiler/workbench/explain/kept.h"

#include "base/output_file.h"
#include "profiler/workbench/explain/fields.h"
#include "profiler/workbench/workbench.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

json_t *kept_read(const struct capture *capture, const char *name, int version, const char *key)
{
    char *path = formatted("%s/%s", capture->path, name);
    struct stat about;
    json_t *json =
        stat(path, &about) == 0 && S_ISREG(about.st_mode) ? json_load_file(path, 0, NULL) : NULL;
    free(path);
    if (number_at(json, "version") == version && strcmp(text_at(json, "key"), key) == 0)
        return json;
    json_decref(json);
    return NULL;
}

int kept_write(const struct capture *capture, const char *name, const json_t *json)
{
    char *path = formatted("%s/%s", capture->path, name);
    struct output_file file;
    /* A capture can come by mail, and output_open would follow a link out of it. */
    int error = unlink(path) == 0 ? 0 : errno;
    error = error && error != ENOENT ? error : output_open(&file, path);
    if (!error) {
        fchmod(fileno(file.stream), 0600);
        json_dumpf(json, file.stream, JSON_COMPACT);
        error = output_commit(&file);
    }
    free(path);
    return error;
}
