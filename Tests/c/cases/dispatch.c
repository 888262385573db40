/* Where, when and in what order handlers run. */
#include "side.h"

#include <signal.h>

CASE(handlers_run_only_inside_dispatch) {
    struct pair pair = pair_open(BY_HAND);
    struct side *alice = pair.alice;
    int handled = alice->handled;
    send_text(pair.bob, "for alice");
    CHECK(is_readable(nigh_fd(alice->context), PATIENCE_MS));

    size_t count;
    send_text(alice, "for bob");
    cause_event(alice);
    OK(nigh_manager_connected_peers(alice->manager, NULL, 0, &count));
    OK(nigh_manager_start_discovery(alice->manager));
    OK(nigh_manager_stop_discovery(alice->manager));
    expect_text(pair.bob, "for bob");
    EQUAL(alice->handled, handled);

    expect_text(alice, "for alice");
    pair_close(pair);
}

static atomic_bool is_over;
static atomic_int handlers_running, log_lines, sibling_events;

static void run_alone(void) {
    EQUAL(handlers_running++, 0);
    sleep_ms(1);
    handlers_running--;
}

static void hook_alone(struct side *side, const nigh_event *event) {
    (void)side, (void)event;
    run_alone();
}

static void handle_alone(const nigh_event *event, void *counter) {
    run_alone();
    count_event(event, counter);
}

static void log_alone(nigh_log_level level, const char *message, void *user) {
    (void)level, (void)message, (void)user;
    run_alone();
    log_lines++;
}

static void *compete_to_dispatch(void *side) {
    while (!is_over) {
        nigh_status status = side_dispatch(side, 1);
        CHECK(status == NIGH_OK || status == NIGH_ERR_BUSY);
        sched_yield();
    }
    return NULL;
}

CASE(handlers_of_a_context_run_one_at_a_time_and_in_order) {
    enum { MESSAGES = 100 };
    struct side *alice = SIDE(), *bob = SIDE(.dispatch = BY_THREAD);
    nigh_manager *sibling;
    alice->hook = hook_alone;
    OK(nigh_set_log_handler(alice->context, NIGH_LOG_DEBUG, log_alone, NULL, NULL));
    OK(nigh_manager_new(alice->context, SERVICE, NIGH_STRATEGY_CLUSTER, NULL, &sibling));
    OK(nigh_manager_set_handler(sibling, handle_alone, &sibling_events, NULL));
    connect_sides(alice, bob);

    pthread_t threads[3];
    for (size_t i = 0; i < COUNT(threads); i++)
        threads[i] = start_thread(compete_to_dispatch, alice);
    for (int i = 0; i < MESSAGES; i++) {
        OK(nigh_manager_send_bytes(bob->manager, &bob->peer, 1, &i, sizeof i, NULL));
        OK(nigh_manager_request_address(sibling, CLOSED_PORT, NULL, 0, 0, NULL));
        WAIT_UNTIL(sibling_events == i + 1);
    }
    is_over = true;
    for (size_t i = 0; i < COUNT(threads); i++)
        join_thread(threads[i]);

    for (int i = 0; i < MESSAGES; i++)
        EQUAL(*(const int *)EXPECT(alice, MESSAGE)->as.message.data, i);
    CHECK(log_lines > 0);
    nigh_manager_free(sibling);
    pair_close((struct pair){alice, bob});
}

static atomic_bool is_held;

static void hold(struct side *side, const nigh_event *event) {
    (void)event;
    side->hook = NULL;
    is_held = true;
    WAIT_UNTIL(!is_held);
}

CASE(a_running_handler_holds_no_lock) {
    struct pair pair = pair_open(BY_THREAD);
    pair.alice->hook = hold;
    send_text(pair.bob, "hold on");
    WAIT_UNTIL(is_held);

    nigh_manager *sibling;
    atomic_int released = 0;
    OK(nigh_manager_new(pair.alice->context, SERVICE, NIGH_STRATEGY_STAR, NULL, &sibling));
    OK(nigh_manager_set_handler(sibling, count_event, &released, count_release));
    nigh_manager_free(sibling);
    EQUAL(released, 1);
    send_text(pair.alice, "meanwhile");
    expect_text(pair.bob, "meanwhile");

    EQUAL(pair.alice->running, 1);
    is_held = false;
    pair_close(pair);
}

static void dispatch_again(struct side *side, const nigh_event *event) {
    (void)event;
    RETURNS(NIGH_ERR_BUSY, nigh_dispatch(side->context, 0));
    RETURNS(NIGH_ERR_BUSY, nigh_dispatch(side->context, -1));
    RETURNS(NIGH_ERR_BUSY, nigh_start_dispatch_thread(side->context));
}

CASE(nested_dispatch_is_busy) {
    for (enum dispatch dispatch = BY_HAND; dispatch <= BY_THREAD; dispatch++) {
        struct side *side = SIDE(.dispatch = dispatch, .hook = dispatch_again);
        for (int round = 0; round < 2; round++) {
            cause_event(side);
            EXPECT(side, CONNECTION_FAILED);
        }
        side_close(side);
    }
}

static struct side *other;

static void dispatch_other(struct side *side, const nigh_event *event) {
    (void)side, (void)event;
    cause_event(other);
    EXPECT(other, CONNECTION_FAILED);
}

