/* Functions that stand for one of OpenCL's, and choose at their first call where they lead. */
#ifndef INTERCEPT_DEFERRED_H
#define INTERCEPT_DEFERRED_H

#include <stdbool.h>

struct deferred {
    const char *name;
    const void *library; /* the id of one without which nothing calls the function */
    void *(*choose)(const struct deferred *deferred);

    bool afresh; /* it chooses again if it is there already, as with another `foreseen` */

    /* For `choose`. */
    void *foreseen;
    bool deep;
    const unsigned *global_opens;
    unsigned opens_then;
};

/*
 * There is one for each name, library and `choose`. NULL for a name that we do not know, or where
 * loaded libraries have used them all up.
 */
void *deferred_function(struct deferred deferred);

#endif
