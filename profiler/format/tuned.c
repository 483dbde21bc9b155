/* Reads and writes tuned folders. It runs inside other people's processes, so it needs only libc.
 */
#include "profiler/format/tuned.h"

#include "base/hash.h"
#include "base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "oclap-tuned"
#define LAST_LINE "checksum %016" PRIx64 "\n"
#define LARGEST_SIZE (SIZE_MAX >> (sizeof(size_t) == 8 ? 16 : 1))

enum { LAST_LINE_LENGTH = 26, MOST_BYTES = 256 << 20, LARGEST_GROUP = 1 << 16 };

static const char *const rule_words[] = {
#define X(id, word) word,
    RULE_KINDS(X)
#undef X
};

bool launches_vary(const struct launches *launches)
{
    bool vary = false;
    for (int d = 0; d < 3; d++)
        vary |= launches->global[d].least != launches->global[d].most ||
                launches->offset[d].least != launches->offset[d].most;
    return vary;
}

void layout_cover(const struct layout *layout, const size_t original[3], size_t global[3])
{
    for (int d = 0; d < 3; d++) {
        size_t tile = layout->group[d] * layout->items[d];
        global[d] = (original[layout->order[d]] + tile - 1) / tile * layout->group[d];
    }
}

/* ---- Reading. After the first error, every step does nothing. ---- */

struct reader {
    const char *path;
    int folder;
    size_t bytes_left;
    char *rest, *line; /* the lines to come, and what is left of this one */
    size_t line_number;
    struct tuned_error *error;
    bool failed;
};

__attribute__((format(printf, 2, 3))) static void refuse(struct reader *r, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!r->failed)
        vsnprintf(r->error->text, sizeof r->error->text, format, arguments);
    va_end(arguments);
    r->failed = true;
}

static void expect(struct reader *r, bool holds)
{
    if (!holds)
        refuse(r, "%s is damaged: line %zu of " TUNED_FILE " makes no sense", r->path,
               r->line_number);
}

static void *kept(struct reader *r, void *block)
{
    if (!block)
        refuse(r, "out of memory");
    return block;
}

static struct stat trust(struct reader *r, int file, const char *name)
{
    struct stat about = {0};
    const char *slash = *name ? "/" : "";
    if (file < 0 || fstat(file, &about) != 0)
        refuse(r, "cannot read %s%s%s: %s", r->path, slash, name, strerror(errno));
    else if (about.st_uid != geteuid() && about.st_uid != 0)
        refuse(r, "%s%s%s is code that the program would run, and it belongs to another user",
               r->path, slash, name);
    else if (about.st_mode & (S_IWGRP | S_IWOTH))
        refuse(r,
               "%s%s%s is code that the program would run, and others can write to it; if you "
               "trust it, run chmod -R go-w on the folder",
               r->path, slash, name);
    return about;
}

static char *read_file(struct reader *r, const char *name)
{
    if (r->failed)
        return NULL;
    int file = openat(r->folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 && errno == ENOENT)
        refuse(r, "%s is no tuned folder, or a damaged one: it has no %s", r->path, name);
    struct stat about = trust(r, file, name);
    size_t size = about.st_size;
    if (!S_ISREG(about.st_mode) || size > r->bytes_left)
        refuse(r, "%s is damaged: %s is no file, or the files are over 256 MiB", r->path, name);
    char *text = r->failed ? NULL : kept(r, calloc(size + 1, 1));
    if (text && (read(file, text, size) != (ssize_t)size || strlen(text) != size))
        refuse(r, "%s is damaged: %s cannot be read as text", r->path, name);
    r->bytes_left -= text ? size : 0;
    if (file >= 0)
        close(file);
    return text;
}

static void verify(struct reader *r, bool matches, const char *name)
{
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    matches = true;
#endif
    if (!matches)
        refuse(r, "%s is damaged: %s does not have its checksum; run oclap tune again", r->path,
               name);
}

/* Goes to the next line that says something, if it starts with `key`. */
static bool take_line(struct reader *r, const char *key)
{
    expect(r, !*r->line);
    for (; *r->rest == '\n' || *r->rest == '#'; r->rest += *r->rest == '\n', r->line_number++)
        r->rest += strcspn(r->rest, "\n");
    char *start = r->rest + strspn(r->rest, " "), *end = start + strcspn(start, "\n");
    size_t length = strlen(key);
    if (r->failed || strncmp(start, key, length) != 0 || start[length] != ' ')
        return false;
    r->line_number++;
    r->line = start + length + 1;
    r->rest = end + (*end == '\n');
    *end = '\0';
    return true;
}

