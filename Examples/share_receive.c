/* Appears on a phone's Quick Share sheet, and saves one transfer.
 *
 *     cc share_receive.c -o share_receive $(pkg-config --cflags --libs nigh)
 *     ./share_receive DIR
 */
#include <nigh.h>
#include <stdio.h>
#include <stdlib.h>

enum { RUNNING = -1 };

static nigh_share *share;
static nigh_transfer_id accepted;
static int exit_status = RUNNING;

static void fail(const char *reason) {
    fprintf(stderr, "share_receive: %s\n", reason);
    exit_status = EXIT_FAILURE;
}

static int user_wants(const nigh_share_offer_event *offer, const char *sender) {
    char answer[16];
    for (size_t i = 0; i < offer->item_count; i++)
        printf("offered: %s, %llu bytes\n", offer->items[i]->name,
               (unsigned long long)offer->items[i]->length);
    fprintf(stderr, "Accept from %s, with PIN %s? [y/N]\n", sender, offer->code);
    return fgets(answer, sizeof answer, stdin) && (answer[0] == 'y' || answer[0] == 'Y');
}

/* A peer's text could hold escape sequences for the terminal, so this shows ASCII alone. */
static void print_text(const char *text, size_t len) {
    fputs("text: ", stdout);
    for (size_t i = 0; i < len; i++)
        putchar(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
    putchar('\n');
}

static void on_event(const nigh_share_event *event, void *directory) {
    nigh_status status;

    switch (event->type) {
    case NIGH_EVENT_SHARE_VERIFY:
        printf("PIN %s\n", event->as.verify.code);
        break;
    case NIGH_EVENT_SHARE_OFFER:
        if (accepted || !user_wants(&event->as.offer, event->device->name))
            nigh_share_decline(share, event->transfer, NIGH_REFUSAL_DECLINED);
        else if ((status = nigh_share_accept(share, event->transfer, directory)) == NIGH_OK)
            accepted = event->transfer;
        else if (status != NIGH_ERR_UNKNOWN_ID) /* That is a sender that has given up. */
            fail(nigh_last_error());
        break;
    case NIGH_EVENT_SHARE_ITEM:
        if (event->as.item.text)
            print_text(event->as.item.text, event->as.item.text_len);
        else if (event->as.item.status == NIGH_OK)
            printf("saved: %s\n", event->as.item.path);
        break;
    case NIGH_EVENT_SHARE_FINISHED:
        if (event->transfer == accepted && event->as.finished.status == NIGH_OK)
            exit_status = EXIT_SUCCESS;
        else if (event->transfer == accepted)
            fail(event->as.finished.message);
        break;
    }
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: share_receive DIR\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);

    nigh_context *context;
    if (nigh_context_new(&context) ||
        nigh_share_new(context, NULL, NIGH_DEVICE_LAPTOP, NULL, &share) ||
        nigh_share_set_handler(share, on_event, argv[1], NULL) || nigh_share_start_receiving(share))
        fail(nigh_last_error());
    while (exit_status == RUNNING)
        if (nigh_dispatch(context, -1))
            fail(nigh_last_error());

    nigh_share_free(share);
    nigh_context_free(context);
    return exit_status;
}
