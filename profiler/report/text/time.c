/* Where the wall time goes: on each device, along the critical path, and in waits. */
#include "profiler/report/text/text.h"

#include <math.h>

enum {
    NAME_WIDTH = 47,
    CALL_WIDTH = PAGE_WIDTH - 3 * FIGURE_WIDTH - 12,
    BAR_WIDTH = PAGE_WIDTH - NAME_WIDTH - FIGURE_WIDTH - SHARE_WIDTH - 2,
    USUAL_ROWS = 5
};

/* Parts under a thousandth of the whole are left out. */
static void put_part(struct page *page, enum style style, const char *prefix, const char *name,
                     double ns, double whole)
{
    if (ns <= 0 || (!page->everything && ns < whole / 1000))
        return;
    fprintf(page->out, "  %s", prefix);
    put_cell(page, PLAIN, NAME_WIDTH - 2 - terminal_width(prefix), "%s", name);
    put_time(page, ns);
    put_share(page, ns, whole);
    long cells = lround(BAR_WIDTH * fmin(1, share_of(ns, whole)));
    if (cells)
        fputs("  ", page->out);
    put_bar(page, style, style != DIM, cells);
    fputc('\n', page->out);
}

/* The mean of `count` devices. */
static void put_account(struct page *page, const struct device *devices, size_t count)
{
    static const char *const phrases[] = {
#define X(id, key, phrase) phrase,
        IDLE_CAUSES(X)
#undef X
    };
    double running = 0, overlapped = 0, transferring = 0, paused = 0, unknown = 0,
           idle[IDLE_COUNT] = {0};
    double wall = (double)page->analysis->trace->wall_ns, n = 0;
    for (const struct device *device = devices; device < devices + count; device++) {
        if (!device->counts.timed)
            continue;
        n++;
        running += (double)(device->running_ns - device->overlapped_ns);
        overlapped += (double)device->overlapped_ns;
        transferring += (double)device->transferring_ns;
        paused += (double)device->paused_ns;
        unknown += (double)device->unknown_ns;
        for (int i = 0; i < IDLE_COUNT; i++)
            idle[i] += (double)device->idle[i];
    }
    put_part(page, GREEN, "", "running kernels", running / n, wall);
    put_part(page, GREEN, "", "running, with transfers overlapped", overlapped / n, wall);
    put_part(page, BLUE, "", "transferring", transferring / n, wall);
    const char *prefix = sees_all_commands(page->analysis) ? "idle: " : "none seen: ";
    for (int round = 0; round < IDLE_COUNT; round++) {
        int largest = 0;
        for (int i = 0; i < IDLE_COUNT; i++)
            largest = idle[i] > idle[largest] ? i : largest;
        put_part(page, DIM, prefix, phrases[largest], idle[largest] / n, wall);
        idle[largest] = 0;
    }
    put_part(page, DIM, "", "not recorded: paused", paused / n, wall);
    put_part(page, DIM, "", "unknown: no times were recorded", unknown / n, wall);
}

