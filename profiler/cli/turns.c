/* Each run is an `oclap run` of its own, into a temporary folder. */
#include "profiler/cli/turns.h"

#include "base/folder.h"
#include "profiler/cli/run/run.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *folder, *paths[SIDES];

static void remove_recordings(void)
{
    folder_remove(folder);
}

/* The commands read nothing, and what they print goes to standard error. */
static struct outcome record(char *command, char *path)
{
    int input = dup(STDIN_FILENO), output = dup(STDOUT_FILENO), null = open("/dev/null", O_RDONLY);
    fcntl(input, F_SETFD, FD_CLOEXEC);
    fcntl(output, F_SETFD, FD_CLOEXEC);
    dup2(null, STDIN_FILENO);
    close(null);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    char *words[] = {"oclap", "run", "-q", "-o", path, "--", "/bin/sh", "-c", command, NULL};
    char *self = cli_own_file(NULL);
    struct outcome outcome = child_run(self, words, NULL);
    free(self);
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    close(input);
    close(output);
    return outcome;
}

void record_in_turns(struct comparison *c, char *const commands[SIDES], unsigned rounds,
                     const struct analysis_options *options, const char *latest[SIDES])
{
    const char *temporary = getenv("TMPDIR");
    folder = cli_format("%s/oclap-diff-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(folder))
        cli_fail("cannot make the folder %s: %s", folder, strerror(errno));
    atexit(remove_recordings);
    c->sides[BEFORE].path = "the first command";
    c->sides[AFTER].path = "the second command";

    child_hold_signals();
    bool failed = false;
    for (unsigned turn = 0; turn < rounds * SIDES && !failed; turn++) {
        enum side side = turn % SIDES;
        if (paths[side])
            folder_remove(paths[side]);
        else
            latest[side] = paths[side] = cli_format("%s/%s", folder, side ? "after" : "before");
        struct outcome outcome = record(commands[side], paths[side]);
        if (outcome.interrupted)
            cli_fail("interrupted in round %u of %u", turn / SIDES + 1, rounds);
        /* Only a gate has a use for a run that failed, and only on the side that it judges. */
        failed = outcome.status != 0;
        if (failed && (side == BEFORE || isnan(c->gate) || outcome.status == RUN_FAILED ||
                       outcome.status == RUN_NOT_FOUND))
            cli_fail("%s exited with status %d", c->sides[side].path, outcome.status);
        struct trace_error error;
        if (!compare_add(c, side, paths[side], options, &error))
            cli_fail("%s", error.text);
        c->sides[side].command = commands[side];
    }
    child_release_signals();
}
