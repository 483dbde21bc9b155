/*
 * Runs chosen work-items of a captured launch in Oclgrind, and shows what they do to an observer.
 * Each sees the ids and sizes of the whole launch.
 */
#ifndef SIMULATOR_MACHINE_H
#define SIMULATOR_MACHINE_H

#include "profiler/workbench/simulator/program.h"

#include <jansson.h>
#include <time.h>

struct capture;

using oclgrind::Size3;

enum class Space { PRIVATE, GLOBAL, CONSTANT, LOCAL, IMAGE };

/* An argument's memory, or a variable. */
struct Object {
    std::string name;
    Space space = Space::PRIVATE;
    size_t size = 0;
    int argument = -1;
    int memory = -1; /* the capture's entry, in which the object starts at `start` */
    size_t start = 0;
    size_t element = 0;  /* the size of what its pointer points to, or of a pixel */
    bool nested = false; /* an array of arrays */
    bool read_only = false, write_only = false; /* by the memory's flags */
    oclgrind::Image image = {};
};

struct Access {
    const llvm::Instruction *instruction;
    unsigned item;        /* the index in its group; EVERY_ITEM for an asynchronous copy */
    const Object *object; /* the nearest one; NULL for a null or wild pointer */
    int64_t offset;
    size_t size;
    uint8_t *bytes;        /* the memory before the access; NULL if it is out of bounds */
    const uint8_t *stored; /* what a plain store writes */
    bool store, atomic;    /* an atomic is a load and then a store */
};

constexpr unsigned EVERY_ITEM = ~0u;

class Observer
{
  public:
    /* `from` is NULL as the item starts. */
    virtual void entered(unsigned /*item*/, const llvm::BasicBlock *,
                         const llvm::BasicBlock * /*from*/)
    {
    }
    /* Comes after the instruction's accesses. The result may be changed. */
    virtual void executed(unsigned /*item*/, const llvm::Instruction *, oclgrind::TypedValue)
    {
    }
    virtual void accessed(const Access &)
    {
    }
    /* All items have met; `fences` are CLK_*_MEM_FENCE. */
    virtual void synchronized(unsigned /*fences*/)
    {
    }
    /* Item `waiting` is at `barrier`; item `other` is at `elsewhere`, or has returned if that is
     * NULL. */
    virtual void diverged(unsigned /*waiting*/, const llvm::Instruction * /*barrier*/,
                          unsigned /*other*/, const llvm::Instruction * /*elsewhere*/)
    {
    }

  protected:
    ~Observer() = default;
};

class Machine : oclgrind::Context, oclgrind::Plugin
{
  public:
    /* There can be one in a process. Throws Unsupported. */
    Machine(const capture &capture, Form form, double seconds, clockid_t clock = CLOCK_MONOTONIC,
            const json_t *preludes = nullptr);

    /*
     * Runs `count` items of a group, from index `first`; barriers wait for those alone. Returns
     * false if they were cut short, by the deadline or because `steps` reached `step_limit`.
     */
    bool run(Size3 group, unsigned first, unsigned count, Observer &observer, uint64_t step_limit);

    /* Takes back the stores to global memory since the last call of either, or keeps them. */
    void undo();
    void keep();

    /* Sets the deadline to that share of the seconds, which count from when the machine was made.
     */
    void allow(double share);
    bool out_of_time() const;

    Size3 size_of(Size3 group) const; /* smaller than `local` at an uneven edge */
    unsigned items_in(Size3 group) const;

    /* These are for an observer, while items run. */
    Size3 global_id(unsigned item) const;
    oclgrind::TypedValue value(unsigned item, const llvm::Value *value) const;
    const Object *image(unsigned item, const llvm::Value *value) const;

    const llvm::Function *function;
    unsigned dimensions;
    Size3 global, local, offset, groups;
    uint64_t steps = 0;       /* instructions so far */
    bool chose_local = false; /* since the program left that to the driver */
    bool single_precision_constants;

  private:
    void choose_local_size(const capture &capture);
    void bind(const capture &capture);
    uint8_t *contents(const capture &capture, size_t memory);
    size_t place(const capture &capture, unsigned argument);
    void name_variables();
    void park();
    bool meet(Observer &observer);
    void access(const oclgrind::Memory *memory, size_t address, size_t size, const uint8_t *stored,
                bool store, bool atomic);

    void workGroupBegin(const oclgrind::WorkGroup *) override;
    void instructionExecuted(const oclgrind::WorkItem *, const llvm::Instruction *,
                             const oclgrind::TypedValue &) override;
    using Plugin::memoryLoad;
    using Plugin::memoryStore;
    void memoryLoad(const oclgrind::Memory *, const oclgrind::WorkItem *, size_t, size_t) override;
    void memoryStore(const oclgrind::Memory *, const oclgrind::WorkItem *, size_t, size_t,
                     const uint8_t *) override;
    void memoryAtomicLoad(const oclgrind::Memory *, const oclgrind::WorkItem *, oclgrind::AtomicOp,
                          size_t, size_t) override;
    void memoryAtomicStore(const oclgrind::Memory *, const oclgrind::WorkItem *, oclgrind::AtomicOp,
                           size_t, size_t) override;

    double now() const;

    clockid_t clock;
    double made = now(), seconds, allowed;
    oclgrind::Program *program;
    oclgrind::Kernel *kernel;
    oclgrind::KernelInvocation *invocation;
    std::map<int, uint8_t *> memories; /* by the capture's entry */
    std::map<size_t, Object>
        objects[3]; /* private, global and local, by Oclgrind's buffer number */
    std::map<const oclgrind::Image *, const Object *> images;
    std::vector<std::pair<uint8_t *, size_t>> changed;
    std::vector<uint8_t> overwritten;

    Observer *observer = nullptr;
    oclgrind::WorkGroup *group = nullptr;
    unsigned first_item = 0, item = 0;
    const llvm::Instruction *instruction = nullptr;
};

#endif
