#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "clinux.h"

int clinux_rename_no_replace(int directory, const char *from, const char *to) {
    return renameat2(directory, from, directory, to, RENAME_NOREPLACE);
}

void clinux_start_writeback(int fd, int64_t offset, int64_t count) {
    (void)sync_file_range(fd, offset, count, SYNC_FILE_RANGE_WRITE);
}

int clinux_is_pty_master(int fd) {
    unsigned number;
    return ioctl(fd, TIOCGPTN, &number) == 0;
}

const char *clinux_describe_errno(int code, char *buffer, size_t capacity) {
    return strerror_r(code, buffer, capacity);
}

char *clinux_error_text(void) {
    static _Thread_local char text[CLINUX_ERROR_TEXT_CAPACITY];
    return text;
}
