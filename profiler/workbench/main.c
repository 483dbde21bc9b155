/* oclap-workbench: finds the command and runs it. */
#include "profiler/workbench/workbench.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int (*main)(void);
} commands[] = {
    {"replay", replay_main},
    {"tune", tune_main},
    {"explain", explain_main},
    {"macros", macros_main},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(argv[1], commands[i].name) != 0)
            continue;
        settings_take(argv + 1);
        int status = commands[i].main();
        if (fflush(stdout) != 0 || ferror(stdout))
            fail("cannot write to standard output: %s", strerror(errno));
        return status;
    }
    fail("this program is a part of oclap, which starts it; see 'oclap --help'");
}
