/* Follows programs from their creation to their build. */
#include "profiler/probe/core/stand_ins.h"

#include "base/flags.h"
#include "base/hash.h"
#include "base/map.h"

#include <stdlib.h>
#include <string.h>

typedef void(CL_CALLBACK *build_callback)(cl_program, void *);

static struct map blobs, codes;
static struct map binary_origins; /* from a binary's hash to the build that it was fetched from */

static void remember(struct map *map, uint64_t key, const void *value)
{
    probe_must(map_put(map, key, (uintptr_t)value) ? map : NULL);
}

static void *recall(const struct map *map, uint64_t key)
{
    return (void *)(uintptr_t)map_get(map, key);
}

struct blob blob_keep(const void *bytes, size_t size)
{
    uint64_t key = hash_bytes(bytes, size, 0);
    probe_lock();
    char *kept = recall(&blobs, key);
    if (!kept)
        remember(&blobs, key, kept = probe_copy(bytes, size));
    probe_unlock();
    return (struct blob){kept, size};
}

static bool has(struct blob blob, const char *word)
{
    return blob.bytes && memmem(blob.bytes, blob.size, word, strlen(word));
}

bool code_mentions(const struct code *code, const char *word)
{
    bool found = has(code->source, word) || has(code->il, word) || strstr(code->options, word);
    for (size_t i = 0; i < code->header_count; i++)
        found = found || has(code->headers[i].text, word);
    for (size_t i = 0; i < code->binary_count; i++)
        found = found || has(code->binaries[i].binary, word);
    for (size_t i = 0; i < code->unit_count; i++)
        found = found || code_mentions(code->units[i], word);
    return found;
}

