/* The tables of what is concluded: findings, the host's functions, the steady state and warnings.
 */
#include "profiler/report/tables/columns.h"

/* Of a `struct source_place`. */
#define SOURCE_COLUMNS(X, place)                                   \
    X("source", NULL, OBJECT, IN_JSON, object_if((place).file))    \
    X("source.file", NULL, TEXT, IN_JSON, text((place).file))      \
    X("source.line", NULL, NUMBER, IN_JSON, integer((place).line)) \
    X("source.function", NULL, TEXT, IN_JSON, text((place).function))

#define FINDINGS_COLUMNS(X)                                                         \
    X("id", NULL, TEXT, FOR_SCRIPTS, text(finding->id))                             \
    X("message", NULL, TEXT, FOR_SCRIPTS, text(finding->message))                   \
    X("remedy", NULL, TEXT, FOR_SCRIPTS, text(finding->remedy))                     \
    X("saving_ns", NULL, TIME, FOR_SCRIPTS, integer(finding->saving_ns))            \
    X("command", NULL, NUMBER, IN_SQL, reference(finding->command))                 \
    X("saving_is_upper_bound", NULL, FLAG, FOR_SCRIPTS, integer(finding->at_most))  \
    X("region", NULL, TEXT, FOR_SCRIPTS, text(a->regions.at[finding->region].path)) \
    SOURCE_COLUMNS(X, finding->source)

bool write_finding(const struct analysis *a, const struct finding *finding, struct row_sink *sink)
{
    WRITE_ROW(FINDINGS_COLUMNS);
    return true;
}

static bool findings(const struct analysis *a, struct row_sink *sink)
{
    for (size_t i = 0; i < a->findings.count; i++)
        if (!write_finding(a, &a->findings.at[i], sink))
            return false;
    return true;
}
TABLE(findings, NULL, FINDINGS_COLUMNS);

#define EXAMPLES_COLUMNS(X)                                                           \
    X("index", NULL, NUMBER, IN_JSON, integer(index))                                 \
    X("name", NULL, TEXT, IN_JSON, text(a->labels.at[place->label].name))             \
    X("region", NULL, TEXT, IN_JSON, text(a->regions.at[place->region].path))         \
    X("enqueued_ns", NULL, TIME, IN_JSON, integer(c->enqueued))                       \
    X("start_ns", NULL, TIME, IN_JSON, integer_if(c->state == STATE_TIMED, c->start)) \
    X("end_ns", NULL, TIME, IN_JSON, integer_if(c->state == STATE_TIMED, c->end))

bool write_examples(const struct analysis *a, const struct finding *finding, struct row_sink *sink)
{
    for (size_t i = 0; i < finding->evidence.command_count; i++) {
        uint32_t index = finding->evidence.commands[i];
        const struct trace_command *c = &a->trace->commands.at[index];
        const struct place *place = analysis_place(a, index);
        WRITE_ROW(EXAMPLES_COLUMNS);
    }
    return true;
}

static bool examples(const struct analysis *a, struct row_sink *sink)
{
    for (size_t i = 0; i < a->findings.count; i++)
        if (!write_examples(a, &a->findings.at[i], sink))
            return false;
    return true;
}
TABLE(examples, NULL, EXAMPLES_COLUMNS);

#define HOST_FUNCTIONS_COLUMNS(X)                                          \
    X("name", NULL, TEXT, IN_JSON, text(f->name))                          \
    X("running", NULL, FLAG, IN_JSON, integer(f->state == THREAD_RUNNING)) \
    X("idle_ns", NULL, TIME, IN_JSON, integer(f->idle_ns))                 \
    X("start_up_ns", NULL, TIME, IN_JSON, integer(f->start_up_ns))         \
    SOURCE_COLUMNS(X, f->source)

static bool host_functions(const struct analysis *a, struct row_sink *sink)
{
    for (size_t i = 0; i < a->summary.host_functions.count; i++) {
        const struct host_function *f = &a->summary.host_functions.at[i];
        WRITE_ROW(HOST_FUNCTIONS_COLUMNS);
    }
    return true;
}
TABLE(host_functions, NULL, HOST_FUNCTIONS_COLUMNS);

#define STEADY_STATE_COLUMNS(X)                                               \
    X("start_ns", NULL, TIME, IN_JSON, integer(a->summary.steady.start))      \
    X("end_ns", NULL, TIME, IN_JSON, integer(a->summary.steady.end))          \
    X("length_ns", NULL, TIME, IN_JSON, integer(a->summary.steady.length_ns)) \
    X("busy_ns", NULL, TIME, IN_JSON, integer(a->summary.steady.busy_ns))

static bool steady_state(const struct analysis *a, struct row_sink *sink)
{
    if (a->summary.steady.end)
        WRITE_ROW(STEADY_STATE_COLUMNS);
    return true;
}
TABLE(steady_state, NULL, STEADY_STATE_COLUMNS);

#define CRITICAL_PATH_COLUMNS(X)                                                      \
    X("total_ns", NULL, TIME, IN_JSON, integer(a->path.total_ns))                     \
    X("kernel_ns", NULL, TIME, IN_JSON, integer(a->path.kernel_ns))                   \
    X("transfer_ns", NULL, TIME, IN_JSON, integer(a->path.transfer_ns))               \
    X("latency_ns", NULL, TIME, IN_JSON, integer(a->path.latency_ns))                 \
    X("host_ns", NULL, TIME, IN_JSON, integer(a->path.host_ns))                       \
    X("unknown_ns", NULL, TIME, IN_JSON, integer(a->path.unknown_ns))                 \
    X("building_ns", NULL, TIME, IN_JSON, integer(a->path.building_ns))               \
    X("auditing_ns", NULL, TIME, IN_JSON, integer(a->path.auditing_ns))               \
    X("other_processes_ns", NULL, TIME, IN_JSON, integer(a->path.other_processes_ns)) \
    X("commands", NULL, COUNT, IN_JSON, amount(a->path.commands))

static bool critical_path(const struct analysis *a, struct row_sink *sink)
{
    if (a->critical)
        WRITE_ROW(CRITICAL_PATH_COLUMNS);
    return true;
}
TABLE(critical_path, NULL, CRITICAL_PATH_COLUMNS);

#define WARNINGS_COLUMNS(X)                       \
    X("id", NULL, TEXT, FOR_SCRIPTS, text(w->id)) \
    X("message", NULL, TEXT, FOR_SCRIPTS, text(w->message))

static bool warnings(const struct analysis *a, struct row_sink *sink)
{
    for (size_t i = 0; i < a->trace->warnings.count; i++) {
        const struct trace_warning *w = &a->trace->warnings.at[i];
        WRITE_ROW(WARNINGS_COLUMNS);
    }
    return true;
}
TABLE(warnings, NULL, WARNINGS_COLUMNS);
