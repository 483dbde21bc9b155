/*
 * Creating a file takes clone, execve and System V shared memory. A filter that a container or a
 * wrapper put in place allows programs at large, but a program's own may kill it for any of those.
 */
#ifndef RECORD_CONFINED_H
#define RECORD_CONFINED_H

#include "profiler/record/session/settings.h"

/* True where the process must go without a file. It then lets `oclap run` know. */
bool confined_declines(const struct settings *settings);

/* As os_is_main_thread, while the recorder is being loaded: an untried filter may kill for getpid.
 */
bool confined_is_main_thread(void);

#endif
