/*
 * Finds the headers of a program as it is built, when they and the working folder are still there.
 * No driver tells which it read, so every #include counts whose file exists, whatever #if it is in.
 */
#include "profiler/probe/core/program.h"

#include "base/may_include.h"
#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_HEADER = 256 << 20 };

struct search {
    struct code *code;
    const struct header *embedded;
    size_t embedded_count;
    char **words; /* of the options */
    size_t word_count;
};

static void split_options(struct search *search)
{
    const char *at = search->code->options;
    while (*(at += strspn(at, " \t\r\n"))) {
        char *word = probe_new(strlen(at) + 1, 1), quote = 0;
        *APPEND(search->words, search->word_count) = word;
        for (; *at && (quote || !strchr(" \t\r\n", *at)); at++) {
            if (*at == '\\' && at[1] == ' ')
                *word++ = *++at;
            else if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = quote ? 0 : *at;
            else
                *word++ = *at;
        }
    }
}

/* The value of the option at `*index` if it is `flag`, whether that is one word or two. */
static const char *option_value(const struct search *search, size_t *index, const char *flag)
{
    const char *word = search->words[*index];
    if (strncmp(word, flag, 2) != 0)
        return NULL;
    return word[2] || *index + 1 == search->word_count ? word + 2 : search->words[++*index];
}

static struct blob read_header(const char *path)
{
    struct blob blob = {0};
    struct stat about;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return blob;
    if (fstat(file, &about) == 0 && S_ISREG(about.st_mode) && about.st_size <= LARGEST_HEADER) {
        char *bytes = probe_new(about.st_size + 1, 1);
        if (read(file, bytes, about.st_size) == about.st_size)
            blob = blob_keep(bytes, about.st_size);
        free(bytes);
    }
    close(file);
    return blob;
}

static int add_header(struct code *code, char *path, const char *name, struct blob text)
{
    *APPEND(code->headers, code->header_count) =
        (struct header){path, probe_format("%s", name), text};
    return (int)code->header_count - 1;
}

/* The index of the header `name` in the first `length` bytes of `folder`, or -1. */
static int try_folder(struct code *code, const char *folder, int length, const char *name)
{
    char *joined = probe_format("%.*s/%s", length, folder, name);
    char *path = realpath(*name == '/' ? name : joined, NULL);
    free(joined);
    for (size_t i = 0; path && i < code->header_count; i++) {
        if (code->headers[i].path && strcmp(code->headers[i].path, path) == 0) {
            free(path);
            return (int)i;
        }
    }
    struct blob text = path ? read_header(path) : (struct blob){0};
    if (text.bytes)
        return add_header(code, path, name, text);
    free(path);
    return -1;
}

static int try_embedded(const struct search *search, const char *name)
{
    struct code *code = search->code;
    for (size_t i = 0; i < code->header_count; i++)
        if (!code->headers[i].path && strcmp(code->headers[i].name, name) == 0)
            return (int)i;
    for (size_t i = 0; i < search->embedded_count; i++)
        if (strcmp(search->embedded[i].name, name) == 0)
            return add_header(code, NULL, name, search->embedded[i].text);
    return -1;
}

/* Drivers search in different orders, so a file that is passed over is part of the build too. */
static int resolve(const struct search *search, int from, const char *name, bool quoted)
{
    struct code *code = search->code;
    const char *includer = from >= 0 ? code->headers[from].path : NULL;
    int found = try_embedded(search, name);
    if (found < 0 && includer && quoted)
        found = try_folder(code, includer, strrchr(includer, '/') - includer, name);
    if (found >= 0)
        return found;
    for (size_t i = 0; i <= search->word_count; i++) {
        const char *folder = i < search->word_count ? option_value(search, &i, "-I") : ".";
        int other = folder ? try_folder(code, folder, strlen(folder), name) : -1;
        found = found < 0 ? other : found;
    }
    return found;
}

/* What follows `directive` on the line at `line`, or NULL where that is another kind of line. */
static const char *after_directive(const char *line, const char *directive)
{
    if (strncmp(line, "\xef\xbb\xbf", 3) == 0)
        line += 3;
    line += strspn(line, " \t");
    if (*line != '#')
        return NULL;
    line += 1 + strspn(line + 1, " \t");
    if (strncmp(line, directive, strlen(directive)) != 0)
        return NULL;
    line += strlen(directive);
    return line + strspn(line, " \t");
}

static void scan(const struct search *search, int from, const char *text)
{
    struct code *code = search->code;
    for (const char *line = text; *line; line += strcspn(line, "\r\n"), line += !!*line) {
        const char *at = after_directive(line, "include");
        if (!at)
            continue;
        if (*at != '"' && *at != '<') {
            if (!code->unresolved && (at[-1] == ' ' || at[-1] == '\t'))
                code->unresolved = probe_copy(at, strcspn(at, "\r\n"));
            continue;
        }
        char *name = probe_copy(at + 1, strcspn(at + 1, *at == '"' ? "\"\r\n" : ">\r\n"));
        int header = resolve(search, from, name, *at == '"');
        if (header >= 0)
            *APPEND(code->includes, code->include_count) = (struct include){name, from, header};
        else
            free(name);
    }
}

/* From the lines that the recorder gives its writer, so that a capture has a recording's id. */
static uint64_t hash_headers(const char *source, const char *flags)
{
    char *lines = probe_new(strlen(source) + 2, 1), *end = lines;
    for (size_t length; *source; source += length + !!source[length]) {
        length = strcspn(source, "\r\n");
        memcpy(end, source, length);
        end[length] = '\0';
        if (line_may_include(end))
            end = stpcpy(end + length, "\n");
        *end = '\0';
    }
    uint64_t hash = read_source(lines, flags).contents;
    free(lines);
    return hash;
}

void code_find_includes(struct code *code, const struct header *embedded, size_t embedded_count)
{
    int saved_errno = errno;
    struct search search = {.code = code, .embedded = embedded, .embedded_count = embedded_count};
    split_options(&search);
    if (mode->takes_snapshots)
        code->headers_hash = hash_headers(code->source.bytes, code->options);
    scan(&search, -1, code->source.bytes);
    for (size_t i = 0; i < code->header_count; i++)
        scan(&search, (int)i, code->headers[i].text.bytes);
    for (size_t i = 0; i < search.word_count; i++)
        free(search.words[i]);
    free(search.words);
    errno = saved_errno;
}
