/* A quick look at a source, for whoever cannot follow its includes. */
#ifndef BASE_MAY_INCLUDE_H
#define BASE_MAY_INCLUDE_H

#include <stdbool.h>
#include <string.h>

/* Whether a source or options have a word that could bring in a file. */
static inline bool may_include(const char *text, size_t length)
{
    static const char *const words[] = {"include", "import", "imacros"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (memmem(text, length, words[i], strlen(words[i])))
            return true;
    return false;
}

/* Whether a line, without its end, is a directive with such a word. */
static inline bool line_may_include(const char *line)
{
    const char *comment_end = strstr(line, "*/");
    line += strspn(line, " \t\f\v\xef\xbb\xbf");
    return (*line == '#' || *line == '%' || (comment_end && strchr(comment_end, '#'))) &&
           may_include(line, strlen(line));
}

#endif
