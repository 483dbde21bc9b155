/* Numbers from a status file of /proc, by code that needs no C library but for `syscall`. */
#ifndef BASE_OS_STATUS_H
#define BASE_OS_STATUS_H

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OS_OWN_STATUS "/proc/thread-self/status"

/* The lines on seccomp. Linux counts filters from 5.9 on, and before only tells if there is one. */
#define OS_STATUS_FILTERS "Seccomp"

/* Adds up the numbers on the lines that start so. 0 where the file cannot be read. */
static inline unsigned os_status_sum(const char *path, const char *start)
{
    char block[1024];
    const char *wanted = start; /* what the line has yet to match, or NULL */
    unsigned sum = 0, number = 0;
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    for (long got; (got = syscall(SYS_read, file, block, sizeof block)) > 0;)
        for (const char *at = block; at < block + got; at++)
            if (*at == '\n') {
                sum += number;
                number = 0;
                wanted = start;
            } else if (wanted && *wanted) {
                wanted = *at == *wanted ? wanted + 1 : NULL;
            } else if (wanted && *at >= '0' && *at <= '9') {
                number = 10 * number + (unsigned)(*at - '0');
            }
    syscall(SYS_close, file);
    return sum;
}

#endif
