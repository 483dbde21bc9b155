/* Reads source files, and digests all that they might include. */
#include "base/source.h"

#include "base/flags.h"
#include "base/hash.h"
#include "base/map.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 256 << 20, DEEPEST_INCLUDE = 200 };

char *read_file(const char *path, size_t *bytes)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return NULL;
    char *text = NULL;
    int error = 0;
    *bytes = 0;
    for (size_t capacity = 16384; !error && (!text || !feof(file)); capacity *= 2) {
        char *larger = capacity <= LARGEST_FILE ? realloc(text, capacity + 1) : NULL;
        if (!larger) {
            error = capacity <= LARGEST_FILE ? ENOMEM : EFBIG;
            break;
        }
        text = larger;
        *bytes += fread(text + *bytes, 1, capacity - *bytes, file);
        text[*bytes] = '\0';
        error = ferror(file) ? errno : 0;
    }
    fclose(file);
    if (!error)
        return text;
    free(text);
    errno = error;
    return NULL;
}

void digest_add(struct digest *digest, const void *bytes, size_t size)
{
    for (int i = 0; i < 2; i++)
        digest->words[i] = hash_bytes(bytes, size, digest->words[i] + i);
}

void digest_add_text(struct digest *digest, const char *text)
{
    digest_add(digest, text ? text : "", text ? strlen(text) : 0);
}

struct scan {
    struct reading reading;
    const char *flags;
    bool missing;
    struct map seen; /* by the file and the folder that it was found in */
};

static void scan_text(struct scan *scan, const char *text, const char *folder, int depth);

/* Returns whether the file is there. */
static bool scan_file(struct scan *scan, const char *folder, const char *name, int depth)
{
    char path[PATH_MAX];
    struct stat about, parent = {0};
    bool found =
        snprintf(path, sizeof path, "%s/%s", *name == '/' ? "" : folder, name) < (int)sizeof path &&
        !stat(path, &about) && S_ISREG(about.st_mode);
    digest_add(&scan->reading.includes, &found, sizeof found);
    if (!found)
        return false;
    char *slash = strrchr(path, '/');
    *slash = '\0';
    stat(path, &parent);
    uint64_t numbers[] = {about.st_dev, about.st_ino, parent.st_dev, parent.st_ino};
    uint64_t identity = hash_bytes(numbers, sizeof numbers, 0);
    uint64_t place = map_get(&scan->seen, identity);
    digest_add(&scan->reading.includes, &place, sizeof place);
    if (place)
        return true;

    size_t bytes;
    *slash = '/';
    char *text = read_file(path, &bytes);
    *slash = '\0';
    if (text && strlen(text) == bytes && depth < DEEPEST_INCLUDE &&
        map_put(&scan->seen, identity, scan->seen.count + 1)) {
        digest_add(&scan->reading.includes, text, bytes);
        scan->reading.contents =
            hash_bytes(text, bytes, hash_bytes(name, strlen(name), scan->reading.contents));
        scan_text(scan, text, path, depth + 1);
    } else {
        scan->reading.certain = false;
    }
    free(text);
    return true;
}

/*
 * Drivers differ in where they look first, so the file counts wherever one of them might look. One
 * that is nowhere may be on a path of the driver's own.
 */
static void scan_candidates(struct scan *scan, const char *name, const char *folder, int depth)
{
    bool found = scan_file(scan, folder, name, depth);
    found |= scan_file(scan, ".", name, depth);
    const char *flags = scan->flags;
    for (struct build_flag flag; next_flag(&flags, &flag); free(flag.folder))
        found |= flag.folder && scan_file(scan, flag.folder, name, depth);
    scan->missing |= !found;
    scan->reading.certain &= !flags[strspn(flags, " \t\r\n")] && !flags_have_unseen_folders();
}

