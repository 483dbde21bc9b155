/* Finds the names by which a compiler's own macros can steer a source's conditionals. */
#ifndef WORKBENCH_CONDITIONALS_H
#define WORKBENCH_CONDITIONALS_H

#include "profiler/workbench/capture.h"

#include <jansson.h>

/* The keys of an object, in the order of the source. */
json_t *conditionals_names(const struct capture_unit *unit);

#endif
