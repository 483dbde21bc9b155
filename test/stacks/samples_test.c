/* Sampling a thread between its OpenCL calls, and that the program cannot tell. */
#include "base/os/clock.h"
#include "test/record/rig.h"

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define MS INT64_C(1000000)
#define NAMED __attribute__((noinline, visibility("default")))

static char bytes[1 << 16];

/* Most of the time passes in libc, beneath the function. */
static inline __attribute__((always_inline)) void work(int64_t ms)
{
    for (uint64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * MS;
         clock_ns(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 50; i++)
            ((void *(*volatile)(void *, int, size_t))memset)(bytes, i, sizeof bytes);
}

NAMED void decode(void)
{
    work(75);
}

NAMED void encode(void)
{
    work(25);
}

static void begin(bool stacks)
{
    start((oclap_prof_options){.stacks = stacks});
    launch("a", 1);
}

static void end(void)
{
    launch("a", 1);
    const struct trace_process *process = stop()->processes.at;
    if (process->why_no_samples)
        skip();
}

static int64_t time_in(enum trace_thread_state state)
{
    int64_t ns = 0;
    for (size_t i = 0; i < rig.trace->samples.count; i++)
        ns += rig.trace->samples.at[i].state == state ? rig.trace->samples.at[i].ns : 0;
    return ns;
}

static int64_t time_under(const char *function)
{
    const struct trace *trace = rig.trace;
    Dl_info self, found;
    int64_t ns = 0;
    dladdr(bytes, &self);
    for (const struct trace_sample *s = trace->samples.at;
         s < trace->samples.at + trace->samples.count; s++)
        for (uint32_t i = 0; s->stack != TRACE_NONE && i < trace->stacks.at[s->stack].depth; i++) {
            const struct trace_location *l =
                &trace->locations.at[trace->stack_items.at[trace->stacks.at[s->stack].first + i]];
            if (l->module != TRACE_NONE &&
                strstr(trace->modules.at[l->module].path, "samples_test") &&
                dladdr((char *)self.dli_fbase + l->address - 1, &found) && found.dli_sname &&
                strcmp(found.dli_sname, function) == 0)
                ns += s->ns;
        }
    return ns;
}

/* Sampling is a matter of chance, and on a busy machine it needs longer to be sure. */
static void try_ever_longer(bool (*is_seen)(int64_t ms))
{
    for (int64_t ms = 100; !is_seen(ms); ms *= 2)
        assert_true(ms < 10000);
}

static void *work_between_launches(void *rounds)
{
    for (int64_t i = 0; i < *(int64_t *)rounds; i++) {
        launch("a", 1);
        decode();
        encode();
    }
    launch("a", 1);
    return NULL;
}

static bool functions_are_seen(int64_t ms)
{
    pthread_t thread;
    int64_t rounds = ms / 100;
    begin(true);
    pthread_create(&thread, NULL, work_between_launches, &rounds);
    pthread_join(thread, NULL);
    end();
    return llabs(time_under("decode") / rounds - 75 * MS) < 25 * MS &&
           llabs(time_under("encode") / rounds - 25 * MS) < 12 * MS;
}

static void samples_tell_the_functions_that_ran(void **state)
{
    (void)state;
    try_ever_longer(functions_are_seen);
}

static bool sleep_and_io_are_seen(int64_t ms)
{
    uint64_t expired;
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    begin(true);
    sleep_ms(ms);
    launch("a", 1);
    timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {ms / 1000, ms % 1000 * MS}}, NULL);
    assert_int_equal(read(timer, &expired, sizeof expired), sizeof expired);
    close(timer);
    end();
    return time_in(THREAD_SLEEPING) >= ms * MS * 3 / 4 && time_in(THREAD_IN_IO) >= ms * MS * 3 / 4;
}

static void sleep_is_told_from_io(void **state)
{
    (void)state;
    try_ever_longer(sleep_and_io_are_seen);
}

static bool sleep_and_a_stop_are_seen(int64_t ms)
{
    begin(false);
    sleep_ms(ms);
    launch("a", 1);
    pid_t child = fork();
    if (!child) {
        kill(getppid(), SIGSTOP);
        sleep_ms(2 * ms);
        kill(getppid(), SIGCONT);
        _exit(0);
    }
    waitpid(child, NULL, 0);
    end();
    return time_in(THREAD_SLEEPING) >= ms * MS * 3 / 4 && time_in(THREAD_STOPPED) >= ms * MS;
}

static void without_stacks_sleep_and_a_stop_are_still_known(void **state)
{
    (void)state;
    try_ever_longer(sleep_and_a_stop_are_seen);
    assert_int_equal(time_in(THREAD_RUNNING), 0);
    assert_true(rig.trace->processes.at[0].lacks & FACT_SAMPLES);
}

static bool naps_are_told_from_work(int64_t ms)
{
    int64_t slept = 0;
    begin(false);
    for (int64_t i = 0; i < ms; i++) {
        uint64_t from = now_ns();
        sleep_ms(1);
        slept += (int64_t)(now_ns() - from);
        launch("a", 1);
        work(3);
        launch("a", 1);
    }
    end();
    return time_in(THREAD_SLEEPING) > ms * MS / 2 && time_in(THREAD_SLEEPING) < slept + ms * MS;
}

