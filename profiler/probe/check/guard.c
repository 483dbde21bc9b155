#include "profiler/probe/check/guard.h"

#include "profiler/probe/check/patterns.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_GUARDED ((size_t)1 << 30)
#define HOST_ACCESS (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY)
#define GUARDABLE (DEVICE_ACCESS | HOST_ACCESS | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

static const struct object_kind guarded_kind;

/* The core has its own records under the same handles. */
static void *key_of(const void *handle)
{
    return handle ? (void *)((uintptr_t)handle + 2) : NULL;
}

struct guarded *guard_find(const void *handle)
{
    probe_lock();
    struct guarded *guarded = object_find(key_of(handle), &guarded_kind);
    if (guarded && !guarded->object.users)
        guarded = NULL;
    probe_unlock();
    return guarded;
}

struct guarded *guard_of(const struct memory *memory)
{
    const struct memory *root = memory->root;
    if (!root->object.users)
        return NULL;
    return guard_find(memory_is_shared(root) ? (void *)root->address : root->object.handle);
}

static uint64_t next_number(void)
{
    static uint64_t last;
    return __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
}

/* The first contents of a whole allocation, for the caller to free, or NULL. */
static char *first_contents(size_t size, const void *given, uint32_t word)
{
    char *bytes = size && size <= LARGEST_GUARDED ? malloc(size + 2 * GUARD_BYTES) : NULL;
    if (!bytes)
        return NULL;
    fill_words(bytes, GUARD_BYTES, word);
    if (given)
        memcpy(bytes + GUARD_BYTES, given, size);
    else
        fill_words(bytes + GUARD_BYTES, size, POISON);
    fill_words(bytes + GUARD_BYTES + size, GUARD_BYTES, word);
    return bytes;
}

static void remember(const void *handle, struct guarded about)
{
    probe_lock();
    struct guarded *guarded = object_new(&guarded_kind, key_of(handle), sizeof *guarded);
    about.object = guarded->object;
    *guarded = about;
    probe_unlock();
}

cl_device_id first_device(cl_context context)
{
    cl_device_id devices[64];
    return driver.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL)
               ? NULL
               : devices[0];
}

/* rusticl gives an image over a sub-buffer the wrong pixels, and any buffer may come to have one.
 */
static bool takes_zones(cl_context context)
{
    cl_device_id device = first_device(context);
    cl_platform_id platform;
    char name[64];
    return !device ||
           driver.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL) ||
           driver.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL) ||
           strcmp(name, "rusticl") != 0;
}

/* NULL for whatever is unusual or wrong, which is then the driver's to answer. */
static cl_mem create_guarded(cl_context context, cl_mem_flags flags, size_t size, const void *host)
{
    if (flags & ~(cl_mem_flags)GUARDABLE || !host != !(flags & CL_MEM_COPY_HOST_PTR) ||
        !driver.clCreateSubBuffer)
        return NULL;
    uint32_t word = guard_word(next_number());
    char *bytes = first_contents(size, host, word);
    cl_mem outer = NULL, inner = NULL;
    if (bytes && !takes_zones(context))
        inner = driver.clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, size,
                                      bytes + GUARD_BYTES, NULL);
    else if (bytes)
        outer = driver.clCreateBuffer(context, (flags & ~HOST_ACCESS) | CL_MEM_COPY_HOST_PTR,
                                      size + 2 * GUARD_BYTES, bytes, NULL);
    free(bytes);
    if (outer)
        inner = driver.clCreateSubBuffer(outer, flags & (DEVICE_ACCESS | HOST_ACCESS),
                                         CL_BUFFER_CREATE_TYPE_REGION,
                                         &(cl_buffer_region){GUARD_BYTES, size}, NULL);
    if (inner)
        remember(inner, (struct guarded){.size = size,
                                         .handle = inner,
                                         .outer = outer,
                                         .flags = flags,
                                         .word = word,
                                         .poisoned = !host});
    else if (outer)
        driver.clReleaseMemObject(outer);
    return inner;
}

static cl_mem answer(cl_mem handle, cl_int status, cl_int *error)
{
    if (error)
        *error = status;
    return handle;
}

static cl_mem counted(cl_mem handle)
{
    const struct guarded *guarded = guard_find(handle);
    total_add(!guarded             ? TOTAL_buffers_unguarded
              : has_zones(guarded) ? TOTAL_buffers_guarded
                                   : TOTAL_buffers_without_zones,
              handle != NULL);
    return handle;
}

