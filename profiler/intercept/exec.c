/*
 * Keeps the shim in a program that is started without LD_PRELOAD, or with one of its own, as by a
 * script that chooses an allocator. This is part of liboclap-dl.so, and runs between vfork and
 * exec: so it links nothing and allocates nothing.
 *
 * The new process takes off again what was added. A script that starts itself anew until the
 * variable is as it wants would otherwise never end. Ours follows theirs after two colons. Where
 * there is none of theirs, the spare variable becomes LD_PRELOAD, with colons to keep its length.
 */
#include "base/os/next_dlsym.h"
#include "profiler/intercept/shim.h"

#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SPARE SHIM_SPARE_VARIABLE "="
#define PADDING ":::::::"
#define RENAMED OS_PRELOAD "=" PADDING
_Static_assert(sizeof SPARE == sizeof RENAMED, "one is written over the other");

#define FUNCTIONS(X) \
    X(execv)         \
    X(execve) X(execvp) X(execvpe) X(fexecve) X(popen) X(system) X(posix_spawn) X(posix_spawnp)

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
    struct addition add = {value_of(environment, OS_PRELOAD "="), value_of(environment, SPARE), 0,
                           0};
    find_real();
    if (!add.ours)
        return add;
    size_t letters = sizeof RENAMED;
    for (char *at = add.theirs; at && *at; at++, letters++)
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
    if (add->theirs)
        append(append(append(append(text, OS_PRELOAD "="), add->theirs), "::"), add->ours);
    else
        append(append(text, RENAMED), add->ours);
    for (size_t i = 0; i <= add->entries; i++)
        list[i] = old[i] && after(old[i], add->theirs ? OS_PRELOAD "=" : SPARE) ? text : old[i];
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
    const char *ours = value_of(environ, SPARE);
    if (!ours && (rest = value_of(environ, RENAMED)))
        for (size_t i = 0; SPARE[i]; i++)
            (rest - (sizeof SPARE - 1))[i] = SPARE[i];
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

OCLAP_API int fexecve(int file, char *const arguments[], char *const environment[])
{
    KEEP_THE_SHIM(environment);
    return real.fexecve(file, arguments, kept);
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

#define LISTED(function, call)                                       \
    OCLAP_API int function(const char *name, const char *first, ...) \
    {                                                                \
        va_list rest;                                                \
        size_t count = 1;                                            \
        va_start(rest, first);                                       \
        while (va_arg(rest, char *))                                 \
            count++;                                                 \
        va_end(rest);                                                \
        char *arguments[count + 1];                                  \
        arguments[0] = (char *)first;                                \
        va_start(rest, first);                                       \
        for (size_t i = 1; i <= count; i++)                          \
            arguments[i] = va_arg(rest, char *);                     \
        int status = call;                                           \
        va_end(rest);                                                \
        return status;                                               \
    }
LISTED(execl, execv(name, arguments))
LISTED(execlp, execvp(name, arguments))
LISTED(execle, execve(name, arguments, va_arg(rest, char **)))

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

/*
 * system and popen start their shell out of our sight, and other threads may be reading the
 * environment. So that shell is told to become one that has the shim.
 */
#define AFTER_THEIRS "export " OS_PRELOAD "=\"$" OS_PRELOAD "::$" SHIM_SPARE_VARIABLE "\""
#define ALONE "export " RENAMED "\"$" SHIM_SPARE_VARIABLE "\"; unset " SHIM_SPARE_VARIABLE
#define NEW_SHELL "; exec /bin/sh -c '"
#define QUOTE "'\\''"

/* 0 where the command can stay as it is, or would grow too long for the kernel or the stack. */
static size_t room_for(const char *command)
{
    size_t room = sizeof AFTER_THEIRS ALONE NEW_SHELL "' sh";
    if (!addition_to(environ).entries || !command)
        return 0;
    for (; *command; command++)
        room += *command == '\'' ? sizeof QUOTE : 1;
    return room < 32768 ? room : 0;
}

static const char *in_new_shell(const char *command, char *text)
{
    char *at = append(text, value_of(environ, OS_PRELOAD "=") ? AFTER_THEIRS : ALONE);
    for (at = append(at, NEW_SHELL); *command; command++)
        at = append(at, *command == '\'' ? QUOTE : (char[]){*command, '\0'});
    append(at, "' sh");
    return text;
}

OCLAP_API int system(const char *command)
{
    char text[room_for(command) + 1];
    return real.system(sizeof text > 1 ? in_new_shell(command, text) : command);
}

OCLAP_API FILE *popen(const char *command, const char *mode)
{
    char text[room_for(command) + 1];
    return real.popen(sizeof text > 1 ? in_new_shell(command, text) : command, mode);
}
