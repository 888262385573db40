/* A member of a session, which joins everyone that it finds.
 *
 *     group-peer mesh PEERS MESSAGES     waits for the group, then sends to all and checks theirs
 *     group-peer probe COUNT FILE        sends the file, and meanwhile COUNT probes in each mode
 *     group-peer listen COUNT            takes the file, and times the probes
 */
#include "common.h"

#include <err.h>
#include <fcntl.h>
#include <nigh.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PROBE_GAP_US = 10000, DATAGRAM_PATIENCE_MS = 20000 };

/* Hosts that are namespaces of one machine share its clock. */
struct message {
    int64_t number, sent_ns;
    uint8_t padding[MESSAGE_SIZE - 2 * sizeof(int64_t)];
};

static nigh_session *session;
static size_t others = 1, expected;
static struct {
    nigh_peer_id id;
    int64_t heard;
} members[NIGH_LIMIT_SESSION_PEERS];
static size_t member_count, heard[2];
static int64_t *delays[2], file_began_ns;
static uint64_t file_bytes;
static atomic_int is_over, is_file_moving;
static sem_t meshed, delivered;

static void check(nigh_status status) {
    if (status != NIGH_OK)
        errx(1, "%s", nigh_last_error());
}

static int64_t *count_for(nigh_peer_id id) {
    for (size_t i = 0; i < member_count; i++)
        if (members[i].id == id)
            return &members[i].heard;
    return NULL;
}

static void on_state(nigh_peer_id id, const nigh_peer_state_event *change) {
    if (change->state == NIGH_PEER_STATE_CONNECTED) {
        members[member_count++].id = id;
        if (member_count == others)
            sem_post(&meshed);
    } else if (count_for(id)) {
        errx(1, "a member was lost: %s", change->message);
    }
}

static void on_message(nigh_peer_id id, const nigh_session_message_event *event) {
    struct message message;
    if (event->len != sizeof message || heard[event->mode] == others * expected)
        errx(1, "a message is cut, or is one too many");
    memcpy(&message, event->data, sizeof message);
    delays[event->mode][heard[event->mode]++] = now_ns() - message.sent_ns;
    if (event->mode != NIGH_SEND_RELIABLE)
        return;
    if (message.number != (*count_for(id))++)
        errx(1, "message %lld came out of turn", (long long)message.number);
    if (heard[NIGH_SEND_RELIABLE] == others * expected) {
        is_over = 1;
        sem_post(&delivered);
    }
}

static void on_event(const nigh_session_event *event, void *user) {
    (void)user;
    if (is_over)
        return;
    switch (event->type) {
    case NIGH_EVENT_SESSION_PEER_FOUND:
        nigh_session_invite(session, event->peer->id, NULL, 0, 0);
        break;
    case NIGH_EVENT_SESSION_INVITATION:
        nigh_session_accept(session, event->as.invitation.question);
        break;
    case NIGH_EVENT_SESSION_VERIFY:
        nigh_session_accept(session, event->as.verify.question);
        break;
    case NIGH_EVENT_SESSION_PEER_STATE:
        on_state(event->peer->id, &event->as.state);
        break;
    case NIGH_EVENT_SESSION_MESSAGE:
        on_message(event->peer->id, &event->as.message);
        break;
    case NIGH_EVENT_SESSION_OFFER:
        file_began_ns = now_ns();
        check(nigh_session_receive_into_fd(session, event->as.offer.payload,
                                           open("/dev/null", O_WRONLY)));
        break;
    case NIGH_EVENT_SESSION_PROGRESS:
        file_bytes = event->as.progress.done;
        is_file_moving = 1;
        break;
    case NIGH_EVENT_SESSION_SENT:
    case NIGH_EVENT_SESSION_RECEIVED:
        errx(1, "the file ended before the probes did: %s", event->as.result.message);
    }
}

static void send_message(int64_t number, nigh_send_mode mode) {
    struct message message = {.number = number, .sent_ns = now_ns()};
    check(nigh_session_send_to_all(session, &message, sizeof message, mode));
}

static void await_datagrams(void) {
    int is_open = 0;
    for (int waited = 0; !is_open; waited++, usleep(1000)) {
        if (waited == DATAGRAM_PATIENCE_MS)
            errx(1, "UDP never came into use");
        check(nigh_session_uses_datagrams(session, members[0].id, &is_open));
    }
}

static void probe(const char *file) {
    check(nigh_session_send_resource_to_all(session, file, NULL, NULL));
    while (!is_file_moving)
        usleep(1000);
    for (size_t i = 0; i < expected; i++, usleep(PROBE_GAP_US)) {
        send_message(i, NIGH_SEND_UNRELIABLE);
        send_message(i, NIGH_SEND_RELIABLE);
    }
    is_over = 1;
}

static void report_probes(void) {
    sem_wait(&delivered);
    announce("totals", ",\"datagrams\":%zu,\"file_rate\":%.0f", heard[NIGH_SEND_UNRELIABLE],
             file_bytes * 1e9 / (now_ns() - file_began_ns));
    announce_durations("unreliable", delays[NIGH_SEND_UNRELIABLE], heard[NIGH_SEND_UNRELIABLE]);
    announce_durations("reliable", delays[NIGH_SEND_RELIABLE], heard[NIGH_SEND_RELIABLE]);
}

int main(int argc, char **argv) {
    const char *role = argc > 2 ? argv[1] : "";
    int is_mesh = !strcmp(role, "mesh"), is_probe = !strcmp(role, "probe");
    if (argc != (is_mesh || is_probe ? 4 : 3))
        errx(2, "usage: group-peer mesh PEERS MESSAGES | probe COUNT FILE | listen COUNT");
    others = is_mesh ? strtoul(argv[2], NULL, 10) - 1 : 1;
    expected = strtoul(argv[is_mesh ? 3 : 2], NULL, 10);
    for (size_t mode = 0; mode < 2; mode++)
        delays[mode] = allocate(others * expected * sizeof(int64_t));
    sem_init(&meshed, 0, 0);
    sem_init(&delivered, 0, 0);

    await_start();
    char name[32];
    snprintf(name, sizeof name, "peer %d", getpid());
    nigh_context *context;
    nigh_options *options;
    check(nigh_context_new(&context));
    check(nigh_options_new(&options));
    check(nigh_options_set_mediums(options, NIGH_MEDIUM_LAN));
    check(nigh_session_new(context, "bench", name, options, &session));
    check(nigh_session_set_handler(session, on_event, NULL, NULL));
    check(nigh_start_dispatch_thread(context));
    check(nigh_session_start_advertising(session, NULL, 0));
    check(nigh_session_start_browsing(session));
    sem_wait(&meshed);
    announce("meshed", ",\"at\":%.6f", now_ns() / 1e9);

    if (!is_mesh)
        await_datagrams();
    await_start();
    if (is_mesh) {
        for (size_t i = 0; i < expected; i++)
            send_message(i, NIGH_SEND_RELIABLE);
        sem_wait(&delivered);
        announce("delivered", ",\"at\":%.6f", now_ns() / 1e9);
    } else if (is_probe) {
        probe(argv[3]);
    } else {
        report_probes();
    }
    await_end();
    nigh_context_free(context);
}
