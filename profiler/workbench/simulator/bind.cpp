/* Sets a machine up from a capture: the program, the sizes and the arguments. */
#include "profiler/workbench/capture.h"
#include "profiler/workbench/simulator/machine.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace oclgrind;

namespace
{

constexpr size_t MOST_ITEMS_IN_GROUP = 16384;

std::vector<Unit> units_of(const capture &capture, const json_t *preludes)
{
    std::vector<Unit> units;
    for (const capture_unit &unit : llvm::makeArrayRef(capture.units, capture.unit_count)) {
        if (!unit.source)
            throw Unsupported{"the capture has no source"};
        capture_error error;
        text_options options = {nullptr, true, true};
        char *text = capture_text(&unit, &options, &error);
        if (!text)
            throw Unsupported{error.text};
        const char *prelude = json_string_value(json_array_get(preludes, units.size()));
        units.push_back({text, unit.options, prelude ? prelude : ""});
        free(text);
    }
    return units;
}

uint32_t sampler_bits(const capture_argument &sampler)
{
    return (sampler.normalized ? CLK_NORMALIZED_COORDS_TRUE : 0) |
           (sampler.filter == CL_FILTER_LINEAR ? CLK_FILTER_LINEAR : CLK_FILTER_NEAREST) |
           (sampler.addressing == CL_ADDRESS_CLAMP_TO_EDGE     ? CLK_ADDRESS_CLAMP_TO_EDGE
            : sampler.addressing == CL_ADDRESS_CLAMP           ? CLK_ADDRESS_CLAMP
            : sampler.addressing == CL_ADDRESS_REPEAT          ? CLK_ADDRESS_REPEAT
            : sampler.addressing == CL_ADDRESS_MIRRORED_REPEAT ? CLK_ADDRESS_MIRRORED_REPEAT
                                                               : CLK_ADDRESS_NONE);
}

size_t pixel_bytes(const capture_image &image)
{
    return image.width * image.height * image.depth * image.array_size * image.element_size;
}

} // namespace

Machine::Machine(const capture &capture, Form form, double seconds, clockid_t clock,
                 const json_t *preludes)
    : Plugin(this), clock(clock), seconds(seconds), allowed(seconds)
{
    program = compile(*this, units_of(capture, preludes), capture.kernel, form);
    function = program->m_module->getFunction(capture.kernel);
    try {
        program->m_interpreterCache[function] =
            new InterpreterCache(const_cast<llvm::Function *>(function));
        kernel = new Kernel(program, function, function->getParent());
        single_precision_constants =
            strstr(capture.units[0].options, "-cl-single-precision-constant");
        choose_local_size(capture);
        bind(capture);
        park();
    } catch (FatalError &error) {
        throw Unsupported{words("it uses what Oclgrind lacks (%s)", error.what())};
    }
}

/* Where the driver chose: as drivers do, the largest divisors up to 256 items, first along x. */
void Machine::choose_local_size(const capture &capture)
{
    const geometry &launch = capture.geometry;
    size_t required[3], room = 256;
    kernel->getRequiredWorkGroupSize(required);
    chose_local = !launch.local[0] && !required[0];
    dimensions = launch.dimensions;
    for (unsigned d = 0; d < 3; d++) {
        if (!(global[d] = launch.global[d]))
            throw Unsupported{"the launch has no work-items"};
        offset[d] = launch.offset[d];
        local[d] = launch.local[0] ? launch.local[d] : required[0] ? required[d] : room;
        while (chose_local && global[d] % local[d])
            local[d]--;
        room /= chose_local ? local[d] : 1;
    }
    if ((double)local.x * local.y * local.z > MOST_ITEMS_IN_GROUP)
        throw Unsupported{words("its groups have more than %zu items", MOST_ITEMS_IN_GROUP)};
}

/* A copy of an entry of the capture's memory, which its arguments share. */
uint8_t *Machine::contents(const capture &capture, size_t index)
{
    const capture_memory &memory = capture.memory[index];
    const capture_image &image = memory.image;
    uint8_t *&bytes = memories[index];
    if (bytes)
        return bytes;
    if (memory.kind != MEMORY_IMAGE || !image.is_view) {
        bytes = new uint8_t[memory.size];
        return (uint8_t *)memcpy(bytes, memory.before.bytes, memory.size);
    }
    size_t row = image.width * image.element_size;
    bytes = new uint8_t[pixel_bytes(image)];
    for (size_t y = 0; y < image.height; y++)
        memcpy(bytes + y * row,
               capture.memory[image.buffer].before.bytes + image.offset + y * image.row_pitch, row);
    return bytes;
}

