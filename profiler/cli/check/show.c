/* The errors, the notes, and what was and was not checked, as text. */
#include "base/folder.h"
#include "base/units.h"
#include "profiler/cli/check/check.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 100, FRAMES_SHOWN = 3, LOG_LINES_SHOWN = 12, NOTES_SHOWN = 10 };

/* Text from a program must not steer the terminal. */
static void put_plain(FILE *out, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        unsigned char c = text[i];
        bool control = c < ' ' || c == 0x7f || (c == 0xc2 && (text[i + 1] & 0xe0) == 0x80);
        i += control && c == 0xc2;
        fputc(c == '\t' ? ' ' : control ? '?' : c, out);
    }
}

/* Writes `lead`, and then text that is folded under its own start. */
__attribute__((format(printf, 3, 4))) static void paragraph(FILE *out, const char *lead,
                                                            const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments), indent = fprintf(out, "%s", lead);
    va_end(arguments);
    size_t column = 0;
    for (const char *word = cli_allocated(length < 0 ? NULL : text); *word;) {
        size_t size = strcspn(word, " \n");
        if (column && indent + column + 1 + size > COLUMNS) {
            fprintf(out, "\n%*s", indent, "");
            column = 0;
        }
        column += fprintf(out, "%s", column ? " " : "") + size;
        put_plain(out, word, size);
        word += size + strspn(word + size, " \n");
    }
    fputc('\n', out);
    free(text);
}

/* Of a library's frames, only the function that the program called says something to its author. */
static void show_stack(FILE *out, const char *what, const json_t *stack)
{
    char *text = cli_format("%s", what);
    size_t own = callers_own(stack), first = own ? own - 1 : 0;
    for (size_t i = 0; first + i < json_array_size(stack) && i < FRAMES_SHOWN; i++) {
        const json_t *frame = json_array_get(stack, first + i);
        const char *place = text_at(frame, "place");
        char *longer =
            cli_format("%s%s %s%s%s%s", text, i ? ", from" : " in", text_at(frame, "function"),
                       place ? " (" : "", place ? last_part(place) : "", place ? ")" : "");
        free(text);
        text = longer;
    }
    if (json_array_size(stack))
        paragraph(out, "    ", "%s", text);
    free(text);
}

static void show_log(FILE *out, const char *log)
{
    for (int lines = 0; *log; lines++) {
        size_t length = strcspn(log, "\n");
        fputs("    | ", out);
        if (lines == LOG_LINES_SHOWN) {
            fputs("... (--json has it all)\n", out);
            return;
        }
        put_plain(out, log, length);
        fputc('\n', out);
        log += length + strspn(log + length, "\n");
    }
}

static void show_finding(FILE *out, const char *kind, const json_t *finding)
{
    const char *kernel = text_at(finding, "kernel"), *other = text_at(finding, "other");
    const char *source = text_at(finding, "source");
    json_int_t line = integer_at(finding, "line"), count = integer_at(finding, "count");
    char at[32] = "", times[64] = "";
    if (line)
        snprintf(at, sizeof at, ", line %lld", line);
    if (count > 1)
        snprintf(times, sizeof times, " (seen %s times)", show_count((uint64_t)count).text);
    fputc('\n', out);
    paragraph(out, kind, "%s%s%s%s%s", text_at(finding, "id"), kernel ? " in kernel " : "",
              kernel ? kernel : "", at, times);
    paragraph(out, "    ", "%s", text_at(finding, "message"));
    if (source) {
        fprintf(out, "    %lld | ", line);
        put_plain(out, source, strlen(source));
        fputc('\n', out);
    }
    if (text_at(finding, "log"))
        show_log(out, text_at(finding, "log"));
    show_stack(out, "Called", json_object_get(finding, "stack"));
    char *earlier = cli_format("The earlier command, %s, was enqueued", other ? other : "");
    show_stack(out, earlier, json_object_get(finding, "other_stack"));
    free(earlier);
    if (text_at(finding, "capture")) {
        fputs("    To see it again: oclap check ", out);
        fputs(strcmp(text_at(finding, "id"), "non-finite") == 0 ? "--nan " : "", out);
        put_plain(out, text_at(finding, "capture"), strlen(text_at(finding, "capture")));
        fputc('\n', out);
    }
}

/* Such as "1 launch" or "2,000 launches". */
struct counted {
    char text[96];
};

static struct counted counted(json_int_t count, const char *noun)
{
    struct counted result;
    snprintf(result.text, sizeof result.text, "%s %s%s", show_count((uint64_t)count).text, noun,
             count == 1                             ? ""
             : strchr("hs", noun[strlen(noun) - 1]) ? "es"
                                                    : "s");
    return result;
}

#define TOTAL(key) integer_at(check->checked, key)
#define COUNTED(key, noun) counted(TOTAL(key), noun).text

