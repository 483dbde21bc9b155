/* Picks a build's lines that may include a file, and has the writer look at those files. */
#include "profiler/record/calls/headers.h"

#include "base/flags.h"
#include "base/may_include.h"
#include "profiler/objects/programs.h"
#include "profiler/record/calls/calls.h"
#include "profiler/record/store/file.h"

#include <stdlib.h>
#include <string.h>

struct draft {
    struct header_question question;
    size_t length;
    bool incomplete;
};

static void add(struct draft *draft, const char *text, char end)
{
    size_t length = strlen(text);
    draft->incomplete |= length + 3 > sizeof draft->question.text - draft->length;
    if (!draft->incomplete) {
        *stpcpy(draft->question.text + draft->length, text) = end;
        draft->length += length + 1;
    }
}

static bool names_one_of(const char *line, struct embedded_headers embedded)
{
    const char *open = strpbrk(line, "\"<");
    size_t length = open ? strcspn(open + 1, "\">") : 0;
    for (cl_uint i = 0; length && i < embedded.count; i++)
        if (embedded.names[i] && strlen(embedded.names[i]) == length &&
            memcmp(embedded.names[i], open + 1, length) == 0)
            return true;
    return false;
}

static void add_lines(struct draft *draft, cl_program handle, struct embedded_headers embedded)
{
    size_t size = 0;
    if (!programs_get(handle).may_include)
        return;
    char *source = beneath.clGetProgramInfo(handle, CL_PROGRAM_SOURCE, 0, NULL, &size) || size < 2
                       ? NULL
                       : calloc(size + 1, 1);
    draft->incomplete |=
        !source || beneath.clGetProgramInfo(handle, CL_PROGRAM_SOURCE, size, source, NULL);
    for (size_t at = 0, length; source && at < size; at += length + 1) {
        char *line = source + at;
        line[length = strcspn(line, "\r\n")] = '\0';
        if (line_may_include(line) && !names_one_of(line, embedded))
            add(draft, line, '\n');
    }
    free(source);
}

struct header_answer headers_of(cl_program handle, const char *given,
                                struct embedded_headers embedded)
{
    struct header_answer answer = {0};
    struct draft *draft = calloc(1, sizeof *draft);
    char *options = flags_with_environment(given ? given : ""); /* the writer has no environment */
    if (!draft || !options)
        return free(draft), free(options), answer;
    if (!embedded.programs || !embedded.names)
        embedded.count = 0;
    add(draft, options, '\0');
    size_t without_lines = draft->length;
    bool options_fit = !draft->incomplete;
    draft->incomplete = false;
    add_lines(draft, handle, embedded);
    for (cl_uint i = 0; i < embedded.count; i++)
        add_lines(draft, embedded.programs[i], embedded);
    draft->question.code_hash = programs_get(handle).source_hash;
    if (!draft->incomplete && draft->length == without_lines &&
        !may_include(options, strlen(options))) {
        answer.certain = true;
    } else if (!draft->incomplete && options_fit) {
        answer = file_ask_of_headers(&draft->question);
        answer.certain &= !flags_have_unseen_folders();
    }
    free(options);
    free(draft);
    return answer;
}
