/* Names the code addresses in a trace's stacks. */
#ifndef ANALYSIS_SYMBOLS_H
#define ANALYSIS_SYMBOLS_H

#include "profiler/reader/trace.h"

#include <fnmatch.h>
#include <string.h>

/*
 * Gives every location a `function`: demangled, without its parameters, template arguments and the
 * compiler's suffixes, such as "cv::Canny". Code without a symbol is called "libfoo.so.1+0x1a2b",
 * after the start of its function where the module tells that, or "cv2.Canny" where Python calls
 * it. Debug information gives `file` and `line`. Where it tells of inlined calls, they become
 * locations of their own, in the module of their caller, and the stacks grow; stacks keep their
 * indices.
 *
 * Names come from the recording's *.names files first, then from the modules on this machine where
 * they are still the ones that ran. New names are added to the recording if it can be written.
 */
void symbols_name(struct trace *trace);

/* Tells whether a location that has been through symbols_name is only a module and an offset. */
static inline bool symbols_stripped(const struct trace_location *location)
{
    return !location->script && strstr(location->function, "+0x");
}

/* Tells whether it is stripped code that has the name by which Python calls it. */
static inline bool symbols_python_method(const struct trace_location *location)
{
    return !location->script && strchr(location->function, '.') &&
           !strpbrk(location->function, "+:");
}

static inline bool symbols_in_system_header(const char *file)
{
    return !strncmp(file, "/usr/include/", 13) || !strncmp(file, "/usr/local/include/", 19);
}

/* Tells whether a function of a module only passes calls on, as a loader or an interpreter does. */
bool symbols_are_machinery(const char *path, const char *function);

/* `patterns` are globs, and end in NULL. */
static inline bool matches_any(const char *const *patterns, const char *text)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

#endif
