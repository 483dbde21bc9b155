/* What a program was built from. */
#ifndef PROBE_CORE_PROGRAM_H
#define PROBE_CORE_PROGRAM_H

#include "profiler/probe/core/object.h"

/* A NUL follows the bytes. `bytes` is NULL where there are none. */
struct blob {
    const char *bytes;
    size_t size;
};

struct header {
    char *path; /* NULL for one that was given to clCompileProgram */
    char *name; /* as it was first included */
    struct blob text;
};

/* An #include directive. Both are indices of headers; `from` is -1 for the source itself. */
struct include {
    char *name;
    int from, header;
};

struct specialization {
    cl_uint id;
    struct blob value;
};

struct device_binary {
    cl_device_id device;
    struct blob binary;
};

/* One build. It never changes and is never freed; equal builds share one. */
struct code {
    uint64_t hash; /* of the source or IL, options, includes and linked units; else of the binary */
    struct blob source, il;
    struct device_binary *binaries; /* where there is neither */
    size_t binary_count;
    bool built_in;
    bool prints, has_globals; /* as far as its text tells */
    char *options;            /* as given; never NULL */
    struct header *headers;
    struct include *includes;
    size_t header_count, include_count;
    uint64_t headers_hash; /* as a recording has it; only snapshots need it */
    char *unresolved;      /* an #include whose name only the compiler can work out, or NULL */
    struct specialization *specializations;
    size_t specialization_count;
    const struct code **units; /* of clLinkProgram, whose options `options` then are */
    size_t unit_count;
};

struct program {
    struct object object;
    struct code given;       /* before any build */
    const struct code *made; /* the build that a binary came from, where this process saw it */
    const struct code *code; /* NULL until it is built */
    cl_uint kept;            /* our references, one for each kernel, which the program never sees */
    cl_program spare;        /* the mode's, which is released with the last user of this */
    cl_program described;    /* a copy that tells the parameters, likewise */
};

extern const struct object_kind program_kind;

/* Mixes in the build options that drivers take from the environment, if there are any. */
uint64_t hash_added_options(uint64_t hash);

/* Lasts for ever; equal bytes are stored once. */
struct blob blob_keep(const void *bytes, size_t size);

/* Reads the headers that `code->source` includes, from `embedded` or else from files. */
void code_find_includes(struct code *code, const struct header *embedded, size_t embedded_count);

void code_find_effects(struct code *code);

/* The source after `macros`, built with one more option if it builds. NULL without a source. */
cl_program code_build_copy(const struct code *code, const char *macros, const char *option,
                           cl_context context, cl_device_id device);

/* Tells whether a source, a header or a binary of the build contains `word`. */
bool code_mentions(const struct code *code, const char *word);

#endif
