/* nigh, through its public API: nigh-peer gcm|cbc ROLE IPV4:PORT|hciN SOURCE INBOX COUNT */
#include "common.h"
#include "endpoint.h"

#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* A sender of many messages looks at its events this often, or their results would pile up. */
    SENDS_PER_DISPATCH = 1024,
    PROBE_INTERVAL_MS = 5,
    MOST_PROBES = 1 << 16,
};

struct job {
    struct endpoint endpoint;
    bool extensions;
    const char *address;
    const char *source;
    size_t count;

    /* What has come in. */
    size_t arrived;
    struct messages messages;
    int64_t *times;
    int64_t offered_at;
    bool are_probes_done;
    bool is_file_done;
};

static void await_arrivals(struct job *job, size_t count) {
    while (job->arrived < count)
        endpoint_step(&job->endpoint);
}

static void await_sends(struct job *job, size_t count) {
    while (job->endpoint.sent < count)
        endpoint_step(&job->endpoint);
}

/* Files and streams */

static void send_file(struct job *job, size_t index) {
    struct endpoint *endpoint = &job->endpoint;
    const char *path = file_in(job->source, index);
    while (!endpoint_took(endpoint, nigh_manager_send_file(endpoint->manager, &endpoint->peer, 1,
                                                           path, NULL, NULL, NULL))) {
    }
}

static void send_files(struct job *job) {
    await_start();
    for (size_t i = 0; i < job->count; i++)
        send_file(job, i);
    await_sends(job, job->count);
}

static void send_stream(struct job *job) {
    await_start();
    char *command[] = {"cat", (char *)file_in(job->source, 0), NULL};
    int ends[2];
    pid_t cat;
    posix_spawn_file_actions_t actions;
    if (pipe2(ends, O_CLOEXEC) || posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) ||
        posix_spawnp(&cat, command[0], &actions, NULL, command, environ))
        errx(1, "cannot start cat");
    posix_spawn_file_actions_destroy(&actions);
    check(nigh_manager_send_stream(job->endpoint.manager, &job->endpoint.peer, 1, ends[0], NULL));
    close(ends[0]);
    close(ends[1]);
    await_sends(job, 1);
    waitpid(cat, NULL, 0);
}

static void time_files(const nigh_event *event, void *user) {
    struct job *job = user;
    if (event->type == NIGH_EVENT_OFFER && !job->times[0])
        job->times[0] = now_ns();
    if (event->type == NIGH_EVENT_RECEIVED && job->arrived < job->count)
        job->times[++job->arrived] = now_ns();
}

static void receive_files(struct job *job) {
    size_t count = job->count, tenth = count / 10;
    int64_t *times = job->times = allocate((count + 1) * sizeof *times);
    announce("prepared", NULL);
    await_arrivals(job, count);
    announce("received", ",\"first_tenth\":%.9f,\"last_tenth\":%.9f",
             (times[tenth] - times[0]) / 1e9, (times[count] - times[count - tenth]) / 1e9);
}

/* Messages */

static void keep_message(const nigh_event *event, void *user) {
    struct job *job = user;
    if (event->type != NIGH_EVENT_MESSAGE)
        return;
    if (event->as.message.len != MESSAGE_SIZE || job->arrived == job->messages.count)
        errx(1, "a message came that was not sent");
    memcpy(job->messages.at[job->arrived++], event->as.message.data, MESSAGE_SIZE);
}

static void send_messages(struct job *job) {
    struct messages messages = load_messages(job->source, job->count);
    await_start();
    for (size_t i = 0; i < job->count; i++) {
        endpoint_send_message(&job->endpoint, messages.at[i]);
        if ((i + 1) % SENDS_PER_DISPATCH == 0)
            check(nigh_dispatch(job->endpoint.context, 0));
    }
    await_sends(job, job->count);
}

static void receive_messages(struct job *job) {
    job->messages = blank_messages(job->count);
    announce("prepared", NULL);
    await_arrivals(job, job->count);
    announce("received", NULL);
    await_end();
    save_messages(job->messages, job->endpoint.inbox);
}

static void ping(struct job *job) {
    struct messages messages = load_messages(job->source, job->count);
    job->messages = blank_messages(job->count);
    int64_t *trips = allocate(job->count * sizeof *trips);
    await_start();
    for (size_t i = 0; i < job->count; i++) {
        int64_t start = now_ns();
        endpoint_send_message(&job->endpoint, messages.at[i]);
        await_arrivals(job, i + 1);
        trips[i] = now_ns() - start;
    }
    announce_durations("trips", trips, job->count);
    await_end();
    save_messages(job->messages, job->endpoint.inbox);
}

static void return_message(const nigh_event *event, void *user) {
    struct job *job = user;
    if (event->type == NIGH_EVENT_MESSAGE)
        check(nigh_manager_send_bytes(job->endpoint.manager, &event->peer->id, 1,
                                      event->as.message.data, event->as.message.len, NULL));
}

static void echo(struct job *job) {
    announce("prepared", NULL);
    await_sends(job, job->count);
}

/* Messages beside a file. Each holds the time of its sending: both ends share one clock. */

static void note_file_sent(const nigh_event *event, void *user) {
    struct job *job = user;
    job->is_file_done |=
        event->type == NIGH_EVENT_SENT && event->as.result.kind == NIGH_PAYLOAD_FILE;
}

