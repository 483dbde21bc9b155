/*
 * A libFuzzer target for the two folders that are mailed: any bytes stand in turn for a capture's
 * description, its counts, its source and a tuned folder's list. Run it in a copy of both sample
 * folders.
 */
#include "profiler/format/capture.h"
#include "profiler/format/tuned.h"
#include "profiler/workbench/conditionals.h"
#include "profiler/workbench/explain/findings.h"
#include "profiler/workbench/tune/words.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile unsigned char sink;

static void write_file(const char *name, const uint8_t *data, size_t size)
{
    FILE *file = fopen(name, "w");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
}

/* What the reader lets through must lie inside what it read. */
static void touch_all(const struct capture *capture)
{
    for (size_t i = 0; i < capture->argument_count; i++) {
        const struct capture_argument *a = &capture->arguments[i];
        sink = *a->name + *a->type;
        if (a->kind == ARGUMENT_VALUE)
            sink = a->bytes[a->size - 1];
        if (argument_has_memory(a) && a->offset + a->size > capture->memory[a->memory].before.size)
            abort();
    }
}

static void splice(const struct capture_unit *unit, bool strict)
{
    struct capture_error error;
    char *text = capture_text(unit, &(struct text_options){NULL, strict, strict}, &error);
    char *words = text && strict ? text_with_options(text, "-D A=1") : NULL;
    if (words)
        sink = text_is_opaque(words, "every_kind") + text_mixes_reals(words, "every_kind", "i");
    json_decref(conditionals_names(unit));
    free(words);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct capture *sample;
    struct capture_error error;
    if (!sample && !(sample = capture_open(".", &error)))
        abort();
    if (size > 1 && memcmp(data, "{\"", 2) == 0) {
        write_file("counts.json", data, size);
        struct counts *counts = counts_stored(sample);
        for (int gpu = 0; counts && gpu < 2; gpu++)
            json_decref(findings_of(&(struct evidence){sample, counts, NULL, gpu}));
        counts_free(counts);
    } else if (size && *data == '{') {
        write_file(CAPTURE_FILE, data, size);
        struct capture *capture = capture_open(".", &error);
        if (capture) {
            touch_all(capture);
            splice(capture->units, false);
        }
        capture_close(capture);
    } else if (size && *data == 'o') {
        write_file(TUNED_FILE, data, size);
        struct tuned tuned;
        struct tuned_error why;
        size_t global[3];
        tuned_read(".", &tuned, &why);
        for (size_t i = 0; i < tuned.count; i++)
            if (tuned.forms[i].layout.group[0])
                layout_cover(&tuned.forms[i].layout, (size_t[]){5, 6, 7}, global);
        tuned_free(&tuned);
    } else {
        struct capture_unit unit = *sample->units;
        unit.source = strndup((const char *)data, size);
        splice(&unit, true);
        free((char *)unit.source);
    }
    return 0;
}
