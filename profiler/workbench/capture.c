/* Reads capture.json. After the first error every reader here returns nothing, harmlessly. */
#include "profiler/format/capture.h"
#include "base/hash.h"
#include "profiler/format/program_id.h"

#include "profiler/workbench/store.h"

#include <CL/cl.h>

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_ITEMS 65536
#define LARGEST_NUMBER (INT64_C(1) << 53)
#define HEX_DIGITS "0123456789abcdefABCDEF"

enum need { OPTIONAL, REQUIRED };

/* A JSON object, and what to call it in an error. */
struct node {
    struct capture_store *store;
    const json_t *json;
    char name[40];
};

/* ---- Fields ---- */

static void wrong(const struct node *node, const char *key, const char *wanted)
{
    store_damaged(node->store, "in " CAPTURE_FILE ", %s%s%s must be %s", node->name,
                  *node->name ? "." : "", key, wanted);
}

static json_t *field(const struct node *node, const char *key, json_type type, enum need need,
                     const char *wanted)
{
    json_t *value = json_object_get(node->json, key);
    if (value && json_typeof(value) == type)
        return node->store->failed ? NULL : value;
    if (need == REQUIRED || (value && !json_is_null(value)))
        wrong(node, key, wanted);
    return NULL;
}

static struct node object(const struct node *node, const char *key, enum need need)
{
    struct node inner = {node->store, field(node, key, JSON_OBJECT, need, "an object"), ""};
    snprintf(inner.name, sizeof inner.name, "%s", key);
    return inner;
}

static struct node item(const struct node *node, const char *key, size_t index)
{
    struct node inner = {node->store, json_array_get(json_object_get(node->json, key), index), ""};
    snprintf(inner.name, sizeof inner.name, "%s[%zu]", key, index);
    return inner;
}

/* Room for the items of a list, and for one more. */
static void *list(const struct node *node, const char *key, enum need need, size_t size,
                  size_t *count)
{
    *count = json_array_size(field(node, key, JSON_ARRAY, need, "a list"));
    if (*count > MOST_ITEMS)
        wrong(node, key, "a list of at most 65,536");
    void *items = store_allocate(node->store, *count, size);
    *count = items ? *count : 0;
    return items;
}

static const char *string(const struct node *node, const char *key, enum need need)
{
    return json_string_value(field(node, key, JSON_STRING, need, "a string"));
}

static const char *string_or_empty(const struct node *node, const char *key)
{
    const char *text = string(node, key, OPTIONAL);
    return text ? text : "";
}

static size_t as_number(const struct node *node, const char *key, const json_t *value, int least)
{
    json_int_t number = json_integer_value(value);
    if (json_is_integer(value) && number >= least && number <= LARGEST_NUMBER)
        return number;
    wrong(node, key, least ? "a whole number from 1 to 2^53" : "a whole number from 0 to 2^53");
    return 0;
}

static size_t number(const struct node *node, const char *key, enum need need)
{
    json_t *value = field(node, key, JSON_INTEGER, need, "a whole number");
    return value ? as_number(node, key, value, 0) : 0;
}

static size_t positive(const struct node *node, const char *key)
{
    return as_number(node, key, json_object_get(node->json, key), 1);
}

static bool flag(const struct node *node, const char *key)
{
    json_t *value = json_object_get(node->json, key);
    return !json_is_false(value) && field(node, key, JSON_TRUE, OPTIONAL, "true or false");
}

static int choice(const struct node *node, const char *key, const char *const *names)
{
    const char *text = string(node, key, REQUIRED);
    for (int i = 0; text && names[i]; i++)
        if (strcmp(text, names[i]) == 0)
            return i;
    wrong(node, key, "one of the kinds that the format has");
    return 0;
}

static uint64_t hexadecimal(const struct node *node, const char *key)
{
    const char *text = string(node, key, OPTIONAL);
    if (!text)
        return 0;
    text += strncmp(text, "0x", 2) == 0 ? 2 : 0;
    if (!*text || strlen(text) > 16 || text[strspn(text, HEX_DIGITS)])
        wrong(node, key, "a known name, or a hexadecimal number");
    return strtoull(text, NULL, 16);
}

