/* Writes a snapshot as a capture, in the format of docs/captures.md. */
#include "profiler/probe/snapshot/snapshot.h"

#include "base/hash.h"
#include "profiler/format/capture.h"
#include "profiler/format/probe.h"
#include "profiler/probe/core/output.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct writer {
    const struct snapshot *snapshot;
    const char *folder;
    FILE *out;
    int error;
};

static void note(struct writer *w, int error)
{
    w->error = w->error ? w->error : error;
}

/* The path of a file of the capture, whose folder then exists. */
static char *place_for(struct writer *w, const char *name)
{
    char *path = probe_format("%s/%s", w->folder, name), *slash = strrchr(path, '/');
    *slash = '\0';
    if (mkdir(path, 0700) != 0 && errno != EEXIST)
        note(w, errno);
    *slash = '/';
    return path;
}

static void put_file(struct writer *w, const char *name, struct blob blob)
{
    char *path = place_for(w, name);
    if (!w->error && access(path, F_OK) != 0)
        note(w, file_write(path, blob.bytes, blob.size, false));
    free(path);
}

static void put_content(struct writer *w, const char *key, const void *bytes, size_t size)
{
    char *name = probe_format(CAPTURE_CONTENT_FILE, (unsigned long long)hash_bytes(bytes, size, 0));
    char *path = place_for(w, name),
         *pooled_name = probe_format(PROBE_POOL "%s", strchr(name, '/'));
    char *pooled = output_path(pooled_name);
    if (link(pooled, path) != 0) {
        put_file(w, name, (struct blob){bytes, size});
        if (!w->error && link(path, pooled) != 0)
            errno = 0; /* this file system has no links, so each capture has its own copy */
    }
    json_field(w->out, key, name);
    free(pooled);
    free(pooled_name);
    free(path);
    free(name);
}

static void put_hex(FILE *out, const void *bytes, size_t size)
{
    fputs(", \"bytes\": \"", out);
    for (size_t i = 0; i < size; i++)
        fprintf(out, "%02x", ((const unsigned char *)bytes)[i]);
    fputc('"', out);
}

