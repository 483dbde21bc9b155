/*
 * Starting, pausing and ending a recording, also across fork and at exit. The process has one,
 * which its users share: the live profile lasts while any of them needs it, and a file may come and
 * go.
 */
#include "base/os/namespace.h"
#include "base/os/program.h"
#include "profiler/record/state.h"

#include "base/folder.h"
#include "base/os/clock.h"
#include "base/os/library.h"
#include "base/os/module.h"
#include "base/sized.h"
#include "profiler/format/job.h"
#include "profiler/record/calls/absence.h"
#include "profiler/record/calls/calls.h"
#include "profiler/record/calls/memory_log.h"
#include "profiler/record/calls/thread.h"
#include "profiler/record/collect/burst.h"
#include "profiler/record/collect/collector.h"
#include "profiler/record/collect/live.h"
#include "profiler/record/collect/outcome.h"
#include "profiler/record/hook.h"
#include "profiler/record/locks.h"
#include "profiler/record/session/confined.h"
#include "profiler/record/session/settings.h"
#include "profiler/record/session/users.h"
#include "profiler/record/store/file.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct lock lock = LOCK(RANK_SESSION);
static _Atomic enum { OFF, ARMED, OPEN } state;
static struct settings settings;
static uint64_t start_ns;
static _Atomic uint64_t window_end_ns;
static atomic_bool saw_everything;
static unsigned holds, wanted_block; /* liboclap's */
static unsigned leaving;             /* users that have gone, and are still collecting */
static struct job job;
static char host[HOST_NAME_MAX + 1];
static char error_text[PATH_MAX + 200];
static char temporary_file[PATH_MAX], closed_file[PATH_MAX];

static void listen(bool on)
{
    if (on)
        __atomic_fetch_or(&oclap_prof_listening_, LISTENING, __ATOMIC_RELEASE);
    else
        __atomic_fetch_and(&oclap_prof_listening_, ~LISTENING, __ATOMIC_RELAXED);
}

static int complain(uint32_t stop, const char *action, const char *what)
{
    snprintf(error_text, sizeof error_text, "%s %s: %s", action, what, stop_text(stop));
    return stop_errno(stop);
}

static uint64_t after_ms(uint64_t time, uint64_t ms)
{
    return ms < (UINT64_MAX - time) / 1000000 ? time + ms * 1000000 : UINT64_MAX;
}

static void identify_process(void)
{
    gethostname(host, sizeof host - 1);
    session.pid = (unsigned)getpid();
    job = job_detect();
}

static void describe_process(unsigned generation)
{
    if (oclap_hook_attached())
        dictionary_add(RECORD_ATTACHED, (uint64_t[]){0}, 1);
    dictionary_restart(generation, (uint64_t[PROCESS_FIELDS]){
                                       [PROCESS_PID] = session.pid,
                                       [PROCESS_PROGRAM] = dictionary_string(os_program_name())->id,
                                       [PROCESS_HOST] = dictionary_string(host)->id,
                                       [PROCESS_RANK_PLUS_1] = settings.rank + 1,
                                       [PROCESS_RUN] = settings.run,
                                       [PROCESS_STACKS] = settings.stacks,
                                       [PROCESS_AUDIT] = settings.audit,
                                       [PROCESS_SOURCES] = settings.sources,
                                       [PROCESS_BUDGET_PPM] = settings.overhead_ppm,
                                   });
}

static uint32_t create_file(unsigned generation, bool continues)
{
    if (settings.folder[0] && confined_declines(&settings))
        return STOP_CONFINED;
    /* Stopping a file may lead here, in a program that has confined itself since it started. */
    if (!continues)
        identify_process();
    return file_create(&(struct file_plan){.folder = settings.folder[0] ? settings.folder : NULL,
                                           .start_ns = start_ns,
                                           .max_bytes = settings.max_bytes,
                                           .run = settings.run,
                                           .origin = {.family = settings.run,
                                                      .job = job.shared ? job.key | 1 : 0,
                                                      .rank_plus_1 = (uint32_t)(job.rank + 1),
                                                      .under_run = settings.under_run},
                                           .repeat = (uint32_t)settings.repeat,
                                           .temporary = settings.temporary,
                                           .generation = generation});
}