static uint32_t constant(const struct node *node, const char *key)
{
#define ENTRY(name) {#name, name},
    static const struct {
        const char *name;
        uint32_t value;
    } constants[] = {CAPTURE_CONSTANTS(ENTRY)};
#undef ENTRY
    const char *text = string(node, key, REQUIRED);
    for (size_t i = 0; text && i < sizeof constants / sizeof *constants; i++)
        if (strcmp(text, constants[i].name) == 0)
            return constants[i].value;
    return hexadecimal(node, key);
}

static struct content bytes(const struct node *node)
{
    const char *text = string(node, "bytes", REQUIRED);
    size_t length = text ? strlen(text) : 0;
    if (!length || length % 2 || strspn(text, HEX_DIGITS) != length)
        wrong(node, "bytes", "pairs of hexadecimal digits");
    unsigned char *value = store_allocate(node->store, length / 2, 1);
    for (size_t i = 0; text && value && i < length / 2; i++)
        value[i] = strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
    return (struct content){value, length / 2};
}

/* ---- The program ---- */

static void read_unit(const struct node *node, struct capture_unit *unit)
{
    struct capture_store *store = node->store;
    unit->source = store_text(store, string(node, "source", OPTIONAL));
    unit->options = string_or_empty(node, "options");
    unit->il = store_content(store, string(node, "il", OPTIONAL));
    unit->binary = store_content(store, string(node, "binary", OPTIONAL));
    unit->built_in = flag(node, "built_in");
    if (!unit->source && !unit->il.bytes && !unit->binary.bytes && !unit->built_in)
        wrong(node, "source", "there, unless il, binary or built_in is");

    unit->includes = list(node, "includes", OPTIONAL, sizeof *unit->includes, &unit->include_count);
    for (size_t i = 0; i < unit->include_count; i++) {
        struct node entry = item(node, "includes", i);
        struct capture_include *include = &unit->includes[i];
        include->name = string(&entry, "name", REQUIRED);
        include->from = string(&entry, "from", OPTIONAL);
        include->file = string(&entry, "file", REQUIRED);
        include->path = string(&entry, "path", OPTIONAL);
        include->text = store_text(store, include->file);
    }
    unit->specializations = list(node, "specializations", OPTIONAL, sizeof *unit->specializations,
                                 &unit->specialization_count);
    for (size_t i = 0; i < unit->specialization_count; i++) {
        struct node entry = item(node, "specializations", i);
        unit->specializations[i].id = number(&entry, "id", REQUIRED);
        unit->specializations[i].value = bytes(&entry);
    }
}

static void read_program(const struct node *root, struct capture *capture)
{
    struct node program = object(root, "program", REQUIRED);
    struct node link = object(&program, "link", OPTIONAL);
    size_t others;
    if (!(capture->units = list(&link, "with", OPTIONAL, sizeof *capture->units, &others)))
        return;
    capture->unit_count = 1 + others;
    capture->program_hash = hexadecimal(&program, "hash");
    capture->headers_hash = hexadecimal(&program, "headers_hash");
    capture->link_options = link.json ? string_or_empty(&link, "options") : NULL;
    read_unit(&program, &capture->units[0]);
    for (size_t i = 0; i < others; i++) {
        struct node unit = item(&link, "with", i);
        read_unit(&unit, &capture->units[1 + i]);
    }
}

/* ---- The launch ---- */

static void read_sizes(const struct node *launch, const char *key, unsigned dimensions, int least,
                       size_t sizes[3])
{
    json_t *array = field(launch, key, JSON_ARRAY, OPTIONAL, "a list");
    if (!array)
        return;
    if (json_array_size(array) != dimensions)
        wrong(launch, key, "as long as launch.global");
    for (unsigned d = 0; d < 3; d++)
        sizes[d] = d < dimensions ? as_number(launch, key, json_array_get(array, d), least)
                                  : (size_t)least;
}