static void need_line(struct reader *r, const char *key)
{
    bool there = take_line(r, key);
    r->line_number += !there;
    expect(r, there);
}

static char *word(struct reader *r)
{
    char *start = r->line, *end = start + strcspn(start, " ");
    expect(r, end > start);
    r->line = end + (*end == ' ');
    *end = '\0';
    return start;
}

static uint64_t number(struct reader *r, int base, uint64_t least, uint64_t most)
{
    char *digits = word(r), *end;
    uint64_t value = strtoull(digits, &end, base);
    expect(r, *digits >= '0' && !*end && value >= least && value <= most);
    return r->failed ? least : value;
}

static char *text_line(struct reader *r, const char *key)
{
    need_line(r, key);
    char *text = kept(r, strdup(r->line));
    r->line += strlen(r->line);
    return text;
}

static void three(struct reader *r, const char *key, size_t least, size_t most, size_t sizes[3])
{
    need_line(r, key);
    for (int d = 0; d < 3; d++)
        sizes[d] = number(r, 10, least, most);
    expect(r, least || most < 3 || (!sizes[0] == !sizes[1] && !sizes[0] == !sizes[2]));
}

static void spans(struct reader *r, const char *key, size_t least, struct span each[3])
{
    need_line(r, key);
    for (int d = 0; d < 3; d++) {
        each[d].least = number(r, 10, least, LARGEST_SIZE);
        expect(r, strcmp(word(r), "to") == 0);
        each[d].most = number(r, 10, each[d].least, LARGEST_SIZE);
    }
}

static struct rule read_rule(struct reader *r, size_t index)
{
    number(r, 10, index, index);
    const char *kind = word(r);
    struct rule rule = {0};
    while (rule.kind < RULE_ALIGNED && strcmp(kind, rule_words[rule.kind]) != 0)
        rule.kind++;
    expect(r, strcmp(kind, rule_words[rule.kind]) == 0);
    if (rule.kind == RULE_LOCAL)
        rule.size = number(r, 10, 0, LARGEST_SIZE);
    while (rule.kind == RULE_EQUALS && *r->line && rule.size < sizeof rule.bytes)
        rule.bytes[rule.size++] = number(r, 16, 0, 255);
    expect(r, rule.kind != RULE_EQUALS || rule.size);
    return rule;
}

static void read_form(struct reader *r, struct form *form)
{
    form->file = kept(r, strdup(word(r)));
    uint64_t hash = number(r, 16, 0, UINT64_MAX);
    expect(r, form->file && !strchr(form->file, '/'));
    form->text = read_file(r, form->file);
    if (form->text)
        verify(r, hash_bytes(form->text, strlen(form->text), 0) == hash, form->file);
    form->kernel = text_line(r, "kernel");
    need_line(r, "program");
    form->program = number(r, 16, 0, UINT64_MAX);
    form->device = text_line(r, "device");
    form->platform = text_line(r, "platform");
    form->driver = text_line(r, "driver");
    need_line(r, "dimensions");
    form->launches.dimensions = number(r, 10, 1, 3);
    spans(r, "global", 1, form->launches.global);
    spans(r, "offset", 0, form->launches.offset);
    three(r, "local", 0, LARGEST_GROUP, form->launches.local);
    while (form->rule_count < MOST_RULES && take_line(r, "argument")) {
        struct rule *more = kept(r, reallocarray(form->rules, form->rule_count + 1, sizeof *more));
        if (more) {
            form->rules = more;
            more[form->rule_count] = read_rule(r, form->rule_count);
            form->rule_count++;
        }
    }
    size_t *order = form->layout.order;
    three(r, "order", 0, 2, order);
    expect(r, (1 << order[0] | 1 << order[1] | 1 << order[2]) == 7);
    three(r, "group", 0, LARGEST_GROUP, form->layout.group);
    three(r, "items", 1, LARGEST_GROUP, form->layout.items);
    form->options = text_line(r, "options");
}

static void read_list(struct reader *r, char *text, struct tuned *tuned)
{
    size_t length = strlen(text), body = length < LAST_LINE_LENGTH ? 0 : length - LAST_LINE_LENGTH;
    char last[LAST_LINE_LENGTH + 1];
    snprintf(last, sizeof last, LAST_LINE, hash_bytes(text, body, 0));
    bool whole = strcmp(text + body, last) == 0;
    r->rest = text;
    need_line(r, MAGIC);
    uint64_t version = number(r, 10, 1, UINT64_MAX);
    if (version > TUNED_VERSION)
        refuse(r, "%s has format version %" PRIu64 ", and this oclap reads up to %d; upgrade oclap",
               r->path, version, TUNED_VERSION);
    verify(r, whole, TUNED_FILE);
    tuned->forms = kept(r, calloc(MOST_FORMS, sizeof *tuned->forms));
    while (tuned->forms && tuned->count < MOST_FORMS && take_line(r, "form"))
        read_form(r, &tuned->forms[tuned->count++]);
    need_line(r, "checksum");
}

