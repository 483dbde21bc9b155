/* Splices a program's includes into its source, so that it builds the same anywhere. */
#include "profiler/workbench/store.h"

#include "base/hash.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define DEEPEST 200

struct splice {
    const struct capture_unit *unit;
    struct text_options options;
    struct map includes; /* (from, name) -> the entry */
    FILE *out;
    size_t spent; /* bytes read so far */
    const char *problem;
};

struct file {
    const char *text;
    const char *shown; /* in #line */
    const char *key;   /* its `file` in the capture; NULL for the source */
    const char *path;  /* where it was read from disk, if it was */
    const struct file *includer;
    unsigned depth;
};

/* The end of the logical line at `c`. A comment or a backslash carries it over newlines. */
static const char *line_end(const char *c)
{
    char quote = 0;
    bool comment = false;
    for (; *c && *c != '\n'; c++) {
        if (*c == '\\' && c[1] == '\r' && c[2] == '\n') {
            c += 2;
        } else if (*c == '\\' && (c[1] == '\n' || (quote && c[1]))) {
            c++;
        } else if (comment || quote) {
            quote = *c == quote ? 0 : quote;
        } else if (*c == '"' || *c == '\'') {
            quote = *c;
        } else if (*c == '/' && c[1] == '/') {
            comment = true;
        } else if (*c == '/' && c[1] == '*') {
            const char *end = strstr(c + 2, "*/");
            if (!end)
                return c + strlen(c);
            c = end + 1;
        }
    }
    return c;
}

static const char *skip_blanks(const char *c)
{
    for (const char *end;; c = end + 2) {
        c += strspn(c, " \t\r\f\v");
        if (strncmp(c, "/*", 2) != 0 || !(end = strstr(c + 2, "*/")))
            return c;
    }
}

/* What follows `word`, where the text at `c` starts with it; else NULL. */
static const char *after(const char *c, const char *word)
{
    size_t length = strlen(word);
    return c && strncmp(c, word, length) == 0 ? skip_blanks(c + length) : NULL;
}

/* The operand of a directive that sets the line's number; NULL for any other, or for none. */
static const char *renumbering(const char *directive)
{
    return directive && isdigit((unsigned char)*directive) ? directive : after(directive, "line");
}

static void mark_line(const struct splice *splice, const struct file *file, size_t line)
{
    fprintf(splice->out, "#line %zu \"", line);
    for (const char *c = file->shown; *c; c++)
        fputc(*c == '"' || *c == '\\' || (unsigned char)*c < ' ' ? '_' : *c, splice->out);
    fputs("\"\n", splice->out);
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return hash_bytes(text, text ? strlen(text) : 0, seed) | 1;
}

static uint64_t identity(const struct file *file)
{
    return hash_text(file->text, hash_text(file->key, 0));
}

static void write_file(struct splice *splice, const struct file *file);

/* The header that lies beside a file from the disk, with its path; else NULL. */
static char *read_beside(const struct file *file, const char *name, char **path)
{
    const char *slash = file->path ? strrchr(file->path, '/') : NULL;
    int folder = slash && *name != '/' ? (int)(slash + 1 - file->path) : 0;
    if (!file->path || asprintf(path, "%.*s%s", folder, file->path, name) < 0)
        return *path = NULL;
    return read_text(AT_FDCWD, *path);
}

