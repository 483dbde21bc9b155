/* Tells a program's own filter from one that it inherited, with no call that loading a driver
 * lacks. */
#include "profiler/record/session/confined.h"

#include "base/os/confinement.h"
#include "base/os/library.h"
#include "base/os/program.h"
#include "base/os/thread.h"
#include "base/os/unseen.h"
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

bool confined_is_main_thread(void)
{
    return when_loaded ? os_thread_id() == (uint32_t)os_pid_from_file() : os_is_main_thread();
}

/* As a layer, this library is loaded only at the first OpenCL call. liboclap-dl.so comes first. */
static bool has_own_filter(unsigned now, bool under_run)
{
    if (now > when_loaded || !under_run)
        return now > when_loaded;
    int (*inherited)(void) = os_function_after(NULL, "oclap_shim_inherited_filters");
    return inherited && inherited() >= 0 ? now > (unsigned)inherited()
                                         : os_may_have_confined_itself(now);
}

/* Trying copies the process, so it is done once for the same filters. */
static bool forbids_recording(unsigned now, bool samples)
{
    static unsigned tried;
    static bool forbidden, tried_samples;
    if (tried != now || tried_samples != samples)
        forbidden = os_helper_is_forbidden(os_may_have_children(now), samples);
    tried = now, tried_samples = samples;
    return forbidden;
}

bool confined_declines(const struct settings *settings)
{
    unsigned now = os_confinement();
    if (!now ||
        !(has_own_filter(now, settings->under_run) || forbids_recording(now, settings->stacks)))
        return false;
    if (settings->under_run) {
        struct stop_notice notice = {.run = settings->run, .pid = (uint32_t)os_pid_from_file()};
        snprintf(notice.program, sizeof notice.program, "%s", os_program_short_name());
        stop_notice_leave(&notice, settings->folder);
    }
    return true;
}
