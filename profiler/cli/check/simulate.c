/* The simulator runs the edge work-groups of a capture, and knows the line of a fault. */
#include "base/os/machine.h"
#include "profiler/cli/check/check.h"
#include "profiler/cli/workbench.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECONDS "5" /* of processor time, so that a busy machine finds the same */

enum { KILLED_AFTER_SECONDS = 30, MOST_AT_ONCE = 16 };

static bool shows_fault(const struct check *check, const json_t *launch)
{
    size_t i;
    json_t *finding;
    json_array_foreach (check->findings, i, finding)
        if (same_text(finding, launch, "staged") &&
            strcmp(text_at(finding, "id"), "non-finite") != 0)
            return true;
    return false;
}

static void start(const char *simulator, const char *task, const char *capture)
{
    char *answer = cli_format("%s.answer", capture);
    if (fork() == 0) {
        dup2(open(answer, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDOUT_FILENO);
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
        setrlimit(RLIMIT_CPU, &(struct rlimit){KILLED_AFTER_SECONDS, KILLED_AFTER_SECONDS});
        execl(simulator, simulator, task, capture, SECONDS, (char *)NULL);
        _exit(RUN_CANNOT_EXECUTE);
    }
    free(answer);
}

/* The dynamic loader ends a program with this status where one of its libraries is missing. */
static bool wait_for_one(void)
{
    int status = 0;
    wait(&status);
    return !WIFEXITED(status) || WEXITSTATUS(status) != RUN_NOT_FOUND;
}

/* Returns false if the simulator does not start. */
static bool run_all(const struct check *check, const char *simulator)
{
    int room = (int)os_processors(), running = 0;
    bool starts = true;
    const char *capture;
    json_t *launch;
    json_object_foreach (check->launches, capture, launch) {
        if (running >= room || running >= MOST_AT_ONCE) {
            starts &= wait_for_one();
            running--;
        }
        start(simulator, shows_fault(check, launch) ? "search" : "check", capture);
        running++;
    }
    while (running-- > 0)
        starts &= wait_for_one();
    return starts;
}

static bool same_value(const json_t *a, const json_t *b, const char *key)
{
    const json_t *x = json_object_get(a, key), *y = json_object_get(b, key);
    return json_is_integer(x) ? json_equal(x, y) : !json_is_integer(y);
}

/* Tells whether the simulator's error could be the one that the device showed without a line. */
static bool explains(const json_t *error, const json_t *finding)
{
    const char *id = text_at(finding, "id"), *ours = text_at(finding, "message");
    if (json_object_get(finding, "line") || text_at(finding, "other"))
        return false;
    if (strcmp(id, "out-of-bounds") == 0)
        return same_value(error, finding, "argument") &&
               !strstr(ours, "It writes") == !strstr(text_at(error, "message"), " writes ");
    return !json_is_integer(json_object_get(error, "argument")) ||
           same_value(error, finding, "argument");
}

static json_t *find(const struct check *check, const json_t *launch, const char *id,
                    const json_t *error, bool exactly)
{
    size_t i;
    json_t *finding;
    json_array_foreach (check->findings, i, finding) {
        if (strcmp(text_at(finding, "id"), id) != 0 || !same_text(finding, launch, "kernel") ||
            !same_text(finding, launch, "program"))
            continue;
        if (exactly ? json_object_get(finding, "line") && same_value(error, finding, "line") &&
                          same_value(error, finding, "argument")
                    : explains(error, finding))
            return finding;
    }
    return NULL;
}

static void merge(struct check *check, const json_t *launch, json_t *error, bool note)
{
    const char *id = text_at(error, "id"), *message = text_at(error, "message");
    if (!id || !message)
        return;
    json_t *finding = find(check, launch, id, error, true);
    if (finding) {
        if (!text_at(finding, "variant")) /* else the device has counted this launch */
            json_object_set_new(finding, "count", json_integer(integer_at(finding, "count") + 1));
        return;
    }
    if (!(finding = find(check, launch, id, error, false)))
        finding = check_add(check, launch, id, message);
    json_object_set_new(finding, "note", json_boolean(note));
    json_object_set(finding, "message", json_object_get(error, "message"));
    json_object_set(finding, "staged", json_object_get(launch, "staged"));
    json_object_set(finding, "line", json_object_get(error, "line"));
    json_object_set(finding, "argument", json_object_get(error, "argument"));
}

static void read_answer(struct check *check, const json_t *launch, json_t *simulator)
{
    char *path = cli_format("%s.answer", text_at(launch, "staged"));
    json_t *answer = json_load_file(path, 0, NULL), *error, *finding;
    free(path);
    const char *why = answer ? text_at(answer, "skipped") : "the simulator failed on it";
    if (why)
        json_object_set_new(json_object_get(simulator, "skipped"), text_at(launch, "kernel"),
                            json_string(why));
    const char *keys[] = {"launches", "groups", "groups_run", "cut_short"};
    json_int_t amounts[] = {1, integer_at(answer, "groups"), integer_at(answer, "groups_run"),
                            json_is_false(json_object_get(answer, "complete"))};
    size_t i;
    for (i = 0; !why && i < sizeof keys / sizeof *keys; i++)
        json_object_set_new(simulator, keys[i],
                            json_integer(integer_at(simulator, keys[i]) + amounts[i]));
    json_array_foreach (json_object_get(answer, "errors"), i, error)
        merge(check, launch, error, false);
    json_array_foreach (json_object_get(answer, "notes"), i, error)
        merge(check, launch, error, true);
    json_array_foreach (json_object_get(answer, "unwritten_reads"), i, error)
        if ((finding = find(check, launch, "uninitialized", error, false)))
            json_object_set(finding, "line", json_object_get(error, "line"));
    json_decref(answer);
}

void check_simulate(struct check *check, bool wanted)
{
    char *workbench = workbench_path();
    char *path =
        cli_format("%.*s/oclap-simulator", (int)(strrchr(workbench, '/') - workbench), workbench);
    const char *why = NULL;
    if (!wanted)
        why = "the simulator was turned off";
    else if (access(path, X_OK) != 0)
        why = "this oclap was built without Oclgrind; install liboclgrind-dev and llvm-14-dev, and "
              "build it again";
    else if (!run_all(check, path))
        why = "the simulator's libraries are missing; install oclgrind";
    json_t *simulator = json_pack("{s:s, s:s?, s:i, s:{}}", "state",
                                  !wanted ? "off"
                                  : why   ? "missing"
                                          : "on",
                                  "reason", why, "launches", 0, "skipped");
    json_object_set_new(check->checked, "simulator", cli_allocated(simulator));
    const char *capture;
    json_t *launch;
    if (!why)
        json_object_foreach (check->launches, capture, launch)
            read_answer(check, launch, simulator);
    free(path);
    free(workbench);
}
