/* oclap report: says where a recording's time goes, as text, as JSON or as a page. */
#include "profiler/report/report.h"

#include "profiler/cli/load.h"
#include "profiler/cli/save.h"
#include "profiler/report/html/html.h"

#include <getopt.h>
#include <string.h>

enum { JSON = CLI_OWN_OPTION, HTML, EXPLANATIONS, FULL, ALL };

static const struct cli_option options[] = {
    {JSON, "json", NULL, "print JSON, with times in nanoseconds"},
    {HTML, "html", "FILE", "write a page to explore, which works offline"},
    {EXPLANATIONS, "explanations", "FILE",
     "show in the page what 'oclap explain --json' printed; - is the\nstandard input"},
    {FULL, "full", NULL, "print every table, and not only the first screen"},
    {ALL, "all", NULL, "the same, with no small row left out"},
    CLI_WINDOW_OPTIONS,
    CLI_LOAD_OPTIONS,
    {0},
};

static json_t *explanations;

static int write_explained(const struct analysis *analysis, FILE *out)
{
    return report_explained_html(analysis, explanations, out);
}

static int report_main(int argc, char **argv)
{
    bool json = false;
    enum text_detail detail = TEXT_SCREEN;
    const char *page = NULL, *explained = NULL;
    for (int key; (key = cli_next_option(argc, argv)) != -1;) {
        if (key == JSON)
            json = true;
        else if (key == HTML)
            page = optarg;
        else if (key == EXPLANATIONS)
            explained = optarg;
        else if (key == FULL || key == ALL)
            detail = key == ALL || detail == TEXT_ALL ? TEXT_ALL : TEXT_FULL;
        else
            cli_load_option(key);
    }
    if (json && page)
        cli_fail("choose one of --json and --html");
    if (explained && !page)
        cli_fail("--explanations goes with --html");
    struct trace_error fault;
    if (explained && !(explanations = explanations_read(explained, &fault)))
        cli_fail("%s", fault.text);

    struct analysis *analysis =
        cli_load_for(page ? CLI_TIMELINE : CLI_SUMS, cli_operands(argc, argv, 1)[0]);
    int error = 0;
    if (page)
        cli_save(page, explained ? write_explained : report_html, analysis);
    else
        error = json ? report_json(analysis, stdout) : report_text(analysis, stdout, detail);
    analysis_free(analysis);
    if (error)
        cli_fail("cannot write the report: %s", strerror(error));
    return 0;
}

const struct cli_command cli_report = {
    .name = "report",
    .usage = "[--json | --html FILE] [OPTION]... DIR",
    .summary = "say where a recording's time goes, and what to do about it",
    .options = options,
    .details =
        "A command's region is the program's own, else that of the first --region whose glob\n"
        "fits its kernel or a calling function, else its calling functions. Frames are the\n"
        "program's own, else those of --frame-at, else inferred.\n"
        "\n"
        "Examples:\n"
        "  oclap report app.oclap\n"
        "  oclap report --region 'filters=blur*' --region 'edges=cv::Canny' app.oclap\n"
        "  oclap report --json app.oclap | jq '.findings[].message'\n"
        "  oclap report --html app.html app.oclap",
    .main = report_main,
};
