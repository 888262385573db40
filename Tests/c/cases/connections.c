/* The events from discovery to disconnection, and what they carry. */
#include "side.h"

static struct pair strangers(void) {
    return (struct pair){SIDE(.dispatch = BY_THREAD), SIDE(.dispatch = BY_THREAD)};
}

static void expect_failure(struct side *side, nigh_reason reason) {
    const nigh_event *event = EXPECT(side, CONNECTION_FAILED);
    EQUAL(event->peer->id, side->peer);
    EQUAL(event->as.ended.reason, reason);
    CHECK(!side_take(side, NIGH_EVENT_CONNECTED));
}

CASE(a_found_peer_is_connected_and_then_lost) {
    static const char info[] = "caf\xc3\xa9\0\x1b\xff";
    struct pair pair = strangers();
    struct side *alice = pair.alice, *bob = pair.bob;
    OK(nigh_manager_start_advertising(bob->manager, info, sizeof info - 1));
    OK(nigh_manager_start_discovery(alice->manager));
    const nigh_advertising_event *advertising = &EXPECT(bob, ADVERTISING)->as.advertising;
    CHECK(advertising->medium == NIGH_MEDIUM_LAN && advertising->port == bob->port);

    const nigh_peer *found = EXPECT(alice, PEER_FOUND)->peer;
    SAME_TEXT(found->endpoint, advertising->endpoint);
    SAME_TEXT(found->name, "caf\xc3\xa9\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd");
    CHECK(found->info_len == sizeof info - 1 && memcmp(found->info, info, found->info_len) == 0);
    CHECK(found->mediums == NIGH_MEDIUM_LAN && found->signal_strength == NIGH_SIGNAL_UNKNOWN);

    alice->peer = found->id;
    RETURNS(NIGH_ERR_INVALID_ARGUMENT, nigh_manager_request(alice->manager, found->id, NULL, 1, 0));
    RETURNS(NIGH_ERR_TOO_LARGE, nigh_manager_request(alice->manager, found->id, "", SIZE_MAX, 0));
    OK(nigh_manager_request(alice->manager, found->id, NULL, 0, 0));
    RETURNS(NIGH_ERR_INVALID_STATE, nigh_manager_request(alice->manager, found->id, NULL, 0, 0));
    const nigh_event *asked = EXPECT(bob, REQUEST);
    char host_name[256];
    EQUAL(gethostname(host_name, sizeof host_name), 0);
    SAME_TEXT(asked->peer->name, host_name);

    OK(nigh_manager_accept(bob->manager, asked->as.request.question));
    OK(nigh_manager_accept(bob->manager, expect_code(bob)));
    OK(nigh_manager_accept(alice->manager, expect_code(alice)));
    const nigh_event *connected = EXPECT(alice, CONNECTED);
    EQUAL(connected->peer->id, found->id);
    EQUAL(connected->as.connected.medium, NIGH_MEDIUM_LAN);
    nigh_medium medium = 0;
    RETURNS(NIGH_ERR_INVALID_ARGUMENT, nigh_manager_medium(alice->manager, found->id, NULL));
    OK(nigh_manager_medium(alice->manager, found->id, &medium));
    EQUAL(medium, NIGH_MEDIUM_LAN);
    EQUAL(connected->as.connected.cipher, NIGH_CIPHER_AES_256_GCM);

    OK(nigh_manager_stop_advertising(bob->manager));
    EQUAL(EXPECT(alice, PEER_LOST)->peer->id, found->id);
    send_text(alice, "still connected");
    expect_text(bob, "still connected");
    OK(nigh_manager_disconnect(alice->manager, found->id));
    EXPECT(alice, DISCONNECTED);
    RETURNS(NIGH_ERR_UNKNOWN_ID, nigh_manager_request(alice->manager, found->id, NULL, 0, 0));
    pair_close(pair);
}

CASE(both_sides_get_the_same_code) {
    struct pair pair = strangers();
    nigh_question_id question = request(pair.alice, pair.bob);
    EXPECT_NO(pair.bob, VERIFY);
    OK(nigh_manager_accept(pair.bob->manager, question));
    const nigh_verify_event *here = &EXPECT(pair.alice, VERIFY)->as.verify;
    const nigh_verify_event *there = &EXPECT(pair.bob, VERIFY)->as.verify;

    CHECK(strlen(here->code) == 4 && strspn(here->code, "0123456789") == 4);
    SAME_TEXT(there->code, here->code);
    EQUAL(strlen(here->token), 5);
    SAME_TEXT(there->token, here->token);
    CHECK(strlen(here->fingerprint) >= 32);
    SAME_TEXT(there->fingerprint, here->fingerprint);
    CHECK(here->raw_token_len == 32 && memcmp(here->raw_token, there->raw_token, 32) == 0);
    CHECK(here->incoming == 0 && there->incoming == 1);
    CHECK(!here->suspect && !there->suspect);
    pair_close(pair);
}

