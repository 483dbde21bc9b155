/* The code and the stacks of this process. */
#ifndef BASE_OS_CODE_H
#define BASE_OS_CODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { OS_BUILD_ID_BYTES = 64 };

struct os_module {
    const char *name; /* a path, which may be relative or lead through links */
    bool is_program;
    uintptr_t bias;
    const uint8_t *unwind_table;              /* its .eh_frame_hdr, or NULL */
    char build_id[2 * OS_BUILD_ID_BYTES + 1]; /* in hexadecimal, or "" */
};

/* The program or library that holds an address. It takes the dynamic linker's lock. */
bool os_module_at(uintptr_t address, struct os_module *module);

/* Only its unwind table. A signal handler may ask where `os_unwinds_in_handlers` says so. */
const uint8_t *os_unwind_table(uintptr_t address);
bool os_unwinds_in_handlers(void);

/* The addresses that the calling thread's stack may take up. All 0 where that is not known. */
struct os_stack {
    uintptr_t low, high;
};
struct os_stack os_own_stack(void);

/* The same without a system call. The top is right, and the size is a guess. */
struct os_stack os_likely_stack(bool is_main);

/* Has the kernel copy, so that memory which is being unmapped gives false and not a crash. */
bool os_copy_warily(void *to, const void *from, size_t bytes);

#endif