static cl_mem CL_API_CALL on_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size,
                                            void *host, cl_int *error)
{
    cl_mem handle = create_guarded(context, flags, size, host);
    return counted(handle ? answer(handle, CL_SUCCESS, error)
                          : driver.clCreateBuffer(context, flags, size, host, error));
}

static cl_mem CL_API_CALL on_clCreateBufferWithProperties(cl_context context,
                                                          const cl_mem_properties *list,
                                                          cl_mem_flags flags, size_t size,
                                                          void *host, cl_int *error)
{
    cl_mem handle = list ? NULL : create_guarded(context, flags, size, host);
    return counted(
        handle ? answer(handle, CL_SUCCESS, error)
               : driver.clCreateBufferWithProperties(context, list, flags, size, host, error));
}

void guard_add_part(struct guarded *whole, cl_mem handle, cl_buffer_region region)
{
    driver.clRetainMemObject(whole->handle);
    remember(handle, (struct guarded){.whole = object_use(whole),
                                      .offset = region.origin,
                                      .size = region.size,
                                      .handle = handle,
                                      .flags = whole->flags});
}

/* A sub-buffer cannot have sub-buffers, so the program's become siblings of their parent. */
static cl_mem CL_API_CALL on_clCreateSubBuffer(cl_mem parent, cl_mem_flags flags,
                                               cl_buffer_create_type type, const void *info,
                                               cl_int *error)
{
    struct guarded *whole = guard_find(parent);
    if (!whole || whole->whole)
        return driver.clCreateSubBuffer(parent, flags, type, info, error);
    const cl_buffer_region *region = info;
    cl_mem_flags host = flags & HOST_ACCESS, inherited = whole->flags & HOST_ACCESS;
    if (type != CL_BUFFER_CREATE_TYPE_REGION || !region || region->origin > whole->size ||
        region->size > whole->size - region->origin ||
        (host && inherited && host != inherited && host != CL_MEM_HOST_NO_ACCESS))
        return answer(NULL, CL_INVALID_VALUE, error);
    cl_buffer_region moved = {(whole->outer ? GUARD_BYTES : 0) + region->origin, region->size};
    cl_mem handle = driver.clCreateSubBuffer(whole->outer ? whole->outer : parent,
                                             host ? flags : flags | inherited, type, &moved, error);
    if (handle)
        guard_add_part(whole, handle, *region);
    return handle;
}

static cl_int CL_API_CALL on_clGetMemObjectInfo(cl_mem handle, cl_mem_info question, size_t room,
                                                void *value, size_t *size_out)
{
    cl_int status = driver.clGetMemObjectInfo(handle, question, room, value, size_out);
    const struct guarded *guarded = status == CL_SUCCESS && value ? guard_find(handle) : NULL;
    if (guarded && question == CL_MEM_OFFSET)
        memcpy(value, &guarded->offset, sizeof(size_t));
    if (guarded && question == CL_MEM_ASSOCIATED_MEMOBJECT)
        memcpy(value, &(void *){guarded->whole ? guarded->whole->handle : NULL}, sizeof(void *));
    if (guarded && question == CL_MEM_HOST_PTR)
        memset(value, 0, sizeof(void *));
    cl_mem parent; /* from which an image inherits its flags */
    if (!guarded && status == CL_SUCCESS && value && question == CL_MEM_FLAGS &&
        !driver.clGetMemObjectInfo(handle, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent,
                                   NULL))
        guarded = guard_find(parent);
    if (guarded && question == CL_MEM_FLAGS) {
        cl_mem_flags flags, ours = HOST_POINTER;
        memcpy(&flags, value, sizeof flags);
        flags = (flags & ~ours) | (guarded->flags & ours);
        memcpy(value, &flags, sizeof flags);
    }
    return status;
}

static cl_int CL_API_CALL on_clRetainMemObject(cl_mem handle)
{
    if (guard_find(handle))
        object_retained(key_of(handle), &guarded_kind);
    return driver.clRetainMemObject(handle);
}

/* The record, held, if that was its last user. */
static struct guarded *let_go(const void *handle)
{
    probe_lock();
    struct guarded *guarded = guard_find(handle);
    object_released(guarded ? key_of(handle) : NULL, &guarded_kind);
    guarded = guarded && !guarded->object.users ? object_hold(guarded) : NULL;
    probe_unlock();
    zones_released(guarded);
    return guarded;
}

/*
 * NVIDIA crashes when a sub-buffer goes before one that lies within it, as the program's do within
 * their parent. So each holds its parent until the driver has destroyed it.
 */
static struct orphan {
    struct orphan *next;
    struct guarded *whole;
} * _Atomic orphans;