CASE(a_handler_may_dispatch_another_context) {
    struct side *side = SIDE(.hook = dispatch_other);
    other = SIDE();
    cause_event(side);
    EXPECT(side, CONNECTION_FAILED);
    EQUAL(other->handled, 1);
    side_close(side);
    side_close(other);
}

static _Atomic pid_t waiter_id;
static atomic_bool has_returned;

static void *wait_in_dispatch(void *side) {
    waiter_id = gettid();
    OK(side_dispatch(side, -1));
    has_returned = true;
    return NULL;
}

static pthread_t start_waiter(struct side *side) {
    pthread_t waiter = start_thread(wait_in_dispatch, side);
    WAIT_UNTIL(waiter_id && is_asleep(waiter_id));
    sleep_ms(GRACE_MS);
    WAIT_UNTIL(is_asleep(waiter_id));
    CHECK(!has_returned);
    return waiter;
}

CASE(concurrent_dispatch_is_busy) {
    struct side *side = SIDE();
    pthread_t waiter = start_waiter(side);
    dispatch_again(side, NULL);

    cause_event(side);
    join_thread(waiter);
    EQUAL(side->handled, 1);
    OK(side_dispatch(side, 0));
    side_close(side);
}

CASE(dispatch_is_busy_once_the_thread_is_started) {
    struct side *side = SIDE(.dispatch = BY_THREAD);
    dispatch_again(side, NULL);
    cause_event(side);
    EXPECT(side, CONNECTION_FAILED);
    dispatch_again(side, NULL);
    side_close(side);
}

CASE(the_dispatch_thread_delivers_what_waited_for_it) {
    struct side *side = SIDE();
    cause_event(side);
    CHECK(is_readable(nigh_fd(side->context), PATIENCE_MS));
    side->dispatch = BY_THREAD;
    OK(nigh_start_dispatch_thread(side->context));
    EXPECT(side, CONNECTION_FAILED);
    side_close(side);
}

CASE(dispatch_waits_out_its_timeout) {
    struct side *side = SIDE();
    int64_t start = now_ms();
    OK(side_dispatch(side, 150));
    CHECK(now_ms() - start >= 149);
    EQUAL(side->handled, 0);

    cause_event(side);
    OK(side_dispatch(side, INT32_MAX));
    cause_event(side);
    OK(side_dispatch(side, INT32_MIN));
    EQUAL(side->handled, 2);
    side_close(side);
}

static void ignore_signal(int number) { (void)number; }

CASE(a_signal_ends_the_wait) {
    struct sigaction action = {.sa_handler = ignore_signal, .sa_flags = SA_RESTART};
    EQUAL(sigaction(SIGUSR1, &action, NULL), 0);
    struct side *side = SIDE();
    pthread_t waiter = start_waiter(side);
    EQUAL(pthread_kill(waiter, SIGUSR1), 0);
    WAIT_UNTIL(has_returned);
    join_thread(waiter);
    side_close(side);
}

CASE(freeing_the_context_ends_the_wait) {
    struct side *side = SIDE();
    pthread_t waiter = start_waiter(side);
    nigh_context_free(side->context);
    WAIT_UNTIL(has_returned);
    join_thread(waiter);
    side_close(side);
}

CASE(the_descriptor_is_readable_while_events_wait) {
    struct side *side = SIDE();
    int fd = nigh_fd(side->context);
    for (int round = 1; round <= 3; round++) {
        CHECK(!is_readable(fd, 10));
        cause_event(side);
        CHECK(is_readable(fd, PATIENCE_MS));
        CHECK(is_readable(fd, 0));
        OK(side_dispatch(side, 0));
        EQUAL(side->handled, round);
        EQUAL(nigh_fd(side->context), fd);
    }
    side_close(side);
}

static void cause_another(struct side *side, const nigh_event *event) {
    (void)event;
    cause_event(side);
    sleep_ms(GRACE_MS);
}

CASE(events_that_cause_events_do_not_starve_the_host) {
    struct side *side = SIDE(.hook = cause_another);
    cause_event(side);
    OK(side_dispatch(side, -1));
    CHECK(is_readable(nigh_fd(side->context), PATIENCE_MS));
    side_close(side);
}

CASE(a_request_is_refused_once_the_handler_is_removed) {
    struct side *alice = SIDE(.dispatch = BY_THREAD), *bob = SIDE(.dispatch = BY_THREAD);
    OK(nigh_manager_reject(bob->manager, request(alice, bob)));
    EXPECT(alice, CONNECTION_FAILED);
    OK(nigh_manager_set_handler(bob->manager, NULL, NULL, NULL));
    OK(nigh_manager_request_address(alice->manager, bob->address, NULL, 0, 0, NULL));
    EQUAL(EXPECT(alice, CONNECTION_FAILED)->as.ended.reason, NIGH_REASON_REJECTED);
    pair_close((struct pair){alice, bob});
}

CASE(events_without_a_handler_are_dropped) {
    struct side *side = SIDE();
    atomic_int handled = 0;
    OK(nigh_manager_set_handler(side->manager, NULL, NULL, NULL));
    cause_event(side);
    OK(side_dispatch(side, 1000));

    OK(nigh_manager_set_handler(side->manager, count_event, &handled, NULL));
    cause_event(side);
    UNTIL(handled > 0, side_step(side));
    side_linger(side, GRACE_MS);
    EQUAL(handled, 1);
    side_close(side);
}
