/* What the benchmark's programs share.
 *
 * A peer prints one JSON object a line. It says when it is connected and prepared, starts at a line
 * on stdin, says when the work is done, and leaves at the end of stdin. So all of them can be timed
 * in the same way, from outside.
 */
#ifndef COMMON_H
#define COMMON_H

#include <stddef.h>
#include <stdint.h>

enum { MESSAGE_SIZE = 64 };

/* Messages in one block of memory, every page of which is in place before the timing starts. */
struct messages {
    uint8_t (*at)[MESSAGE_SIZE];
    size_t count;
};

void *allocate(size_t size);
int64_t now_ns(void);
void write_all(int fd, const void *data, size_t size);

/* Prints an event. `fields` is a format for what follows its name, such as ",\"a\":%d". */
void announce(const char *event, const char *fields, ...) __attribute__((format(printf, 2, 3)));
/* Prints the median and the 99th percentile of the durations, which it sorts. */
void announce_durations(const char *event, int64_t *ns, size_t count);
/* Announces "prepared", and waits for a line. */
void await_start(void);
/* Announces "finished", and waits for the end of stdin. */
void await_end(void);

/* A directory's files are named 0, 1, 2... The result lasts until the next call. */
const char *file_in(const char *directory, size_t index);

struct messages blank_messages(size_t count);
struct messages load_messages(const char *directory, size_t count);
void save_messages(struct messages messages, const char *directory);

#endif
