#include "profiler/workbench/simulator/unset.h"

#include "profiler/workbench/capture.h"

#include <llvm/IR/InstIterator.h>

using namespace llvm;
using oclgrind::TypedValue;

namespace
{

constexpr uint32_t COMPUTED = 1, SET_BITS_AT = 24;

uint32_t without_set_bits(uint32_t mark)
{
    return mark & ((1 << SET_BITS_AT) - 1);
}

uint32_t first_mark(ArrayRef<uint32_t> marks)
{
    auto found = find_if(marks, [](uint32_t mark) { return mark; });
    return found == marks.end() ? 0 : *found;
}

} // namespace

UnsetBytes::UnsetBytes(const Machine &machine, const capture &capture, Faults &faults)
    : machine(machine), captured(capture), faults(faults), origins(1)
{
}

void UnsetBytes::begin_group(unsigned items)
{
    values.assign(items, {});
    written[1].clear();
    phis.clear();
    loaded.clear();
}

void UnsetBytes::entered(const BasicBlock *from)
{
    previous = from;
}

using Range = capture_memory::capture_range;

/* The last range that starts at or before a byte of the object; the ranges are in order. */
static const Range *unwritten_range(const capture &capture, const Object &object, size_t offset)
{
    if (object.memory < 0)
        return nullptr;
    const capture_memory &memory = capture.memory[object.memory];
    const Range *after = std::partition_point(
        memory.unwritten, memory.unwritten + memory.unwritten_count,
        [&](const Range &range) { return range.offset <= object.start + offset; });
    return after == memory.unwritten ? nullptr : after - 1;
}

bool UnsetBytes::starts_unset(const Object &object, int64_t offset) const
{
    if (object.space == Space::PRIVATE || object.space == Space::LOCAL)
        return object.space == Space::LOCAL || object.argument < 0;
    const Range *range = unwritten_range(captured, object, offset);
    return range && object.start + offset - range->offset < range->size;
}

bool UnsetBytes::wholly_unset(const Object &object) const
{
    const Range *range = unwritten_range(captured, object, 0);
    return object.memory < 0 ||
           (range && object.start + object.size - range->offset <= range->size);
}

uint32_t UnsetBytes::origin(const Instruction *reader, const Object *object, int64_t offset,
                            unsigned item)
{
    auto [found, added] = numbers.emplace(std::make_pair(reader, object), origins.size());
    if (added)
        origins.push_back({reader, object, offset, item_name(machine, item)});
    return 2 * found->second;
}

void UnsetBytes::report(uint32_t mark, const Instruction *user, const char *use)
{
    const Origin &from = origins[without_set_bits(mark) / 2];
    faults.add("uninitialized", from.object ? from.reader : user, from.object, [&] {
        if (!from.object)
            return words(
                "the variable %s has been given no value, and %s. Set it where it is declared.",
                name_of(from.reader).c_str(), use);
        bool copies = any_of(instructions(machine.function), [](const Instruction &instruction) {
            return builtin_of(&instruction).startswith("async_work_group");
        });
        std::string where =
            line_of(user) == line_of(from.reader) ? "" : words(" at line %u", line_of(user));
        return words(
            "%s reads %s, which nothing has written, and the value %s%s. %s", from.item.c_str(),
            element_name(*from.object, from.offset).c_str(), use, where.c_str(),
            from.object->memory >= 0
                ? words("Fill or upload %s before this launch.", object_name(*from.object).c_str())
                      .c_str()
            : from.object->space == Space::LOCAL && copies
                ? "Write it first; an asynchronous copy has done so only after wait_group_events."
            : from.object->space == Space::LOCAL
                ? "Local memory does not start as zeros: write it, and wait at a barrier, first."
                : "Private arrays do not start as zeros: set it first.");
    });
}

const UnsetBytes::Marks *UnsetBytes::marks_of(unsigned item, const Value *value) const
{
    auto found = values[item].find(value);
    return found == values[item].end() ? nullptr : &found->second;
}

UnsetBytes::Marks UnsetBytes::stored_by(const Access &access) const
{
    const Instruction *instruction = access.instruction;
    if (access.atomic)
        return {};
    if (access.item == EVERY_ITEM || !read_through(instruction).empty())
        return loaded;
    bool image = access.object->space == Space::IMAGE;
    const Marks *marks = marks_of(access.item, instruction->getOperand(image ? 2 : 0));
    if (!marks || (!image && marks->size() >= access.size && marks->size() < 2 * access.size))
        return marks ? *marks : Marks();
    return is_contained(*marks, 0) ? Marks() : Marks(access.size, marks->front()); /* converted */
}

