/* Starts the program that adds to a recording what its drivers charge for events. */
#include "profiler/cli/run/run.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char **environment;

void calibration_prepare(void)
{
    const char *wish = getenv("OCLAP_CALIBRATE");
    if (wish && (cli_is_word(wish, "off") || cli_is_word(wish, "0")))
        return;
    environment = attach_copy_environment();
}

/* It may be missing, or fail. The report then has the recorder's own estimate. */
void calibration_run(const struct folder *folder)
{
    if (!environment)
        return;
    char *path = cli_own_file("../lib/oclap/oclap-calibrate");
    posix_spawn_file_actions_t silence;
    pid_t pid;
    posix_spawn_file_actions_init(&silence);
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_addopen(&silence, descriptor, "/dev/null", O_RDWR, 0);
    if (posix_spawn(&pid, path, &silence, NULL, (char *[]){path, folder->path, NULL},
                    environment) == 0)
        while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
            ;
    posix_spawn_file_actions_destroy(&silence);
    free(path);
}
