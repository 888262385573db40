/* The host program's own business: threads, files and descriptors. */
#ifndef HOST_H
#define HOST_H

#include "check.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KIB = 1024, MIB = 1024 * 1024 };

pthread_t start_thread(void *(*run)(void *), void *argument);
void join_thread(pthread_t thread);

/* Whether the thread with this kernel id is blocked. */
bool is_asleep(pid_t thread);
bool is_readable(int fd, int timeout_ms);

/* Calls `visit`, unless it is NULL, for each entry of the directory. Returns their number. */
size_t each_entry(const char *directory, void (*visit)(const char *name));
size_t count_threads(void);
size_t count_descriptors(void);

/* The number after `key` in a file such as /proc/self/status. */
uint64_t read_field(const char *path, const char *key, int base);

void write_file(const char *path, const char *content);
/* A sparse file, which takes no room on the disk. */
void write_zeros(const char *path, int64_t size);
/* The start of a file's content, valid until the next call. */
const char *read_file(const char *path);
/* Reads to the end of `fd`, closes it, and returns the number of bytes. */
int64_t drain(int fd);

/* A copy on the heap, and its end: overwritten, then freed, so that a later use shows. */
void *lend(const void *bytes, size_t len);
char *lend_text(const char *text);
void take_back(void *lent);

#endif
