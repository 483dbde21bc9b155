/* The text report: its opening, the order of its sections, and fitting them on one screen. */
#include "profiler/report/text/text.h"

#include "profiler/report/report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_WIDTH = 10, SCREEN_LINES = 40, SPARE_LINES = 4 /* to show a small tree whole */ };

/* The tree takes the lines that the rest of a screen leaves, and loses its smallest branches. */
enum { SCREEN_FINDINGS = 3, FEWEST_TREE_ROWS = 3, SCREEN_TREE_ROWS = 24, FULL_TREE_ROWS = 48 };

static void put_key(struct page *page, const char *key)
{
    put_cell(page, DIM, KEY_WIDTH, "%s", key);
}

static void put_device_names(struct page *page)
{
    const struct analysis *analysis = page->analysis;
    size_t count = analysis->devices.count, shown = rows_shown(page, count, 3);
    for (size_t i = 0; i < shown; i++) {
        const struct device *device = &analysis->devices.at[i];
        char key[32] = "Device";
        if (count > 1)
            snprintf(key, sizeof key, "Device %zu", i);
        put_key(page, key);
        bool hosts = analysis->host_count > 1;
        put_prose(page, BOLD, KEY_WIDTH, "%s%s%s", device->name, hosts ? " on " : "",
                  hosts ? device->host : "");
    }
    put_more(page, KEY_WIDTH, count - shown);
}

static void put_program(struct page *page)
{
    const struct analysis *analysis = page->analysis;
    const struct trace *trace = analysis->trace;
    const char *program = trace->runs.count        ? trace->runs.at[0].command
                          : trace->processes.count ? trace->processes.at[0].program
                                                   : trace->path;
    put_key(page, "Program");
    terminal_print(page->out, program, PAGE_WIDTH - KEY_WIDTH - 26);
    if (analysis->ranks.count > 1)
        fprintf(page->out, "  (%s ranks)", show_count(analysis->ranks.count).text);
    else if (trace->processes.count > 1)
        fprintf(page->out, "  (%s processes)", show_count(trace->processes.count).text);
    else if (trace->runs.count == 1 && trace->runs.at[0].status > 0)
        fprintf(page->out, "  (exit status %d)", trace->runs.at[0].status);
    fputc('\n', page->out);
    if (analysis->median_run) {
        put_key(page, "Repeat");
        fprintf(page->out, "run %u of %u, the one with the median device time\n", trace->repeat + 1,
                trace->repeat_count);
    }
}

static void put_wall(struct page *page)
{
    const struct analysis *analysis = page->analysis;
    double wall = (double)analysis->trace->wall_ns, busy = 0, paused = 0, unknown = 0, known = 0;
    for (size_t i = 0; i < analysis->devices.count; i++) {
        const struct device *device = &analysis->devices.at[i];
        known += device->counts.timed != 0;
        busy += (double)device->busy_ns;
        paused += device->counts.timed ? (double)device->paused_ns : 0;
        unknown += device->counts.timed ? (double)device->unknown_ns : 0;
    }
    put_key(page, "Wall time");
    fputs(show_time(wall).text, page->out);
    if (paused)
        fprintf(page->out, ", %s of it paused", show_time(paused / known).text);
    if (unknown > wall * known / 1000)
        fprintf(page->out, ", %s of it unknown", show_time(unknown / known).text);
    if (known)
        fprintf(page->out, "; %s busy %s%s%s (%s)", known > 1 ? "average device" : "device",
                sees_all_commands(analysis) ? "" : "at least ", analysis->estimated ? "~" : "",
                show_time(busy / known).text,
                show_share(share_of(busy, wall * known - paused - unknown)).text);
    else if (analysis->devices.count)
        fputs("; device busy time unknown", page->out);
    fputc('\n', page->out);
}

