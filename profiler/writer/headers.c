/*
 * Tells the program whether a build's headers are those of an earlier one. It gets a number and no
 * digest, and nothing once it has changed its user or its root.
 */
#include "base/hash.h"
#include "base/map.h"
#include "base/os/process.h"
#include "base/source.h"
#include "profiler/writer/writer.h"

#include <string.h>
#include <unistd.h>

struct header_answer look_at_headers(struct header_question question, uint32_t pid)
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
    if (!number) {
        number = map_get(&counts, asked) + 1;
        if (!map_put(&counts, asked, number) || !map_put(&versions, found, number))
            return (struct header_answer){0};
    }
    return (struct header_answer){(uint32_t)number - 1, reading.certain_if_absent && left};
}
