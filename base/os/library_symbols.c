/*
 * Reads what the loaded ELF objects define and need, from their dynamic sections. Like
 * library_loaded.c, it calls only what unlinked.h lists.
 */
#include "base/os/dynamic.h"
#include "base/os/library.h"

#include <string.h>

static void *function_at(const struct dl_phdr_info *object, size_t index, const char *name)
{
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)dynamic_address(object, DT_SYMTAB) + index;
    const char *names = dynamic_address(object, DT_STRTAB);
    const uint16_t *versions = dynamic_address(object, DT_VERSYM);
    bool outdated = versions && versions[index] & 0x8000;
    return symbol->st_shndx != SHN_UNDEF && !outdated &&
                   ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
                   same_text(names + symbol->st_name, name)
               ? (void *)(object->dlpi_addr + symbol->st_value)
               : NULL;
}

/* GNU's table has a filter, the buckets, and a word for each symbol that is odd at a chain's end.
 */
static void *function_in(const struct dl_phdr_info *object, const char *name)
{
    const uint32_t *gnu = dynamic_address(object, DT_GNU_HASH);
    const uint32_t *old = dynamic_address(object, DT_HASH);
    void *found = NULL;
    if (gnu && gnu[0]) {
        uint32_t hash = 5381;
        for (const char *c = name; *c; c++)
            hash = hash * 33 + (unsigned char)*c;
        const uint32_t *buckets = gnu + 4 + gnu[2] * (sizeof(void *) / 4), *ends = buckets + gnu[0];
        for (uint32_t i = buckets[hash % gnu[0]]; i && !found; i = ends[i - gnu[1]] & 1 ? 0 : i + 1)
            found = function_at(object, i, name);
    } else if (old) {
        for (uint32_t i = 1; i < old[1] && !found; i++)
            found = function_at(object, i, name);
    }
    return found;
}

static void *function_in_map(const struct link_map *map, const char *name)
{
    ElfW(Phdr) dynamic = {.p_type = PT_DYNAMIC, .p_vaddr = (uintptr_t)map->l_ld - map->l_addr};
    struct dl_phdr_info object;
    object.dlpi_addr = map->l_addr, object.dlpi_phdr = &dynamic, object.dlpi_phnum = 1;
    return map->l_ld ? function_in(&object, name) : NULL;
}

#ifdef BASE_OS_UNLINKED_H
/* glibc lists its objects for debuggers, and lies ahead of any that can be unloaded. */
__typeof__(&dl_iterate_phdr) os_plain_iterate(void)
{
    static void *known;
    void *found = __atomic_load_n(&known, __ATOMIC_RELAXED);
    for (const struct link_map *map = &_r_debug ? _r_debug.r_map : NULL; map && !found;
         map = map->l_next)
        if (function_in_map(map, "gnu_get_libc_version"))
            __atomic_store_n(&known, found = function_in_map(map, "dl_iterate_phdr"),
                             __ATOMIC_RELAXED);
    return found ? found : (void *)dl_iterate_phdr;
}
#endif

void *os_function_in(const void *id, const char *name)
{
    struct dl_phdr_info object;
    return object_with_id(id, &object) ? function_in(&object, name) : NULL;
}

struct search {
    const void *after;
    const char *name;
    void *found;
};

static int defines(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    if (!search->after)
        search->found = function_in(object, search->name);
    else if (search->after == object->dlpi_phdr)
        search->after = NULL;
    return search->found != NULL;
}

void *os_function_after(const void *id, const char *name)
{
    struct search search = {.after = id, .name = name};
    each_object(defines, &search);
    return search.found;
}

struct import {
    const void *id;
    bool (*is_wanted)(const char *name);
    bool possible;
};

/*
 * A library's undefined symbols come before those that GNU's table covers. A program's need not,
 * and an empty table does not say where they end.
 */
static int may_import(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct import *import = context;
    if (import->id != object->dlpi_phdr)
        return false;
    const uint32_t *gnu = dynamic_address(object, DT_GNU_HASH);
    const ElfW(Sym) *symbols = dynamic_address(object, DT_SYMTAB);
    const char *names = dynamic_address(object, DT_STRTAB);
    import->possible = !gnu || gnu[1] <= 1 || !*object_path(object);
    for (uint32_t i = 1; !import->possible && i < gnu[1]; i++)
        import->possible = import->is_wanted(names + symbols[i].st_name);
    return true;
}

