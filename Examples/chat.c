/* Chats with everyone in a room, `nigh chat` included.
 *
 *     cc chat.c -o chat $(pkg-config --cflags --libs nigh)
 *     ./chat ROOM NAME
 *
 * It accepts every code, so anyone nearby can join. A real program has people compare them.
 */
#define _POSIX_C_SOURCE 200809L
#include <nigh.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sem_t has_left;

/* A peer's bytes could hold terminal escapes, so C0 and C1 controls are left out. */
static void print_message(const char *name, const uint8_t *text, size_t len) {
    printf("<%s> ", name);
    for (size_t i = 0; i < len; i++) {
        if (text[i] == 0xC2 && i + 1 < len && text[i + 1] < 0xA0)
            i++;
        else if (text[i] >= 0x20 && text[i] != 0x7F)
            putchar(text[i]);
    }
    putchar('\n');
}

/* These calls fail only if the peer has gone meanwhile, and an event then says so. */
static void on_event(const nigh_session_event *event, void *session) {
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
    case NIGH_EVENT_SESSION_OFFER:
        nigh_session_cancel(session, event->as.offer.payload, 0);
        break;
    case NIGH_EVENT_SESSION_PEER_STATE:
        if (event->as.state.state == NIGH_PEER_STATE_CONNECTED)
            printf("* %s joined\n", event->peer->display_name);
        else if (event->as.state.state == NIGH_PEER_STATE_NOT_CONNECTED)
            printf("* %s is out: %s\n", event->peer->display_name, event->as.state.message);
        break;
    case NIGH_EVENT_SESSION_MESSAGE:
        print_message(event->peer->display_name, event->as.message.data, event->as.message.len);
        break;
    case NIGH_EVENT_SESSION_LEFT:
        sem_post(&has_left);
        break;
    }
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: chat ROOM NAME\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    sem_init(&has_left, 0, 0);

    nigh_context *context;
    nigh_session *session;
    if (nigh_context_new(&context) != NIGH_OK ||
        nigh_session_new(context, argv[1], argv[2], NULL, &session) != NIGH_OK ||
        nigh_session_set_handler(session, on_event, session, NULL) != NIGH_OK ||
        nigh_session_start_advertising(session, NULL, 0) != NIGH_OK ||
        nigh_session_start_browsing(session) != NIGH_OK ||
        nigh_start_dispatch_thread(context) != NIGH_OK) {
        fprintf(stderr, "chat: %s\n", nigh_last_error());
        return EXIT_FAILURE;
    }

    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) >= 0) {
        size_t len = strcspn(line, "\r\n");
        if (nigh_session_send_to_all(session, line, len, NIGH_SEND_RELIABLE) != NIGH_OK)
            fprintf(stderr, "chat: not sent: %s\n", nigh_last_error());
    }
    free(line);

    if (nigh_session_leave(session) == NIGH_OK)
        sem_wait(&has_left);
    nigh_session_free(session);
    nigh_context_free(context);
    return EXIT_SUCCESS;
}
