/*
 * Turns stacks into stages, by dropping in turn:
 *
 *  1. what is not the program's: the loader, bindings, ourselves, start-up and the interpreter;
 *  2. launch helpers, through which many callers send different kernels down one path, and the
 *     insides of a library where they launch nothing;
 *  3. stripped code, where there are names nearby, unless it groups several kernels. Where a script
 *     calls a library that is all stripped, the call stands for it;
 *  4. functions that tell nothing apart, in that all their caller's commands pass through them,
 *     unless they are the way into a library or a script's own.
 */
#include "profiler/analysis/tables/stacks.h"

#include "base/folder.h"
#include "base/hash.h"
#include "profiler/analysis/support/lookup.h"
#include "profiler/analysis/symbols/symbols.h"

/* What the stacks of kernel launches say of one function. */
struct function {
    uint64_t way_down;
    const char *kernel;
    uint64_t caller;
    bool forks, many_kernels, many_callers;
};

/* A function under a given chain of callers. */
struct node {
    uint32_t children;
    bool enqueues;
};

struct chooser {
    struct scratch *scratch;
    struct path *paths;
    struct map *function_numbers, *node_numbers;
    struct function *functions;
    struct node *nodes;
};

static bool is_machinery(const struct trace *trace, const struct trace_location *location)
{
    const char *path =
        location->module == TRACE_NONE ? "" : trace->modules.at[location->module].path;
    return !location->function || symbols_are_machinery(path, location->function);
}

static void drop_machinery(struct chooser *chooser)
{
    const struct trace *trace = chooser->scratch->trace;
    bool *machinery = NEW(chooser->scratch, FOR_STEP, bool, trace->locations.count);
    for (size_t i = 0; i < trace->locations.count; i++)
        machinery[i] = is_machinery(trace, &trace->locations.at[i]);
    for (size_t i = 0; i < trace->stacks.count; i++) {
        struct trace_stack stack = trace->stacks.at[i];
        struct path *path = &chooser->paths[i];
        path->at = NEW(chooser->scratch, FOR_STEP, const struct trace_location *, stack.depth);
        for (uint32_t j = 0; j < stack.depth; j++) {
            uint32_t location = trace->stack_items.at[stack.first + j];
            if (!machinery[location])
                path->at[path->depth++] = &trace->locations.at[location];
            else if (j == 1 && stack.depth > 3 && path->depth && symbols_stripped(path->at[0]))
                path->depth = 0; /* that was _start, without its name */
        }
    }
}

static struct function *function_of(struct chooser *chooser, const struct trace_location *location)
{
    return &chooser->functions[scratch_number(chooser->scratch, chooser->function_numbers,
                                              (uintptr_t)location->function)];
}

/* The same for a place in the code in every process. */
static uint64_t hash_location(const struct trace_location *location, uint64_t seed)
{
    uint64_t key[] = {(uintptr_t)location->function, location->address};
    return hash_bytes(key, sizeof key, seed);
}

static void study_launch(struct chooser *chooser, struct path path, const char *kernel)
{
    uint64_t way_down = 0;
    for (uint32_t i = path.depth; i-- > 1;) {
        struct function *function = function_of(chooser, path.at[i]);
        uint64_t caller = hash_location(path.at[i - 1], 0);
        way_down = hash_location(path.at[i], way_down);
        if (!function->kernel)
            *function = (struct function){.way_down = way_down, .kernel = kernel, .caller = caller};
        function->forks |= function->way_down != way_down;
        function->many_kernels |= function->kernel != kernel;
        function->many_callers |= function->caller != caller;
    }
}

static bool enters_library(struct path path, uint32_t i)
{
    return i && path.at[i]->module != path.at[i - 1]->module && !symbols_stripped(path.at[i]);
}

/* The outermost code is the program: a script's own functions, or the module that they start in. */
static const struct trace_location *innermost(struct path path, bool with_line)
{
    static const char *const comprehensions[] = {"*<genexpr>", "*<*comp>", NULL};
    static const char *const generated[] = {"<frozen *", "<* internals>", NULL};
    const struct trace_location *found = NULL;
    int best = 0;
    for (uint32_t i = 0; i < path.depth; i++) {
        const struct trace_location *location = path.at[i];
        bool top_level = !i && location->script && !strcmp(location->function, "<module>");
        bool own = location->own && !(location->file && matches_any(generated, location->file));
        int rank = own || top_level ? 4 : location->module == path.at[0]->module ? 3 : 2;
        if (with_line
                ? !location->file || !location->line || symbols_in_system_header(location->file)
                : symbols_stripped(location))
            rank = !with_line;
        /* A comprehension is a function to Python, but a part of a line to its author. */
        if (rank && rank >= best && (!found || !matches_any(comprehensions, location->function))) {
            best = rank;
            found = location;
        }
    }
    return found;
}

/* A binding's name says nothing where the library beneath has names. Without either, a line does.
 */
static void name_script_call(struct chooser *chooser, struct path *path)
{
    uint32_t native = 0, method = 0, named = 0;
    for (uint32_t i = 0; i < path->depth; i++) {
        if (path->at[i]->script)
            native = i + 1;
        else if (symbols_python_method(path->at[i]))
            method = i;
        else
            named += !symbols_stripped(path->at[i]);
    }
    if (!native || native == path->depth)
        return;
    const struct trace_location *caller = path->at[native - 1];
    if (method && named) {
        memmove(&path->at[method], &path->at[method + 1],
                (--path->depth - method) * sizeof(const struct trace_location *));
    } else if (method) {
        path->depth = method + 1;
    } else if (!named && caller->file && caller->line) {
        struct trace_location *call = NEW(chooser->scratch, FOR_STEP, struct trace_location, 1);
        *call = *caller;
        call->module = path->at[native]->module;
        call->function = say(chooser->scratch, "%s:%u", last_part(caller->file), caller->line);
        path->at[native] = call;
        path->depth = native + 1;
    }
}

