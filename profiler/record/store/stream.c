/* Takes a stream from chunk to chunk, and encodes records of any length. */
#include "profiler/record/store/stream.h"

#include "base/os/thread.h"
#include "profiler/record/store/file.h"

enum { SMALL_CHUNK = 32 << 10 };

static void drop_chunk(struct stream *stream)
{
    if (stream->chunk)
        file_drop_chunk(stream->chunk);
    stream->chunk = NULL;
    stream->pool = NULL;
    stream->room = 0;
}

void stream_restart(struct stream *stream, uint32_t id, unsigned generation)
{
    drop_chunk(stream);
    *stream = (struct stream){.id = id, .generation = generation};
}

void stream_next_chunk(struct stream *stream, size_t room)
{
    drop_chunk(stream);
    /* A short stream takes little room, and a long one has few chunks and a small unused end. */
    uint64_t wish = stream->written < SMALL_CHUNK       ? stream->written + stream->written / 2
                    : stream->written < 8 * SMALL_CHUNK ? SMALL_CHUNK
                                                        : stream->written / 8;
    stream->chunk = file_add_chunk(stream->generation, stream->id, room, wish, &stream->pool);
    stream->dry = !stream->chunk;
    if (stream->chunk) {
        stream->next = (uint8_t *)(stream->chunk + 1);
        stream->room = stream->chunk->size - sizeof *stream->chunk;
        stream->written += stream->room;
    }
}

void stream_wake_writer(const struct stream *stream)
{
    struct pool *pool = stream->pool;
    if (pool && atomic_load_explicit(&pool->dozing, memory_order_relaxed) &&
        atomic_exchange(&pool->dozing, false))
        os_ring(&pool->bell);
}

/* The payload lies two bytes in, which is right for all but the rare long record. */
static void publish(struct stream *stream, enum record_tag tag, const uint8_t *end)
{
    uint8_t *record = stream->next, *payload = record + 2;
    size_t length = (size_t)(end - payload);
    record[0] = (uint8_t)tag;
    record[1] = (uint8_t)length;
    if (length >= 128) {
        payload = memmove(record + 3, payload, length);
        record[1] |= 128;
        record[2] = (uint8_t)(length >> 7);
    }
    stream_publish(stream, payload + length);
    stream_wake_writer(stream);
}

void stream_write(struct stream *stream, enum record_tag tag, const uint64_t *fields, size_t count)
{
    if (!stream->chunk)
        return;
    while (count && !fields[count - 1])
        count--;
    uint8_t *at = stream->next + 2;
    for (size_t i = 0; i < count; i++)
        at = put_number(at, fields[i]);
    publish(stream, tag, at);
}

void stream_write_string(struct stream *stream, uint32_t id, const char *text, size_t length)
{
    if (stream->chunk)
        publish(stream, RECORD_STRING, mempcpy(put_number(stream->next + 2, id), text, length));
}
