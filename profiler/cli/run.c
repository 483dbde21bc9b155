/* oclap run: records a command as it is, and prints the report. */
#include "profiler/cli/run/run.h"
#include "base/os/machine.h"

#include "profiler/analysis/compare.h"
#include "profiler/cli/run/with.h"
#include "profiler/record/hook.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define LEAST_SIZE_CAP 65536

enum {
    STACKS = CLI_LONG,
    AUDIT,
    SOURCES,
    OVERHEAD,
    REPEAT,
    PAUSED,
    DELAY,
    DURATION,
    MAX_SIZE,
    WITH,
    NO_RECORD,
    ATTACH
};

static const struct cli_option options[] = {
    {'o', "output", "DIR", "record into this folder; default: PROGRAM.oclap"},
    {'f', "force", NULL, "replace the recording that is there"},
    {'q', "quiet", NULL, "print no report"},
    {STACKS, "stacks", NULL, "make regions of the functions that enqueue"},
    {AUDIT, "audit", NULL, "hash uploads, to find those that repeat"},
    {SOURCES, "sources", NULL, "keep programs' source and build options"},
    {OVERHEAD, "overhead", "PERCENT", "keep to this budget by timing only some launches"},
    {REPEAT, "repeat", "N", "run N times, so that 'oclap diff' can tell change from noise"},
    {PAUSED, "paused", NULL, "record nothing until the program calls oclap_prof_resume"},
    {DELAY, "delay", "TIME", "leave out the first TIME, such as 500ms, 10s or 2m"},
    {DURATION, "duration", "TIME", "record for this long; the program goes on"},
    {MAX_SIZE, "max-size", "SIZE",
     "stop a process's file at this size; default: half the free space"},
    {WITH, "with", "DIR", "use the faster kernels that 'oclap tune' put into this folder"},
    {NO_RECORD, "no-record", NULL, "with --with: only that, with no recording and no report"},
    {ATTACH, "attach", "WAY", ATTACH_HELP},
    {0},
};

struct settings {
    const char *output, *tuned;
    bool force, quiet, stacks, audit, sources, paused, no_record;
    uint64_t overhead_ppm, repeats, delay_ms, duration_ms, max_bytes;
    enum attach_way way;
};

static uint64_t read_budget(void)
{
    double percent = cli_percent();
    if (percent < 1e-4 || percent > 100)
        cli_fail("--overhead takes a percentage from 0.0001 to 100, not '%s'", optarg);
    return llround(percent * 1e4);
}

static struct settings read_settings(int argc, char **argv)
{
    struct settings s = {.repeats = 1};
    bool way_given = false;
    for (int key; (key = cli_next_option(argc, argv)) != -1;) {
        switch (key) {
        case 'o':
            if (!*(s.output = optarg))
                cli_fail("--output takes a folder's name, not an empty string");
            break;
        case OVERHEAD:
            s.overhead_ppm = read_budget();
            break;
        case REPEAT:
            s.repeats = cli_integer(1, COMPARE_MAX_RUNS);
            break;
        case DELAY:
            s.delay_ms = cli_milliseconds();
            break;
        case DURATION:
            if (!(s.duration_ms = cli_milliseconds()))
                cli_fail("--duration takes a time above 0");
            break;
        case MAX_SIZE:
            if ((s.max_bytes = cli_bytes()) < LEAST_SIZE_CAP)
                cli_fail("--max-size takes at least 64K, not '%s'", optarg);
            break;
        case WITH:
            s.tuned = optarg;
            break;
        case ATTACH:
            s.way = cli_choice(attach_ways);
            way_given = true;
            break;
        default:
            s.force |= key == 'f';
            s.quiet |= key == 'q';
            s.stacks |= key == STACKS;
            s.audit |= key == AUDIT;
            s.sources |= key == SOURCES;
            s.no_record |= key == NO_RECORD;
            s.paused |= key == PAUSED;
        }
    }
    if (optind == argc)
        cli_fail("no command given; usage: oclap run %s", cli_run.usage);
    if (s.no_record && (!s.tuned || s.output || s.repeats > 1))
        cli_fail("--no-record needs --with, and takes neither --output nor --repeat");
    if (!way_given)
        s.way = attach_default_way();
    /* Inside another run, the variable names that run's folder. */
    const char *output = getenv("OCLAP_OUTPUT");
    if (!s.output && output && *output && !getenv(HOOK_RUN_VARIABLE))
        s.output = output;
    return s;
}

/* The words as a shell would need them. */
static char *quoted(char **words)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    char *text;
    size_t size;
    FILE *out = cli_allocated(open_memstream(&text, &size));
    for (char **word = words; *word; word++) {
        const char *quote = **word && !(*word)[strspn(*word, plain)] ? "" : "'";
        fprintf(out, "%s%s", word == words ? "" : " ", quote);
        for (const char *c = *word; *c; c++)
            fprintf(out, *c == '\'' ? "'\\%c'" : "%c", *c);
        fputs(quote, out);
    }
    return cli_allocated(fclose(out) == 0 ? text : NULL);
}

static int64_t unix_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static uint64_t new_id(void)
{
    uint64_t id;
    if (!os_random(&id, sizeof id))
        id = unix_ns() ^ (uint64_t)getpid() << 40;
    return id >> 1 | 1;
}

