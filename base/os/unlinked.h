/*
 * All that a library which links no C library may call. The references are weak and have no
 * version, so that glibc or musl satisfies them, whichever the process has.
 */
#ifndef BASE_OS_UNLINKED_H
#define BASE_OS_UNLINKED_H

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

const char *gnu_get_libc_version(void);
#ifndef __GLIBC__
void *dlvsym(void *restrict handle, const char *restrict name, const char *restrict version);
extern struct r_debug _r_debug;
#endif

#pragma weak _r_debug
#pragma weak dl_iterate_phdr
#pragma weak dlclose
#pragma weak dlerror
#pragma weak environ
#pragma weak getauxval
#pragma weak gnu_get_libc_version
#pragma weak mprotect
#pragma weak pthread_mutex_lock
#pragma weak pthread_mutex_unlock
#pragma weak strcmp
#pragma weak strstr
#pragma weak syscall

/* Such a library runs before a sanitizer has started, whose dl_iterate_phdr does not work until
 * then. */
__typeof__(&dl_iterate_phdr) os_plain_iterate(void);
#define each_object os_plain_iterate()

#ifndef __GLIBC__
__asm__(".weak __tls_get_addr");
#endif

#endif
