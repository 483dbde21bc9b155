/*
 * guards_app SEED usual|hostile|edited: a plain OpenCL program with one seeded random kernel.
 * `usual` makes the launches to tune on. `hostile` adds launches that each break one guard, and
 * others that only come near; `edited` also edits the program. Each prints its status, its event
 * and a hash of all memory; the last line is how many launches a form with restrict, alignment and
 * constants may take.
 */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define HEADER "#define SALT %s\n#define ASK(what, d) get_##what(d)\n"
#define OPTIONS "-I headers -DEXTRA=0"

enum { WORDS = 1 << 15, BYTES = 4 * WORDS, SHIFT = 1024, THREAD_LAUNCHES = 6 };

struct call {
    cl_kernel kernel;
    cl_command_queue queue;
    cl_uint dimensions;
    size_t global[3], local[3], offset[3];
    cl_mem a, b, c;
    cl_int shift, rounds;
    cl_long wide;
    cl_char narrow;
    bool keeps_arguments;
    void *shared; /* stands for both a and b */
};

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_mem buffers[3];
static cl_uint host[2 * WORDS] __attribute__((aligned(4096)));
static unsigned long long state;
static unsigned may_be_tuned;

static unsigned below(unsigned limit)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(state >> 33) % limit;
}

static void write_queries(FILE *out, bool has_local, int count)
{
    static const char *const queries[] = {"global_id",  "global_size", "global_offset", "local_id",
                                          "local_size", "group_id",    "num_groups"};
    for (int i = 0; i < count; i++)
        for (int d = 0; d < 4; d++)
            if ((has_local || i < 3) && below(4))
                fprintf(out,
                        below(3) ? "    x = x * %u + get_%s(%d);\n"
                                 : "    x = x * %u + ASK(%s, %d);\n",
                        3 + 2 * below(99), queries[i], d);
}

/*
 * With a and b on the same words, every store changes what the next load sees. No usual launch
 * reaches the arithmetic on floats, which a compiler rounds twice if it knows the integer in it.
 */
static char *write_source(bool has_local, bool has_helper, bool odd)
{
    static char *text;
    static size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs("#include \"salt.h\"\n"
          "kernel void other(global uint *p) { local uint t[4]; t[p[0]] = 1;\n"
          "    barrier(CLK_LOCAL_MEM_FENCE); p[1] = t[p[2]] + get_local_id(0); }\n"
          "static uint helper(uint x)\n{\n",
          out);
    write_queries(out, has_local, has_helper ? 1 : 0);
    fprintf(
        out,
        "    return x;\n}\n"
        "%svoid called(global uint *p, uint x) { *p += helper(x); }\n"
        "kernel void mixer(global uint *a, global uint *b, global uint *c, int shift, int rounds,\n"
        "                long wide, char narrow)\n{\n"
        "    size_t i = 0;\n"
        "    for (int d = 2; d >= 0; d--)\n"
        "        i = i * get_global_size(d) + get_global_id(d) - get_global_offset(d);\n"
        "    uint x = SALT + EXTRA + __LINE__ + get_work_dim() + (wide >> 20) + narrow;\n",
        odd ? "kernel " : "static ");
    write_queries(out, has_local, 7);
    fprintf(out,
            "    if (i %% %u == 1)\n        return;\n"
            "    for (int k = 0; k < rounds; k++) {\n"
            "        a[i + shift] += b[i] ^ helper(x);\n"
            "        x = x * 5 + b[i];\n"
            "        called(c + i, x);\n"
            "    }\n"
            "    if (shift == 7)\n"
            "        c[i] += as_uint(%s * 1.1f - as_float(0x41000000 | b[i] >> 9));\n}\n",
            5 + below(9), odd ? "narrow" : "get_global_size(0)");
    fclose(out);
    return text;
}

static cl_kernel build(const char *source, const char *salt, const char *options)
{
    mkdir("headers", 0700);
    FILE *header = fopen("headers/salt.h", "w");
    fprintf(header, HEADER, salt);
    fclose(header);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL) != CL_SUCCESS)
        exit(3);
    cl_kernel kernel = clCreateKernel(program, "mixer", NULL);
    clReleaseProgram(program);
    return kernel;
}

/* Drivers differ in whether they look in the working folder before those of -I. */
static cl_kernel build_in_shadow(const char *source)
{
    FILE *header = fopen("salt.h", "w");
    fprintf(header, HEADER, "3");
    fclose(header);
    cl_kernel kernel = build(source, "1", OPTIONS);
    remove("salt.h");
    return kernel;
}