static void sleeps_that_fall_between_the_writer_s_looks_still_count(void **state)
{
    (void)state;
    try_ever_longer(naps_are_told_from_work);
}

/* How much of the time before these launches, every `step`th from the first, counts as sleep. */
static double share_asleep(size_t first, size_t step)
{
    const struct trace *trace = rig.trace;
    const struct trace_sample *sample = trace->samples.at, *last = sample + trace->samples.count;
    double asleep = 0, known = 0;
    for (size_t i = first; i < trace->commands.count; i += step) {
        int64_t from = trace->commands.at[i - 1].enqueued, to = trace->commands.at[i].enqueued;
        known += (double)(to - from);
        for (; sample < last && sample->time <= to; sample++) {
            asleep += sample->time > from && sample->state == THREAD_SLEEPING ? sample->ns : 0;
            known -= sample->time > from && sample->state == THREAD_UNSEEN ? sample->ns : 0;
        }
    }
    return asleep / known;
}

static void spin_us(uint64_t us)
{
    for (uint64_t end = now_ns() + 1000 * us; now_ns() < end;)
        continue;
}

static void a_nap_and_work_of_one_length_are_kept_apart(void **state)
{
    (void)state;
    begin(false);
    for (int i = 0; i < 400; i++) {
        usleep(800);
        launch("b", 1);
        spin_us(900);
        launch("a", 1);
    }
    end();
    assert_true(share_asleep(1, 2) > 0.7 && share_asleep(2, 2) < 0.2);
}

static void a_thread_that_has_just_woken_has_not_worked(void **state)
{
    (void)state;
    cpu_set_t all, one = {0};
    sched_getaffinity(0, sizeof all, &all);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one); /* so the writer wakes it, and keeps it waiting */
    begin(false);
    for (int i = 0; i < 2000; i++) {
        usleep(250);
        launch("a", 1);
    }
    sched_setaffinity(0, sizeof all, &all);
    end();
    assert_true(share_asleep(1, 1) > 0.85);
}

static void *launch_under_a_name(void *ms)
{
    pthread_setname_np(pthread_self(), "feeder");
    launch("a", 1);
    sleep_ms(*(int64_t *)ms);
    return NULL;
}

static bool the_name_is_seen(int64_t ms)
{
    pthread_t thread;
    begin(false);
    pthread_create(&thread, NULL, launch_under_a_name, &ms);
    pthread_join(thread, NULL);
    end();
    return strcmp(rig.trace->threads.at[site_of(1)->thread].name, "feeder") == 0;
}

static void a_later_thread_has_its_name(void **state)
{
    (void)state;
    try_ever_longer(the_name_is_seen);
}

static volatile sig_atomic_t caught;

static void count(int number)
{
    (void)number;
    caught++;
}

static void the_program_gets_no_signal_and_no_eintr(void **state)
{
    (void)state;
    struct sigaction before[NSIG], counting = {.sa_handler = count};
    sigset_t all, none, pending;
    int interrupted = 0;
    sigfillset(&all);
    sigemptyset(&none);
    begin(true);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &counting, &before[number]);
    for (int i = 0; i < 3000; i++) {
        /* A signal that came while it was blocked would end this wait. */
        pthread_sigmask(i % 2 ? SIG_BLOCK : SIG_UNBLOCK, &all, NULL);
        for (uint64_t until = now_ns() + 30000; now_ns() < until;)
            ;
        interrupted += ppoll(NULL, 0, &(struct timespec){.tv_nsec = 1000}, &none) < 0;
    }
    work(30);
    sigpending(&pending);
    pthread_sigmask(SIG_UNBLOCK, &all, NULL);
    for (int number = 1; number < NSIG; number++) {
        sigaction(number, &before[number], NULL);
        caught += sigismember(&all, number) == 1 && sigismember(&pending, number) == 1;
    }
    end();
    assert_int_equal(interrupted, 0);
    assert_int_equal(caught, 0);
    assert_true(time_in(THREAD_RUNNING) > 0);
}

/* glibc has each thread make this call, by the signal that sampling shares. */
static void setuid_still_reaches_every_thread(void **state)
{
    (void)state;
    begin(true);
    assert_int_equal(setgid(getgid()), 0);
    end();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(samples_tell_the_functions_that_ran),
        RIG_TEST(sleep_is_told_from_io),
        RIG_TEST(without_stacks_sleep_and_a_stop_are_still_known),
        RIG_TEST(sleeps_that_fall_between_the_writer_s_looks_still_count),
        RIG_TEST(a_nap_and_work_of_one_length_are_kept_apart),
        RIG_TEST(a_thread_that_has_just_woken_has_not_worked),
        RIG_TEST(a_later_thread_has_its_name),
        RIG_TEST(the_program_gets_no_signal_and_no_eintr),
        RIG_TEST(setuid_still_reaches_every_thread),
    };
    rig_prepare("*=100", true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
