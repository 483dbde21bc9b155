#include "profiler/intercept/deferred.h"

#include "base/os/library.h"
#include "base/os/stub.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

static struct place {
    const void *_Atomic library; /* NULL in a free one */
    const char *_Atomic name;    /* set last */
    void *function;
    struct deferred deferred;
} places[OS_STUBS];

/* Our copy of the name. Other libraries' functions may take floats, which a stub does not keep. */
static const char *known(const char *name)
{
    static const char *const names[] = {
#define ENTRY(name, version) #name,
#include "profiler/record/entries.def"
#define PASS(type, name, ...) "cl" #name,
#define ENQUEUE(name, ...) "clEnqueue" #name,
#define MAKES(name, ...) "cl" #name,
#include "profiler/record/calls/extension.def"
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(names[i], name) == 0)
            return names[i];
    return NULL;
}

static bool is_loaded(const void *id)
{
    struct os_library library;
    return os_library_at(id, &library) && library.id == id;
}

static struct place *place_of(const struct deferred *wanted)
{
    for (struct place *p = places; p < places + OS_STUBS && p->library; p++)
        if (p->library == wanted->library && p->name == wanted->name &&
            p->deferred.choose == wanted->choose)
            return p;
    return NULL;
}

static struct place *take_place(const void *library)
{
    static _Atomic size_t turn;
    for (size_t i = 0; i < OS_STUBS; i++) {
        struct place *p = &places[turn++ % OS_STUBS];
        const void *owner = p->library;
        if (owner && is_loaded(owner))
            continue;
        p->name = NULL;
        if (atomic_compare_exchange_strong(&p->library, &owner, library))
            return p;
    }
    return NULL;
}

static void *choose(size_t index)
{
    int saved = errno;
    void *function = places[index].deferred.choose(&places[index].deferred);
    errno = saved;
    return function;
}

void *deferred_function(struct deferred deferred)
{
    if (!(deferred.name = known(deferred.name)))
        return NULL;
    struct place *place = place_of(&deferred);
    if (place && !deferred.afresh && place->deferred.foreseen == deferred.foreseen)
        return place->function;
    if (!place && !(place = take_place(deferred.library)))
        return NULL;
    place->deferred = deferred;
    place->function = os_stub((size_t)(place - places), choose);
    place->name = deferred.name;
    return place->function;
}
