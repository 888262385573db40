/* The log handler, and NIGH_LOG. */
#include "side.h"

struct log {
    nigh_context *context;
    atomic_int lines[NIGH_LOG_DEBUG + 1];
    atomic_int total;
    atomic_int released;
};

static void count_line(nigh_log_level level, const char *message, void *user) {
    struct log *log = user;
    CHECK(level >= NIGH_LOG_ERROR && level <= NIGH_LOG_DEBUG);
    CHECK(*message && !strpbrk(message, "\r\n\x1b") && !strstr(message, "secret"));
    CHECK(!log->released);
    CHECK(nigh_dispatch(log->context, 0) == NIGH_ERR_BUSY);
    log->lines[level]++;
    log->total++;
}

static void release_log(void *log) { ((struct log *)log)->released++; }

static void start_log(struct log *log, struct side *side, nigh_log_level level,
                      nigh_log_fn handler) {
    log->context = side->context;
    OK(nigh_set_log_handler(side->context, level, handler, log, release_log));
}

/* Gives `side` much to log: a peer with a hostile name, a message, and a disconnection. */
static void converse(struct side *side) {
    struct side *peer = SIDE();
    OK(nigh_manager_start_advertising(side->manager, NULL, 0));
    OK(nigh_manager_request_address(peer->manager, side->address, "a\n\x1b[2J", 6, 0, &peer->peer));
    OK(nigh_manager_accept(side->manager, EXPECT(side, REQUEST)->as.request.question));
    OK(nigh_manager_accept(side->manager, expect_code(side)));
    OK(nigh_manager_accept(peer->manager, expect_code(peer)));
    EXPECT(peer, CONNECTED);
    send_text(peer, "secret");
    expect_text(side, "secret");
    side_close(peer);
    EXPECT(side, DISCONNECTED);
    OK(nigh_manager_stop_advertising(side->manager));
}

CASE(the_log_keeps_to_its_level) {
    struct side *side = SIDE();
    for (nigh_log_level level = NIGH_LOG_ERROR; level <= NIGH_LOG_DEBUG; level++) {
        struct log log = {0};
        start_log(&log, side, level, count_line);
        converse(side);
        EQUAL(log.lines[NIGH_LOG_ERROR], 0);
        EQUAL(log.lines[NIGH_LOG_INFO] > 0, level >= NIGH_LOG_INFO);
        for (nigh_log_level finer = level + 1; finer <= NIGH_LOG_DEBUG; finer++)
            EQUAL(log.lines[finer], 0);
        EQUAL(log.released, 0);
        OK(nigh_set_log_handler(side->context, level, NULL, NULL, NULL));
        EQUAL(log.released, 1);
    }
    converse(side);
    side_close(side);
}

CASE(log_lines_wait_for_dispatch) {
    struct side *side = SIDE();
    struct log log = {0};
    start_log(&log, side, NIGH_LOG_DEBUG, count_line);
    OK(nigh_manager_start_advertising(side->manager, NULL, 0));
    cause_event(side);
    CHECK(is_readable(nigh_fd(side->context), PATIENCE_MS));
    EQUAL(log.total, 0);
    UNTIL(log.total > 0, side_step(side));
    side_close(side);
    EQUAL(log.released, 1);
}

CASE(an_unknown_log_level_changes_nothing) {
    struct side *side = SIDE();
    struct log log = {0}, refused = {0};
    start_log(&log, side, NIGH_LOG_INFO, count_line);
    const nigh_log_level bad[] = {0, NIGH_LOG_DEBUG + 1, UINT32_MAX};
    for (size_t i = 0; i < COUNT(bad); i++)
        RETURNS(NIGH_ERR_INVALID_ARGUMENT,
                nigh_set_log_handler(side->context, bad[i], count_line, &refused, release_log));
    converse(side);
    side_close(side);
    CHECK(log.total > 0 && log.released == 1 && refused.released == 0);
}

static void free_context(nigh_log_level level, const char *message, void *user) {
    struct log *log = user;
    count_line(level, message, log);
    nigh_context_free(log->context);
    CHECK(*message && !log->released);
}

CASE(a_log_handler_may_free_the_context) {
    struct side *side = SIDE();
    struct log log = {0};
    start_log(&log, side, NIGH_LOG_DEBUG, free_context);
    OK(nigh_manager_start_advertising(side->manager, NULL, 0));
    cause_event(side);
    UNTIL(log.total > 0, side_step(side));
    CHECK(log.total == 1 && log.released == 1);
    side_close(side);
}

CASE(the_environment_can_turn_on_the_log) {
    int saved = dup(STDERR_FILENO);
    setenv("NIGH_LOG", "debug", 1);
    dup2(open("stderr", O_WRONLY | O_CREAT, 0600), STDERR_FILENO);
    struct side *side = SIDE();
    converse(side);
    side_close(side);
    dup2(saved, STDERR_FILENO);
    const char *written = read_file("stderr");
    CHECK(strstr(written, "nigh") && !strstr(written, "secret") && !strchr(written, '\x1b'));
}
