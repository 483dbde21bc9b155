/* Writes build options in a form that every driver reads. */
#include "base/os/descriptor.h"
#include "lib/program.h"

#include <fcntl.h>
#include <unistd.h>

#define SPECIAL " \t\n\r\"'\\"

char *flags_with_folder(const char *folder, const char *flags)
{
    char *escaped = calloc(2 * strlen(folder) + 1, 1), *to = escaped;
    for (; escaped && *folder; *to++ = *folder++)
        if (strchr(SPECIAL, *folder))
            *to++ = '\\';
    char *all = escaped ? format_text("-I %s %s", escaped, flags) : NULL;
    free(escaped);
    return all;
}

/* Drivers split flags at spaces and disagree on quotes, so such a folder goes by descriptor. */
static void write_folder(FILE *out, const char *folder, struct map *descriptors)
{
    if (!strpbrk(folder, SPECIAL)) {
        fprintf(out, *folder ? "-I %s" : "%s", folder);
        return;
    }
    int descriptor = os_open_folder(folder);
    if (descriptor >= 0 && map_put(descriptors, descriptor, 1))
        fprintf(out, "-I " OS_DESCRIPTOR_PATH, descriptor);
    else if (descriptor >= 0)
        close(descriptor);
}

char *flags_for_driver(const char *first, const char *flags, struct map *descriptors)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    fputs(first, out);
    for (struct build_flag flag; next_flag(&flags, &flag); free(flag.folder)) {
        fputc(' ', out);
        if (flag.folder)
            write_folder(out, flag.folder, descriptors);
        else
            fwrite(flag.start, 1, flag.length, out);
    }
    if (!fclose(out) && !flags[strspn(flags, " \t\n\r\f\v")])
        return text;
    free(text);
    return NULL;
}

void close_descriptors(struct map *descriptors)
{
    for (size_t i = 0; i < descriptors->capacity; i++)
        if (descriptors->slots[i].value)
            close((int)descriptors->slots[i].key);
    map_free(descriptors);
}
