/* The plain TCP and TLS contenders: socket-peer tcp|tls ROLE IPV4:PORT SOURCE INBOX COUNT */
#include "common.h"
#include "wire.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_SIZE = 256 << 10 };

struct job {
    struct wire wire;
    const char *source;
    const char *inbox;
    size_t count;
};

/* It reads and writes, as any sender that encrypts must: sendfile() would be no yardstick. */
static void send_file(struct job job) {
    uint8_t *chunk = allocate(CHUNK_SIZE);
    wire_gather_records(job.wire);
    await_start();
    struct stat status;
    int file = open(file_in(job.source, 0), O_RDONLY);
    if (file < 0 || fstat(file, &status))
        err(1, "cannot open the file in %s", job.source);
    uint64_t left = status.st_size;
    wire_write(job.wire, &left, sizeof left);
    for (ssize_t count; left > 0; left -= count) {
        if ((count = read(file, chunk, MIN(left, CHUNK_SIZE))) <= 0)
            err(1, "cannot read the file in %s", job.source);
        wire_write(job.wire, chunk, count);
    }
    close(file);
}

/* Like nigh, it syncs the file, then names it, then syncs the directory. */
static void receive_file(struct job job) {
    uint8_t *chunk = allocate(CHUNK_SIZE);
    announce("prepared", NULL);
    uint64_t left;
    wire_read(job.wire, &left, sizeof left);
    int directory = open(job.inbox, O_RDONLY | O_DIRECTORY);
    int file = openat(directory, "part", O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (file < 0)
        err(1, "cannot create a file in %s", job.inbox);
    for (size_t count; left > 0; left -= count) {
        count = MIN(left, CHUNK_SIZE);
        wire_read(job.wire, chunk, count);
        write_all(file, chunk, count);
    }
    if (fsync(file) || close(file) || renameat(directory, "part", directory, "0") ||
        fsync(directory) || close(directory))
        err(1, "cannot save the file in %s", job.inbox);
    announce("received", NULL);
}

static void send_messages(struct job job) {
    struct messages messages = load_messages(job.source, job.count);
    await_start();
    for (size_t i = 0; i < job.count; i++)
        wire_write(job.wire, messages.at[i], MESSAGE_SIZE);
}

static void receive_messages(struct job job) {
    struct messages messages = blank_messages(job.count);
    announce("prepared", NULL);
    wire_read(job.wire, messages.at, job.count * MESSAGE_SIZE);
    announce("received", NULL);
    await_end();
    save_messages(messages, job.inbox);
}

static void ping(struct job job) {
    struct messages messages = load_messages(job.source, job.count);
    struct messages echoes = blank_messages(job.count);
    int64_t *trips = allocate(job.count * sizeof *trips);
    await_start();
    for (size_t i = 0; i < job.count; i++) {
        int64_t start = now_ns();
        wire_write(job.wire, messages.at[i], MESSAGE_SIZE);
        wire_read(job.wire, echoes.at[i], MESSAGE_SIZE);
        trips[i] = now_ns() - start;
    }
    announce_durations("trips", trips, job.count);
    await_end();
    save_messages(echoes, job.inbox);
}

static void echo(struct job job) {
    announce("prepared", NULL);
    for (size_t i = 0; i < job.count; i++) {
        uint8_t message[MESSAGE_SIZE];
        wire_read(job.wire, message, sizeof message);
        wire_write(job.wire, message, sizeof message);
    }
}

static const struct role {
    const char *name;
    struct wire (*meet)(const char *address, bool use_tls);
    void (*work)(struct job);
} ROLES[] = {
    {"send-files", wire_connect, send_file},
    {"receive-files", wire_accept, receive_file},
    {"send-messages", wire_connect, send_messages},
    {"receive-messages", wire_accept, receive_messages},
    {"ping", wire_connect, ping},
    {"echo", wire_accept, echo},
};

int main(int argc, char **argv) {
    for (size_t i = 0; argc == 7 && i < sizeof ROLES / sizeof *ROLES; i++) {
        if (strcmp(argv[2], ROLES[i].name) != 0)
            continue;
        struct wire wire = ROLES[i].meet(argv[3], strcmp(argv[1], "tls") == 0);
        ROLES[i].work((struct job){wire, argv[4], argv[5], strtoul(argv[6], NULL, 10)});
        await_end();
        return 0;
    }
    errx(2, "usage: socket-peer tcp|tls ROLE IPV4:PORT SOURCE INBOX COUNT");
}
