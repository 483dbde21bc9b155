/* Names the host functions behind a finding. */
#include "base/folder.h"
#include "profiler/analysis/symbols/parts.h"
#include "profiler/analysis/symbols/symbols.h"
#include "profiler/cli/check/check.h"

#include <stdlib.h>

enum { MOST_FRAMES = 8 }; /* unless the program's own line lies further out */

static json_t *modules; /* from a path to its open module, as an integer */

static struct module_file *module_at(const char *path)
{
    const char *why;
    if (!modules)
        modules = cli_allocated(json_object());
    if (!json_object_get(modules, path)) {
        /* The module borrows its path, so it gets the table's copy. */
        json_object_set_new(modules, path, json_null());
        void *entry = cli_allocated(json_object_iter_at(modules, path));
        struct trace_module module = {.path = json_object_iter_key(entry), .build_id = ""};
        json_object_iter_set_new(modules, entry,
                                 json_integer((intptr_t)module_open(&module, INT64_MAX, &why)));
    }
    return (struct module_file *)(intptr_t)integer_at(modules, path);
}

void callers_close(void)
{
    const char *path;
    json_t *module;
    json_object_foreach (modules, path, module)
        module_close((struct module_file *)(intptr_t)json_integer_value(module));
    json_decref(modules);
    modules = NULL;
}

static void add_native(json_t *frames, const char *path, uint64_t address)
{
    if (symbols_are_machinery(path, ""))
        return;
    struct module_file *module = module_at(path);
    json_t *lines = cli_allocated(json_array());
    json_t *functions = module ? module_functions(module, address, lines) : NULL;
    if (!json_array_size(functions))
        json_array_append_new(frames, json_pack("{s:o, s:n}", "function",
                                                json_sprintf("%s+0x%llx", last_part(path),
                                                             (unsigned long long)address),
                                                "place"));
    for (size_t i = json_array_size(functions); i-- > 0;) {
        const char *function = json_string_value(json_array_get(functions, i));
        if (function && !symbols_are_machinery(path, function))
            json_array_append_new(frames, json_pack("{s:s, s:s?}", "function", function, "place",
                                                    json_string_value(json_array_get(lines, i))));
    }
    json_decref(functions);
    json_decref(lines);
}

static bool is_own(const json_t *frame)
{
    return text_at(frame, "place") && !symbols_in_system_header(text_at(frame, "place"));
}

size_t callers_own(const json_t *frames)
{
    for (size_t i = 0; i < json_array_size(frames); i++)
        if (is_own(json_array_get(frames, i)))
            return i;
    return 0;
}

/* A script's own functions say more than the libraries that it calls. */
void callers_name(json_t *finding, const char *key)
{
    json_t *stack = json_object_get(finding, key), *frames = cli_allocated(json_array()), *frame;
    size_t i;
    json_array_foreach (stack, i, frame) {
        const char *function = text_at(frame, "function"), *path = text_at(frame, "module");
        bool has_own = is_own(json_array_get(frames, callers_own(frames)));
        if ((json_array_size(frames) >= MOST_FRAMES && has_own) ||
            (path && json_array_size(frames) && text_at(json_array_get(stack, 0), "function")))
            break;
        if (path)
            add_native(frames, path, (uint64_t)integer_at(frame, "address"));
        else if (function &&
                 (json_is_true(json_object_get(frame, "own")) || strcmp(function, "<module>") == 0))
            json_array_append_new(frames, json_pack("{s:s, s:o}", "function", function, "place",
                                                    json_sprintf("%s:%lld", text_at(frame, "file"),
                                                                 integer_at(frame, "line"))));
    }
    if (stack)
        json_object_set(finding, key, frames);
    json_decref(frames);
}
