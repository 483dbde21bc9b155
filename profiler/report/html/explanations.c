/* Reads explanations for the page, and keeps only what it shows: no paths, for one. */
#include "profiler/report/html/html.h"
#include "profiler/report/json.h"

#include <string.h>

static bool is_list_of(const json_t *list, json_type type)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_typeof(json_array_get(list, i)) != type)
            return false;
    return json_is_array(list);
}

/* NULL where it is no explanation. */
static json_t *shown_part(const json_t *explanation)
{
    static const char *const keys[] = {
        "kernel",   "program", "global", "local",  "device",   "time_ns", "bound",       "reason",
        "least_ns", "gain",    "rates",  "counts", "findings", "lines",   "kernel_line", "missing"};
    if (!json_is_string(json_object_get(explanation, "kernel")) ||
        !is_list_of(json_object_get(explanation, "global"), JSON_INTEGER) ||
        !is_list_of(json_object_get(explanation, "findings"), JSON_OBJECT) ||
        !is_list_of(json_object_get(explanation, "lines"), JSON_OBJECT) ||
        !is_list_of(json_object_get(explanation, "missing"), JSON_STRING))
        return NULL;
    json_t *part = json_object();
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        part =
            json_joined(part, json_pack("{sO?}", keys[i], json_object_get(explanation, keys[i])));
    return part;
}

json_t *explanations_read(const char *path, struct trace_error *error)
{
    json_error_t fault;
    json_t *file =
        strcmp(path, "-") ? json_load_file(path, 0, &fault) : json_loadf(stdin, 0, &fault);
    if (!file) {
        snprintf(error->text, sizeof error->text, "cannot read the explanations in %s: %s", path,
                 fault.text);
        return NULL;
    }
    const json_t *kernels = json_object_get(file, "kernels");
    JSON_LIST(list, json_is_array(kernels) ? json_array_size(kernels) : 1,
              shown_part(json_is_array(kernels) ? json_array_get(kernels, i) : file))
    json_decref(file);
    if (!list)
        snprintf(error->text, sizeof error->text, "%s is not what 'oclap explain --json' prints",
                 path);
    return list;
}
