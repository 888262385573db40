/* Slow hosts and full queues: bounded memory, no loss and no disconnection. */
#include "side.h"

enum {
    KEEP_ALIVE_TIMEOUT_MS = 1500,
    MESSAGE_SIZE = 64 * KIB,
    /* Far more than the queues and socket buffers at both ends hold together. */
    TOO_MUCH = 64 * MIB
};

static nigh_status send_numbered(struct side *side, int number) {
    static int message[MESSAGE_SIZE / sizeof(int)];
    message[0] = number;
    return nigh_manager_send_bytes(side->manager, &side->peer, 1, message, sizeof message, NULL);
}

/* Sends until the queue stays full, and returns how many messages that took. */
static int fill(struct side *side) {
    for (int count = 0; count < TOO_MUCH / MESSAGE_SIZE;) {
        nigh_status status = send_numbered(side, count);
        if (status == NIGH_OK) {
            count++;
            continue;
        }
        EQUAL(status, NIGH_ERR_FULL);
        int64_t deadline = now_ms() + 3 * GRACE_MS;
        while (!side_take(side, NIGH_EVENT_READY)) {
            if (now_ms() > deadline)
                return count;
            side_step(side);
        }
    }
    FAIL("a host that handles no event took %d bytes", TOO_MUCH);
}

static void expect_numbered(struct side *side, int count) {
    for (int number = 0; number < count; number++) {
        const nigh_message_event *message = &EXPECT(side, MESSAGE)->as.message;
        EQUAL(message->len, MESSAGE_SIZE);
        EQUAL(*(const int *)message->data, number);
    }
}

static struct pair impatient_pair(void) {
    struct pair pair = {SIDE(.dispatch = BY_THREAD, .keep_alive_timeout_ms = KEEP_ALIVE_TIMEOUT_MS),
                        SIDE(.dispatch = BY_HAND)};
    connect_sides(pair.alice, pair.bob);
    return pair;
}

static void expect_still_connected(struct pair pair) {
    send_text(pair.bob, "awake");
    expect_text(pair.alice, "awake");
    CHECK(!side_take(pair.alice, NIGH_EVENT_DISCONNECTED));
    EXPECT_NO(pair.bob, DISCONNECTED);
}

CASE(a_slow_host_pauses_reads_and_outlasts_the_keep_alive_timeout) {
    struct pair pair = impatient_pair();
    int count = fill(pair.alice);
    sleep_ms(KEEP_ALIVE_TIMEOUT_MS * 3 / 2);

    expect_numbered(pair.bob, count);
    EQUAL(EXPECT(pair.alice, READY)->peer->id, pair.alice->peer);
    for (int i = 0; i < count; i++)
        EQUAL(EXPECT(pair.alice, SENT)->as.result.status, NIGH_OK);
    expect_still_connected(pair);
    CHECK(!side_take(pair.alice, NIGH_EVENT_SENT) && !side_take(pair.bob, NIGH_EVENT_MESSAGE));
    pair_close(pair);
}

CASE(an_unanswered_offer_pauses_reads_and_outlasts_the_keep_alive_timeout) {
    struct pair pair = impatient_pair();
    write_zeros("large", TOO_MUCH);
    send_path(pair.alice, "large");
    side_linger(pair.bob, KEEP_ALIVE_TIMEOUT_MS * 3 / 2);
    CHECK(!side_take(pair.alice, NIGH_EVENT_SENT));

    EQUAL(drain(receive_into_pipe(pair.bob)), TOO_MUCH);
    EQUAL(EXPECT(pair.alice, SENT)->as.result.status, NIGH_OK);
    expect_still_connected(pair);
    pair_close(pair);
}

CASE(a_slow_host_gets_merged_progress) {
    struct pair pair = pair_open(BY_HAND);
    int writer;
    send_open_stream(pair.alice, &writer);
    int reader = receive_into_pipe(pair.bob);
    for (int i = 0; i < 5; i++) {
        sleep_ms(60);
        EQUAL(write(writer, "x", 1), 1);
    }
    close(writer);
    EQUAL(drain(reader), 6);

    EXPECT(pair.alice, SENT);
    CHECK(EXPECT(pair.alice, PROGRESS)->as.progress.done > 1);
    CHECK(!side_take(pair.alice, NIGH_EVENT_PROGRESS));
    pair_close(pair);
}

CASE(a_tight_loop_of_sends_loses_nothing) {
    enum { MESSAGES = 500 };
    struct pair pair = pair_open(BY_HAND);
    for (int number = 0; number < MESSAGES;) {
        nigh_status status = send_numbered(pair.alice, number);
        if (status == NIGH_ERR_FULL)
            EXPECT(pair.alice, READY);
        else
            EQUAL(status, NIGH_OK), number++;
    }
    expect_numbered(pair.bob, MESSAGES);
    pair_close(pair);
}

CASE(a_stalled_peer_stops_nobody_else) {
    struct pair pair = pair_open(BY_THREAD);
    struct side *alice = pair.alice, *stalled = SIDE();
    nigh_peer_id peers[2] = {alice->peer};
    connect_sides(alice, stalled);
    peers[1] = alice->peer;
    fill(alice);

    static char text[MESSAGE_SIZE + 1];
    memset(text, 't', MESSAGE_SIZE);
    OK(nigh_manager_send_bytes(alice->manager, peers, 2, text, MESSAGE_SIZE, NULL));
    expect_text(pair.bob, text);

    /* In place of NIGH_EVENT_READY. */
    side_close(stalled);
    EQUAL(EXPECT(alice, DISCONNECTED)->peer->id, peers[1]);
    pair_close(pair);
}

CASE(freeing_does_not_wait_for_a_stalled_peer) {
    struct side *alice = SIDE(), *stalled = SIDE();
    connect_sides(alice, stalled);
    fill(alice);
    int64_t start = now_ms();
    side_close(alice);
    /* The promise is 2 s. Waiting for the peer would take 30 s. */
    CHECK(now_ms() - start < 15000);
    side_close(stalled);
}
