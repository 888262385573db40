/* Takes one connection, prints its messages and saves its files.
 *
 *     cc receiver.c -o receiver $(pkg-config --cflags --libs nigh)
 *     ./receiver DIRECTORY
 */
#include <nigh.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNNING = -1 };

struct receiver {
    nigh_manager *manager;
    const char *directory;
    int exit_status;
};

static void fail(struct receiver *receiver, const char *reason) {
    fprintf(stderr, "receiver: %s\n", reason);
    receiver->exit_status = EXIT_FAILURE;
}

static int user_confirms(const char *code) {
    char answer[16];
    printf("code %s\n", code);
    fputs("Does the sender show the same code? [y/N] ", stderr);
    return fgets(answer, sizeof answer, stdin) && (answer[0] == 'y' || answer[0] == 'Y');
}

/* A peer's bytes could hold terminal escapes, so C0 and C1 controls are left out. */
static void print_message(const uint8_t *text, size_t len) {
    fputs("message: ", stdout);
    for (size_t i = 0; i < len; i++) {
        if (text[i] == 0xC2 && i + 1 < len && text[i + 1] < 0xA0)
            i++;
        else if (text[i] >= 0x20 && text[i] != 0x7F)
            putchar(text[i]);
    }
    putchar('\n');
}

/* An answer fails only if the attempt has ended meanwhile, and an event then says why. */
static void on_event(const nigh_event *event, void *user) {
    struct receiver *receiver = user;
    nigh_manager *manager = receiver->manager;

    switch (event->type) {
    case NIGH_EVENT_REQUEST:
        nigh_manager_accept(manager, event->as.request.question);
        break;
    case NIGH_EVENT_VERIFY:
        if (user_confirms(event->as.verify.code))
            nigh_manager_accept(manager, event->as.verify.question);
        else
            nigh_manager_reject(manager, event->as.verify.question);
        break;
    case NIGH_EVENT_MESSAGE:
        print_message(event->as.message.data, event->as.message.len);
        break;
    case NIGH_EVENT_OFFER:
        if (nigh_manager_receive_into_directory(manager, event->as.offer.payload,
                                                receiver->directory, NULL) != NIGH_OK)
            fail(receiver, nigh_last_error());
        break;
    case NIGH_EVENT_RECEIVED:
        if (event->as.result.status == NIGH_OK)
            printf("saved: %s\n", event->as.result.path);
        else
            fail(receiver, event->as.result.message);
        break;
    case NIGH_EVENT_MEDIUM_ERROR:
        fprintf(stderr, "receiver: %s\n", event->as.medium_error.message);
        break;
    case NIGH_EVENT_CONNECTION_FAILED:
        fail(receiver, event->as.ended.message);
        break;
    case NIGH_EVENT_DISCONNECTED:
        if (event->as.ended.reason != NIGH_REASON_LEFT)
            fail(receiver, event->as.ended.message);
        else if (receiver->exit_status == RUNNING)
            receiver->exit_status = EXIT_SUCCESS;
        break;
    }
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: receiver DIRECTORY\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);

    const char *name = "receiver";
    struct receiver receiver = {.directory = argv[1], .exit_status = RUNNING};
    nigh_context *context;
    if (nigh_context_new(&context) != NIGH_OK ||
        nigh_manager_new(context, "com.example.nigh", NIGH_STRATEGY_CLUSTER, NULL,
                         &receiver.manager) != NIGH_OK ||
        nigh_manager_set_handler(receiver.manager, on_event, &receiver, NULL) != NIGH_OK ||
        nigh_manager_start_advertising(receiver.manager, name, strlen(name)) != NIGH_OK)
        fail(&receiver, nigh_last_error());

    while (receiver.exit_status == RUNNING)
        if (nigh_dispatch(context, -1) != NIGH_OK)
            fail(&receiver, nigh_last_error());

    nigh_manager_free(receiver.manager);
    nigh_context_free(context);
    return receiver.exit_status;
}
