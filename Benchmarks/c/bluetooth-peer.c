/* A bare Bluetooth socket: bluetooth-peer l2cap|rfcomm send|receive OWN SERVER SOURCE INBOX SIZE
 *
 * OWN and SERVER are the addresses of adapters. It adds no framing and no encryption.
 */
#include "common.h"

#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* From the kernel's ABI, so that libbluetooth's headers are not needed. */
enum { L2CAP = 0, RFCOMM = 3, BLUETOOTH_LEVEL = 274, RECEIVE_MTU = 13, LE_PUBLIC = 1 };
union address {
    struct sockaddr any;
    struct {
        sa_family_t family;
        uint16_t psm;
        uint8_t adapter[6];
        uint16_t cid;
        uint8_t type;
    } l2cap;
    struct {
        sa_family_t family;
        uint8_t adapter[6];
        uint8_t channel;
    } rfcomm;
};

enum { PSM = 0xF1, CHANNEL = 29, CHUNK_SIZE = 32 << 10, BUFFER_SIZE = 1 << 20 };

static bool is_l2cap;

static union address place(const char *text, bool is_server) {
    union address address = {.any.sa_family = AF_BLUETOOTH};
    uint8_t *to = is_l2cap ? address.l2cap.adapter : address.rfcomm.adapter;
    if (sscanf(text, "%hhx:%hhx:%hhx:%hhx:%hhx:%hhx", to + 5, to + 4, to + 3, to + 2, to + 1, to) !=
        6)
        errx(1, "%s is not an address", text);
    if (is_l2cap) {
        address.l2cap.psm = is_server ? PSM : 0;
        address.l2cap.type = LE_PUBLIC;
    } else {
        address.rfcomm.channel = is_server ? CHANNEL : 0;
    }
    return address;
}

static int meet(const char *own, const char *server, bool is_server) {
    int made = socket(AF_BLUETOOTH, is_l2cap ? SOCK_SEQPACKET : SOCK_STREAM,
                      is_l2cap ? L2CAP : RFCOMM);
    union address here = place(own, is_server), there = place(server, true);
    if (made < 0 || bind(made, &here.any, sizeof here))
        err(1, "cannot bind to %s", own);
    if (is_l2cap && setsockopt(made, BLUETOOTH_LEVEL, RECEIVE_MTU, &(int){CHUNK_SIZE}, sizeof(int)))
        err(1, "cannot set the MTU");
    if (is_server) {
        if (listen(made, 1))
            err(1, "listen");
        announce("listening", NULL);
        if ((made = accept(made, NULL, NULL)) < 0)
            err(1, "accept");
    } else if (connect(made, &there.any, sizeof there)) {
        err(1, "cannot connect to %s", server);
    }
    /* In Linux 6.1, L2CAP drops what the receive buffer cannot hold, and an RFCOMM write that the
     * send buffer cannot hold never returns. */
    if (setsockopt(made, SOL_SOCKET, SO_RCVBUFFORCE, &(int){BUFFER_SIZE}, sizeof(int)) ||
        setsockopt(made, SOL_SOCKET, SO_SNDBUFFORCE, &(int){BUFFER_SIZE}, sizeof(int)))
        err(1, "cannot enlarge the socket's buffers");
    announce("connected", NULL);
    return made;
}

static void copy(int from, int to, size_t size) {
    static uint8_t chunk[CHUNK_SIZE];
    for (ssize_t count; size > 0; size -= count) {
        if ((count = read(from, chunk, sizeof chunk)) <= 0)
            errx(1, "the last %zu bytes did not come", size);
        write_all(to, chunk, count);
    }
}

int main(int argc, char **argv) {
    if (argc != 8)
        errx(2, "usage: bluetooth-peer l2cap|rfcomm send|receive OWN SERVER SOURCE INBOX SIZE");
    is_l2cap = strcmp(argv[1], "l2cap") == 0;
    bool is_server = strcmp(argv[2], "receive") == 0;
    size_t size = strtoul(argv[7], NULL, 10);
    int link = meet(argv[3], argv[4], is_server);
    int file = is_server ? creat(file_in(argv[6], 0), 0600) : open(file_in(argv[5], 0), O_RDONLY);
    if (file < 0)
        err(1, "cannot open the file");
    if (is_server) {
        announce("prepared", NULL);
        copy(link, file, size);
        announce("received", NULL);
    } else {
        await_start();
        copy(file, link, size);
    }
    await_end();
    return 0;
}
