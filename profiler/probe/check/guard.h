/*
 * Guard zones and poison. Each buffer is made larger on both sides, and the program gets a
 * sub-buffer of the size that it asked for, which answers questions as a buffer would. Where the
 * driver's sub-buffers cannot stand in for buffers, it gets the poison alone.
 */
#ifndef PROBE_CHECK_GUARD_H
#define PROBE_CHECK_GUARD_H

#include "profiler/probe/check/command.h"

#define HOST_POINTER (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

struct guarded {
    struct object object;
    struct guarded *whole; /* for a sub-buffer or an image over it, with no zones of its own */
    size_t offset, size;
    cl_mem handle, outer;
    char *base; /* for SVM, in place of those */
    cl_mem_flags flags;
    uint32_t word; /* in the zones */
    bool poisoned;

    /* The last launch that could have written since the zones were read; could `others`? */
    struct command *suspect;
    const struct place *place;
    int argument;
    bool others;
    struct side *side;
    struct guarded *next, **link; /* among those that have a suspect */
};

static inline bool has_zones(const struct guarded *guarded)
{
    return guarded && (guarded->outer || guarded->base);
}

/* The record of an allocation, or NULL. Keep the lock, or hold the record. */
struct guarded *guard_of(const struct memory *memory);

struct guarded *guard_find(const void *handle);

/* Records a sub-buffer or an image, which keeps `whole` alive. */
void guard_add_part(struct guarded *whole, cl_mem handle, cl_buffer_region region);

/* Lets go of the parents of sub-buffers that the driver has destroyed. */
void guard_release_parents(void);

/* NULL where the driver does not tell. */
cl_device_id first_device(cl_context context);

/* For the mode's `beneath`. */
void guard_stand_ins(cl_icd_dispatch *stand_ins);
void redirect_stand_ins(cl_icd_dispatch *stand_ins);
void view_stand_ins(cl_icd_dispatch *stand_ins);

/* ---- zones.c ---- */

/* Notes that a launch can write to its argument's allocation. */
void zones_suspect(struct command *launch, const struct access *access);

/* Reads the zones if they have a suspect, and reports a change. `snapshot` may be NULL. */
void zones_verify(struct guarded *guarded, const struct snapshot *snapshot);
void zones_verify_regions(const struct snapshot *snapshot, bool after);
void zones_verify_all(void);

/* The program has released it. Its zones are read once its last launch is over. */
void zones_released(struct guarded *guarded);
void zones_verify_released(void);

/* Two zones of `size` bytes, with others between them. */
struct zones {
    const unsigned char *bytes, *expected;
    size_t size, between;
};

/* Reports the changes in the zones around memory of `size` bytes. Tells whether there were any. */
bool zones_report(struct finding finding, struct zones zones, size_t size, const char *doubt);

#endif
