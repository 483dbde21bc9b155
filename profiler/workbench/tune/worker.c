/* The tuner's work with the driver, in a child: building, timing and checking forms. */
#include "profiler/workbench/tune/tune.h"

#include "base/map.h"
#include "base/os/clock.h"
#include "base/output_file.h"
#include "profiler/workbench/difference.h"
#include "profiler/workbench/store.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define QUICK_NS 1e8 /* a launch that can be repeated freely */

static struct worker {
    const struct subject *subject;
    struct stage *stage;
    bool placed;
    struct built original;
    struct map builds; /* a form's key -> its struct built */

    /* The same launch on scrambled inputs, with what the original made of them. */
    struct stage second;
    struct capture *scrambled;
} w;

static double number(const json_t *request, const char *key)
{
    return json_number_value(json_object_get(request, key));
}

static json_t *refusal(const char *why)
{
    return json_pack("{so}", "problem", json_text(why));
}

static void forget_builds(void)
{
    for (size_t i = 0; i < w.builds.capacity; i++) {
        struct built *built = (struct built *)(uintptr_t)w.builds.slots[i].value;
        if (built)
            built_release(built);
        free(built);
    }
    map_free(&w.builds);
    built_release(&w.original);
}

static void turn_to(const struct subject *subject, bool needs_memory)
{
    if (!w.stage) {
        unsetenv("OCLAP_DEVICE");
        w.stage = stage_open(NULL, subject->capture);
        if (strcmp(oclap_device_text(w.stage->device, CL_DEVICE_NAME), subject->capture->device) !=
            0)
            fail("its device, %s, is not found outside the program", subject->capture->device);
    }
    if (w.subject != subject) {
        forget_builds();
        stage_clear(w.stage);
        stage_clear(&w.second);
        scrambled_free(w.scrambled);
        w.subject = subject, w.scrambled = NULL, w.placed = false;
        w.stage->capture = subject->capture;
    }
    if (needs_memory && !w.placed)
        stage_place(w.stage, subject->capture);
    w.placed |= needs_memory;
}

/* ---- Building ---- */

static char *file_of(const json_t *request, const char *ending)
{
    return formatted("%s/%s.%s", work_folder, json_string_value(json_object_get(request, "key")),
                     ending);
}

static struct content map_file(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat about;
    void *bytes = file >= 0 && fstat(file, &about) == 0
                      ? mmap(NULL, about.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                      : MAP_FAILED;
    if (file >= 0)
        close(file);
    return bytes == MAP_FAILED ? (struct content){0} : (struct content){bytes, about.st_size};
}

/* From the binary that a builder left, if one did. */
static struct built *form_built(const json_t *request)
{
    uint64_t key = strtoull(json_string_value(json_object_get(request, "key")), NULL, 16);
    struct built *built = (struct built *)(uintptr_t)map_get(&w.builds, key);
    if (built)
        return built;
    char *source = file_of(request, "cl"), *binary = file_of(request, "bin");
    char *text = allocated(read_text(AT_FDCWD, source));
    char *options = formatted("%s -w", json_string_value(json_object_get(request, "options")));
    struct edit edit = {
        .text = text, .options = options, .leave_arguments = true, .binary = map_file(binary)};
    built = allocated(malloc(sizeof *built));
    if (!stage_build(w.stage, &edit, built) || !map_put(&w.builds, key, (uintptr_t)built)) {
        free(built);
        built = NULL;
    }
    if (edit.binary.bytes)
        munmap((void *)edit.binary.bytes, edit.binary.size);
    free(options), free(text), free(binary), free(source);
    return built;
}

static void leave_binary(const json_t *request, cl_program program)
{
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = allocated(malloc(size + 1));
    char *path = file_of(request, "bin");
    struct output_file file;
    if (size && !clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) &&
        !output_open(&file, path)) {
        fwrite(binary, 1, size, file.stream);
        output_commit(&file);
    }
    free(path);
    free(binary);
}