static void put_constant(FILE *out, const char *key, cl_uint value)
{
    switch (value) {
#define X(constant)                      \
    case constant:                       \
        json_field(out, key, #constant); \
        break;
        CAPTURE_CONSTANTS(X)
#undef X
    default:
        fprintf(out, ", \"%s\": \"0x%x\"", key, value);
    }
}

static char *header_file(const struct code *code, int index, const char *prefix)
{
    const char *name = code->headers[index].name, *slash = strrchr(name, '/');
    char *file = probe_format("includes/%s%d-%.100s", prefix, index, slash ? slash + 1 : name);
    for (char *c = strchr(file, '/') + 1; *c; c++)
        if (*c & 0x80 || (!isalnum(*c) && *c != '-' && (*c != '.' || c[1] == '.')))
            *c = '_';
    return file;
}

static void put_includes(struct writer *w, const struct code *code, const char *prefix)
{
    for (size_t i = 0; i < code->include_count; i++) {
        const struct include *include = &code->includes[i];
        char *file = header_file(code, include->header, prefix);
        char *from = include->from < 0 ? NULL : header_file(code, include->from, prefix);
        put_file(w, file, code->headers[include->header].text);
        fputs(i ? ",\n    {\"name\": " : ", \"includes\": [\n    {\"name\": ", w->out);
        json_text(w->out, include->name);
        json_field(w->out, "from", from);
        json_field(w->out, "file", file);
        json_field(w->out, "path", code->headers[include->header].path);
        fputs(i + 1 < code->include_count ? "}" : "}]", w->out);
        free(from);
        free(file);
    }
}

/* `prefix` keeps the files of linked units apart. */
static void put_unit(struct writer *w, const struct code *code, const char *prefix)
{
    fputs("\"options\": ", w->out);
    json_text(w->out, code->options);
    if (code->source.bytes) {
        char *name = probe_format("%ssource.cl", prefix);
        put_file(w, name, code->source);
        json_field(w->out, "source", name);
        put_includes(w, code, prefix);
        free(name);
    }
    if (code->il.bytes)
        put_content(w, "il", code->il.bytes, code->il.size);
    for (size_t i = 0; i < code->specialization_count; i++) {
        const struct specialization *constant = &code->specializations[i];
        fprintf(w->out, "%s{\"id\": %u", i ? ", " : ", \"specializations\": [", constant->id);
        put_hex(w->out, constant->value.bytes, constant->value.size);
        fputs(i + 1 < code->specialization_count ? "}" : "}]", w->out);
    }
    size_t chosen = 0;
    for (size_t i = 0; i < code->binary_count; i++)
        chosen = code->binaries[i].device == w->snapshot->device ? i : chosen;
    if (code->binary_count)
        put_content(w, "binary", code->binaries[chosen].binary.bytes,
                    code->binaries[chosen].binary.size);
    if (code->built_in)
        fputs(", \"built_in\": true", w->out);
}

/* Any order links alike. The one that seems to define the kernel is the one to show and edit. */
static size_t defining_unit(const struct code *code, const char *kernel)
{
    size_t best = 0;
    for (size_t i = code->unit_count; i-- > 0;)
        if (code_mentions(code->units[i], kernel) && code_mentions(code->units[i], "kernel"))
            best = i;
    return best;
}

static void put_program(struct writer *w, const struct code *code)
{
    fprintf(w->out, ",\n  \"program\": {\"hash\": \"%016" PRIx64 "\", ", code->hash);
    if (code->headers_hash)
        fprintf(w->out, "\"headers_hash\": \"%016" PRIx64 "\", ", code->headers_hash);
    size_t main = defining_unit(code, w->snapshot->function->name), others = 0;
    put_unit(w, code->unit_count ? code->units[main] : code, "");
    if (code->unit_count) {
        fputs(",\n    \"link\": {\"options\": ", w->out);
        json_text(w->out, code->options);
        fputs(", \"with\": [", w->out);
        for (size_t i = 0; i < code->unit_count; i++) {
            if (i == main)
                continue;
            fputs(others++ ? ",\n    {" : "\n    {", w->out);
            char *prefix = probe_format("unit%zu-", others);
            put_unit(w, code->units[i], prefix);
            fputc('}', w->out);
            free(prefix);
        }
        fputs("]}", w->out);
    }
    fputc('}', w->out);
}

static void put_device(FILE *out, cl_device_id device)
{
    char name[512] = "", platform_name[512] = "", version[512] = "";
    cl_platform_id platform = NULL;
    driver.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    driver.clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof version - 1, version, NULL);
    if (driver.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(void *), &platform, NULL) == 0)
        driver.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name - 1, platform_name, NULL);
    fputs(",\n  \"device\": {\"name\": ", out);
    json_text(out, name);
    json_field(out, "platform", platform_name);
    json_field(out, "driver", version);
    fputc('}', out);
}

static void put_sizes(FILE *out, const char *key, const size_t *sizes, cl_uint count)
{
    if (!sizes[0] && !sizes[1] && !sizes[2] && strcmp(key, "global") != 0) {
        fprintf(out, ", \"%s\": null", key);
        return;
    }
    fprintf(out, ", \"%s\": ", key);
    for (cl_uint d = 0; d < count; d++)
        fprintf(out, "%s%zu", d ? ", " : "[", sizes[d]);
    fputc(']', out);
}

static void put_launch(FILE *out, const struct snapshot *s)
{
    fprintf(out, ",\n  \"launch\": {\"number\": %" PRIu64, s->number);
    put_sizes(out, "global", s->global, s->dimensions);
    put_sizes(out, "local", s->local, s->dimensions);
    put_sizes(out, "offset", s->offset, s->dimensions);
    if (s->duration_ns)
        fprintf(out, ", \"duration_ns\": %" PRIu64, s->duration_ns);
    fputc('}', out);
}