static void put_counts(struct page *page)
{
    const struct analysis *analysis = page->analysis;
    const struct counts *c = &analysis->regions.at[ROOT].counts;
    const struct {
        uint64_t count;
        const char *state;
    } rest[] = {{c->skipped, "skipped on purpose"},
                {c->untimed, "untimed"},
                {c->failed, "failed"},
                {c->unfinished, "unfinished"}};
    char others[256] = "";
    for (size_t i = 0, length = 0; i < sizeof rest / sizeof *rest; i++)
        if (rest[i].count)
            length += snprintf(others + length, sizeof others - length, ", %s %s",
                               show_count(rest[i].count).text, rest[i].state);
    put_key(page, "Commands");
    put_prose(page, PLAIN, KEY_WIDTH, "%s of %s timed%s", show_count(c->timed).text,
              show_count(c->count).text, others);
    if (analysis->estimated) {
        put_key(page, "Estimates");
        fputs("figures marked ~ are estimated; +/- bounds the 95% confidence interval\n",
              page->out);
    }
    if (c->count) {
        put_key(page, "Overhead");
        bool heavy = analysis->overhead_share >= HEAVY_OVERHEAD;
        char rest[128] = "";
        if (heavy)
            snprintf(rest, sizeof rest,
                     "; without it the run takes about %s, and the verdict and "
                     "savings below are for that",
                     show_time((double)(analysis->trace->wall_ns - analysis->overhead_ns)).text);
        put_prose(page, heavy ? YELLOW : PLAIN, KEY_WIDTH, "recording added an estimated %s (%s)%s",
                  show_time((double)analysis->overhead_ns).text,
                  show_share(analysis->overhead_share).text, rest);
    }
}

static void put_warnings(struct page *page)
{
    const struct trace *trace = page->analysis->trace;
    size_t count = trace->warnings.count, shown = 0;
    if (count)
        fputc('\n', page->out);
    /* Many files may be cut alike, and must not crowd out a warning of another kind. */
    for (size_t i = 0, run = 0; i < count; i++) {
        const struct trace_warning *warning = &trace->warnings.at[i];
        run = i && strcmp(warning->id, warning[-1].id) == 0 ? run + 1 : 0;
        if (!page->everything && (run >= 3 || (shown >= 8 && i + 5 < count)))
            continue;
        bool grave = strcmp(warning->id, "nothing-recorded") == 0;
        put_cell(page, grave ? RED : YELLOW, KEY_WIDTH, "WARNING");
        put_prose(page, grave ? BOLD : PLAIN, KEY_WIDTH, "%s", warning->message);
        shown++;
    }
    put_more(page, KEY_WIDTH, count - shown);
}

static void put_moment(struct page *page, int64_t time, uint32_t frame)
{
    char text[48];
    snprintf(text, sizeof text, "frame %u", frame);
    fprintf(page->out, "%15s", frame == TRACE_NONE ? show_time((double)time).text : text);
}

static void put_marks(struct page *page)
{
    enum { NAME_WIDTH = 44 };
    const struct analysis *analysis = page->analysis;
    size_t shown = rows_shown(page, analysis->marks.count, 10);
    if (!shown)
        return;
    put_heading(page, "Marks", NAME_WIDTH);
    put_titles(page, "%12s%15s%15s%12s", "count", "first", "last", "last value");
    for (const struct mark_summary *mark = analysis->marks.at; mark < analysis->marks.at + shown;
         mark++) {
        put_place(page, NAME_WIDTH, mark->name, ROOT);
        fprintf(page->out, "%12s", show_count(mark->count).text);
        put_moment(page, mark->first, mark->first_frame);
        put_moment(page, mark->last, mark->last_frame);
        fprintf(page->out, " %11.11s\n", show_number(mark->last_value).text);
    }
    put_more(page, 2, analysis->marks.count - shown);
}

static void put_notes(struct page *page)
{
    const struct analysis *analysis = page->analysis;
    if (analysis->notes.count)
        fputc('\n', page->out);
    for (size_t i = 0; i < analysis->notes.count; i++) {
        put_key(page, "Note");
        put_prose(page, PLAIN, KEY_WIDTH, "%s", analysis->notes.at[i]);
    }
}

