/* Finds a recording's files, chooses those of one repeat, and puts them on one axis of time. */
#include "base/hash.h"
#include "profiler/format/origin.h"
#include "profiler/reader/event_costs.h"
#include "profiler/reader/manifest.h"
#include "profiler/reader/reader.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_REPEATS = 1000000 };

struct file {
    const char *path;
    uint64_t start_unix_ns, size;
    uint32_t repeat;
    struct file_origin origin;
    uint64_t run; /* 0 for what `oclap run` recorded here, and where it cannot be told */
};

struct reading {
    struct trace *trace;
    struct trace_options options;
    struct trace_error *error;
    TRACE_TABLE(struct file) files;
    uint64_t bytes, bytes_read;
    bool recognised;
};

__attribute__((format(printf, 2, 3))) static bool refuse(struct reading *job, const char *format,
                                                         ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(job->error->text, sizeof job->error->text, format, arguments);
    va_end(arguments);
    return false;
}

static bool is_this_repeat(struct reading *job, uint32_t repeat)
{
    if (repeat >= job->trace->repeat_count && repeat < MAX_REPEATS)
        job->trace->repeat_count = repeat + 1;
    return repeat == job->options.repeat;
}

/* Without blocking, should the name be a pipe's. */
static int open_file(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool consider_file(struct reading *job, const char *path, bool alone)
{
    struct trace *trace = job->trace;
    struct source source = {.descriptor = open_file(path)};
    if (source.descriptor < 0)
        return refuse(job, "cannot read %s: %s", path, strerror(errno));
    enum header_state state = source_read_header(&source);
    struct file_origin origin = origin_read(source.descriptor, &source.header);
    close(source.descriptor);
    if (state == HEADER_NEWER)
        return refuse(job,
                      "%s has format version %u, and this oclap reads up to %d; use a newer oclap",
                      path, source.header.version, FORMAT_VERSION);
    if (alone && (state == HEADER_FOREIGN || !source.size))
        return refuse(job, "%s is not a recording", path);
    job->recognised |= state != HEADER_FOREIGN;
    if (state == HEADER_CUT)
        trace_warn(trace, "truncated", "%s is cut short before its first record", path);
    else if (state != HEADER_GOOD)
        trace_warn(trace, "damaged", "%s has a damaged header, and is left out", path);
    struct file *file = state == HEADER_GOOD ? TRACE_ADD(trace, job->files) : NULL;
    if (file)
        *file = (struct file){
            path, source.header.start_unix_ns, source.size, source.header.repeat, origin, 0};
    return true;
}

static void consider_manifest(struct reading *job, const char *path)
{
    struct trace *trace = job->trace;
    if (!trace_read_manifest(trace, path)) {
        trace_warn(trace, "damaged", "%s is damaged, so the command and its status are unknown",
                   path);
        return;
    }
    job->recognised = true;
    if (trace->runs.count && !is_this_repeat(job, trace->runs.at[trace->runs.count - 1].repeat))
        trace->runs.count--;
    else
        manifest_warn(trace, path);
}

static bool ends_with(const char *name, const char *suffix)
{
    size_t length = strlen(name), tail = strlen(suffix);
    return length > tail && strcmp(name + length - tail, suffix) == 0;
}

/* Hidden files are what archivers and copiers leave beside the real ones. */
static int is_ours(const struct dirent *entry)
{
    return entry->d_name[0] != '.' &&
           (ends_with(entry->d_name, FORMAT_SUFFIX) || ends_with(entry->d_name, ".run"));
}

static int by_start(const void *left, const void *right)
{
    const struct file *a = left, *b = right;
    return a->start_unix_ns != b->start_unix_ns ? (a->start_unix_ns > b->start_unix_ns ? 1 : -1)
                                                : strcmp(a->path, b->path);
}

/* Not every launcher gives its jobs ids, so a rank that starts anew begins the job's next run. */
static uint64_t run_of_rank(struct reading *job, struct map *seen, const struct file_origin *origin)
{
    uint64_t rank = hash_bytes(&origin->rank_plus_1, sizeof origin->rank_plus_1, origin->job);
    uint64_t family = hash_bytes(&origin->family, sizeof origin->family, rank);
    uint64_t turn = map_get(seen, family);
    if (!turn) {
        turn = map_get(seen, rank) + 1;
        job->trace->out_of_memory |= !map_put(seen, rank, turn) || !map_put(seen, family, turn);
    }
    return hash_bytes(&turn, sizeof turn, origin->job) | 1;
}

/* Programs that record themselves can use one folder again and again. Returns the last one's run.
 */
static uint64_t find_last_run(struct reading *job, bool has_manifests)
{
    struct map ranks = {0}, runs = {0};
    uint64_t last = 0;
    if (job->files.count)
        qsort(job->files.at, job->files.count, sizeof *job->files.at, by_start);
    for (size_t i = 0; i < job->files.count; i++) {
        struct file *file = &job->files.at[i];
        if (!(file->origin.under_run && has_manifests))
            file->run =
                file->origin.job ? run_of_rank(job, &ranks, &file->origin) : file->origin.family;
        if (!map_get(&runs, file->run)) {
            job->trace->out_of_memory |= !map_put(&runs, file->run, 1);
            last = file->run;
        }
    }
    if (runs.count > 1)
        trace_warn(job->trace, "earlier-runs",
                   "%zu runs recorded into %s, and this is the last of them. To see another, name "
                   "its .events file; to see several programs as one run, use `oclap run`.",
                   runs.count, job->trace->path);
    map_free(&ranks);
    map_free(&runs);
    return last;
}

static void keep_one_run(struct reading *job, uint64_t run)
{
    size_t kept = 0;
    for (size_t i = 0; i < job->files.count; i++)
        if (job->files.at[i].run == run && is_this_repeat(job, run ? 0 : job->files.at[i].repeat))
            job->files.at[kept++] = job->files.at[i];
    job->files.count = kept;
}

static const char *path_in(struct reading *job, const char *folder, const char *name)
{
    char joined[PATH_MAX + NAME_MAX + 2];
    snprintf(joined, sizeof joined, "%s%s%s", folder, ends_with(folder, "/") ? "" : "/", name);
    return trace_string(job->trace, joined, sizeof joined);
}

static bool consider_folder(struct reading *job, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_ours, versionsort);
    if (count < 0)
        return refuse(job, "cannot read %s: %s", folder, strerror(errno));
    bool good = true, has_manifests = false;
    for (int i = 0; i < count && good; i++) {
        const char *path = path_in(job, folder, entries[i]->d_name);
        if (ends_with(path, FORMAT_SUFFIX))
            good = consider_file(job, path, false);
        else
            has_manifests = true;
    }
    uint64_t run = find_last_run(job, has_manifests);
    keep_one_run(job, run);
    for (int i = 0; i < count; i++) {
        const char *path = path_in(job, folder, entries[i]->d_name);
        if (good && !run && ends_with(path, ".run"))
            consider_manifest(job, path);
        free(entries[i]);
    }
    free(entries);
    return good &&
           (job->recognised || job->trace->out_of_memory ||
            refuse(job, "%s is not a recording; `oclap run -o DIR -- COMMAND` makes one", folder));
}