const char *snapshot_unsupported(const struct snapshot *snapshot, cl_uint index)
{
    const struct argument *argument = &snapshot->arguments[index];
    const struct parameter *parameter = &snapshot->function->parameters[index];
    if (argument->kind == ARGUMENT_UNSET)
        return "it was set through an extension that oclap does not know";
    if (argument->kind == ARGUMENT_POINTER && !argument->memory)
        return "it points into the host's own memory, whose extent is not known";
    if (argument->memory && argument->memory->type == MEMORY_PIPE)
        return "it is a pipe, which the host cannot read";
    if (argument->memory && snapshot->region_of[index] < 0)
        return argument->memory->type == MEMORY_USM ? "the driver cannot copy USM"
                                                    : "its memory had been released";
    if (argument->kind != ARGUMENT_VALUE)
        return NULL;
    if (parameter->type && strcmp(parameter->type, "queue_t") == 0)
        return "it is a queue on the device";
    if (parameter->space && parameter->space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
        return "it is an object of an extension that oclap does not know";
    return NULL;
}

static void put_memory_argument(FILE *out, const struct snapshot *s, cl_uint index)
{
    const struct memory *memory = s->arguments[index].memory;
    fprintf(out, "\"%s\", \"memory\": %d",
            memory->type == MEMORY_IMAGE ? "image"
            : memory_is_shared(memory)   ? "svm"
                                         : "buffer",
            s->region_of[index]);
    if (memory->type != MEMORY_IMAGE)
        fprintf(out, ", \"offset\": %zu", snapshot_offset(s, index));
    if (memory->type == MEMORY_BUFFER)
        fprintf(out, ", \"size\": %zu", memory->size);
    if (memory->flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY))
        json_field(out, "access", memory->flags & CL_MEM_READ_ONLY ? "read_only" : "write_only");
}

static const char *qualifier_of(const struct parameter *parameter, const struct argument *argument)
{
    if (parameter->space && argument->memory && argument->memory->type == MEMORY_IMAGE)
        return parameter->access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY   ? "write_only"
               : parameter->access == CL_KERNEL_ARG_ACCESS_READ_WRITE ? "read_write"
                                                                      : "read_only";
    return parameter->space == CL_KERNEL_ARG_ADDRESS_GLOBAL     ? "global"
           : parameter->space == CL_KERNEL_ARG_ADDRESS_CONSTANT ? "constant"
                                                                : NULL;
}

static void put_argument(FILE *out, const struct snapshot *s, cl_uint index)
{
    const struct argument *argument = &s->arguments[index];
    const struct parameter *parameter = &s->function->parameters[index];
    const char *unsupported = snapshot_unsupported(s, index);
    fputs("{\"kind\": ", out);
    if (unsupported) {
        fputs("\"unsupported\"", out);
        json_field(out, "reason", unsupported);
    } else if (argument->memory) {
        put_memory_argument(out, s, index);
    } else if (argument->kind == ARGUMENT_VALUE) {
        fputs("\"value\"", out);
        put_hex(out, argument->value, argument->size);
    } else if (argument->kind == ARGUMENT_LOCAL) {
        fprintf(out, "\"local\", \"size\": %zu", argument->size);
    } else if (argument->kind == ARGUMENT_SAMPLER) {
        fprintf(out, "\"sampler\", \"normalized\": %s",
                argument->sampler.normalized ? "true" : "false");
        put_constant(out, "addressing", argument->sampler.addressing);
        put_constant(out, "filter", argument->sampler.filter);
    } else {
        fputs("\"null\"", out);
    }
    json_field(out, "name", parameter->name);
    json_field(out, "type", parameter->type);
    json_field(out, "qualifier", qualifier_of(parameter, argument));
    fputs(parameter->read_only ? ", \"read_only\": true}" : "}", out);
}

