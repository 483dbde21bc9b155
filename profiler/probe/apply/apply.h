/* The parts of the mode of `oclap run --with`. */
#ifndef PROBE_APPLY_APPLY_H
#define PROBE_APPLY_APPLY_H

#include "profiler/format/tuned.h"
#include "profiler/probe/core/kernel.h"

/* Never NULL: without the command's, it is one that nobody reads. */
extern struct tally *tally;

/* A launch's sizes in all three dimensions. */
struct sizes {
    cl_uint dimensions;
    size_t global[3], local[3], offset[3];
};

/* ---- guard.c ---- */

/* False for a call that is invalid on its face. */
bool sizes_of(const struct launch *launch, struct sizes *sizes);

/* The parts of the guard. The one for arguments gives LAUNCH_TUNED where it holds. */
bool guard_sizes(const struct launches *launches, const struct sizes *sizes);
enum outcome_of_launch guard_arguments(const struct form *form, const struct kernel *kernel);
bool guard_device(const struct form *form, cl_device_id device);

/* Whether the argument is a buffer that certainly shares no byte with any other argument. */
bool is_apart(const struct kernel *kernel, size_t index);

/* Whether a buffer starts at a multiple of RULE_ALIGNMENT. */
bool starts_aligned(const struct memory *memory);

/* ---- build.c ---- */

/* The form's program, from the cache if it is there; NULL if it does not build. */
cl_program form_build(const struct form *form, const char *options, cl_context context,
                      cl_device_id device, struct form_tally *counts);

/* An entry of the cache is a hash of its bytes, then those. Writing cuts `path` to its folder. */
void *entry_read(const char *path, uint64_t seed, size_t *size); /* to free; NULL for a miss */
void entry_write(char *path, uint64_t seed, const void *bytes, size_t size);

/* ---- origin.c ---- */

struct origin {
    uint64_t hash;
    const char *options; /* last for ever */
};

/* The build itself, or for a binary that an earlier run saw being fetched, the one that made it. */
struct origin origin_of(const struct code *code);

cl_int CL_API_CALL origin_clGetProgramInfo(cl_program handle, cl_program_info question, size_t room,
                                           void *answer, size_t *size_out);

/* ---- survey.c: what `oclap tune` asks ---- */

void survey_launch(uint64_t program, const struct launch *launch, const struct sizes *sizes);
void survey_stand_ins(cl_icd_dispatch *stand_ins);

#endif