/* The pace does not depend on arrivals, so a stall counts for all of its length. */
static void send_probe(struct job *job) {
    int64_t probe[MESSAGE_SIZE / sizeof(int64_t)] = {now_ns()};
    endpoint_send_message(&job->endpoint, probe);
    usleep(PROBE_INTERVAL_MS * 1000);
    check(nigh_dispatch(job->endpoint.context, 0));
}

static void send_probes(struct job *job) {
    await_start();
    for (size_t i = 0; i < job->count; i++)
        send_probe(job);
    send_file(job, 0);
    while (!job->is_file_done)
        send_probe(job);
    /* A last probe marks the end, since some may arrive after the file. */
    endpoint_send_message(&job->endpoint, (uint8_t[MESSAGE_SIZE]){0});
}

static void time_probe(const nigh_event *event, void *user) {
    struct job *job = user;
    if (event->type == NIGH_EVENT_OFFER)
        job->offered_at = now_ns();
    if (event->type == NIGH_EVENT_RECEIVED) {
        announce("received", ",\"seconds\":%.9f", (now_ns() - job->offered_at) / 1e9);
        job->is_file_done = true;
    }
    if (event->type != NIGH_EVENT_MESSAGE)
        return;
    if (event->as.message.len != MESSAGE_SIZE || job->arrived == MOST_PROBES)
        errx(1, "too many probes came, or a damaged one");
    int64_t sent_at;
    memcpy(&sent_at, event->as.message.data, sizeof sent_at);
    if (sent_at)
        job->times[job->arrived++] = now_ns() - sent_at;
    else
        job->are_probes_done = true;
}

static void receive_probes(struct job *job) {
    job->times = allocate(MOST_PROBES * sizeof *job->times);
    announce("prepared", NULL);
    while (!job->is_file_done || !job->are_probes_done)
        endpoint_step(&job->endpoint);
    announce_durations("idle", job->times, job->count);
    announce_durations("busy", job->times + job->count, job->arrived - job->count);
}

/* Meeting */

static void advertise(struct job *job, nigh_context *context) {
    const char *colon = strchr(job->address, ':');
    endpoint_open(&job->endpoint, context, job->extensions, colon ? atoi(colon + 1) : 0);
    check(nigh_manager_start_advertising(job->endpoint.manager, NULL, 0));
    /* A caller that knows the address need not wait a second for the name to be claimed. */
    announce("listening", NULL);
    endpoint_await_peer(&job->endpoint);
}

static void dial(struct job *job, nigh_context *context) {
    endpoint_open(&job->endpoint, context, job->extensions, 0);
    if (job->endpoint.adapter)
        check(nigh_manager_start_discovery(job->endpoint.manager));
    else
        check(nigh_manager_request_address(job->endpoint.manager, job->address, NULL, 0, 0, NULL));
    endpoint_await_peer(&job->endpoint);
}

static void discover(struct job *job, nigh_context *context) {
    endpoint_open(&job->endpoint, context, job->extensions, 0);
    await_start();
    check(nigh_manager_start_discovery(job->endpoint.manager));
    endpoint_await_peer(&job->endpoint);
}

/* Connects one peer and, at a line on stdin, the others. Each has a message echoed. */
static void crowd(struct job *job, nigh_context *context) {
    struct job *members = allocate(job->count * sizeof *members);
    for (size_t i = 0; i < job->count; i++) {
        if (i == 1)
            await_start();
        struct job *member = &members[i];
        *member = *job;
        member->endpoint.user = member;
        member->messages = blank_messages(1);
        dial(member, context);
        endpoint_send_message(&member->endpoint, (uint8_t[MESSAGE_SIZE]){0});
        await_arrivals(member, 1);
    }
    announce("gathered", NULL);
}

static const struct role {
    const char *name;
    void (*meet)(struct job *, nigh_context *);
    nigh_event_fn handle;
    void (*work)(struct job *);
} ROLES[] = {
    {"send-files", dial, NULL, send_files},
    {"send-stream", dial, NULL, send_stream},
    {"receive-files", advertise, time_files, receive_files},
    {"send-messages", dial, NULL, send_messages},
    {"receive-messages", advertise, keep_message, receive_messages},
    {"ping", dial, keep_message, ping},
    {"echo", advertise, return_message, echo},
    {"send-probes", dial, note_file_sent, send_probes},
    {"receive-probes", advertise, time_probe, receive_probes},
    {"discover", discover, NULL, NULL},
    {"crowd", crowd, keep_message, NULL},
};

int main(int argc, char **argv) {
    for (size_t i = 0; argc == 7 && i < sizeof ROLES / sizeof *ROLES; i++) {
        const struct role *role = &ROLES[i];
        if (strcmp(argv[2], role->name) != 0)
            continue;
        /* A profile can then tell the two ends apart. */
        prctl(PR_SET_NAME, role->name);
        struct job job = {
            .endpoint = {.inbox = argv[5], .handle = role->handle, .user = &job},
            .extensions = strcmp(argv[1], "gcm") == 0,
            .address = argv[3],
            .source = argv[4],
            .count = strtoul(argv[6], NULL, 10),
        };
        if (strncmp(job.address, "hci", 3) == 0)
            job.endpoint.adapter = job.address;
        nigh_context *context;
        check(nigh_context_new(&context));
        role->meet(&job, context);
        if (role->work)
            role->work(&job);
        await_end();
        nigh_context_free(context);
        nigh_manager_free(job.endpoint.manager);
        return 0;
    }
    errx(2, "usage: nigh-peer gcm|cbc ROLE IPV4:PORT|hciN SOURCE INBOX COUNT");
}