static unsigned long long hash_of(cl_mem buffer)
{
    static cl_uint words[WORDS];
    unsigned long long hash = 0;
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, words, 0, NULL, NULL);
    for (size_t i = 0; i < WORDS; i++)
        hash = (hash ^ words[i]) * 1099511628211u;
    return hash;
}

static void launch(const char *what, bool tunable, struct call c)
{
    const void *values[] = {&c.a, &c.b, &c.c, &c.shift, &c.rounds, &c.wide, &c.narrow};
    const size_t sizes[] = {sizeof c.a, sizeof c.b, sizeof c.c, 4, 4, 8, 1};
    for (cl_uint i = 0; i < 7 && !c.keeps_arguments; i++)
        clSetKernelArg(c.kernel, i, sizes[i], values[i]);
    for (cl_uint i = 0; i < 2 && c.shared; i++)
        clSetKernelArgSVMPointer(c.kernel, i, c.shared);
    cl_event event = NULL;
    cl_int status = clEnqueueNDRangeKernel(c.queue, c.kernel, c.dimensions, c.offset, c.global,
                                           c.local[0] ? c.local : NULL, 0, NULL, &event);
    cl_command_type type = 0;
    cl_uint parameters = 0;
    if (event) {
        clWaitForEvents(1, &event);
        clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
        clReleaseEvent(event);
    }
    clGetKernelInfo(c.kernel, CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, NULL);
    printf("%s: %d %x %u %llx %llx %llx\n", what, status, type, parameters, hash_of(buffers[0]),
           hash_of(buffers[1]), hash_of(c.c));
    may_be_tuned += tunable;
}

#define TRY(what, tunable, ...)   \
    do {                          \
        struct call c = usual;    \
        __VA_ARGS__;              \
        launch(what, tunable, c); \
    } while (0)

static cl_mem part(cl_mem buffer, size_t first, size_t words)
{
    return clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                             &(cl_buffer_region){4 * first, 4 * words}, NULL);
}

static cl_mem over_host(size_t first)
{
    return clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, host + first, NULL);
}

static void break_memory(struct call usual)
{
    cl_mem whole = buffers[0];
    TRY("alias", false, c.b = c.a);
    TRY("a buffer and its part", false, c.b = part(whole, SHIFT, WORDS / 2), c.shift = SHIFT);
    TRY("parts that overlap", false, c.a = part(whole, SHIFT, WORDS / 2),
        c.b = part(whole, 2 * SHIFT, WORDS / 2), c.shift = SHIFT);
    TRY("parts that touch", true, c.a = part(whole, 0, WORDS / 2),
        c.b = part(whole, WORDS / 2, WORDS / 2));
    TRY("one host array", false, c.a = over_host(0), c.b = over_host(SHIFT), c.shift = SHIFT);
    TRY("parts of one host array", false, c.a = part(over_host(0), SHIFT, WORDS / 2),
        c.b = part(over_host(SHIFT), 0, WORDS / 2));
    TRY("two host arrays", true, c.a = over_host(0), c.b = over_host(WORDS));
    TRY("a host array at 16 bytes", true, c.b = over_host(4));
    TRY("a host array at 8 bytes", false, c.b = over_host(2));
    TRY("a part of that", false, c.b = part(over_host(2), SHIFT, WORDS / 2));
    for (int i = 0; i < 3; i++) {
        cl_mem fresh = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, host + i, NULL);
        TRY("a handle that may be reused", true, c.c = fresh);
        clReleaseMemObject(fresh);
    }
}

static void *launch_alone(void *call)
{
    const struct call *c = call;
    for (int i = 0; i < THREAD_LAUNCHES; i++) {
        clSetKernelArg(c->kernel, 1, sizeof c->b, i % 2 ? &c->a : &c->b);
        clEnqueueNDRangeKernel(c->queue, c->kernel, c->dimensions, c->offset, c->global,
                               c->local[0] ? c->local : NULL, 0, NULL, NULL);
    }
    clFinish(c->queue);
    return NULL;
}

/* A clone has its original's arguments, and then its own. Every other launch has an alias. */
static void break_with_clones(struct call usual)
{
    TRY("alias before the clone", false, c.b = c.a);
    TRY("clone of an alias", false, c.kernel = clCloneKernel(c.kernel, NULL),
        c.keeps_arguments = true);
    TRY("its own buffers", true, c.kernel = clCloneKernel(c.kernel, NULL));
    TRY("the original keeps its alias", false, c.keeps_arguments = true);

    struct call calls[2] = {usual, usual};
    pthread_t threads[2];
    for (int t = 0; t < 2; t++) {
        struct call *c = &calls[t];
        c->kernel = clCloneKernel(usual.kernel, NULL);
        c->queue = clCreateCommandQueue(context, device, 0, NULL);
        c->a = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, host + t, NULL);
        c->c = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, host + t, NULL);
        clSetKernelArg(c->kernel, 0, sizeof c->a, &c->a);
        clSetKernelArg(c->kernel, 2, sizeof c->c, &c->c);
    }
    for (int t = 0; t < 2; t++)
        pthread_create(&threads[t], NULL, launch_alone, &calls[t]);
    for (int t = 0; t < 2; t++) {
        pthread_join(threads[t], NULL);
        for (int i = 0; i < THREAD_LAUNCHES; i++)
            printf("thread: %llx\n", hash_of(i % 2 ? calls[t].a : calls[t].c));
    }
    may_be_tuned += THREAD_LAUNCHES;
}

