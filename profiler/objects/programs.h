/* What each program was made from, and how it was last built. */
#ifndef OBJECTS_PROGRAMS_H
#define OBJECTS_PROGRAMS_H

#include "profiler/format/ops.h"
#include "profiler/objects/handles.h"

struct program {
    enum trace_program_form form; /* FORM_UNKNOWN where its making was not seen */
    uint32_t context;             /* the caller's own number */
    uint64_t source_hash;         /* of the text alone, or 0 */
    uint64_t code_hash;           /* of all that it is made from, except files */
    uint64_t options_hash;
    uint32_t headers; /* the caller's own number for the files that it includes, or 0 */
    bool may_include; /* its text has a word that could bring in a file */
    bool uncertain;   /* files that the hashes do not cover may have had a part in its build */
};

/* These take the lock. */
struct program programs_get(const void *handle);
bool programs_set(const void *handle, const struct program *program);

void programs_forget_in_child(void);

#endif
