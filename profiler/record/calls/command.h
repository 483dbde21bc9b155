/* Recording one command, around the driver's enqueue call. */
#ifndef RECORD_COMMAND_H
#define RECORD_COMMAND_H

#include "profiler/record/calls/audit.h"
#include "profiler/record/calls/queue_facts.h"

struct command {
    uint64_t site[SITE_FIELDS]; /* the caller describes the operation and its sizes here */
    uint64_t *operands;         /* and its memory here */
    size_t operand_count;
    cl_kernel kernel;
    const char *name;               /* NULL for the kernel's or the operation's own */
    const struct entry *name_entry; /* the kernel's, until the command begins */
    struct upload upload;

    struct thread *thread;
    struct site *slot;
    struct queue_facts queue;
    struct choice choice;
    cl_command_queue handle; /* of the queue */
    cl_uint waits;           /* how many events it waits for */
    const cl_event *wait_list;
    cl_event replaced; /* what the driver stores the new event over, if that is in the list */
    cl_event own_event, *event;
};

/* False where this command is not to be recorded. Otherwise `command_end` must follow. */
bool command_open(struct command *command, enum trace_op op);

/*
 * To be called just before the driver. Returns the event argument to give it: the application's, or
 * ours in place of NULL.
 */
cl_event *command_begin(struct command *command, cl_command_queue queue, cl_uint wait_count,
                        const cl_event *waits, cl_event *event);

void command_end(struct command *command, cl_int status);

#endif
