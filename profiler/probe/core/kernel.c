/* Follows kernels and their arguments, and hands launches to the mode. */
#include "profiler/probe/core/stand_ins.h"

#include "base/hash.h"
#include "base/map.h"

#include <stdlib.h>
#include <string.h>

/* From cl_intel_unified_shared_memory: three flags for indirect access, then a list of pointers. */
enum { USM_INDIRECT_FIRST = 0x4200, USM_POINTERS = 0x4203 };

static struct map functions;

struct argument *arguments_copy(const struct argument *arguments, size_t count)
{
    struct argument *copy = probe_copy(arguments, count * sizeof *copy);
    for (size_t i = 0; i < count; i++) {
        object_hold(copy[i].memory);
        if (copy[i].value)
            copy[i].value = probe_copy(copy[i].value, copy[i].size);
    }
    return copy;
}

static void clear_argument(struct argument *argument)
{
    free(argument->value);
    object_drop(argument->memory);
}

void arguments_free(struct argument *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++)
        clear_argument(&arguments[i]);
    free(arguments);
}

cl_int argument_set(cl_kernel kernel, cl_uint index, const struct argument *argument)
{
    if (argument->kind == ARGUMENT_UNSET)
        return CL_INVALID_KERNEL_ARGS;
    if (argument->kind == ARGUMENT_POINTER)
        return driver.clSetKernelArgSVMPointer(kernel, index, argument->pointer);
    return driver.clSetKernelArg(kernel, index, argument->size, argument->value);
}

/* On Intel's CPU runtime a released program's handle is invalid, though its kernels live on. */
static struct program *keep_program(struct program *program)
{
    if (program && driver.clRetainProgram(program->object.handle) == CL_SUCCESS)
        program->kept++;
    return object_use(program);
}

static void died(struct object *object)
{
    struct kernel *kernel = (struct kernel *)object;
    if (mode->forget_kernel)
        mode->forget_kernel(kernel);
    if (kernel->program && kernel->program->kept) {
        kernel->program->kept--;
        driver.clReleaseProgram(kernel->program->object.handle);
    }
    object_unuse(kernel->program);
    kernel->program = NULL;
}

static void destroy(struct object *object)
{
    struct kernel *kernel = (struct kernel *)object;
    arguments_free(kernel->arguments, kernel->function->parameter_count);
    free(kernel->reachable);
}

const struct object_kind kernel_kind = {died, destroy};

static void free_function(struct function *function)
{
    for (cl_uint i = 0; function->parameters && i < function->parameter_count; i++) {
        free(function->parameters[i].name);
        free(function->parameters[i].type);
    }
    free(function->parameters);
    free(function->name);
}

/* Call without the lock, since to describe the parameters may take a build. */
static struct function *find_function(cl_kernel handle, struct program *program,
                                      const struct code *code)
{
    size_t size = 0;
    driver.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    struct function new = {.code = code, .name = probe_new(size + 1, 1)};
    driver.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, size, new.name, NULL);
    driver.clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof(cl_uint), &new.parameter_count, NULL);

    uint64_t key =
        hash_bytes(new.name, strlen(new.name), (code ? code->hash : 0) + new.parameter_count);
    probe_lock();
    if (!map_get(&functions, key)) {
        probe_unlock();
        new.parameters = parameters_of(handle, program, &new);
        probe_lock();
    }
    struct function *function = (struct function *)(uintptr_t)map_get(&functions, key);
    if (function) {
        free_function(&new);
    } else {
        new.number = functions.count + 1;
        function = probe_copy(&new, sizeof new);
        probe_must(map_put(&functions, key, (uintptr_t)function) ? function : NULL);
    }
    probe_unlock();
    return function;
}

static cl_kernel created(cl_kernel handle, cl_program program)
{
    if (!handle)
        return NULL;
    probe_lock();
    struct program *known = keep_program(object_find(program, &program_kind));
    const struct code *code = known ? known->code : NULL;
    probe_unlock();
    struct function *function = find_function(handle, known, code);
    probe_lock();
    struct kernel *kernel = object_new(&kernel_kind, handle, sizeof *kernel);
    kernel->program = known;
    kernel->function = function;
    kernel->arguments = probe_new(function->parameter_count, sizeof *kernel->arguments);
    probe_unlock();
    return handle;
}

static cl_kernel CL_API_CALL on_clCreateKernel(cl_program program, const char *name, cl_int *error)
{
    return created(beneath_core.clCreateKernel(program, name, error), program);
}