bool UnsetBytes::accessed(const Access &access)
{
    const Object &object = *access.object;
    bool global = object.space != Space::PRIVATE && object.space != Space::LOCAL, unset = false;
    Marks stored = access.store ? stored_by(access) : Marks();
    if (access.store || access.item == EVERY_ITEM)
        loaded.clear();
    stored.resize(access.size);
    uint32_t *cells = nullptr;
    for (size_t i = 0; i < access.size; i++) {
        uintptr_t at = (uintptr_t)access.bytes + i;
        cells = cells && at % 8 ? cells : written[!global][at / 8].data();
        uint32_t &cell = cells[at % 8];
        bool fresh = !cell && starts_unset(object, access.offset + i);
        unset |= fresh && !i;
        if (access.store)
            cell = 1 + stored[i];
        else if (fresh)
            loaded.push_back(origin(access.instruction, &object, access.offset, access.item));
        else
            loaded.push_back(cell ? cell - 1 : 0);
    }
    if (global && unset && !access.store)
        faults.add("unwritten-read", access.instruction, &object, [&] {
            return words("%s reads %s, which nothing has written.",
                         item_name(machine, access.item).c_str(),
                         element_name(object, access.offset).c_str());
        });
    if (access.atomic && !access.store && first_mark(loaded) &&
        !builtin_of(access.instruction).endswith("_xchg"))
        report(first_mark(loaded), access.instruction, "is what an atomic starts from");
    if (access.store && global && !is_contained(stored, 0)) {
        const Object *from = origins[without_set_bits(stored[0]) / 2].object;
        /* A word that is set bit by bit is no result yet; the device tells if it stays so. */
        if (from == &object && any_of(stored, [](uint32_t mark) { return mark >> SET_BITS_AT; }))
            return unset;
        if (stored[0] & COMPUTED || !from || wholly_unset(*from))
            report(stored[0], access.instruction,
                   words("goes into %s", object.name.c_str()).c_str());
    }
    return unset;
}

/* The marks of an instruction that only picks and arranges bytes; else empty. */
UnsetBytes::Marks UnsetBytes::moved(unsigned item, const Instruction *instruction,
                                    TypedValue result) const
{
    Marks marks(result.size * result.num);
    auto copy = [&](const Value *from, size_t from_byte, size_t to_byte, size_t count) {
        const Marks *source = marks_of(item, from);
        for (size_t i = 0; i < count && to_byte + i < marks.size(); i++)
            marks[to_byte + i] =
                source && from_byte + i < source->size() ? (*source)[from_byte + i] : 0;
    };
    auto operand = [&](unsigned index) { return instruction->getOperand(index); };
    auto number = [&](unsigned index) { return machine.value(item, operand(index)).getUInt(); };
    bool chooses = builtin_of(instruction) == "select";
    size_t size = result.size;
    if (auto *phi = dyn_cast<PHINode>(instruction)) {
        copy(phi->getIncomingValueForBlock(previous), 0, 0, marks.size());
    } else if (isa<BitCastInst>(instruction)) {
        copy(operand(0), 0, 0, marks.size());
    } else if (isa<ExtractElementInst>(instruction)) {
        copy(operand(0), number(1) * size, 0, size);
    } else if (isa<InsertElementInst>(instruction)) {
        copy(operand(0), 0, 0, marks.size());
        copy(operand(1), 0, number(2) * size, size);
    } else if (auto *shuffle = dyn_cast<ShuffleVectorInst>(instruction)) {
        int width = cast<FixedVectorType>(operand(0)->getType())->getNumElements();
        for (unsigned i = 0; i < result.num; i++)
            if (int from = shuffle->getMaskValue(i); from >= 0)
                copy(operand(from / width), from % width * size, i * size, size);
    } else if (isa<TruncInst, ZExtInst>(instruction)) {
        size_t from = machine.value(item, operand(0)).size;
        for (unsigned i = 0; i < result.num; i++)
            copy(operand(0), i * from, i * size, std::min(from, size));
    } else if ((isa<SelectInst>(instruction) || chooses) &&
               !marks_of(item, operand(chooses ? 2 : 0))) {
        TypedValue test = machine.value(item, operand(chooses ? 2 : 0));
        for (unsigned i = 0; i < result.num; i++) {
            bool yes =
                chooses && test.num > 1 ? test.getSInt(i) < 0 : test.getUInt(i % test.num) != 0;
            copy(operand(yes ? 1 : chooses ? 0 : 2), i * size, i * size, size);
        }
    } else {
        marks.clear();
    }
    return marks;
}

