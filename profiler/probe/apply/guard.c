/* Decides whether a launch is one for which a form keeps the kernel's meaning. In doubt, it is not.
 */
#include "profiler/probe/apply/apply.h"

#include <string.h>

bool sizes_of(const struct launch *launch, struct sizes *sizes)
{
    if (launch->task || launch->dimensions < 1 || launch->dimensions > 3 || !launch->global)
        return false;
    sizes->dimensions = launch->dimensions;
    for (cl_uint d = 0; d < 3; d++) {
        bool given = d < launch->dimensions;
        sizes->global[d] = given ? launch->global[d] : 1;
        sizes->offset[d] = given && launch->offset ? launch->offset[d] : 0;
        sizes->local[d] = !launch->local ? 0 : given ? launch->local[d] : 1;
        if (launch->local && !sizes->local[d])
            return false;
    }
    return true;
}

static bool within(size_t value, struct span span)
{
    return value >= span.least && value <= span.most;
}

/* A size that the group does not divide is an error, or has a smaller last group. */
bool guard_sizes(const struct launches *launches, const struct sizes *sizes)
{
    for (int d = 0; d < 3; d++)
        if (!within(sizes->global[d], launches->global[d]) ||
            !within(sizes->offset[d], launches->offset[d]) ||
            sizes->local[d] != launches->local[d] ||
            (sizes->local[d] && sizes->global[d] % sizes->local[d]))
            return false;
    return sizes->dimensions == launches->dimensions;
}

/* Shared virtual memory can hold pointers to anywhere in itself, and so can a buffer over it. */
static bool may_hold_pointers(const struct argument *argument)
{
    if (argument->kind != ARGUMENT_MEMORY || !argument->memory->root->address)
        return argument->kind == ARGUMENT_POINTER;
    probe_lock();
    bool shared = memory_at(argument->memory->root->address);
    probe_unlock();
    return shared;
}

/* A sub-buffer or an image need not tell the address of the host's memory that it lies in. */
static bool may_overlap(const struct memory *a, const struct memory *b)
{
    uintptr_t x = (uintptr_t)a->root->address, y = (uintptr_t)b->root->address;
    if (!x || !y || a->root == b->root)
        return memory_overlaps(a, b);
    return x < y + b->root->size && y < x + a->root->size;
}

bool is_apart(const struct kernel *kernel, size_t index)
{
    const struct argument *ours = &kernel->arguments[index];
    if (ours->kind != ARGUMENT_MEMORY || ours->memory->type != MEMORY_BUFFER)
        return false;
    for (size_t i = 0; i < kernel->function->parameter_count; i++) {
        const struct argument *other = &kernel->arguments[i];
        if (may_hold_pointers(other) || (i != index && other->kind == ARGUMENT_MEMORY &&
                                         may_overlap(ours->memory, other->memory)))
            return false;
    }
    return true;
}

/* What the driver allocates is aligned for the widest type, but it may use the host's as it is. */
bool starts_aligned(const struct memory *memory)
{
    return ((uintptr_t)memory->root->address | memory->offset) % RULE_ALIGNMENT == 0;
}

/* Where the driver describes no parameters, the core takes a null buffer for a value or a size. */
static bool is_known_memory(const struct argument *argument)
{
    static const void *const null;
    switch (argument->kind) {
    case ARGUMENT_MEMORY:
        return argument->memory->object.users;
    case ARGUMENT_POINTER:
        return argument->memory && argument->memory->type == MEMORY_SVM;
    case ARGUMENT_VALUE:
        return argument->size == sizeof null && memcmp(argument->value, &null, sizeof null) == 0;
    default:
        return argument->kind == ARGUMENT_NULL || argument->kind == ARGUMENT_LOCAL;
    }
}

static bool obeys(const struct kernel *kernel, size_t index, const struct rule *rule)
{
    const struct argument *argument = &kernel->arguments[index];
    switch (rule->kind) {
    case RULE_EQUALS:
        return argument->value && argument->size == rule->size &&
               memcmp(argument->value, rule->bytes, rule->size) == 0;
    case RULE_LOCAL:
        return argument->kind == ARGUMENT_LOCAL && argument->size == rule->size;
    case RULE_MEMORY:
        return is_known_memory(argument);
    case RULE_APART:
        return is_known_memory(argument) && is_apart(kernel, index);
    case RULE_ALIGNED:
        return is_known_memory(argument) && is_apart(kernel, index) &&
               starts_aligned(argument->memory);
    default:
        return argument->kind != ARGUMENT_UNSET;
    }
}

enum outcome_of_launch guard_arguments(const struct form *form, const struct kernel *kernel)
{
    for (size_t i = 0; i < form->rule_count; i++)
        if (!obeys(kernel, i, &form->rules[i]))
            return form->rules[i].kind >= RULE_MEMORY ? REFUSED_MEMORY : REFUSED_VALUE;
    return LAUNCH_TUNED;
}

bool guard_device(const struct form *form, cl_device_id device)
{
    char name[1024], version[1024], platform_name[1024];
    cl_platform_id platform;
    return !driver.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL) &&
           !driver.clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof version, version, NULL) &&
           !driver.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL) &&
           !driver.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name,
                                     platform_name, NULL) &&
           strcmp(name, form->device) == 0 && strcmp(version, form->driver) == 0 &&
           strcmp(platform_name, form->platform) == 0;
}
