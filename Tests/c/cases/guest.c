/* The process stays the host's. That stdout and stderr stay empty is checked in every case. */
#include "calls.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct busy_pair {
    struct pair pair;
    int writer;
};

/* Has every kind of thread and descriptor in use. */
static struct busy_pair get_busy(void) {
    struct busy_pair busy = {.pair = pair_open(BY_THREAD)};
    struct side *alice = busy.pair.alice, *bob = busy.pair.bob;
    OK(nigh_manager_start_advertising(alice->manager, NULL, 0));
    OK(nigh_manager_start_discovery(bob->manager));
    send_open_stream(alice, &busy.writer);
    OK(nigh_manager_receive_into_directory(bob->manager, EXPECT(bob, OFFER)->as.offer.payload, ".",
                                           NULL));
    write_zeros("large", 1024 * MIB);
    send_path(bob, "large");
    EXPECT(alice, OFFER);
    return busy;
}

static void stop(struct busy_pair busy) {
    pair_close(busy.pair);
    close(busy.writer);
}

static void *do_nothing(void *argument) { return argument; }

/* The thread sanitizer starts a thread of its own beside the program's first. */
static size_t count_threads_at_rest(void) {
    join_thread(start_thread(do_nothing, NULL));
    sleep_ms(GRACE_MS);
    return count_threads();
}

CASE(no_signal_handler_is_installed) {
    struct sigaction before[NSIG] = {0};
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    uint64_t blocked = read_field("/proc/thread-self/status", "SigBlk:", 16);

    struct busy_pair busy = get_busy();
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now = {0};
        sigaction(number, NULL, &now);
        CHECK(now.sa_handler == before[number].sa_handler);
    }
    EQUAL(read_field("/proc/thread-self/status", "SigBlk:", 16), blocked);
    stop(busy);
}

static void check_blocks_signals(const char *thread) {
    if (atoi(thread) == getpid())
        return;
    char path[300];
    snprintf(path, sizeof path, "/proc/self/task/%s/status", thread);
    uint64_t blocked = read_field(path, "SigBlk:", 16);
    const int signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGUSR1,  SIGUSR2,  SIGPIPE, SIGALRM,
                           SIGTERM, SIGCHLD, SIGTSTP, SIGWINCH, SIGRTMIN, SIGRTMAX};
    for (size_t i = 0; i < COUNT(signals); i++)
        if (!(blocked >> (signals[i] - 1) & 1))
            FAIL("thread %s takes signal %d", thread, signals[i]);
}

CASE(every_thread_blocks_signals) {
    struct busy_pair busy = get_busy();
    CHECK(each_entry("/proc/self/task", check_blocks_signals) >= 5);
    stop(busy);
}

static void check_closes_on_exec(const char *name) {
    int fd = atoi(name);
    if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
        FAIL("descriptor %d would survive exec", fd);
}

CASE(every_descriptor_closes_on_exec) {
    struct busy_pair busy = get_busy();
    struct side *alice = busy.pair.alice;
    int inheritable[2];
    EQUAL(pipe(inheritable), 0);
    OK(nigh_manager_send_stream(alice->manager, &alice->peer, 1, inheritable[0], NULL));
    close(inheritable[0]);
    fcntl(inheritable[1], F_SETFD, FD_CLOEXEC);
    CHECK(each_entry("/proc/self/fd", check_closes_on_exec) >= 15);
    stop(busy);
}

CASE(no_thread_or_descriptor_is_left_behind) {
    size_t threads = count_threads_at_rest(), descriptors = count_descriptors();
    stop(get_busy());
    EQUAL(count_descriptors(), descriptors);
    /* A joined thread lingers in /proc for a moment. */
    WAIT_UNTIL(count_threads() == threads);
}

static void free_everything(struct side *side, const nigh_event *event) {
    (void)event;
    nigh_context_free(side->context);
    nigh_manager_free(side->manager);
}

CASE(a_dispatch_thread_that_frees_its_context_leaves_nothing_behind) {
    size_t threads = count_threads_at_rest(), descriptors = count_descriptors();
    struct side *side = SIDE(.dispatch = BY_THREAD, .hook = free_everything);
    cause_event(side);
    WAIT_UNTIL(side->released && count_threads() == threads);
    EQUAL(count_descriptors(), descriptors);
    side_close(side);
}

CASE(a_closed_pipe_or_socket_raises_no_sigpipe) {
    signal(SIGPIPE, SIG_DFL);
    struct pair pair = pair_open(BY_HAND);
    for (int is_socket = 0; is_socket <= 1; is_socket++) {
        int writer, sink[2];
        EQUAL(is_socket ? socketpair(AF_UNIX, SOCK_STREAM, 0, sink) : pipe(sink), 0);
        close(sink[0]);
        send_open_stream(pair.bob, &writer);
        OK(nigh_manager_receive_into_fd(pair.alice->manager,
                                        EXPECT(pair.alice, OFFER)->as.offer.payload, sink[1]));
        EQUAL(EXPECT(pair.alice, RECEIVED)->as.result.status, NIGH_ERR_IO);
        EQUAL(EXPECT(pair.bob, SENT)->as.result.status, NIGH_ERR_PEER_FAILED);
        close(writer);
    }
    pair_close(pair);
}

