#include "profiler/workbench/explain/counts.h"
#include "base/os/program.h"

#include "base/hash.h"
#include "base/units.h"
#include "profiler/format/capture.h"
#include "profiler/workbench/child.h"
#include "profiler/workbench/explain/fields.h"
#include "profiler/workbench/explain/kept.h"
#include "profiler/workbench/workbench.h"

#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNTS_VERSION 1
#define LIBRARY_MISSING 127 /* the status with which the dynamic loader gives up */

/* Of processor time, so that load changes no count. It is watched once the kernel is compiled. */
#define GRACE_SECONDS 1.8
#define PATIENCE_SECONDS 120

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return text ? hash_bytes(text, strlen(text), seed) : seed;
}

/* All that the counts depend on. The device on which the launch was captured is no part of it. */
static char *key_of(const struct capture *capture)
{
    const struct geometry *g = &capture->geometry;
    uint64_t key = hash_text(capture->kernel, g->dimensions);
    key = hash_bytes(g->global, sizeof g->global, key);
    key = hash_bytes(g->local, sizeof g->local, key);
    key = hash_bytes(g->offset, sizeof g->offset, key);
    for (const struct capture_unit *unit = capture->units;
         unit < capture->units + capture->unit_count; unit++) {
        key = hash_text(unit->source, hash_text(unit->options, key));
        for (size_t i = 0; i < unit->include_count; i++)
            key = hash_text(unit->includes[i].text, key);
    }
    for (size_t i = 0; i < capture->argument_count; i++) {
        const struct capture_argument *a = &capture->arguments[i];
        const uint64_t facts[] = {a->kind,       a->size,       a->memory, a->offset,
                                  a->normalized, a->addressing, a->filter};
        key = hash_bytes(facts, sizeof facts, a->bytes ? hash_bytes(a->bytes, a->size, key) : key);
    }
    for (const struct capture_memory *m = capture->memory;
         m < capture->memory + capture->memory_count; m++) {
        const struct capture_image *image = &m->image;
        const uint64_t facts[] = {image->width, image->height, image->depth, image->order,
                                  image->channel_type};
        key = hash_bytes(facts, sizeof facts,
                         m->size ? hash_bytes(m->before.bytes, m->before.size, key) : key);
    }
    return formatted("%016" PRIx64, key);
}

struct simulation {
    const struct capture *capture;
    const json_t *preludes;
    double seconds;
};

static json_t *simulate(void *data, const json_t *request)
{
    (void)request;
    const struct simulation *job = data;
    char *simulator = os_beside_program("oclap-simulator");
    if (!simulator)
        fail("oclap cannot find its own files: %s", strerror(errno));
    char *line[] = {simulator,
                    "count",
                    (char *)job->capture->path,
                    formatted("%g", job->seconds),
                    job->preludes ? allocated(json_dumps(job->preludes, 0)) : NULL,
                    NULL};
    child_step(PATIENCE_SECONDS, "counting");
    rlim_t most = (rlim_t)(job->seconds + GRACE_SECONDS);
    setrlimit(RLIMIT_CPU, &(struct rlimit){most, most + 1});
    FILE *output = tmpfile();
    if (!output || dup2(fileno(output), STDOUT_FILENO) < 0)
        fail("there is no temporary file for them: %s", strerror(errno));
    pid_t pid;
    int status = posix_spawn(&pid, line[0], NULL, NULL, line, environ);
    if (status == ENOENT)
        fail("this oclap was built without Oclgrind. Install liboclgrind-dev and llvm-14-dev and "
             "build it again, or run 'oclap explain --count' on the capture where those are, and "
             "bring it back");
    if (status)
        fail("%s does not start: %s", line[0], strerror(status));
    waitpid(pid, &status, 0);
    rewind(output);
    json_t *json = json_loadf(output, 0, NULL);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU)
        fail("the simulator took too long over this kernel; --count allows it more");
    if (WIFEXITED(status) && WEXITSTATUS(status) == LIBRARY_MISSING)
        fail("the simulator's libraries are missing; install oclgrind");
    if (!json)
        fail("%s",
             WIFSIGNALED(status) ? "Oclgrind crashed on this kernel" : "the simulator failed");
    if (known_at(json, "skipped"))
        fail("the simulator cannot run this kernel: %s", text_at(json, "skipped"));
    return json;
}

/* A stored file may have been changed, so no figure is trusted to be in range. */
static double amount(const json_t *json, const char *key)
{
    double value = number_at(json, key);
    return value > 0 && value < 1e30 ? value : 0;
}

static unsigned line_number(const json_t *json, const char *key)
{
    return amount(json, key) < 1e9 ? amount(json, key) : 0;
}

static void read_line(struct line *line, struct line *total, const json_t *json)
{
    line->number = line_number(json, "line");
    line->double_literal = text_at(json, "double_literal");
#define READ(key) total->key += line->key = amount(json, #key)
    READ(flops), READ(double_flops), READ(other_ops), READ(slots), READ(barriers);
    READ(load_bytes), READ(store_bytes), READ(constant_bytes), READ(local_bytes),
        READ(private_bytes);
#undef READ
}

