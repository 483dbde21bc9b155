/* Stores a new stack in terms that mean the same in another process. */
#include "profiler/record/stacks/stack.h"

#include "base/hash.h"
#include "base/os/program.h"
#include "profiler/record/state.h"
#include "profiler/record/store/dictionary.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LEFT_OUT = UINT32_MAX };

static char program[PATH_MAX];

__attribute__((constructor)) static void find_program(void)
{
    int saved = errno;
    if (!os_own_program(program))
        snprintf(program, sizeof program, "%s", os_program_name());
    errno = saved;
}

void stacks_adopt(struct stacks *stacks, uint32_t tid)
{
    int saved = errno;
    stacks->tid = tid;
    stacks->is_main = tid == session.pid;
    stacks->unwinder.stack = session.wary ? os_likely_stack(stacks->is_main) : os_own_stack();
    errno = saved;
}

static uint32_t keep(struct stacks *stacks, uint64_t key, uint32_t id)
{
    map_put(&stacks->ids, key, id);
    return id;
}

static uint32_t module_id(struct stacks *stacks, const struct os_module *module)
{
    uint64_t key = hash_bytes(module->name, strlen(module->name), ~module->bias);
    uint32_t id = (uint32_t)map_get(&stacks->ids, key);
    if (id)
        return id;
    /* A program that has confined itself dies of a look at files. */
    int saved = errno;
    bool may_look = session.stacks && !session.wary && !module->is_program;
    char *path = may_look ? realpath(module->name, NULL) : NULL;
    const char *name = path ? path : module->is_program ? program : module->name;
    uint64_t fields[] = {dictionary_string(name)->id, dictionary_string(module->build_id)->id};
    free(path);
    errno = saved;
    return keep(stacks, key, dictionary_add(RECORD_MODULE, fields, MODULE_FIELDS)->id);
}

static uint32_t native_id(struct stacks *stacks, uintptr_t address)
{
    struct os_module module;
    uint64_t fields[LOCATION_FIELDS] = {0};
    if (os_module_at(address, &module))
        fields[LOCATION_MODULE] = module_id(stacks, &module);
    fields[LOCATION_ADDRESS] = address - module.bias;
    return dictionary_add(RECORD_LOCATION, fields, LOCATION_FIELDS)->id;
}

void stack_define(struct stacks *stacks, uint64_t key, const char *name, const char *file,
                  uint32_t line, bool own)
{
    uint64_t fields[LOCATION_FIELDS] = {[LOCATION_OWN] = own, [LOCATION_LINE] = line};
    if (*name) {
        fields[LOCATION_SCRIPT_FUNCTION] = dictionary_string(name)->id;
        fields[LOCATION_FILE] = dictionary_string(file)->id;
    }
    keep(stacks, key,
         *name ? dictionary_add(RECORD_LOCATION, fields, LOCATION_FIELDS)->id : LEFT_OUT);
}

static uint64_t key_of(struct raw_stack stack)
{
    uint64_t key = hash_bytes(stack.addresses, stack.depth * sizeof *stack.addresses, 0);
    return stack.script_depth
               ? hash_bytes(stack.script_keys, stack.script_depth * sizeof *stack.script_keys, key)
               : key;
}

static uint32_t add_stack(struct stacks *stacks, struct raw_stack stack, uint64_t key)
{
    uint64_t *end = stacks->locations + UNWIND_DEPTH + SCRIPT_DEPTH, *at = end;
    for (unsigned i = 0; i < stack.depth; i++) {
        uint32_t id = (uint32_t)map_get(&stacks->ids, stack.addresses[i]);
        *--at = id ? id : keep(stacks, stack.addresses[i], native_id(stacks, stack.addresses[i]));
    }
    const uint64_t *outermost = at - SCRIPT_DEPTH;
    for (unsigned i = 0; i < stack.script_depth && at > outermost; i++) {
        uint64_t id = map_get(&stacks->ids, stack.script_keys[i]);
        if (id && id != LEFT_OUT)
            *--at = id;
    }
    return keep(stacks, key, dictionary_add(RECORD_STACK, at, (size_t)(end - at))->id);
}

/* Keeps what tells the program's innermost function, of which there are only so many. */
static struct raw_stack coarsen(struct raw_stack stack)
{
    struct os_module module;
    while (!stack.script_depth && stack.depth > 1 &&
           !(os_module_at(stack.addresses[0], &module) && module.is_program)) {
        stack.addresses++;
        stack.depth--;
    }
    stack.depth = !stack.script_depth;
    return stack;
}

/* Samples can differ without end, and a full dictionary would stop the recording. */
uint32_t stack_store(struct stacks *stacks, struct raw_stack stack)
{
    enum { WHOLE_STACKS = 100000 };
    static atomic_uint stored;
    if (stored >= WHOLE_STACKS && !map_get(&stacks->ids, key_of(stack)))
        stack = coarsen(stack);
    uint64_t key = key_of(stack);
    uint32_t id = (uint32_t)map_get(&stacks->ids, key);
    stored += !id;
    return id ? id : add_stack(stacks, stack, key);
}

static void define_frames(struct stacks *stacks, struct python_reader reader, unsigned depth)
{
    const struct python_place *place = &stacks->place;
    for (unsigned i = 0; i < depth; i++) {
        if (map_get(&stacks->ids, stacks->script.keys[i]))
            continue;
        bool shown = python_describe(reader, stacks->script.frames[i], &stacks->place);
        stack_define(stacks, stacks->script.keys[i], shown ? place->name : "", place->file,
                     place->line, place->own);
    }
}

uint32_t stack_capture(struct stacks *stacks, bool thorough)
{
    struct raw_stack stack = {stacks->addresses, stacks->script.keys,
                              .depth = unwind_here(&stacks->unwinder, stacks->addresses)};
    const struct interpreter *python = interpreter_find();
    bool readable = python && python->layout && (stacks->is_main || thorough) &&
                    python->running() && python->this_thread();
    bool held = readable && !stacks->is_main && interpreter_hold();
    struct python_reader reader = {python, .wary = !stacks->is_main && !held};
    if (readable)
        stack.script_depth = python_walk(reader, &stacks->script);
    uint64_t key = key_of(stack);
    uint32_t id = (uint32_t)map_get(&stacks->ids, key);
    if (!id)
        define_frames(stacks, reader, stack.script_depth);
    if (held)
        interpreter_let_go();
    if (!id && thorough && python && python->unknown_version[0])
        dictionary_add(
            RECORD_GAP,
            (uint64_t[]){GAP_UNKNOWN_PYTHON, dictionary_string(python->unknown_version)->id},
            GAP_FIELDS);
    return id ? id : add_stack(stacks, stack, key);
}
