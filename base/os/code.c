/* None of this opens a file, which a program may have forbidden itself. */
#include "base/os/code.h"

#include "base/os/dynamic.h"
#include "base/os/thread.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

/* The kernel keeps at least this much free for the main thread's stack. */
enum { MAIN_STACK_BYTES = 128 << 20 };
enum { LIKELY_STACK_BYTES = 256 << 10 };

struct search {
    uintptr_t address;
    struct os_module *module;
};

static void read_build_id(const char *notes, size_t size, size_t alignment, char *hex)
{
    size_t mask = (alignment == 8 ? 8 : 4) - 1;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t content = (at + sizeof *note + note->n_namesz + mask) & ~mask;
        at = (content + note->n_descsz + mask) & ~mask;
        if (note->n_type != NT_GNU_BUILD_ID || note->n_namesz != 4 || at > size ||
            memcmp(note + 1, "GNU", 4) != 0)
            continue;
        for (size_t i = 0; i < note->n_descsz && i < OS_BUILD_ID_BYTES; i++)
            snprintf(hex + 2 * i, 3, "%02x", (unsigned char)notes[content + i]);
    }
}

static int search_module(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    const struct search *search = argument;
    struct os_module *module = search->module;
    const ElfW(Phdr) *first = info->dlpi_phdr, *last = first + info->dlpi_phnum, *part;
    for (part = first; part < last; part++)
        if (part->p_type == PT_LOAD &&
            search->address - info->dlpi_addr - part->p_vaddr < part->p_memsz)
            break;
    if (part == last)
        return 0;
    for (part = first; part < last; part++) {
        const char *content = (const char *)(info->dlpi_addr + part->p_vaddr);
        if (part->p_type == PT_NOTE)
            read_build_id(content, part->p_memsz, part->p_align, module->build_id);
        else if (part->p_type == PT_GNU_EH_FRAME)
            module->unwind_table = (const uint8_t *)content;
    }
    module->bias = info->dlpi_addr;
    module->is_program = !*object_path(info);
    module->name = module->is_program ? "/proc/self/exe" : info->dlpi_name;
    return 1;
}

bool os_module_at(uintptr_t address, struct os_module *module)
{
    *module = (struct os_module){0};
    return dl_iterate_phdr(search_module, &(struct search){address, module});
}

#ifdef DLFO_EH_SEGMENT_TYPE /* from glibc 2.35 on */
const uint8_t *os_unwind_table(uintptr_t address)
{
    struct dl_find_object found;
    return DLFO_EH_SEGMENT_TYPE != PT_GNU_EH_FRAME || _dl_find_object((void *)address, &found)
               ? NULL
               : found.dlfo_eh_frame;
}

bool os_unwinds_in_handlers(void)
{
    return true;
}
#else
const uint8_t *os_unwind_table(uintptr_t address)
{
    struct os_module module;
    os_module_at(address, &module);
    return module.unwind_table;
}

bool os_unwinds_in_handlers(void)
{
    return false;
}
#endif

struct os_stack os_own_stack(void)
{
    pthread_attr_t attributes;
    struct rlimit limit;
    void *low = NULL;
    size_t size = 0;
    /* For the main thread glibc would read a file. The program's name lies at that stack's top. */
    if (os_is_main_thread()) {
        uintptr_t high = getauxval(AT_EXECFN);
        if (high < MAIN_STACK_BYTES || getrlimit(RLIMIT_STACK, &limit))
            return (struct os_stack){0};
        return (struct os_stack){
            high - (limit.rlim_cur < MAIN_STACK_BYTES ? limit.rlim_cur : MAIN_STACK_BYTES), high};
    }
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    return (struct os_stack){(uintptr_t)low, (uintptr_t)low + size};
}

/* The C library keeps a thread's descriptor at the top of its stack. */
struct os_stack os_likely_stack(bool is_main)
{
    uintptr_t high = is_main ? getauxval(AT_EXECFN) : (uintptr_t)pthread_self();
    uintptr_t size = is_main ? MAIN_STACK_BYTES : LIKELY_STACK_BYTES;
    return high < size ? (struct os_stack){0} : (struct os_stack){high - size, high};
}

bool os_copy_warily(void *to, const void *from, size_t bytes)
{
    struct iovec here = {to, bytes}, there = {(void *)from, bytes};
    return process_vm_readv(getpid(), &here, 1, &there, 1, 0) == (ssize_t)bytes;
}