CASE(without_extensions_a_file_travels_in_googles_cipher) {
    struct pair pair = {SIDE(.dispatch = BY_THREAD, .is_plain = true), SIDE(.dispatch = BY_THREAD)};
    EQUAL(connect_sides(pair.alice, pair.bob), NIGH_CIPHER_AES_256_CBC_HMAC);
    write_zeros("large", 16 * MIB);
    send_path(pair.alice, "large");
    EQUAL(drain(receive_into_pipe(pair.bob)), 16 * MIB);

    /* Freeing must also cope with records that are being sealed on other threads. */
    send_path(pair.bob, "large");
    CHECK(is_readable(receive_into_pipe(pair.alice), PATIENCE_MS));
    side_close(pair.bob);
    side_close(pair.alice);
}

CASE(a_rejected_request_fails_on_both_sides) {
    struct pair pair = strangers();
    OK(nigh_manager_reject(pair.bob->manager, request(pair.alice, pair.bob)));
    expect_failure(pair.bob, NIGH_REASON_DECLINED);
    expect_failure(pair.alice, NIGH_REASON_REJECTED);
    pair_close(pair);
}

CASE(either_side_may_reject_the_code) {
    struct pair pair = strangers();
    struct side *sides[] = {pair.alice, pair.bob};
    for (int i = 0; i < 2; i++) {
        struct side *willing = sides[i], *unwilling = sides[1 - i];
        OK(nigh_manager_accept(pair.bob->manager, request(pair.alice, pair.bob)));
        OK(nigh_manager_accept(willing->manager, expect_code(willing)));
        OK(nigh_manager_reject(unwilling->manager, expect_code(unwilling)));
        expect_failure(unwilling, NIGH_REASON_DECLINED);
        expect_failure(willing, NIGH_REASON_REJECTED);
    }
    pair_close(pair);
}

CASE(a_late_answer_approves_nothing) {
    struct pair pair = strangers();
    nigh_manager *bob = pair.bob->manager;
    nigh_question_id asked = request(pair.alice, pair.bob);
    OK(nigh_manager_accept(bob, asked));
    nigh_question_id old_code = expect_code(pair.bob);
    RETURNS(NIGH_ERR_UNKNOWN_ID, nigh_manager_accept(bob, asked));
    RETURNS(NIGH_ERR_UNKNOWN_ID, nigh_manager_reject(bob, asked));
    expect_code(pair.alice);
    OK(nigh_manager_disconnect(pair.alice->manager, pair.alice->peer));
    expect_failure(pair.alice, NIGH_REASON_CLOSED);
    EXPECT(pair.bob, CONNECTION_FAILED);

    OK(nigh_manager_accept(bob, request(pair.alice, pair.bob)));
    OK(nigh_manager_accept(pair.alice->manager, expect_code(pair.alice)));
    expect_code(pair.bob);
    RETURNS(NIGH_ERR_UNKNOWN_ID, nigh_manager_accept(bob, old_code));
    EXPECT_NO(pair.bob, CONNECTED);
    pair_close(pair);
}

CASE(an_unanswered_request_times_out) {
    struct pair pair = strangers();
    OK(nigh_manager_start_advertising(pair.bob->manager, NULL, 0));
    OK(nigh_manager_request_address(pair.alice->manager, pair.bob->address, NULL, 0, 200,
                                    &pair.alice->peer));
    expect_failure(pair.alice, NIGH_REASON_TIMED_OUT);

    struct side *impatient = SIDE(.decision_timeout_ms = 1000);
    nigh_question_id question = request(pair.alice, impatient);
    expect_failure(impatient, NIGH_REASON_TIMED_OUT);
    RETURNS(NIGH_ERR_UNKNOWN_ID, nigh_manager_accept(impatient->manager, question));
    side_close(impatient);
    pair_close(pair);
}

