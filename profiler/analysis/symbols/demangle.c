/* From a symbol to a short name: the C++ runtime demangles, and what tells little is cut away. */
#include "profiler/analysis/symbols/parts.h"

#include <ctype.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static char *(*demangle)(const char *symbol, char *buffer, size_t *size, int *status);

/* Opened on demand, so that C programs that print reports need no C++ runtime. */
static void find_demangler(void)
{
    void *runtime = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
    if (!runtime)
        runtime = dlopen("libc++abi.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (runtime)
        demangle = dlsym(runtime, "__cxa_demangle");
}

static bool starts(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool in_identifier(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static bool starts_word(const char *text, const char *word)
{
    return starts(text, word) && !in_identifier(text[strlen(word)]);
}

/* Cuts a symbol's version, and what compilers append to the copies and pieces that they make. */
static void cut_suffixes(char *symbol)
{
    static const char *const suffixes[] = {
        "@",        ".cold",      ".constprop.", ".isra.",    ".part.",        ".llvm.",
        ".__uniq.", ".lto_priv.", ".localalias", "._omp_fn.", ".omp_outlined",
    };
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char *at = strstr(symbol, suffixes[i]);
        if (at && at != symbol)
            *at = '\0';
    }
}

/* Steps over a bracket and all within it. Angle brackets inside parentheses may be comparisons. */
static const char *after_group(const char *text)
{
    int round = 0, angled = 0;
    do {
        round += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
        if (round == 0)
            angled += (*text == '<') - (*text == '>');
    } while (*++text && (round > 0 || angled > 0));
    return text;
}

/* The length of an operator's name, whose signs are not brackets. */
static size_t operator_length(const char *text)
{
    const char *sign = text + strlen("operator");
    if (starts(sign, "()") || starts(sign, "[]"))
        return sign + 2 - text;
    if (*sign == ' ')
        return sign - text + strcspn(sign, "(<");
    /* Template arguments follow without a space, unless the sign itself ends in '<'. */
    sign += strspn(sign, "<");
    return sign - text + strspn(sign, ">=!+-*/%&|^~,");
}

/* Leaves the qualified name alone: no return type, template arguments, parameters or tags. */
static void shorten(const char *text, char *name)
{
    char *end = name;
    for (int braces = 0; *text;) {
        if (starts(text, "(anonymous namespace)::")) {
            text = after_group(text) + 2;
        } else if (starts_word(text, "operator") && (end == name || end[-1] == ':')) {
            size_t length = operator_length(text);
            end = mempcpy(end, text, length);
            text += length;
        } else if (strchr("(<[", *text)) {
            text = after_group(text);
        } else if (starts_word(text, " const") || starts_word(text, " volatile") ||
                   starts(text, " &")) {
            text += 1 + strcspn(text + 1, " :");
        } else if (*text == ' ' && !braces) {
            if (!strchr("<[", *++text))
                end = name; /* that was the return type */
        } else {
            braces += (*text == '{') - (*text == '}');
            *end++ = *text++;
        }
    }
    *end = '\0';
    /* Rust ends its names with a hash. */
    if (end - name > 19 && starts(end - 19, "::h") && strspn(end - 16, "0123456789abcdef") == 16)
        end[-19] = '\0';
}

char *symbol_short_name(const char *full)
{
    char *name = malloc(strlen(full) + 1);
    if (name)
        shorten(full, name);
    if (name && !*name)
        memcpy(name, full, strlen(full) + 1);
    return name;
}

char *symbol_plain_name(const char *symbol)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char *bare = strdup(symbol);
    if (!bare)
        return NULL;
    cut_suffixes(bare);
    if (!starts(bare, "_Z"))
        return bare;
    pthread_once(&once, find_demangler);
    int status;
    char *full = demangle ? demangle(bare, NULL, NULL, &status) : NULL;
    if (!full)
        return bare;
    free(bare);
    char *name = symbol_short_name(full);
    free(full);
    return name;
}
