/* The frames: their percentiles, the average one as a timeline, and those that stand out. */
#include "profiler/report/text/text.h"

#include <math.h>

enum { NAME_WIDTH = 47, STEP_WIDTH = 40, LANE_WIDTH = PAGE_WIDTH - STEP_WIDTH - FIGURE_WIDTH - 2 };

/* A handful of frames says little that the tree has not. */
static bool detailed(const struct page *page)
{
    return page->everything || page->analysis->frames.count >= 8;
}

static void put_spread(struct page *page, const char *name, const struct spread *spread)
{
    put_place(page, NAME_WIDTH, name, ROOT);
    const int64_t figures[] = {spread->mean, spread->p50, spread->p95, spread->max};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        put_time(page, (double)figures[i]);
}

static void put_figures(struct page *page)
{
    const struct analysis *analysis = page->analysis;
    const struct frames *frames = &analysis->frames;
    put_spread(page, "wall time", &frames->wall);
    fputc('\n', page->out);
    if (analysis->no_timeline)
        return;
    put_spread(page, "device time", &frames->device);
    fputc('\n', page->out);
    size_t shown = rows_shown(page, frames->labels.count, 6);
    for (size_t i = 0; i < shown; i++) {
        const struct frame_label *label = &frames->labels.at[i];
        put_spread(page, analysis->labels.at[label->label].name, &label->exec);
        fprintf(page->out, "%12s\n", show_number(label->launches).text);
    }
    put_more(page, 2, frames->labels.count - shown);
}

/* A program with two phases has frames in only one, which may not be the one that matters. */
static void put_coverage(struct page *page)
{
    const struct analysis *analysis = page->analysis;
    const struct frames *frames = &analysis->frames;
    const struct trace_process *process = &analysis->trace->processes.at[analysis->focus];
    const struct frame *final = &frames->at[frames->count - 1];
    size_t first = frames->at[0].first_command, end = final->first_command + final->command_count;
    size_t all = process->command_count;
    double inside = 0, whole = 0;
    for (size_t i = process->first_command; i < process->first_command + all; i++) {
        const struct trace_command *command = &analysis->trace->commands.at[i];
        double ns = command->state == STATE_TIMED ? (double)(command->end - command->start) : 0;
        inside += i >= first && i < end ? ns : 0;
        whole += ns;
    }
    bool timed = whole > 0 && !analysis->no_timeline, minor = timed && inside < whole / 2;
    if (end - first >= all - all / 5 && !minor)
        return;
    char share[64] = "";
    if (timed)
        snprintf(share, sizeof share, ", with %s of the device time",
                 show_share(inside / whole).text);
    fputs("  ", page->out);
    put_prose(page, PLAIN, 2, "The frames hold %s of the %s commands%s.%s",
              show_count(end - first).text, show_count(all).text, share,
              minor && frames->source == FRAMES_INFERRED ? " --frame-at KERNEL picks another loop."
                                                         : "");
}

static void put_exceptions(struct page *page)
{
    const struct frames *frames = &page->analysis->frames;
    put_coverage(page);
    if (frames->warm_up && !page->analysis->trace->from_ns) {
        size_t last = frames->warm_up - 1;
        fputs("  ", page->out);
        put_prose(page, PLAIN, 2, "Warm-up is left out above: %s%zu took %s, after %s of set-up.",
                  last ? "frames 0 to " : "frame ", last,
                  show_time((double)(frames->at[last].end - frames->at[0].start)).text,
                  show_time((double)frames->at[0].start).text);
    } else if (frames->warm_up) {
        fputs("  ", page->out);
        put_prose(page, PLAIN, 2, "The figures above start with the window's frame %zu.",
                  frames->warm_up);
    }
    bool named = frames->slowest == TRACE_NONE;
    for (size_t i = 0; i < frames->slow.count; i++)
        named |= frames->slow.at[i].frame == frames->slowest;
    if (!named) {
        fputs("  ", page->out);
        put_prose(page, PLAIN, 2, "Frame %u is the slowest, with %s on the device.",
                  frames->slowest, show_time((double)frames->at[frames->slowest].device_ns).text);
    }
    for (size_t i = 0; i < frames->slow.count; i++) {
        const struct slow_frame *slow = &frames->slow.at[i];
        const struct frame *frame = &frames->at[slow->frame];
        fputs("  ", page->out);
        put_prose(page, i ? PLAIN : BOLD, 2, "Frame %u is %s, with %s on the device: %s.",
                  slow->frame, slow->frame == frames->slowest ? "the slowest" : "slow",
                  show_time((double)frame->device_ns).text, slow->difference);
    }
}

static bool same_command(const struct frame_step *a, const struct frame_step *b)
{
    return a->label == b->label && a->region == b->region;
}

static bool is_first(const struct frame_step *steps, size_t index)
{
    for (size_t i = index; i-- > 0;)
        if (same_command(&steps[i], &steps[index]))
            return false;
    return true;
}

static long column_of(int64_t time, double span)
{
    return lround(fmin(LANE_WIDTH, LANE_WIDTH * (double)time / span));
}

