/*
 * Oclgrind's own pipeline optimises for size: it leaves calls, merges lines, and makes intrinsics
 * and odd integer widths that its interpreter lacks. So Clang's output is taken as it is, and only
 * the passes that decide which loads and stores remain are run on it.
 */
#include "profiler/workbench/simulator/program.h"

#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Scalar.h>

using namespace llvm;

/*
 * This replaces Oclgrind's function, which turns the store of a vector literal into a store of the
 * whole vector and one for each element. narrow_vector_accesses() keeps the useful part.
 */
__attribute__((visibility("default"))) void oclgrind::Program::removeLValueLoads()
{
}

/* This replaces Oclgrind's function, which crashes on inline assembly, even in another kernel. */
__attribute__((visibility("default"))) void oclgrind::Program::stripDebugIntrinsics()
{
    for (Function &function : *m_module)
        for (Instruction &instruction : make_early_inc_range(instructions(function)))
            if (isa<DbgInfoIntrinsic>(instruction))
                instruction.eraseFromParent();
}

namespace
{

/* The options that decide what the source means. The rest are for other compilers. */
std::string portable_options(const std::string &options, bool keep_standard)
{
    std::string kept;
    bool takes_value = false;
    for (size_t at = 0, end; at < options.size(); at = end + 1) {
        bool quoted = false;
        for (end = at; end < options.size() && (quoted || !isspace((unsigned char)options[end]));
             end++)
            quoted ^= options[end] == '"';
        StringRef word(options.data() + at, end - at);
        if (word.empty())
            continue;
        if (takes_value || word.startswith("-D") || word.startswith("-U"))
            kept += " " + word.str();
        else if (word == "-cl-fast-relaxed-math")
            kept += " -D__FAST_RELAXED_MATH__=1";
        else if (keep_standard && word.startswith("-cl-std="))
            kept += " -cl-std=CL2.0";
        takes_value = word == "-D" || word == "-U";
    }
    return kept;
}

std::string first_error(StringRef log)
{
    size_t at = log.find("error: ");
    return (at == StringRef::npos ? log : log.substr(at + 7)).split('\n').first.str();
}

/* The interpreter has no generic address space, so version 1.2 is tried first. */
oclgrind::Program *build_unit(const oclgrind::Context &context, const Unit &unit, std::string &log)
{
    auto *program = new oclgrind::Program(&context, unit.prelude + unit.text);
    /* A device's side may need version 2.0 where no option asks for it. A fence is no work. */
    std::string given =
        unit.options + (unit.prelude.empty() ? "" : " -cl-std=CL2.0 -D__builtin_ia32_sfence()=");
    for (bool keep_standard : {false, true}) {
        std::string options = "-O1 -disable-llvm-passes -disable-lifetime-markers -w "
                              "-relaxed-aliasing" +
                              portable_options(given, keep_standard);
        if (program->build(oclgrind::Program::BUILD, options.c_str()))
            return program;
        if (given.find("-cl-std=") == std::string::npos)
            break;
    }
    log = program->getBuildLog();
    return nullptr;
}

/* The lines of the unit's text that have errors. Oclgrind's log takes no notice of #line. */
std::set<unsigned> faulty_lines(StringRef log, const Unit &unit)
{
    std::set<unsigned> lines;
    for (StringRef rest = log, line; !rest.empty();) {
        std::tie(line, rest) = rest.split('\n');
        if (unsigned number; line.contains(" error: ") &&
                             !line.split(':').second.split(':').first.getAsInteger(10, number))
            lines.insert(number - StringRef(unit.prelude).count('\n'));
    }
    return lines;
}

/*
 * A device's side of a conditional may be beyond Oclgrind and yet no concern of this kernel. So
 * what does not compile is left out, then what needs that, and so on. `error` gets the first error.
 */
oclgrind::Program *compile_unit(const oclgrind::Context &context, Unit unit, std::string &error)
{
    for (std::string log;;) {
        if (oclgrind::Program *program = build_unit(context, unit, log))
            return program;
        if (error.empty())
            error = "Oclgrind cannot compile it (" + first_error(log) + ")";
        if (unit.prelude.empty() || !blank_declarations(unit.text, faulty_lines(log, unit)))
            throw Unsupported{error};
    }
}

void run_passes(Module &module, const char *passes)
{
    /* Work that a branch skips must not be counted, so no branch becomes a select. */
    const char *const flags[] = {"", "-phi-node-folding-threshold=0",
                                 "-two-entry-phi-node-folding-threshold=0",
                                 "-speculate-one-expensive-inst=false"};
    if (static bool set = false; !std::exchange(set, true))
        LLVMParseCommandLineOptions(std::size(flags), flags, nullptr);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(wrap(&module), passes, nullptr, options);
    LLVMDisposePassBuilderOptions(options);
    if (error)
        throw Unsupported{LLVMGetErrorMessage(error)};
}

std::vector<Instruction *> instructions_of(Function &function)
{
    std::vector<Instruction *> all;
    for (Instruction &instruction : instructions(function))
        all.push_back(&instruction);
    return all;
}

/* Clang calls every function convergent, which would keep get_global_id() inside loops. */
void prepare_for_inlining(Module &module, Function &kernel)
{
    for (Function &function : module) {
        if (function.isDeclaration() && function.onlyReadsMemory() && !function.isIntrinsic()) {
            function.removeFnAttr(Attribute::Convergent);
            if (function.doesNotAccessMemory())
                function.addFnAttr(Attribute::Speculatable);
            for (User *user : function.users())
                if (auto *call = dyn_cast<CallInst>(user))
                    call->removeFnAttr(Attribute::Convergent);
        } else if (!function.isDeclaration() && &function != &kernel) {
            function.removeFnAttr(Attribute::OptimizeNone);
            function.removeFnAttr(Attribute::NoInline);
            function.addFnAttr(Attribute::AlwaysInline);
            function.setLinkage(GlobalValue::InternalLinkage);
        }
    }
}

void mark_unset_variables(Function &kernel)
{
    for (Instruction *instruction : instructions_of(kernel)) {
        auto *variable = dyn_cast<AllocaInst>(instruction);
        if (!variable || variable->getAllocatedType()->isAggregateType())
            continue;
        Instruction *next = variable->getNextNode();
        auto *unset = new FreezeInst(UndefValue::get(variable->getAllocatedType()),
                                     variable->getName() + ".unset", next);
        new StoreInst(unset, variable, next);
    }
}

/* Clang loads the whole vector for `v[i].x`, and stores it back for `v[i].x = 1`. */
void narrow_vector_stores(oclgrind::Program &program, Function &kernel)
{
    std::vector<StoreInst *> stores;
    for (Instruction &instruction : instructions(kernel)) {
        auto *store = dyn_cast<StoreInst>(&instruction);
        auto *value = store ? dyn_cast<Instruction>(store->getValueOperand()) : nullptr;
        if (!value || !store->getPointerAddressSpace() ||
            !isa<InsertElementInst, ShuffleVectorInst>(value))
            continue;
        auto *load = dyn_cast<LoadInst>(value->getOperand(0));
        if (load && load->getPointerOperand() == store->getPointerOperand())
            stores.push_back(store);
    }
    for (StoreInst *store : stores)
        program.scalarizeAggregateStore(store);
}

void narrow_vector_loads(Function &kernel)
{
    for (Instruction *instruction : instructions_of(kernel)) {
        auto *load = dyn_cast<LoadInst>(instruction);
        auto *use =
            load && load->hasOneUse() ? dyn_cast<ExtractElementInst>(load->user_back()) : nullptr;
        if (!use || !isa<ConstantInt>(use->getIndexOperand()))
            continue;
        Value *index = use->getIndexOperand();
        auto *pointer =
            GetElementPtrInst::Create(load->getType(), load->getPointerOperand(),
                                      {ConstantInt::get(index->getType(), 0), index}, "", load);
        auto *element = new LoadInst(use->getType(), pointer, "", load);
        element->setDebugLoc(load->getDebugLoc());
        use->replaceAllUsesWith(element);
    }
}

/* With all calls inlined, most generic pointers can be traced to one address space. */
void resolve_generic_pointers(Function &kernel)
{
    constexpr unsigned GENERIC = 4;
    legacy::FunctionPassManager passes(kernel.getParent());
    passes.add(createInferAddressSpacesPass(GENERIC));
    passes.run(kernel);
}

/* Optimisation makes them of a vector or a struct that is stored whole and loaded in parts. */
bool has_odd_integers(Function &kernel)
{
    return any_of(instructions(kernel), [](const Instruction &instruction) {
        unsigned bits = instruction.getType()->isIntOrIntVectorTy()
                            ? instruction.getType()->getScalarSizeInBits()
                            : 1;
        return bits != 1 && (bits < 8 || bits > 64 || !isPowerOf2_32(bits));
    });
}

/* Removes hints that the interpreter does not know, and refuses what it cannot do. */
void fit_to_interpreter(Function &kernel)
{
    for (Instruction *instruction : instructions_of(kernel)) {
        auto *call = dyn_cast<CallInst>(instruction);
        StringRef name = builtin_of(instruction);
        /* The interpreter takes a built-in's address space from its argument. */
        for (Use &operand : instruction->operands())
            if (auto *generic = dyn_cast<AddrSpaceCastOperator>(operand); generic && call)
                operand = generic->getPointerOperand();
        if (name.startswith("llvm.experimental.noalias") || name.startswith("llvm.lifetime") ||
            name == "llvm.assume" || name == "prefetch" || name.startswith("llvm.prefetch")) {
            instruction->eraseFromParent();
        } else if (name == "printf") {
            instruction->replaceAllUsesWith(Constant::getNullValue(instruction->getType()));
            instruction->eraseFromParent();
        } else if (call && name.empty()) {
            throw Unsupported{call->isInlineAsm() ? "it has inline assembly"
                                                  : "it has a call that cannot be inlined"};
        }
    }
    /* Oclgrind allocates the local variables whose names start with the kernel's. */
    for (GlobalVariable &variable : kernel.getParent()->globals())
        if (variable.getAddressSpace() == oclgrind::AddrSpaceLocal)
            variable.setName(kernel.getName() + "." + name_of(&variable));
}

} // namespace

