// Preloaded into a server. A file of each name in its folder gives the disk that fault.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int has(const char *fault) { return access(fault, F_OK) == 0; }

static int appends(int file) { return fcntl(file, F_GETFL) & O_APPEND; }

static int fail(int cause) {
    errno = cause;
    return -1;
}

ssize_t write(int file, const void *bytes, size_t length) {
    if (appends(file) && has("full")) {
        syscall(SYS_write, file, bytes, length / 2);
        return fail(ENOSPC);
    }
    return syscall(SYS_write, file, bytes, length);
}

int fdatasync(int file) {
    while (has("stalled")) usleep(10000);
    return has("failing") ? fail(EIO) : syscall(SYS_fdatasync, file);
}

// As on Windows, a handle that appends can never change a file's length.
int ftruncate64(int file, off64_t length) {
    if (appends(file)) return fail(EACCES);
    return has("uncuttable") ? fail(EIO) : syscall(SYS_ftruncate, file, length);
}
