/*
 * Walks the loaded ELF objects and their relocations. This is also part of a library that links no
 * C library, and so calls only what unlinked.h lists.
 */
#include "base/os/dynamic.h"
#include "base/os/library.h"

#include <pthread.h>
#include <sys/mman.h>

struct query {
    const void *address;
    struct os_library *library;
    size_t index, *cursor;
    char *path;
};

static int holds_address(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    const struct query *query = context;
    if ((uintptr_t)query->address < object->dlpi_addr ||
        !segment_at(object, PT_LOAD, query->address))
        return false;
    *query->library = (struct os_library){object_path(object), object->dlpi_phdr};
    return true;
}

bool os_library_at(const void *address, struct os_library *library)
{
    return each_object(holds_address, &(struct query){.address = address, .library = library});
}

struct os_library os_the_program(void)
{
    return (struct os_library){"", (void *)getauxval(AT_PHDR)};
}

/* A library's place in the list, plus the count of all unloadings, never falls. */
static int is_next(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct query *query = context;
    size_t serial = query->index++ + (size_t)object->dlpi_subs, length = 0;
    if (serial < *query->cursor)
        return false;
    for (const char *path = object_path(object); length < PATH_MAX - 1 && path[length]; length++)
        query->path[length] = path[length];
    query->path[length] = '\0';
    *query->library = (struct os_library){query->path, object->dlpi_phdr};
    *query->cursor = serial + 1;
    return true;
}

bool os_next_library(size_t *cursor, struct os_library *library, char path[static PATH_MAX])
{
    return each_object(is_next,
                       &(struct query){.library = library, .cursor = cursor, .path = path});
}

/* The linker has made whole pages of the RELRO segment read-only, and left its last part alone. */
static void store(const struct dl_phdr_info *object, void **place, void *value)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    uintptr_t size = getauxval(AT_PAGESZ), page = (uintptr_t)place & -size;
    const ElfW(Phdr) *relro = segment_at(object, PT_GNU_RELRO, place);
    bool sealed = relro && page + size <= object->dlpi_addr + relro->p_vaddr + relro->p_memsz;
    pthread_mutex_lock(&lock);
    if (!sealed || mprotect((void *)page, size, PROT_READ | PROT_WRITE) == 0)
        __atomic_store_n(place, value, __ATOMIC_RELEASE);
    if (sealed)
        mprotect((void *)page, size, PROT_READ);
    pthread_mutex_unlock(&lock);
}

static size_t symbol_of(const ElfW(Rel) * relocation)
{
    return relocation->r_info >> (sizeof(void *) == 8 ? 32 : 8);
}

/*
 * A program has its own copy of each library variable that it names, made before we came. Such a
 * relocation lies at its own symbol.
 */
static void store_in_copies(const void *old, void *value)
{
    struct dl_phdr_info program;
    if (!object_with_id(os_the_program().id, &program))
        return;
    bool addends = dynamic_value(&program, DT_RELA);
    const ElfW(Sym) *symbols = dynamic_address(&program, DT_SYMTAB);
    const char *table = dynamic_address(&program, addends ? DT_RELA : DT_REL);
    size_t step = addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    size_t count = dynamic_value(&program, addends ? DT_RELASZ : DT_RELSZ) / step;
    for (size_t i = dynamic_value(&program, addends ? DT_RELACOUNT : DT_RELCOUNT); i < count; i++) {
        const ElfW(Rel) *relocation = (const void *)(table + i * step);
        const ElfW(Sym) *symbol = &symbols[symbol_of(relocation)];
        void **words = (void **)(program.dlpi_addr + relocation->r_offset);
        if (symbol->st_value != relocation->r_offset || (uintptr_t)words % sizeof *words)
            continue;
        for (size_t word = 0; word < symbol->st_size / sizeof *words; word++)
            if (words[word] == old)
                store(&program, &words[word], value);
    }
}

struct walk {
    const void *id;
    const char *prefix;
    os_reference_visitor *visit;
    void *context;
};

static bool starts_with(const char *name, const char *prefix)
{
    while (*prefix && *prefix == *name)
        prefix++, name++;
    return !*prefix;
}

/* Both forms of relocation start alike. In data, one that names a function holds its address. */
static void walk_table(const struct dl_phdr_info *object, const struct walk *how, long tag,
                       size_t first, size_t bytes, bool with_addend)
{
    const ElfW(Sym) *symbols = dynamic_address(object, DT_SYMTAB);
    const char *names = dynamic_address(object, DT_STRTAB), *table = dynamic_address(object, tag);
    size_t step = with_addend ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    for (size_t at = first * step; table && symbols && names && at + step <= bytes; at += step) {
        const ElfW(Rel) *relocation = (const void *)(table + at);
        size_t index = symbol_of(relocation);
        const char *name = names + symbols[index].st_name;
        void **place = (void **)(object->dlpi_addr + relocation->r_offset);
        if (!index || !starts_with(name, how->prefix))
            continue;
        const ElfW(Phdr) *segment = segment_at(object, PT_LOAD, place);
        if (!segment || !(segment->p_flags & PF_W) || (uintptr_t)place % sizeof *place)
            continue;
        void *value = *place;
        struct os_reference reference = {.name = name,
                                         .weak = ELF64_ST_BIND(symbols[index].st_info) == STB_WEAK,
                                         .own = symbols[index].st_shndx != SHN_UNDEF,
                                         .unbound =
                                             tag == DT_JMPREL && segment_at(object, PT_LOAD, value),
                                         .value = value};
        how->visit(&reference, how->context);
        if (reference.value == value)
            continue;
        store(object, place, reference.value);
        if (tag != DT_JMPREL && !reference.own && *object_path(object))
            store_in_copies(value, reference.value);
    }
}

/* Most relocations name no symbol. Linkers put those first, and count them. */
static int walk_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    const struct walk *how = context;
    if (how->id != object->dlpi_phdr)
        return false;
    walk_table(object, how, DT_RELA, dynamic_value(object, DT_RELACOUNT),
               dynamic_value(object, DT_RELASZ), true);
    walk_table(object, how, DT_REL, dynamic_value(object, DT_RELCOUNT),
               dynamic_value(object, DT_RELSZ), false);
    walk_table(object, how, DT_JMPREL, 0, dynamic_value(object, DT_PLTRELSZ),
               dynamic_value(object, DT_PLTREL) == DT_RELA);
    return true;
}

void os_each_reference(const void *id, const char *prefix, os_reference_visitor *visit,
                       void *context)
{
    each_object(walk_object, &(struct walk){id, prefix, visit, context});
}

void os_rebind(const void *id, const char *prefix, os_reference_visitor *choose, void *context)
{
    struct dl_phdr_info object;
    if (object_with_id(id, &object))
        walk_object(&object, sizeof object, &(struct walk){id, prefix, choose, context});
}
