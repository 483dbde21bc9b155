/*
 * Asks the driver what a kernel's parameters are. NVIDIA tells only under an option with which it
 * cannot build a kernel that has none, so a copy of such a program answers, in which all have one.
 */
#include "profiler/probe/core/stand_ins.h"

#include <stdlib.h>
#include <string.h>

static char *ask_parameter(cl_kernel handle, cl_uint index, cl_kernel_arg_info question)
{
    size_t size = 0;
    if (driver.clGetKernelArgInfo(handle, index, question, 0, NULL, &size) != CL_SUCCESS)
        return NULL;
    char *text = probe_new(size + 1, 1);
    driver.clGetKernelArgInfo(handle, index, question, size, text, NULL);
    return text;
}

static struct parameter describe_parameter(cl_kernel handle, cl_uint index)
{
    struct parameter parameter = {0};
    cl_kernel_arg_type_qualifier type = 0;
#define ASK(question, answer) \
    driver.clGetKernelArgInfo(handle, index, question, sizeof(answer), &(answer), NULL)
    if (!driver.clGetKernelArgInfo || ASK(CL_KERNEL_ARG_ADDRESS_QUALIFIER, parameter.space))
        return (struct parameter){0};
    ASK(CL_KERNEL_ARG_TYPE_QUALIFIER, type);
    ASK(CL_KERNEL_ARG_ACCESS_QUALIFIER, parameter.access);
#undef ASK
    parameter.name = ask_parameter(handle, index, CL_KERNEL_ARG_NAME);
    parameter.type = ask_parameter(handle, index, CL_KERNEL_ARG_TYPE_NAME);
    parameter.read_only = type & CL_KERNEL_ARG_TYPE_CONST ||
                          parameter.access == CL_KERNEL_ARG_ACCESS_READ_ONLY ||
                          parameter.space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    return parameter;
}

/* Macros that give a parameter to each kernel without any, to free. */
static char *give_parameters(cl_program program)
{
    size_t size = 0;
    driver.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
    char *names = probe_new(size + 1, 1), *macros = probe_copy("", 0);
    driver.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, size, names, NULL);
    for (char *rest = names, *name; (name = strsep(&rest, ";"));) {
        cl_kernel kernel = driver.clCreateKernel(program, name, NULL);
        cl_uint count = 1;
        if (!kernel)
            continue;
        driver.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
        driver.clReleaseKernel(kernel);
        if (!count) {
            char *before = macros;
            macros = probe_format("%s#define %s(...) %s(int oclap_unused)\n", before, name, name);
            free(before);
        }
    }
    free(names);
    return macros;
}

static cl_program build_copy(cl_program program, const struct code *code)
{
    cl_context context = NULL;
    cl_device_id devices[64] = {0}, *device = devices;
    driver.clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);
    driver.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices - sizeof *devices, devices,
                            NULL);
    for (cl_build_status status = CL_BUILD_NONE; *device; device++) {
        driver.clGetProgramBuildInfo(program, *device, CL_PROGRAM_BUILD_STATUS, sizeof status,
                                     &status, NULL);
        if (status == CL_BUILD_SUCCESS)
            break;
    }
    char *macros = give_parameters(program);
    cl_program copy = code_build_copy(code, macros, PARAMETERS_OPTION, context, *device);
    free(macros);
    return copy;
}

/* The same kernel of the program's copy, or NULL. */
static cl_kernel kernel_of_copy(struct program *program, const struct function *function)
{
    cl_program copy = __atomic_load_n(&program->described, __ATOMIC_ACQUIRE), other = NULL;
    if (!copy && (copy = build_copy(program->object.handle, function->code)) &&
        !__atomic_compare_exchange_n(&program->described, &other, copy, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE)) {
        driver.clReleaseProgram(copy);
        copy = other;
    }
    return copy ? driver.clCreateKernel(copy, function->name, NULL) : NULL;
}

struct parameter *parameters_of(cl_kernel handle, struct program *program,
                                const struct function *function)
{
    cl_uint space, count = function->parameter_count;
    bool withheld = count && mode->wants_parameters && function->code &&
                    function->code->source.bytes && driver.clGetKernelArgInfo &&
                    driver.clGetKernelArgInfo(handle, 0, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                              sizeof space, &space, NULL);
    cl_kernel copy = withheld ? kernel_of_copy(program, function) : NULL;
    struct parameter *parameters = probe_new(count, sizeof *parameters);
    for (cl_uint i = 0; i < count; i++)
        parameters[i] = describe_parameter(copy ? copy : handle, i);
    if (copy)
        driver.clReleaseKernel(copy);
    return parameters;
}
