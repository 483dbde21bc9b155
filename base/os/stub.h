/*
 * Functions of any type that jump where a variable says, as the entries of a linker's table do.
 * Their parameters must all be integers or pointers.
 */
#ifndef BASE_OS_STUB_H
#define BASE_OS_STUB_H

#include <stddef.h>

enum { OS_STUBS = 4096 };

/* Gives the function that a stub is to lead to from now on. */
typedef void *os_stub_chooser(size_t index);

/* Sets a stub to ask `choose` at its next call. NULL on a processor for which none is written. */
void *os_stub(size_t index, os_stub_chooser *choose);

#endif