/* One that `continues` keeps the live profile, with its frames and the threads' open regions. */
static int open_recording(bool continues)
{
    unsigned generation = session.generation + 1;
    session.wary = session.wary && continues;
    uint32_t error = create_file(generation, continues);
    if (error) {
        state = continues ? state : OFF;
        listen(continues);
        return complain(error, "cannot record into", settings.folder);
    }
    describe_process(generation);
    outcome_restart(generation);
    session.stacks = settings.stacks;
    session.audit = settings.audit;
    session.sources = settings.sources;
    session.budget_ppm = (unsigned)settings.overhead_ppm;
    if (!continues) {
        session.frame = 0;
        session.first_generation = generation;
    }
    session.paused = session.frame_block = 0;
    session.next_edge_ns = UINT64_MAX;
    saw_everything = settings.under_run;
    session.generation = generation;

    struct thread *thread = thread_enter_as_is();
    uint64_t opens = after_ms(start_ns, settings.delay_ms);
    window_end_ns = settings.duration_ms ? after_ms(opens, settings.duration_ms) : UINT64_MAX;
    burst_restart(start_ns);
    if (thread && settings.overhead_ppm)
        thread_write_mark(thread, start_ns, MARK_BURST_BEGIN, NULL, 0);
    if (thread && (settings.paused || settings.delay_ms)) {
        session.paused = PAUSED_ON_REQUEST;
        saw_everything = false;
        thread_write_mark(thread, start_ns, MARK_PAUSE, NULL, !settings.delay_ms);
    }
    session.next_edge_ns = settings.delay_ms ? opens : window_end_ns;
    if (thread) {
        if (!session.wary)
            stacks_adopt(&thread->stacks, thread->tid);
        memory_log_catch_up();
        thread_leave(thread);
    }
    collector_start();
    file_mark_at_death();
    absence_prepare();
    /* Sampling needs system calls in any case, and exact clocks. */
    session.wary = !settings.stacks || os_may_confine_itself();
    state = OPEN;
    listen(true);
    return 0;
}

static void open_if_armed(void)
{
    if (state != ARMED)
        return;
    if (!lock_take(&lock))
        return;
    if (state == ARMED)
        open_recording(false);
    lock_drop(&lock);
}

static void set_paused(struct thread *thread, bool paused, uint64_t time, bool by_program)
{
    unsigned before = paused ? atomic_fetch_or(&session.paused, PAUSED_ON_REQUEST)
                             : atomic_fetch_and(&session.paused, ~PAUSED_ON_REQUEST);
    if ((bool)(before & PAUSED_ON_REQUEST) == paused)
        return;
    saw_everything = false;
    thread_write_mark(thread, time, paused ? MARK_PAUSE : MARK_RESUME, NULL, by_program);
    if (!paused)
        memory_log_catch_up();
}

static void cross_edges(struct thread *thread)
{
    for (uint64_t edge; (edge = session.next_edge_ns) <= thread->now;) {
        bool closes = edge == window_end_ns;
        if (atomic_compare_exchange_strong(&session.next_edge_ns, &edge,
                                           closes ? UINT64_MAX : window_end_ns))
            set_paused(thread, closes, edge, false);
    }
}

static void pause_or_resume(bool paused)
{
    struct thread *thread = thread_enter();
    if (thread) {
        set_paused(thread, paused, thread->now, true);
        thread_leave(thread);
    }
}

void oclap_prof_pause(void)
{
    pause_or_resume(true);
}

void oclap_prof_resume(void)
{
    pause_or_resume(false);
}

static bool has_users(void)
{
    return users_with(WISH_LIVE) || users_with(WISH_FILE);
}

static void choose_frames(void)
{
    session.frame_block = settings.folder[0] || has_users() ? 0 : wanted_block;
    if (!session.frame_block)
        session.paused &= ~PAUSED_FOR_THE_FRAME;
}

void oclap_hook_time_one_frame_in(unsigned frames)
{
    if (!lock_take(&lock))
        return;
    wanted_block = frames;
    choose_frames();
    lock_drop(&lock);
}

static void remove_temporary_recording(void)
{
    char *slash = strrchr(temporary_file, '/');
    if (slash && !file_discard()) {
        unlink(temporary_file);
        *slash = '\0';
        rmdir(temporary_file);
    }
    temporary_file[0] = '\0';
}

