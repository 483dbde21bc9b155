/* OpenCL C sources, and all that they might include. */
#ifndef BASE_SOURCE_H
#define BASE_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A file's bytes with a zero after them, to be freed, or NULL with errno set. */
char *read_file(const char *path, size_t *bytes);

struct digest {
    uint64_t words[2];
};

void digest_add(struct digest *digest, const void *bytes, size_t size);
void digest_add_text(struct digest *digest, const char *text);

/* What a source and all that it might include show, without a compiler. */
struct reading {
    struct digest includes;
    uint64_t contents; /* of the files that were found, wherever they lie; 0 if none was */
    bool certain; /* nothing else, such as the time or a computed #include, can change the build */
    bool certain_if_absent; /* the same, if what was not found is on no path of the driver's own */
    /* A bit for each dimension in which it may ask for more than a work-item's own ids. */
    unsigned asks_ids;   /* the group's id, or the global offset */
    unsigned asks_sizes; /* the global size, or the number of groups */
};

struct reading read_source(const char *source, const char *flags);

#endif
