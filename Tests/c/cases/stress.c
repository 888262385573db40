/* Any thread, and any handler, may call any function. */
#include "side.h"

enum { THREADS = 4, CALLS_PER_THREAD = 1500, SIDES = 2 };

/* What the callers share. Any of it may be stale or freed by the time it is used. */
static struct shared {
    nigh_context *context;
    nigh_manager *_Atomic manager;
    _Atomic uint64_t peer, question, payload;
    uint16_t port;
} shared[SIDES];

static atomic_int hooks_set, hooks_released, messages, threads_started;
static atomic_bool is_over;
static int null_device;

static unsigned roll(unsigned faces) {
    static _Thread_local unsigned seed;
    if (!seed)
        seed = 1 + (unsigned)threads_started++;
    return (unsigned)rand_r(&seed) % faces;
}

static void on_event(const nigh_event *event, void *user);

static void release_hook(void *user) {
    take_back(user);
    hooks_released++;
}

static nigh_status set_handler(struct shared *side, nigh_manager *manager) {
    void *user = lend(&side, sizeof side);
    nigh_status status = nigh_manager_set_handler(manager, on_event, user, release_hook);
    if (status == NIGH_OK)
        hooks_set++;
    else
        take_back(user);
    return status;
}

static nigh_status replace_manager(struct shared *side) {
    nigh_options *options;
    nigh_manager *manager;
    OK(nigh_options_new(&options));
    OK(nigh_options_set_port(options, side->port));
    nigh_status status =
        nigh_manager_new(side->context, SERVICE, NIGH_STRATEGY_CLUSTER, options, &manager);
    nigh_options_free(options);
    set_handler(side, manager);
    nigh_manager_free(atomic_exchange(&side->manager, manager));
    nigh_manager_start_advertising(manager, NULL, 0);
    return status;
}

static nigh_status dial_other(struct shared *side) {
    char address[32];
    snprintf(address, sizeof address, "127.0.0.1:%u", shared[side == shared].port);
    return nigh_manager_request_address(side->manager, address, NULL, 0, 0, NULL);
}

static void ignore_line(nigh_log_level level, const char *message, void *user) {
    (void)level, (void)user;
    CHECK(*message);
}

/* These end what the others need, so they are picked less often. */
static nigh_status call_destructive(struct shared *side) {
    nigh_manager *manager = side->manager;
    switch (roll(6)) {
    case 0:
        return replace_manager(side);
    case 1:
        return nigh_manager_disconnect_all(manager);
    case 2:
        return nigh_manager_stop_advertising(manager);
    case 3:
        return nigh_manager_reject(manager, side->question);
    default:
        return nigh_manager_disconnect(manager, side->peer);
    }
}

static nigh_status call_any(struct shared *side) {
    nigh_manager *manager = side->manager;
    nigh_peer_id peer = side->peer;
    size_t count;
    switch (roll(18)) {
    case 0:
        return roll(8) ? NIGH_OK : call_destructive(side);
    case 1:
        return roll(4) ? nigh_manager_request(manager, peer, NULL, 0, 0) : dial_other(side);
    case 2:
        return nigh_manager_start_advertising(manager, "stress", 6);
    case 3:
        return nigh_manager_start_discovery(manager);
    case 4:
        return nigh_manager_stop_discovery(manager);
    case 5:
        return nigh_manager_accept(manager, side->question);
    case 6:
        return nigh_manager_connected_peers(manager, &peer, 1, &count);
    case 7:
        return nigh_manager_send_file(manager, &peer, 1, "file", NULL, NULL, NULL);
    case 8:
        return nigh_manager_send_stream(manager, &peer, 1, null_device, NULL);
    case 9:
        return nigh_manager_receive_into_fd(manager, side->payload, null_device);
    case 10:
        return nigh_manager_receive_into_directory(manager, side->payload, "inbox", NULL);
    case 11:
        return nigh_manager_cancel(manager, side->payload, 0);
    case 12:
        return set_handler(side, manager);
    case 13:
        return nigh_set_log_handler(side->context, 1 + roll(4), ignore_line, NULL, NULL);
    case 14:
        return nigh_dispatch(side->context, 0);
    default:
        return nigh_manager_send_bytes(manager, &peer, 1, "stress", 6, NULL);
    }
}