/* Each sub-buffer is a buffer of its own to Oclgrind, so that its own bounds apply. */
size_t Machine::place(const capture &capture, unsigned index)
{
    const capture_argument &argument = capture.arguments[index];
    const capture_memory &memory = capture.memory[argument.memory];
    const llvm::Argument *parameter = function->getArg(index);
    bool image = argument.kind == ARGUMENT_IMAGE, whole = argument.kind != ARGUMENT_BUFFER;
    if (!parameter->getType()->isPointerTy() ||
        image != kernel->getArgumentTypeName(index).startswith("image"))
        throw Unsupported{words("argument %u is not of its parameter's kind", index)};
    llvm::Type *element = parameter->getType()->getPointerElementType();

    Object object;
    object.name = name_of(parameter);
    object.space = image ? Space::IMAGE
                   : parameter->getType()->getPointerAddressSpace() == AddrSpaceConstant
                       ? Space::CONSTANT
                       : Space::GLOBAL;
    object.size = image ? pixel_bytes(memory.image) : whole ? memory.size : argument.size;
    object.argument = index;
    object.memory = argument.memory;
    object.start = whole ? 0 : argument.offset;
    object.element = image                ? memory.image.element_size
                     : element->isSized() ? getTypeSize(element)
                                          : 0;
    object.read_only = argument.access == CL_MEM_READ_ONLY;
    object.write_only = argument.access == CL_MEM_WRITE_ONLY;
    size_t address = getGlobalMemory()->createHostBuffer(
        object.size, contents(capture, argument.memory) + object.start, CL_MEM_USE_HOST_PTR);
    Object &placed = objects[1][getGlobalMemory()->extractBuffer(address)] = object;
    if (!image)
        return address + (whole ? argument.offset : 0);
    const capture_image &from = memory.image;
    placed.image = {
        address,
        {from.order, from.channel_type},
        {from.type, from.width, from.height, from.depth, from.array_size, 0, 0, 0, 0, {}}};
    images[&placed.image] = &placed;
    return (size_t)&placed.image;
}

void Machine::bind(const capture &capture)
{
    if (capture.argument_count != function->arg_size())
        throw Unsupported{"its parameters are not the same for Oclgrind"};
    bool has_svm = false;
    for (size_t i = 0; i < capture.memory_count; i++)
        has_svm |= capture.memory[i].address != 0;
    for (const llvm::Instruction &step : llvm::instructions(function))
        if ((has_svm && llvm::isa<llvm::IntToPtrInst>(step)) ||
            (llvm::isa<llvm::LoadInst>(step) && step.getType()->isPointerTy() &&
             step.getOperand(0)->getType()->getPointerAddressSpace() == AddrSpaceGlobal))
            throw Unsupported{"it follows pointers that are stored in global memory"};
    for (unsigned i = 0; i < capture.argument_count; i++) {
        const capture_argument &argument = capture.arguments[i];
        size_t word = 0;
        TypedValue value = {sizeof word, 1, (unsigned char *)&word};
        bool is_local = kernel->getArgumentAddressQualifier(i) == CL_KERNEL_ARG_ADDRESS_LOCAL;
        if (argument.kind == ARGUMENT_UNSUPPORTED)
            throw Unsupported{words("argument %u was not captured", i)};
        if (argument.kind == ARGUMENT_VALUE)
            value = {(unsigned)argument.size, 1, (unsigned char *)argument.bytes};
        else if (argument.kind == ARGUMENT_LOCAL)
            value = {(unsigned)argument.size, 1, nullptr};
        else if (argument.kind == ARGUMENT_SAMPLER)
            word = sampler_bits(argument);
        else if (argument_has_memory(&argument))
            word = place(capture, i);
        if (argument.kind == ARGUMENT_VALUE && !is_local &&
            value.size != kernel->getArgumentSize(i))
            throw WrongSize{
                {words("argument %u has another size for Oclgrind", i)},
                i,
                words("Its argument %u (%s) is %s, of %zu bytes, and was given %u. Use the "
                      "cl_ types on the host, which have the kernel's sizes and alignments.",
                      i, kernel->getArgumentName(i).str().c_str(),
                      kernel->getArgumentTypeName(i).str().c_str(), kernel->getArgumentSize(i),
                      value.size)};
        if (is_local != (argument.kind == ARGUMENT_LOCAL) ||
            (!is_local && value.size != kernel->getArgumentSize(i)))
            throw Unsupported{words("argument %u has another size or kind for Oclgrind", i)};
        kernel->setArgument(i, value);
    }
}