cl_program code_build_copy(const struct code *code, const char *macros, const char *option,
                           cl_context context, cl_device_id device)
{
    const char *source = code->source.bytes;
    if (!source || !device)
        return NULL;
    source += strncmp(source, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    const char *parts[] = {macros, source};
    char *options = probe_format("%s %s -w", code->options, option);
    cl_program copy = driver.clCreateProgramWithSource(context, 2, parts, NULL, NULL);
    if (copy)
        driver.clBuildProgram(copy, 1, &device, options, NULL, NULL);
    free(options);
    return copy;
}

static uint64_t hash_blob(struct blob blob, uint64_t seed)
{
    return hash_bytes(blob.bytes ? blob.bytes : "", blob.size, seed);
}

uint64_t hash_added_options(uint64_t hash)
{
    for (size_t i = 0; flag_variables[i]; i++) {
        const char *added = secure_getenv(flag_variables[i]);
        hash = added && *added ? hash_bytes(added, strlen(added), hash) : hash;
    }
    return hash;
}

static uint64_t hash_code(const struct code *code)
{
    uint64_t hash =
        hash_added_options(hash_bytes(code->options, strlen(code->options), code->built_in));
    hash = hash_blob(code->il, hash_blob(code->source, hash));
    for (size_t i = 0; i < code->header_count; i++)
        hash = hash_blob(code->headers[i].text, hash);
    for (size_t i = 0; i < code->binary_count; i++)
        hash = hash_blob(code->binaries[i].binary, hash);
    for (size_t i = 0; i < code->specialization_count; i++)
        hash = hash_blob(code->specializations[i].value, hash + code->specializations[i].id);
    for (size_t i = 0; i < code->unit_count; i++)
        hash = hash_bytes(&code->units[i]->hash, sizeof hash, hash);
    return hash;
}

static void free_parts(struct code *code)
{
    for (size_t i = 0; i < code->header_count; i++) {
        free(code->headers[i].path);
        free(code->headers[i].name);
    }
    for (size_t i = 0; i < code->include_count; i++)
        free(code->includes[i].name);
    free(code->headers);
    free(code->includes);
    free(code->unresolved);
    free(code->binaries);
    free(code->specializations);
    free(code->units);
    free(code->options);
}

/* Takes over what `code` points to. */
static const struct code *keep_code(struct code *code)
{
    code->hash = hash_code(code);
    code_find_effects(code);
    struct code *kept = recall(&codes, code->hash);
    if (kept)
        free_parts(code);
    else
        remember(&codes, code->hash, kept = probe_copy(code, sizeof *code));
    return kept;
}

static void destroy(struct object *object)
{
    free_parts(&((struct program *)object)->given);
}

static void died(struct object *object)
{
    struct program *program = (struct program *)object;
    if (program->spare)
        driver.clReleaseProgram(program->spare);
    if (program->described)
        driver.clReleaseProgram(program->described);
    program->spare = program->described = NULL;
}

const struct object_kind program_kind = {died, destroy};

static cl_program created(cl_program handle, struct code given, const struct code *made)
{
    probe_lock();
    struct program *program = object_new(&program_kind, handle, sizeof *program);
    program->given = given;
    program->made = made;
    probe_unlock();
    return handle;
}

static cl_program CL_API_CALL on_clCreateProgramWithSource(cl_context context, cl_uint count,
                                                           const char **strings,
                                                           const size_t *lengths, cl_int *error)
{
    cl_program handle =
        beneath_core.clCreateProgramWithSource(context, count, strings, lengths, error);
    if (!handle)
        return NULL;
    size_t total = 0;
    for (cl_uint i = 0; i < count; i++)
        total += lengths && lengths[i] ? lengths[i] : strlen(strings[i]);
    char *joined = probe_new(total + 1, 1), *end = joined;
    /* Programs often count a string's NUL in its length. */
    for (cl_uint i = 0; i < count; i++)
        end = mempcpy(end, strings[i],
                      lengths && lengths[i] ? strnlen(strings[i], lengths[i]) : strlen(strings[i]));
    struct code given = {.source = blob_keep(joined, end - joined)};
    free(joined);
    return created(handle, given, NULL);
}

cl_program program_from_il(cl_program handle, const void *il, size_t size)
{
    return handle ? created(handle, (struct code){.il = blob_keep(il, size)}, NULL) : NULL;
}

static cl_program CL_API_CALL on_clCreateProgramWithIL(cl_context context, const void *il,
                                                       size_t size, cl_int *error)
{
    return program_from_il(beneath_core.clCreateProgramWithIL(context, il, size, error), il, size);
}

static cl_program CL_API_CALL on_clCreateProgramWithBinary(cl_context context, cl_uint count,
                                                           const cl_device_id *devices,
                                                           const size_t *sizes,
                                                           const unsigned char **binaries,
                                                           cl_int *statuses, cl_int *error)
{
    cl_program handle = beneath_core.clCreateProgramWithBinary(context, count, devices, sizes,
                                                               binaries, statuses, error);
    if (!handle || !count)
        return handle;
    struct code given = {0};
    probe_lock();
    const struct code *made = recall(&binary_origins, hash_bytes(binaries[0], sizes[0], 0));
    probe_unlock();
    for (cl_uint i = 0; i < count && !made; i++)
        *APPEND(given.binaries, given.binary_count) =
            (struct device_binary){devices[i], blob_keep(binaries[i], sizes[i])};
    return created(handle, given, made);
}

static cl_program CL_API_CALL on_clCreateProgramWithBuiltInKernels(cl_context context,
                                                                   cl_uint count,
                                                                   const cl_device_id *devices,
                                                                   const char *names, cl_int *error)
{
    cl_program handle =
        beneath_core.clCreateProgramWithBuiltInKernels(context, count, devices, names, error);
    if (!handle)
        return NULL;
    probe_lock();
    created(handle, (struct code){0},
            keep_code(&(struct code){.built_in = true, .options = probe_copy("", 0)}));
    struct program *program = object_find(handle, &program_kind);
    program->code = program->made;
    probe_unlock();
    return handle;
}

static cl_int CL_API_CALL on_clSetProgramSpecializationConstant(cl_program handle, cl_uint id,
                                                                size_t size, const void *value)
{
    cl_int status = beneath_core.clSetProgramSpecializationConstant(handle, id, size, value);
    probe_lock();
    struct program *program = object_find(handle, &program_kind);
    if (program && status == CL_SUCCESS) {
        struct code *given = &program->given;
        size_t i = 0;
        while (i < given->specialization_count && given->specializations[i].id != id)
            i++;
        if (i == given->specialization_count)
            (void)APPEND(given->specializations, given->specialization_count);
        given->specializations[i] = (struct specialization){id, blob_keep(value, size)};
    }
    probe_unlock();
    return status;
}

static const struct code *describe(const struct program *program, const char *options,
                                   const struct header *embedded, size_t embedded_count)
{
    if (program->made)
        return program->made;
    struct code code = program->given;
    code.options = probe_format("%s", options ? options : "");
    code.binaries = probe_copy(code.binaries, code.binary_count * sizeof *code.binaries);
    code.specializations =
        probe_copy(code.specializations, code.specialization_count * sizeof *code.specializations);
    if (code.source.bytes)
        code_find_includes(&code, embedded, embedded_count);
    return keep_code(&code);
}

/*
 * Notes a build ahead of the call, whose callback may already create kernels. Returns the options
 * to build with, for the caller to free, or NULL for the program's own.
 */
static char *building(cl_program handle, const char *options, const struct header *embedded,
                      size_t embedded_count)
{
    probe_lock();
    struct program *program = object_find(handle, &program_kind);
    /* A program that has kernels cannot be built again. */
    if (program && program->object.holds == 1)
        program->code = describe(program, options, embedded, embedded_count);
    bool asks = program && program->given.source.bytes && mode->wants_parameters &&
                !(options && strstr(options, PARAMETERS_OPTION));
    probe_unlock();
    return asks ? probe_format("%s " PARAMETERS_OPTION, options ? options : "") : NULL;
}

static cl_int CL_API_CALL on_clBuildProgram(cl_program handle, cl_uint count,
                                            const cl_device_id *devices, const char *options,
                                            build_callback callback, void *data)
{
    char *ours = building(handle, options, NULL, 0);
    bool built =
        ours && (callback || !data) &&
        beneath_core.clBuildProgram(handle, count, devices, ours, NULL, NULL) == CL_SUCCESS;
    free(ours);
    /* With our option, NVIDIA cannot build a kernel that has no parameters. */
    if (!built)
        return beneath_core.clBuildProgram(handle, count, devices, options, callback, data);
    if (callback)
        callback(handle, data);
    return CL_SUCCESS;
}

static cl_int CL_API_CALL on_clCompileProgram(cl_program handle, cl_uint count,
                                              const cl_device_id *devices, const char *options,
                                              cl_uint header_count, const cl_program *headers,
                                              const char **names, build_callback callback,
                                              void *data)
{
    struct header *embedded = NULL;
    size_t embedded_count = 0;
    probe_lock();
    for (cl_uint i = 0; headers && names && i < header_count; i++) {
        struct program *header = object_find(headers[i], &program_kind);
        if (header && header->given.source.bytes && names[i])
            *APPEND(embedded, embedded_count) =
                (struct header){.name = (char *)names[i], .text = header->given.source};
    }
    probe_unlock();
    char *ours = building(handle, options, embedded, embedded_count);
    bool compiled = ours && (callback || !data) &&
                    beneath_core.clCompileProgram(handle, count, devices, ours, header_count,
                                                  headers, names, NULL, NULL) == CL_SUCCESS;
    free(ours);
    free(embedded);
    if (!compiled)
        return beneath_core.clCompileProgram(handle, count, devices, options, header_count, headers,
                                             names, callback, data);
    if (callback)
        callback(handle, data);
    return CL_SUCCESS;
}

/* NULL where a unit is unknown. Libraries give their own units. */
static const struct code *describe_link(const char *options, cl_uint count, const cl_program *units)
{
    struct code code = {.options = probe_format("%s", options ? options : "")};
    for (cl_uint i = 0; units && i < count; i++) {
        const struct program *program = object_find(units[i], &program_kind);
        if (!program) {
            free_parts(&code);
            return NULL;
        }
        const struct code *unit = program->code ? program->code : describe(program, NULL, NULL, 0);
        for (size_t j = 0; j < unit->unit_count; j++)
            *APPEND(code.units, code.unit_count) = unit->units[j];
        if (!unit->unit_count)
            *APPEND(code.units, code.unit_count) = unit;
    }
    return keep_code(&code);
}

/* The callback of a link may run before the call returns, or after. */
struct link {
    struct object object;
    const struct code *code;
    build_callback callback;
    void *data;
    bool noted;
};

static void note_link(struct link *link, cl_program handle)
{
    probe_lock();
    if (handle && !link->noted) {
        struct program *program = object_new(&program_kind, handle, sizeof *program);
        program->code = program->made = link->code;
    }
    link->noted = true;
    probe_unlock();
}

static void CL_CALLBACK on_linked(cl_program handle, void *data)
{
    struct link *link = data;
    note_link(link, handle);
    link->callback(handle, link->data);
    object_drop(link);
}

static cl_program CL_API_CALL on_clLinkProgram(cl_context context, cl_uint count,
                                               const cl_device_id *devices, const char *options,
                                               cl_uint unit_count, const cl_program *units,
                                               build_callback callback, void *data, cl_int *error)
{
    static const struct object_kind link_kind;
    struct link *link = object_new(&link_kind, NULL, sizeof *link);
    probe_lock();
    link->code = describe_link(options, unit_count, units);
    probe_unlock();
    link->callback = callback;
    link->data = data;
    cl_program handle = beneath_core.clLinkProgram(context, count, devices, options, unit_count,
                                                   units, callback ? on_linked : NULL,
                                                   callback ? object_hold(link) : data, error);
    note_link(link, handle);
    object_drop(link);
    return handle;
}

/* A program that keeps binaries in memory, as CLBlast does, comes back with one of these. */
static cl_int CL_API_CALL on_clGetProgramInfo(cl_program handle, cl_program_info question,
                                              size_t room, void *answer, size_t *size_out)
{
    cl_int status = beneath_core.clGetProgramInfo(handle, question, room, answer, size_out);
    size_t size = 0;
    if (status == CL_SUCCESS && question == CL_PROGRAM_REFERENCE_COUNT && answer) {
        probe_lock();
        const struct program *program = object_find(handle, &program_kind);
        *(cl_uint *)answer -= program ? program->kept : 0;
        probe_unlock();
    }
    if (status != CL_SUCCESS || question != CL_PROGRAM_BINARIES || !answer ||
        driver.clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, 0, NULL, &size))
        return status;
    size_t *sizes = probe_new(size, 1);
    const unsigned char **binaries = answer;
    driver.clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, size, sizes, NULL);
    probe_lock();
    const struct program *program = object_find(handle, &program_kind);
    for (size_t i = 0; program && i < size / sizeof *sizes && i < room / sizeof *binaries; i++)
        if (binaries[i] && sizes[i])
            remember(&binary_origins, hash_bytes(binaries[i], sizes[i], 0), program->code);
    probe_unlock();
    free(sizes);
    return status;
}

