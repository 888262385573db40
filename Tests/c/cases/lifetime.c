/* Freeing, replacing handlers, and release hooks. */
#include "side.h"

typedef void ending_fn(struct side *side);

static void free_manager(struct side *side) { nigh_manager_free(side->manager); }
static void free_context(struct side *side) { nigh_context_free(side->context); }

static void free_manager_then_context(struct side *side) {
    free_manager(side);
    free_context(side);
}

static void free_context_then_manager(struct side *side) {
    free_context(side);
    free_manager(side);
}

static void clear_handler(struct side *side) {
    OK(nigh_manager_set_handler(side->manager, NULL, NULL, NULL));
}

/* Leaves several events waiting for alice, who has not dispatched yet. */
static struct pair pair_with_backlog(void) {
    struct pair pair = pair_open(BY_HAND);
    for (int i = 0; i < 5; i++) {
        send_text(pair.bob, "waiting");
        EXPECT(pair.bob, SENT);
    }
    CHECK(is_readable(nigh_fd(pair.alice->context), PATIENCE_MS));
    sleep_ms(GRACE_MS / 5);
    pair.alice->handled = 0;
    return pair;
}

static void start_dispatch_thread(struct side *side) {
    side->dispatch = BY_THREAD;
    OK(nigh_start_dispatch_thread(side->context));
}

static void *dispatch_once(void *side) {
    OK(side_dispatch(side, -1));
    return NULL;
}

static atomic_bool is_ending;

/* Uses its manager late, as a real handler would: that must not deadlock with the free. */
static void outlast_the_call(struct side *side, const nigh_event *event) {
    WAIT_UNTIL(is_ending);
    sleep_ms(GRACE_MS);
    (void)nigh_manager_send_bytes(side->manager, &event->peer->id, 1, "late", 4, NULL);
}

static void end_while_a_handler_runs(ending_fn *end) {
    for (enum dispatch dispatch = BY_HAND; dispatch <= BY_THREAD; dispatch++) {
        struct pair pair = pair_with_backlog();
        struct side *alice = pair.alice;
        is_ending = false;
        alice->hook = outlast_the_call;
        pthread_t dispatcher = pthread_self();
        if (dispatch == BY_THREAD)
            start_dispatch_thread(alice);
        else
            dispatcher = start_thread(dispatch_once, alice);
        WAIT_UNTIL(alice->running);

        is_ending = true;
        end(alice);
        EQUAL(alice->running, 0);
        CHECK(end == free_context || alice->released == 1);
        int handled = alice->handled;
        sleep_ms(GRACE_MS);
        EQUAL(alice->handled, handled);
        if (dispatch == BY_HAND)
            join_thread(dispatcher);
        pair_close(pair);
    }
}

CASE(freeing_a_manager_waits_for_its_handler) { end_while_a_handler_runs(free_manager); }
CASE(freeing_a_context_waits_for_a_handler) { end_while_a_handler_runs(free_context); }
CASE(replacing_a_handler_waits_for_it) { end_while_a_handler_runs(clear_handler); }

static ending_fn *ending;
static atomic_bool has_ended;

static void end_now(struct side *side, const nigh_event *event) {
    ending(side);
    EQUAL(side->released, 0);
    /* The event stays borrowed until the handler returns. */
    CHECK(memcmp(event->as.message.data, "waiting", event->as.message.len) == 0);
    CHECK(event->peer->id == side->peer);
    has_ended = true;
}

static void end_inside_a_handler(ending_fn *end) {
    ending = end;
    for (enum dispatch dispatch = BY_HAND; dispatch <= BY_THREAD; dispatch++) {
        struct pair pair = pair_with_backlog();
        struct side *alice = pair.alice;
        has_ended = false;
        alice->hook = end_now;
        if (dispatch == BY_THREAD)
            start_dispatch_thread(alice);
        else
            dispatch_once(alice);
        WAIT_UNTIL(has_ended && !alice->running);
        if (end != free_context)
            WAIT_UNTIL(alice->released);
        if (end != clear_handler)
            EQUAL(EXPECT(pair.bob, DISCONNECTED)->as.ended.reason, NIGH_REASON_LEFT);
        sleep_ms(GRACE_MS);
        EQUAL(alice->handled, 1);
        free_manager(alice);
        WAIT_UNTIL(alice->released);
        pair_close(pair);
    }
}

CASE(a_handler_may_free_its_manager) { end_inside_a_handler(free_manager); }
CASE(a_handler_may_free_its_context) { end_inside_a_handler(free_context); }
CASE(a_handler_may_free_manager_then_context) { end_inside_a_handler(free_manager_then_context); }
CASE(a_handler_may_free_context_then_manager) { end_inside_a_handler(free_context_then_manager); }
CASE(a_handler_may_replace_itself) { end_inside_a_handler(clear_handler); }

CASE(either_order_of_freeing_drops_events_and_takes_leave) {
    ending_fn *orders[] = {free_manager_then_context, free_context_then_manager};
    for (size_t i = 0; i < COUNT(orders); i++) {
        struct pair pair = pair_with_backlog();
        orders[i](pair.alice);
        EQUAL(pair.alice->released, 1);
        EQUAL(pair.alice->handled, 0);
        EQUAL(EXPECT(pair.bob, DISCONNECTED)->as.ended.reason, NIGH_REASON_LEFT);
        pair_close(pair);
    }
}