/* Sets the form's arguments for that stage, and gives its launch. */
static bool ready(struct stage *stage, const json_t *request, const json_t *launch,
                  struct contender *form)
{
    const struct geometry *g = &stage->capture->geometry;
    struct built *built = form_built(request);
    if (!built && stage != w.stage)
        stage_problem(stage, "%s", w.stage->problem);
    if (!built)
        return false;
    *form = (struct contender){.kernel = built->kernel, .geometry = *g};
    if (json_array_size(launch)) {
        form->geometry = (struct geometry){.dimensions = 3};
        for (size_t d = 0; d < 3; d++) {
            form->geometry.global[d] = json_integer_value(json_array_get(launch, d));
            form->geometry.local[d] = json_integer_value(json_array_get(launch, 3 + d));
        }
    }
    bool given = json_is_true(json_object_get(request, "given"));
    cl_ulong8 sizes = {
        {g->global[0], g->global[1], g->global[2], g->offset[0], g->offset[1], g->offset[2]}};
    if (given)
        clSetKernelArg(built->kernel, stage->capture->argument_count, sizeof sizes, &sizes);
    return stage_set_arguments(stage, built->kernel, given);
}

static bool ready_first(struct stage *stage, const json_t *request, struct contender *form)
{
    return ready(stage, request, json_object_get(request, "launch"), form);
}

