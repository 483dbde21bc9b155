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
void *dlvsym(void *handle, const char *name, const char *version);
#endif

#pragma weak dl_iterate_phdr
#pragma weak dlclose
#pragma weak dlerror
#pragma weak dlvsym
#pragma weak environ
#pragma weak getauxval
#pragma weak gnu_get_libc_version
#pragma weak mprotect
#pragma weak pthread_mutex_lock
#pragma weak pthread_mutex_unlock
#pragma weak strcmp
#pragma weak strstr
#pragma weak syscall

#if defined __x86_64__
#define ITERATE_VERSION "GLIBC_2.2.5"
#elif defined __aarch64__
#define ITERATE_VERSION "GLIBC_2.17"
#elif defined __arm__
#define ITERATE_VERSION "GLIBC_2.4"
#elif defined __i386__
#define ITERATE_VERSION "GLIBC_2.2.4"
#endif

/*
 * Such a library runs before a sanitizer has started, whose dl_iterate_phdr does not work until
 * then. Asking for a version finds the C library's own.
 */
#ifdef ITERATE_VERSION
static inline __typeof__(&dl_iterate_phdr) os_plain_iterate(void)
{
    static void *known;
    void *found = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!found && dlvsym && (found = dlvsym(RTLD_DEFAULT, "dl_iterate_phdr", ITERATE_VERSION)))
        __atomic_store_n(&known, found, __ATOMIC_RELAXED);
    return found ? found : (void *)dl_iterate_phdr;
}
#define each_object os_plain_iterate()
#endif

#ifndef __GLIBC__
__asm__(".weak __tls_get_addr");
#endif

#endif
