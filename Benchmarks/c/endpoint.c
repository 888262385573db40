#include "endpoint.h"

#include "common.h"

#include <err.h>

void check(nigh_status status) {
    if (status != NIGH_OK)
        errx(1, "%s", nigh_last_error());
}

static const char *cipher_name(nigh_cipher cipher) {
    switch (cipher) {
    case NIGH_CIPHER_AES_256_GCM:
        return "aes-256-gcm";
    case NIGH_CIPHER_AES_256_CBC_HMAC:
        return "aes-256-cbc-hmac";
    default:
        return "unknown";
    }
}

static const char *medium_name(nigh_medium medium) {
    switch (medium) {
    case NIGH_MEDIUM_LAN:
        return "lan";
    case NIGH_MEDIUM_BLE:
        return "ble";
    case NIGH_MEDIUM_CLASSIC:
        return "classic";
    default:
        return "another medium";
    }
}

static void on_event(const nigh_event *event, void *user) {
    struct endpoint *endpoint = user;
    nigh_manager *manager = endpoint->manager;

    switch (event->type) {
    case NIGH_EVENT_ADVERTISING:
        announce("advertising", NULL);
        break;
    case NIGH_EVENT_PEER_FOUND:
        check(nigh_manager_request(manager, event->peer->id, NULL, 0, 0));
        check(nigh_manager_stop_discovery(manager));
        break;
    case NIGH_EVENT_REQUEST:
        check(nigh_manager_accept(manager, event->as.request.question));
        break;
    case NIGH_EVENT_VERIFY:
        check(nigh_manager_accept(manager, event->as.verify.question));
        break;
    case NIGH_EVENT_CONNECTED:
        endpoint->peer = event->peer->id;
        announce("connected", ",\"cipher\":\"%s\",\"medium\":\"%s\"",
                 cipher_name(event->as.connected.cipher), medium_name(event->as.connected.medium));
        break;
    case NIGH_EVENT_OFFER:
        /* A stream comes with no name of its own. */
        check(nigh_manager_receive_into_directory(
            manager, event->as.offer.payload, endpoint->inbox,
            event->as.offer.kind == NIGH_PAYLOAD_STREAM ? "0" : NULL));
        break;
    case NIGH_EVENT_SENT:
    case NIGH_EVENT_RECEIVED:
        if (event->as.result.status != NIGH_OK)
            errx(1, "%s", event->as.result.message);
        endpoint->sent += event->type == NIGH_EVENT_SENT;
        break;
    case NIGH_EVENT_READY:
        endpoint->is_full = false;
        break;
    case NIGH_EVENT_CONNECTION_FAILED:
    case NIGH_EVENT_DISCONNECTED:
        errx(1, "%s", event->as.ended.message);
    case NIGH_EVENT_MEDIUM_ERROR:
        errx(1, "%s", event->as.medium_error.message);
    }
    if (endpoint->handle)
        endpoint->handle(event, endpoint->user);
}

void endpoint_open(struct endpoint *endpoint, nigh_context *context, bool extensions,
                   uint16_t port) {
    nigh_options *options;
    endpoint->context = context;
    check(nigh_options_new(&options));
    check(nigh_options_set_extensions(options, extensions));
    check(nigh_options_set_port(options, port));
    check(nigh_options_set_adapter(options, endpoint->adapter));
    check(nigh_manager_new(context, "com.example.bench", NIGH_STRATEGY_CLUSTER, options,
                           &endpoint->manager));
    nigh_options_free(options);
    check(nigh_manager_set_handler(endpoint->manager, on_event, endpoint, NULL));
}

void endpoint_step(struct endpoint *endpoint) { check(nigh_dispatch(endpoint->context, -1)); }

void endpoint_await_peer(struct endpoint *endpoint) {
    while (!endpoint->peer)
        endpoint_step(endpoint);
}

bool endpoint_took(struct endpoint *endpoint, nigh_status status) {
    if (status != NIGH_ERR_FULL) {
        check(status);
        return true;
    }
    for (endpoint->is_full = true; endpoint->is_full;)
        endpoint_step(endpoint);
    return false;
}

void endpoint_send_message(struct endpoint *endpoint, const void *message) {
    while (!endpoint_took(endpoint, nigh_manager_send_bytes(endpoint->manager, &endpoint->peer, 1,
                                                            message, MESSAGE_SIZE, NULL))) {
    }
}
