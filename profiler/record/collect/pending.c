/* Nodes go back to the thread that made them. */
#include "profiler/record/collect/pending.h"

#include "profiler/record/abandon.h"

#include <stdlib.h>

enum { NODES_KEPT = 16384, WAITS_KEPT = 64 };

static void narrow(struct pending *pending)
{
    if (pending->wait_room > PENDING_WAITS)
        free(pending->waits);
    pending->waits = pending->few_waits;
    pending->wait_room = PENDING_WAITS;
}

bool pending_widen(struct pending *pending, uint32_t waits)
{
    cl_event *block = calloc(waits, sizeof(cl_event));
    if (!block)
        return false;
    narrow(pending);
    pending->waits = block;
    pending->wait_room = waits;
    return true;
}

struct pending *pending_find(struct nodes *nodes)
{
    struct pending *node = atomic_exchange(&nodes->returned, NULL);
    if (node) {
        nodes->spare = node->link.tqe_next;
    } else if ((node = malloc(sizeof *node))) {
        abandon(node); /* a fork may catch it in another thread's hands */
        node->home = nodes;
        node->wait_room = 0;
        narrow(node);
        nodes->count++;
    }
    return node;
}

void pending_free(struct pending *pending)
{
    struct nodes *home = pending->home;
    bool surplus = atomic_load_explicit(&home->count, memory_order_relaxed) > NODES_KEPT;
    if (surplus || pending->wait_room > WAITS_KEPT)
        narrow(pending);
    if (surplus) {
        home->count--;
        free(pending);
    } else {
        pending_push(&home->returned, pending);
    }
}