static cl_int CL_API_CALL on_clGetProgramBuildInfo(cl_program handle, cl_device_id device,
                                                   cl_program_build_info question, size_t room,
                                                   void *answer, size_t *size_out)
{
    const char *options = NULL;
    probe_lock();
    const struct program *program = object_find(handle, &program_kind);
    if (question == CL_PROGRAM_BUILD_OPTIONS && mode->wants_parameters && program &&
        program->given.source.bytes && program->code)
        options = program->code->options;
    probe_unlock();
    if (!options)
        return beneath_core.clGetProgramBuildInfo(handle, device, question, room, answer, size_out);
    size_t size;
    cl_int status = beneath_core.clGetProgramBuildInfo(handle, device, question, 0, NULL, &size);
    size = strlen(options) + 1;
    if (status != CL_SUCCESS || (answer && room < size))
        return status ? status : CL_INVALID_VALUE;
    if (answer)
        memcpy(answer, options, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

COUNTING_STAND_INS(Program, cl_program, &program_kind)

void program_stand_ins(cl_icd_dispatch *stand_ins)
{
    STAND_IN(clCreateProgramWithSource);
    STAND_IN(clCreateProgramWithIL);
    STAND_IN(clCreateProgramWithBinary);
    STAND_IN(clCreateProgramWithBuiltInKernels);
    STAND_IN(clSetProgramSpecializationConstant);
    STAND_IN(clBuildProgram);
    STAND_IN(clCompileProgram);
    STAND_IN(clLinkProgram);
    STAND_IN(clGetProgramInfo);
    STAND_IN(clGetProgramBuildInfo);
    STAND_IN(clRetainProgram);
    STAND_IN(clReleaseProgram);
}
