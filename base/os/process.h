/* Other processes: asking about them, and adopting them. */
#ifndef BASE_OS_PROCESS_H
#define BASE_OS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct os_process {
    int pid, parent;
    uint64_t born; /* with the pid, tells it from every other process since the machine started */
    bool has_terminal;
    char name[16];
};

/* False where there is no such process, or it has ended. */
bool os_process(int pid, struct os_process *process);

/* Moves to its working folder. False where it has another user or root, and so sees other files. */
bool os_enter_folder_of(int pid);

/* From now on, descendants whose parents end become this process's children. */
void os_adopt_orphans(void);

/* Calls `visit` for each child that has not ended. */
void os_each_child(void (*visit)(const struct os_process *child, void *context), void *context);

/* The limit on this process's address space, in bytes, or UINT64_MAX. */
uint64_t os_address_space(void);

#endif