static void read_launch(const struct node *root, struct capture *capture)
{
    struct node launch = object(root, "launch", REQUIRED);
    struct geometry *g = &capture->geometry;
    size_t dimensions = json_array_size(json_object_get(launch.json, "global")), items;
    if (dimensions < 1 || dimensions > 3)
        wrong(&launch, "global", "a list of one to three sizes");
    g->dimensions = dimensions;
    read_sizes(&launch, "global", g->dimensions, 1, g->global);
    read_sizes(&launch, "local", g->dimensions, 1, g->local);
    read_sizes(&launch, "offset", g->dimensions, 0, g->offset);
    if (__builtin_mul_overflow(g->global[0], g->global[1], &items) ||
        __builtin_mul_overflow(items, g->global[2], &items))
        wrong(&launch, "global", "fewer than 2^64 work-items");
    capture->number = number(&launch, "number", OPTIONAL);
    capture->duration_ns = number(&launch, "duration_ns", OPTIONAL);
}

/* ---- Memory ---- */

static bool inside(size_t offset, size_t size, size_t whole)
{
    return offset <= whole && size <= whole - offset;
}

static size_t extent(const struct node *image, const char *key, bool has_it)
{
    return has_it ? positive(image, key) : 1;
}

/* Returns the bytes that the pixels take. */
static size_t read_image(const struct node *node, const struct capture *capture, size_t index)
{
    struct node n = object(node, "image", REQUIRED);
    struct capture_image *image = &capture->memory[index].image;
    uint32_t type = image->type = constant(&n, "type");
    image->order = constant(&n, "order");
    image->channel_type = constant(&n, "channel_type");
    if (type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER)
        wrong(&n, "type", "a type of image");
    image->width = positive(&n, "width");
    image->height = extent(&n, "height", type <= CL_MEM_OBJECT_IMAGE2D_ARRAY);
    image->depth = extent(&n, "depth", type == CL_MEM_OBJECT_IMAGE3D);
    image->array_size =
        extent(&n, "array_size",
               type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY);
    image->element_size = positive(&n, "element_size");
    image->is_view = field(&n, "buffer", JSON_INTEGER, OPTIONAL, "a whole number");
    image->buffer = number(&n, "buffer", OPTIONAL);
    image->offset = number(&n, "offset", OPTIONAL);
    image->row_pitch = number(&n, "row_pitch", OPTIONAL);

    size_t row = 0, size = 0;
    if (__builtin_mul_overflow(image->width, image->element_size, &row) ||
        __builtin_mul_overflow(row > image->row_pitch ? row : image->row_pitch, image->height,
                               &size) ||
        __builtin_mul_overflow(size, image->depth, &size) ||
        __builtin_mul_overflow(size, image->array_size, &size))
        wrong(&n, "width", "that of an image that fits in memory");
    if (image->row_pitch && (!image->is_view || image->row_pitch < row))
        wrong(&n, "row_pitch", "that of a view, and no less than a row");
    if (image->is_view &&
        (image->buffer >= index || capture->memory[image->buffer].kind == MEMORY_IMAGE ||
         !inside(image->offset, size, capture->memory[image->buffer].size)))
        wrong(&n, "buffer", "an earlier buffer that holds all of the image");
    return size;
}

static struct content contents(const struct node *node, const char *key, enum need need,
                               size_t size)
{
    const char *name = string(node, key, need);
    struct content content = store_content(node->store, name);
    if (content.bytes && content.size != size)
        store_damaged(node->store, "%s has %zu bytes, where %s has %zu", name, content.size,
                      node->name, size);
    return content;
}

