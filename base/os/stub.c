/*
 * A stub puts the address of its slot in a register that calls may spoil, and jumps to the slot's
 * target. That is at first `os_stub_asks`, which keeps the argument registers across the choice.
 */
#include "base/os/stub.h"

#include <stdatomic.h>

#define OURS __attribute__((visibility("hidden"), used))

struct slot {
    void *_Atomic target;
    os_stub_chooser *choose;
};

OURS struct slot os_stub_slots[OS_STUBS];
OURS void *os_stub_choose(struct slot *slot);

void *os_stub_choose(struct slot *slot)
{
    void *function = slot->choose((size_t)(slot - os_stub_slots));
    slot->target = function;
    return function;
}

/* Each starts with a landing pad for indirect jumps, where the processor has such. */
#if defined __x86_64__
#define STUB_BYTES 16
#define STUB "endbr64; lea os_stub_slots + 16 * .Lindex(%rip), %r11; jmp *(%r11); .balign 16"
#define ASKS                                                                              \
    "endbr64; push %rdi; push %rsi; push %rdx; push %rcx; push %r8; push %r9; push %rax;" \
    "mov %r11, %rdi; call os_stub_choose; mov %rax, %r11;"                                \
    "pop %rax; pop %r9; pop %r8; pop %rcx; pop %rdx; pop %rsi; pop %rdi; jmp *%r11"
#elif defined __aarch64__
#define STUB_BYTES 20
#define STUB                                           \
    "hint 34; adrp x16, os_stub_slots + 16 * .Lindex;" \
    "add x16, x16, :lo12:os_stub_slots + 16 * .Lindex; ldar x17, [x16]; br x17"
#define ASKS                                                                                  \
    "hint 34; stp x29, x30, [sp, -80]!; mov x29, sp;"                                         \
    "stp x0, x1, [sp, 16]; stp x2, x3, [sp, 32]; stp x4, x5, [sp, 48]; stp x6, x7, [sp, 64];" \
    "mov x0, x16; bl os_stub_choose; mov x17, x0;"                                            \
    "ldp x0, x1, [sp, 16]; ldp x2, x3, [sp, 32]; ldp x4, x5, [sp, 48]; ldp x6, x7, [sp, 64];" \
    "ldp x29, x30, [sp], 80; br x17"
#elif defined __arm__ && __ARM_ARCH >= 6
#if __ARM_ARCH >= 7
#define BARRIER "dmb ish"
#else
#define BARRIER "mcr p15, 0, r0, c7, c10, 5"
#endif
#define STUB_BYTES 32
#define STUB                                                                        \
    ".arm; ldr ip, 2f; 1: add ip, pc, ip; push {r0, r1}; ldr r0, [ip];" BARRIER ";" \
    "str r0, [sp, #4]; pop {r0, pc}; 2: .word os_stub_slots + 8 * .Lindex - (1b + 8)"
#define ASKS                                                             \
    ".arm; push {r0-r4, lr}; mov r0, ip; bl os_stub_choose; mov ip, r0;" \
    "pop {r0-r4, lr}; bx ip" BACK_TO_C
#ifdef __thumb__
#define BACK_TO_C "; .thumb"
#else
#define BACK_TO_C
#endif
#endif

#ifdef STUB
_Static_assert(OS_STUBS == 4096, "as many as are repeated below");
__asm__(".pushsection .text; .balign 16; .set .Lindex, 0;"
        ".globl os_stubs, os_stub_asks; .hidden os_stubs, os_stub_asks\n"
        "os_stubs:\n.rept 4096\n" STUB "\n.set .Lindex, .Lindex + 1\n.endr\n"
        "os_stub_asks:\n" ASKS "\n.popsection");

__attribute__((visibility("hidden"))) extern char os_stubs[], os_stub_asks[];
#endif

void *os_stub(size_t index, os_stub_chooser *choose)
{
    os_stub_slots[index].choose = choose;
#ifdef STUB
    os_stub_slots[index].target = os_stub_asks;
    return os_stubs + STUB_BYTES * index;
#else
    return NULL;
#endif
}
