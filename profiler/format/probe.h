/*
 * What the probe leaves in its folder for the command that started the program. Private: it
 * changes with any release.
 */
#ifndef FORMAT_PROBE_H
#define FORMAT_PROBE_H

#define PROBE_LOG_SUFFIX ".log" /* after a process's tag; a JSON object on each line */
#define PROBE_POOL                                                                \
    "pool" /* a link to each content of the captures, which are the other folders \
            */

/* What a check counts, so that its summary can say what was and was not looked at. */
#define PROBE_TOTALS(X)                                                                  \
    X(commands)                                                                          \
    X(launches)                                                                          \
    X(kernels)                                                                           \
    X(kernels_undescribed) /* the driver did not tell their parameters */                \
    X(launches_inspected)  /* their memory was compared before and after */              \
    X(launches_repeated)   /* on copies, with other values where they should not read */ \
    X(launches_too_large)                                                                \
    X(buffers_guarded)                                                                   \
    X(buffers_unguarded)                                                                 \
    X(buffers_without_zones) /* but with poison */                                       \
    X(guards_unread)                                                                     \
    X(pairs_judged) /* of commands on the same memory in no fixed order */               \
    X(pairs_unjudged)                                                                    \
    X(uploads_watched)                                                                   \
    X(uploads_unwatched)                                                                 \
    X(extensions_unseen) /* that can order commands */                                   \
    X(processes_ended)   /* through their exit handlers */

enum probe_total {
#define X(name) TOTAL_##name,
    PROBE_TOTALS(X)
#undef X
        TOTAL_COUNT
};

#endif
