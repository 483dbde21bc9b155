/* Maps a library's file, to be searched. */
#include "base/os/library.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool os_map(struct os_mapped *file, const char *path)
{
    struct stat about;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    file->size = fstat(descriptor, &about) == 0 ? (size_t)about.st_size : 0;
    file->bytes = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    return file->bytes != MAP_FAILED;
}

void os_unmap(struct os_mapped *file)
{
    munmap(file->bytes, file->size);
}

void *os_symbol(void *handle, const char *name, const char *version)
{
#ifdef __GLIBC__
    if (version)
        return dlvsym(handle, name, version);
#endif
    (void)version;
    return dlsym(handle, name);
}
