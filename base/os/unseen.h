/* Starting a helper process behind the program's back. */
#ifndef BASE_OS_UNSEEN_H
#define BASE_OS_UNSEEN_H

#include <stdbool.h>

/*
 * Starts a program so that this process notices nothing: no child, no signal, no descriptor and no
 * fork handler. The program has no environment, all signals blocked, and no descriptor but 0 and 1.
 * Returns 0 once it has closed 1 or ended, or an errno value if it could not be started. It is for
 * one caller at a time.
 */
int os_start_unseen(const char *path, char *const arguments[]);

/*
 * Tells whether a seccomp filter would kill this process for starting such a program, or for
 * sharing memory with it, or if it `samples` its threads, for that. A child tries, and dies in our
 * place. Unless the filter is known to allow children, that needs a safe way to start one, and the
 * answer is true where there is none.
 */
bool os_helper_is_forbidden(bool may_have_children, bool samples);

#endif