CASE(a_closed_port_is_unreachable) {
    struct side *side = SIDE();
    side->peer = cause_event(side);
    const nigh_event *event = EXPECT(side, CONNECTION_FAILED);
    EQUAL(event->peer->id, side->peer);
    EQUAL(event->as.ended.reason, NIGH_REASON_UNREACHABLE);
    CHECK(strstr(event->as.ended.message, CLOSED_PORT));
    side_close(side);
}

CASE(a_taken_port_is_an_error_that_names_it) {
    struct side *side = SIDE();
    nigh_options *options;
    nigh_manager *rival;
    OK(nigh_options_new(&options));
    OK(nigh_options_set_port(options, side->port));
    OK(nigh_manager_new(side->context, SERVICE, NIGH_STRATEGY_CLUSTER, options, &rival));
    OK(nigh_manager_start_advertising(side->manager, NULL, 0));
    RETURNS(NIGH_ERR_ADDRESS_IN_USE, nigh_manager_start_advertising(rival, NULL, 0));
    CHECK(strstr(nigh_last_error(), strchr(side->address, ':') + 1));

    nigh_manager_free(side->manager);
    OK(nigh_manager_start_advertising(rival, NULL, 0));
    nigh_manager_free(rival);
    nigh_options_free(options);
    side_close(side);
}

CASE(point_to_point_allows_one_connection) {
    struct side *alice = SIDE(.strategy = NIGH_STRATEGY_POINT_TO_POINT);
    struct side *bob = SIDE(.strategy = NIGH_STRATEGY_POINT_TO_POINT);
    struct side *carol = SIDE(.strategy = NIGH_STRATEGY_POINT_TO_POINT);
    connect_sides(alice, bob);
    RETURNS(NIGH_ERR_STRATEGY,
            nigh_manager_request_address(alice->manager, CLOSED_PORT, NULL, 0, 0, NULL));
    OK(nigh_manager_request_address(carol->manager, bob->address, NULL, 0, 0, &carol->peer));
    expect_failure(carol, NIGH_REASON_REFUSED);
    side_close(carol);
    pair_close((struct pair){alice, bob});
}

CASE(disconnecting_sends_queued_messages_and_fails_streams_first) {
    struct pair pair = pair_open(BY_THREAD);
    int writer;
    nigh_payload_id stream = send_open_stream(pair.alice, &writer);
    int reader = receive_into_pipe(pair.bob);
    for (int i = 0; i < 50; i++)
        send_text(pair.alice, "queued");
    OK(nigh_manager_disconnect(pair.alice->manager, pair.alice->peer));

    const nigh_event *closed = EXPECT(pair.alice, DISCONNECTED);
    EQUAL(closed->as.ended.reason, NIGH_REASON_CLOSED);
    for (int i = 0; i < 51; i++) {
        const nigh_event *sent = EXPECT(pair.alice, SENT);
        EQUAL(sent->as.result.status == NIGH_OK, sent->as.result.payload != stream);
        CHECK(RECORD(sent)->position < RECORD(closed)->position);
    }
    const nigh_event *left = EXPECT(pair.bob, DISCONNECTED), *received = EXPECT(pair.bob, RECEIVED);
    EQUAL(left->as.ended.reason, NIGH_REASON_LEFT);
    CHECK(received->as.result.status != NIGH_OK);
    CHECK(RECORD(received)->position < RECORD(left)->position);
    for (int i = 0; i < 50; i++)
        CHECK(RECORD(EXPECT(pair.bob, MESSAGE))->position < RECORD(left)->position);
    CHECK(drain(reader) <= 1);
    close(writer);
    pair_close(pair);
}

CASE(disconnect_all_ends_connections_and_attempts) {
    struct pair pair = pair_open(BY_THREAD);
    struct side *carol = SIDE(.dispatch = BY_THREAD);
    request(pair.alice, carol);
    OK(nigh_manager_disconnect_all(pair.alice->manager));
    EQUAL(EXPECT(pair.alice, DISCONNECTED)->as.ended.reason, NIGH_REASON_CLOSED);
    expect_failure(pair.alice, NIGH_REASON_CLOSED);
    EQUAL(EXPECT(pair.bob, DISCONNECTED)->as.ended.reason, NIGH_REASON_LEFT);
    EXPECT(carol, CONNECTION_FAILED);

    size_t count;
    OK(nigh_manager_connected_peers(pair.alice->manager, NULL, 0, &count));
    EQUAL(count, 0);
    side_close(carol);
    pair_close(pair);
}
