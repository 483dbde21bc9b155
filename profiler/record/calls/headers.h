/* The files that a build includes, which may have changed since the same source was last built. */
#ifndef RECORD_CALLS_HEADERS_H
#define RECORD_CALLS_HEADERS_H

#include "profiler/format/pool.h"
#include "profiler/record/opencl.h"

/* The headers that clCompileProgram was given as programs. */
struct embedded_headers {
    cl_uint count;
    const cl_program *programs;
    const char **names;
};

/* Before a build from source. It waits for the writer only if a file may be included. */
struct header_answer headers_of(cl_program handle, const char *options,
                                struct embedded_headers embedded);

#endif
