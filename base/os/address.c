/* Looking at memory that may have been freed. */
#include "base/os/address.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FUTEX_WAIT_PRIVATE = 128, UNLIKELY = 0x5a3c96e1 };

/* By a futex, the one such call that a seccomp filter is sure to allow. It waits for no time. */
static bool can_read(const void *word)
{
    static const int64_t no_time[2];
    int saved = errno;
    bool can = !syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, UNLIKELY, no_time) || errno != EFAULT;
    errno = saved;
    return can;
}

__attribute__((no_sanitize("address", "thread"))) void os_peek(const void *address, void *copy,
                                                               size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    bool mapped = false;
    for (size_t i = 0; i < bytes; i++) {
        const char *at = (const char *)address + i;
        if (!i || (uintptr_t)at % page == 0)
            mapped = can_read(at - (uintptr_t)at % sizeof(uint32_t));
        ((char *)copy)[i] = mapped ? *(const volatile char *)at : (char)0;
    }
}