static void read_memory(const struct node *node, const struct capture *capture, size_t index)
{
    struct capture_memory *memory = &capture->memory[index];
    memory->kind = choice(node, "kind", (const char *[]){"buffer", "svm", "image", NULL});
    size_t pixels = memory->kind == MEMORY_IMAGE ? read_image(node, capture, index) : 0;
    if (memory->image.is_view)
        return;
    memory->size = positive(node, "size");
    if (memory->kind == MEMORY_IMAGE && memory->size != pixels)
        wrong(node, "size", "that of the image's pixels");
    memory->before = contents(node, "before", REQUIRED, memory->size);
    memory->after = contents(node, "after", OPTIONAL, memory->size);
    memory->address = hexadecimal(node, "address");
    memory->unwritten =
        list(node, "unwritten", OPTIONAL, sizeof *memory->unwritten, &memory->unwritten_count);
    for (size_t i = 0; i < memory->unwritten_count; i++) {
        const json_t *pair = item(node, "unwritten", i).json;
        struct capture_range *range = &memory->unwritten[i];
        range->offset = as_number(node, "unwritten", json_array_get(pair, 0), 0);
        range->size = as_number(node, "unwritten", json_array_get(pair, 1), 0);
        if (!inside(range->offset, range->size, memory->size))
            wrong(node, "unwritten", "ranges inside the memory");
    }
}

/* ---- Arguments ---- */

static void read_binding(const struct node *node, const struct capture *capture,
                         struct capture_argument *a)
{
    const char *access = string_or_empty(node, "access");
    a->access = strcmp(access, "read_only") == 0    ? CL_MEM_READ_ONLY
                : strcmp(access, "write_only") == 0 ? CL_MEM_WRITE_ONLY
                                                    : 0;
    a->memory = number(node, "memory", REQUIRED);
    const struct capture_memory *memory =
        a->memory < capture->memory_count ? &capture->memory[a->memory] : NULL;
    if (!memory || (memory->kind == MEMORY_IMAGE) != (a->kind == ARGUMENT_IMAGE) ||
        (a->kind == ARGUMENT_SVM && memory->kind != MEMORY_SVM)) {
        wrong(node, "memory", "the index of memory of the argument's kind");
        return;
    }
    a->offset = a->kind == ARGUMENT_IMAGE ? 0 : number(node, "offset", OPTIONAL);
    a->size = a->kind == ARGUMENT_BUFFER ? positive(node, "size") : memory->size - a->offset;
    if (!inside(a->offset, a->size, memory->size))
        wrong(node, "offset", "that of a range inside the memory");
}

static void read_argument(const struct node *node, const struct capture *capture, size_t index)
{
    static const char *const kinds[] = {"value", "local",   "null",        "buffer", "svm",
                                        "image", "sampler", "unsupported", NULL};
    struct capture_argument *a = &capture->arguments[index];
    a->kind = choice(node, "kind", kinds);
    a->type = string_or_empty(node, "type");
    a->qualifier = string_or_empty(node, "qualifier");
    a->read_only = flag(node, "read_only");
    if (!*(a->name = string_or_empty(node, "name"))) {
        char *name = store_allocate(node->store, 32, 1);
        if (name)
            snprintf(name, 32, "argument %zu", index);
        a->name = name;
    }
    if (argument_has_memory(a)) {
        read_binding(node, capture, a);
    } else if (a->kind == ARGUMENT_VALUE) {
        struct content value = bytes(node);
        a->bytes = value.bytes, a->size = value.size;
    } else if (a->kind == ARGUMENT_LOCAL) {
        a->size = number(node, "size", REQUIRED);
    } else if (a->kind == ARGUMENT_SAMPLER) {
        a->normalized = flag(node, "normalized");
        a->addressing = constant(node, "addressing");
        a->filter = constant(node, "filter");
    } else if (a->kind == ARGUMENT_UNSUPPORTED) {
        a->reason = string(node, "reason", REQUIRED);
    }
}

/* ---- The whole ---- */

