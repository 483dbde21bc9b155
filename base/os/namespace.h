/*
 * A namespace of dlmopen has a C library of its own. That knows nothing of the program's forks, and
 * its keys for threads are numbered anew, in the same slots as the program's.
 */
#ifndef BASE_OS_NAMESPACE_H
#define BASE_OS_NAMESPACE_H

#include <pthread.h>
#include <stdbool.h>

/* As pthread_key_create, but false in such a namespace. */
bool os_make_key(pthread_key_t *key, void (*at_thread_end)(void *));

/* As pthread_atfork, whichever C library forks. */
void os_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

#endif
