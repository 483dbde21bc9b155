/*
 * Reads a build's headers, and writes their hash to the file. The program gets only a number, which
 * says whether they are those of an earlier build, and nothing once it has changed its user or its
 * root.
 */
#include "base/hash.h"
#include "base/map.h"
#include "base/os/clock.h"
#include "base/os/process.h"
#include "base/source.h"
#include "profiler/writer/writer.h"

#include <string.h>
#include <unistd.h>

/* The next round meets whatever keeps this from being written, and stops for it. */
static bool write_contents(struct file *file, const uint64_t fields[CONTENTS_FIELDS])
{
    struct {
        struct chunk_header header;
        uint8_t record[CHUNK_ALIGNMENT - sizeof(struct chunk_header)];
    } chunk = {.record = {RECORD_CONTENTS}};
    chunk.header =
        (struct chunk_header){CHUNK_MAGIC, sizeof chunk, now_ns(), .stream = STREAM_HEADERS};
    uint8_t *end = chunk.record + 2;
    for (size_t i = 0; i < CONTENTS_FIELDS; i++)
        end = put_number(end, fields[i]);
    size_t size = (size_t)(end - chunk.record);
    chunk.record[1] = (uint8_t)(size - 2);
    chunk.header.check = checksum(CHECKSUM_START, &chunk, offsetof(struct chunk_header, check));
    chunk.header.filled = (uint64_t)checksum(chunk.header.check, chunk.record, size) << 32 | size;
    uint64_t position = file->length;
    uint32_t reason;
    return !file_check(file) &&
           position + sizeof chunk <= space_limit(&file->space, position, &reason) &&
           !file_grow(file, sizeof chunk) && !file_write(file, &chunk, sizeof chunk, position);
}

struct header_answer look_at_headers(struct header_question question, uint32_t pid,
                                     struct file *file)
{
    static struct map counts, versions; /* by question, and by question and content */
    char *end = question.text + sizeof question.text;
    end[-1] = end[-2] = '\0';
    if (!os_enter_folder_of((int)pid))
        return (struct header_answer){0};
    struct reading reading = read_source(strchr(question.text, '\0') + 1, question.text);
    bool left = chdir("/") == 0;

    uint64_t asked = hash_bytes(question.text, sizeof question.text, question.code_hash);
    uint64_t found = hash_bytes(&reading.includes, sizeof reading.includes, asked);
    uint64_t number = map_get(&versions, found);
    bool is_new = !number;
    number = is_new ? map_get(&counts, asked) + 1 : number;
    /* A program keeps its keys when it starts another file, so no two files have the same. */
    uint64_t key = hash_bytes(&asked, sizeof asked, file->header.start_ns) + number;
    if (is_new && (!write_contents(file, (uint64_t[]){key, reading.contents}) ||
                   !map_put(&counts, asked, number) || !map_put(&versions, found, number)))
        return (struct header_answer){0};
    return (struct header_answer){key, (uint32_t)number - 1, reading.certain_if_absent && left};
}