static void read_all(const struct node *root, struct capture *c)
{
    c->kernel = string(root, "kernel", REQUIRED);
    struct node device = object(root, "device", OPTIONAL);
    c->device = string_or_empty(&device, "name");
    c->platform = string_or_empty(&device, "platform");
    c->driver = string_or_empty(&device, "driver");
    read_program(root, c);
    read_launch(root, c);
    c->memory = list(root, "memory", REQUIRED, sizeof *c->memory, &c->memory_count);
    for (size_t i = 0; i < c->memory_count; i++) {
        struct node node = item(root, "memory", i);
        read_memory(&node, c, i);
    }
    c->arguments = list(root, "arguments", REQUIRED, sizeof *c->arguments, &c->argument_count);
    for (size_t i = 0; i < c->argument_count; i++) {
        struct node node = item(root, "arguments", i);
        read_argument(&node, c, i);
    }
    c->missing = list(root, "missing", OPTIONAL, sizeof *c->missing, &c->missing_count);
    for (size_t i = 0; i < c->missing_count; i++)
        if (!(c->missing[i] = json_string_value(item(root, "missing", i).json)))
            wrong(root, "missing", "a list of strings");
}

#define REFUSE(store, ...)                                                    \
    (snprintf((store)->error->text, sizeof(store)->error->text, __VA_ARGS__), \
     (store)->failed = true)

/* The usual slip is to name the folder that holds the captures. */
static void refuse_folder(struct capture_store *store)
{
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/*/" CAPTURE_FILE, store->path);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) == 0)
        REFUSE(store, "%s holds captures; name one of them, such as %.*s", store->path,
               (int)(strrchr(found.gl_pathv[0], '/') - found.gl_pathv[0]), found.gl_pathv[0]);
    else
        REFUSE(store, "%s is not a capture: it has no " CAPTURE_FILE, store->path);
    globfree(&found);
}

static void load_json(struct capture_store *store)
{
    store->folder = open(store->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->folder < 0)
        REFUSE(store, "cannot open the capture %s: %s", store->path, strerror(errno));
    else if (faccessat(store->folder, CAPTURE_FILE, F_OK, 0) != 0 && errno == ENOENT)
        refuse_folder(store);
    const char *text = store_text(store, CAPTURE_FILE);
    if (!text)
        return;
    json_error_t problem;
    if (!(store->json = json_loads(text + (strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3), 0, &problem)))
        store_damaged(store, "in " CAPTURE_FILE ", line %d: %s", problem.line, problem.text);

    struct node root = {store, store->json, ""};
    if (strcmp(string_or_empty(&root, "format"), CAPTURE_FORMAT) != 0)
        wrong(&root, "format", "\"" CAPTURE_FORMAT "\"");
    size_t version = positive(&root, "version");
    if (!store->failed && version > CAPTURE_VERSION)
        REFUSE(store, "%s has format version %zu, and this oclap reads up to %d; upgrade oclap",
               store->path, version, CAPTURE_VERSION);
}

struct capture *capture_open(const char *path, struct capture_error *error)
{
    struct capture_store *store = calloc(1, sizeof *store);
    if (!store) {
        snprintf(error->text, sizeof error->text, "out of memory");
        return NULL;
    }
    *store = (struct capture_store){.path = path, .error = error};
    load_json(store);
    char *own_path = store_allocate(store, strlen(path), 1);
    struct capture *capture = store_allocate(store, 1, sizeof *capture);
    if (own_path && capture) {
        capture->path = store->path = memcpy(own_path, path, strlen(path) + 1);
        capture->store = store;
        read_all(&(struct node){store, store->json, ""}, capture);
    }
    if (!store->failed)
        return capture;
    store_free(store);
    return NULL;
}

void capture_close(struct capture *capture)
{
    if (capture)
        store_free(capture->store);
}

uint64_t capture_program_id(const struct capture *capture)
{
    const char *source = capture->units->source, *options = capture->units->options;
    if (!source || capture->link_options)
        return 0;
    return program_id_of(hash_bytes(source, strlen(source), 0), capture->headers_hash,
                         *options ? hash_bytes(options, strlen(options), 0) : 0);
}
