/* Connects to the first receiver found, and sends it a message and a file.
 *
 *     cc sender.c -o sender $(pkg-config --cflags --libs nigh)
 *     ./sender TEXT FILE
 */
#include <nigh.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNNING = -1 };

struct sender {
    nigh_manager *manager;
    const char *text;
    const char *path;
    nigh_peer_id peer;
    int payloads_sent;
    int exit_status;
};

static void fail(struct sender *sender, const char *reason) {
    fprintf(stderr, "sender: %s\n", reason);
    sender->exit_status = EXIT_FAILURE;
}

static void check(struct sender *sender, nigh_status status) {
    if (status != NIGH_OK)
        fail(sender, nigh_last_error());
}

static int user_confirms(const char *code) {
    char answer[16];
    printf("code %s\n", code);
    fputs("Does the receiver show the same code? [y/N] ", stderr);
    return fgets(answer, sizeof answer, stdin) && (answer[0] == 'y' || answer[0] == 'Y');
}

static void on_event(const nigh_event *event, void *user) {
    struct sender *sender = user;
    nigh_manager *manager = sender->manager;

    switch (event->type) {
    case NIGH_EVENT_PEER_FOUND:
        if (sender->peer == 0) {
            const char *name = "sender";
            sender->peer = event->peer->id;
            check(sender, nigh_manager_request(manager, sender->peer, name, strlen(name), 0));
            nigh_manager_stop_discovery(manager);
        }
        break;
    case NIGH_EVENT_VERIFY:
        /* An answer fails only if the attempt has ended meanwhile, and an event then says why. */
        if (user_confirms(event->as.verify.code))
            nigh_manager_accept(manager, event->as.verify.question);
        else
            nigh_manager_reject(manager, event->as.verify.question);
        break;
    case NIGH_EVENT_CONNECTED:
        check(sender, nigh_manager_send_bytes(manager, &sender->peer, 1, sender->text,
                                              strlen(sender->text), NULL));
        check(sender,
              nigh_manager_send_file(manager, &sender->peer, 1, sender->path, NULL, NULL, NULL));
        break;
    case NIGH_EVENT_SENT:
        if (event->as.result.status != NIGH_OK)
            fail(sender, event->as.result.message);
        else if (++sender->payloads_sent == 2)
            nigh_manager_disconnect(manager, sender->peer);
        break;
    case NIGH_EVENT_MEDIUM_ERROR:
        fprintf(stderr, "sender: %s\n", event->as.medium_error.message);
        break;
    case NIGH_EVENT_CONNECTION_FAILED:
        fail(sender, event->as.ended.message);
        break;
    case NIGH_EVENT_DISCONNECTED:
        if (event->as.ended.reason != NIGH_REASON_CLOSED)
            fail(sender, event->as.ended.message);
        else if (sender->exit_status == RUNNING)
            sender->exit_status = EXIT_SUCCESS;
        break;
    }
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: sender TEXT FILE\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);

    struct sender sender = {.text = argv[1], .path = argv[2], .exit_status = RUNNING};
    nigh_context *context;
    if (nigh_context_new(&context) != NIGH_OK ||
        nigh_manager_new(context, "com.example.nigh", NIGH_STRATEGY_CLUSTER, NULL,
                         &sender.manager) != NIGH_OK ||
        nigh_manager_set_handler(sender.manager, on_event, &sender, NULL) != NIGH_OK ||
        nigh_manager_start_discovery(sender.manager) != NIGH_OK)
        fail(&sender, nigh_last_error());

    while (sender.exit_status == RUNNING)
        check(&sender, nigh_dispatch(context, -1));

    nigh_manager_free(sender.manager);
    nigh_context_free(context);
    return sender.exit_status;
}
