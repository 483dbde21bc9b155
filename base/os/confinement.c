/* /proc counts a thread's filters from Linux 5.9 on, and before that only tells whether it has any.
 */
#include "base/os/confinement.h"

#include "base/os/library.h"
#include "base/os/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define OWN_STATUS "/proc/thread-self/status"

/* Adds up the numbers on the lines that start so. A line can be of any length. */
static unsigned sum_of(const char *path, const char *start)
{
    char block[1024], line[64];
    size_t length = 0;
    unsigned sum = 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    for (ssize_t got; (got = read(file, block, sizeof block)) > 0;)
        for (const char *at = block; at < block + got; at++)
            if (*at == '\n') {
                line[length] = '\0';
                length = 0;
                if (strncmp(line, start, strlen(start)) == 0)
                    sum += (unsigned)strtoul(line + strcspn(line, "\t"), NULL, 10);
            } else if (length < sizeof line - 1) {
                line[length++] = *at;
            }
    close(file);
    return sum;
}

unsigned os_confinement(void)
{
    return sum_of(OWN_STATUS, "Seccomp");
}

int os_pid_from_file(void)
{
    return (int)sum_of(OWN_STATUS, "Tgid:");
}

/* Parents of the same name are taken for this program before it forked. */
static unsigned confinement_of_starter(void)
{
    struct os_process self, ancestor;
    char path[32];
    if (!os_process(os_pid_from_file(), &self))
        return 0;
    int pid = self.parent;
    while (os_process(pid, &ancestor) && strcmp(ancestor.name, self.name) == 0)
        pid = ancestor.parent;
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    return sum_of(path, "Seccomp");
}

static void note_syscall(struct os_reference *reference, void *found)
{
    *(bool *)found |= strcmp(reference->name, "syscall") == 0;
}

bool os_may_have_confined_itself(void)
{
    unsigned own = os_confinement();
    if (!own || own <= confinement_of_starter())
        return false;
    bool calls_by_number = false;
    os_rebind((const void *)getauxval(AT_PHDR), "syscall", note_syscall, &calls_by_number);
    return calls_by_number || os_may_confine_itself();
}
