/* Reads build options, for the folders that they name and for what else they might bring in. */
#include "base/flags.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reads a word as a shell would, and returns it to be freed, or NULL. */
static char *read_word(const char **text)
{
    const char *at = *text;
    char *word = calloc(strlen(at) + 1, 1), *to = word, quote = 0;
    for (; word && *at && (quote || !isspace((unsigned char)*at)); at++) {
        if (*at == '\\' && at[1] && quote != '\'')
            *to++ = *++at;
        else if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote ^= *at;
        else
            *to++ = *at;
    }
    *text = at;
    return word;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\n\r\f\v");
}

bool next_flag(const char **text, struct build_flag *flag)
{
    const char *at = skip_spaces(*text);
    bool quoted = (*at == '"' || *at == '\'') && !strncmp(at + 1, "-I", 2);
    bool folder = quoted || !strncmp(at, "-I", 2);
    *flag = (struct build_flag){.start = at};
    if (!quoted && at[0] == '-' && at[1] && strchr("IDU", at[1]))
        at = skip_spaces(at + 2);
    char *word = *flag->start ? read_word(&at) : NULL;
    if (!word)
        return false;
    if (quoted)
        memmove(word, skip_spaces(word + 2), strlen(skip_spaces(word + 2)) + 1);
    flag->length = at - flag->start;
    flag->folder = folder ? word : NULL;
    if (!folder)
        free(word);
    *text = at;
    return true;
}

bool flag_is_plain(const struct build_flag *flag)
{
    static const char *const starts[] = {"-I", "-D", "-U", "-cl-", "-w", "-W", "-g", "-O"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (!strncmp(flag->start, starts[i], strlen(starts[i])))
            return strncmp(flag->start, "-Wp,", 4) != 0 && strncmp(flag->start, "-wo", 3) != 0;
    return flag->folder;
}

const char *const flag_variables[] = {
    "POCL_EXTRA_BUILD_FLAGS",       "OCLGRIND_BUILD_OPTIONS",     "AMD_OCL_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS_APPEND", "CLOVER_EXTRA_BUILD_OPTIONS", "CLOVER_EXTRA_COMPILE_OPTIONS",
    "CLVK_CLSPV_OPTIONS",           "IGC_ExtraOCLOptions",        NULL};

char *flags_with_environment(const char *flags)
{
    char *all = strdup(flags);
    for (size_t i = 0; all && flag_variables[i]; i++) {
        const char *more = secure_getenv(flag_variables[i]);
        char *shorter = more ? all : NULL;
        if (more && asprintf(&all, "%s %s", shorter, more) < 0)
            all = NULL;
        free(shorter);
    }
    return all;
}

bool flags_have_unseen_folders(void)
{
    return secure_getenv("CPATH") || secure_getenv("C_INCLUDE_PATH");
}
