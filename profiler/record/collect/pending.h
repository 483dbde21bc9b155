/* A command on its way from the enqueue call to its outcome. */
#ifndef RECORD_PENDING_H
#define RECORD_PENDING_H

#include "profiler/record/opencl.h"
#include "profiler/record/store/dictionary.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>

enum { PENDING_WAITS = 4 };

/* We hold a reference to its event. */
struct pending {
    TAILQ_ENTRY(pending) link;
    cl_event event;
    cl_command_queue queue;
    uint64_t enqueued_ns; /* just before the call */
    uint64_t command;     /* its number in its stream */
    uint32_t stream;
    unsigned generation;
    uint8_t op, sampling;
    bool out_of_order; /* its end says nothing of earlier commands */
    bool named;        /* a wait may come with its event */
    uint32_t wait_count, wait_room;

    /* The backlog's. */
    bool ended, settled, lingers;
    uint32_t pins;
    struct lane *lane;
    struct nodes *home;

    uint32_t region;
    struct stratum *stratum; /* NULL unless sampling */
    const struct entry *name;
    uint64_t frame, bytes;

    /* What it waits for. These are only ever compared, since they may be gone. */
    cl_event barrier; /* the latest before it on an out-of-order queue, from the backlog */
    cl_event *waits;  /* `few_waits`, or a block that stays with the node */
    cl_event few_waits[PENDING_WAITS];
};

/* One thread's supply, so that it seldom allocates. */
struct nodes {
    struct pending *_Atomic returned; /* a stack */
    struct pending *spare;            /* the owner's */
    atomic_size_t count;
};

struct pending *pending_find(struct nodes *nodes);

/* NULL when memory runs out. Only `home` and the room for waits are filled in. */
static inline struct pending *pending_new(struct nodes *nodes)
{
    struct pending *node = nodes->spare;
    if (!node)
        return pending_find(nodes);
    nodes->spare = node->link.tqe_next;
    return node;
}

/* Makes room for a longer wait list. False when memory runs out. */
bool pending_widen(struct pending *pending, uint32_t waits);

/* Any thread may call this. */
void pending_free(struct pending *pending);

/* Pushes onto a stack that is only ever emptied whole, and so needs no lock. */
static inline void pending_push(struct pending *_Atomic *stack, struct pending *pending)
{
    struct pending *top = atomic_load_explicit(stack, memory_order_relaxed);
    do
        pending->link.tqe_next = top;
    while (!atomic_compare_exchange_weak(stack, &top, pending));
}

#endif
