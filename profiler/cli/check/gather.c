#include "profiler/cli/check/check.h"

#include <stdlib.h>
#include <string.h>

bool same_text(const json_t *a, const json_t *b, const char *key)
{
    const char *x = text_at(a, key), *y = text_at(b, key);
    return x && y ? strcmp(x, y) == 0 : x == y;
}

static void add_to(json_t *object, const char *key, json_int_t amount)
{
    json_object_set_new(object, key, json_integer(integer_at(object, key) + amount));
}

static void stage(const struct check *check, json_t *line)
{
    if (text_at(line, "capture")) {
        char *path = cli_format("%s/%s", check->staging, text_at(line, "capture"));
        json_object_set_new(line, "staged", json_string_nocheck(path));
        free(path);
    }
    json_object_del(line, "capture");
}

json_t *check_add(struct check *check, const json_t *launch, const char *id, const char *message)
{
    json_t *finding = cli_allocated(json_deep_copy(launch));
    json_object_del(finding, "state");
    json_object_set_new(finding, "id", json_string(id));
    json_object_set_new(finding, "message", json_string(message));
    json_object_set_new(finding, "count", json_integer(1));
    json_array_append_new(check->findings, finding);
    return finding;
}

/* What makes two findings the same. Without a kernel, that is the call and where it was made. */
static char *key_of(const json_t *finding)
{
    const json_t *stack = json_object_get(finding, "stack");
    const json_t *caller = json_array_get(stack, callers_own(stack));
    bool in_kernel = text_at(finding, "kernel");
    const char *message = text_at(finding, "message");
    json_t *parts = json_pack(
        "[s s? s? I s? s? s? s? s#]", text_at(finding, "id"), text_at(finding, "kernel"),
        text_at(finding, "program"), integer_at(finding, "argument"),
        text_at(finding, in_kernel ? "variant" : "other"),
        in_kernel ? NULL : text_at(caller, "function"), in_kernel ? NULL : text_at(caller, "place"),
        text_at(finding, "log"), message, in_kernel ? 0 : (int)strcspn(message, ":0123456789"));
    char *key = cli_allocated(json_dumps(parts, JSON_COMPACT));
    json_decref(parts);
    return key;
}

/* The launch in which the device showed a fault, so that the simulator can find its line. */
static json_t *launch_of(const json_t *finding)
{
    return json_pack("{s:s, s:s?, s:s?, s:O, s:O*}", "state", "ran", "kernel",
                     text_at(finding, "kernel"), "program", text_at(finding, "program"), "staged",
                     json_object_get(finding, "staged"), "stack",
                     json_object_get(finding, "stack"));
}

static void add_finding(struct check *check, json_t *known, json_t *line, const json_t *counts)
{
    json_int_t count = json_integer_value(json_array_get(counts, integer_at(line, "serial")));
    json_object_del(line, "serial");
    stage(check, line);
    callers_name(line, "stack");
    callers_name(line, "other_stack");
    char *key = key_of(line);
    if (!json_object_get(known, key)) {
        json_object_set(known, key, line);
        json_array_append(check->findings, line);
        if (text_at(line, "staged") && !json_object_get(check->launches, text_at(line, "staged")))
            json_object_set_new_nocheck(check->launches, text_at(line, "staged"), launch_of(line));
    }
    add_to(json_object_get(known, key), "count", count ? count : 1);
    free(key);
}

static void gather_process(struct check *check, json_t *known, const json_t *log)
{
    json_t *line, *last = NULL, *total;
    size_t i;
    json_array_foreach (log, i, line)
        last = json_object_get(line, "totals") ? line : last;
    const char *name;
    json_object_foreach (json_object_get(last, "totals"), name, total)
        add_to(check->checked, name, json_integer_value(total));
    json_array_foreach (log, i, line) {
        if (text_at(line, "id") && text_at(line, "message")) {
            add_finding(check, known, line, json_object_get(last, "counts"));
        } else if (text_at(line, "state")) {
            stage(check, line);
            callers_name(line, "stack");
            const char *path = text_at(line, "staged");
            if (!path)
                add_to(check->checked, "captures_unwritten",
                       strcmp(text_at(line, "state"), "ran") == 0);
            else if (strcmp(text_at(line, "state"), "refused") == 0)
                json_object_del(check->launches, path);
            else
                json_object_set_nocheck(check->launches, path, line);
        }
    }
}

void check_gather(struct check *check)
{
    json_t *logs = probed_logs(check->staging), *known = cli_allocated(json_object()), *log;
    size_t i;
    json_object_set_new(check->checked, "processes",
                        json_integer((json_int_t)json_array_size(logs)));
    json_array_foreach (logs, i, log)
        gather_process(check, known, log);
    json_decref(known);
    json_decref(logs);
}