static struct stride read_stride(const json_t *json)
{
    return (struct stride){number_at(json, "bytes"), amount(json, "share"), amount(json, "far")};
}

static struct site read_site(const json_t *json)
{
    static const char *const spaces[] = {"private", "global", "constant", "local", "image"};
    const json_t *request = json_object_get(json, "request");
    enum space space = SPACE_IMAGE;
    while (space && strcmp(spaces[space], text_at(json, "space")) != 0)
        space--;
    return (struct site){.line = line_number(json, "line"),
                         .name = text_at(json, "name"),
                         .space = space,
                         .store = true_at(json, "store"),
                         .atomic = true_at(json, "atomic"),
                         .variable_index = true_at(json, "variable_index"),
                         .chained = true_at(json, "chained"),
                         .object_bytes = amount(json, "object_bytes"),
                         .accesses = amount(json, "accesses"),
                         .bytes = amount(json, "bytes"),
                         .size = share_of(amount(json, "bytes"), amount(json, "accesses")),
                         .by_one_item = amount(json, "by_one_item"),
                         .by_item = read_stride(json_object_get(json, "item_stride")),
                         .by_turn = read_stride(json_object_get(json, "turn_stride")),
                         .request = {amount(request, "items"), amount(request, "bytes"),
                                     amount(request, "collisions"), amount(request, "sectors"),
                                     amount(request, "lines"), amount(request, "sector_bytes"),
                                     amount(request, "passes"), amount(request, "fewest_passes")}};
}

static struct counts *read_counts(json_t *json)
{
    const json_t *lines = json_object_get(json, "lines"), *sites = json_object_get(json, "sites");
    const json_t *branches = json_object_get(json, "branches"), *each;
    struct counts *counts = allocated(malloc(sizeof *counts));
    *counts = (struct counts){
        .quality = text_at(json, "quality"),
        .items_run = amount(json, "items_run"),
        .skipped_turns = true_at(json, "skipped_turns"),
        .kernel_line = line_number(json, "kernel_line"),
        .distinct_bytes =
            amount(json, "distinct_load_bytes") + amount(json, "distinct_store_bytes"),
        .lines = allocated(calloc(json_array_size(lines) + 1, sizeof *counts->lines)),
        .sites = allocated(calloc(json_array_size(sites) + 1, sizeof *counts->sites)),
        .branches = allocated(calloc(json_array_size(branches) + 1, sizeof *counts->branches)),
        .json = json};
    while ((each = json_array_get(lines, counts->line_count)))
        read_line(&counts->lines[counts->line_count++], &counts->total, each);
    counts->sites_end = counts->sites;
    while ((each = json_array_get(sites, counts->sites_end - counts->sites)))
        *counts->sites_end++ = read_site(each);
    while ((each = json_array_get(branches, counts->branch_count)))
        counts->branches[counts->branch_count++] =
            (struct branch){line_number(each, "line"), true_at(each, "loop"), amount(each, "idle"),
                            amount(each, "active")};
    return counts;
}

int counts_store(const struct capture *capture, const struct counts *counts)
{
    return kept_write(capture, CAPTURE_COUNTS_FILE, counts->json);
}

struct counts *counts_stored(const struct capture *capture)
{
    char *key = key_of(capture);
    json_t *json = kept_read(capture, CAPTURE_COUNTS_FILE, COUNTS_VERSION, key);
    free(key);
    return json ? read_counts(json) : NULL;
}

struct counts *counts_get(const struct capture *capture, const struct macros *macros,
                          double seconds, bool again, char **why)
{
    struct child_loss loss;
    json_t *json;
    struct counts *counts = again ? NULL : counts_stored(capture);
    bool unfit = counts && macros->defined &&
                 !json_equal(macros->defined, json_object_get(counts->json, "macros"));
    if (unfit) {
        counts_free(counts);
        counts = NULL;
    }
    if (!counts &&
        (json = child_run(simulate, &(struct simulation){capture, macros->preludes, seconds},
                          &loss))) {
        char *key = key_of(capture);
        json_object_update_new(json, json_pack("{si ss}", "version", COUNTS_VERSION, "key", key));
        free(key);
        if (macros->defined)
            json_object_set(json, "macros", macros->defined);
        counts = read_counts(json);
        if (!true_at(json, "out_of_time"))
            counts_store(capture, counts);
    }
    *why =
        counts
            ? NULL
            : formatted("%s%s%s",
                        unfit ? "those in the capture are for other macros than the device's, and "
                              : "",
                        loss.end == CHILD_FAILED ? "" : "the simulator ", loss.text);
    return counts;
}

void counts_free(struct counts *counts)
{
    if (!counts)
        return;
    json_decref(counts->json);
    free(counts->lines);
    free(counts->sites);
    free(counts->branches);
    free(counts);
}
