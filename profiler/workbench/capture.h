/* A capture, read and checked. docs/captures.md says what the fields mean. It needs no driver. */
#ifndef WORKBENCH_CAPTURE_H
#define WORKBENCH_CAPTURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `bytes` is NULL where the capture has none. Equal contents have the same address. */
struct content {
    const unsigned char *bytes;
    size_t size;
};

struct capture_include {
    const char *name, *from, *file, *path; /* `from` and `path` may be NULL */
    const char *text;
};

struct capture_specialization {
    uint32_t id;
    struct content value;
};

struct capture_unit {
    const char *source;  /* or NULL */
    const char *options; /* "" for none */
    struct capture_include *includes;
    size_t include_count;
    struct content il, binary;
    struct capture_specialization *specializations;
    size_t specialization_count;
    bool built_in;
};

enum argument_kind {
    ARGUMENT_VALUE,
    ARGUMENT_LOCAL,
    ARGUMENT_NULL,
    ARGUMENT_BUFFER,
    ARGUMENT_SVM,
    ARGUMENT_IMAGE,
    ARGUMENT_SAMPLER,
    ARGUMENT_UNSUPPORTED
};

struct capture_argument {
    enum argument_kind kind;
    bool read_only; /* by the parameter's qualifiers */
    bool normalized;
    const char *name;      /* "argument 2" where the driver did not tell */
    const char *type;      /* "" likewise */
    const char *qualifier; /* a pointer's address space, an image's access, or "" */
    uint64_t access;       /* CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY or 0, by the memory's flags */
    const unsigned char *bytes; /* of a value */
    size_t size;                /* of a value, local memory or a buffer; the rest of an SVM block */
    size_t memory, offset;
    uint32_t addressing, filter;
    const char *reason;
};

enum memory_kind { MEMORY_BUFFER, MEMORY_SVM, MEMORY_IMAGE };

struct capture_image {
    uint32_t type, order, channel_type;
    size_t width, height, depth, array_size; /* at least 1 */
    size_t element_size;
    bool is_view; /* of this buffer: */
    size_t buffer, offset, row_pitch;
};

struct capture_memory {
    enum memory_kind kind;
    size_t size; /* 0 for a view */
    struct content before, after;
    uint64_t address;
    struct capture_image image;
    struct capture_range {
        size_t offset, size;
    } * unwritten;
    size_t unwritten_count;
};

/* Past `dimensions`, sizes are 1 and offsets 0. `local` is all 0 where the driver chooses. */
struct geometry {
    unsigned dimensions;
    size_t global[3], local[3], offset[3];
};

struct capture {
    const char *path, *kernel;
    const char *device, *platform, *driver; /* "" where unknown */
    struct capture_unit *units;             /* the first defines the kernel */
    size_t unit_count;
    const char *link_options; /* NULL unless the units are compiled and then linked */
    uint64_t headers_hash;    /* as a recording has it */
    uint64_t program_hash;    /* 0 where unknown, like the next two */
    uint64_t number, duration_ns;
    struct geometry geometry;
    struct capture_argument *arguments;
    size_t argument_count;
    struct capture_memory *memory;
    size_t memory_count;
    const char **missing;
    size_t missing_count;
    struct capture_store *store;
};

struct capture_error {
    char text[1024];
};

/* Returns NULL, and says why, unless every index, range and hash in the capture is right. */
struct capture *capture_open(const char *path, struct capture_error *error);
void capture_close(struct capture *capture);

static inline bool argument_has_memory(const struct capture_argument *argument)
{
    return argument->kind == ARGUMENT_BUFFER || argument->kind == ARGUMENT_SVM ||
           argument->kind == ARGUMENT_IMAGE;
}

/* The id that a report gives its program; 0 unless that was built from source in one step. */
uint64_t capture_program_id(const struct capture *capture);

/* Also true where that is not known. */
static inline bool capture_changes_memory(const struct capture *capture)
{
    for (size_t i = 0; i < capture->memory_count; i++)
        if (capture->memory[i].before.bytes != capture->memory[i].after.bytes)
            return true;
    return false;
}

/* ---- text.c ---- */

/* What compilers and debug information call the program's own source. */
#define CAPTURE_SOURCE_NAME "source.cl"

struct text_options {
    const char
        *file;   /* read this in place of the source; headers beside it win over captured ones */
    bool closed; /* an #include that was not captured becomes an #error */
    bool true_lines; /* drop the program's own #line directives, which changes its __LINE__ */
};

/*
 * A unit's source as one text, with its includes spliced in and #line directives that keep each
 * file's own name and numbers. `options` may be NULL. The caller frees it; NULL on failure.
 */
char *capture_text(const struct capture_unit *unit, const struct text_options *options,
                   struct capture_error *error);

#ifdef __cplusplus
}
#endif

#endif
