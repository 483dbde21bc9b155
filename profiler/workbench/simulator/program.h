/* A capture's kernel as one LLVM function that Oclgrind can run, and what its parts are called. */
#ifndef SIMULATOR_PROGRAM_H
#define SIMULATOR_PROGRAM_H

#include "profiler/workbench/simulator/oclgrind.h"

#include <llvm/IR/Instructions.h>

#include <set>
#include <string>
#include <vector>

/* Thrown where the simulator cannot run a kernel. The reason ends a sentence. */
struct Unsupported {
    std::string reason;
};

/* A value has another size than its parameter. */
struct WrongSize : Unsupported {
    unsigned argument;
    std::string message;
};

struct Unit {
    std::string text, options;
    std::string prelude; /* gives it a device's macros */
};

enum class Form {
    optimized, /* has the loads and stores that a driver's compiler would keep */
    literal,   /* has those of the source; each variable starts as a `freeze undef` of its name */
};

/* Compiles and links the units, and inlines every call into the kernel. */
oclgrind::Program *compile(const oclgrind::Context &context, const std::vector<Unit> &units,
                           const std::string &kernel, Form form);

/*
 * Blanks each outermost declaration that has one of these lines, and keeps directives and line
 * ends. Returns whether there was any, in a text whose brackets pair.
 */
bool blank_declarations(std::string &text, const std::set<unsigned> &lines);

/* The line in the program's source, or that of the call which leads into a header; 0 if none. */
unsigned line_of(const llvm::Instruction *instruction);

/* The built-in function that is called, such as "barrier"; empty for other instructions. */
llvm::StringRef builtin_of(const llvm::Value *value);

bool is_barrier(const llvm::Value *value);
bool is_atomic(const llvm::Value *value);

/* The argument, local variable or private array that a pointer leads into, where there is one. */
const llvm::Value *object_of(const llvm::Value *pointer);

/* What the source calls an argument or a variable. */
std::string name_of(const llvm::Value *object);

/* The pointers or images through which an instruction may read, and may write. */
std::vector<const llvm::Value *> read_through(const llvm::Instruction *instruction);
std::vector<const llvm::Value *> written_through(const llvm::Instruction *instruction);

/* Valid UTF-8, of at most a thousand bytes or so. */
__attribute__((format(printf, 1, 2))) std::string words(const char *pattern, ...);

#endif
