/* What building a program needs: its text, what that includes, and the cache. */
#ifndef LIB_PROGRAM_H
#define LIB_PROGRAM_H

#include "base/flags.h"
#include "base/source.h"
#include "lib/internal.h"

#define ARGUMENT_INFO "-cl-kernel-arg-info"

/*
 * Sets `text` to the string that a clGet...Info function answers, to be freed, or to NULL. Its
 * value is an OpenCL status.
 */
#define QUERY_TEXT(text, function, ...)                                                      \
    ({                                                                                       \
        size_t bytes_ = 0;                                                                   \
        cl_int status_ = (function)(__VA_ARGS__, 0, NULL, &bytes_);                          \
        (text) = status_ ? NULL : calloc(bytes_ + 1, 1);                                     \
        if (!status_ && !(text))                                                             \
            status_ = CL_OUT_OF_HOST_MEMORY;                                                 \
        if (!status_ && bytes_ && (status_ = (function)(__VA_ARGS__, bytes_, text, NULL))) { \
            free(text);                                                                      \
            (text) = NULL;                                                                   \
        }                                                                                    \
        status_;                                                                             \
    })

/* ---- driver_flags.c ---- */

/* These two return a text to be freed, or NULL. */
char *flags_with_folder(const char *folder, const char *flags);

/* `first` and the flags, in a form that every driver reads while the descriptors are open. */
char *flags_for_driver(const char *first, const char *flags, struct map *descriptors);
void close_descriptors(struct map *descriptors);

/* ---- origin.c ---- */

/* How a program was built from source. The program and the signatures of its kernels share it. */
struct origin {
    _Atomic size_t references;
    char *source, *flags;
    char *declarations; /* see declarations.c; or NULL */
    struct reading reading;
};

struct origin *origin_new(const char *source, const char *flags, const struct reading *reading);

/* To be released. NULL for a program that has no source. */
struct origin *origin_of(oclap_context *ctx, cl_program program);

void origin_release(struct origin *origin);
void foreign_origins_free(oclap_context *ctx);

/* ---- cache.c ---- */

/* What the cache keeps of a build. All of it is to be freed. */
struct cached {
    void *binary;
    size_t bytes;
    char *declarations, *log;
};

/* Whether one binary serves all the devices. */
bool of_one_kind(const oclap_context *ctx);

/* Sets ctx->cache. */
int cache_decide(oclap_context *ctx, oclap_cache wish);

/* Adds all that a build depends on beyond its includes. */
void cache_key(const oclap_context *ctx, struct digest *key, const char *source, const char *flags);

bool cache_load(const struct digest *key, struct cached *entry);
void cache_store(const struct digest *key, const struct cached *entry);

#endif
