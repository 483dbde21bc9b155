/* What identifies a program in every run: the hashes of its code, its headers and its options. */
#ifndef FORMAT_PROGRAM_ID_H
#define FORMAT_PROGRAM_ID_H

#include "base/hash.h"

static inline uint64_t with_headers(uint64_t hash, uint64_t headers_hash)
{
    return headers_hash ? hash_bytes(&headers_hash, sizeof headers_hash, hash) : hash;
}

/* No headers and no options have the hash 0. An id is never 0. */
static inline uint64_t program_id_of(uint64_t code_hash, uint64_t headers_hash,
                                     uint64_t options_hash)
{
    uint64_t id =
        hash_bytes(&options_hash, sizeof options_hash, with_headers(code_hash, headers_hash));
    return id + !id;
}

#endif