static void break_with_shared_memory(struct call usual)
{
    void *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0);
    if (!shared || clEnqueueSVMMemcpy(queue, CL_TRUE, shared, host, BYTES, 0, NULL, NULL))
        return;
    struct call kept = usual;
    usual.kernel = clCloneKernel(usual.kernel, NULL);
    TRY("shared virtual memory", false, c.shared = shared);
    TRY("buffers after that", false, (void)0);
    usual = kept;
    TRY("a buffer over it", false,
        c.a = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, shared, NULL));
}

static void break_launch(struct call usual, bool varies)
{
    size_t step = usual.local[0] ? usual.local[0] : 1;
    TRY("other rounds", false, c.rounds++);
    TRY("other high bits", false, c.wide += 1L << 40);
    TRY("other char", false, c.narrow++);
    TRY("other shift", true, c.shift = 7);
    TRY("smaller", false, c.global[0] -= step);
    TRY("larger", varies, c.global[0] += step);
    TRY("much larger", false, c.global[0] += 3 * step);
    TRY("ragged", varies && step == 1, c.global[0]++);
    TRY("further on", varies, c.offset[0]++);
    TRY("much further on", false, c.offset[0] += 9);
    TRY("other groups", false, c.local[0] = step == 1 && c.local[0] ? 0 : 1,
        c.local[1] = c.local[2] = 1);
    TRY("other dimensions", false, c.dimensions = c.dimensions % 3 + 1);
    TRY("no dimensions", false, c.dimensions = 0);
    TRY("another context", false,
        c.queue = clCreateCommandQueue(clCreateContext(NULL, 1, &device, NULL, NULL, NULL), device,
                                       0, NULL));
}

int main(int argc, char **argv)
{
    cl_platform_id platform;
    if (argc != 3 || clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 2;
    unsigned seed = state = strtoul(argv[1], NULL, 10);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    for (size_t i = 0; i < 2 * WORDS; i++)
        host[i] = below(1u << 31);
    for (int i = 0; i < 3; i++)
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, host + 99 * i, NULL);

    bool has_local = seed % 4 != 0, varies = seed % 2 != seed / 4 % 2;
    char *source = write_source(has_local, seed % 5 == 2, seed % 2);
    struct call usual = {build(source, "1", OPTIONS),
                         queue,
                         3 - seed % 3,
                         {1, 1, 1},
                         {has_local, has_local, has_local},
                         {0},
                         buffers[0],
                         buffers[1],
                         buffers[2],
                         0,
                         2 + below(40),
                         -(cl_long)below(1u << 30) * 4096,
                         (cl_char)(-13 - 2 * (int)below(4)),
                         false,
                         NULL};
    for (cl_uint d = 0; d < usual.dimensions; d++) {
        usual.local[d] = has_local ? 2 + below(3) : 0;
        usual.global[d] = (has_local ? usual.local[d] : 3) * (2 + below(3));
        usual.offset[d] = below(2) * below(50);
    }
    TRY("usual", true, (void)0);
    TRY("shifted", true, c.shift = 3);
    if (varies)
        TRY("grown", true, c.global[0] += 2 * (has_local ? c.local[0] : 1), c.offset[0] += 5);
    if (strcmp(argv[2], "usual") != 0) {
        break_memory(usual);
        break_with_clones(usual);
        break_with_shared_memory(usual);
        break_launch(usual, varies);
        TRY("built again", true, c.kernel = build(source, "1", OPTIONS));
    }
    if (strcmp(argv[2], "edited") == 0) {
        TRY("other header", false, c.kernel = build(source, "2", OPTIONS));
        TRY("other options", false, c.kernel = build(source, "1", "-I headers -DEXTRA=1"));
        TRY("a header that hides it", false, c.kernel = build_in_shadow(source));
        strstr(source, "x * 5")[4] = '7';
        TRY("other source", false, c.kernel = build(source, "1", OPTIONS));
    }
    printf("%u\n", may_be_tuned);
    fflush(stdout);
    _Exit(0);
}