/* An element of the result is unset if that of an operand is, unless a mask or a shift drops it. */
UnsetBytes::Marks UnsetBytes::computed(unsigned item, const Instruction *instruction,
                                       TypedValue result) const
{
    Marks marks(result.size * result.num);
    StringRef name = builtin_of(instruction);
    if (name.startswith("shuffle") || name == "bitselect" ||
        isa<InsertValueInst, ExtractValueInst>(instruction))
        return marks;
    unsigned code = instruction->getOpcode();
    bool by_byte = instruction->isBitwiseLogicOp();
    for (const Use &operand : instruction->operands()) {
        const Marks *source = marks_of(item, operand);
        if (!source)
            continue;
        TypedValue value = machine.value(item, operand), other = {};
        if (isa<BinaryOperator>(instruction) &&
            !marks_of(item, instruction->getOperand(!operand.getOperandNo())))
            other = machine.value(item, instruction->getOperand(!operand.getOperandNo()));
        for (size_t at = 0; at < marks.size(); at++) {
            size_t lane = at / result.size, byte = at % result.size;
            ArrayRef<uint32_t> from = *source;
            if (value.num == result.num)
                from = from.slice(lane * value.size, value.size);
            if (by_byte) {
                from = from.slice(byte, 1);
            } else if (other.data && instruction->isLogicalShift() && !operand.getOperandNo()) {
                int64_t by = other.getUInt(lane) / 8,
                        moved_from = code == Instruction::Shl ? byte - by : byte + by;
                from = moved_from < 0 || moved_from >= result.size ? ArrayRef<uint32_t>()
                                                                   : from.slice(moved_from, 1);
            }
            uint8_t ones = instruction->getType()->isIntOrIntVectorTy(1) ? 1 : 255, set_bits = 0;
            if (other.data && by_byte)
                set_bits = from[0] >> SET_BITS_AT | (code == Instruction::And  ? ~other.data[at]
                                                     : code == Instruction::Or ? other.data[at]
                                                                               : 0);
            set_bits &= ones;
            bool dropped = set_bits == ones ||
                           (other.data && code == Instruction::Mul && !other.getUInt(lane));
            if (first_mark(from) && !dropped)
                marks[at] = without_set_bits(first_mark(from)) | COMPUTED |
                            (uint32_t)set_bits << SET_BITS_AT;
        }
    }
    return marks;
}

void UnsetBytes::executed(unsigned item, const Instruction *instruction, TypedValue result)
{
    auto set = [&](const Value *value, Marks marks) {
        if (first_mark(marks))
            values[item][value] = std::move(marks);
        else
            values[item].erase(value);
    };
    if (!isa<PHINode>(instruction)) {
        for (auto &[phi, marks] : phis)
            set(phi, std::move(marks));
        phis.clear();
    }
    size_t size = result.size * result.num;
    Marks marks;
    bool reads = !loaded.empty(),
         involved = !values[item].empty() &&
                    any_of(instruction->operands(),
                           [&](const Value *operand) { return marks_of(item, operand); });
    if (involved && instruction->isTerminator())
        report(first_mark(*marks_of(item, instruction->getOperand(0))), instruction,
               "decides a branch");
    if (involved)
        for (const auto &pointers : {read_through(instruction), written_through(instruction)})
            for (const Value *pointer : pointers)
                if (const Marks *address = marks_of(item, pointer))
                    report(first_mark(*address), instruction, "decides an address");

    if (isa<FreezeInst>(instruction)) {
        marks.assign(size, origin(instruction, nullptr, 0, item));
    } else if (reads && first_mark(loaded)) {
        bool converts =
            builtin_of(instruction).contains("half") || builtin_of(instruction).contains("image");
        marks = !converts ? loaded : is_contained(loaded, 0) ? Marks() : Marks(size, loaded[0]);
        marks.resize(size);
    } else if (!reads && involved && size && (marks = moved(item, instruction, result)).empty()) {
        marks = computed(item, instruction, result);
    }
    loaded.clear();
    if (isa<PHINode>(instruction))
        phis.emplace_back(instruction, std::move(marks));
    else if (!marks.empty() || !values[item].empty())
        set(instruction, std::move(marks));
}
