/*
 * Keeps the shim in a program that is started with an LD_PRELOAD of its own, as by a script that
 * chooses an allocator. This is part of liboclap-dl.so, and runs between vfork and exec: so it
 * links nothing and allocates nothing.
 *
 * What it adds follows two colons, and the new process takes that off again. A script that starts
 * itself anew until the variable is as it wants would otherwise never end.
 */
#include "base/os/next_dlsym.h"
#include "profiler/intercept/shim.h"

#include <spawn.h>
#include <unistd.h>

#define FUNCTIONS(X) X(execv) X(execve) X(execvp) X(execvpe) X(posix_spawn) X(posix_spawnp)

static struct {
#define X(name) __typeof__(&name) name;
    FUNCTIONS(X)
#undef X
} real;

/* This takes the dynamic linker's lock, and so is best done before any fork. */
static void find_real(void)
{
    if (__atomic_load_n(&real.posix_spawnp, __ATOMIC_ACQUIRE))
        return;
#define X(name) __atomic_store_n(&real.name, os_replaced(#name), __ATOMIC_RELEASE);
    FUNCTIONS(X)
#undef X
}

/* What follows `start` in the text, or NULL if that starts otherwise. */
static char *after(char *text, const char *start)
{
    while (*start && *start == *text)
        start++, text++;
    return *start ? NULL : text;
}

static char *value_of(char *const *environment, const char *key)
{
    char *value = NULL;
    while (!value && environment && *environment)
        value = after(*environment++, key);
    return value;
}

static char *append(char *to, const char *text)
{
    while ((*to = *text++))
        to++;
    return to;
}

/* The sizes are 0 where the environment can stay as it is. */
struct addition {
    char *theirs, *ours;
    size_t entries, letters;
};

static struct addition addition_to(char *const *environment)
{
    struct addition add = {value_of(environment, OS_PRELOAD "="),
                           value_of(environment, SHIM_SPARE_VARIABLE "="), 0, 0};
    find_real();
    if (!add.theirs || !add.ours)
        return add;
    size_t letters = sizeof OS_PRELOAD "=::";
    for (char *at = add.theirs; *at; at++, letters++)
        if (after(at, DL_FILE))
            return add;
    for (char *at = add.ours; *at; at++)
        letters++;
    add.letters = letters;
    while (environment[add.entries])
        add.entries++;
    return add;
}

static char *const *with(const struct addition *add, char *const *old, char **list, char *text)
{
    if (!add->entries)
        return old;
    append(append(append(append(text, OS_PRELOAD "="), add->theirs), "::"), add->ours);
    for (size_t i = 0; i <= add->entries; i++)
        list[i] = old[i] && after(old[i], OS_PRELOAD "=") ? text : old[i];
    return list;
}

/* Declares `kept`, which is this environment with the shim in it. */
#define KEEP_THE_SHIM(environment)                      \
    struct addition add = addition_to(environment);     \
    char *list[add.entries + 1], text[add.letters + 1]; \
    char *const *kept = with(&add, environment, list, text)

__attribute__((constructor)) static void start(void)
{
    char *at = value_of(environ, OS_PRELOAD "="), *rest;
    const char *ours = value_of(environ, SHIM_SPARE_VARIABLE "=");
    for (; ours && at && *at; at++)
        if ((rest = after(at, "::")) && same_text(rest, ours))
            *at = '\0';
    find_real();
}

OCLAP_API int execve(const char *path, char *const arguments[], char *const environment[])
{
    KEEP_THE_SHIM(environment);
    return real.execve(path, arguments, kept);
}

OCLAP_API int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    KEEP_THE_SHIM(environment);
    return real.execvpe(name, arguments, kept);
}

OCLAP_API int execv(const char *path, char *const arguments[])
{
    KEEP_THE_SHIM(environ);
    return add.entries ? real.execve(path, arguments, kept) : real.execv(path, arguments);
}

OCLAP_API int execvp(const char *name, char *const arguments[])
{
    KEEP_THE_SHIM(environ);
    return add.entries ? real.execvpe(name, arguments, kept) : real.execvp(name, arguments);
}

#define SPAWN(function)                                                                        \
    OCLAP_API int function(pid_t *restrict pid, const char *restrict name,                     \
                           const posix_spawn_file_actions_t *restrict actions,                 \
                           const posix_spawnattr_t *restrict attributes,                       \
                           char *const arguments[restrict], char *const environment[restrict]) \
    {                                                                                          \
        KEEP_THE_SHIM(environment);                                                            \
        return real.function(pid, name, actions, attributes, arguments, kept);                 \
    }
SPAWN(posix_spawn)
SPAWN(posix_spawnp)
