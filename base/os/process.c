/* Processes on Linux, through /proc. */
#include "base/os/process.h"

#include "base/os/status.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

bool os_process(int pid, struct os_process *process)
{
    char text[1024], state;
    int terminal, threads;
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    text[size > 0 ? size : 0] = '\0';
    const char *name = strchr(text, '('), *rest = strrchr(text, ')');
    /* NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers */
    if (!name || !rest ||
        sscanf(rest,
               ") %c %d %*s %*s %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s "
               "%*s %*s %d %*s %" SCNu64,
               &state, &process->parent, &terminal, &threads, &process->born) != 5)
        return false;
    process->pid = pid;
    process->has_terminal = terminal != 0;
    snprintf(process->name, sizeof process->name, "%.*s", (int)(rest - name - 1), name + 1);
    return (state != 'Z' && state != 'X') || threads > 1;
}

bool os_enter_folder_of(int pid)
{
    char path[64];
    struct stat ours, theirs;
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    if (os_status_sum(path, "Uid") != os_status_sum(OS_OWN_STATUS, "Uid"))
        return false;
    snprintf(path, sizeof path, "/proc/%d/root", pid);
    if (stat("/", &ours) || stat(path, &theirs) || ours.st_dev != theirs.st_dev ||
        ours.st_ino != theirs.st_ino)
        return false;
    snprintf(path, sizeof path, "/proc/%d/cwd", pid);
    return chdir(path) == 0;
}

void os_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void os_each_child(void (*visit)(const struct os_process *, void *), void *context)
{
    DIR *all = opendir("/proc");
    if (!all)
        return;
    struct os_process process;
    for (const struct dirent *entry; (entry = readdir(all));) {
        int pid = (int)strtol(entry->d_name, NULL, 10);
        siginfo_t unused;
        /* This fails at once for any process but a child. */
        if (pid > 0 && waitid(P_PID, (id_t)pid, &unused, WEXITED | WNOHANG | WNOWAIT) == 0 &&
            os_process(pid, &process))
            visit(&process, context);
    }
    closedir(all);
}

uint64_t os_address_space(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur == RLIM_INFINITY ? UINT64_MAX
                                                                           : limit.rlim_cur;
}
