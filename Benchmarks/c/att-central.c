/* The least that a central can be: att-central SOCKET ADDRESS read|notify COUNT
 *
 * It speaks HCI to a controller of the rig, with no kernel or daemon on its side, so that the
 * emulated CPU goes to the server. That has one characteristic, 0xBE01: a read gives VALUE_SIZE
 * bytes, and a write of N starts N notifications, each of which opens with its number.
 */
#include "common.h"

#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { VALUE_SIZE = 20, CHARACTERISTIC = 0xBE01, SILENCE_S = 20, WARM_UP_SHARE = 5 };
enum { HCI_COMMAND = 1, HCI_DATA = 2, HCI_EVENT = 4, ATT_CHANNEL = 4, ATT_OFFSET = 9 };
enum {
    ERROR = 0x01,
    READ_BY_TYPE = 0x08,
    READ = 0x0A,
    WRITE = 0x12,
    NOTIFICATION = 0x1B,
    NOT_SUPPORTED = 0x06,
};

#define LE16(number) ((number) & 0xFF), ((number) >> 8 & 0xFF)
#define SEND_ATT(...) send_att((uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static int controller;
static uint16_t connection;
static uint8_t packet[1024];
static uint8_t *const pdu = packet + ATT_OFFSET;

static uint16_t le16(const uint8_t *bytes) { return bytes[0] | bytes[1] << 8; }

/* Returns the packet's size, or 0 after a long silence. */
static size_t receive(void) {
    ssize_t size = recv(controller, packet, sizeof packet, 0);
    if (size < 0 && errno == EAGAIN)
        return 0;
    if (size <= 0)
        err(1, "the controller has gone");
    if (packet[0] == HCI_EVENT && packet[1] == 0x05)
        errx(1, "the server disconnected");
    return size;
}

static void send_att(const uint8_t *bytes, size_t size) {
    uint8_t out[64] = {HCI_DATA, LE16(connection), LE16(size + 4), LE16(size), LE16(ATT_CHANNEL)};
    memcpy(out + ATT_OFFSET, bytes, size);
    write_all(controller, out, ATT_OFFSET + size);
}

/* Fills `pdu` with what the server sends next. bluetoothd's own requests are turned down. */
static size_t receive_att(void) {
    for (size_t size; (size = receive());) {
        if (packet[0] != HCI_DATA || size <= ATT_OFFSET || le16(packet + 7) != ATT_CHANNEL)
            continue;
        if (pdu[0] & 1)
            return size - ATT_OFFSET;
        SEND_ATT(ERROR, pdu[0], LE16(0), NOT_SUPPORTED);
    }
    return 0;
}

static size_t await_response(uint8_t request) {
    size_t size = receive_att();
    if (!size || pdu[0] != request + 1)
        errx(1, "request 0x%02x got %s", request, size ? "another answer" : "no answer");
    return size;
}

static void connect_to(const char *path, const char *address) {
    struct sockaddr_un place = {.sun_family = AF_UNIX};
    snprintf(place.sun_path, sizeof place.sun_path, "%s", path);
    struct timeval silence = {.tv_sec = SILENCE_S};
    controller = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (setsockopt(controller, SOL_SOCKET, SO_RCVTIMEO, &silence, sizeof silence) ||
        connect(controller, (struct sockaddr *)&place, sizeof place))
        err(1, "cannot reach %s", path);

    /* LE Extended Create Connection, between public addresses on the 1M PHY. */
    uint8_t command[30] = {HCI_COMMAND, LE16(0x2043), 26,      [13] = 1, LE16(96),
                           LE16(96),    LE16(6),      LE16(6), LE16(0),  LE16(400)};
    uint8_t *peer = command + 7;
    if (sscanf(address, "%hhx:%hhx:%hhx:%hhx:%hhx:%hhx", peer + 5, peer + 4, peer + 3, peer + 2,
               peer + 1, peer) != 6)
        errx(1, "%s is not an address", address);
    write_all(controller, command, sizeof command);
    do {
        if (!receive())
            errx(1, "%s does not advertise", address);
    } while (packet[0] != HCI_EVENT || packet[1] != 0x3E || packet[3] != 0x0A);
    connection = le16(packet + 5);
}

static uint16_t find_value_handle(void) {
    for (uint16_t start = 1;;) {
        SEND_ATT(READ_BY_TYPE, LE16(start), LE16(0xFFFF), LE16(0x2803));
        size_t size = await_response(READ_BY_TYPE), step = pdu[1];
        for (size_t at = 2; at + step <= size; at += step) {
            start = le16(pdu + at + 3);
            if (le16(pdu + at + step - (step == 7 ? 2 : 4)) == CHARACTERISTIC)
                return start;
        }
    }
}

static void time_reads(uint16_t handle, size_t count, const char *event) {
    int64_t *trips = allocate(count * sizeof *trips);
    for (size_t i = 0; i < count; i++) {
        int64_t start = now_ns();
        SEND_ATT(READ, LE16(handle));
        if (await_response(READ) != 1 + VALUE_SIZE)
            errx(1, "a read gave the wrong length");
        trips[i] = now_ns() - start;
    }
    announce_durations(event, trips, count);
}

static void time_notifications(uint16_t handle, size_t count, const char *event) {
    size_t arrived = 0, misplaced = 0;
    int64_t start = now_ns(), end = start;
    SEND_ATT(WRITE, LE16(handle), LE16(count), LE16(count >> 16));
    for (size_t size, next = 0; arrived < count && (size = receive_att());) {
        if (pdu[0] != NOTIFICATION)
            continue;
        if (size != 3 + VALUE_SIZE)
            errx(1, "a notification has the wrong length");
        size_t number = le16(pdu + 3) | (size_t)le16(pdu + 5) << 16;
        misplaced += number < next;
        next = number + 1;
        arrived++;
        end = now_ns();
    }
    announce(event, ",\"arrived\":%zu,\"misplaced\":%zu,\"seconds\":%.9f", arrived, misplaced,
             (end - start) / 1e9);
}

int main(int argc, char **argv) {
    if (argc != 5)
        errx(2, "usage: att-central SOCKET ADDRESS read|notify COUNT");
    bool is_reading = strcmp(argv[3], "read") == 0;
    size_t count = strtoul(argv[4], NULL, 10);
    void (*work)(uint16_t, size_t, const char *) = is_reading ? time_reads : time_notifications;

    connect_to(argv[1], argv[2]);
    uint16_t handle = find_value_handle();
    /* BlueZ puts the client configuration descriptor right after the value. */
    SEND_ATT(WRITE, LE16(handle + 1), LE16(1));
    await_response(WRITE);
    await_start();
    /* The emulator translates code as it first runs. */
    work(handle, count / WARM_UP_SHARE + 1, "warm");
    await_start();
    work(handle, count, "timed");
    await_end();
    return 0;
}
