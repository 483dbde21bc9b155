/*
 * Stand-ins for programs. A program is known by hashes of its code and its options, whose text is
 * kept only where the user asked for it.
 */
#include "profiler/record/calls/program.h"

#include "base/hash.h"
#include "base/may_include.h"
#include "profiler/record/calls/calls.h"
#include "profiler/record/calls/headers.h"

#include <stdlib.h>
#include <string.h>

/* Half of what the dictionary holds. Later programs have only their hashes. */
enum { MAX_TEXT_BYTES = 128 << 20 };

typedef void CL_CALLBACK build_callback(cl_program, void *);

/* Returns the text's hash. Under --sources the dictionary gets the text too, in pieces. */
static uint64_t take_text(const char *text, size_t length)
{
    static atomic_size_t kept;
    uint64_t hash = hash_bytes(text, length, 0);
    const void *key = (const void *)(uintptr_t)hash;
    if (!session.sources || objects_note(NOTE_TEXT, key) == hash || kept + length > MAX_TEXT_BYTES)
        return hash;
    kept += length;
    for (size_t offset = 0; offset < length; offset += NAME_MAX_BYTES) {
        size_t size = length - offset < NAME_MAX_BYTES ? length - offset : NAME_MAX_BYTES;
        uint64_t fields[TEXT_FIELDS] = {[TEXT_HASH] = hash,
                                        [TEXT_LENGTH] = length,
                                        [TEXT_OFFSET] = offset,
                                        [TEXT_PIECE] = dictionary_text(text + offset, size)->id};
        dictionary_add(RECORD_TEXT, fields, TEXT_FIELDS);
    }
    objects_set_note(NOTE_TEXT, key, hash);
    return hash;
}

static uint64_t take_options(const char *options)
{
    return options && *options ? take_text(options, strlen(options)) : 0;
}

/* Programs often count the NUL in a length. */
static size_t part_length(const char **texts, const size_t *lengths, cl_uint i)
{
    size_t length = lengths && lengths[i] ? lengths[i] : strlen(texts[i]);
    while (length && !texts[i][length - 1])
        length--;
    return length;
}

/* The parts are joined, so that how the program cut its source up makes no difference. */
static struct program take_source(cl_uint count, const char **texts, const size_t *lengths)
{
    struct program program = {.form = FORM_SOURCE};
    size_t length = 0;
    for (cl_uint i = 0; i < count; i++)
        length += part_length(texts, lengths, i);
    char *source = malloc(length + 1), *end = source;
    if (!source)
        return program;
    for (cl_uint i = 0; i < count; i++)
        end = mempcpy(end, texts[i], part_length(texts, lengths, i));
    for (char *nul = source; (nul = memchr(nul, 0, (size_t)(end - nul)));)
        *nul = ' ';
    program.code_hash = program.source_hash = take_text(source, length);
    program.may_include = may_include(source, length);
    free(source);
    return program;
}

uint32_t program_entry(const struct program *program)
{
    uint64_t fields[PROGRAM_FIELDS] = {[PROGRAM_CODE] = program->code_hash,
                                       [PROGRAM_OPTIONS] = program->options_hash,
                                       [PROGRAM_FORM] = program->form,
                                       [PROGRAM_SOURCE] = program->source_hash,
                                       [PROGRAM_HEADERS] = program->headers};
    return program->code_hash ? dictionary_add(RECORD_PROGRAM, fields, PROGRAM_FIELDS)->id : 0;
}

static void remember(cl_program handle, const struct program *program)
{
    if (!programs_set(handle, program))
        calls_out_of_memory();
}

static cl_program made(struct host_call *call, cl_program handle, cl_context context,
                       struct program program)
{
    host_end(call);
    if (handle) {
        program.context = context_number(context);
        remember(handle, &program);
        count_reference(OBJECT_PROGRAM, 1);
    }
    return handle;
}

static cl_program CL_API_CALL wrap_clCreateProgramWithSource(cl_context context, cl_uint count,
                                                             const char **texts,
                                                             const size_t *lengths, cl_int *error)
{
    struct host_call call;
    host_begin(&call, CALL_SETUP, "clCreateProgramWithSource");
    cl_program handle = beneath.clCreateProgramWithSource(context, count, texts, lengths, error);
    return made(&call, handle, context,
                handle ? take_source(count, texts, lengths) : (struct program){0});
}