oclgrind::Program *compile(const oclgrind::Context &context, const std::vector<Unit> &units,
                           const std::string &name, Form form)
{
    std::string error;
    oclgrind::Program *program = compile_unit(context, units[0], error);
    if (units.size() > 1) {
        std::list<const oclgrind::Program *> parts = {program};
        for (size_t i = 1; i < units.size(); i++)
            parts.push_back(compile_unit(context, units[i], error));
        if (!(program = oclgrind::Program::createFromPrograms(&context, parts, "")))
            throw Unsupported{"Oclgrind cannot link it"};
    }
    Module &module = *program->m_module;
    Function *kernel = module.getFunction(name);
    if (!kernel || kernel->isDeclaration())
        throw Unsupported{error.empty() ? "its source defines no such kernel for Oclgrind" : error};

    prepare_for_inlining(module, *kernel);
    run_passes(module, "function(lower-expect),always-inline,globaldce");
    narrow_vector_stores(*program, *kernel);
    if (form == Form::literal)
        mark_unset_variables(*kernel);
    run_passes(module, "function(mem2reg)");
    resolve_generic_pointers(*kernel);
    if (form == Form::literal) {
        run_passes(module, "function(mem2reg,adce,simplifycfg)");
    } else {
        run_passes(module, "function(sroa,early-cse<memssa>,simplifycfg,sroa,instsimplify,"
                           "loop-mssa(loop-rotate,licm),gvn,adce,simplifycfg)");
        if (has_odd_integers(*kernel))
            return compile(context, units, name, Form::literal);
    }
    narrow_vector_loads(*kernel);
    fit_to_interpreter(*kernel);
    run_passes(module, "function(dce,loop-simplify)");
    program->allocateProgramScopeVars();
    return program;
}
