/* Inputs are copied, and descriptors duplicated, before a call returns. */
#include "side.h"

#include <sys/socket.h>

CASE(a_manager_copies_its_settings_and_names) {
    struct side *finder = SIDE(.dispatch = BY_THREAD), *hidden = SIDE(.dispatch = BY_THREAD);
    nigh_manager_free(hidden->manager);
    hidden->released = 0;

    nigh_options *options;
    char *interface = lend_text("lo"), *service = lend_text(SERVICE);
    OK(nigh_options_new(&options));
    OK(nigh_options_add_interface(options, interface));
    take_back(interface);
    OK(nigh_options_set_port(options, 4100));
    OK(nigh_manager_new(hidden->context, service, NIGH_STRATEGY_CLUSTER, options,
                        &hidden->manager));
    take_back(service);
    OK(nigh_options_set_port(options, 4101));
    nigh_options_free(options);
    OK(nigh_manager_set_handler(hidden->manager, side_handler, hidden, side_release));

    char *info = lend_text("kitchen");
    OK(nigh_manager_start_advertising(hidden->manager, info, strlen(info)));
    take_back(info);
    EQUAL(EXPECT(hidden, ADVERTISING)->as.advertising.port, 4100);
    OK(nigh_manager_start_discovery(finder->manager));
    const nigh_peer *peer = EXPECT(finder, PEER_FOUND)->peer;
    SAME_TEXT(peer->name, "kitchen");

    info = lend_text("hall");
    OK(nigh_manager_request(finder->manager, peer->id, info, strlen(info), 0));
    take_back(info);
    SAME_TEXT(EXPECT(hidden, REQUEST)->peer->name, "hall");
    pair_close((struct pair){finder, hidden});
}

CASE(a_request_copies_its_address_and_info) {
    struct side *alice = SIDE(), *bob = SIDE();
    OK(nigh_manager_start_advertising(bob->manager, NULL, 0));
    char *address = lend_text(bob->address), *info = lend_text("hall");
    OK(nigh_manager_request_address(alice->manager, address, info, strlen(info), 0, NULL));
    take_back(address);
    take_back(info);
    SAME_TEXT(EXPECT(bob, REQUEST)->peer->name, "hall");
    pair_close((struct pair){alice, bob});
}

CASE(a_message_and_its_recipients_are_copied) {
    static char content[NIGH_LIMIT_MESSAGE + 1];
    memset(content, 'm', NIGH_LIMIT_MESSAGE);
    struct pair pair = pair_open(BY_THREAD);
    nigh_peer_id *peers = lend(&pair.alice->peer, sizeof *peers);
    char *data = lend_text(content);
    OK(nigh_manager_send_bytes(pair.alice->manager, peers, 1, data, NIGH_LIMIT_MESSAGE, NULL));
    take_back(data);
    take_back(peers);
    expect_text(pair.bob, content);
    pair_close(pair);
}

CASE(the_names_of_a_file_are_copied) {
    struct pair pair = pair_open(BY_THREAD);
    write_file("source", "content");
    char *texts[] = {lend_text("source"), lend_text("a.txt"), lend_text("b/c")};
    OK(nigh_manager_send_file(pair.alice->manager, &pair.alice->peer, 1, texts[0], texts[1],
                              texts[2], NULL));
    for (size_t i = 0; i < COUNT(texts); i++)
        take_back(texts[i]);
    const nigh_offer_event *offer = &EXPECT(pair.bob, OFFER)->as.offer;
    SAME_TEXT(offer->name, "a.txt");
    SAME_TEXT(offer->folder, "b/c");

    EQUAL(mkdir("inbox", 0700), 0);
    char *directory = lend_text("inbox"), *name = lend_text("chosen");
    OK(nigh_manager_receive_into_directory(pair.bob->manager, offer->payload, directory, name));
    take_back(directory);
    take_back(name);
    SAME_TEXT(read_file(EXPECT(pair.bob, RECEIVED)->as.result.path), "content");
    SAME_TEXT(read_file("inbox/chosen"), "content");
    pair_close(pair);
}

