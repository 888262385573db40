/* Moves files with no questions asked, and prints a JSON object for each event.
 *
 *     courier receive DIRECTORY     until it is killed
 *     courier send PATH...          to the first receiver found; "-" is a stream from stdin
 *
 * KEEP_ALIVE_TIMEOUT_MS in the environment shortens the keep-alive.
 */
#include <inttypes.h>
#include <nigh.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static nigh_manager *manager;
static nigh_peer_id receiver;
static char **paths;
static int unfinished;
static bool is_done;

static void require(nigh_status status) {
    if (status != NIGH_OK) {
        fprintf(stderr, "courier: %s\n", nigh_last_error());
        exit(EXIT_FAILURE);
    }
}

static void print_text(const char *name, const char *text) {
    printf(", \"%s\": \"", name);
    for (; *text; text++)
        printf(*text == '"' || *text == '\\' ? "\\%c" : "%c", *text);
    putchar('"');
}

static void print_result(const char *event, const nigh_result_event *result) {
    printf("{\"event\": \"%s\", \"status\": %d, \"done\": %" PRIu64, event, result->status,
           result->done);
    print_text("message", result->message);
    if (result->path)
        print_text("path", result->path);
    puts("}");
}

static void send_until_full(void) {
    for (; *paths; paths++, unfinished++) {
        nigh_status status =
            strcmp(*paths, "-") == 0
                ? nigh_manager_send_stream(manager, &receiver, 1, 0, NULL)
                : nigh_manager_send_file(manager, &receiver, 1, *paths, NULL, NULL, NULL);
        if (status == NIGH_ERR_FULL)
            return;
        require(status);
    }
}

static void on_event(const nigh_event *event, void *directory) {
    switch (event->type) {
    case NIGH_EVENT_PEER_FOUND:
        if (!receiver)
            require(nigh_manager_request(manager, receiver = event->peer->id, NULL, 0, 0));
        break;
    case NIGH_EVENT_REQUEST:
        require(nigh_manager_accept(manager, event->as.request.question));
        break;
    case NIGH_EVENT_VERIFY:
        require(nigh_manager_accept(manager, event->as.verify.question));
        break;
    case NIGH_EVENT_CONNECTED:
    case NIGH_EVENT_READY:
        if (receiver)
            send_until_full();
        break;
    case NIGH_EVENT_OFFER:
        require(
            nigh_manager_receive_into_directory(manager, event->as.offer.payload, directory, NULL));
        break;
    case NIGH_EVENT_PROGRESS:
        printf("{\"event\": \"progress\", \"done\": %" PRIu64 ", \"total\": %" PRId64 "}\n",
               event->as.progress.done, event->as.progress.total);
        break;
    case NIGH_EVENT_RECEIVED:
        print_result("received", &event->as.result);
        break;
    case NIGH_EVENT_SENT:
        print_result("sent", &event->as.result);
        if (--unfinished == 0 && !*paths)
            nigh_manager_disconnect(manager, receiver);
        break;
    case NIGH_EVENT_CONNECTION_FAILED:
    case NIGH_EVENT_DISCONNECTED:
        printf("{\"event\": \"ended\", \"reason\": %u", event->as.ended.reason);
        print_text("message", event->as.ended.message);
        puts("}");
        is_done = receiver != 0;
        break;
    }
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    paths = argv + 2;

    nigh_context *context;
    nigh_options *options;
    require(nigh_context_new(&context));
    require(nigh_options_new(&options));
    const char *timeout = getenv("KEEP_ALIVE_TIMEOUT_MS");
    if (timeout)
        require(nigh_options_set_keep_alive(options, atoi(timeout) / 6, atoi(timeout)));
    require(nigh_manager_new(context, "courier", NIGH_STRATEGY_CLUSTER, options, &manager));
    require(nigh_manager_set_handler(manager, on_event, argv[2], NULL));
    require(strcmp(argv[1], "send") == 0 ? nigh_manager_start_discovery(manager)
                                         : nigh_manager_start_advertising(manager, NULL, 0));
    while (!is_done)
        require(nigh_dispatch(context, -1));

    nigh_options_free(options);
    nigh_manager_free(manager);
    nigh_context_free(context);
    return EXIT_SUCCESS;
}