/* A copy in which no line ends in a backslash, or NULL. */
static char *spliced(const char *text)
{
    char *copy = calloc(strlen(text) + 1, 1);
    for (char *to = copy; copy && *text;) {
        const char *end = *text == '\\' ? text + 1 + strspn(text + 1, " \t\f\v") : "";
        if (*end == '\r' || *end == '\n')
            text = end + 1 + (end[0] == '\r' && end[1] == '\n');
        else
            *to++ = *text++;
    }
    return copy;
}

/* Passes over spaces and comments within a line. */
static const char *skip_blanks(const char *text)
{
    for (const char *end;; text = end + 2) {
        text += strspn(text, " \t\f\v");
        if (strncmp(text, "/*", 2) != 0 || !(end = strstr(text + 2, "*/")))
            return text;
    }
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static bool is_word(const char *text, const char *word)
{
    return word_length(text) == strlen(word) && !strncmp(text, word, strlen(word));
}

/* `text` follows a #. Those in comments and dead branches count too, which at worst costs a build.
 */
static void scan_directive(struct scan *scan, const char *text, const char *folder, int depth)
{
    const char *word = skip_blanks(text), *name = skip_blanks(word + word_length(word));
    if (!is_word(word, "include") && !is_word(word, "include_next") && !is_word(word, "import") &&
        !is_word(word, "embed"))
        return;
    char *copy = *name == '"' || *name == '<'
                     ? strndup(name + 1, strcspn(name + 1, *name == '"' ? "\"\n" : ">\n"))
                     : NULL;
    if (copy)
        scan_candidates(scan, copy, folder, depth);
    else
        scan->reading.certain = false;
    free(copy);
}

/* `word` starts with "get_". The start of a name counts too, as a macro may paste on the rest. */
static void scan_query(struct reading *reading, const char *word)
{
    static const char *const names[] = {"get_group_id", "get_global_offset", "get_global_linear_id",
                                        "get_global_size", "get_num_groups"};
    size_t length = word_length(word);
    const char *open = skip_blanks(word + length), *digit = *open ? skip_blanks(open + 1) : open;
    bool literal = *open == '(' && *digit >= '0' && *digit <= '2' && *skip_blanks(digit + 1) == ')';
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!strncmp(word, names[i], length))
            *(i < 3 ? &reading->asks_ids : &reading->asks_sizes) |=
                literal && !names[i][length] ? 1u << (*digit - '0') : ~0u;
}

static void scan_text(struct scan *scan, const char *given, const char *folder, int depth)
{
    static const char *const unknowable[] = {"__DATE__",    "__TIME", "__has_include",
                                             "__has_embed", "?\?=",   "?\?/"};
    char *text = spliced(given);
    scan->reading.certain &= text != NULL;
    for (size_t i = 0; text && i < sizeof unknowable / sizeof *unknowable; i++)
        scan->reading.certain &= !strstr(text, unknowable[i]);
    for (const char *at = text; at && *at; at++) {
        if (*at == '#' || !strncmp(at, "%:", 2))
            scan_directive(scan, at + 1 + (*at == '%'), folder, depth);
        else if (!strncmp(at, "get_", 4))
            scan_query(&scan->reading, at);
    }
    free(text);
}

struct reading read_source(const char *source, const char *given)
{
    char *flags = flags_with_environment(given);
    struct scan scan = {{.certain = flags != NULL}, .flags = flags ? flags : ""};
    const char *rest = scan.flags;
    for (struct build_flag flag; next_flag(&rest, &flag); free(flag.folder))
        scan.reading.certain &= flag_is_plain(&flag);
    scan.reading.certain &= !rest[strspn(rest, " \t\r\n")];
    digest_add_text(&scan.reading.includes, flags ? flags + strlen(given) : NULL);
    scan_text(&scan, scan.flags, ".", 0);
    scan_text(&scan, source, ".", 0);
    scan.reading.certain_if_absent = scan.reading.certain;
    scan.reading.certain &= !scan.missing;
    if (!scan.reading.certain)
        scan.reading.asks_ids = scan.reading.asks_sizes = ~0u;
    map_free(&scan.seen);
    free(flags);
    return scan.reading;
}