/* The first call into a library stays, helper or not: it is what the programmer wrote. */
static void drop_helpers(struct chooser *chooser, struct path *path)
{
    bool in_library = false;
    for (uint32_t i = 1; i < path->depth; i++) {
        const struct function *function = function_of(chooser, path->at[i]);
        if (!in_library && enters_library(*path, i))
            in_library = true;
        else if (function->kernel
                     ? !function->forks && function->many_kernels && function->many_callers
                     : in_library)
            path->depth = i;
    }
}

/* Above the last name, stripped code stays only if it is the program itself. */
static void drop_stripped(struct path *path)
{
    uint32_t kept = 0, named = 0, own = 0;
    for (uint32_t i = 0; i < path->depth; i++) {
        own += own == i && path->at[i]->module == path->at[0]->module;
        named = symbols_stripped(path->at[i]) ? named : i + 1;
    }
    uint32_t module = named > own ? path->at[named - 1]->module : TRACE_NONE;
    for (uint32_t i = 0; i < path->depth; i++) {
        const struct trace_location *location = path->at[i];
        bool recursive = kept && path->at[kept - 1]->function == location->function;
        if (recursive || (symbols_stripped(location) && i < named && (i >= own || named <= own)))
            continue;
        path->at[kept++] = location;
        if (i < named || named <= own || (module != location->module && path->needed + 1 == kept))
            path->needed = kept;
    }
    path->depth = kept;
}

static uint64_t node_key(uint32_t parent, const struct trace_location *location)
{
    return hash_bytes(&location->function, sizeof location->function, parent);
}

/* Node 0 is the top. */
static void plant(struct chooser *chooser, struct path path)
{
    uint32_t node = 0;
    for (uint32_t i = 0; i < path.depth; i++) {
        size_t known = chooser->node_numbers->count;
        uint32_t child =
            scratch_number(chooser->scratch, chooser->node_numbers, node_key(node, path.at[i]));
        chooser->nodes[node].children += child == known;
        node = child + 1;
    }
    chooser->nodes[node].enqueues = true;
}

/* A host call's stack follows the commands' as far as it can, and then adds one function. */
static void name_stage(struct chooser *chooser, struct path path, struct stage *stage)
{
    stage->names = NEW(chooser->scratch, FOR_STEP, const char *, path.depth);
    uint32_t node = 0;
    for (uint32_t i = 0; i < path.depth && (node || !i); i++) {
        const struct node *caller = &chooser->nodes[node];
        node = map_get(chooser->node_numbers, node_key(node, path.at[i]));
        bool tells_apart = !i || !node || caller->children > 1 || caller->enqueues;
        if (i >= path.needed)
            tells_apart =
                node && caller->children > 1 && function_of(chooser, path.at[i])->many_kernels;
        if (tells_apart || enters_library(path, i) || path.at[i]->own)
            stage->names[stage->depth++] = path.at[i]->function;
    }
}

const struct trace_location *innermost_function(struct path path)
{
    return innermost(path, false);
}

struct path *program_paths(struct scratch *scratch)
{
    struct chooser chooser = {
        scratch, .paths = NEW(scratch, FOR_STEP, struct path, scratch->trace->stacks.count)};
    drop_machinery(&chooser);
    return chooser.paths;
}

struct stage *choose_stages(struct scratch *scratch, const bool *sites)
{
    const struct trace *trace = scratch->trace;
    size_t items = 1;
    for (size_t i = 0; i < trace->stacks.count; i++)
        items += trace->stacks.at[i].depth;
    struct chooser chooser = {
        scratch,
        NEW(scratch, FOR_STEP, struct path, trace->stacks.count),
        scratch_map(scratch),
        scratch_map(scratch),
        NEW(scratch, FOR_STEP, struct function, trace->locations.count + trace->stacks.count),
        NEW(scratch, FOR_STEP, struct node, items)};
    drop_machinery(&chooser);
    struct stage *stages = NEW(scratch, FOR_STEP, struct stage, trace->stacks.count);
    for (size_t i = 0; i < trace->stacks.count; i++) {
        stages[i].function = innermost(chooser.paths[i], false);
        name_script_call(&chooser, &chooser.paths[i]);
    }
    for (size_t i = 0; i < trace->sites.count; i++) {
        const struct trace_site *site = &trace->sites.at[i];
        if (site->stack != TRACE_NONE && kind_of(site) == KIND_KERNEL)
            study_launch(&chooser, chooser.paths[site->stack], site->name);
    }
    for (size_t i = 0; i < trace->stacks.count; i++) {
        drop_helpers(&chooser, &chooser.paths[i]);
        stages[i].line = innermost(chooser.paths[i], true);
        drop_stripped(&chooser.paths[i]);
    }
    for (size_t i = 0; i < trace->sites.count; i++)
        if (sites && sites[i] && trace->sites.at[i].stack != TRACE_NONE)
            plant(&chooser, chooser.paths[trace->sites.at[i].stack]);

    for (size_t i = 0; i < trace->stacks.count; i++)
        name_stage(&chooser, chooser.paths[i], &stages[i]);
    return stages;
}