static void find_origin(struct reading *job)
{
    struct trace *trace = job->trace;
    int64_t origin = job->files.count ? at_most(job->files.at[0].start_unix_ns, INT64_MAX) : 0;
    for (size_t i = 0; i < trace->runs.count; i++) {
        int64_t start = trace->runs.at[i].start_unix_ns;
        if (start > 0 && (!origin || start < origin))
            origin = start;
    }
    trace->origin_unix_ns = at_most((uint64_t)origin, INT64_MAX / 2); /* times are added to it */
}

static void find_wall_time(struct trace *trace, const struct whole *whole)
{
    int64_t length = whole->end;
    for (size_t i = 0; i < trace->runs.count; i++) {
        int64_t end = trace->runs.at[i].end_unix_ns;
        if (end > trace->origin_unix_ns && end - trace->origin_unix_ns > length)
            length = at_most((uint64_t)(end - trace->origin_unix_ns), 2 * LONGEST_NS);
    }
    trace->whole_ns = length;
    trace->from_ns = whole->from;
    trace->goes_on = whole->to <= length;
    trace->wall_ns = trace->goes_on ? whole->to : length > whole->from ? length : whole->from;
}

static void count_progress(void *context, uint64_t bytes)
{
    struct reading *job = context;
    job->bytes_read += bytes;
    job->options.progress(job->options.context, job->bytes_read < job->bytes
                                                    ? (double)job->bytes_read / (double)job->bytes
                                                    : 1);
}

