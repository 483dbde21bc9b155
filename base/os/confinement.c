/* Compares the filters that /proc counts. */
#include "base/os/confinement.h"

#include "base/os/library.h"
#include "base/os/process.h"
#include "base/os/status.h"

#include <stdio.h>
#include <string.h>

unsigned os_confinement(void)
{
    return os_status_sum(OS_OWN_STATUS, OS_STATUS_FILTERS);
}

int os_pid_from_file(void)
{
    return (int)os_status_sum(OS_OWN_STATUS, "Tgid:");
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
    return os_status_sum(path, OS_STATUS_FILTERS);
}

bool os_may_have_confined_itself(unsigned own)
{
    return own > confinement_of_starter() &&
           (os_program_refers_to("syscall") || os_may_confine_itself());
}
