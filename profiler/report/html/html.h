/* The page: one file with its data, its style and its code. Each writer returns 0 or an errno. */
#ifndef REPORT_HTML_H
#define REPORT_HTML_H

#include "profiler/analysis/analysis.h"

#include <jansson.h>
#include <stdio.h>

int report_html(const struct analysis *analysis, FILE *out);

/*
 * Reads what `oclap explain --json` printed, as a list of what the page shows of each kernel. "-"
 * is the standard input. Returns NULL with one line in `error`.
 */
json_t *explanations_read(const char *path, struct trace_error *error);

/* The page with such a list, which it takes over. */
int report_explained_html(const struct analysis *analysis, json_t *explanations, FILE *out);

/* Two recordings side by side. It takes over `comparison`, their report_diff_json. */
int report_diff_html(const struct analysis *before, const struct analysis *after,
                     json_t *comparison, FILE *out);

#endif