void put_devices(struct page *page)
{
    const struct analysis *analysis = page->analysis;
    size_t count = analysis->devices.count;
    if (!has_idle_causes(analysis))
        return;
    if (rows_shown(page, count, 3) < count) {
        put_heading(page, "Wall time on the average device", 0);
        put_account(page, analysis->devices.at, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (!analysis->devices.at[i].counts.timed)
            continue;
        char title[48] = "Wall time on the device";
        if (count > 1)
            snprintf(title, sizeof title, "Wall time on device %zu", i);
        put_heading(page, title, 0);
        put_account(page, &analysis->devices.at[i], 1);
    }
}

/* Of the commands directly in a region. */
static int64_t own_critical(const struct region *region)
{
    int64_t ns = 0;
    for (size_t i = 0; i < region->own.count; i++)
        ns += region->own.at[i].critical_ns;
    return ns;
}

/* By region where there are regions, else by name. */
static void put_critical_parts(struct page *page, double whole)
{
    const struct analysis *analysis = page->analysis;
    const struct rows *rows = &analysis->regions.at[ROOT].rows;
    bool by_region =
        analysis->regions.at[ROOT].own.count < rows->count ||
        own_critical(&analysis->regions.at[ROOT]) < analysis->regions.at[ROOT].critical_ns;
    size_t count = by_region ? analysis->regions.count : rows->count, last = 0;
    int64_t limit = INT64_MAX, rest = analysis->regions.at[ROOT].critical_ns;
    for (size_t shown = 0; shown < (page->everything ? 50 : USUAL_ROWS); shown++) {
        int64_t best = 0;
        size_t found = 0;
        for (size_t i = 0; i < count; i++) {
            int64_t ns =
                by_region ? own_critical(&analysis->regions.at[i]) : rows->at[i].critical_ns;
            if (ns > best && (ns < limit || (ns == limit && i > last))) {
                best = ns;
                found = i;
            }
        }
        if (!best)
            break;
        const char *name = !by_region ? analysis->labels.at[rows->at[found].label].name
                           : found == ROOT
                               ? "outside any region"
                               : path_end(analysis->regions.at[found].path, NAME_WIDTH - 10);
        put_part(page, GREEN, "device: ", name, (double)best, whole);
        rest -= limit = best;
        last = found;
    }
    put_part(page, GREEN, "device: ", "the rest", (double)rest, whole);
}

void put_critical_path(struct page *page)
{
    const struct critical_path *path = &page->analysis->path;
    if (!path->total_ns)
        return;
    char title[160];
    snprintf(title, sizeof title, "Critical path%s: %s through %s command%s",
             focus_suffix(page).text, show_time((double)path->total_ns).text,
             show_count(path->commands).text, plural(path->commands));
    put_heading(page, title, 0);
    put_critical_parts(page, (double)path->total_ns);
    put_part(page, DIM, "device: ", "held by other processes", (double)path->other_processes_ns,
             (double)path->total_ns);
    put_part(page, DIM, "", "launching, and waking the host",
             (double)(path->latency_ns - path->other_processes_ns), (double)path->total_ns);
    put_part(page, DIM, "", "unknown: no times were recorded", (double)path->unknown_ns,
             (double)path->total_ns);
    put_part(page, DIM, "host: ", "building programs", (double)path->building_ns,
             (double)path->total_ns);
    put_part(page, DIM, "host: ", "oclap hashing for --audit", (double)path->auditing_ns,
             (double)path->total_ns);
    put_part(page, DIM, "host: ", "other work",
             (double)(path->host_ns - path->building_ns - path->auditing_ns),
             (double)path->total_ns);
}

void put_waits(struct page *page)
{
    const struct analysis *analysis = page->analysis;
    const struct rows *rows = &analysis->regions.at[ROOT].rows;
    if (analysis->no_timeline)
        return;
    put_heading(page, "Mean wait before running", NAME_WIDTH - 11);
    size_t shown = rows_shown(page, rows->count, USUAL_ROWS);
    bool compiled = false;
    for (size_t i = 0; i < shown; i++)
        compiled |= rows->at[i].first_launch_ns != 0;
    put_titles(page, "%20s%16s%s", "behind earlier work", "launch latency",
               compiled ? "  and once, at first launch" : "");
    for (const struct row *row = rows->at; row < rows->at + shown; row++) {
        double timed = (double)row->counts.timed;
        if (!timed)
            continue;
        put_place(page, NAME_WIDTH, analysis->labels.at[row->label].name, ROOT);
        put_time(page, (double)row->behind_ns / timed);
        fprintf(page->out, "%16s",
                show_time((double)(row->latency_ns - row->first_launch_ns) / timed).text);
        if (row->first_launch_ns)
            fprintf(page->out, "%27s", show_time((double)row->first_launch_ns).text);
        fputc('\n', page->out);
    }
    put_more(page, 2, rows->count - shown);
}

void put_host_calls(struct page *page)
{
    const struct analysis *analysis = page->analysis;
    size_t count = 0;
    while (count < analysis->host_calls.count &&
           (page->everything ||
            analysis->host_calls.at[count].total_ns > analysis->trace->wall_ns / 200))
        count++;
    if (!count)
        return;
    put_heading(page, "Host blocked in OpenCL", CALL_WIDTH);
    put_titles(page, "%9s%12s%9s%9s", "total", "calls", "mean", "max");
    size_t shown = rows_shown(page, count, USUAL_ROWS);
    for (const struct host_calls *calls = analysis->host_calls.at;
         calls < analysis->host_calls.at + shown; calls++) {
        put_place(page, CALL_WIDTH, calls->name, calls->region);
        put_time(page, (double)calls->total_ns);
        fprintf(page->out, "%12s", show_count(calls->count).text);
        put_time(page, (double)calls->total_ns / (double)calls->count);
        put_time(page, (double)calls->max_ns);
        fputc('\n', page->out);
    }
    put_more(page, 2, count - shown);
}
