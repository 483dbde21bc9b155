/*
 * oclap-simulator count|check|search CAPTURE [SECONDS [PRELUDES]]
 *
 * Prints one JSON object, whose `skipped` is null or says why the kernel cannot be simulated. It is
 * a program of its own, so that the rest of oclap needs neither Oclgrind nor LLVM.
 */
#include "profiler/workbench/capture.h"
#include "profiler/workbench/simulator/program.h"
#include "profiler/workbench/simulator/simulator.h"

#include <unistd.h>

int main(int argc, char **argv)
{
    bool counts = argc > 1 && strcmp(argv[1], "count") == 0;
    bool searches = argc > 1 && strcmp(argv[1], "search") == 0;
    double seconds = argc >= 4 ? atof(argv[3]) : 2;
    json_t *preludes = counts && argc == 5 ? json_loads(argv[4], 0, nullptr) : nullptr;
    if (argc < 3 || argc > (preludes ? 5 : 4) || !(seconds > 0) ||
        (!counts && !searches && strcmp(argv[1], "check") != 0)) {
        fputs("usage: oclap-simulator count|check|search CAPTURE [SECONDS [PRELUDES]]\n", stderr);
        return 2;
    }
    capture_error error;
    const capture *opened = capture_open(argv[2], &error);
    if (!opened) {
        fprintf(stderr, "oclap-simulator: %s\n", error.text);
        return 2;
    }
    for (const char *setting :
         {"OCLGRIND_BUILD_OPTIONS", "OCLGRIND_INTERACTIVE", "OCLGRIND_LOG", "OCLGRIND_PLUGINS"})
        unsetenv(setting);

    json_t *result;
    try {
        result = counts ? count_launch(*opened, seconds, preludes)
                        : check_launch(*opened, seconds, searches);
    } catch (Unsupported &problem) {
        result =
            json_pack("{s:[], s:i, s:i, s:b, s:s}", "errors", "groups", 0, "groups_run", 0,
                      "complete", false, "skipped", words("%s", problem.reason.c_str()).c_str());
    }
    /* Taking LLVM down would only cost time. */
    _exit(json_dumpf(result, stdout, JSON_COMPACT) || puts("") < 0 || fflush(stdout) ? 2 : 0);
}