static void show_checked(const struct check *check, FILE *out)
{
    const json_t *simulator = json_object_get(check->checked, "simulator");
    fputs("\nChecked\n", out);
    paragraph(out, "  calls      ", "%s, with %s of %s", COUNTED("commands", "command"),
              COUNTED("launches", "launch"), COUNTED("kernels", "kernel"));
    paragraph(out, "  device     ",
              "guard zones around %s; memory before and after %s; reads of %s, by repeating",
              COUNTED("buffers_guarded", "buffer"), COUNTED("launches_inspected", "launch"),
              COUNTED("launches_repeated", "launch"));
    if (!TOTAL("extensions_unseen"))
        paragraph(out, "  order      ", "%s of unordered commands on the same memory; %s in flight",
                  COUNTED("pairs_judged", "pair"), COUNTED("uploads_watched", "upload"));
    if (integer_at(simulator, "launches"))
        paragraph(out, "  simulator  ", "%s of the %s of %s, at their edges first",
                  show_count((uint64_t)integer_at(simulator, "groups_run")).text,
                  counted(integer_at(simulator, "groups"), "work-group").text,
                  counted(integer_at(simulator, "launches"), "launch").text);
}

static void show_unsimulated(const struct check *check, FILE *out)
{
    static const char faults[] = "faults in local memory, missing barriers, and source lines";
    json_t *simulator = json_object_get(check->checked, "simulator"), *why;
    const char *reason = text_at(simulator, "reason"), *kernel;
    if (reason && TOTAL("launches"))
        paragraph(out, "  - ", "%s: %s", faults, reason);
    json_object_foreach (json_object_get(simulator, "skipped"), kernel, why)
        paragraph(out, "  - ", "%s, in the simulator: %s", kernel, json_string_value(why));
    if (integer_at(simulator, "cut_short"))
        paragraph(out, "  - ", "the end of %s that ran too long for the simulator",
                  counted(integer_at(simulator, "cut_short"), "launch").text);
    if (TOTAL("captures_unwritten"))
        paragraph(out, "  - ", "%s in the simulator: no capture could be written under TMPDIR",
                  COUNTED("captures_unwritten", "launch"));
}

static void show_unchecked(const struct check *check, FILE *out)
{
    static const struct {
        const char *key, *noun, *before, *after;
    } gaps[] = {
        {"launches_too_large", "launch", "", " with more than 512 MiB, but for guard zones"},
        {"buffers_unguarded", "buffer", "guard zones and poison for ",
         " in the host's own memory, with special flags or above 1 GiB"},
        {"buffers_without_zones", "buffer", "writes around ",
         ", but in the launches that were repeated: this driver allows no guard zones"},
        {"guards_unread", "buffer", "the last writes around ",
         ", whose guard zones were not read again"},
        {"kernels_undescribed", "kernel", "the types of the arguments of ", " built from a binary"},
        {"pairs_unjudged", "pair", "", " of unordered commands, for want of evidence or time"},
        {"uploads_unwatched", "upload", "the host memory of ",
         ", which the device could change too"},
        {"extensions_unseen", "extension", "races and reused host memory, because of ",
         " that can order commands"},
    };
    char *text;
    size_t size;
    FILE *list = cli_allocated(open_memstream(&text, &size));
    json_int_t rest = TOTAL("launches") - TOTAL("launches_repeated");
    if (rest > 0)
        paragraph(list, "  - ",
                  "reads of %s on the device: not sampled, or not safe to repeat, or with results "
                  "that vary",
                  counted(rest, "launch").text);
    for (size_t i = 0; i < sizeof gaps / sizeof *gaps; i++)
        if (TOTAL(gaps[i].key))
            paragraph(list, "  - ", "%s%s%s", gaps[i].before, COUNTED(gaps[i].key, gaps[i].noun),
                      gaps[i].after);
    show_unsimulated(check, list);
    if (TOTAL("processes_ended") < TOTAL("processes"))
        paragraph(list, "  - ",
                  "the last commands of %s that ended abruptly; the counts are too low",
                  counted(TOTAL("processes") - TOTAL("processes_ended"), "process").text);
    if (!check->nan)
        paragraph(list, "  - ", "NaNs and infinities: add --nan");
    cli_allocated(fclose(list) == 0 ? text : NULL);
    if (size)
        fprintf(out, "Not checked\n%s", text);
    free(text);
}

void check_show(const struct check *check, FILE *out)
{
    size_t i, errors = json_array_size(check->errors), notes = json_array_size(check->notes);
    json_t *finding;
    json_array_foreach (check->notes, i, finding)
        if (i < NOTES_SHOWN)
            show_finding(out, "note: ", finding);
    if (notes > NOTES_SHOWN)
        fprintf(out, "\n... and %zu more; --json has all notes\n", notes - NOTES_SHOWN);
    json_array_foreach (check->errors, i, finding)
        show_finding(out, "error: ", finding);
    if (!TOTAL("processes")) {
        cli_say("nothing was checked: no OpenCL call was seen; if there were some, try --attach");
        return;
    }
    show_checked(check, out);
    show_unchecked(check, out);
    fprintf(out, "\noclap check: %s",
            errors ? counted((json_int_t)errors, "error").text : "no errors in what was checked");
    if (notes)
        fprintf(out, ", %s", counted((json_int_t)notes, "note").text);
    if (check->suppressed)
        fprintf(out, ", %lld suppressed", check->suppressed);
    if (check->status)
        fprintf(out, "; the command ended with status %d", check->status);
    fputc('\n', out);
}
