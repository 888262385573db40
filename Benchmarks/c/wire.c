#include "wire.h"

#include "common.h"

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <stdlib.h>
#include <unistd.h>

/* Room for 256 KiB of data, with its records' headers and tags. */
enum { TLS_BUFFER_SIZE = 257 << 10 };
static const int ON = 1;

static void check_tls(bool succeeded, const char *action) {
    if (!succeeded) {
        ERR_print_errors_fp(stderr);
        errx(1, "TLS: cannot %s", action);
    }
}

static struct sockaddr_in parse(const char *address) {
    struct sockaddr_in parsed = {.sin_family = AF_INET};
    char host[INET_ADDRSTRLEN];
    unsigned short port;
    if (sscanf(address, "%15[^:]:%hu", host, &port) != 2 || !inet_aton(host, &parsed.sin_addr))
        errx(2, "%s is not IPV4:PORT", address);
    parsed.sin_port = htons(port);
    return parsed;
}

static void use_new_certificate(SSL_CTX *context) {
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    check_tls(key && certificate && X509_gmtime_adj(X509_getm_notBefore(certificate), 0) &&
                  X509_gmtime_adj(X509_getm_notAfter(certificate), 3600) &&
                  X509_set_pubkey(certificate, key) && X509_sign(certificate, key, EVP_sha256()) &&
                  SSL_CTX_use_certificate(context, certificate) &&
                  SSL_CTX_use_PrivateKey(context, key),
              "make a certificate");
    X509_free(certificate);
    EVP_PKEY_free(key);
}

/* The handshake is not timed, so the client does not check the certificate. */
static SSL *shake_hands(int socket, bool is_server) {
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    check_tls(context && SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
                  SSL_CTX_set_ciphersuites(context, "TLS_AES_256_GCM_SHA384") &&
                  SSL_CTX_set_num_tickets(context, 0),
              "configure");
    /* By default, OpenSSL makes two system calls to read each record. */
    SSL_CTX_set_read_ahead(context, 1);
    SSL_CTX_set_default_read_buffer_len(context, TLS_BUFFER_SIZE);
    if (is_server)
        use_new_certificate(context);
    SSL *tls = SSL_new(context);
    check_tls(tls && SSL_set_fd(tls, socket) && (is_server ? SSL_accept : SSL_connect)(tls) == 1,
              "shake hands");
    SSL_CTX_free(context);
    return tls;
}

static struct wire establish(int socket, bool use_tls, bool is_server) {
    if (setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &ON, sizeof ON))
        err(1, "TCP_NODELAY");
    SSL *tls = use_tls ? shake_hands(socket, is_server) : NULL;
    announce("connected", ",\"cipher\":\"%s\"", tls ? SSL_get_cipher_name(tls) : "none");
    return (struct wire){socket, tls};
}

struct wire wire_accept(const char *address, bool use_tls) {
    struct sockaddr_in local = parse(address);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&local, sizeof local) ||
        listen(listener, 1))
        err(1, "cannot listen on %s", address);
    announce("listening", NULL);
    int accepted = accept(listener, NULL, NULL);
    if (accepted < 0)
        err(1, "accept");
    close(listener);
    return establish(accepted, use_tls, true);
}

struct wire wire_connect(const char *address, bool use_tls) {
    struct sockaddr_in remote = parse(address);
    int dialled = socket(AF_INET, SOCK_STREAM, 0);
    if (dialled < 0 || connect(dialled, (struct sockaddr *)&remote, sizeof remote))
        err(1, "cannot connect to %s", address);
    return establish(dialled, use_tls, false);
}

void wire_gather_records(struct wire wire) {
    if (!wire.tls)
        return;
    BIO *buffer = BIO_new(BIO_f_buffer());
    BIO *socket = BIO_new_socket(wire.socket, BIO_NOCLOSE);
    check_tls(buffer && socket && BIO_set_write_buffer_size(buffer, TLS_BUFFER_SIZE), "buffer");
    SSL_set0_wbio(wire.tls, BIO_push(buffer, socket));
}

void wire_write(struct wire wire, const void *data, size_t size) {
    if (wire.tls)
        check_tls(SSL_write(wire.tls, data, size) > 0 && BIO_flush(SSL_get_wbio(wire.tls)) > 0,
                  "write");
    else
        write_all(wire.socket, data, size);
}

static size_t read_some(struct wire wire, void *data, size_t size) {
    ssize_t count = wire.tls ? SSL_read(wire.tls, data, size) : read(wire.socket, data, size);
    if (count <= 0)
        errx(1, "the connection ended early");
    return count;
}

void wire_read(struct wire wire, void *data, size_t size) {
    for (size_t done = 0; done < size;)
        done += read_some(wire, (uint8_t *)data + done, size - done);
}
