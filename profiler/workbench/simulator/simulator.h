/* The simulator's two jobs. Each returns its result, and throws Unsupported. */
#ifndef SIMULATOR_SIMULATOR_H
#define SIMULATOR_SIMULATOR_H

#include <jansson.h>

struct capture;

/*
 * `preludes` is NULL, or has for each unit a text to put before it. Where those define the strings
 * oclap_macros_0 and so on, the result has them as `macros`.
 */
json_t *count_launch(const capture &capture, double seconds, const json_t *preludes);
json_t *check_launch(const capture &capture, double seconds, bool searches);

#endif