static cl_program CL_API_CALL wrap_clCreateProgramWithBinary(cl_context context, cl_uint count,
                                                             const cl_device_id *devices,
                                                             const size_t *lengths,
                                                             const unsigned char **binaries,
                                                             cl_int *statuses, cl_int *error)
{
    struct host_call call;
    uint64_t hash = FORM_BINARY;
    host_begin(&call, CALL_SETUP, "clCreateProgramWithBinary");
    cl_program handle = beneath.clCreateProgramWithBinary(context, count, devices, lengths,
                                                          binaries, statuses, error);
    for (cl_uint i = 0; handle && i < count; i++)
        hash = hash_bytes(binaries[i], lengths[i], hash);
    return made(&call, handle, context, (struct program){FORM_BINARY, .code_hash = hash});
}

cl_program program_create_from_il(void *real, cl_context context, const void *code, size_t length,
                                  cl_int *error)
{
    cl_program(CL_API_CALL * create)(cl_context, const void *, size_t, cl_int *) = real;
    struct host_call call;
    host_begin(&call, CALL_SETUP, "clCreateProgramWithIL");
    cl_program handle = create(context, code, length, error);
    uint64_t hash = handle ? hash_bytes(code, length, FORM_IL) : 0;
    return made(&call, handle, context, (struct program){FORM_IL, .code_hash = hash});
}

static cl_program CL_API_CALL wrap_clCreateProgramWithIL(cl_context context, const void *code,
                                                         size_t length, cl_int *error)
{
    return program_create_from_il(beneath.clCreateProgramWithIL, context, code, length, error);
}

static cl_program CL_API_CALL wrap_clCreateProgramWithBuiltInKernels(cl_context context,
                                                                     cl_uint count,
                                                                     const cl_device_id *devices,
                                                                     const char *names,
                                                                     cl_int *error)
{
    struct host_call call;
    host_begin(&call, CALL_SETUP, "clCreateProgramWithBuiltInKernels");
    cl_program handle =
        beneath.clCreateProgramWithBuiltInKernels(context, count, devices, names, error);
    uint64_t hash = handle ? hash_bytes(names, strlen(names), FORM_BUILT_IN) : 0;
    return made(&call, handle, context, (struct program){FORM_BUILT_IN, .code_hash = hash});
}

static cl_int CL_API_CALL wrap_clSetProgramSpecializationConstant(cl_program handle, cl_uint id,
                                                                  size_t size, const void *value)
{
    cl_int status = beneath.clSetProgramSpecializationConstant(handle, id, size, value);
    struct program program = programs_get(handle);
    if (!status && value && program.code_hash) {
        program.code_hash = hash_bytes(value, size, hash_bytes(&id, sizeof id, program.code_hash));
        remember(handle, &program);
    }
    return status;
}

/* Adds a program to a hash. The result is 0, for unknown, if either is. */
static uint64_t hash_in(const struct program *program, uint64_t hash)
{
    uint64_t parts[] = {program->code_hash, program->options_hash};
    return hash && program->code_hash ? hash_bytes(parts, sizeof parts, hash) : 0;
}

static uint64_t hash_all(cl_uint count, const cl_program *handles, uint64_t hash)
{
    for (cl_uint i = 0; handles && i < count; i++) {
        struct program program = programs_get(handles[i]);
        hash = hash_in(&program, hash);
    }
    return hash;
}

/* Before the build, whose callback may release the program. */
static void describe_build(struct host_call *call, cl_program handle, const struct program *program,
                           cl_uint count, const cl_device_id *devices)
{
    cl_device_id all[64];
    size_t size = devices ? count * sizeof *devices : 0;
    if (!call->thread)
        return;
    call->fields[HOST_SUBJECT] = program_entry(program);
    call->fields[HOST_CONTEXT] = program->context;
    if (program->uncertain)
        return;
    if (devices || !handle ||
        !beneath.clGetProgramInfo(handle, CL_PROGRAM_DEVICES, sizeof all, all, &size))
        call->fields[HOST_HASH] =
            hash_in(program, hash_bytes(devices ? devices : all, size,
                                        call->fields[HOST_NAME] << 32 | program->headers));
}

static void cover_headers(struct program *program, struct header_answer files,
                          struct embedded_headers embedded)
{
    uint64_t hash = program->source_hash;
    uint64_t given = embedded.count ? hash_all(embedded.count, embedded.programs, 1) : 0;
    uint64_t fields[HEADERS_FIELDS] = {
        [HEADERS_KEY] = files.key, [HEADERS_VERSION] = files.version};
    program->code_hash = given ? hash_bytes(&given, sizeof given, hash) : hash;
    program->headers = files.key ? dictionary_add(RECORD_HEADERS, fields, HEADERS_FIELDS)->id : 0;
    program->uncertain = !files.certain;
}

static void cover_part(struct program *linked, struct program part)
{
    uint64_t fields[HEADERS_FIELDS] = {
        [HEADERS_EARLIER] = linked->headers, [HEADERS_PART] = part.headers};
    if (part.headers)
        linked->headers = dictionary_add(RECORD_HEADERS, fields, HEADERS_FIELDS)->id;
    linked->uncertain |= part.uncertain;
}

