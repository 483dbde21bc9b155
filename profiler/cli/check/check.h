/* The steps of `oclap check` after the program has run. Findings are the objects of its JSON. */
#ifndef CLI_CHECK_CHECK_H
#define CLI_CHECK_CHECK_H

#include "profiler/cli/probed.h"

#include <stdio.h>

struct check {
    const char *staging;
    bool nan;
    int status;
    json_t *findings; /* errors and notes; `staged` is the path of one's capture */
    json_t *launches; /* for the simulator, by that path */
    json_t *checked;  /* the totals, and what the simulator did */
    json_t *errors, *notes;
    json_int_t suppressed;
};

/* ---- gather.c ---- */

/* Reads the probe's logs. The same finding of several processes becomes one. */
void check_gather(struct check *check);

/* A finding in the kernel of a launch, which this adds to the others. */
json_t *check_add(struct check *check, const json_t *launch, const char *id, const char *message);

bool same_text(const json_t *a, const json_t *b, const char *key);

/* ---- callers.c ---- */

/* Replaces a stack of addresses by the program's own frames: `function` and `place`. */
void callers_name(json_t *finding, const char *key);

/* The innermost of such frames that has a line outside the system's headers, or else 0. */
size_t callers_own(const json_t *frames);
void callers_close(void);

/* ---- simulate.c ---- */

/* Runs each launch's capture in the simulator, and adds its errors and lines to the findings. */
void check_simulate(struct check *check, bool wanted);

/* ---- suppress.c ---- */

/* Adds a file's rules to an array, or fails. */
void suppressions_read(json_t *rules, const char *path);
bool suppressions_match(const json_t *rules, const json_t *finding);

/* ---- keep.c ---- */

/* Adds the text of its line to a finding. */
void check_quote(json_t *finding);

/* Moves the captures of the errors into `output`, or else into a new folder named after `program`.
 */
void check_keep(struct check *check, const char *output, const char *program);

/* ---- show.c ---- */

void check_show(const struct check *check, FILE *out);

#endif
