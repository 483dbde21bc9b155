/* The predefined macros that a program's conditionals test, as a device's compiler has them. */
#ifndef EXPLAIN_MACROS_H
#define EXPLAIN_MACROS_H

#include "profiler/workbench/capture.h"

#include <jansson.h>

/* Arrays with a string for each unit. Both are NULL where no conditional tests such a macro. */
struct macros {
    json_t
        *defined; /* a line "NAME (VALUE)" for each that is defined; NULL if no device has told */
    json_t *preludes; /* give the simulator those, or else make it tell its own */
};

/* Those of the last device that was asked about this capture. */
struct macros macros_stored(const struct capture *capture);

/*
 * Asks the device that stage_open chooses, and stores the answer if the capture can be written. If
 * none comes, `why` gets a reason to be freed.
 */
struct macros macros_ask(const struct capture *capture, const char *device, char **why);

void macros_free(struct macros *macros);

#endif
