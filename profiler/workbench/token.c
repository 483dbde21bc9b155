#include "profiler/workbench/token.h"

struct token next(struct token last)
{
    const char *c = last.at + last.length;
    bool starts_line = false;
    for (;;) {
        if (*c == '\\') {
            c += c[1] == '\r' && c[2] == '\n' ? 3 : c[1] == '\r' || c[1] == '\n' ? 2 : 1;
        } else if (isspace((unsigned char)*c)) {
            starts_line |= *c == '\r' || *c == '\n';
            c++;
        } else if (c[0] == '/' && c[1] == '/') {
            c += strcspn(c, "\r\n");
        } else if (c[0] == '/' && c[1] == '*') {
            c = strstr(c + 2, "*/") ? strstr(c + 2, "*/") + 2 : c + strlen(c);
        } else {
            break;
        }
    }
    const char *end = c + (*c != '\0');
    if (*c == '"' || *c == '\'') {
        while (*end && *end != *c && *end != '\n' && *end != '\r')
            end += 1 + (*end == '\\' && end[1]);
        end += *end == *c;
    }
    while (in_word(*c) && in_word(*end))
        end++;
    return (struct token){c, end - c, starts_line};
}

struct token first(const char *text)
{
    struct token token = next((struct token){.at = text});
    token.starts_line = true;
    return token;
}

struct token closing(struct token open)
{
    char opens = *open.at, closes = opens == '(' ? ')' : '}';
    struct token t = open;
    for (size_t depth = 1; depth && (t = next(t)).length;)
        depth += (*t.at == opens) - (*t.at == closes);
    return t;
}

struct token body_of(struct token name)
{
    if (!in_word(*name.at) || !is(next(name), "("))
        return (struct token){0};
    struct token body = next(closing(next(name)));
    while (is(body, "__attribute__") && is(next(body), "("))
        body = next(closing(next(body)));
    return is(body, "{") ? body : (struct token){0};
}

const char *end_of_function(struct token t)
{
    while (t.length && !is_any(t, "{ ; #"))
        t = next(t);
    return is(t, "{") ? closing(t).at : t.at;
}

bool is_any(struct token token, const char *words)
{
    for (const char *c = words; c; c = strchr(c, ' '), c = c ? c + 1 : NULL) {
        size_t same = 0;
        while (same < token.length && c[same] == token.at[same] && c[same] != ' ')
            same++;
        if (same && (c[same] == '*' || (same == token.length && (c[same] == ' ' || !c[same]))))
            return true;
    }
    return false;
}
