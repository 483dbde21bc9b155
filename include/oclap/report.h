/*
 * The reports of the `oclap` command, from inside a program. Link with oclap-report.
 *
 *     oclap_prof_stop();
 *     oclap_report *report = oclap_report_open(oclap_prof_path(), NULL);
 *     if (oclap_report_print(report, OCLAP_REPORT_TEXT, stdout))
 *         fprintf(stderr, "%s\n", oclap_report_error(report));
 *     oclap_report_close(report);
 *
 * One thread at a time may use a report. Different reports are independent.
 */
#ifndef OCLAP_REPORT_H
#define OCLAP_REPORT_H

#include "base.h"

#include <stdio.h>

typedef struct oclap_report oclap_report;

/* Zero is the default of every field, and a size of 0 stands for those of release 0.1. */
typedef struct oclap_report_options {
    size_t size;
    const char *const *regions; /* "NAME=GLOB" each, as for --region, and then NULL */
    const char *frame_at;       /* as for --frame-at */
    uint64_t from_ns, to_ns;    /* as for --from and --to, but times then count from `from_ns` */
} oclap_report_options;

typedef enum oclap_report_format {
    OCLAP_REPORT_TEXT,     /* as `oclap report` */
    OCLAP_REPORT_JSON,     /* as `oclap report --json` */
    OCLAP_REPORT_HTML,     /* as `oclap report --html` */
    OCLAP_REPORT_CSV,      /* as `oclap export --format csv`: a row for each command */
    OCLAP_REPORT_FULL_TEXT /* as `oclap report --full` */
} oclap_report_format;

/*
 * Reads and analyses a recording's folder, or one process's file. `options` may be NULL, and is not
 * kept. Where this fails, the result is still safe in every call, and oclap_report_error says why.
 * The caller closes it in either case.
 */
OCLAP_API oclap_report *oclap_report_open(const char *path, const oclap_report_options *options);

/* Why opening or the last output failed, or "". Valid until the next call on the report. */
OCLAP_API const char *oclap_report_error(const oclap_report *report);

/* Writes the report to `out` and flushes it. Returns 0 or an errno value. */
OCLAP_API int oclap_report_print(oclap_report *report, oclap_report_format format, FILE *out);

/* The same as UTF-8 without colour, or NULL. The report owns it, until this is called again. */
OCLAP_API const char *oclap_report_string(oclap_report *report, oclap_report_format format);

/* Frees the report. NULL is allowed. */
OCLAP_API void oclap_report_close(oclap_report *report);

#endif
