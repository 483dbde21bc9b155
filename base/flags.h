/* The options of an OpenCL build. */
#ifndef BASE_FLAGS_H
#define BASE_FLAGS_H

#include <stdbool.h>
#include <stddef.h>

struct build_flag {
    const char *start; /* as it is written, with its operand */
    size_t length;
    char *folder; /* of -I, without quotes and to be freed; else NULL */
};

/* Moves past a flag. Returns false at the end, and before it if memory runs out. */
bool next_flag(const char **text, struct build_flag *flag);

/* Whether the flag is of a kind that cannot bring in a file, but through an #include. */
bool flag_is_plain(const struct build_flag *flag);

/* The variables from which drivers take more flags, and then NULL. */
extern const char *const flag_variables[];

/* The flags and those that drivers take from the environment, to be freed, or NULL. */
char *flags_with_environment(const char *flags);

/* Whether the environment gives the compiler folders to include from, in other ways than flags. */
bool flags_have_unseen_folders(void);

#endif
