/* A Bluetooth LE heart rate monitor that any phone can read.
 *
 *     cc heart_rate.c -o heart_rate $(pkg-config --cflags --libs nigh)
 *     ./heart_rate [ADAPTER]
 */
#define _POSIX_C_SOURCE 200809L

#include <nigh.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CHEST = 0x01, RESET_ENERGY = 0x01, CONTROL_POINT_NOT_SUPPORTED = 0x80 };

static nigh_gatt_characteristic measurement = {
    .size = sizeof measurement, .uuid = "2A37", .properties = NIGH_PROPERTY_NOTIFY};
static nigh_gatt_characteristic location = {.size = sizeof location,
                                            .uuid = "2A38",
                                            .properties = NIGH_PROPERTY_READ,
                                            .value = (const uint8_t[]){CHEST},
                                            .value_len = 1};
static nigh_gatt_characteristic control_point = {
    .size = sizeof control_point, .uuid = "2A39", .properties = NIGH_PROPERTY_WRITE};
static nigh_gatt_characteristic *characteristics[] = {&measurement, &location, &control_point};
static nigh_gatt_service service = {.size = sizeof service,
                                    .uuid = "180D",
                                    .characteristics = characteristics,
                                    .characteristic_count = 3};
static const nigh_advertisement_data advertisement = {.size = sizeof advertisement,
                                                      .local_name = "nigh heart",
                                                      .service_uuids = &service.uuid,
                                                      .service_uuid_count = 1};

static void complain(const char *reason) {
    if (*reason)
        fprintf(stderr, "heart_rate: %s\n", reason);
}

static void check(nigh_status status) {
    if (status != NIGH_OK) {
        complain(nigh_last_error());
        exit(EXIT_FAILURE);
    }
}

/* Once published, it all comes back by itself after an outage. */
static void on_status(nigh_peripheral *peripheral, const nigh_peripheral_status *status) {
    complain(status->reason);
    if (service.id)
        return;
    if (status->state == NIGH_PERIPHERAL_STATE_UNSUPPORTED)
        exit(EXIT_FAILURE);
    if (status->state == NIGH_PERIPHERAL_STATE_POWERED_ON) {
        check(nigh_peripheral_add_service(peripheral, &service));
        check(nigh_peripheral_start_advertising(peripheral, &advertisement));
    }
}

/* A response fails only if the central has left meanwhile. */
static void on_write(nigh_peripheral *peripheral, const nigh_att_request_event *request) {
    int is_known = request->value_len == 1 && request->value[0] == RESET_ENERGY;
    nigh_peripheral_respond(peripheral, request->id,
                            is_known ? NIGH_ATT_SUCCESS : CONTROL_POINT_NOT_SUPPORTED, NULL, 0);
}

static void on_event(const nigh_peripheral_event *event, void *peripheral) {
    switch (event->type) {
    case NIGH_EVENT_PERIPHERAL_STATUS:
        on_status(peripheral, event->as.status);
        break;
    case NIGH_EVENT_WRITE_REQUEST:
        on_write(peripheral, &event->as.request);
        break;
    case NIGH_EVENT_SERVICE_ADDED:
        complain(event->as.service_added.message);
        break;
    case NIGH_EVENT_ADVERTISING_STARTED:
        complain(event->as.advertising_started.message);
        if (event->as.advertising_started.status == NIGH_OK)
            puts("advertising as nigh heart");
        break;
    case NIGH_EVENT_PERIPHERAL_ERROR:
        complain(event->as.error.message);
        break;
    }
}

/* If a central is so slow that the queue is full, this beat is skipped. */
static void beat(nigh_peripheral *peripheral) {
    const uint8_t flags_and_rate[] = {0, (uint8_t)(60 + rand() % 21)};
    if (service.id)
        nigh_peripheral_update_value_for_all(peripheral, measurement.id, flags_and_rate,
                                             sizeof flags_and_rate, NULL);
}

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* It runs until a signal ends it. BlueZ then withdraws what it published. */
int main(int argc, char **argv) {
    if (argc > 2) {
        fputs("usage: heart_rate [ADAPTER]\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);

    nigh_context *context;
    nigh_options *options;
    nigh_peripheral *peripheral;
    check(nigh_context_new(&context));
    check(nigh_options_new(&options));
    check(nigh_options_set_adapter(options, argc == 2 ? argv[1] : NULL));
    check(nigh_peripheral_new(context, options, &peripheral));
    nigh_options_free(options);
    check(nigh_peripheral_set_handler(peripheral, on_event, peripheral, NULL));

    for (;;) {
        int64_t next_beat = now_ms() + 1000;
        for (int64_t left = 1000; left > 0; left = next_beat - now_ms())
            check(nigh_dispatch(context, (int)left));
        beat(peripheral);
    }
}
