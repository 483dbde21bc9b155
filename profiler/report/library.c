/* The public calls of liboclap-report. */
#include <oclap/report.h>

#include "base/sized.h"
#include "profiler/report/export/export.h"
#include "profiler/report/html/html.h"
#include "profiler/report/report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct oclap_report {
    struct analysis *analysis;
    struct trace_error error;
    char *string;
};

oclap_report *oclap_report_open(const char *path, const oclap_report_options *given)
{
    oclap_report *report = calloc(1, sizeof *report);
    if (!report)
        return NULL;
    oclap_report_options known;
    const char *wrong = SIZED_READ(oclap_report_options, given, &known);
    struct analysis_options options = {
        .regions = known.regions, .frame_at = known.frame_at, .from_zero = true};
    options.read.from_ns = known.from_ns < INT64_MAX ? (int64_t)known.from_ns : INT64_MAX;
    options.read.to_ns = known.to_ns < INT64_MAX ? (int64_t)known.to_ns : 0;
    while (known.regions && known.regions[options.region_count])
        options.region_count++;

    if (wrong)
        snprintf(report->error.text, sizeof report->error.text, "an oclap_report_options %s",
                 wrong);
    else if (known.to_ns && known.to_ns <= known.from_ns)
        strcpy(report->error.text, "to_ns must be later than from_ns");
    else if (!path)
        strcpy(report->error.text, "there is no recording to report: the path is NULL");
    else if ((report->analysis = analysis_load(path, &options, &report->error)))
        *report->error.text = '\0';
    return report;
}

const char *oclap_report_error(const oclap_report *report)
{
    return report ? report->error.text : "not enough memory";
}

static int write_as(const struct analysis *analysis, oclap_report_format format, FILE *out)
{
    switch (format) {
    case OCLAP_REPORT_TEXT:
        return report_text(analysis, out, TEXT_SCREEN);
    case OCLAP_REPORT_FULL_TEXT:
        return report_text(analysis, out, TEXT_FULL);
    case OCLAP_REPORT_JSON:
        return report_json(analysis, out);
    case OCLAP_REPORT_HTML:
        return report_html(analysis, out);
    case OCLAP_REPORT_CSV:
        return export_csv(analysis, out);
    }
    return EINVAL;
}

static int outcome(oclap_report *report, int error)
{
    *report->error.text = '\0';
    if (error)
        snprintf(report->error.text, sizeof report->error.text, "cannot write the report: %s",
                 strerror(error));
    return error;
}

int oclap_report_print(oclap_report *report, oclap_report_format format, FILE *out)
{
    if (!report || !report->analysis)
        return report ? EINVAL : ENOMEM;
    int error = out ? write_as(report->analysis, format, out) : EBADF;
    return outcome(report, !error && fflush(out) != 0 ? errno : error);
}

const char *oclap_report_string(oclap_report *report, oclap_report_format format)
{
    if (!report || !report->analysis)
        return NULL;
    free(report->string);
    report->string = NULL;
    size_t size;
    FILE *out = open_memstream(&report->string, &size);
    int error = out ? write_as(report->analysis, format, out) : ENOMEM;
    if (out && (fclose(out) != 0 || !report->string) && !error)
        error = ENOMEM;
    return outcome(report, error) ? NULL : report->string;
}

void oclap_report_close(oclap_report *report)
{
    if (!report)
        return;
    analysis_free(report->analysis);
    free(report->string);
    free(report);
}
