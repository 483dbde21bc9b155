/* oclap capture: takes launches out of a program as it runs. */
#include "profiler/cli/capture/collect.h"

#include "base/folder.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_SIZE_LIMIT (UINT64_C(1) << 30)

enum { LAUNCH = CLI_LONG, MAX_SIZE, ATTACH };

static const struct cli_option options[] = {
    {'o', "output", "DIR", "put the captures into this folder; default: PROGRAM.captures"},
    {'k', "kernel", "GLOB", "only kernels with such a name; may be given more than once"},
    {LAUNCH, "launch", "N[,N]...", "these launches of each kernel, from 1; default: a typical one"},
    {MAX_SIZE, "max-size", "SIZE", "leave out a launch whose memory is larger; default: 1G"},
    {'f', "force", NULL, "replace captures that have the same names"},
    {'q', "quiet", NULL, "say only what could not be captured"},
    {ATTACH, "attach", "WAY", ATTACH_HELP},
    {0},
};

struct settings {
    char *output, *kernels;
    uint64_t max_bytes;
    bool force, quiet;
    enum attach_way way;
};

/* The numbers with nothing but commas between them. */
static char *read_numbers(const char *text, const char *option)
{
    char *list = cli_format("%s", "");
    for (const char *at = text;; at++) {
        char *end;
        errno = 0;
        long long number = strtoll(at, &end, 10);
        at = end + strspn(end, " \t");
        if (errno || number < 1 || (*at && *at != ','))
            cli_fail("%s takes launch numbers from 1, such as 3 or 1,10,100, not '%s'", option,
                     text);
        char *longer = cli_format("%s%s%lld", list, *list ? "," : "", number);
        free(list);
        list = longer;
        if (!*at)
            return list;
    }
}

/* The probe's setting: a word for each pattern, with its launches after an @. */
static char *selection(char **patterns, size_t count, const char *launches)
{
    char *words = cli_format("%s", "");
    for (size_t i = 0; i < count; i++) {
        const char *glob = patterns[i] + strspn(patterns[i], " \t"), *at = strchr(glob, '@');
        int length = (int)strcspn(glob, "@ \t");
        if (!length || (glob[length + strspn(glob + length, " \t")] && glob + length != at))
            cli_fail("--kernel takes one name or pattern, such as 'blur*', not '%s'", patterns[i]);
        const char *given = at ? at + 1 : launches;
        char *numbers = given ? read_numbers(given, at ? "--kernel after @" : "--launch") : NULL;
        char *longer = cli_format("%s%s%.*s%s%s", words, i ? " " : "", length, glob,
                                  numbers ? "@" : "", numbers ? numbers : "");
        free(numbers);
        free(words);
        words = longer;
    }
    return words;
}

static struct settings read_settings(int argc, char **argv)
{
    struct settings s = {.max_bytes = DEFAULT_SIZE_LIMIT};
    char **patterns = cli_allocated(calloc(argc, sizeof *patterns));
    const char *launches = NULL, *output = NULL;
    size_t count = 0;
    int way = -1;
    for (int key; (key = cli_next_option(argc, argv)) != -1;) {
        if (key == 'o' && !*(output = optarg))
            cli_fail("--output takes a folder's name, not an empty string");
        if (key == 'k')
            patterns[count++] = optarg;
        if (key == LAUNCH)
            launches = optarg;
        if (key == MAX_SIZE)
            s.max_bytes = cli_bytes();
        if (key == ATTACH)
            way = cli_choice(attach_ways);
        s.force |= key == 'f';
        s.quiet |= key == 'q';
    }
    if (optind == argc)
        cli_fail("no command given; usage: oclap capture %s", cli_capture.usage);
    if (!count)
        patterns[count++] = "*";
    s.kernels = selection(patterns, count, launches);
    s.way = way < 0 ? attach_default_way() : (enum attach_way)way;
    s.output =
        output ? cli_format("%s", output) : cli_format("%s.captures", last_part(argv[optind]));
    for (char *end = strchr(s.output, '\0'); --end > s.output && *end == '/';)
        *end = '\0';
    free(patterns);
    return s;
}

/* A capture may have been edited, so none is replaced unasked. */
static void refuse_captures(const char *folder)
{
    json_t *names = probed_names(folder), *name;
    size_t i;
    json_array_foreach (names, i, name) {
        char *path = cli_format("%s/%s", folder, json_string_value(name));
        if (probed_capture(path))
            cli_fail("'%s' holds captures already; choose another folder, or add --force", folder);
        free(path);
    }
    json_decref(names);
}

static int capture_main(int argc, char **argv)
{
    struct settings s = read_settings(argc, argv);
    free(child_find(argv[optind]));
    bool created = mkdir(s.output, 0700) == 0;
    if (!created && errno != EEXIST)
        cli_fail("cannot create '%s': %s", s.output, strerror(errno));
    if (!s.force)
        refuse_captures(s.output);
    char *staging = probed_folder(s.output), *limit = cli_format("%" PRIu64, s.max_bytes);
    const char *settings[] = {"KERNELS", s.kernels, "MAX_BYTES", limit, NULL};
    char **environment = attach_copy_environment();
    struct outcome outcome = probed_run("capture", staging, settings, s.way, argv + optind);
    size_t count = 0;
    if (outcome.started)
        count = captures_collect(
            &(struct collecting){staging, s.output, s.kernels, s.quiet, environment});
    folder_remove(staging);
    if (created && !count)
        rmdir(s.output);
    free(environment);
    free(limit);
    free(staging);
    free(s.kernels);
    free(s.output);
    return outcome.status || count ? outcome.status : RUN_FAILED;
}

const struct cli_command cli_capture = {
    .name = "capture",
    .usage = "[OPTION]... [--] COMMAND [ARGUMENT]...",
    .summary = "take launches out of a program, to replay, explain or send",
    .options = options,
    .details =
        "Each kernel NAME goes to DIR/NAME, with its source, arguments and memory. Other kernels "
        "of\n"
        "that name go to NAME-2 and so on, and further launches to NAME@N. --kernel NAME@N,N\n"
        "chooses launches of one kernel.\n"
        "\n"
        "The command keeps its input, output and exit status. oclap exits with 125 when it fails\n"
        "itself, or when a command that succeeded left nothing to capture.\n"
        "\n"
        "Examples:\n"
        "  oclap capture -o captures -- ./app input.dat\n"
        "  oclap capture -o captures --kernel 'blur*' --launch 100 -- python3 script.py\n",
    .failure = RUN_FAILED,
    .takes_command = true,
    .main = capture_main,
};
