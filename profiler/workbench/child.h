/*
 * Child processes, in which all work with a driver is done: a kernel can crash or hang one. The
 * parent never calls OpenCL, so it can fork at any time, and a child sees all that it had read.
 */
#ifndef WORKBENCH_CHILD_H
#define WORKBENCH_CHILD_H

#include <jansson.h>
#include <signal.h>
#include <stdbool.h>

/* Runs in the child, once for each request, and returns an object or an array. It may call fail. */
typedef json_t *child_job(void *data, const json_t *request);

enum child_end {
    CHILD_FAILED, /* it called fail */
    CHILD_CRASHED,
    CHILD_HUNG,
    CHILD_INTERRUPTED
};

/* Why there is no answer. The child is then gone. */
struct child_loss {
    enum child_end end;
    char step[128];
    char text[8192]; /* the message of fail, or such as "crashed with SIGSEGV while running k" */
};

/* Runs a job once, with no request. The caller owns the answer. NULL, and a `loss`, if none came.
 */
json_t *child_run(child_job *job, void *data, struct child_loss *loss);

/* A child that stays, to answer requests in turn. Several can be at work at once. */
struct child;
struct child *child_start(child_job *job, void *data);
void child_ask(struct child *child, json_t *request); /* takes the request */
json_t *child_answer(struct child *child, struct child_loss *loss);
void child_hurry(struct child *child, double seconds); /* from the asking, for this answer in all */
void child_stop(struct child *child);                  /* also after a loss; NULL is ignored */

/* Once a signal handler has set this, child_answer stops waiting. */
extern volatile sig_atomic_t child_interrupted;

/* ---- In the child ---- */

/* Names what it does next, such as "building k". It is killed if that takes over `seconds`. */
__attribute__((format(printf, 2, 3))) void child_step(double seconds, const char *format, ...);

/* Tells the parent why, and exits. Outside a child it returns. */
void child_give_up(const char *why);

/* The same, for a fault that the driver reported. The parent sees it as a crash. */
__attribute__((format(printf, 1, 2))) _Noreturn void child_crash(const char *format, ...);

/* A JSON string of any bytes, such as a compiler's log. */
json_t *json_text(const char *text);

#endif