struct build {
    struct host_call call;
    struct program before;
};

/* The program is given its options at once, since the build's callback may make its kernels. */
static void begin_build(struct build *build, const char *name, cl_program handle, cl_uint count,
                        const cl_device_id *devices, const char *options,
                        struct embedded_headers embedded)
{
    collector_let_go(); /* rusticl's events keep their kernels, which forbid a rebuild */
    host_begin(&build->call, CALL_BUILD, name);
    struct program program = build->before = programs_get(handle);
    program.options_hash = take_options(options);
    if (program.source_hash)
        cover_headers(&program, headers_of(handle, options, embedded), embedded);
    if (program.code_hash)
        remember(handle, &program);
    describe_build(&build->call, handle, &program, count, devices);
}

static cl_int end_build(struct build *build, cl_program handle, cl_int status)
{
    /* The driver refuses to build a program that has kernels, and it stays as it was. */
    if (status == CL_INVALID_OPERATION && build->before.code_hash)
        remember(handle, &build->before);
    build->call.fields[HOST_STATUS] = zigzag((uint64_t)status);
    host_end(&build->call);
    return status;
}

static cl_int CL_API_CALL wrap_clBuildProgram(cl_program handle, cl_uint count,
                                              const cl_device_id *devices, const char *options,
                                              build_callback *callback, void *data)
{
    struct build build;
    begin_build(&build, "clBuildProgram", handle, count, devices, options,
                (struct embedded_headers){0});
    return end_build(&build, handle,
                     beneath.clBuildProgram(handle, count, devices, options, callback, data));
}

static cl_int CL_API_CALL wrap_clCompileProgram(cl_program handle, cl_uint count,
                                                const cl_device_id *devices, const char *options,
                                                cl_uint header_count, const cl_program *headers,
                                                const char **header_names, build_callback *callback,
                                                void *data)
{
    struct build build;
    begin_build(&build, "clCompileProgram", handle, count, devices, options,
                (struct embedded_headers){header_count, headers, header_names});
    return end_build(&build, handle,
                     beneath.clCompileProgram(handle, count, devices, options, header_count,
                                              headers, header_names, callback, data));
}

static cl_program CL_API_CALL wrap_clLinkProgram(cl_context context, cl_uint count,
                                                 const cl_device_id *devices, const char *options,
                                                 cl_uint input_count, const cl_program *inputs,
                                                 build_callback *callback, void *data,
                                                 cl_int *error)
{
    struct host_call call;
    host_begin(&call, CALL_BUILD, "clLinkProgram");
    struct program program = {FORM_LINKED, context_number(context),
                              .code_hash = hash_all(input_count, inputs, FORM_LINKED),
                              .options_hash = take_options(options)};
    for (cl_uint i = 0; inputs && i < input_count; i++)
        cover_part(&program, programs_get(inputs[i]));
    describe_build(&call, NULL, &program, count, devices);
    cl_int own_status = CL_SUCCESS, *status = error ? error : &own_status;
    cl_program handle = beneath.clLinkProgram(context, count, devices, options, input_count, inputs,
                                              callback, data, status);
    call.fields[HOST_STATUS] = zigzag((uint64_t)*status);
    return made(&call, handle, context, program);
}

/* Some drivers, such as PoCL, compile the kernels only when asked for a binary. */
static cl_int CL_API_CALL wrap_clGetProgramInfo(cl_program handle, cl_program_info query,
                                                size_t size, void *value, size_t *size_out)
{
    struct host_call call = {0};
    if (query == CL_PROGRAM_BINARY_SIZES || query == CL_PROGRAM_BINARIES)
        host_begin(&call, CALL_BUILD, "clGetProgramInfo");
    if (call.thread) {
        struct program program = programs_get(handle);
        call.fields[HOST_SUBJECT] = program_entry(&program);
        call.fields[HOST_CONTEXT] = program.context;
        call.fields[HOST_FETCHES] = true;
    }
    cl_int status = beneath.clGetProgramInfo(handle, query, size, value, size_out);
    host_end(&call);
    return status;
}

void program_stand_ins(cl_icd_dispatch *table)
{
    STAND_IN(clCreateProgramWithSource);
    STAND_IN(clCreateProgramWithBinary);
    STAND_IN(clCreateProgramWithIL);
    STAND_IN(clCreateProgramWithBuiltInKernels);
    STAND_IN(clSetProgramSpecializationConstant);
    STAND_IN(clBuildProgram);
    STAND_IN(clCompileProgram);
    STAND_IN(clLinkProgram);
    STAND_IN(clGetProgramInfo);
}
