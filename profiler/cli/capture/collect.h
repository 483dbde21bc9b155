/* Gives the captures of a run their names, and says what there is and what is missing. */
#ifndef CLI_CAPTURE_COLLECT_H
#define CLI_CAPTURE_COLLECT_H

#include "profiler/cli/probed.h"

struct collecting {
    const char *staging, *output;
    const char *kernels; /* the probe's setting */
    bool quiet;
    char **environment; /* as it was before it led into the probe */
};

/* Returns how many captures it moved into the output. */
size_t captures_collect(const struct collecting *how);

#endif
