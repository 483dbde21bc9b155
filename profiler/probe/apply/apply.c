/*
 * The mode of `oclap run --with`: launches a tuned form in place of a kernel, where its guard
 * holds.
 *
 * The program's own objects are never changed. Each gets a twin, which it does not see: a program
 * until the program is released, and a kernel likewise. Whatever goes wrong, the original runs, so
 * errors are the original's too. No thread waits here for another.
 */
#include "profiler/probe/apply/apply.h"

#include "base/os/namespace.h"
#include "base/os/shared_memory.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A form, built for one of the application's programs. The list is under the probe's lock. */
struct twin_program {
    struct twin_program *next;
    const struct form *form;
    cl_device_id device;
    cl_program original;
    uint64_t original_id;
    cl_program program; /* NULL while it builds, and if that failed */
    bool building;
};

struct twin_kernel {
    struct twin_kernel *next;
    const struct form *form;
    cl_device_id device;
    enum outcome_of_launch outcome; /* LAUNCH_TUNED where there is a kernel */
    cl_kernel kernel;
    uint64_t passed; /* 1 + the original's `changes` when its arguments were last taken */
    struct held {
        bool known;
        uint64_t memory, bytes; /* its id, since handles are reused; a value of up to 8 bytes */
    } arguments[];
};

/* A kernel's state. Threads may launch one kernel at once, and then the later gets the original. */
struct twins {
    atomic_bool busy;
    struct twin_kernel *first;
    cl_command_queue queue; /* of its last launch, when `queue_releases` was `as_of` */
    cl_device_id device;
    uint64_t as_of;
};

/* A function's state: the forms of its name. */
struct named {
    struct origin origin;
    size_t count;
    const struct form *forms[];
};

static struct tally unread_tally;
struct tally *tally = &unread_tally;

static struct tuned tuned;
static struct twin_program *twin_programs;
static atomic_bool arguments_unseen;
static _Atomic uint64_t queue_releases; /* after one, a handle may name another queue */

static void attach_tally(void)
{
    const char *id = probe_setting("TALLY");
    size_t size = 0;
    struct tally *shared = id ? os_shared_attach((int)strtol(id, NULL, 10), &size) : NULL;
    tally = shared && size == sizeof *shared ? shared : &unread_tally;
}

static void start(void)
{
    const char *folder = probe_setting("TUNED");
    struct tuned_error error;
    if (folder && !tuned_read(folder, &tuned, &error))
        fprintf(stderr, "oclap: no tuned form is used: %s\n", error.text);
    attach_tally();
    os_at_fork(NULL, NULL, attach_tally);
}

static struct form_tally *counts_of(const struct form *form)
{
    return &tally->forms[form - tuned.forms];
}

/* ---- Twins ---- */

static enum outcome_of_launch twin_program(const struct kernel *kernel, struct twin_kernel *twin,
                                           cl_program *program)
{
    const struct object *original = &kernel->program->object;
    probe_lock();
    struct twin_program *found = twin_programs;
    while (found && (found->original_id != original->id || found->form != twin->form ||
                     found->device != twin->device))
        found = found->next;
    if (!found) {
        found = probe_new(1, sizeof *found);
        *found = (struct twin_program){twin_programs, twin->form, twin->device, original->handle,
                                       original->id,  NULL,       true};
        twin_programs = found;
        probe_unlock();
        cl_context context = NULL;
        driver.clGetKernelInfo(kernel->object.handle, CL_KERNEL_CONTEXT, sizeof context, &context,
                               NULL);
        const struct named *named = kernel->function->state;
        cl_program built = form_build(twin->form, named->origin.options, context, twin->device,
                                      counts_of(twin->form));
        probe_lock();
        found->program = built;
        found->building = false;
    }
    *program = found->program;
    enum outcome_of_launch outcome = found->building ? REFUSED_BUSY
                                     : *program      ? LAUNCH_TUNED
                                                     : REFUSED_FAILED;
    probe_unlock();
    return outcome;
}

/*
 * A program that was built for another device only makes the original fail, and so must the twin.
 * One for several devices can have other options on each, of which the core knows the last.
 */
static bool is_built_for(const struct kernel *kernel, cl_device_id device)
{
    cl_program program = kernel->program->object.handle;
    cl_build_status status = CL_BUILD_NONE;
    cl_uint devices = 0;
    driver.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status,
                                 NULL);
    driver.clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof devices, &devices, NULL);
    if (status != CL_BUILD_SUCCESS || devices == 1)
        return status == CL_BUILD_SUCCESS;
    const char *last = kernel->function->code->options;
    size_t size = 0;
    driver.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, 0, NULL, &size);
    char *options = probe_new(size + 1, 1);
    driver.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, size, options, NULL);
    bool same = strcmp(options, last) == 0;
    free(options);
    return same;
}

