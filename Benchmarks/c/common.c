#include "common.h"

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

void *allocate(size_t size) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (memory == MAP_FAILED)
        err(1, "cannot allocate %zu bytes", size);
    return memory;
}

int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

void write_all(int fd, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const uint8_t *)data + done, size - done);
        if (count < 0)
            err(1, "write");
        done += count;
    }
}

void announce(const char *event, const char *fields, ...) {
    va_list values;
    va_start(values, fields);
    printf("{\"event\":\"%s\"", event);
    if (fields)
        vprintf(fields, values);
    puts("}");
    fflush(stdout);
    va_end(values);
}

static int ascending(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

void announce_durations(const char *event, int64_t *ns, size_t count) {
    if (count == 0)
        errx(1, "nothing was timed for \"%s\"", event);
    qsort(ns, count, sizeof *ns, ascending);
    announce(event, ",\"median\":%.9f,\"p99\":%.9f", ns[count / 2] / 1e9,
             ns[count * 99 / 100] / 1e9);
}

void await_start(void) {
    announce("prepared", NULL);
    if (getchar() != '\n')
        errx(1, "expected an empty line on stdin");
}

void await_end(void) {
    announce("finished", NULL);
    while (getchar() != EOF) {
    }
}

const char *file_in(const char *directory, size_t index) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%zu", directory, index);
    return path;
}

struct messages blank_messages(size_t count) {
    return (struct messages){allocate(count * MESSAGE_SIZE), count};
}

struct messages load_messages(const char *directory, size_t count) {
    struct messages messages = blank_messages(count);
    FILE *file = fopen(file_in(directory, 0), "r");
    if (!file || fread(messages.at, MESSAGE_SIZE, count, file) != count)
        err(1, "cannot read %zu messages from %s", count, directory);
    fclose(file);
    return messages;
}

void save_messages(struct messages messages, const char *directory) {
    int file = creat(file_in(directory, 0), 0600);
    if (file < 0)
        err(1, "cannot save the messages in %s", directory);
    write_all(file, messages.at, messages.count * MESSAGE_SIZE);
    close(file);
}
