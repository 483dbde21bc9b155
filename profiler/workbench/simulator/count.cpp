/* A launch's counts as JSON: by line, by object and by access. explain/counts.h reads them. */
#include "profiler/workbench/capture.h"
#include "profiler/workbench/simulator/costs.h"
#include "profiler/workbench/simulator/simulator.h"
#include "profiler/workbench/simulator/warps.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include <cmath>

using namespace llvm;

namespace
{

const char *const SPACES[] = {"private", "global", "constant", "local", "image"};

constexpr size_t REGISTER_BYTES = 1024; /* the most that a GPU has for one work-item */

struct Line : Cost {
    double load_bytes = 0, store_bytes = 0, constant_bytes = 0, local_bytes = 0, private_bytes = 0;
    const ConstantFP *literal = nullptr;
};

/* Compilers keep an array in registers if unrolling makes every index into it a constant. */
std::set<std::string> arrays_in_memory(const Machine &machine, const Flow &flow)
{
    std::set<std::string> names;
    for (const Instruction &instruction : instructions(machine.function))
        for (const auto &pointers : {read_through(&instruction), written_through(&instruction)})
            for (const Value *pointer : pointers)
                if (isa_and_nonnull<AllocaInst>(object_of(pointer)) &&
                    !flow.constant_when_unrolled(pointer))
                    names.insert(name_of(object_of(pointer)));
    return names;
}

/* Of how many work-items the addresses of an access can differ, by the ids that they come from. */
double distinct_items(const Machine &machine, const Flow &flow, const Site &site)
{
    const Instruction *instruction = std::get<0>(site);
    std::vector<const Value *> address(instruction->op_begin(), instruction->op_end());
    if (auto *store = dyn_cast<StoreInst>(instruction))
        address = {store->getPointerOperand()};
    bool in_group[3] = {}, of_group[3] = {};
    for (const Value *source : flow.sources_of(address)) {
        StringRef name = builtin_of(source);
        if (is_atomic(source))
            return INFINITY;
        if (!name.startswith("get_") || !name.endswith("_id"))
            continue;
        auto *dimension = dyn_cast<ConstantInt>(cast<CallInst>(source)->getOperand(0));
        for (unsigned d = 0; d < 3; d++)
            if (!dimension || dimension->getZExtValue() == d) {
                in_group[d] |= !name.contains("group");
                of_group[d] |= !name.contains("local");
            }
    }
    double items = 1;
    for (unsigned d = 0; d < 3; d++)
        items *= (in_group[d] ? machine.local[d] : 1.0) * (of_group[d] ? machine.groups[d] : 1.0);
    return items;
}

/* The bytes of each buffer that are read or written at least once: no more than any of three
 * bounds. */
double distinct_bytes(const Machine &machine, const Flow &flow, const Tally &tally, bool stores)
{
    std::map<const Object *, Traffic> objects;
    for (const auto &[site, traffic] : tally.sites) {
        auto [instruction, object, store] = site;
        if (store != stores || object->space == Space::PRIVATE || object->space == Space::LOCAL)
            continue;
        Traffic &sum = objects[object];
        sum.bytes += is_barrier(instruction)
                         ? traffic.bytes
                         : std::min(traffic.bytes,
                                    traffic.most_by_one_item * distinct_items(machine, flow, site));
        sum.lowest = std::min(sum.lowest, traffic.lowest);
        sum.end = std::max(sum.end, traffic.end);
    }
    double bytes = 0;
    for (const auto &[object, sum] : objects)
        bytes += sum.end ? std::min<double>(sum.bytes, sum.end - sum.lowest) : 0;
    return std::round(bytes);
}

/* The commonest stride with its share of all, and the share of those longer than a cache line. */
json_t *strides_json(const std::map<int64_t, double> &strides)
{
    double all = 0, most = 0, far = 0;
    int64_t commonest = 0;
    for (auto [stride, times] : strides) {
        all += times;
        far += std::abs(stride) >= 64 ? times : 0;
        if (times > most)
            most = times, commonest = stride;
    }
    return all ? json_pack("{s:I, s:f, s:f}", "bytes", (json_int_t)commonest, "share", most / all,
                           "far", far / all)
               : json_null();
}

json_t *site_json(const Flow &flow, const Site &site, const Traffic &traffic, const Warps &warps)
{
    auto [instruction, object, store] = site;
    std::vector<const Value *> pointers =
        store ? written_through(instruction) : read_through(instruction);
    json_t *json = json_pack(
        "{s:i, s:s, s:s, s:I, s:b, s:b, s:f, s:f, s:f, s:b}", "line", line_of(instruction), "name",
        object->name.c_str(), "space", SPACES[(int)object->space], "object_bytes",
        (json_int_t)object->size, "store", store, "atomic", is_atomic(instruction), "accesses",
        traffic.accesses, "bytes", traffic.bytes, "by_one_item",
        traffic.most_by_one_item / traffic.bytes * traffic.accesses, "variable_index",
        !pointers.empty() && !flow.constant_when_unrolled(pointers[0]));
    if (!store && !pointers.empty() && flow.sources_of({pointers[0]}).count(instruction))
        json_object_set_new(json, "chained", json_true());
    auto found = warps.patterns.find(site);
    if (found == warps.patterns.end())
        return json;
    const Pattern &sum = found->second;
    json_object_set_new(json, "item_stride", strides_json(sum.item_strides));
    json_object_set_new(json, "turn_stride", strides_json(sum.turn_strides));
    json_object_set_new(
        json, "request",
        json_pack("{s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f}", "items", sum.accesses / sum.requests,
                  "bytes", sum.bytes / sum.requests, "sectors", sum.sectors / sum.requests,
                  "sector_bytes", sum.sector_bytes / sum.requests, "lines",
                  sum.lines / sum.requests, "passes", sum.passes / sum.requests, "fewest_passes",
                  sum.fewest_passes / sum.requests, "collisions", sum.collisions / sum.requests));
    return json;
}

json_t *line_json(unsigned number, const Line &line)
{
    json_t *json = json_pack("{s:i}", "line", number);
    const std::pair<const char *, double> figures[] = {{"flops", line.flops},
                                                       {"double_flops", line.double_flops},
                                                       {"other_ops", line.other_ops},
                                                       {"slots", line.slots},
                                                       {"barriers", line.barriers},
                                                       {"load_bytes", line.load_bytes},
                                                       {"store_bytes", line.store_bytes},
                                                       {"constant_bytes", line.constant_bytes},
                                                       {"local_bytes", line.local_bytes},
                                                       {"private_bytes", line.private_bytes}};
    for (auto [key, value] : figures)
        json_object_set_new(json, key, json_real(std::round(value)));
    if (line.literal)
        json_object_set_new(
            json, "double_literal",
            json_string(
                words("%.15g", std::fabs(line.literal->getValueAPF().convertToDouble())).c_str()));
    return json;
}

double &bytes_of(Line &line, Space space, bool store)
{
    return space == Space::PRIVATE    ? line.private_bytes
           : space == Space::LOCAL    ? line.local_bytes
           : space == Space::CONSTANT ? line.constant_bytes
           : store                    ? line.store_bytes
                                      : line.load_bytes;
}

/* NULL unless the preludes asked for them. */
json_t *own_macros(const Module &module)
{
    json_t *all = nullptr;
    while (auto *text = module.getNamedGlobal(words("oclap_macros_%zu", json_array_size(all)))) {
        auto *bytes = dyn_cast<ConstantDataArray>(text->getInitializer());
        all = all ? all : json_array();
        json_array_append_new(all, json_string_nocheck(bytes ? bytes->getAsString().data() : ""));
    }
    return all;
}

} // namespace

