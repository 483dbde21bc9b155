/*
 * Follows bytes that nothing wrote through values and memory. Reading them is no error, since
 * padding is copied along with data and edges are loaded and then dropped. It is one once they
 * decide a branch or an address, or a whole result in global memory is made from them.
 */
#ifndef SIMULATOR_UNSET_H
#define SIMULATOR_UNSET_H

#include "profiler/workbench/simulator/faults.h"

#include <array>

class UnsetBytes
{
  public:
    UnsetBytes(const Machine &machine, const capture &capture, Faults &faults);

    void begin_group(unsigned items);
    void entered(const llvm::BasicBlock *from);
    void executed(unsigned item, const llvm::Instruction *instruction, oclgrind::TypedValue result);

    /* For an access that is in bounds. Returns whether nothing had written its first byte. */
    bool accessed(const Access &access);

  private:
    /*
     * For each byte 0 if it is set; else twice its origin's number, plus 1 if it was computed, and
     * in the top eight bits those of the byte that masks have set.
     */
    using Marks = std::vector<uint32_t>;

    struct Origin {
        const llvm::Instruction *reader;
        const Object *object; /* NULL for a private variable, whose reader is its `freeze` */
        int64_t offset;
        std::string item;
    };

    const Marks *marks_of(unsigned item, const llvm::Value *value) const;
    Marks moved(unsigned item, const llvm::Instruction *instruction,
                oclgrind::TypedValue result) const;
    Marks computed(unsigned item, const llvm::Instruction *instruction,
                   oclgrind::TypedValue result) const;
    Marks stored_by(const Access &access) const;
    uint32_t origin(const llvm::Instruction *reader, const Object *object, int64_t offset,
                    unsigned item);
    bool starts_unset(const Object &object, int64_t offset) const;
    bool wholly_unset(const Object &object) const;
    void report(uint32_t mark, const llvm::Instruction *user, const char *use);

    const Machine &machine;
    const struct capture &captured;
    Faults &faults;
    std::vector<Origin> origins;
    std::map<std::pair<const llvm::Instruction *, const Object *>, uint32_t> numbers;
    std::vector<std::unordered_map<const llvm::Value *, Marks>>
        values;                                              /* by item; set ones are absent */
    std::vector<std::pair<const llvm::Value *, Marks>> phis; /* which all change at once */
    std::unordered_map<uintptr_t, std::array<uint32_t, 8>>
        written[2]; /* 1 + mark; global, and the group's */
    Marks loaded;
    const llvm::BasicBlock *previous = nullptr;
};

#endif