/* A program that names a folder may read it back, so under `oclap run` its file shows there too. */
static int join_run(const oclap_prof_options *options)
{
    struct settings own;
    char link_path[2 * PATH_MAX];
    const char *what, *file = file_path();
    if (!file || !options || !options->folder || !*options->folder || options->live_only)
        return 0;
    int error = settings_from_options(&own, options, &what);
    if (error)
        return complain(error, "cannot record with", what);
    folder_make(own.folder);
    snprintf(link_path, sizeof link_path, "%s%s", own.folder, strrchr(file, '/'));
    if (link(file, link_path) == 0 || errno == EEXIST || symlink(file, link_path) == 0)
        return 0;
    return complain(errno, "cannot record into", own.folder);
}

static void close_recording(void)
{
    outcome_write_end(NULL, 0);
    outcome_restart(0);
    memory_log_close();
    dictionary_close();
    file_close();
    thread_drop_own_chunk();
}

/* Goes on with the live profile alone. */
static void reopen_without_file(void)
{
    settings = (struct settings){.rank = settings.rank};
    open_recording(true);
}

static int start_own(const oclap_prof_options *options, enum wish wish)
{
    bool continues = state == OPEN;
    if (continues && wish == WISH_LIVE)
        return 0;
    if (continues && settings.folder[0])
        return complain(EALREADY, "cannot start", "a second recording before oclap_prof_stop");
    const char *what;
    struct settings wanted;
    int error = settings_from_options(&wanted, options, &what);
    if (error)
        return complain(error, "cannot record with", what);
    if (continues)
        close_recording();
    else
        live_restart();
    remove_temporary_recording();
    closed_file[0] = '\0';
    settings = wanted;
    start_ns = now_ns();
    error = open_recording(continues);
    if (error && settings.temporary)
        rmdir(settings.folder);
    else if (settings.temporary)
        snprintf(temporary_file, sizeof temporary_file, "%s", file_path());
    if (error && continues)
        reopen_without_file();
    return error;
}

static int start(const oclap_prof_options *options, enum wish wish)
{
    /* A forked child that has recorded nothing yet may choose for itself. */
    if (state == ARMED && settings.under_run)
        open_recording(false);
    else if (state == ARMED)
        state = OFF;
    if (state == OFF)
        users_forget();
    bool joins = state == OPEN && settings.under_run;
    error_text[0] = '\0';
    if (joins && !holds && !has_users())
        live_restart();
    int error = joins ? join_run(options) : start_own(options, wish);
    if (!error) {
        session.live = true;
        listen(true);
    }
    return error;
}

/* What has ended by now is no part of a live profile that starts. */
static bool lock_to_start(void)
{
    if (state == OPEN && session.wrapped)
        collector_glance();
    return lock_take(&lock);
}

int oclap_prof_start(const oclap_prof_options *options)
{
    const void *module = os_module_of(__builtin_return_address(0));
    oclap_prof_options given;
    SIZED_READ(oclap_prof_options, options, &given);
    enum wish wish = given.live_only ? WISH_LIVE : WISH_FILE;
    if (!lock_to_start())
        return EDEADLK;
    int error = users_have_room() || settings.under_run
                    ? start(options, wish)
                    : complain(EALREADY, "cannot start", "once more before oclap_prof_stop");
    users_add(module, error ? WISH_REFUSED : wish);
    choose_frames();
    bool resumes = state == OPEN && settings.under_run && settings.paused && wish == WISH_FILE;
    lock_drop(&lock);
    if (resumes)
        oclap_prof_resume();
    return error;
}

/* Notes edges of the window that passed while the program did nothing. */
static void catch_up(void)
{
    struct thread *thread = session.next_edge_ns <= now_ns() ? thread_enter() : NULL;
    if (thread)
        thread_leave(thread);
}

static int explain_stop(void)
{
    uint32_t error = file_stop_error();
    if (error == STOP_SIZE_CAP)
        return 0;
    return error ? complain(error, "stopped recording into", settings.folder) : 0;
}

static bool is_needed(void)
{
    return settings.under_run || holds || has_users();
}

/*
 * Ends as much of an open recording as nobody needs any more. It lets go of the lock while it asks
 * the driver, and leaves the ending to the last of those that do so together.
 */