static void expect_success_of(pid_t child) {
    int status;
    WAIT_UNTIL(waitpid(child, &status, WNOHANG) == child);
    EQUAL(status, 0);
}

CASE(a_peer_that_dies_raises_no_sigpipe) {
    signal(SIGPIPE, SIG_DFL);
    pid_t child = fork();
    struct side *side = SIDE();
    if (child == 0) {
        OK(nigh_manager_start_advertising(side->manager, NULL, 0));
        write_file("listening", "");
        OK(nigh_manager_accept(side->manager, EXPECT(side, REQUEST)->as.request.question));
        OK(nigh_manager_accept(side->manager, expect_code(side)));
        EXPECT(side, MESSAGE);
        _exit(EXIT_SUCCESS);
    }
    WAIT_UNTIL(access("listening", F_OK) == 0);
    OK(nigh_manager_request_address(side->manager, side->address, NULL, 0, 0, &side->peer));
    OK(nigh_manager_accept(side->manager, expect_code(side)));
    EXPECT(side, CONNECTED);
    UNTIL(nigh_manager_send_bytes(side->manager, &side->peer, 1, "x", 1, NULL) ==
              NIGH_ERR_NOT_CONNECTED,
          sched_yield());
    EQUAL(EXPECT(side, DISCONNECTED)->as.ended.reason, NIGH_REASON_LOST);
    expect_success_of(child);
    side_close(side);
}

static atomic_bool is_over;

static void *keep_locks_busy(void *argument) {
    struct side *side = argument;
    /* Under this sanitizer Swift's runtime locks at each use of a type, which a fork strands. */
    if (dlsym(RTLD_DEFAULT, "__tsan_init"))
        return NULL;
    for (size_t count; !is_over;)
        OK(nigh_manager_connected_peers(side->manager, NULL, 0, &count));
    return NULL;
}

CASE(a_forked_child_gets_errors_and_harms_nothing) {
    struct pair pair = pair_open(BY_THREAD);
    struct side *alice = pair.alice;
    nigh_peripheral *peripheral;
    OK(nigh_peripheral_new(alice->context, NULL, &peripheral));
    /* Swift's runtime sets types up on first use, and a fork in mid-setup strands the child. */
    OK(nigh_manager_connected_peers(alice->manager, NULL, 0, &(size_t){0}));
    send_text(alice, "before");
    expect_text(pair.bob, "before");
    pthread_t rival = start_thread(keep_locks_busy, alice);
    for (int round = 0; round < 20; round++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(PATIENCE_MS / 1000);
            every_context_call_returns(NIGH_ERR_FORKED, alice->context);
            every_manager_call_returns(NIGH_ERR_FORKED, alice->manager);
            every_peripheral_call_returns(NIGH_ERR_FORKED, peripheral);
            nigh_peripheral_free(peripheral);
            nigh_manager_free(alice->manager);
            nigh_context_free(alice->context);
            _exit(EXIT_SUCCESS);
        }
        expect_success_of(child);
    }
    is_over = true;
    join_thread(rival);
    nigh_peripheral_free(peripheral);
    send_text(alice, "unharmed");
    expect_text(pair.bob, "unharmed");
    pair_close(pair);
}

/* Such a child holds a copy of every socket, so closing one would not end it. */
CASE(a_forked_child_that_lives_on_holds_no_connection_or_port) {
    struct side *alice = SIDE(.dispatch = BY_THREAD), *bob = SIDE(.dispatch = BY_THREAD);
    connect_sides(alice, bob);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        pause();
    }

    OK(nigh_manager_disconnect(alice->manager, alice->peer));
    EQUAL(EXPECT(alice, DISCONNECTED)->as.ended.reason, NIGH_REASON_CLOSED);
    EQUAL(EXPECT(bob, DISCONNECTED)->as.ended.reason, NIGH_REASON_LEFT);
    OK(nigh_manager_stop_advertising(bob->manager));
    bob->is_advertising = false;
    connect_sides(alice, bob);

    EQUAL(kill(child, SIGKILL), 0);
    EQUAL(waitpid(child, NULL, 0), child);
    pair_close((struct pair){alice, bob});
}

void __lsan_do_leak_check(void) __attribute__((weak));

CASE(the_host_may_exit_without_freeing) {
    /* This case leaks on purpose. The sanitizer checks only once, so have that be now. */
    if (__lsan_do_leak_check)
        __lsan_do_leak_check();
    send_text(get_busy().pair.alice, "in flight at exit");
}
