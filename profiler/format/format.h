/* The stored form of one process's recording, as docs/format.md describes it. */
#ifndef FORMAT_FORMAT_H
#define FORMAT_FORMAT_H

#include "profiler/format/records.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are stored as they lie");

#define FORMAT_MAGIC "oclaprec"
#define FORMAT_SUFFIX ".events"

enum {
    FORMAT_VERSION = 2,
    CHUNK_MAGIC = 0x6b6e6863, /* "chnk" */
    CHUNK_ALIGNMENT = 64,
    CHUNK_MAX = 256 << 10,
    NAME_MAX_BYTES = 4096,
    FIELDS_MAX = 512,
};

struct file_header {
    char magic[8];
    uint32_t version, header_size;
    uint64_t start_ns, start_unix_ns; /* one moment, on the host clock and on the wall clock */
    uint32_t repeat;
    uint32_t check;      /* of the fields above */
    uint64_t length;     /* of the file, when its last chunk was added */
    uint32_t stop_error; /* why recording stopped early: an errno value or STOP_SIZE_CAP */
    uint32_t reserved[3];
};

enum { STOP_SIZE_CAP = 1 << 16 };

/* Each stream from STREAM_THREADS up to STREAM_MEMORY belongs to one thread at a time. */
enum {
    STREAM_DICTIONARY,
    STREAM_OUTCOMES,
    STREAM_THREADS,
    STREAM_MEMORY = 1 << 30,
    STREAM_HEADERS
};

/* A piece of a stream. It can be read without the stream's other chunks. */
struct chunk_header {
    uint32_t magic, size; /* the size includes this header */
    uint64_t opened_ns;
    uint32_t stream;
    uint32_t check;  /* of the fields above */
    uint64_t filled; /* bytes of records, and above them their checksum, continued from `check` */
};

/* FNV-1a, which can go on record by record. */
#define CHECKSUM_START 2166136261u
static inline uint32_t checksum(uint32_t sum, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ ((const uint8_t *)bytes)[i]) * 16777619u;
    return sum;
}

/* Times take two or three bytes by chance, so no branch tells those apart. */
static inline uint8_t *put_number(uint8_t *at, uint64_t number)
{
    if (number - (1 << 7) < (1 << 21) - (1 << 7)) {
        uint32_t low = (uint32_t)number, third = low >= 1 << 14;
        uint32_t bytes = (low & 0x7f) | 0x80 | (low << 1 & 0x7f00) | third << 15 | low >> 14 << 16;
        memcpy(at, &bytes, sizeof bytes);
        return at + 2 + third;
    }
    for (; number >= 128; number >>= 7)
        *at++ = (uint8_t)(number | 128);
    *at++ = (uint8_t)number;
    return at;
}

/* Differences are stored so that small ones of either sign are small numbers. */
static inline uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t stored)
{
    return stored >> 1 ^ -(stored & 1);
}

/*
 * Commands of about one size are sampled and estimated together. This keeps three significant bits,
 * so that sizes which follow the data do not make every launch rare.
 */
static inline uint64_t rough_size(const uint64_t global[3], uint64_t bytes)
{
    uint64_t size = global[0] * global[1] * global[2] + bytes;
    int dropped = 61 - __builtin_clzll(size | 4);
    return size >> dropped << dropped;
}

#endif
