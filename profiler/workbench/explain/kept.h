/* The files that explain keeps in a capture: JSON objects with a `version` and a `key`. */
#ifndef EXPLAIN_KEPT_H
#define EXPLAIN_KEPT_H

#include "profiler/workbench/capture.h"

#include <jansson.h>

/* NULL unless the file has this version and key. */
json_t *kept_read(const struct capture *capture, const char *name, int version, const char *key);

/* Returns 0 or an errno value. */
int kept_write(const struct capture *capture, const char *name, const json_t *json);

#endif
