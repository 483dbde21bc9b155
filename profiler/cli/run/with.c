/* `oclap run --with`: checks the tuned folder, asks for the probe, and reads its counts. */
#include "profiler/cli/run/with.h"

#include "base/os/shared_memory.h"
#include "base/units.h"
#include "profiler/format/tuned.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static struct tuned tuned;
static struct tally *tally;

bool with_prepare(const char *folder, bool quiet)
{
    struct tuned_error error;
    if (!tuned_read(folder, &tuned, &error))
        cli_fail("%s", error.text);
    const char *tuners = getenv(TALLY_VARIABLE);
    if (!tuned.count && !tuners) {
        if (!quiet)
            cli_say("%s has no tuned form, so the program runs as it is", folder);
        return false;
    }
    int id = -1;
    if (!tuners && !quiet && !(tally = os_shared_create(sizeof *tally, &id)))
        cli_say("cannot count tuned launches: %s", strerror(errno));
    char *path = cli_allocated(realpath(folder, NULL)), *number = cli_format("%d", id);
    attach_probe("apply", (const char *[]){"TUNED", path, "TALLY", tuners ? tuners : number, NULL});
    free(number);
    free(path);
    return true;
}

void with_tell(void)
{
    static const char *const reasons[] = {
#define X(id, why) why,
        REFUSALS(X)
#undef X
    };
    if (!tally)
        return;
    uint64_t all = tally->others, used = 0, built = 0, setup_ns = 0;
    for (const struct form_tally *form = tally->forms; form < tally->forms + tuned.count; form++) {
        for (int outcome = 0; outcome <= LAUNCH_TUNED; outcome++)
            all += form->launches[outcome];
        used += form->launches[LAUNCH_TUNED];
        built += form->built;
        setup_ns += form->setup_ns;
    }
    char *builds = built ? cli_format("; %s built in %s, for later runs too",
                                      show_count(built).text, show_time(setup_ns).text)
                         : cli_format("%s", used ? "; nothing was built" : "");
    cli_say("%s of %s launches used a tuned form%s", show_count(used).text, show_count(all).text,
            builds);
    free(builds);
    for (size_t i = 0; i < tuned.count; i++)
        for (int why = 0; why < LAUNCH_TUNED; why++)
            if (tally->forms[i].launches[why])
                cli_say("%s ran as it is %s time%s: %s", tuned.forms[i].kernel,
                        show_count(tally->forms[i].launches[why]).text,
                        plural(tally->forms[i].launches[why]), reasons[why]);
}

int with_run_alone(bool has_forms, enum attach_way way, char **arguments)
{
    char *program = child_find(arguments[0]);
    if (has_forms)
        attach_prepare(way);
    child_hold_signals();
    struct outcome outcome = child_run(program, arguments, NULL);
    child_release_signals();
    with_tell();
    free(program);
    return outcome.status;
}
