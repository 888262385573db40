#include "host.h"

#include <dirent.h>
#include <malloc.h>
#include <poll.h>

pthread_t start_thread(void *(*run)(void *), void *argument) {
    pthread_t thread;
    EQUAL(pthread_create(&thread, NULL, run, argument), 0);
    return thread;
}

void join_thread(pthread_t thread) { EQUAL(pthread_join(thread, NULL), 0); }

bool is_asleep(pid_t thread) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/status", thread);
    return strstr(read_file(path), "State:\tS");
}

bool is_readable(int fd, int timeout_ms) {
    struct pollfd entry = {.fd = fd, .events = POLLIN};
    CHECK(poll(&entry, 1, timeout_ms) >= 0 && !(entry.revents & POLLNVAL));
    return entry.revents != 0;
}

size_t each_entry(const char *directory, void (*visit)(const char *name)) {
    DIR *listing = opendir(directory);
    CHECK(listing);
    size_t count = 0;
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        count++;
        if (visit)
            visit(entry->d_name);
    }
    closedir(listing);
    return count;
}

size_t count_threads(void) { return each_entry("/proc/self/task", NULL); }
size_t count_descriptors(void) { return each_entry("/proc/self/fd", NULL); }

uint64_t read_field(const char *path, const char *key, int base) {
    const char *field = strstr(read_file(path), key);
    CHECK(field);
    return strtoull(field + strlen(key), NULL, base);
}

void write_file(const char *path, const char *content) {
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(content, file) >= 0 && fclose(file) == 0);
}

void write_zeros(const char *path, int64_t size) {
    write_file(path, "");
    EQUAL(truncate(path, size), 0);
}

const char *read_file(const char *path) {
    static _Thread_local char content[4096];
    FILE *file = fopen(path, "re");
    if (!file)
        FAIL("cannot open %s", path);
    content[fread(content, 1, sizeof content - 1, file)] = '\0';
    fclose(file);
    return content;
}

int64_t drain(int fd) {
    char buffer[64 * KIB];
    for (int64_t total = 0;;) {
        CHECK(is_readable(fd, PATIENCE_MS));
        ssize_t count = read(fd, buffer, sizeof buffer);
        CHECK(count >= 0);
        total += count;
        if (count == 0) {
            close(fd);
            return total;
        }
    }
}

void *lend(const void *bytes, size_t len) {
    void *copy = malloc(len);
    CHECK(copy);
    return memcpy(copy, bytes, len);
}

char *lend_text(const char *text) { return lend(text, strlen(text) + 1); }

void take_back(void *lent) {
    explicit_bzero(lent, malloc_usable_size(lent));
    free(lent);
}
