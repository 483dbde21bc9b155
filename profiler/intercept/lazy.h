/*
 * A plug-in's references that the linker binds at their first call. Until then, a library that is
 * opened with RTLD_GLOBAL takes the place of the plug-in's own.
 */
#ifndef INTERCEPT_LAZY_H
#define INTERCEPT_LAZY_H

#include <stdbool.h>

struct lazy_reference {
    const void *library; /* the id of the one that refers */
    bool deep;
    void *foreseen; /* where it would have led when that was loaded, or NULL */
    const unsigned *global_opens;
    unsigned opens_then;
    void *(*bind)(const struct lazy_reference *reference, const char *name);
};

/*
 * A function that calls `bind` at its first call, and leads to what that gives. NULL for a name
 * that we do not know, or for one with a `foreseen` that too many loaded libraries refer to.
 */
void *lazy_forwarder(const char *name, struct lazy_reference reference);

#endif