static struct whole choose_window(struct reading *job)
{
    const struct trace_options *options = &job->options;
    struct whole whole = {
        .from = options->from_ns > 0 ? at_most((uint64_t)options->from_ns, LONGEST_NS) : 0,
        .to = options->to_ns > 0 ? options->to_ns : INT64_MAX,
        .recent_ns = options->recent_ns};
    struct weights weights = {0};
    /* A command takes a few bytes, so a small recording needs no closer look. */
    for (size_t i = 0;
         options->max_commands && job->bytes / 8 > options->max_commands && i < job->files.count;
         i++) {
        struct source source = {.trace = job->trace,
                                .descriptor = open_file(job->files.at[i].path)};
        if (source.descriptor >= 0 && source_read_header(&source) == HEADER_GOOD)
            weigh_chunks(&weights, &source, process_start(&source), whole.from);
        if (source.descriptor >= 0)
            close(source.descriptor);
    }
    int64_t full = end_of_window(&weights, options->max_commands);
    whole.to = full < whole.to ? full : whole.to > whole.from ? whole.to : whole.from;
    return whole;
}

static bool read_files(struct reading *job)
{
    for (size_t i = 0; i < job->files.count; i++)
        job->bytes += job->files.at[i].size;
    find_origin(job);
    struct whole whole = choose_window(job);
    for (size_t i = 0; i < job->files.count && !job->trace->out_of_memory; i++) {
        const char *path = job->files.at[i].path;
        struct source source = {.trace = job->trace,
                                .descriptor = open_file(path),
                                .on_load = job->options.progress ? count_progress : NULL,
                                .context = job};
        if (source.descriptor >= 0 && source_read_header(&source) == HEADER_GOOD)
            read_process(source, &whole, path);
        else
            trace_warn(job->trace, "damaged", "%s vanished while it was being read", path);
        if (source.descriptor >= 0)
            close(source.descriptor);
    }
    map_free(&whole.regions);
    map_free(&whole.programs);
    map_free(&whole.kernels);
    map_free(&whole.uses);
    find_wall_time(job->trace, &whole);
    return !job->trace->out_of_memory ||
           refuse(job, "out of memory while reading %s", job->trace->path);
}

struct trace *trace_read(const char *path, const struct trace_options *options,
                         struct trace_error *error)
{
    struct reading job = {.trace = trace_new(), .error = error};
    struct stat status;
    if (!job.trace) {
        refuse(&job, "out of memory while reading %s", path);
        return NULL;
    }
    if (options)
        job.options = *options;
    job.trace->path = trace_string(job.trace, path, strlen(path));
    job.trace->repeat = job.options.repeat;
    bool good = stat(path, &status) ? refuse(&job, "cannot read %s: %s", path, strerror(errno))
                : S_ISDIR(status.st_mode) ? consider_folder(&job, path)
                                          : consider_file(&job, path, true);
    if (!good || !read_files(&job)) {
        trace_free(job.trace);
        job.trace = NULL;
    } else {
        event_costs_load(job.trace);
    }
    free(job.files.at);
    return job.trace;
}
