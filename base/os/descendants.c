#include "base/os/descendants.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEEPEST = 64 };

/* Each thread lists the children that it has started. */
static void walk(int pid, int depth, void (*visit)(int, void *), void *context)
{
    char path[64], *word = NULL;
    size_t room = 0;
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *threads = depth < DEEPEST ? opendir(path) : NULL;
    for (const struct dirent *entry; threads && (entry = readdir(threads));) {
        snprintf(path, sizeof path, "/proc/%d/task/%.12s/children", pid, entry->d_name);
        FILE *children = fopen(path, "re");
        while (children && getdelim(&word, &room, ' ', children) > 0) {
            int child = (int)strtol(word, NULL, 10);
            visit(child, context);
            walk(child, depth + 1, visit, context);
        }
        if (children)
            fclose(children);
    }
    if (threads)
        closedir(threads);
    free(word);
}

void os_each_descendant(void (*visit)(int pid, void *context), void *context)
{
    walk(getpid(), 0, visit, context);
}

static bool has_entry(int pid, const char *name, char end, const char *start,
                      const char *const *texts)
{
    char path[64], *entry = NULL;
    size_t room = 0;
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && getdelim(&entry, &room, end, file) > 0)
        for (const char *const *text = texts; *text && !found; text++)
            found = strncmp(entry, start, strlen(start)) == 0 && strstr(entry, *text);
    if (file)
        fclose(file);
    free(entry);
    return found;
}

bool os_process_started_with(int pid, const char *start, const char *text)
{
    return has_entry(pid, "environ", '\0', start, (const char *[]){text, NULL});
}

bool os_process_maps(int pid, const char *const *texts)
{
    return has_entry(pid, "maps", '\n', "", texts);
}