static struct twin_kernel *twin_kernel(const struct kernel *kernel, const struct form *form,
                                       cl_device_id device)
{
    struct twins *twins = kernel->state;
    struct twin_kernel *twin = twins->first;
    while (twin && (twin->form != form || twin->device != device))
        twin = twin->next;
    if (!twin) {
        twin = probe_new(1, sizeof *twin + form->rule_count * sizeof *twin->arguments);
        bool fits = guard_device(form, device) && is_built_for(kernel, device);
        *twin = (struct twin_kernel){
            twins->first, form, device, fits ? REFUSED_BUSY : REFUSED_DEVICE, NULL, 0};
        twins->first = twin;
    }
    return twin;
}

static void forget_kernel(struct kernel *kernel)
{
    struct twins *twins = kernel->state;
    for (struct twin_kernel *twin = twins ? twins->first : NULL, *next; twin; twin = next) {
        next = twin->next;
        if (twin->kernel)
            driver.clReleaseKernel(twin->kernel);
        free(twin);
    }
    free(twins);
    kernel->state = NULL;
}

static struct twin_program *take_orphan(void)
{
    probe_lock();
    struct twin_program **link = &twin_programs, *twin;
    for (; (twin = *link); link = &twin->next) {
        const struct object *original = object_find(twin->original, &program_kind);
        if (!twin->building &&
            (!original || original->id != twin->original_id || !original->users)) {
            *link = twin->next;
            break;
        }
    }
    probe_unlock();
    return twin;
}

/* A twin must not keep the context alive. */
static cl_int release_orphans(cl_int status)
{
    for (struct twin_program *twin; (twin = take_orphan()); free(twin))
        if (twin->program)
            driver.clReleaseProgram(twin->program);
    return status;
}

static cl_int CL_API_CALL on_clReleaseProgram(cl_program program)
{
    return release_orphans(core.clReleaseProgram(program));
}

static cl_int CL_API_CALL on_clReleaseKernel(cl_kernel kernel)
{
    return release_orphans(core.clReleaseKernel(kernel));
}

static cl_int CL_API_CALL on_clReleaseCommandQueue(cl_command_queue queue)
{
    queue_releases++;
    return core.clReleaseCommandQueue(queue);
}

/* ---- Launching ---- */

/* NULL for what is no queue. */
static cl_device_id device_of(cl_command_queue queue, struct twins *twins)
{
    uint64_t now = queue_releases;
    if (twins->queue != queue || twins->as_of != now || !twins->device) {
        twins->queue = queue, twins->as_of = now, twins->device = NULL;
        driver.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof twins->device, &twins->device,
                                     NULL);
    }
    return twins->device;
}

static bool copy_arguments(struct twin_kernel *twin, const struct kernel *kernel)
{
    for (size_t i = 0; i < twin->form->rule_count; i++) {
        const struct argument *argument = &kernel->arguments[i];
        struct held *held = &twin->arguments[i];
        struct held now = {.known = argument->value && argument->size <= sizeof now.bytes &&
                                    argument->kind != ARGUMENT_SAMPLER,
                           .memory = argument->memory ? argument->memory->object.id : 0};
        if (now.known)
            memcpy(&now.bytes, argument->value, argument->size);
        if (now.known && held->known && held->memory == now.memory && held->bytes == now.bytes)
            continue;
        held->known = false;
        if (argument_set(twin->kernel, i, argument) != CL_SUCCESS)
            return false;
        *held = now;
    }
    return true;
}

/* Nothing is built before a launch has passed the guard, and what has not changed passes again. */
static enum outcome_of_launch prepare(struct twin_kernel *twin, const struct kernel *kernel)
{
    if (twin->passed == kernel->changes + 1 || twin->outcome == REFUSED_DEVICE)
        return twin->outcome;
    enum outcome_of_launch outcome = guard_arguments(twin->form, kernel);
    if (outcome != LAUNCH_TUNED)
        return outcome;
    cl_program program;
    if (twin->outcome == REFUSED_BUSY &&
        (twin->outcome = twin_program(kernel, twin, &program)) == LAUNCH_TUNED &&
        !(twin->kernel = driver.clCreateKernel(program, twin->form->kernel, NULL)))
        twin->outcome = REFUSED_FAILED;
    if (twin->outcome != LAUNCH_TUNED)
        return twin->outcome;
    if (!copy_arguments(twin, kernel))
        return REFUSED_FAILED;
    twin->passed = kernel->changes + 1;
    return LAUNCH_TUNED;
}

