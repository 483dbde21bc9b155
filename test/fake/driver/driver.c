/* What every call of the fake driver goes through: the lock, the checks, faults and statistics. */
#include "driver.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STATS_SIZE = 512 };

cl_icd_dispatch dispatch;
struct fake_state state;

static const char *const kind_names[] = {"context", "queue", "memory",   "program",
                                         "kernel",  "event", "platform", "device"};
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char *stats;
static const char *doomed_name;
static long doomed_countdown;
static bool reusing;
static const char *likeness;
static struct object *spares[FAKE_DEVICE + 1];

void misuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("fake driver: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

const char *setting(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value ? value : fallback;
}

bool acts_like(const char *driver)
{
    return *likeness && strcmp(likeness, driver) == 0;
}

void *find_named(const struct named *list, const char *name)
{
    while (list->name && strcmp(list->name, name) != 0)
        list++;
    return list->function;
}

void *reserve(size_t size)
{
    static char *next;
    static size_t left;
    size = (size + 15) & ~(size_t)15;
    if (size > left) {
        left = size + (1 << 20);
        next = mmap(NULL, left, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (next == MAP_FAILED)
            misuse("out of memory");
    }
    left -= size;
    next += size;
    return next - size;
}

char *copy_text(const char *text, size_t length)
{
    return memcpy(reserve(length + 1), text, length);
}

void *new_object(enum fake_kind kind, size_t size, void *parent)
{
    struct object *object = spares[kind] ? spares[kind] : reserve(size);
    spares[kind] = object->next_spare;
    memset(object, 0, size);
    *object =
        (struct object){.dispatch = &dispatch, .kind = kind, .references = 1, .parent = parent};
    if (parent)
        ((struct object *)parent)->children++;
    if (kind < FAKE_PLATFORM) {
        state.held[kind]++;
        state.references++;
    }
    return object;
}

void retire(struct object *object)
{
    if (reusing) {
        object->next_spare = spares[object->kind];
        spares[object->kind] = object;
    }
}

void check_object(const void *handle, enum fake_kind kind, const char *call)
{
    const struct object *object = handle;
    if (!object || object->dispatch != &dispatch || object->kind != kind)
        misuse("cl%s was given something that is no %s", call, kind_names[kind]);
    if (!object->references && !object->children)
        misuse("cl%s was given a released %s", call, kind_names[kind]);
}

void lock(void)
{
    pthread_mutex_lock(&mutex);
}

void unlock(const bool *unused)
{
    (void)unused;
    if (stats) {
        int n = sprintf(stats, "{\"calls\": %ld, \"failed\": \"%s\", \"waits\": %ld", state.calls,
                        state.failed ? state.failed : "", state.waits);
        n += sprintf(stats + n, ", \"profiled\": %ld, \"switched_off\": %ld", state.profiled,
                     state.switched_off);
        n += sprintf(stats + n, ", \"polled\": %ld, \"barrier_events\": %ld", state.polled,
                     state.barrier_events);
        for (int kind = 0; kind < FAKE_PLATFORM; kind++)
            n += sprintf(stats + n, ", \"%s\": %ld", kind_names[kind], state.held[kind]);
        n += sprintf(stats + n, ", \"references\": %ld}\n", state.references);
        memset(stats + n, ' ', STATS_SIZE - n);
    }
    pthread_mutex_unlock(&mutex);
}

bool enter(const char *call, const void *handle, enum fake_kind kind)
{
    static char failed[64];
    lock();
    check_object(handle, kind, call);
    state.calls++;
    if (doomed_name && strcmp(doomed_name, call) == 0 && --doomed_countdown == 0)
        state.fail_at = state.calls;
    if (!state.fail_at || state.calls < state.fail_at ||
        (state.calls > state.fail_at && !state.keep_failing))
        return false;
    snprintf(failed, sizeof failed, "cl%s", call);
    state.failed = failed;
    return true;
}

void *created(void *handle, cl_int status, cl_int *error)
{
    if (error)
        *error = status;
    return handle;
}

void needs_version_2(const char *call)
{
    if (*setting("FAKE_VERSION", "3.0") == '1')
        misuse("cl%s was called on OpenCL 1.2", call);
}

cl_int answer(const void *value, size_t length, size_t size, void *out, size_t *size_out)
{
    if (out && size < length)
        return CL_INVALID_VALUE;
    if (out)
        memcpy(out, value, length);
    if (size_out)
        *size_out = length;
    return CL_SUCCESS;
}

#define ENTRY(name, version)                    \
    static void lacks_##name(void)              \
    {                                           \
        misuse("%s is not implemented", #name); \
    }
#include "profiler/record/entries.def"
#undef ENTRY

/* The statistics are in a mapped file, so they need no exit handler. */
static void open_stats(const char *path)
{
    int file = open(path, O_RDWR | O_CREAT, 0666);
    if (file < 0 || ftruncate(file, STATS_SIZE) != 0)
        misuse("cannot write %s", path);
    stats = mmap(NULL, STATS_SIZE, PROT_WRITE, MAP_SHARED, file, 0);
    if (stats == MAP_FAILED)
        misuse("cannot map %s", path);
    close(file);
}

__attribute__((constructor(101))) static void start(void)
{
#define ENTRY(name, version) dispatch.name = (__typeof__(dispatch.name))lacks_##name;
#include "profiler/record/entries.def"
    provide_objects();
    provide_programs();
    provide_commands();
    provide_transfers();
    provide_svm();
    provide_extensions();
    likeness = setting("FAKE_LIKE", "");

    const char *fault = setting("FAKE_FAIL", ""), *colon = strchr(fault, ':');
    state.keep_failing = strchr(fault, '+');
    if (colon) {
        doomed_name = copy_text(fault, colon - fault) + strlen("cl");
        doomed_countdown = atol(colon + 1);
    } else {
        state.fail_at = atol(fault);
    }
    reusing = getenv("FAKE_REUSE");
    const char *path = getenv("FAKE_STATS");
    if (path)
        open_stats(path);
}