/* One line for all the steps of the same command as `first`. */
static void put_lane(struct page *page, const struct frame_step *first, double span)
{
    enum { EMPTY, WAITING, RUNNING } cells[LANE_WIDTH] = {EMPTY};
    const struct frames *frames = &page->analysis->frames;
    size_t count = 0;
    double running = 0;
    long used = 0;
    for (const struct frame_step *step = first; step < frames->steps.at + frames->steps.count;
         step++) {
        if (!same_command(step, first))
            continue;
        count++;
        running += (double)(step->end - step->start);
        long start = column_of(step->start, span), end = column_of(step->end, span);
        start -= start == LANE_WIDTH;
        for (long i = column_of(step->queued, span); i < start; i++)
            cells[i] = cells[i] == RUNNING ? RUNNING : WAITING;
        do
            cells[start++] = RUNNING;
        while (start < end);
        used = start > used ? start : used;
    }

    const struct label *label = &page->analysis->labels.at[first->label];
    char name[256];
    snprintf(name, sizeof name, count > 1 ? "%.200s x%zu" : "%.200s", label->name, count);
    put_place(page, STEP_WIDTH, name, first->region);
    put_time(page, running);
    fputs("  ", page->out);
    for (long from = 0, to = 0; from < used; from = to) {
        while (to < used && cells[to] == cells[from])
            to++;
        if (cells[from] == EMPTY)
            fprintf(page->out, "%*s", (int)(to - from), "");
        else if (cells[from] == WAITING)
            put_bar(page, DIM, false, to - from);
        else
            put_bar(page, label->kind == KIND_TRANSFER ? BLUE : GREEN, true, to - from);
    }
    fputc('\n', page->out);
}

static void put_average(struct page *page)
{
    const struct frames *frames = &page->analysis->frames;
    const struct frame_step *steps = frames->steps.at;
    double span = fmax(1, (double)frames->wall.mean);
    size_t lanes = 0;
    for (size_t i = 0; i < frames->steps.count; i++) {
        span = fmax(span, (double)steps[i].end);
        lanes += is_first(steps, i);
    }
    if (!lanes)
        return;
    put_heading(page, "The average frame", STEP_WIDTH);
    put_titles(page, "%9s  %-*s%9s", "running", LANE_WIDTH - 9,
               page->blocks ? "0    thin: waiting, solid: running" : "0    - waiting, # running",
               show_time(span).text);
    size_t shown = rows_shown(page, lanes, 16);
    for (size_t lane = 0, i = 0; lane < shown; i++) {
        if (is_first(steps, i)) {
            put_lane(page, &steps[i], span);
            lane++;
        }
    }
    put_more(page, 2, lanes - shown);
}

/* Every loop has frames that the scheduler held up. One is news if it costs a part of the run. */
static const struct slow_frame *noticeable_frame(const struct frames *frames,
                                                 const struct spread *pace)
{
    for (size_t i = 0; i < frames->slow.count; i++) {
        int64_t ns = frames->slow.at[i].excess_ns;
        if (ns >= 10000000 || (ns >= 100000 && ns >= pace->total / 50))
            return &frames->slow.at[i];
    }
    return NULL;
}

void put_frames_in_brief(struct page *page)
{
    const struct analysis *analysis = page->analysis;
    const struct frames_in_all *all = &analysis->frames_in_all;
    const struct frames whole = {.count = all->count,
                                 .wall = all->wall,
                                 .device =
                                     analysis->no_timeline ? (struct spread){0} : all->device};
    const struct frames *frames = analysis->typical ? &whole : &analysis->frames;
    if (frames->count < 2)
        return;
    /* A host that runs ahead takes less time over a frame than its device does. */
    bool ahead = frames->wall.p50 < frames->device.p50 / 2;
    const struct spread *pace = ahead ? &frames->device : &frames->wall;
    char head[256];
    snprintf(head, sizeof head, "%s frames%s take %s each%s (p95 %s).",
             show_count(frames->count).text, focus_suffix(page).text,
             show_time((double)pace->p50).text, ahead ? " on the device" : "",
             show_time((double)pace->p95).text);
    const struct slow_frame *slow = noticeable_frame(frames, pace);
    if (slow)
        put_prose(page, PLAIN, 0, "%s Frame %u is %s: %s.", head, slow->frame,
                  slow->frame == frames->slowest ? "the slowest" : "slow", slow->difference);
    else
        put_prose(page, PLAIN, 0, "%s", head);
}

void put_frames(struct page *page)
{
    static const char *const sources[] = {[FRAMES_MARKED] = "marked",
                                          [FRAMES_AT_KERNEL] = "by --frame-at",
                                          [FRAMES_INFERRED] = "inferred"};
    const struct analysis *whole = page->analysis;
    const struct frames *frames = &whole->frames;
    if (whole->typical && whole->typical->frames.count) {
        put_heading(page, "In the typical part of the run:", 0);
        page->analysis = whole->typical;
        put_frames(page);
        page->analysis = whole;
    }
    if (whole->typical)
        return;
    if (!frames->count) {
        const struct analysis *analysis = page->analysis;
        if (analysis->focus != TRACE_NONE &&
            analysis->trace->processes.at[analysis->focus].command_count >= 20) {
            put_heading(page, "Frames", 0);
            fputs("  No repeating pattern. --frame-at KERNEL or oclap_frame() defines frames.\n",
                  page->out);
        }
        return;
    }
    char title[128];
    snprintf(title, sizeof title, "%s frame%s%s, %s", show_count(frames->count).text,
             plural(frames->count), focus_suffix(page).text, sources[frames->source]);
    put_heading(page, title, NAME_WIDTH);
    put_titles(page, "%9s%9s%9s%9s%s", "mean", "p50", "p95", "max",
               frames->labels.count ? "       calls" : "");
    put_figures(page);
    put_exceptions(page);
    if (detailed(page))
        put_average(page);
}
