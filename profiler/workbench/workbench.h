/*
 * The workbench runs captures. The oclap command checks the user's options and then starts it as
 * `oclap-workbench COMMAND KEY=VALUE... [-- WORD...]`, so that oclap itself needs no OpenCL loader.
 */
#ifndef WORKBENCH_WORKBENCH_H
#define WORKBENCH_WORKBENCH_H

#include <stdbool.h>
#include <stdio.h>

#define WORKBENCH_FAILURE 2

/* Each returns the exit status. */
int replay_main(void);
int tune_main(void);
int explain_main(void);
int macros_main(void); /* its words are captures, whose devices it asks; it prints nothing */

/* Takes the words from COMMAND on, which must last. */
void settings_take(char **line);

/* The value of a KEY=VALUE, or NULL. */
const char *setting(const char *key);
double setting_number(const char *key, double otherwise);

/* The words after "--", which end with NULL. */
char **setting_words(void);

/* Prints "oclap COMMAND: MESSAGE" on standard error. Control characters but \n are escaped. */
__attribute__((format(printf, 1, 2))) void tell(const char *format, ...);

/* Says so and exits with WORKBENCH_FAILURE. In a child it tells the parent instead. */
__attribute__((format(printf, 1, 2))) _Noreturn void fail(const char *format, ...);

/* Returns `block`, and fails if it is NULL. */
__attribute__((returns_nonnull)) void *allocated(void *block);

/* A formatted string that the caller frees. */
__attribute__((format(printf, 1, 2), returns_nonnull)) char *formatted(const char *format, ...);

/* Text that grows as its stream is written to. It must not move while it is open. */
struct draft {
    FILE *stream;
    char *text;
    size_t size;
};

FILE *draft_open(struct draft *draft);
char *draft_close(struct draft *draft); /* the text, for the caller to free */

#endif
