/* Quick Share: whole transfers and lifetimes, as C sees them. */
#include "host.h"

#define PUMP_UNTIL(condition) UNTIL(condition, OK(nigh_dispatch(context, 10)))
#define HAS(member)                                                                                \
    EQUAL(event->size, offsetof(nigh_share_event, as) + sizeof event->as.member)

struct device {
    nigh_share *share;
    nigh_peer_id found;
    nigh_transfer_id transfer;
    nigh_share_finished_event end;
    char address[32], code[8], text[32], path[512];
    size_t offered, items, failures;
    uint64_t total;
    int releases;
    bool frees_on_offer;
};

static nigh_context *context;
static struct device sender, receiver;

static void note_offer(struct device *device, const nigh_share_offer_event *offer) {
    if (device->frees_on_offer)
        nigh_share_free(device->share);
    SAME_TEXT(offer->code, device->code);
    uint64_t sum = 0;
    for (size_t i = 0; i < offer->item_count; i++) {
        const nigh_share_item *item = offer->items[i];
        CHECK(item->size == sizeof *item && item->index == i && item->folder && item->mime_type);
        CHECK(item->kind != NIGH_ITEM_FILE || *item->name);
        sum += item->length;
    }
    EQUAL(offer->total, sum);
    device->total = sum;
    device->offered = offer->item_count;
}

static void note_item(struct device *device, const nigh_share_item_event *result) {
    device->items++;
    device->failures += result->status != NIGH_OK;
    EQUAL(result->status == NIGH_OK, *result->message == '\0');
    if (result->path)
        snprintf(device->path, sizeof device->path, "%s", result->path);
    if (result->text) {
        EQUAL(result->item->kind, NIGH_ITEM_URL);
        EQUAL(strlen(result->text), result->text_len);
        snprintf(device->text, sizeof device->text, "%s", result->text);
    }
}

static void on_event(const nigh_share_event *event, void *user) {
    struct device *device = user;
    if (event->transfer) {
        CHECK(!device->end.outcome);
        EQUAL(event->device->size, sizeof *event->device);
        EQUAL(event->incoming, device == &receiver);
        device->transfer = event->transfer;
    }
    switch (event->type) {
    case NIGH_EVENT_SHARE_ADVERTISING:
        CHECK(!event->device && !event->transfer);
        snprintf(device->address, sizeof device->address, "127.0.0.1:%u",
                 event->as.advertising.port);
        break;
    case NIGH_EVENT_SHARE_PEER_FOUND:
        SAME_TEXT(event->device->name, "Küche");
        CHECK(event->device->type == NIGH_DEVICE_TABLET && !event->device->qr_matched);
        EQUAL(event->device->mediums, NIGH_MEDIUM_LAN);
        device->found = event->device->id;
        break;
    case NIGH_EVENT_SHARE_VERIFY:
        HAS(verify);
        EQUAL(event->as.verify.needs_answer, device == &sender);
        snprintf(device->code, sizeof device->code, "%s", event->as.verify.code);
        break;
    case NIGH_EVENT_SHARE_OFFER:
        HAS(offer);
        note_offer(device, &event->as.offer);
        SAME_TEXT(event->device->name, "desk");
        break;
    case NIGH_EVENT_SHARE_ITEM:
        HAS(item);
        note_item(device, &event->as.item);
        break;
    case NIGH_EVENT_SHARE_FINISHED:
        HAS(finished);
        CHECK(*event->as.finished.message);
        EQUAL(event->as.finished.status == NIGH_OK,
              event->as.finished.outcome == NIGH_OUTCOME_DONE);
        device->end = event->as.finished;
        break;
    }
}

static void on_release(void *user) { ((struct device *)user)->releases++; }

