/* The dynamic section of a loaded ELF object. */
#ifndef BASE_OS_DYNAMIC_H
#define BASE_OS_DYNAMIC_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/auxv.h>

#ifndef each_object /* unlinked.h has another */
#define each_object dl_iterate_phdr
#endif

/* strcmp, too, may be that of a sanitizer which has not started. */
static inline bool same_text(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

static inline const char *file_name(const char *path)
{
    const char *name = path;
    while (*path)
        if (*path++ == '/')
            name = path;
    return name;
}

/* Its path, or "" for the program, to which musl gives a name. */
static inline const char *object_path(const struct dl_phdr_info *object)
{
    return object->dlpi_phdr == (void *)getauxval(AT_PHDR) ? "" : object->dlpi_name;
}

static inline const ElfW(Dyn) * dynamic_section(const struct dl_phdr_info *object)
{
    static const ElfW(Dyn) none = {.d_tag = DT_NULL};
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return (void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    return &none;
}

/* 0 where there is no such entry. */
static inline uintptr_t dynamic_value(const struct dl_phdr_info *object, long tag)
{
    for (const ElfW(Dyn) *entry = dynamic_section(object); entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* A read-only section is left unrelocated, and musl leaves all so. */
static inline const void *dynamic_address(const struct dl_phdr_info *object, long tag)
{
    uintptr_t value = dynamic_value(object, tag);
    return (void *)(value && value < object->dlpi_addr ? value + object->dlpi_addr : value);
}

/* The segment of this type that holds an address, or NULL. */
static inline const ElfW(Phdr) *
    segment_at(const struct dl_phdr_info *object, uint32_t type, const void *address)
{
    for (const ElfW(Phdr) *s = object->dlpi_phdr; s < object->dlpi_phdr + object->dlpi_phnum; s++)
        if (s->p_type == type && (uintptr_t)address - object->dlpi_addr - s->p_vaddr < s->p_memsz)
            return s;
    return NULL;
}

static inline int copy_if_same(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct dl_phdr_info *copy = context;
    if (copy->dlpi_phdr != object->dlpi_phdr)
        return false;
    copy->dlpi_addr = object->dlpi_addr;
    copy->dlpi_name = object->dlpi_name;
    copy->dlpi_phnum = object->dlpi_phnum;
    return true;
}

/* Describes the object whose program headers are at `id`, for as long as it stays loaded. */
static inline bool object_with_id(const void *id, struct dl_phdr_info *object)
{
    object->dlpi_phdr = id;
    return each_object(copy_if_same, object);
}

#endif
