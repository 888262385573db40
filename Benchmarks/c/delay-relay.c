/* A link with delay, for kernels that lack netem: delay-relay TAP TAP MILLISECONDS
 *
 * It makes two tap devices, and passes each one's packets to the other. They stay as the large
 * segments that TCP hands to a network card, so a gigabit takes little of a core.
 */
#include "common.h"

#include <err.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { RING_SIZE = 16 << 20, LARGEST_PACKET = 68 << 10 };

struct packet {
    int64_t due;
    size_t size;
    uint8_t bytes[];
};

/* One direction. `head` and `tail` only grow, and a packet may overhang the end of the ring. */
struct lane {
    int from, to;
    int64_t delay_ns;
    uint8_t *ring;
    uint64_t head, tail;
};

static struct packet *packet_at(const struct lane *lane, uint64_t position) {
    return (struct packet *)(lane->ring + position % RING_SIZE);
}

static size_t footprint(size_t size) {
    return (sizeof(struct packet) + size + alignof(struct packet) - 1) & -alignof(struct packet);
}

static bool has_room(const struct lane *lane) {
    return lane->tail - lane->head + footprint(LARGEST_PACKET) <= RING_SIZE;
}

static void take_in(struct lane *lane) {
    while (has_room(lane)) {
        struct packet *packet = packet_at(lane, lane->tail);
        ssize_t size = read(lane->from, packet->bytes, LARGEST_PACKET);
        if (size <= 0)
            return;
        packet->due = now_ns() + lane->delay_ns;
        packet->size = size;
        lane->tail += footprint(size);
    }
}

/* Returns the nanoseconds until the next packet is due, or 0 if none waits. */
static int64_t let_out(struct lane *lane) {
    while (lane->head < lane->tail) {
        struct packet *packet = packet_at(lane, lane->head);
        int64_t wait = packet->due - now_ns();
        if (wait > 0)
            return wait;
        if (write(lane->to, packet->bytes, packet->size) < 0)
            warn("a packet was lost");
        lane->head += footprint(packet->size);
    }
    return 0;
}

static void *carry(void *argument) {
    struct lane *lane = argument;
    lane->ring = allocate(RING_SIZE + footprint(LARGEST_PACKET));
    for (;;) {
        int64_t wait = let_out(lane);
        struct timespec timeout = {wait / 1000000000, wait % 1000000000};
        struct pollfd input = {.fd = lane->from, .events = has_room(lane) ? POLLIN : 0};
        if (ppoll(&input, 1, wait ? &timeout : NULL, NULL) > 0)
            take_in(lane);
    }
    return NULL;
}

static int open_tap(const char *name) {
    struct ifreq request = {.ifr_flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR};
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
    int tap = open("/dev/net/tun", O_RDWR | O_NONBLOCK);
    if (tap < 0 || ioctl(tap, TUNSETIFF, &request) ||
        ioctl(tap, TUNSETOFFLOAD, TUN_F_CSUM | TUN_F_TSO4 | TUN_F_TSO6))
        err(1, "cannot make the tap device %s", name);
    return tap;
}

int main(int argc, char **argv) {
    if (argc != 4)
        errx(2, "usage: delay-relay TAP TAP MILLISECONDS");
    int first = open_tap(argv[1]), second = open_tap(argv[2]);
    int64_t delay_ns = atoll(argv[3]) * 1000000;
    static struct lane lanes[2];
    for (int i = 0; i < 2; i++) {
        lanes[i] = (struct lane){
            .from = i ? second : first, .to = i ? first : second, .delay_ns = delay_ns};
        pthread_t thread;
        if (pthread_create(&thread, NULL, carry, &lanes[i]))
            errx(1, "cannot start a thread");
    }
    announce("prepared", NULL);
    await_end();
}