static void begin(void) {
    write_file("note.txt", "hello");
    EQUAL(mkdir("inbox", 0700), 0);
    OK(nigh_context_new(&context));
    OK(nigh_share_new(context, "desk", NIGH_DEVICE_LAPTOP, NULL, &sender.share));
    OK(nigh_share_new(context, "Küche", NIGH_DEVICE_TABLET, NULL, &receiver.share));
    OK(nigh_share_set_handler(sender.share, on_event, &sender, on_release));
    OK(nigh_share_set_handler(receiver.share, on_event, &receiver, on_release));
    OK(nigh_share_start_receiving(receiver.share));
    PUMP_UNTIL(*receiver.address);
}

static void dial(const char *path, nigh_share_flags flags) {
    const nigh_share_source source = {.size = sizeof source, .path = path};
    sender.end.outcome = receiver.end.outcome = 0;
    *sender.code = receiver.offered = 0;
    OK(nigh_share_send_to_address(sender.share, receiver.address, &source, 1, flags, NULL));
    PUMP_UNTIL(*sender.code);
}

static void confirm(void) {
    OK(nigh_share_confirm(sender.share, sender.transfer));
    PUMP_UNTIL(receiver.offered);
}

static void expect_outcomes(nigh_share_outcome senders, nigh_share_outcome receivers) {
    PUMP_UNTIL(sender.end.outcome && receiver.end.outcome);
    EQUAL(sender.end.outcome, senders);
    EQUAL(receiver.end.outcome, receivers);
}

static void end(void) {
    nigh_share_free(sender.share);
    nigh_context_free(context);
    nigh_share_free(receiver.share);
    CHECK(sender.releases == 1 && receiver.releases == 1);
}

CASE(a_share_goes_to_a_found_device_from_a_newer_headers_array) {
    begin();
    OK(nigh_share_start_discovery(sender.share));
    PUMP_UNTIL(sender.found);
    struct {
        nigh_share_source known;
        uint64_t newer;
    } sources[] = {
        {{.size = sizeof *sources, .path = lend_text("note.txt"), .name = lend_text("b.txt")}, 0},
        {{.size = sizeof *sources, .text = lend_text("https://example.com/")}, 0}};
    nigh_transfer_id transfer;
    OK(nigh_share_send(sender.share, sender.found, &sources->known, 2, 0, &transfer));
    take_back((void *)sources[0].known.path);
    take_back((void *)sources[0].known.name);
    take_back((void *)sources[1].known.text);

    PUMP_UNTIL(*sender.code && *receiver.code);
    SAME_TEXT(sender.code, receiver.code);
    EQUAL(sender.transfer, transfer);
    confirm();
    CHECK(receiver.offered == 2 && receiver.total == 25 && each_entry("inbox", NULL) == 0);
    OK(nigh_share_accept(receiver.share, receiver.transfer, "inbox"));
    expect_outcomes(NIGH_OUTCOME_DONE, NIGH_OUTCOME_DONE);
    CHECK(sender.items == 2 && receiver.items == 2 && !sender.failures && !receiver.failures);
    CHECK(sender.end.confirmed && sender.end.done == 25 && sender.end.items_done == 2);
    SAME_TEXT(strrchr(receiver.path, '/'), "/b.txt");
    SAME_TEXT(read_file(receiver.path), "hello");
    SAME_TEXT(receiver.text, "https://example.com/");
    end();
}

CASE(an_offered_share_survives_wrong_answers_and_takes_a_path_that_is_not_utf8) {
    begin();
    write_file("caf\xe9", "latin");
    EQUAL(mkdir("\xff", 0700), 0);
    dial("caf\xe9", NIGH_SHARE_OFFER_FIRST);
    PUMP_UNTIL(receiver.offered);
    RETURNS(NIGH_ERR_INVALID_STATE, nigh_share_accept(sender.share, sender.transfer, "."));
    RETURNS(NIGH_ERR_INVALID_STATE, nigh_share_confirm(receiver.share, receiver.transfer));
    RETURNS(NIGH_ERR_INVALID_ARGUMENT, nigh_share_decline(receiver.share, receiver.transfer, 3));
    RETURNS(NIGH_ERR_IO, nigh_share_accept(receiver.share, receiver.transfer, "missing"));
    RETURNS(NIGH_ERR_IO, nigh_share_accept(receiver.share, receiver.transfer, "note.txt"));
    OK(nigh_share_accept(receiver.share, receiver.transfer, "\xff"));
    RETURNS(NIGH_ERR_INVALID_STATE, nigh_share_accept(receiver.share, receiver.transfer, "inbox"));
    OK(nigh_share_confirm(sender.share, sender.transfer));
    expect_outcomes(NIGH_OUTCOME_DONE, NIGH_OUTCOME_DONE);
    CHECK(strstr(receiver.path, "\xff/") && strstr(sender.path, "caf\xe9"));
    SAME_TEXT(read_file(receiver.path), "latin");
    RETURNS(NIGH_ERR_UNKNOWN_ID, nigh_share_cancel(sender.share, sender.transfer));
    end();
}

