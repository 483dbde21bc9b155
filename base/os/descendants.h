/* Looking at this process's descendants from outside. Those that it may not read have nothing. */
#ifndef BASE_OS_DESCENDANTS_H
#define BASE_OS_DESCENDANTS_H

#include <stdbool.h>

void os_each_descendant(void (*visit)(int pid, void *context), void *context);

/* Whether a variable that the process started with begins so, and holds the text. */
bool os_process_started_with(int pid, const char *start, const char *text);

/* Whether the process has mapped a file whose path holds one of the texts, which end at a NULL. */
bool os_process_maps(int pid, const char *const *texts);

#endif