/* A handler keeps to its own context: two that wait for each other's would deadlock. */
static void on_event(const nigh_event *event, void *user) {
    struct shared *side = *(struct shared **)user;
    switch (event->type) {
    case NIGH_EVENT_REQUEST:
        nigh_manager_accept(side->manager, side->question = event->as.request.question);
        break;
    case NIGH_EVENT_VERIFY:
        nigh_manager_accept(side->manager, side->question = event->as.verify.question);
        break;
    case NIGH_EVENT_CONNECTED:
        side->peer = event->peer->id;
        break;
    case NIGH_EVENT_OFFER:
        side->payload = event->as.offer.payload;
        break;
    case NIGH_EVENT_MESSAGE:
        CHECK(event->as.message.len == 6 && memcmp(event->as.message.data, "stress", 6) == 0);
        messages++;
        break;
    }
    if (!is_over && roll(2))
        call_any(side);
    CHECK(*(struct shared **)user == side);
}

static void *call_at_random(void *unused) {
    int64_t deadline = now_ms() + PATIENCE_MS;
    for (int i = 0; i < CALLS_PER_THREAD || messages < 200; i++) {
        nigh_status status = call_any(&shared[roll(SIDES)]);
        CHECK(status >= NIGH_OK && status <= NIGH_ERR_EXHAUSTED && status != NIGH_ERR_FORKED);
        CHECK(now_ms() < deadline);
        if (i % 4 == 0)
            sleep_ms(1);
    }
    return unused;
}

CASE(any_thread_and_any_handler_may_call_anything) {
    null_device = open("/dev/null", O_RDWR);
    write_zeros("file", 100 * KIB);
    EQUAL(mkdir("inbox", 0700), 0);
    size_t descriptors = count_descriptors();
    for (int i = 0; i < SIDES; i++) {
        shared[i].port = 4000 + i;
        OK(nigh_context_new(&shared[i].context));
        OK(replace_manager(&shared[i]));
    }
    OK(nigh_start_dispatch_thread(shared[0].context));

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(call_at_random, NULL);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);

    is_over = true;
    for (int i = 0; i < SIDES; i++) {
        nigh_context_free(shared[i].context);
        nigh_manager_free(shared[i].manager);
    }
    EQUAL(hooks_released, hooks_set);
    EQUAL(count_descriptors(), descriptors);
}

static void *send_numbers(void *argument) {
    struct side *side = argument;
    int message[2] = {threads_started++, 0};
    for (; message[1] < 250; message[1]++)
        WAIT_UNTIL(nigh_manager_send_bytes(side->manager, &side->peer, 1, message, sizeof message,
                                           NULL) == NIGH_OK);
    return NULL;
}

CASE(messages_from_many_threads_keep_each_threads_order) {
    struct pair pair = pair_open(BY_THREAD);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(send_numbers, pair.alice);
    int next[THREADS] = {0};
    for (int i = 0; i < THREADS * 250; i++) {
        const int *message = (const int *)EXPECT(pair.bob, MESSAGE)->as.message.data;
        EQUAL(message[1], next[message[0]]++);
    }
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    pair_close(pair);
}

static void *call_until_freed(void *argument) {
    struct side *side = argument;
    nigh_status status;
    do {
        status = nigh_manager_send_bytes(side->manager, &side->peer, 1, "x", 1, NULL);
        threads_started++;
    } while (status == NIGH_OK || status == NIGH_ERR_FULL || status == NIGH_ERR_NOT_CONNECTED);
    CHECK(status == NIGH_ERR_INVALID_STATE || status == NIGH_ERR_INVALID_ARGUMENT);
    return NULL;
}

CASE(a_free_may_race_with_calls) {
    for (int round = 0; round < 10; round++) {
        struct pair pair = pair_open(BY_THREAD);
        threads_started = 0;
        pthread_t caller = start_thread(call_until_freed, pair.alice);
        WAIT_UNTIL(threads_started > 10);
        if (round % 2)
            nigh_context_free(pair.alice->context);
        else
            nigh_manager_free(pair.alice->manager);
        join_thread(caller);
        pair_close(pair);
    }
}