static void CL_CALLBACK destroyed(cl_mem handle, void *data)
{
    (void)handle;
    struct orphan *orphan = data;
    orphan->next = orphans;
    while (!atomic_compare_exchange_weak(&orphans, &orphan->next, orphan))
        continue;
}

static cl_int release(cl_mem handle)
{
    struct guarded *gone = let_go(handle);
    if (gone && gone->whole) {
        struct orphan *orphan = probe_copy(&(struct orphan){.whole = gone->whole}, sizeof *orphan);
        if (driver.clSetMemObjectDestructorCallback(handle, destroyed, orphan) != CL_SUCCESS)
            destroyed(handle, orphan);
    }
    cl_int status = driver.clReleaseMemObject(handle);
    if (gone && gone->outer)
        driver.clReleaseMemObject(gone->outer);
    object_drop(gone);
    return status;
}

void guard_release_parents(void)
{
    for (struct orphan *orphan = orphans ? atomic_exchange(&orphans, NULL) : NULL, *next; orphan;
         orphan = next) {
        next = orphan->next;
        release(orphan->whole->handle);
        object_drop(orphan->whole);
        free(orphan);
    }
}

static cl_int CL_API_CALL on_clReleaseMemObject(cl_mem handle)
{
    cl_int status = release(handle);
    guard_release_parents();
    return status;
}

/* A driver that moves whole allocations would leave the zones behind with the contents. */
static cl_int CL_API_CALL on_clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count,
                                                        const cl_mem *handles,
                                                        cl_mem_migration_flags flags, WAITS)
{
    flags &= ~(cl_mem_migration_flags)CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    return driver.clEnqueueMigrateMemObjects(queue, count, handles, flags, wait_count, waits,
                                             event);
}

static bool upload(cl_context context, void *to, char **bytes, size_t size)
{
    cl_device_id device = first_device(context);
    if (!device)
        return false;
    struct side *side = side_new(context, device);
    enum side_end end = SIDE_FAILED;
    if (side_queue(side))
        end = side_finish(
            side, driver.clEnqueueSVMMemcpy(side->queue, CL_FALSE, to, *bytes, size, 0, NULL, NULL),
            10);
    if (end == SIDE_STUCK)
        *bytes = NULL;
    object_drop(side);
    return end == SIDE_DONE;
}

static void *CL_API_CALL on_clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size,
                                       cl_uint alignment)
{
    uint32_t word = guard_word(next_number());
    char *bytes = alignment <= GUARD_BYTES ? first_contents(size, NULL, word) : NULL;
    char *base =
        bytes ? driver.clSVMAlloc(context, flags, size + 2 * GUARD_BYTES, alignment) : NULL;
    bool guarded = base && upload(context, base, &bytes, size + 2 * GUARD_BYTES);
    if (base && !guarded && bytes)
        driver.clSVMFree(context, base);
    free(bytes);
    if (guarded)
        remember(base + GUARD_BYTES,
                 (struct guarded){.size = size, .base = base, .word = word, .poisoned = true});
    return counted(guarded ? (void *)(base + GUARD_BYTES)
                           : driver.clSVMAlloc(context, flags, size, alignment));
}

static void *allocation_of(void *address)
{
    struct guarded *gone = let_go(address);
    if (gone)
        address = gone->base;
    object_drop(gone);
    return address;
}

static void CL_API_CALL on_clSVMFree(cl_context context, void *address)
{
    driver.clSVMFree(context, allocation_of(address));
}

static cl_int CL_API_CALL on_clEnqueueSVMFree(cl_command_queue queue, cl_uint count,
                                              void *addresses[], svm_freer freer, void *data,
                                              cl_uint wait_count, const cl_event *waits,
                                              cl_event *event)
{
    void **ours = addresses && !freer ? probe_copy(addresses, count * sizeof *ours) : NULL;
    for (cl_uint i = 0; ours && i < count; i++)
        ours[i] = allocation_of(ours[i]);
    cl_int status = driver.clEnqueueSVMFree(queue, count, ours ? ours : addresses, freer, data,
                                            wait_count, waits, event);
    free(ours);
    return status;
}

void guard_stand_ins(cl_icd_dispatch *stand_ins)
{
    STAND_IN(clCreateBuffer);
    STAND_IN(clCreateBufferWithProperties);
    STAND_IN(clCreateSubBuffer);
    STAND_IN(clGetMemObjectInfo);
    STAND_IN(clRetainMemObject);
    STAND_IN(clReleaseMemObject);
    STAND_IN(clEnqueueMigrateMemObjects);
    STAND_IN(clSVMAlloc);
    STAND_IN(clSVMFree);
    STAND_IN(clEnqueueSVMFree);
}