bool os_may_import(const void *id, bool (*is_wanted)(const char *name))
{
    struct import import = {id, is_wanted, false};
    each_object(may_import, &import);
    return import.possible;
}

static const char *soname_of(const struct dl_phdr_info *object)
{
    uintptr_t soname = dynamic_value(object, DT_SONAME);
    return soname ? (const char *)dynamic_address(object, DT_STRTAB) + soname
                  : file_name(object->dlpi_name);
}

static bool needs(const struct dl_phdr_info *object, const struct dl_phdr_info *other)
{
    const char *names = dynamic_address(object, DT_STRTAB), *file = file_name(other->dlpi_name);
    const char *soname = soname_of(other);
    for (const ElfW(Dyn) *entry = dynamic_section(object); entry->d_tag != DT_NULL; entry++) {
        const char *name = entry->d_tag == DT_NEEDED ? names + entry->d_un.d_val : NULL;
        if (name && (same_text(name, soname) || same_text(name, other->dlpi_name) ||
                     same_text(*name == '$' ? file_name(name) : name, file)))
            return true;
    }
    return false;
}

bool os_library_needs(const void *id, const void *needed)
{
    struct dl_phdr_info object, other;
    return object_with_id(id, &object) && object_with_id(needed, &other) && needs(&object, &other);
}

/* Whoever needs a library by name gets the first of that name. */
static int is_earlier_namesake(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    const struct dl_phdr_info *other = context;
    return object->dlpi_phdr == other->dlpi_phdr ? -1
                                                 : same_text(soname_of(object), soname_of(other));
}

/* Moves on to the first object that needs this one, if that was loaded earlier. */
static int to_its_loader(struct dl_phdr_info *object, size_t size, void *context)
{
    struct dl_phdr_info *current = context;
    if (object->dlpi_phdr == current->dlpi_phdr)
        return -1;
    if (!needs(object, current))
        return 0;
    current->dlpi_phdr = object->dlpi_phdr;
    return copy_if_same(object, size, current);
}

struct os_library os_loaded_for(struct os_library library)
{
    struct dl_phdr_info object;
    if (object_with_id(library.id, &object))
        while (each_object(is_earlier_namesake, &object) < 0 &&
               each_object(to_its_loader, &object) > 0)
            library = (struct os_library){object_path(&object), object.dlpi_phdr};
    return library;
}

/* The start files bring _init, and one entry of the array. */
bool os_has_constructors(const void *id)
{
    struct dl_phdr_info object;
    return object_with_id(id, &object) &&
           dynamic_value(&object, DT_INIT_ARRAYSZ) !=
               (dynamic_value(&object, DT_INIT) ? sizeof(void *) : 0);
}

/* glibc's r_debug_extended, which older headers lack. */
struct namespace
{
    struct r_debug list;
    const struct namespace *next; /* from version 2 */
};

/* A program's own copy of _r_debug is not kept up. */
static const struct namespace *first_apart(void)
{
    struct dl_phdr_info program;
    const struct namespace *first = object_with_id(os_the_program().id, &program)
                                        ? (void *)dynamic_value(&program, DT_DEBUG)
                                        : NULL;
    return first && first->list.r_version >= 2 ? first->next : NULL;
}

bool os_has_namespaces(void)
{
    return first_apart();
}

struct apart {
    const struct namespace *first;
    const char *function;
    void (*visit)(const char *path);
};

/* The lock that is held for the program's namespace covers the lists of all. */
static int visit_apart(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)object, (void)size;
    const struct apart *apart = context;
    for (const struct namespace *space = apart->first; space; space = space->next) {
        const struct link_map *map = space->list.r_map;
        while (map && !function_in_map(map, apart->function))
            map = map->l_next;
        if (map)
            apart->visit(map->l_name);
    }
    return true;
}

void os_each_first_apart(const char *function, void (*visit)(const char *path))
{
    each_object(visit_apart, &(struct apart){first_apart(), function, visit});
}

struct named {
    const char *name;
    bool found;
};

static void note_name(struct os_reference *reference, void *context)
{
    struct named *named = context;
    named->found |= strcmp(reference->name, named->name) == 0;
}

bool os_program_refers_to(const char *name)
{
    struct named named = {name, false};
    os_each_reference(os_the_program().id, name, note_name, &named);
    return named.found;
}

static int is_seccomp(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(object_path(object), "libseccomp") != NULL;
}

bool os_may_confine_itself(void)
{
    return os_program_refers_to("prctl") || each_object(is_seccomp, NULL);
}