static cl_int CL_API_CALL on_clCreateKernelsInProgram(cl_program program, cl_uint room,
                                                      cl_kernel *kernels, cl_uint *count_out)
{
    cl_uint count = 0;
    if (!count_out)
        count_out = &count;
    cl_int status = beneath_core.clCreateKernelsInProgram(program, room, kernels, count_out);
    for (cl_uint i = 0; status == CL_SUCCESS && kernels && i < *count_out && i < room; i++)
        created(kernels[i], program);
    return status;
}

static cl_kernel CL_API_CALL on_clCloneKernel(cl_kernel original, cl_int *error)
{
    cl_kernel handle = beneath_core.clCloneKernel(original, error);
    probe_lock();
    const struct kernel *from = object_find(original, &kernel_kind);
    if (handle && from) {
        struct kernel *clone = object_new(&kernel_kind, handle, sizeof *clone);
        clone->program = keep_program(from->program);
        clone->function = from->function;
        clone->arguments = arguments_copy(from->arguments, from->function->parameter_count);
        clone->has_exec_info = from->has_exec_info;
        clone->dropped_pointer = from->dropped_pointer;
        clone->reaches_system = from->reaches_system;
        clone->reachable = probe_copy(from->reachable, from->reachable_count * sizeof(void *));
        clone->reachable_count = from->reachable_count;
    }
    probe_unlock();
    return handle;
}

static struct sampler ask_sampler(cl_sampler handle)
{
    struct sampler sampler = {0};
#define ASK(question, field) \
    driver.clGetSamplerInfo(handle, question, sizeof sampler.field, &sampler.field, NULL)
    ASK(CL_SAMPLER_NORMALIZED_COORDS, normalized);
    ASK(CL_SAMPLER_ADDRESSING_MODE, addressing);
    ASK(CL_SAMPLER_FILTER_MODE, filter);
#undef ASK
    return sampler;
}

/* Where the driver does not describe the parameter, a live handle is taken for what it seems. */
static struct argument classify(const struct parameter *parameter, size_t size, const void *value)
{
    struct argument argument = {.kind = ARGUMENT_VALUE, .size = size};
    bool in_memory = parameter->space == CL_KERNEL_ARG_ADDRESS_GLOBAL ||
                     parameter->space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    if (!value) {
        argument.kind = in_memory ? ARGUMENT_NULL : ARGUMENT_LOCAL;
        return argument;
    }
    argument.value = probe_copy(value, size);
    void *handle;
    if (size != sizeof handle)
        return argument;
    memcpy(&handle, value, sizeof handle);
    struct memory *memory = object_find(handle, &memory_kind);
    const struct object *sampler = object_find(handle, &sampler_kind);
    if (in_memory && handle && handles_unseen && !(memory && memory->object.users))
        memory = object_find(memory_created(handle), &memory_kind);
    if (in_memory && !handle) {
        argument.kind = ARGUMENT_NULL;
    } else if (memory && (in_memory || (!parameter->space && memory->object.users))) {
        argument.kind = ARGUMENT_MEMORY;
        argument.memory = object_hold(memory);
    } else if (sampler && sampler->users) {
        argument.kind = ARGUMENT_SAMPLER;
        argument.sampler = ask_sampler(handle);
    }
    return argument;
}

/* Call with the lock held. */
static struct kernel *kernel_with(cl_int status, cl_kernel handle, cl_uint index)
{
    struct kernel *kernel = status == CL_SUCCESS ? object_find(handle, &kernel_kind) : NULL;
    if (!kernel || index >= kernel->function->parameter_count)
        return NULL;
    clear_argument(&kernel->arguments[index]);
    kernel->changes++;
    return kernel;
}

static struct kernel *kernel_in_use(cl_kernel handle)
{
    struct object *object = object_in_use(handle);
    return object && object->kind == &kernel_kind ? (struct kernel *)object : NULL;
}

/* A loop sets another number or another buffer, which needs neither the lock nor new memory. */
static bool replace_in_place(struct kernel *kernel, cl_uint index, size_t size, const void *value)
{
    struct argument *argument = &kernel->arguments[index];
    if (!value || !argument->value || argument->size != size)
        return false;
    if (size == sizeof(void *)) {
        void *handle;
        memcpy(&handle, value, sizeof handle);
        struct object *object = object_in_use(handle);
        bool is_memory = object && object->kind == &memory_kind && object->users;
        if (argument->kind != ARGUMENT_MEMORY || !is_memory)
            return false;
        if (&argument->memory->object == object)
            return true;
        object_drop(argument->memory);
        argument->memory = object_hold(object);
    } else if (memcmp(argument->value, value, size) == 0) {
        return true;
    }
    kernel->changes++;
    memcpy(argument->value, value, size);
    return true;
}

