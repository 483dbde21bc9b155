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

static unsigned confinement_of(int pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    return os_status_sum(path, OS_STATUS_FILTERS);
}

/* A parent outside the container has the number 0. */
bool os_may_have_children(unsigned own)
{
    struct os_process parent;
    int pid = (int)os_status_sum(OS_OWN_STATUS, "PPid:");
    return !pid || own <= confinement_of(pid) ||
           (os_process(pid, &parent) && strcmp(parent.name, "systemd") == 0);
}

/* Parents of the same name are taken for this program before it forked. */
static unsigned confinement_of_starter(void)
{
    struct os_process self, ancestor;
    if (!os_process(os_pid_from_file(), &self))
        return 0;
    int pid = self.parent;
    while (os_process(pid, &ancestor) && strcmp(ancestor.name, self.name) == 0)
        pid = ancestor.parent;
    return confinement_of(pid);
}

bool os_may_have_confined_itself(unsigned own)
{
    return own > confinement_of_starter() &&
           (os_program_refers_to("syscall") || os_may_confine_itself());
}
