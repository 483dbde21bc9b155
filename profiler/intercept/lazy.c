#include "profiler/intercept/lazy.h"

#include "base/os/library.h"
#include "base/os/program.h"
#include "profiler/intercept/forwarders.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct binding {
    const void *_Atomic owner;
    struct lazy_reference reference;
    void *_Atomic chosen;
};

__attribute__((noinline)) static void *choose(struct binding *binding, const char *name)
{
    int saved = errno;
    struct os_library library = {.path = ""};
    void *function = binding->reference.bind(&binding->reference, name);
    if (!function) { /* as the linker does */
        os_library_at(binding->owner, &library);
        dprintf(STDERR_FILENO, "%s: symbol lookup error: %s: undefined symbol: %s\n",
                os_program_name(), library.path, name);
        _exit(127);
    }
    errno = saved;
    binding->chosen = function;
    return function;
}

#define FORWARD_STATUS(type, name, ...) EACH_FUNCTION(type, name, #name, __VA_ARGS__)
#define FORWARD_OBJECT FORWARD_STATUS
#define FORWARD_POINTER FORWARD_STATUS
#define FORWARD_VOID FORWARD_STATUS

#define EACH_FUNCTION FORWARDERS
#include "profiler/intercept/forward.inc"
#include "profiler/record/calls/extension.def"
#undef EACH_FUNCTION

static const struct forwarders all[] = {
#define EACH_FUNCTION FORWARDERS_ENTRY
#include "profiler/intercept/forward.inc"
#include "profiler/record/calls/extension.def"
};

/* An owner that is not loaded has gone, and so has one at whose address a new library lies. */
static bool take(struct binding *binding, const void *library)
{
    struct os_library loaded;
    const void *owner = binding->owner;
    return (!owner || owner == library || !os_library_at(owner, &loaded) || loaded.id != owner) &&
           atomic_compare_exchange_strong(&binding->owner, &owner, library);
}

/* References that have found nothing yet can all end only at the first global library. */
static void *shared(const struct forwarders *of, struct lazy_reference reference)
{
    if (atomic_compare_exchange_strong(&of->bindings->owner, &(const void *){NULL},
                                       reference.library))
        of->bindings->reference = reference;
    return of->functions[0];
}

static void *of_its_own(const struct forwarders *of, struct lazy_reference reference)
{
    for (int i = 1; i < FORWARDERS_OF_A_NAME; i++)
        if (take(&of->bindings[i], reference.library)) {
            of->bindings[i].reference = reference;
            of->bindings[i].chosen = NULL;
            return of->functions[i];
        }
    return NULL;
}

void *lazy_forwarder(const char *name, struct lazy_reference reference)
{
    for (const struct forwarders *f = all; f < all + sizeof all / sizeof *all; f++)
        if (strcmp(f->name, name) == 0)
            return reference.foreseen ? of_its_own(f, reference) : shared(f, reference);
    return NULL;
}