static cl_int CL_API_CALL on_clSetKernelArg(cl_kernel handle, cl_uint index, size_t size,
                                            const void *value)
{
    cl_int status = beneath_core.clSetKernelArg(handle, index, size, value);
    struct kernel *kernel = status == CL_SUCCESS ? kernel_in_use(handle) : NULL;
    if (!kernel || index >= kernel->function->parameter_count ||
        replace_in_place(kernel, index, size, value))
        return status;
    probe_lock();
    kernel->dropped_pointer |= kernel->arguments[index].kind == ARGUMENT_POINTER;
    kernel = kernel_with(status, handle, index);
    if (kernel)
        kernel->arguments[index] = classify(&kernel->function->parameters[index], size, value);
    probe_unlock();
    return status;
}

cl_int kernel_set_pointer(cl_int status, cl_kernel handle, cl_uint index, const void *pointer)
{
    probe_lock();
    struct kernel *kernel = kernel_with(status, handle, index);
    if (kernel)
        kernel->arguments[index] =
            (struct argument){.kind = pointer ? ARGUMENT_POINTER : ARGUMENT_NULL,
                              .size = sizeof pointer,
                              .memory = object_hold(memory_at(pointer)),
                              .pointer = pointer};
    probe_unlock();
    return status;
}

static cl_int CL_API_CALL on_clSetKernelArgSVMPointer(cl_kernel handle, cl_uint index,
                                                      const void *pointer)
{
    return kernel_set_pointer(beneath_core.clSetKernelArgSVMPointer(handle, index, pointer), handle,
                              index, pointer);
}

static cl_int CL_API_CALL on_clSetKernelExecInfo(cl_kernel handle, cl_kernel_exec_info what,
                                                 size_t size, const void *value)
{
    cl_int status = beneath_core.clSetKernelExecInfo(handle, what, size, value);
    probe_lock();
    struct kernel *kernel = status == CL_SUCCESS ? object_find(handle, &kernel_kind) : NULL;
    if (kernel && value) {
        kernel->has_exec_info = true;
        if (what == CL_KERNEL_EXEC_INFO_SVM_PTRS || what == USM_POINTERS) {
            free(kernel->reachable);
            kernel->reachable = probe_copy(value, size);
            kernel->reachable_count = size / sizeof(void *);
        } else if (size == sizeof(cl_bool) &&
                   (what == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM ||
                    (what >= USM_INDIRECT_FIRST && what < USM_POINTERS))) {
            kernel->reaches_system |= *(const cl_bool *)value;
        }
    }
    probe_unlock();
    return status;
}

cl_int launch_enqueue(const struct launch *l)
{
    cl_kernel kernel = l->kernel->object.handle;
    if (l->task)
        return beneath_core.clEnqueueTask(l->queue, kernel, l->wait_count, l->waits, l->event);
    return beneath_core.clEnqueueNDRangeKernel(l->queue, kernel, l->dimensions, l->offset,
                                               l->global, l->local, l->wait_count, l->waits,
                                               l->event);
}

static cl_int launched(cl_kernel handle, struct launch *launch)
{
    struct kernel unknown = {.object.handle = handle};
    struct kernel *kernel = object_hold(kernel_in_use(handle));
    launch->kernel = kernel ? kernel : &unknown;
    cl_int status = kernel && mode->launch ? mode->launch(launch) : launch_enqueue(launch);
    launch->kernel = NULL;
    object_drop(kernel);
    return status;
}

static cl_int CL_API_CALL on_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel handle,
                                                    cl_uint dimensions, const size_t *offset,
                                                    const size_t *global, const size_t *local,
                                                    cl_uint wait_count, const cl_event *waits,
                                                    cl_event *event)
{
    return launched(handle, &(struct launch){queue, NULL, dimensions, offset, global, local,
                                             wait_count, waits, event, false});
}

static cl_int CL_API_CALL on_clEnqueueTask(cl_command_queue queue, cl_kernel handle,
                                           cl_uint wait_count, const cl_event *waits,
                                           cl_event *event)
{
    static const size_t one = 1;
    return launched(
        handle, &(struct launch){queue, NULL, 1, NULL, &one, &one, wait_count, waits, event, true});
}

COUNTING_STAND_INS(Kernel, cl_kernel, &kernel_kind)

void kernel_stand_ins(cl_icd_dispatch *stand_ins)
{
    STAND_IN(clCreateKernel);
    STAND_IN(clCreateKernelsInProgram);
    STAND_IN(clCloneKernel);
    STAND_IN(clSetKernelArg);
    STAND_IN(clSetKernelArgSVMPointer);
    STAND_IN(clSetKernelExecInfo);
    STAND_IN(clEnqueueNDRangeKernel);
    STAND_IN(clEnqueueTask);
    STAND_IN(clRetainKernel);
    STAND_IN(clReleaseKernel);
}
