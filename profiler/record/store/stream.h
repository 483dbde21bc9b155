/* Appending records to a stream of chunks. A stream has one writer at a time. */
#ifndef RECORD_STREAM_H
#define RECORD_STREAM_H

#include "profiler/format/format.h"

#include <stdbool.h>
#include <string.h>

struct stream {
    struct chunk_header *chunk;
    struct pool *pool; /* the chunk's, or NULL */
    uint8_t *next;     /* where the next record goes */
    size_t room;
    uint64_t written;
    uint32_t id;
    unsigned generation;
    bool dry; /* the file has no more chunks to give */
};

/* The most that a record takes. */
#define RECORD_BYTES(fields) (3 + 10 * (size_t)(fields))

/* Empties the stream and ties it to a recording. */
void stream_restart(struct stream *stream, uint32_t id, unsigned generation);

/* Moves on to a new chunk with at least `room` bytes. If there is none, writes do nothing. */
void stream_next_chunk(struct stream *stream, size_t room);

/* Makes room, and tells whether that took a new chunk, in which differences start afresh. */
static inline bool stream_reserve(struct stream *stream, size_t room)
{
    if (stream->room >= room || stream->dry)
        return false;
    stream_next_chunk(stream, room);
    return true;
}

/* For when records follow a silence, in which the writer may have come to make few rounds. */
void stream_wake_writer(const struct stream *stream);

/* These write into room that was reserved, and wake the writer. */
void stream_write(struct stream *stream, enum record_tag tag, const uint64_t *fields, size_t count);
void stream_write_string(struct stream *stream, uint32_t id, const char *text, size_t length);

/* One store, so that the writer never sees half of a record. The checksum is the writer's work. */
static inline void stream_publish(struct stream *stream, uint8_t *end)
{
    struct chunk_header *chunk = stream->chunk;
    stream->room -= (size_t)(end - stream->next);
    stream->next = end;
    __atomic_store_n(&chunk->filled, (uint64_t)(end - (uint8_t *)(chunk + 1)), __ATOMIC_RELEASE);
}

/* stream_write unrolled, for the records of every command. It takes at most 12 fields. */
static inline __attribute__((always_inline)) void
stream_write_short(struct stream *stream, enum record_tag tag, const uint64_t *fields, size_t count)
{
    if (!stream->chunk)
        return;
    uint8_t *record = stream->next, *at = record + 2, *end = at;
#pragma GCC unroll 12
    for (size_t i = 0; i < count; i++) {
        if (fields[i] < 128)
            *at++ = (uint8_t)fields[i];
        else
            at = put_number(at, fields[i]);
        end = fields[i] ? at : end;
    }
    record[0] = (uint8_t)tag;
    record[1] = (uint8_t)(end - record - 2);
    stream_publish(stream, end);
}

#endif
