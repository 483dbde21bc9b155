/* A program as words and punctuation, with no preprocessing. */
#ifndef WORKBENCH_TOKEN_H
#define WORKBENCH_TOKEN_H

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

struct token {
    const char *at;
    size_t length; /* 0 at the end */
    bool starts_line;
};

struct token first(const char *text);
struct token next(struct token last);

/* The token that closes the bracket `open`, or the end. */
struct token closing(struct token open);

/* The opening brace of the function that is defined with this name; `at` is NULL if none is. */
struct token body_of(struct token name);

/* Where the function that starts at this token ends. */
const char *end_of_function(struct token token);

static inline bool in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static inline bool is(struct token token, const char *word)
{
    return token.length == strlen(word) && memcmp(token.at, word, token.length) == 0;
}

/* `words` are separated by spaces. One that ends with * stands for all that start so. */
bool is_any(struct token token, const char *words);

#endif
