/* The parts of `oclap run`. Those that cannot do their job say why and exit. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "base/os/process.h"
#include "profiler/cli/cli.h"
#include "profiler/format/job.h"
#include "profiler/format/origin.h"
#include "profiler/reader/trace.h"

#include <time.h>

/* As env(1) has them. */
enum { RUN_FAILED = 125, RUN_CANNOT_EXECUTE = 126, RUN_NOT_FOUND = 127 };

/* ---- aftermath.c: what the command leaves behind ---- */

enum { AFTERMATH_MOST = 16 }; /* are named, of each kind */

struct aftermath {
    uint64_t run;
    int mailbox;
    size_t stop_count, survivor_count;
    struct stop_notice stops[AFTERMATH_MOST];
    struct os_process survivors[AFTERMATH_MOST];
};

/* Before the command starts, and once it has ended. The second waits until its files are whole. */
void aftermath_expect(struct aftermath *after, uint64_t run);
void aftermath_gather(struct aftermath *after, const char *folder);

/* Says what a report would have warned of. */
void aftermath_tell(const struct aftermath *after);

/* ---- strays.c ---- */

/*
 * If a look is due, adds a notice for each descendant that uses OpenCL out of the recorder's reach.
 * Returns the time until the next.
 */
struct timespec strays_look(struct aftermath *after);

/* Takes back the notices for those that have a file in the folder after all. */
void strays_acquit(struct aftermath *after, const char *folder);

/* ---- manifest.c ---- */

/*
 * Readers see all of a manifest or none. At a run's start `after` is NULL, and a path that is taken
 * gives EEXIST. Returns 0 or an errno value.
 */
int manifest_write(const char *path, const struct trace_run *run, const struct aftermath *after);

enum manifest_state { MANIFEST_NONE, MANIFEST_STARTED, MANIFEST_ENDED };
enum manifest_state manifest_state(const char *path);

/* ---- contents.c: whose a file is ---- */

enum content {
    CONTENT_FOREIGN,
    CONTENT_OURS,
    CONTENT_LIVE, /* ours, and still being written */
    CONTENT_COPY, /* a process's file that somebody has given another name */
};

enum content content_of(const char *folder, const char *name);

/* ---- folder.c: the recording's folder ---- */

struct folder {
    char *name; /* as the user would write it */
    char *path; /* absolute */
    bool created;
    int claim; /* a descriptor that keeps other runs out */
};

/* Makes a folder ready to record into. Where `name` is NULL, a new one is named after `program`. */
struct folder folder_open(const char *name, const char *program, const struct job *job, bool force);

/* Writes a run's manifest: at the start, when `after` is NULL, and again at the end. */
void folder_note_run(const struct folder *folder, const struct trace_run *run,
                     const struct aftermath *after);

/* Takes back the manifest of a run that could not start, and the folder if nothing else is in it.
 */
void folder_forget_run(const struct folder *folder, const struct trace_run *run);

enum peers {
    PEERS_BUSY,      /* another rank is at work in this folder, and will see to the rest */
    PEERS_ELSEWHERE, /* those in this folder have ended, but not all are in it */
    PEERS_DONE,      /* all have ended; only one rank of a job is told so */
};

/* How the other ranks stand. Ask once this one has ended. */
enum peers folder_peers(const struct folder *folder, const struct job *job);

void folder_close(struct folder *folder);

/* ---- report.c, or record_only.c in a build that cannot report ---- */

/* Looks up the names of functions now, before the program is rebuilt. */
void report_keep_names(const struct folder *folder, uint32_t repeats);

/* False, having said why, where there is no report. */
bool report_print(const struct folder *folder);

/* ---- attach.c: the way into the program ---- */

enum attach_way { ATTACH_AUTO, ATTACH_LAYER, ATTACH_SHIM, ATTACH_PRELOAD };

#define ATTACH_HELP "force the way in: layer, shim or preload; default: auto"

extern const char *const attach_ways[]; /* their names, up to a NULL */

/* The way that OCLAP_ATTACH names. */
enum attach_way attach_default_way(void);

/* Sets the environment so that the program and its children load the recorder. Names the way. */
const char *attach_prepare(enum attach_way way);

/* Called before that, gives an environment that leads no helper of ours in. Free the array alone.
 */
char **attach_copy_environment(void);

/*
 * Has the program load the probe too, in a mode such as "capture". `settings` are keys and values
 * in turn, up to a NULL key; a NULL value unsets. The probe gets in by the way of attach_prepare.
 */
void attach_probe(const char *mode, const char *const *settings);

/* ---- calibration.c: what the drivers charge for events ---- */

/* Keeps the environment as it is before attach_prepare, so that the measuring is not recorded. */
void calibration_prepare(void);
void calibration_run(const struct folder *folder);

/* ---- child.c: the program itself ---- */

/* The file that a shell would run for `name`. The caller frees it. */
char *child_find(const char *name);

/* Between these two calls, signals that are sent to this process go to the program instead. */
void child_hold_signals(void);
void child_release_signals(void);

/* Meanwhile this process has one child of its own. */
bool child_is_witness(int pid);

struct outcome {
    int status; /* as a shell shows it */
    bool started;
    bool interrupted; /* somebody asked the program to end, whatever it did then */
};

/* With `after`, it looks for strays meanwhile. */
struct outcome child_run(const char *program, char **arguments, struct aftermath *after);

#endif
