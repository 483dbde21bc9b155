/* Shared libraries: what their files hold, which of them are loaded, and their bindings. */
#ifndef BASE_OS_LIBRARY_H
#define BASE_OS_LIBRARY_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* Lists, with colons, of the folders to search first and of the libraries to load first. */
#define OS_LIBRARY_PATH "LD_LIBRARY_PATH"
#define OS_PRELOAD "LD_PRELOAD"

/* ---- library_file.c: looking into a file ---- */

struct os_mapped {
    char *bytes;
    size_t size;
};

/* False where the file cannot be read, or is empty. */
bool os_map(struct os_mapped *file, const char *path);
void os_unmap(struct os_mapped *file);

/* As dlsym on a handle, and of this version unless that is NULL or the linker knows of none. */
void *os_symbol(void *handle, const char *name, const char *version);

/* ---- library_loaded.c: what is in this process ---- */

struct os_library {
    const char *path; /* "" for the program */
    const void *id;   /* the same for all addresses in it */
};

bool os_library_at(const void *address, struct os_library *library);
struct os_library os_the_program(void);

/*
 * Steps through the libraries in the order of their loading. `cursor` starts at 0, and finds later
 * what is loaded later. After an unloading, some come again. The path is copied into `path`.
 */
bool os_next_library(size_t *cursor, struct os_library *library, char path[static PATH_MAX]);

/* A reference of a loaded library, or of the program, to a symbol by name. */
struct os_reference {
    const char *name;
    bool weak, own; /* `own`: the library defines that name itself */
    bool unbound;   /* the linker will look for it at the first call, and `value` means nothing */
    void *value;
};

typedef void os_reference_visitor(struct os_reference *reference, void *context);

/*
 * Shows `visit` each of a library's references whose name starts with `prefix`. It must change
 * nothing, and not call the dynamic linker, which is locked.
 */
void os_each_reference(const void *id, const char *prefix, os_reference_visitor *visit,
                       void *context);

/*
 * The same with no lock, and keeps what `choose` makes `value`, in the program's copies of the
 * library's variables too. The caller holds the library open.
 */
void os_rebind(const void *id, const char *prefix, os_reference_visitor *choose, void *context);

/* ---- library_symbols.c: what loaded libraries define and need ---- */

/*
 * These go by the libraries' own tables. Unlike dlsym they need no handle, the getting of which
 * runs the constructors of a library whose turn has not come.
 */

/* A function that this very library defines, or NULL. */
void *os_function_in(const void *id, const char *name);

/* The first definition in a library that was loaded after this one; with NULL, in any. */
void *os_function_after(const void *id, const char *name);

/* Whether one library names the other as one that it needs. */
bool os_library_needs(const void *id, const void *needed);

/* What was opened, or the program, that brought this library in. It may be the library itself. */
struct os_library os_loaded_for(struct os_library library);

/* False if a library surely takes no such name from another. Far quicker than os_each_reference. */
bool os_may_import(const void *id, bool (*is_wanted)(const char *name));

/* Whether it has constructors beside those of the start files. */
bool os_has_constructors(const void *id);

/* Whether the linker has namespaces beside the program's. glibc tells of them since 2.35. */
bool os_has_namespaces(void);

/*
 * Shows `visit` the first library in each of those that defines a function. It must not call the
 * dynamic linker, which is locked.
 */
void os_each_first_apart(const char *function, void (*visit)(const char *path));

/* The program itself, and not a library of its. */
bool os_program_refers_to(const char *name);

/*
 * Tells whether the process has the means to confine itself with seccomp: the program itself calls
 * prctl, as a filter needs, or libseccomp is loaded. Whether it has done so takes a system call to
 * find out, which the filter may forbid.
 */
bool os_may_confine_itself(void);

#endif