static void instruct_recorder(const struct settings *s, const struct folder *folder,
                              const struct trace_run *run)
{
    char rank[32] = "";
    if (run->rank >= 0)
        snprintf(rank, sizeof rank, ",rank=%" PRId32, run->rank);
    char *orders =
        cli_format("run=%" PRIu64 ",repeat=%" PRIu32 "%s,stacks=%d,audit=%d,paused=%d,"
                   "overhead_ppm=%" PRIu64 ",delay_ms=%" PRIu64 ",duration_ms=%" PRIu64
                   ",max_bytes=%" PRIu64 ",sources=%d",
                   run->id, run->repeat, rank, s->stacks, s->audit, s->paused, s->overhead_ppm,
                   s->delay_ms, s->duration_ms, s->max_bytes, s->sources);
    if (setenv(HOOK_RUN_VARIABLE, orders, true) || setenv("OCLAP_OUTPUT", folder->path, true))
        cli_fail("cannot set the command's environment: %s", strerror(errno));
    free(orders);
}

/* Runs the command until the repeats are done or one goes wrong. `run` then describes the last. */
static struct outcome record(const struct settings *s, const struct folder *folder,
                             struct trace_run *run, const char *program, char **arguments,
                             struct aftermath *after)
{
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    for (;; run->repeat++) {
        run->id = new_id();
        run->status = -1;
        run->start_unix_ns = unix_ns();
        run->end_unix_ns = 0;
        folder_note_run(folder, run, NULL);
        aftermath_expect(after, run->id);
        instruct_recorder(s, folder, run);
        struct outcome outcome = child_run(program, arguments, after);
        if (!outcome.started) {
            folder_forget_run(folder, run);
            return outcome;
        }
        run->status = outcome.status;
        run->end_unix_ns = unix_ns();
        aftermath_gather(after, folder->path);
        folder_note_run(folder, run, after);
        if (run->repeat + 1 == s->repeats)
            return outcome;
        if (outcome.status || outcome.interrupted) {
            cli_say("stopped after run %" PRIu32 " of %" PRIu64 ", which %s", run->repeat + 1,
                    s->repeats, outcome.interrupted ? "was interrupted" : "failed");
            return outcome;
        }
        aftermath_tell(after);
        if (input_start >= 0) /* each run reads the same, where the input is a file */
            lseek(STDIN_FILENO, input_start, SEEK_SET);
    }
}

static int run_main(int argc, char **argv)
{
    struct settings s = read_settings(argc, argv);
    char **arguments = argv + optind;
    calibration_prepare();
    bool has_forms = s.tuned && with_prepare(s.tuned, s.quiet && s.no_record);
    if (s.no_record)
        return with_run_alone(has_forms, s.way, arguments);
    struct job job = job_detect();
    if (job.shared && s.repeats > 1)
        cli_fail("ranks cannot repeat on their own; try 'oclap run --repeat N -- mpirun ...'");
    if (job.shared && s.force)
        cli_fail("ranks cannot use --force; remove the old recording before the job starts");

    char *program = child_find(arguments[0]), *command = quoted(arguments), host[256] = "";
    gethostname(host, sizeof host - 1);
    struct trace_run run = {.command = command,
                            .host = host,
                            .attach = attach_prepare(s.way),
                            .rank = job.rank,
                            .rank_count = job.size};
    struct folder folder = folder_open(s.output, program, &job, s.force);
    child_hold_signals();
    struct aftermath after;
    struct outcome outcome = record(&s, &folder, &run, program, arguments, &after);
    child_release_signals();

    enum peers peers = outcome.started ? folder_peers(&folder, &job) : PEERS_BUSY;
    bool reports = peers == PEERS_DONE && !s.quiet;
    if (peers != PEERS_BUSY && !outcome.interrupted)
        calibration_run(&folder);
    if (s.stacks && peers != PEERS_BUSY &&
        (!reports || run.repeat > 0)) /* a report names its run */
        report_keep_names(&folder, run.repeat + 1);
    bool reported = reports && report_print(&folder);
    if (!reported || run.repeat > 0) /* a report shows one run */
        aftermath_tell(&after);
    with_tell();
    folder_close(&folder);
    free(command);
    free(program);
    return outcome.status;
}

const struct cli_command cli_run = {
    .name = "run",
    .usage = "[OPTION]... [--] COMMAND [ARGUMENT]...",
    .summary = "record a program as it is, and print where its time went",
    .options = options,
    .details =
        "The command keeps its input, output and exit status (128 + N after signal N); the report\n"
        "goes to standard error. oclap exits with 125 when it fails itself, 126 when the command\n"
        "cannot be run, and 127 when it is not found.\n"
        "\n"
        "Examples:\n"
        "  oclap run -- ./app input.dat\n"
        "  oclap run --stacks --audit -- python3 script.py\n"
        "  oclap run --repeat 7 -q -o before.oclap -- ./app\n"
        "  oclap run --overhead 1% --delay 1m --duration 30s -- ./server\n"
        "  mpirun -n 4 oclap run -o job.oclap -- ./app\n",
    .failure = RUN_FAILED,
    .takes_command = true,
    .main = run_main,
};
