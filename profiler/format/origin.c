/* Reads a file's origin, and words and passes on the reasons to stop. */
#include "profiler/format/origin.h"

#include "base/hash.h"
#include "base/os/mailbox.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool origin_name_file(char path[PATH_MAX], const char *folder, int pid, unsigned attempt)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    for (char *slash; (slash = strchr(host, '/'));)
        *slash = '_';
    return snprintf(path, PATH_MAX, "%s/%s-%d-%u" FORMAT_SUFFIX, folder, host, pid, attempt) <
           PATH_MAX;
}

struct file_origin origin_read(int descriptor, const struct file_header *header)
{
    struct file_origin origin;
    bool present = header->header_size >= sizeof *header + sizeof origin &&
                   pread(descriptor, &origin, sizeof origin, sizeof *header) == sizeof origin;
    return present ? origin : (struct file_origin){0};
}

static const struct reason {
    uint32_t stop;
    int error;
    const char *text;
} reasons[] = {
    {STOP_SIZE_CAP, EFBIG, "the recording reached its size cap"},
    {STOP_HALF_THE_SPACE, ENOSPC,
     "the recording reached its default limit, half of the space that was free (see --max-size)"},
    {STOP_LOW_SPACE, ENOSPC, "the disk is low on space"},
    {STOP_FILE_CHANGED, ESTALE, "its file was truncated or overwritten"},
    {STOP_FILE_DELETED, ESTALE, "its file was deleted"},
    {STOP_NO_WRITER, ENOEXEC, "it cannot start lib/oclap/trace-writer, which is part of oclap"},
    {STOP_WRITER_GONE, EPIPE, "the process that writes its file was killed, or is stuck"},
    {STOP_TOO_MANY_THREADS, ENOBUFS, "too many of its threads record at once"},
    {STOP_SECOND_LIBRARY, EBUSY,
     "it works through two OpenCL libraries that cannot be recorded together, and the later is not "
     "seen"},
    {STOP_CONFINED, EPERM,
     "its seccomp filter might kill it for recording; install the filter after the first "
     "OpenCL call, or before `oclap run` and with children, System V shared memory and, for "
     "--stacks, the calls for sampling allowed"},
    {STOP_OWN_ENVIRONMENT, ENOENT,
     "it was started with an environment of its own; pass it LD_PRELOAD, OPENCL_LAYERS and the "
     "variables that start with OCLAP_"},
    {STOP_STATIC_LOADER, ENOENT,
     "its OpenCL loader is linked in statically, and has no layers; link libOpenCL.so, or a "
     "loader that has them"},
    {STOP_CONSTRUCTORS, ENOENT,
     "a library's constructors ran before its calls could be seen; try --attach preload"},
    {STOP_NAMESPACE, ENOENT,
     "it has an OpenCL library without layers in a linker namespace of its own; open that with "
     "dlopen, or use a loader that has layers"},
    {E2BIG, E2BIG, "it used more than 4 million different names, regions and stacks"},
    {ESTALE, ESTALE, "its file was replaced"},
};

static struct reason reason_for(uint32_t stop)
{
    for (size_t i = 0; i < sizeof reasons / sizeof *reasons; i++)
        if (reasons[i].stop == stop)
            return reasons[i];
    return (struct reason){stop, (int)stop, strerror((int)stop)};
}

const char *stop_text(uint32_t stop)
{
    return reason_for(stop).text;
}

int stop_errno(uint32_t stop)
{
    return reason_for(stop).error;
}

static uint64_t address_of(uint64_t run)
{
    return hash_bytes(&run, sizeof run, 0) >> 24;
}

void stop_notice_send(const struct stop_notice *notice)
{
    if (notice->run)
        os_mailbox_send(address_of(notice->run), notice, sizeof *notice);
}

/* The name ends as that of any process's file does. */
void stop_notice_leave(const struct stop_notice *notice, const char *folder)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/confined-%" PRIu64 "-%s-%" PRIu32 "-0%s", folder,
                          notice->run, notice->program, notice->pid, FORMAT_SUFFIX);
    int file = length < PATH_MAX ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
    if (file >= 0)
        close(file);
}

static bool read_name(const char *name, struct stop_notice *notice)
{
    const char *last = strrchr(name, '-');
    const char *pid = last ? memrchr(name, '-', (size_t)(last - name)) : NULL;
    if (!pid || strcmp(last, "-0" FORMAT_SUFFIX) != 0)
        return false;
    notice->pid = (uint32_t)strtoul(pid + 1, NULL, 10);
    snprintf(notice->program, sizeof notice->program, "%.*s", (int)(pid - name), name);
    return true;
}

bool stop_notice_pick_up(const char *folder, uint64_t run, struct stop_notice *notice)
{
    char start[32];
    size_t length = (size_t)snprintf(start, sizeof start, "confined-%" PRIu64 "-", run);
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    *notice = (struct stop_notice){.run = run, .stop = STOP_CONFINED};
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(listing));)
        found = strncmp(entry->d_name, start, length) == 0 &&
                read_name(entry->d_name + length, notice) &&
                unlinkat(dirfd(listing), entry->d_name, 0) == 0;
    closedir(listing);
    return found;
}

int stop_notices_open(uint64_t run)
{
    return os_mailbox_open(address_of(run));
}

bool stop_notice_take(int mailbox, uint64_t run, struct stop_notice *notice)
{
    while (os_mailbox_take(mailbox, notice, sizeof *notice))
        if (notice->run == run) {
            notice->program[sizeof notice->program - 1] = '\0';
            return true;
        }
    return false;
}
