/* Seccomp filters on this process. Asking takes no system call but open, read and close. */
#ifndef BASE_OS_CONFINEMENT_H
#define BASE_OS_CONFINEMENT_H

#include <stdbool.h>

/* Grows with each filter of the calling thread's. 0 where it has none, or that cannot be told. */
unsigned os_confinement(void);

/*
 * Tells whether the program may have installed one of its filters itself: it has more than the
 * process that started it, and the means to add one. Others came through exec, as a container's do.
 * `own` is what os_confinement gives.
 */
bool os_may_have_confined_itself(unsigned own);

/*
 * Tells whether the filters let this process start others: its parent has them too, or they are a
 * container's or a service manager's, which are made for whole trees of processes.
 */
bool os_may_have_children(unsigned own);

/* This process's number, or 0. */
int os_pid_from_file(void);

#endif