static void put_image(FILE *out, const struct snapshot *s, const struct region *region)
{
    const struct image *image = &region->memory->image;
    fprintf(out, ",\n     \"image\": {\"width\": %zu, \"height\": %zu, \"depth\": %zu",
            image->width, image->height, image->depth);
    fprintf(out, ", \"array_size\": %zu, \"element_size\": %zu", image->array_size,
            image->element_size);
    put_constant(out, "type", image->type);
    put_constant(out, "order", image->format.image_channel_order);
    put_constant(out, "channel_type", image->format.image_channel_data_type);
    if (region->view_of >= 0)
        fprintf(out, ", \"buffer\": %d, \"offset\": %zu, \"row_pitch\": %zu", region->view_of,
                region->offset - s->regions[region->view_of].offset, image->row_pitch);
    fputc('}', out);
}

static void put_region(struct writer *w, const struct region *region)
{
    const struct memory *memory = region->memory;
    fprintf(w->out, "{\"kind\": \"%s\"",
            memory->type == MEMORY_IMAGE ? "image"
            : memory_is_shared(memory)   ? "svm"
                                         : "buffer");
    if (region->size) {
        fprintf(w->out, ", \"size\": %zu", region->size);
        put_content(w, "before", region->before, region->size);
        if (w->snapshot->complete)
            put_content(w, "after", region->after, region->size);
    }
    if (memory_is_shared(memory))
        fprintf(w->out, ", \"address\": \"0x%" PRIxPTR "\"", (uintptr_t)memory->address);
    if (memory->type == MEMORY_IMAGE)
        put_image(w->out, w->snapshot, region);
    for (size_t i = 0; i < region->unwritten.count; i++) {
        struct range range = region->unwritten.at[i];
        fprintf(w->out, "%s[%zu, %zu]%s", i ? ", " : ", \"unwritten\": [", range.start,
                range.end - range.start, i + 1 < region->unwritten.count ? "" : "]");
    }
    fputc('}', w->out);
}

static void put_missing(FILE *out, const struct snapshot *s)
{
    const char *unresolved = s->function->code->unresolved;
    char *include = probe_format("The file of '#include %s' is missing, since a macro names it.",
                                 unresolved ? unresolved : "");
    const char *sentences[] = {
        s->has_globals
            ? "The program's global variables are missing: a replay starts with their first values."
            : NULL,
        s->reaches_system ? "Memory that the kernel reaches only through pointers is missing."
                          : NULL,
        unresolved ? include : NULL,
    };
    fputs("\n  ],\n  \"missing\": [", out);
    for (size_t i = 0, count = 0; i < sizeof sentences / sizeof *sentences; i++) {
        if (sentences[i]) {
            fputs(count++ ? ", " : "", out);
            json_text(out, sentences[i]);
        }
    }
    fputs("]\n}\n", out);
    free(include);
}

int snapshot_write(const struct snapshot *snapshot, const char *folder)
{
    int saved_errno = errno;
    struct draft draft;
    struct writer w = {.snapshot = snapshot, .folder = folder, .out = draft_open(&draft)};
    char *path = place_for(&w, CAPTURE_FILE), *temporary = probe_format("%s.new", path);
    fprintf(w.out, "{\n  \"format\": \"" CAPTURE_FORMAT "\",\n  \"version\": %d,\n  \"kernel\": ",
            CAPTURE_VERSION);
    json_text(w.out, snapshot->function->name);
    put_device(w.out, snapshot->device);
    put_program(&w, snapshot->function->code);
    put_launch(w.out, snapshot);
    fputs(",\n  \"arguments\": [", w.out);
    for (cl_uint i = 0; i < snapshot->function->parameter_count; i++) {
        fputs(i ? ",\n    " : "\n    ", w.out);
        put_argument(w.out, snapshot, i);
    }
    fputs("\n  ],\n  \"memory\": [", w.out);
    for (size_t i = 0; i < snapshot->region_count; i++) {
        fputs(i ? ",\n    " : "\n    ", w.out);
        put_region(&w, &snapshot->regions[i]);
    }
    put_missing(w.out, snapshot);
    char *text = draft_close(&draft);
    if (!w.error)
        note(&w, file_write(temporary, text, draft.size, false));
    if (!w.error && rename(temporary, path) != 0)
        note(&w, errno);
    free(text);
    free(temporary);
    free(path);
    errno = saved_errno;
    return w.error;
}