static int wind_down(void)
{
    uint64_t closes_ns = is_needed() ? 0 : now_ns();
    leaving++;
    lock_drop(&lock);
    if (closes_ns)
        collector_close(closes_ns);
    else
        collector_collect();
    lock_take(&lock);
    leaving -= leaving > 0; /* a callback may have forked */
    if (state != OPEN)
        return 0;
    bool needed = is_needed();
    if (leaving || settings.under_run || users_with(WISH_FILE) || (needed && !settings.folder[0])) {
        outcome_write_cost(now_ns()); /* so the file reaches to now, even after a silence */
        file_flush(true);
        return explain_stop();
    }
    if (!needed) {
        listen(false);
        state = OFF;
    }
    close_recording();
    int error = explain_stop();
    if (file_path())
        snprintf(closed_file, sizeof closed_file, "%s", file_path());
    if (needed)
        reopen_without_file();
    return error;
}

int oclap_prof_stop(void)
{
    if (state != OPEN)
        return 0;
    const void *module = os_module_of(__builtin_return_address(0));
    catch_up();
    if (!lock_take(&lock))
        return EDEADLK;
    users_remove(module);
    int error = state == OPEN ? wind_down() : 0;
    choose_frames();
    bool pauses = settings.under_run && settings.paused && !users_with(WISH_FILE);
    lock_drop(&lock);
    if (pauses)
        oclap_prof_pause();
    return error;
}

int oclap_hook_hold_live(bool hold)
{
    if (!(hold ? lock_to_start() : lock_take(&lock)))
        return EDEADLK;
    int error = hold ? start(&(oclap_prof_options){.live_only = true}, WISH_LIVE) : 0;
    if (hold && !error)
        holds++;
    else if (!hold && holds)
        holds--;
    lock_drop(&lock);
    return error;
}

void oclap_hook_end_live(void)
{
    if (!lock_take(&lock))
        return;
    if (!holds && state == OPEN && !settings.folder[0])
        wind_down();
    lock_drop(&lock);
}

void oclap_prof_collect(void)
{
    if (state == OPEN)
        collector_collect();
}

const char *oclap_prof_path(void)
{
    open_if_armed();
    return file_path() || !closed_file[0] ? file_path() : closed_file;
}

const char *oclap_prof_error(void)
{
    if (lock_take(&lock)) {
        explain_stop();
        lock_drop(&lock);
    }
    return error_text;
}

/*
 * All that is slow happens here. Once a driver's exit handlers have run, its threads may crash at
 * any moment, and each microsecond that the process lingers makes that likelier.
 */
static void collect_at_exit(void)
{
    if (state == OPEN) {
        collector_before_exit();
        outcome_write_end(NULL, 0);
        file_flush(true);
    }
}

void oclap_hook_detach(void)
{
    collect_at_exit();
    collector_never_again();
}

bool oclap_hook_flush(void)
{
    return state == OPEN && collector_flush();
}

static void precede_drivers_at_exit(void)
{
    atexit(collect_at_exit);
}

/* After the program's own exit handlers, which may still release objects or enqueue commands. */
__attribute__((destructor)) static void end_at_exit(void)
{
    if (state == OPEN) {
        catch_up();
        int64_t held[OBJECT_COUNT];
        thread_sum_references(held);
        outcome_write_end(saw_everything && oclap_hook_attached() ? held : NULL, OBJECT_COUNT);
        /* With work in flight we must not linger, and the writer sees to the rest by itself. */
        file_flush(collector_is_empty());
    }
    remove_temporary_recording();
}

/*
 * The parent's locks may be held and its OpenCL objects are unusable, so a child starts from
 * nothing, and gets a file of its own if it ever records.
 */
static void start_afresh_in_child(void)
{
    lock_reset(&lock);
    file_forget_in_child();
    dictionary_forget_in_child();
    collector_forget_in_child();
    outcome_forget_in_child();
    live_forget_in_child();
    calls_forget_in_child();
    thread_forget_in_child();
    session.generation++;
    holds = leaving = 0;
    temporary_file[0] = closed_file[0] = '\0';
    start_ns = now_ns();
    state = state == OFF || settings.temporary ? OFF : ARMED;
    listen(state == ARMED);
}

__attribute__((constructor)) static void prepare(void)
{
    session.open_if_armed = open_if_armed;
    session.cross_edges = cross_edges;
    session.precede_drivers_at_exit = precede_drivers_at_exit;
    collector_count_main_thread(confined_is_main_thread());
    os_at_fork(NULL, NULL, start_afresh_in_child);
    if (settings_from_run(&settings)) {
        start_ns = now_ns();
        state = ARMED;
        listen(true);
    }
}