CASE(either_side_declines_a_share) {
    const nigh_share_outcome expected[][2] = {
        [NIGH_REFUSAL_DECLINED] = {NIGH_OUTCOME_REJECTED, NIGH_OUTCOME_DECLINED},
        [NIGH_REFUSAL_NO_SPACE] = {NIGH_OUTCOME_NO_SPACE, NIGH_OUTCOME_NO_SPACE},
        [NIGH_REFUSAL_UNSUPPORTED] = {NIGH_OUTCOME_UNSUPPORTED, NIGH_OUTCOME_UNSUPPORTED}};
    begin();
    for (nigh_refusal refusal = 0; refusal < COUNT(expected); refusal++) {
        dial("note.txt", 0);
        confirm();
        OK(nigh_share_decline(receiver.share, receiver.transfer, refusal));
        expect_outcomes(expected[refusal][0], expected[refusal][1]);
    }
    *receiver.code = 0;
    dial("note.txt", 0);
    PUMP_UNTIL(*receiver.code);
    OK(nigh_share_decline(sender.share, sender.transfer, NIGH_REFUSAL_DECLINED));
    expect_outcomes(NIGH_OUTCOME_DECLINED, NIGH_OUTCOME_REJECTED);
    CHECK(!receiver.offered && each_entry("inbox", NULL) == 0);
    end();
}

CASE(either_side_cancels_a_share) {
    begin();
    dial("note.txt", 0);
    confirm();
    OK(nigh_share_cancel(sender.share, sender.transfer));
    expect_outcomes(NIGH_OUTCOME_CANCELED, NIGH_OUTCOME_CANCELED_BY_PEER);
    EQUAL(sender.end.status, NIGH_ERR_CANCELED);

    /* The content waits for a confirmation that never comes, so it cannot win the race. */
    dial("note.txt", NIGH_SHARE_OFFER_FIRST);
    PUMP_UNTIL(receiver.offered);
    OK(nigh_share_accept(receiver.share, receiver.transfer, "inbox"));
    OK(nigh_share_cancel(receiver.share, receiver.transfer));
    expect_outcomes(NIGH_OUTCOME_CANCELED_BY_PEER, NIGH_OUTCOME_CANCELED);
    EQUAL(each_entry("inbox", NULL), 0);
    end();
}

CASE(a_share_without_a_handler_declines) {
    begin();
    OK(nigh_share_set_handler(receiver.share, NULL, NULL, NULL));
    EQUAL(receiver.releases, 1);
    dial("note.txt", 0);
    OK(nigh_share_confirm(sender.share, sender.transfer));
    PUMP_UNTIL(sender.end.outcome);
    EQUAL(sender.end.outcome, NIGH_OUTCOME_REJECTED);
    end();
}

CASE(a_share_can_be_freed_by_its_handler_which_keeps_its_event) {
    begin();
    receiver.frees_on_offer = true;
    dial("note.txt", 0);
    confirm();
    EQUAL(receiver.releases, 1);
    PUMP_UNTIL(sender.end.outcome);
    CHECK(sender.end.status != NIGH_OK && !sender.end.items_done && !receiver.end.outcome);
    end();
}