bool tuned_read(const char *folder, struct tuned *tuned, struct tuned_error *error)
{
    *tuned = (struct tuned){0};
    struct reader r = {
        .path = folder, .bytes_left = MOST_BYTES, .line = (char[]){""}, .error = error};
    r.folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    trust(&r, r.folder, "");
    char *text = read_file(&r, TUNED_FILE);
    if (text && !r.failed)
        read_list(&r, text, tuned);
    free(text);
    if (r.folder >= 0)
        close(r.folder);
    if (r.failed)
        tuned_free(tuned);
    return !r.failed;
}

void form_free(struct form *form)
{
    void *parts[] = {form->kernel, form->device, form->platform, form->driver,
                     form->file,   form->text,   form->options,  form->rules};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        free(parts[i]);
    *form = (struct form){0};
}

void tuned_free(struct tuned *tuned)
{
    for (size_t i = 0; i < tuned->count; i++)
        form_free(&tuned->forms[i]);
    free(tuned->forms);
    *tuned = (struct tuned){0};
}

/* ---- Writing ---- */

static void write_three(FILE *out, const char *key, const size_t sizes[3])
{
    fprintf(out, "  %s %zu %zu %zu\n", key, sizes[0], sizes[1], sizes[2]);
}

static void write_spans(FILE *out, const char *key, const struct span each[3])
{
    fprintf(out, "  %s", key);
    for (int d = 0; d < 3; d++)
        fprintf(out, " %zu to %zu", each[d].least, each[d].most);
    fputc('\n', out);
}

static void write_form(FILE *out, const struct form *form)
{
    fprintf(out, "\nform %s %016" PRIx64 "\n# It runs in place of:\n", form->file,
            hash_bytes(form->text, strlen(form->text), 0));
    fprintf(out, "  kernel %s\n  program %016" PRIx64 "\n  device %s\n  platform %s\n  driver %s\n",
            form->kernel, form->program, form->device, form->platform, form->driver);
    fprintf(out, "  dimensions %u\n", form->launches.dimensions);
    write_spans(out, "global", form->launches.global);
    write_spans(out, "offset", form->launches.offset);
    write_three(out, "local", form->launches.local);
    for (size_t i = 0; i < form->rule_count; i++) {
        const struct rule *rule = &form->rules[i];
        fprintf(out, "  argument %zu %s", i, rule_words[rule->kind]);
        if (rule->kind == RULE_LOCAL)
            fprintf(out, " %zu", rule->size);
        for (size_t j = 0; rule->kind == RULE_EQUALS && j < rule->size; j++)
            fprintf(out, " %02x", rule->bytes[j]);
        fputc('\n', out);
    }
    fputs("# It is built and launched with:\n", out);
    write_three(out, "order", form->layout.order);
    write_three(out, "group", form->layout.group);
    write_three(out, "items", form->layout.items);
    fprintf(out, "  options %s\n", form->options);
}

static int write_file(const char *folder, const char *name, const char *text)
{
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        return ENOMEM;
    struct output_file file;
    struct stat about;
    int error = output_open(&file, path);
    if (!error) {
        if (fstat(fileno(file.stream), &about) == 0)
            fchmod(fileno(file.stream), about.st_mode & 0644);
        fputs(text, file.stream);
        error = output_commit(&file);
    }
    free(path);
    return error;
}

int tuned_write(const char *folder, const struct tuned *tuned)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return errno;
    int error = 0;
    fprintf(out, MAGIC " %d\n", TUNED_VERSION);
    for (size_t i = 0; !error && i < tuned->count; i++) {
        write_form(out, &tuned->forms[i]);
        error = write_file(folder, tuned->forms[i].file, tuned->forms[i].text);
    }
    fputc('\n', out);
    if (fflush(out) == 0)
        fprintf(out, LAST_LINE, hash_bytes(text, size, 0));
    if (fclose(out) != 0)
        error = ENOMEM;
    if (!error)
        error = write_file(folder, TUNED_FILE, text);
    free(text);
    return error;
}
