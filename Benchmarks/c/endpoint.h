/* A nigh manager that accepts everyone. Any failure ends the program. */
#ifndef ENDPOINT_H
#define ENDPOINT_H

#include <nigh.h>
#include <stdbool.h>

struct endpoint {
    nigh_context *context;
    nigh_manager *manager;
    nigh_peer_id peer; /* The latest to connect. */
    bool is_full;
    const char *inbox;    /* Where files and streams go. */
    const char *adapter;  /* NULL lets nigh choose. */
    size_t sent;          /* How many sends have finished. */
    nigh_event_fn handle; /* If set, it sees each event too. */
    void *user;
};

void check(nigh_status status);

/* A `port` of 0 lets the system choose. */
void endpoint_open(struct endpoint *, nigh_context *, bool extensions, uint16_t port);
/* Runs the handlers of the next events. */
void endpoint_step(struct endpoint *);
void endpoint_await_peer(struct endpoint *);
/* Whether a send was taken. If the queue was full, it returns once there is room. */
bool endpoint_took(struct endpoint *, nigh_status status);
void endpoint_send_message(struct endpoint *, const void *message);

#endif
