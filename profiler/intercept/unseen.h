/* Tells `oclap run` of the calls that the shim cannot stand before, so that none go unsaid. */
#ifndef INTERCEPT_UNSEEN_H
#define INTERCEPT_UNSEEN_H

#include "base/os/library.h"

#include <stdint.h>

/* Sends a reason of origin.h. Only a process's first is sent. */
void unseen_tell(uint32_t stop);

/* A loader, or a file that has one linked in, is starting a driver. */
void unseen_look_at_loader(const struct os_library *loader);

/* `library` could enqueue with `function` before its references were redirected. */
void unseen_look_at_latecomer(const struct os_library *library, const void *function);

#endif
