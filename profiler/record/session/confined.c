/* Tells a program's own filter from one that it inherited, with no call that loading a driver
 * lacks. */
#include "profiler/record/session/confined.h"

#include "base/os/confinement.h"
#include "base/os/program.h"
#include "profiler/format/origin.h"

#include <errno.h>
#include <stdio.h>

static unsigned when_loaded;

__attribute__((constructor(101))) static void note_confinement(void)
{
    int saved = errno;
    when_loaded = os_confinement();
    errno = saved;
}

bool confined_declines(const struct settings *settings)
{
    /* As a layer, this library is loaded only at the first OpenCL call. */
    if (os_confinement() <= when_loaded && !(settings->under_run && os_may_have_confined_itself()))
        return false;
    if (settings->under_run) {
        struct stop_notice notice = {.run = settings->run, .pid = (uint32_t)os_pid_from_file()};
        snprintf(notice.program, sizeof notice.program, "%s", os_program_short_name());
        stop_notice_leave(&notice, settings->folder);
    }
    return true;
}