/* A CPU driver may compile again for each size of group, and keeps that in a cache of its own. */
static json_t *build(const json_t *request)
{
    struct contender form;
    struct built *built = form_built(request);
    if (!built)
        return refusal(w.stage->problem);
    if (!(oclap_device_number(w.stage->device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU)) {
        leave_binary(request, built->program);
    } else if (number(request, "original_ns") < QUICK_NS) {
        turn_to(w.subject, true);
        stage_restore(w.stage, false);
        if (ready_first(w.stage, request, &form))
            stage_launch(w.stage, form.kernel, &form.geometry);
    }
    return json_object();
}

/* ---- Checking ---- */

static bool original_ready(struct stage *stage)
{
    return (w.original.kernel || stage_build(w.stage, NULL, &w.original)) &&
           stage_set_arguments(stage, w.original.kernel, 0);
}

static bool output_is_right(struct stage *stage, double tolerance)
{
    outputs got = outputs_read(stage);
    json_t *differences = outputs_compare(stage->capture, got, NULL, tolerance);
    bool right = !json_array_size(differences) || stage_problem(stage, OUTPUT_DIFFERS);
    json_decref(differences);
    outputs_free(stage->capture, got);
    return right;
}

/* The time of one launch that gave the expected output; else negative, with a problem. */
static double run_right(struct stage *stage, const struct contender *form, double tolerance)
{
    stage_restore(stage, true);
    double ns = stage_launch(stage, form->kernel, &form->geometry);
    return ns >= 0 && output_is_right(stage, tolerance) ? ns : -1;
}

/*
 * Items that run in lockstep, as in a warp or a vector, hide their races in any one launch. So one
 * half of them ends before the other starts, both ways round, for several choices of halves.
 */
static bool runs_right_in_halves(struct stage *stage, const struct contender *form,
                                 double tolerance)
{
    enum { MOST_DEALS = 8 };
    uint64_t began = now_ns();
    cl_ulong8 given = {{0}};
    for (int deal = 0; deal < MOST_DEALS && (!deal || now_ns() - began < QUICK_NS / 2); deal++) {
        given.s[6] = given.s[6] * 6364136223846793005u + 0x9e3779b97f4a7c15u;
        for (int first = 0; first < 2; first++) {
            stage_restore(stage, true);
            for (int turn = 0; turn < 2; turn++) {
                given.s[7] = first ^ turn;
                clSetKernelArg(form->kernel, stage->capture->argument_count, sizeof given, &given);
                if (stage_launch(stage, form->kernel, &form->geometry) < 0)
                    return false;
            }
            if (!output_is_right(stage, tolerance))
                return false;
        }
    }
    return true;
}

static bool scramble(int boldness)
{
    if (w.scrambled || !boldness || !(w.scrambled = scrambled_new(w.subject->capture, boldness)))
        return true;
    w.second = (struct stage){.device = w.stage->device,
                              .context = w.stage->context,
                              .queue = w.stage->queue,
                              .launch_seconds = w.stage->launch_seconds};
    stage_place(&w.second, w.scrambled);
    if (!original_ready(&w.second) ||
        stage_launch(&w.second, w.original.kernel, &w.scrambled->geometry) < 0)
        return false;
    scrambled_expect(w.scrambled, outputs_read(&w.second));
    return true;
}

static bool passes(struct stage *stage, const json_t *request, bool in_halves)
{
    double tolerance = setting_number("tolerance", 0);
    struct contender form;
    return ready_first(stage, request, &form) &&
           (in_halves ? runs_right_in_halves(stage, &form, tolerance)
                      : run_right(stage, &form, tolerance) >= 0);
}

static json_t *on_both_inputs(const json_t *request, bool in_halves)
{
    if (!passes(w.stage, request, in_halves))
        return refusal(w.stage->problem);
    if (!scramble((int)number(request, "scrambling")))
        return refusal("the original failed on other inputs");
    if (w.scrambled && !passes(&w.second, request, in_halves))
        return refusal(w.second.problem);
    return json_object();
}

static json_t *check(const json_t *request)
{
    return on_both_inputs(request, false);
}

static json_t *reorder(const json_t *request)
{
    return on_both_inputs(request, true);
}

/* ---- Timing ---- */

/* The quickest of a few runs. One that is far behind the best, or long and steady, gets fewer. */
static json_t *time_form(const json_t *request)
{
    struct contender form;
    if (!ready_first(w.stage, request, &form))
        return refusal(w.stage->problem);
    double least = INFINITY, spent = 0, best = number(request, "best_ns");
    for (int run = 1; run <= 7; run++) {
        stage_restore(w.stage, false);
        double ns = stage_launch(w.stage, form.kernel, &form.geometry);
        if (ns < 0)
            return refusal(w.stage->problem);
        bool steady = ns > QUICK_NS / 500 && fabs(ns - least) < 0.005 * ns;
        least = fmin(least, ns), spent += ns;
        bool hopeless = least > 1.25 * best;
        if (steady || spent > (hopeless ? QUICK_NS / 50 : QUICK_NS / 2) || (hopeless && run >= 2))
            break;
    }
    return json_pack("{sf}", "ns", least);
}

static bool rival_ready(const json_t *request, struct contender *rival)
{
    const json_t *form = json_object_get(request, "rival");
    if (form)
        return ready_first(w.stage, form, rival);
    bool built = original_ready(w.stage);
    *rival =
        (struct contender){.kernel = w.original.kernel, .geometry = w.stage->capture->geometry};
    return built;
}

/* A CPU's speed drifts with whatever else it does, so there the best so far takes turns with it. */
static json_t *time_beside_rival(const json_t *request)
{
    struct contender both[2];
    if (!ready_first(w.stage, request, &both[0]) || !rival_ready(request, &both[1]))
        return refusal(w.stage->problem);
    double least[2] = {INFINITY, INFINITY}, spent = 0;
    for (int run = 1; run <= 15 && spent < 2 * QUICK_NS && (run < 3 || least[0] < 1.3 * least[1]);
         run++) {
        if (!stage_time(w.stage, both, 2, 0, 1))
            return refusal(w.stage->problem);
        for (int i = 0; i < 2; i++)
            least[i] = fmin(least[i], both[i].timing.least), spent += both[i].timing.least;
    }
    return json_pack("{sf sf}", "ns", least[0], "ratio", least[0] / fmax(least[1], 1));
}

static json_t *duel(const json_t *request)
{
    struct contender both[2];
    if (!rival_ready(request, &both[0]) || !ready_first(w.stage, request, &both[1]))
        return refusal(w.stage->problem);
    double original_ns = number(request, "original_ns");
    if (!stage_time(w.stage, both, 2, number(request, "seconds"),
                    original_ns > 3 * QUICK_NS ? 2 : 7))
        return refusal(w.stage->problem);
    return json_pack("{sf sb}", "gain", both[0].timing.median / fmax(both[1].timing.median, 1),
                     "clear", both[1].timing.high < both[0].timing.low);
}

/* ---- Examining ---- */

static json_int_t local_bytes(cl_kernel kernel)
{
    cl_ulong bytes = 0;
    clGetKernelWorkGroupInfo(kernel, w.stage->device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes,
                             &bytes, NULL);
    return (json_int_t)bytes;
}

/* Runs the original a few times on that stage. Returns its least time, or a negative number. */
static double repeat_original(struct stage *stage)
{
    struct contender original = {.kernel = w.original.kernel, .geometry = stage->capture->geometry};
    double least = INFINITY;
    uint64_t began = now_ns();
    for (int run = 0; least >= 0 && run < 16 && (!run || now_ns() - began < QUICK_NS); run++)
        least = fmin(least, run_right(stage, &original, 0));
    return least;
}

static json_t *describe(const json_t *request)
{
    (void)request;
    double ns = original_ready(w.stage) ? repeat_original(w.stage) : -1;
    if (ns < 0)
        return refusal(w.stage->problem);
    struct contender original = {.kernel = w.original.kernel,
                                 .geometry = w.stage->capture->geometry};
    if (ns < QUICK_NS && stage_time(w.stage, &original, 1, 0.02, 3))
        ns = fmin(ns, original.timing.least);
    cl_device_id device = w.stage->device;
    size_t sizes[8] = {0}, globals = 0;
    clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes, NULL);
    clGetProgramBuildInfo(w.original.program, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
                          sizeof globals, &globals, NULL);
    return json_pack("{sf sb sb sI s[III] sI sb}", "ns", ns, "cpu",
                     !!(oclap_device_number(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU), "nvidia",
                     oclap_device_has(device, "cl_nv_compiler_options"), "largest_group",
                     (json_int_t)oclap_device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                     "largest_sizes", (json_int_t)sizes[0], (json_int_t)sizes[1],
                     (json_int_t)sizes[2], "local_bytes", local_bytes(w.original.kernel), "globals",
                     globals > 0);
}

static json_t *try_other_inputs(const json_t *request)
{
    if (!scramble((int)number(request, "scrambling")))
        fail("the original failed on other inputs");
    if (w.scrambled && number(request, "original_ns") < QUICK_NS && repeat_original(&w.second) < 0)
        return refusal(w.second.problem);
    return json_pack("{sb}", "writes",
                     capture_changes_memory(w.subject->capture) ||
                         (w.scrambled && capture_changes_memory(w.scrambled)));
}

/* Builds a text of the request's, or the original under other options, and has the stage to itself.
 */
static json_t *compile(const json_t *request)
{
    struct capture capture = *w.subject->capture;
    struct capture_unit unit = *capture.units;
    struct stage stage = {
        .capture = &capture, .device = w.stage->device, .context = w.stage->context};
    struct edit edit = {.text = json_string_value(json_object_get(request, "text")),
                        .kernel = json_string_value(json_object_get(request, "kernel")),
                        .leave_arguments = true};
    unit.options = json_string_value(json_object_get(request, "options"));
    capture.units = &unit;
    struct built built;
    json_t *answer = stage_build(&stage, &edit, &built)
                         ? json_pack("{sI}", "local_bytes", local_bytes(built.kernel))
                         : refusal(stage.problem);
    built_release(&built);
    free(stage.problem);
    return answer;
}

static json_t *wake(const json_t *request)
{
    (void)request;
    return json_object();
}

json_t *worker_job(void *data, const json_t *request)
{
    static const struct {
        const char *name;
        json_t *(*run)(const json_t *request);
        bool needs_memory;
    } tasks[] = {{"build", build, false},      {"compile", compile, false},
                 {"describe", describe, true}, {"other inputs", try_other_inputs, true},
                 {"time", time_form, true},    {"check", check, true},
                 {"duel", duel, true},         {"race", time_beside_rival, true},
                 {"reorder", reorder, true},   {"wake", wake, false}};
    const struct subjects *subjects = data;
    size_t task = 0;
    while (strcmp(tasks[task].name, json_string_value(json_object_get(request, "task"))) != 0)
        task++;
    turn_to(&subjects->at[(size_t)number(request, "subject")], tasks[task].needs_memory);
    w.stage->launch_seconds = w.second.launch_seconds = number(request, "patience");
    return tasks[task].run(request);
}