json_t *count_launch(const capture &capture, double seconds, const json_t *preludes)
{
    Machine machine(capture, Form::optimized, seconds, CLOCK_PROCESS_CPUTIME_ID, preludes);
    Flow flow(*machine.function);
    machine.allow(0.7);
    Estimate estimate = estimate_launch(machine, flow);
    bool hurried = machine.out_of_time();
    machine.allow(1);
    Warps warps = sample_warps(machine, flow, estimate.sampling);

    std::map<unsigned, Line> lines;
    std::unordered_map<const Instruction *, size_t> order;
    const double *runs = estimate.tally.blocks.data();
    for (const BasicBlock &block : *machine.function) {
        for (const Instruction &instruction : block) {
            order.emplace(&instruction, order.size());
            Cost cost = cost_of(&instruction, machine.single_precision_constants);
            if (!*runs || !(cost.slots || cost.barriers))
                continue;
            Line &line = lines[line_of(&instruction)];
            line.add(cost, *runs);
            if (!line.literal && cost.double_flops)
                line.literal = promoting_literal(&instruction);
        }
        runs++;
    }

    std::set<std::string> in_memory = arrays_in_memory(machine, flow);
    std::map<std::tuple<size_t, bool, std::string>, json_t *> ordered;
    for (const auto &[site, traffic] : estimate.tally.sites) {
        auto [instruction, object, store] = site;
        if (object->space == Space::PRIVATE && !in_memory.count(object->name) &&
            object->size <= REGISTER_BYTES)
            continue;
        bytes_of(lines[line_of(instruction)], object->space, store) += traffic.bytes;
        ordered[{order[instruction], store, object->name}] = site_json(flow, site, traffic, warps);
    }

    json_t *by_line = json_array(), *sites = json_array(), *branches = json_array();
    for (const auto &[number, line] : lines)
        json_array_append_new(by_line, line_json(number, line));
    for (const auto &entry : ordered)
        json_array_append_new(sites, entry.second);
    for (const Branch &branch : warps.branches)
        json_array_append_new(branches,
                              json_pack("{s:i, s:b, s:f, s:f}", "line", branch.line, "loop",
                                        branch.loop, "idle", branch.idle, "active", branch.active));
    const DISubprogram *kernel = machine.function->getSubprogram();
    return json_pack("{s:s, s:f, s:b, s:b, s:i, s:f, s:f, s:o, s:o, s:o, s:o*}", "quality",
                     estimate.quality, "items_run", estimate.tally.items, "skipped_turns",
                     estimate.skipped_turns, "out_of_time", hurried || machine.out_of_time(),
                     "kernel_line",
                     kernel && kernel->getFilename() == CAPTURE_SOURCE_NAME ? kernel->getLine() : 0,
                     "distinct_load_bytes", distinct_bytes(machine, flow, estimate.tally, false),
                     "distinct_store_bytes", distinct_bytes(machine, flow, estimate.tally, true),
                     "lines", by_line, "sites", sites, "branches", branches, "macros",
                     own_macros(*machine.function->getParent()));
}
