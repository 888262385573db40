/* A blocking connection: plain TCP, or TLS 1.3 with AES-256-GCM. Any failure ends the program. */
#ifndef WIRE_H
#define WIRE_H

#include <openssl/ssl.h>
#include <stdbool.h>

struct wire {
    int socket;
    SSL *tls; /* NULL for plain TCP. */
};

/* `address` is IPV4:PORT. Both announce "connected". */
struct wire wire_accept(const char *address, bool use_tls);
struct wire wire_connect(const char *address, bool use_tls);

/* From now on, one wire_write() takes few system calls, and not one for each TLS record. */
void wire_gather_records(struct wire wire);
void wire_write(struct wire wire, const void *data, size_t size);
void wire_read(struct wire wire, void *data, size_t size);

#endif