struct shown focus_suffix(const struct page *page)
{
    const struct trace *trace = page->analysis->trace;
    const struct trace_process *process = &trace->processes.at[page->analysis->focus];
    struct shown suffix = {""};
    if (process->command_count == page->analysis->regions.at[ROOT].counts.count)
        return suffix;
    if (process->rank >= 0)
        snprintf(suffix.text, sizeof suffix.text, " of rank %d", process->rank);
    else
        snprintf(suffix.text, sizeof suffix.text, " of process %u", process->pid);
    return suffix;
}

static bool speaks_utf8(void)
{
    for (const char *const *name = (const char *[]){"LC_ALL", "LC_CTYPE", "LANG", NULL}; *name;
         name++) {
        const char *value = getenv(*name);
        if (value && *value)
            return strcasestr(value, "utf-8") || strcasestr(value, "utf8");
    }
    return false;
}

typedef void section(struct page *page);

static section *const screen[] = {put_device_names,   put_program, put_wall,      put_counts,
                                  put_warnings,       put_verdict, put_findings,  put_tree,
                                  put_host_functions, put_notes,   put_next_step, NULL};

static section *const full[] = {put_device_names,  put_program,   put_wall,
                                put_counts,        put_warnings,  put_verdict,
                                put_findings,      put_tree,      put_host_functions,
                                put_host_regions,  put_ranks,     put_devices,
                                put_critical_path, put_waits,     put_host_calls,
                                put_objects,       put_frames,    put_marks,
                                put_notes,         put_next_step, NULL};

/* NULL if memory runs out. */
static char *lay_out(struct page page)
{
    char *text = NULL;
    size_t size = 0;
    if (!(page.out = open_memstream(&text, &size)))
        return NULL;
    for (section *const *put = page.brief ? screen : full; *put; put++)
        (*put)(&page);
    page.out_of_memory |= ferror(page.out) != 0;
    if (fclose(page.out) == 0 && !page.out_of_memory)
        return text;
    free(text);
    return NULL;
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    while ((text = strchr(text, '\n')) && ++count)
        text++;
    return count;
}

/* Standard error is unbuffered, and other processes may share it, so the page is written whole. */
int report_text(const struct analysis *analysis, FILE *out, enum text_detail detail)
{
    struct page page = {.analysis = analysis,
                        .everything = detail == TEXT_ALL,
                        .brief = detail == TEXT_SCREEN,
                        .tree_rows = detail == TEXT_SCREEN ? SCREEN_TREE_ROWS : FULL_TREE_ROWS,
                        .findings_in_detail = SCREEN_FINDINGS,
                        .colour = terminal_has_colour(out)};
    page.blocks = page.colour && speaks_utf8();
    char *text = lay_out(page);
    bool whole = text && tree_rows(analysis) <= page.tree_rows &&
                 count_lines(text) <= SCREEN_LINES + SPARE_LINES;
    for (size_t lines; text && page.brief && !whole && page.tree_rows > FEWEST_TREE_ROWS &&
                       (lines = count_lines(text)) > SCREEN_LINES;) {
        size_t cut = (lines - SCREEN_LINES + 3) / 4;
        page.tree_rows =
            page.tree_rows > FEWEST_TREE_ROWS + cut ? page.tree_rows - cut : FEWEST_TREE_ROWS;
        free(text);
        text = lay_out(page);
    }
    if (text && page.brief && count_lines(text) > SCREEN_LINES + SPARE_LINES / 2 && !whole) {
        page.findings_in_detail--;
        free(text);
        text = lay_out(page);
    }
    if (!text)
        return ENOMEM;
    errno = 0;
    int error = fputs(text, out) != EOF ? 0 : errno ? errno : EIO;
    free(text);
    return error;
}