/* Returns false where the header is not known. */
static bool write_include(struct splice *splice, const struct file *file, const char *operand)
{
    size_t length = *operand == '"' || *operand == '<' ? strcspn(operand + 1, "\">\n") : 0;
    char *name = length ? strndup(operand + 1, length) : NULL, *path = NULL;
    if (!name)
        return false;
    const struct capture_include *known = (const struct capture_include *)(uintptr_t)map_get(
        &splice->includes, hash_text(name, hash_text(file->key, 0)));
    char *edited = read_beside(file, name, &path);
    struct file header = {.text = edited  ? edited
                                  : known ? known->text
                                          : NULL,
                          .shown = edited ? path : name,
                          .key = known ? known->file : name,
                          .path = edited ? path : NULL,
                          .includer = file,
                          .depth = file->depth + 1};
    /* Headers that include each other have guards, which would make the inner copy empty. */
    const struct file *open = file;
    while (open && header.text && (!open->key || strcmp(open->text, header.text) != 0))
        open = open->includer;
    if (header.text && !open)
        write_file(splice, &header);
    free(edited);
    free(path);
    free(name);
    return header.text;
}

static void write_file(struct splice *splice, const struct file *file)
{
    const char *c = file->text + (strncmp(file->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    if (file->depth > DEEPEST)
        splice->problem = "its includes nest more than 200 deep";
    else if ((splice->spent += strlen(c) + 64) > TEXT_LIMIT)
        splice->problem = "it is over 64 MiB with its includes";
    if (splice->problem)
        return;
    mark_line(splice, file, 1);
    bool marked = false, once = false;
    for (size_t line = 1; *c && !splice->problem;) {
        const char *end = line_end(c), *directive = after(skip_blanks(c), "#");
        const char *header = after(directive, "include");
        const char *renumbered = renumbering(directive);
        bool moved = true;
        if (header && write_include(splice, file, header)) {
            marked = true;
        } else if (header && splice->options.closed) {
            fputs("#error the capture lacks a file that is included here\n", splice->out);
            marked = true;
        } else if (file->includer && !once && after(after(directive, "pragma"), "once")) {
            fprintf(splice->out, "#ifndef OCLAP_ONCE_%1$llx\n#define OCLAP_ONCE_%1$llx\n",
                    (unsigned long long)identity(file));
            once = true;
        } else if (splice->options.true_lines && renumbered) {
            moved = memchr(c, '\n', end - c);
            fputs(moved ? "" : "\n", splice->out);
            marked |= moved;
        } else {
            fprintf(splice->out, "%.*s\n", (int)(end - c), c);
            /* A branch that is not taken skips the marks in it. */
            moved = marked && (after(directive, "el") || after(directive, "endif"));
        }
        for (; c < end; c++)
            line += *c == '\n';
        c += *c == '\n', line++;
        if (renumbered && !splice->options.true_lines && isdigit((unsigned char)*renumbered))
            line = strtoul(renumbered, NULL, 10);
        if (moved)
            mark_line(splice, file, line);
    }
    fputs(once ? "\n#endif\n" : "\n", splice->out);
}

char *capture_text(const struct capture_unit *unit, const struct text_options *options,
                   struct capture_error *error)
{
    struct splice splice = {.unit = unit, .options = options ? *options : (struct text_options){0}};
    const char *path = splice.options.file;
    char *edited = path ? read_text(AT_FDCWD, path) : NULL, *text = NULL;
    if (path && !edited) {
        snprintf(error->text, sizeof error->text, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    struct file source = {.text = path ? edited : unit->source,
                          .shown = path ? path : CAPTURE_SOURCE_NAME,
                          .path = path};
    if (!source.text)
        splice.problem = "the capture has none";
    for (size_t i = 0; i < unit->include_count; i++) {
        const struct capture_include *include = &unit->includes[i];
        if (!map_put(&splice.includes, hash_text(include->name, hash_text(include->from, 0)),
                     (uintptr_t)include))
            splice.problem = "out of memory";
    }
    size_t size;
    if (source.text && (splice.out = open_memstream(&text, &size)))
        write_file(&splice, &source);
    if (source.text && (!splice.out || fclose(splice.out) != 0))
        splice.problem = "out of memory";
    map_free(&splice.includes);
    free(edited);
    if (!splice.problem)
        return text;
    snprintf(error->text, sizeof error->text, "cannot use the program's source: %s",
             splice.problem);
    free(text);
    return NULL;
}