CASE(a_freed_manager_gets_no_waiting_event) {
    struct pair pair = pair_with_backlog();
    free_manager(pair.alice);
    EQUAL(pair.alice->released, 1);
    side_linger(pair.alice, GRACE_MS);
    EQUAL(pair.alice->handled, 0);
    CHECK(!is_readable(nigh_fd(pair.alice->context), 0));
    pair_close(pair);
}

static void free_victim(const nigh_event *event, void *victim) {
    (void)event;
    struct side *side = victim;
    cause_event(side);
    free_manager(side);
    EQUAL(side->released, 1);
    has_ended = true;
}

CASE(a_handler_may_free_another_manager) {
    struct side *side = SIDE(.dispatch = BY_THREAD);
    nigh_manager *sibling;
    OK(nigh_manager_new(side->context, SERVICE, NIGH_STRATEGY_CLUSTER, NULL, &sibling));
    OK(nigh_manager_set_handler(sibling, free_victim, side, NULL));
    OK(nigh_manager_request_address(sibling, CLOSED_PORT, NULL, 0, 0, NULL));
    WAIT_UNTIL(has_ended);
    sleep_ms(GRACE_MS);
    EQUAL(side->handled, 0);
    nigh_manager_free(sibling);
    side_close(side);
}

CASE(waiting_events_go_to_the_new_handler) {
    struct pair pair = pair_with_backlog();
    atomic_int handled = 0;
    OK(nigh_manager_set_handler(pair.alice->manager, count_event, &handled, NULL));
    EQUAL(pair.alice->released, 1);
    UNTIL(handled == 5, side_step(pair.alice));
    EQUAL(pair.alice->handled, 0);
    pair_close(pair);
}

CASE(each_release_hook_runs_exactly_once) {
    struct side *side = SIDE();
    atomic_int first = 0, second = 0, refused = 0;
    OK(nigh_manager_set_handler(side->manager, count_event, &first, count_release));
    EQUAL(first, 0);
    OK(nigh_manager_set_handler(side->manager, count_event, &second, count_release));
    CHECK(first == 1 && second == 0);
    free_manager(side);
    EQUAL(second, 1);

    RETURNS(NIGH_ERR_INVALID_ARGUMENT,
            nigh_manager_set_handler(side->manager, count_event, &refused, count_release));
    side_close(side);
    CHECK(first == 1 && second == 1 && refused == 0);
}

CASE(user_data_given_without_a_handler_is_released_too) {
    struct side *side = SIDE();
    atomic_int for_events = 0, for_log = 0;
    OK(nigh_manager_set_handler(side->manager, NULL, &for_events, count_release));
    OK(nigh_set_log_handler(side->context, NIGH_LOG_ERROR, NULL, &for_log, count_release));
    side_close(side);
    CHECK(for_events == 1 && for_log == 1);
}

static void *use_context(void *context) {
    nigh_manager *manager;
    OK(nigh_manager_new(context, SERVICE, NIGH_STRATEGY_CLUSTER, NULL, &manager));
    OK(nigh_manager_set_handler(manager, NULL, NULL, NULL));
    nigh_manager_free(manager);
    return NULL;
}

static void release_context(void *context) {
    join_thread(start_thread(use_context, context));
    nigh_context_free(context);
    has_ended = true;
}

static void ignore_event(const nigh_event *event, void *user) { (void)event, (void)user; }

CASE(a_release_hook_holds_no_lock_and_may_free_the_context) {
    struct side *side = SIDE(.dispatch = BY_THREAD);
    OK(nigh_manager_set_handler(side->manager, ignore_event, side->context, release_context));
    free_manager(side);
    CHECK(has_ended);
    EQUAL(nigh_fd(side->context), -1);
    side_close(side);
}

static pthread_barrier_t barrier;

static void *race_to_free_manager(void *side) {
    pthread_barrier_wait(&barrier);
    free_manager_then_context(side);
    return NULL;
}

static void *race_to_free_context(void *side) {
    pthread_barrier_wait(&barrier);
    free_context_then_manager(side);
    return NULL;
}

CASE(threads_may_race_to_free) {
    pthread_barrier_init(&barrier, NULL, 2);
    for (int round = 0; round < 100; round++) {
        struct side *side = SIDE(.dispatch = BY_THREAD);
        cause_event(side);
        pthread_t first = start_thread(race_to_free_manager, side);
        pthread_t second = start_thread(race_to_free_context, side);
        join_thread(first);
        join_thread(second);
        side_close(side);
    }
}

CASE(freeing_in_mid_transfer_leaves_no_file) {
    struct pair pair = pair_open(BY_THREAD);
    int writer;
    send_open_stream(pair.bob, &writer);
    EQUAL(mkdir("inbox", 0700), 0);
    OK(nigh_manager_receive_into_directory(
        pair.alice->manager, EXPECT(pair.alice, OFFER)->as.offer.payload, "inbox", NULL));
    sleep_ms(GRACE_MS);

    free_manager_then_context(pair.alice);
    EQUAL(each_entry("inbox", NULL), 0);
    CHECK(EXPECT(pair.bob, SENT)->as.result.status != NIGH_OK);
    close(writer);
    pair_close(pair);
}
