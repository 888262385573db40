/* Sends a file or folder, and a text, by Quick Share to the device of that name.
 *
 *     cc share_send.c -o share_send $(pkg-config --cflags --libs nigh)
 *     ./share_send NAME PATH [TEXT]
 */
#include <nigh.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNNING = -1 };

static nigh_share *share;
static nigh_transfer_id transfer;
static int exit_status = RUNNING;

static void fail(const char *reason) {
    fprintf(stderr, "share_send: %s\n", reason);
    exit_status = EXIT_FAILURE;
}

static void start_transfer(nigh_peer_id device, const char *path, const char *text) {
    const nigh_share_source sources[] = {{.size = sizeof *sources, .path = path},
                                         {.size = sizeof *sources, .text = text}};
    /* A phone shows its PIN only together with the offer. */
    if (nigh_share_send(share, device, sources, text ? 2 : 1, NIGH_SHARE_OFFER_FIRST, &transfer))
        fail(nigh_last_error());
}

static void on_event(const nigh_share_event *event, void *user) {
    char **argv = user, answer[16];

    switch (event->type) {
    case NIGH_EVENT_SHARE_PEER_FOUND:
        if (!transfer && strcmp(event->device->name, argv[1]) == 0)
            start_transfer(event->device->id, argv[2], argv[3]);
        break;
    case NIGH_EVENT_SHARE_VERIFY:
        printf("PIN %s\n", event->as.verify.code);
        fputs("Does the receiver show the same PIN? [y/N]\n", stderr);
        /* An answer fails only if the transfer has ended meanwhile, and an event then says why. */
        if (fgets(answer, sizeof answer, stdin) && (answer[0] == 'y' || answer[0] == 'Y'))
            nigh_share_confirm(share, event->transfer);
        else
            nigh_share_decline(share, event->transfer, NIGH_REFUSAL_DECLINED);
        break;
    case NIGH_EVENT_SHARE_ITEM:
        if (event->as.item.status != NIGH_OK)
            fprintf(stderr, "share_send: %s\n", event->as.item.message);
        break;
    case NIGH_EVENT_SHARE_FINISHED:
        if (event->as.finished.status == NIGH_OK)
            exit_status = EXIT_SUCCESS;
        else
            fail(event->as.finished.message);
        break;
    }
}

int main(int argc, char **argv) {
    if (argc != 3 && argc != 4) {
        fputs("usage: share_send NAME PATH [TEXT]\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);

    nigh_context *context;
    if (nigh_context_new(&context) ||
        nigh_share_new(context, NULL, NIGH_DEVICE_LAPTOP, NULL, &share) ||
        nigh_share_set_handler(share, on_event, argv, NULL) || nigh_share_start_discovery(share))
        fail(nigh_last_error());
    while (exit_status == RUNNING)
        if (nigh_dispatch(context, -1))
            fail(nigh_last_error());

    nigh_share_free(share);
    nigh_context_free(context);
    return exit_status;
}
