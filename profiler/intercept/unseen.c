#include "profiler/intercept/unseen.h"

#include "base/os/confinement.h"
#include "base/os/program.h"
#include "profiler/format/origin.h"
#include "profiler/intercept/provider.h"
#include "profiler/intercept/shim.h"
#include "profiler/record/hook.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool has_own_filter(void)
{
    int (*inherited)(void) = os_function_after(NULL, "oclap_shim_inherited_filters");
    return inherited && inherited() >= 0 && os_confinement() > (unsigned)inherited();
}

void unseen_tell(uint32_t stop)
{
    static _Atomic bool told;
    const char *orders = secure_getenv(HOOK_RUN_VARIABLE), *folder = secure_getenv("OCLAP_OUTPUT");
    if (!orders || !folder || strncmp(orders, "run=", 4) != 0 || atomic_exchange(&told, true))
        return;
    int saved = errno;
    struct stop_notice notice = {
        .run = strtoull(orders + 4, NULL, 10), .pid = (uint32_t)os_pid_from_file(), .stop = stop};
    snprintf(notice.program, sizeof notice.program, "%s", os_program_short_name());
    if (has_own_filter())
        stop_notice_leave(&notice, folder);
    else
        stop_notice_send(&notice);
    errno = saved;
}

/* One that has exports may be called by a library that we stand before. */
void unseen_look_at_loader(const struct os_library *loader)
{
    bool exports = *loader->path && os_function_in(loader->id, "clGetPlatformIDs");
    if (!(exports && (provider_known(loader->id) || provider_any_entered())) &&
        !loader_has_our_layer(loader_in_file(loader->path)))
        unseen_tell(STOP_STATIC_LOADER);
}

/* A loader's first call looks into its drivers, and that sweeps up the caller in time. */
void unseen_look_at_latecomer(const struct os_library *library, const void *function)
{
    const struct provider *provider = provider_at(function);
    if (provider && (!provider->loader.loads_drivers || provider_any_entered()) &&
        os_has_constructors(library->id))
        unseen_tell(STOP_CONSTRUCTORS);
}

static void look_at_file(const char *path)
{
    struct loader loader = loader_in_file(path);
    if (loader.kind && !loader_has_our_layer(loader))
        unseen_tell(STOP_NAMESPACE);
}

void oclap_shim_look_apart(void)
{
    os_each_first_apart("clGetEventInfo", look_at_file);
}

/* The last look, for a plug-in that has opened its loader itself. */
__attribute__((destructor)) static void at_exit(void)
{
    if (os_has_namespaces() && !os_may_confine_itself())
        oclap_shim_look_apart();
}
