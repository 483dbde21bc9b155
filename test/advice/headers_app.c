/*
 * headers WAY VALUE...: for each value, writes it to inc/inner.h, and builds and launches one
 * source. The ways are `build`, `link`, `embedded`, where a header is a program, and `computed`.
 */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define KERNEL                                                                                   \
    "\n// #include \"old.h\"\n/* no #include of it */\n#ifdef CUDA\n#include <cuda.h>\n#endif\n" \
    "kernel void put(global int *out) { *out = VALUE; }\n"
#define MUST(call) ((call) == 0 ? (void)0 : (fprintf(stderr, "line %d\n", __LINE__), exit(2)))

static cl_context context;

static void write_text(const char *path, const char *first, const char *rest)
{
    FILE *file = fopen(path, "w");
    MUST(!file || fprintf(file, "%s%s\n", first, rest) < 0 || fclose(file));
}

static cl_program from(const char *source)
{
    return clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}

static cl_program build(const char *way)
{
    cl_uint embeds = strcmp(way, "embedded") == 0;
    cl_program program =
        from(embeds                         ? "#include \"given.h\"" KERNEL
             : strcmp(way, "computed") == 0 ? "#define NAME \"outer.h\"\n#include NAME" KERNEL
                                            : "#include \"outer.h\"" KERNEL);
    if (!embeds && strcmp(way, "link") != 0) {
        MUST(clBuildProgram(program, 0, NULL, "-I inc", NULL, NULL));
        return program;
    }
    cl_program given = from("#include \"outer.h\"\n");
    const char *name = "given.h";
    MUST(clCompileProgram(program, 0, NULL, "-I inc", embeds, embeds ? &given : NULL,
                          embeds ? &name : NULL, NULL, NULL));
    return clLinkProgram(context, 0, NULL, NULL, 1, &program, NULL, NULL, NULL);
}

int main(int argc, char **argv)
{
    cl_platform_id platform;
    cl_device_id device;
    MUST(clGetPlatformIDs(1, &platform, NULL));
    MUST(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem out = clCreateBuffer(context, 0, sizeof(cl_int), NULL, NULL);
    mkdir("later", 0700);
    MUST(chdir("later"));
    mkdir("inc", 0700);
    write_text("inc/outer.h", "#include ", "\"inner.h\"");
    for (int i = 2; i < argc; i++) {
        write_text("inc/inner.h", "#define VALUE ", argv[i]);
        cl_kernel kernel = clCreateKernel(build(argv[1]), "put", NULL);
        cl_int value;
        MUST(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
        MUST(clEnqueueTask(queue, kernel, 0, NULL, NULL));
        MUST(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
        printf("%d\n", value);
    }
    return 0;
}
