/* Creates the process's file, adds to it, and notices when somebody else has been at it. */
#include "base/folder.h"
#include "base/hash.h"
#include "base/os/descriptor.h"
#include "base/os/process.h"
#include "profiler/writer/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t family_from(const struct os_process *process)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    return hash_bytes(host, strlen(host), process->born << 24 ^ (uint64_t)process->pid) | 1;
}

/* The family of a file that this process is still recording, or 0. */
static uint64_t family_in_folder(const char *folder, int pid)
{
    char path[PATH_MAX];
    uint64_t family = 0;
    int file;
    for (unsigned attempt = 0; !family && origin_name_file(path, folder, pid, attempt) &&
                               (file = open(path, O_RDONLY | O_NONBLOCK)) >= 0;
         attempt++) {
        struct file_header header;
        if (flock(file, LOCK_SH | LOCK_NB) && read(file, &header, sizeof header) == sizeof header)
            family = origin_read(file, &header).family;
        close(file);
    }
    return family;
}

/* A program that records itself is one run with those that it starts meanwhile. */
static uint64_t find_family(const struct pool_plan *plan)
{
    struct os_process process;
    if (!os_process((int)plan->notice.pid, &process))
        return plan->header.start_unix_ns | 1;
    uint64_t own = family_from(&process), found = 0;
    while (!found && os_process(process.parent, &process))
        found = family_in_folder(plan->folder, process.pid);
    return found ? found : own;
}

uint32_t file_write(const struct file *file, const void *bytes, size_t size, uint64_t position)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = pwrite(file->descriptor, (const char *)bytes + done, size - done,
                               (off_t)(position + done));
        if (wrote <= 0)
            return wrote ? (uint32_t)errno : EIO;
        done += (size_t)wrote;
    }
    return 0;
}

uint32_t file_create(struct file *file, const struct pool_plan *plan, char path[PATH_MAX])
{
    struct {
        struct file_header header;
        struct file_origin origin;
    } first = {plan->header, plan->origin};
    *file = (struct file){.descriptor = -1, .header = plan->header};
    if (access(plan->folder, F_OK) != 0)
        folder_make(plan->folder);
    int folder = os_open_folder(plan->folder);
    if (folder < 0)
        return (uint32_t)errno;
    space_start(&file->space, folder, plan->max_bytes);
    if (!first.origin.family)
        first.origin.family = find_family(plan);
    for (unsigned attempt = 0; file->descriptor < 0; attempt++) {
        if (!origin_name_file(path, plan->folder, (int)plan->notice.pid, attempt))
            return ENAMETOOLONG;
        file->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL, 0666);
        if (file->descriptor < 0 && errno != EEXIST)
            return (uint32_t)errno;
    }
    flock(file->descriptor, LOCK_EX);
    fcntl(file->descriptor, F_SETFL, O_NOATIME); /* else each check writes to the journal */
    /* If there is no room the empty file stays, and tells a reader that a process is missing. */
    uint32_t stop = file_write(file, &first, sizeof first, 0);
    return stop ? stop : file_grow(file, FILE_HEADER_BYTES);
}

uint32_t file_check(const struct file *file)
{
    struct file_header header;
    struct stat about;
    if (fstat(file->descriptor, &about))
        return (uint32_t)errno;
    if (!about.st_nlink)
        return STOP_FILE_DELETED;
    /* It can be longer where the last attempt to grow it failed halfway. */
    bool same = (uint64_t)about.st_size >= file->length &&
                pread(file->descriptor, &header, sizeof header, 0) == sizeof header &&
                memcmp(&header, &file->header, sizeof header) == 0;
    return same ? 0 : STOP_FILE_CHANGED;
}

uint32_t file_grow(struct file *file, uint32_t size)
{
    int error = posix_fallocate(file->descriptor, (off_t)file->length, size);
    if (!error)
        file->length += size;
    return (uint32_t)error;
}

uint32_t file_commit(struct file *file, uint32_t stop)
{
    struct file_header header = file->header;
    header.length = file->length;
    header.stop_error = stop;
    if (memcmp(&header, &file->header, sizeof header) == 0)
        return 0;
    /* Never the whole header: that would hide a cut that came since the file was checked. */
    size_t from = offsetof(struct file_header, length);
    uint32_t error = file_write(file, (char *)&header + from, sizeof header - from, from);
    if (!error)
        file->header = header;
    return error;
}

void file_seal(const struct file *file)
{
    file_write(file, &(uint32_t){0}, sizeof(uint32_t),
               sizeof(struct file_header) + offsetof(struct file_origin, pool_plus_1));
}