CASE(relative_paths_mean_what_they_meant_at_the_call) {
    struct pair pair = pair_open(BY_THREAD);
    write_zeros("blocker", 1024 * MIB);
    write_file("queued", "the right file");
    EQUAL(mkdir("elsewhere", 0700), 0);
    write_file("elsewhere/queued", "the wrong file");
    nigh_payload_id blocker = send_path(pair.alice, "blocker");
    send_path(pair.alice, "queued");
    nigh_payload_id refused = EXPECT(pair.bob, OFFER)->as.offer.payload;

    EQUAL(chdir("elsewhere"), 0);
    OK(nigh_manager_cancel(pair.bob->manager, refused, 0));
    EQUAL(EXPECT(pair.alice, SENT)->as.result.payload, blocker);
    EQUAL(EXPECT(pair.bob, RECEIVED)->as.result.payload, refused);
    SAME_TEXT(read_file(receive_into(pair.bob, "inbox")->path), "the right file");
    pair_close(pair);
}

/* Puts another file under the same number, as the host's next open() would. */
static void reuse_descriptor(int fd) {
    int null = open("/dev/null", O_RDWR);
    EQUAL(dup2(null, fd), fd);
    close(null);
}

CASE(the_descriptor_of_a_file_is_duplicated) {
    struct pair pair = pair_open(BY_THREAD);
    write_file("source", "all of the file");
    int fd = open("source", O_RDONLY), witness = dup(fd);
    EQUAL(unlink("source"), 0);
    EQUAL(lseek(fd, 4, SEEK_SET), 4);
    OK(nigh_manager_send_file_fd(pair.alice->manager, &pair.alice->peer, 1, fd, "a", NULL, NULL));
    reuse_descriptor(fd);

    SAME_TEXT(read_file(receive_into(pair.bob, "inbox")->path), "all of the file");
    pair_close(pair);
    EQUAL(lseek(witness, 0, SEEK_CUR), 4);
    EQUAL(close(fd), 0);
}

CASE(the_descriptors_of_a_stream_are_duplicated) {
    struct pair pair = pair_open(BY_THREAD);
    int source[2], sink[2];
    EQUAL(pipe(source), 0);
    EQUAL(socketpair(AF_UNIX, SOCK_STREAM, 0, sink), 0);
    OK(nigh_manager_send_stream(pair.alice->manager, &pair.alice->peer, 1, source[0], NULL));
    reuse_descriptor(source[0]);
    EQUAL(write(source[1], "first", 5), 5);
    OK(nigh_manager_receive_into_fd(pair.bob->manager, EXPECT(pair.bob, OFFER)->as.offer.payload,
                                    sink[1]));
    reuse_descriptor(sink[1]);
    EQUAL(write(source[1], "second", 6), 6);
    close(source[1]);

    /* The end comes only when nigh closes its duplicate. */
    EQUAL(drain(sink[0]), 11);
    const nigh_result_event *result = &EXPECT(pair.bob, RECEIVED)->as.result;
    CHECK(result->status == NIGH_OK && result->done == 11 && !result->path);
    pair_close(pair);
    CHECK(close(source[0]) == 0 && close(sink[1]) == 0);
}

/* A duplicate shares its flags with the original, which may be the host's stdin or stdout. */
CASE(the_hosts_descriptors_stay_blocking) {
    struct pair pair = pair_open(BY_THREAD);
    int source[2], sink[2];
    CHECK(pipe(source) == 0 && pipe(sink) == 0);
    OK(nigh_manager_send_stream(pair.alice->manager, &pair.alice->peer, 1, source[0], NULL));
    EQUAL(write(source[1], "x", 1), 1);
    OK(nigh_manager_receive_into_fd(pair.bob->manager, EXPECT(pair.bob, OFFER)->as.offer.payload,
                                    sink[1]));
    CHECK(is_readable(sink[0], PATIENCE_MS));
    EQUAL(fcntl(source[0], F_GETFL) & O_NONBLOCK, 0);
    EQUAL(fcntl(sink[1], F_GETFL) & O_NONBLOCK, 0);
    pair_close(pair);
}
