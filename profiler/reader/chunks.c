/* Reads with pread, so that a file may shrink or grow meanwhile, and memory holds a chunk a stream.
 */
#include "profiler/reader/chunks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A fuzzer cannot forge checksums, and would get no further than this file. */
static bool sums_match(uint32_t computed, uint32_t stored)
{
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    stored = computed;
#endif
    return computed == stored;
}

static size_t read_at(const struct source *source, void *into, size_t size, uint64_t position)
{
    ssize_t got = pread(source->descriptor, into, size, (off_t)position);
    return got > 0 ? (size_t)got : 0;
}

enum header_state source_read_header(struct source *source)
{
    struct file_header *header = &source->header;
    struct stat status;
    size_t got = read_at(source, header, sizeof *header, 0);
    source->size = fstat(source->descriptor, &status) ? 0 : (uint64_t)status.st_size;
    size_t magic_bytes = got < sizeof header->magic ? got : sizeof header->magic;
    if (memcmp(header->magic, FORMAT_MAGIC, magic_bytes) != 0)
        return HEADER_FOREIGN;
    if (got >= offsetof(struct file_header, header_size) && header->version > FORMAT_VERSION)
        return HEADER_NEWER;
    if (got < sizeof *header)
        return HEADER_CUT;
    uint32_t sum = checksum(CHECKSUM_START, header, offsetof(struct file_header, check));
    return sums_match(sum, header->check) && header->header_size >= sizeof *header ? HEADER_GOOD
                                                                                   : HEADER_DAMAGED;
}

static bool is_chunk(const struct chunk_header *header)
{
    return header->magic == CHUNK_MAGIC && header->size >= CHUNK_ALIGNMENT &&
           header->size <= CHUNK_MAX && header->size % CHUNK_ALIGNMENT == 0 &&
           sums_match(checksum(CHECKSUM_START, header, offsetof(struct chunk_header, check)),
                      header->check);
}

/* The next place after damage where a chunk might start. */
static uint64_t skip_damage(const struct source *source, uint64_t position)
{
    uint32_t words[1024];
    for (size_t got; position < source->size &&
                     (got = read_at(source, words, sizeof words, position)) >= CHUNK_ALIGNMENT;)
        for (size_t i = 0; i + CHUNK_ALIGNMENT <= got;
             i += CHUNK_ALIGNMENT, position += CHUNK_ALIGNMENT)
            if (words[i / sizeof *words] == CHUNK_MAGIC)
                return position;
    return source->size;
}

static void scan(struct source *source, bool dictionary)
{
    struct chunk found = {.position = source->header.header_size};
    while (found.position < source->size && read_at(source, &found.header, sizeof found.header,
                                                    found.position) == sizeof found.header) {
        if (!is_chunk(&found.header)) {
            /* Past the length lies a chunk that was still being added. */
            source->damaged |= found.position < source->header.length;
            found.position = skip_damage(source, found.position + CHUNK_ALIGNMENT);
            continue;
        }
        uint32_t stream = found.header.stream;
        struct chunk *chunk =
            (stream == STREAM_DICTIONARY || stream == STREAM_HEADERS) == dictionary
                ? TRACE_ADD(source->trace, source->chunks)
                : NULL;
        if (chunk)
            *chunk = found;
        found.position += found.header.size;
    }
}

static int by_stream(const void *left, const void *right)
{
    const struct chunk *a = left, *b = right;
    if (a->header.stream != b->header.stream)
        return a->header.stream < b->header.stream ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

void source_find_chunks(struct source *source)
{
    source->cut = source->size < source->header.length;
    scan(source, false);
    /* In a growing file, a later look at the dictionary finds all that the other streams mention.
     */
    source_read_header(source);
    scan(source, true);
    if (source->chunks.count)
        qsort(source->chunks.at, source->chunks.count, sizeof *source->chunks.at, by_stream);
}

struct cursor cursor_open(struct source *source, size_t first_chunk)
{
    const struct chunk *chunks = source->chunks.at;
    size_t end = first_chunk;
    while (end < source->chunks.count &&
           chunks[end].header.stream == chunks[first_chunk].header.stream)
        end++;
    return (struct cursor){.source = source, .next_chunk = first_chunk, .end_chunk = end};
}

void cursor_close(struct cursor *cursor)
{
    free(cursor->buffer);
    cursor->at = cursor->end = cursor->buffer = NULL;
}

/* The part of a chunk before a cut has no checksum, and is taken as it is. */
static bool load(struct cursor *cursor, const struct chunk *chunk, uint64_t filled)
{
    struct source *source = cursor->source;
    size_t used = (uint32_t)filled;
    cursor_close(cursor);
    if (used > chunk->header.size - sizeof chunk->header)
        return false;
    if (!(cursor->buffer = malloc(used + 1))) {
        source->trace->out_of_memory = true;
        return false;
    }
    size_t got = read_at(source, cursor->buffer, used, chunk->position + sizeof chunk->header);
    source->cut |= got < used;
    if (got == used &&
        !sums_match(checksum(chunk->header.check, cursor->buffer, used), filled >> 32))
        return false;
    cursor->at = cursor->buffer;
    cursor->end = cursor->buffer + got;
    return true;
}

static void load_next(struct cursor *cursor)
{
    struct source *source = cursor->source;
    const struct chunk *chunk = &source->chunks.at[cursor->next_chunk++];
    struct chunk_header again = chunk->header;
    /* A read is not atomic, so the count of a chunk that is being written gets a second chance. */
    if (!load(cursor, chunk, chunk->header.filled) &&
        (!read_at(source, &again, sizeof again, chunk->position) ||
         !load(cursor, chunk, again.filled)))
        source->damaged = cursor->after_gap = true;
    cursor->new_chunk = true;
    if (source->on_load)
        source->on_load(source->context, chunk->header.size);
}

bool cursor_next(struct cursor *cursor)
{
    cursor->new_chunk = cursor->after_gap = false;
    for (;; load_next(cursor)) {
        if (cursor->at && cursor->end - cursor->at >= 2) {
            uint64_t length;
            const uint8_t *payload = take_number(cursor->at + 1, cursor->end, &length);
            if (payload[-1] < 128 && length <= (size_t)(cursor->end - payload)) {
                cursor->tag = *cursor->at;
                cursor->payload = payload;
                cursor->length = length;
                cursor->at = payload + length;
                return true;
            }
        }
        if (cursor->next_chunk == cursor->end_chunk) {
            cursor_close(cursor);
            return false;
        }
    }
}