static cl_int enqueue_twin(const struct twin_kernel *twin, const struct launch *l,
                           const struct sizes *sizes)
{
    const struct form *form = twin->form;
    if (!form->layout.group[0])
        return driver.clEnqueueNDRangeKernel(l->queue, twin->kernel, l->dimensions, l->offset,
                                             l->global, l->local, l->wait_count, l->waits,
                                             l->event);
    if (launches_vary(&form->launches)) {
        cl_ulong8 given = {{sizes->global[0], sizes->global[1], sizes->global[2], sizes->offset[0],
                            sizes->offset[1], sizes->offset[2]}};
        if (driver.clSetKernelArg(twin->kernel, form->rule_count, sizeof given, &given))
            return CL_INVALID_KERNEL_ARGS;
    }
    size_t global[3];
    layout_cover(&form->layout, sizes->global, global);
    return driver.clEnqueueNDRangeKernel(l->queue, twin->kernel, 3, NULL, global,
                                         form->layout.group, l->wait_count, l->waits, l->event);
}

static struct twins *twins_of(struct kernel *kernel)
{
    struct twins *twins = __atomic_load_n(&kernel->state, __ATOMIC_ACQUIRE);
    if (!twins) {
        probe_lock();
        if (!(twins = kernel->state))
            __atomic_store_n(&kernel->state, twins = probe_new(1, sizeof *twins), __ATOMIC_RELEASE);
        probe_unlock();
    }
    return twins;
}

static enum outcome_of_launch try_form(const struct form *form, const struct launch *launch,
                                       const struct sizes *sizes)
{
    struct kernel *kernel = launch->kernel;
    const struct named *named = kernel->function->state;
    if (!named->origin.options || !kernel->program || named->origin.hash != form->program ||
        kernel->function->parameter_count != form->rule_count)
        return REFUSED_PROGRAM;
    if (!sizes || !guard_sizes(&form->launches, sizes))
        return REFUSED_SIZE;
    if (kernel->has_exec_info || kernel->dropped_pointer || arguments_unseen)
        return REFUSED_MEMORY;
    struct twins *twins = twins_of(kernel);
    if (atomic_exchange(&twins->busy, true))
        return REFUSED_BUSY;
    cl_device_id device = device_of(launch->queue, twins);
    struct twin_kernel *twin = device ? twin_kernel(kernel, form, device) : NULL;
    enum outcome_of_launch outcome = twin ? prepare(twin, kernel) : REFUSED_DEVICE;
    if (outcome == LAUNCH_TUNED && enqueue_twin(twin, launch, sizes) != CL_SUCCESS)
        outcome = REFUSED_FAILED;
    atomic_store_explicit(&twins->busy, false, memory_order_release);
    return outcome;
}

static const struct named *forms_for(struct function *function)
{
    struct named *named = __atomic_load_n(&function->state, __ATOMIC_ACQUIRE);
    if (named)
        return named;
    probe_lock();
    if (!(named = function->state)) {
        named = probe_new(1, sizeof *named + tuned.count * sizeof *named->forms);
        for (size_t i = 0; i < tuned.count; i++)
            if (strcmp(tuned.forms[i].kernel, function->name) == 0)
                named->forms[named->count++] = &tuned.forms[i];
        if ((named->count || *tally->survey) && function->code)
            named->origin = origin_of(function->code);
        __atomic_store_n(&function->state, named, __ATOMIC_RELEASE);
    }
    probe_unlock();
    return named;
}

static cl_int on_launch(const struct launch *launch)
{
    int saved_errno = errno;
    struct sizes sizes;
    bool plain = sizes_of(launch, &sizes);
    const struct named *named = forms_for(launch->kernel->function);
    if (plain && *tally->survey && named->origin.options)
        survey_launch(named->origin.hash, launch, &sizes);

    /* Where all refuse, the launch counts for the form that came nearest. */
    const struct form *nearest = NULL;
    enum outcome_of_launch best = REFUSED_PROGRAM;
    for (size_t i = 0; i < named->count && best != LAUNCH_TUNED; i++) {
        enum outcome_of_launch outcome = try_form(named->forms[i], launch, plain ? &sizes : NULL);
        if (!nearest || outcome > best)
            nearest = named->forms[i], best = outcome;
    }
    atomic_fetch_add_explicit(nearest ? &counts_of(nearest)->launches[best] : &tally->others, 1,
                              memory_order_relaxed);
    errno = saved_errno;
    return best == LAUNCH_TUNED ? CL_SUCCESS : launch_enqueue(launch);
}

/* An argument that is set in a way that the core does not follow would be missing from the twin. */
static void on_extension(const char *name)
{
    if (strncmp(name, "clSetKernel", 11) == 0 && strcmp(name, "clSetKernelArgMemPointerINTEL") != 0)
        arguments_unseen = true;
}

static void above(cl_icd_dispatch *stand_ins)
{
    STAND_IN(clReleaseProgram);
    STAND_IN(clReleaseKernel);
    STAND_IN(clReleaseCommandQueue);
    stand_ins->clGetProgramInfo = origin_clGetProgramInfo;
    if (tally->hashes_reads)
        survey_stand_ins(stand_ins);
}

const struct probe_mode probe_apply = {.name = "apply",
                                       .start = start,
                                       .above = above,
                                       .launch = on_launch,
                                       .forget_kernel = forget_kernel,
                                       .extension = on_extension};
