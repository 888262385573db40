/* Linux networking that Swift's Glibc module lacks. */
#ifndef CNET_H
#define CNET_H

#include <linux/rtnetlink.h>
#include <stdint.h>

/* Interface flags of <linux/if.h>, which clashes with <net/if.h>. */
static const uint32_t CNET_IFF_LOWER_UP = 1u << 16;
static const uint32_t CNET_IFF_DORMANT = 1u << 17;

/* accept() for a socket that does not block and closes on exec. */
int cnet_accept(int listener);

/* How many bytes the peer of a TCP socket has acknowledged, or 0 if that is unknown. */
uint64_t cnet_acknowledged_bytes(int fd);

/* How many bytes were written and are not yet acknowledged. A FIN counts as one. */
int cnet_outstanding_bytes(int fd);

#endif
