#include "base/os/namespace.h"

#include "base/os/library.h"

#include <dlfcn.h>

/* The linker lists only the caller's namespace. */
static bool is_apart(void)
{
    char path[PATH_MAX];
    struct os_library first;
    return os_next_library(&(size_t){0}, &first, path) && *path;
}

bool os_make_key(pthread_key_t *key, void (*at_thread_end)(void *))
{
    return !is_apart() && pthread_key_create(key, at_thread_end) == 0;
}

void os_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    pthread_atfork(before, in_parent, in_child);
    int (*of_the_program)(void (*)(void), void (*)(void), void (*)(void), void *library) =
        is_apart() ? dlsym(dlopen(NULL, RTLD_LAZY), "__register_atfork") : NULL;
    if (of_the_program)
        of_the_program(before, in_parent, in_child, NULL);
}
