/* The server that att-central.c expects, on nigh's C API: gatt-server ADAPTER */
#include "common.h"
#include "endpoint.h"

#include <endian.h>
#include <string.h>

enum { VALUE_SIZE = 20 };

static nigh_gatt_characteristic characteristic = {
    .size = sizeof characteristic,
    .uuid = "BE01",
    .properties = NIGH_PROPERTY_READ | NIGH_PROPERTY_WRITE | NIGH_PROPERTY_NOTIFY};
static nigh_gatt_characteristic *characteristics[] = {&characteristic};
static nigh_gatt_service service = {.size = sizeof service,
                                    .uuid = "BE00",
                                    .characteristics = characteristics,
                                    .characteristic_count = 1};
static const nigh_advertisement_data advertisement = {.size = sizeof advertisement,
                                                      .local_name = "bench"};
static uint32_t sent, ordered;

static void notify(nigh_peripheral *peripheral) {
    for (; sent < ordered; sent++) {
        uint32_t value[VALUE_SIZE / sizeof sent] = {htole32(sent)};
        nigh_status status = nigh_peripheral_update_value_for_all(
            peripheral, characteristic.id, (uint8_t *)value, sizeof value, NULL);
        if (status == NIGH_ERR_FULL)
            return;
        check(status);
    }
}

static void on_event(const nigh_peripheral_event *event, void *peripheral) {
    const nigh_att_request_event *request = &event->as.request;
    switch (event->type) {
    case NIGH_EVENT_PERIPHERAL_STATUS:
        if (event->as.status->state == NIGH_PERIPHERAL_STATE_POWERED_ON)
            check(nigh_peripheral_add_service(peripheral, &service));
        break;
    case NIGH_EVENT_SERVICE_ADDED:
        check(nigh_peripheral_start_advertising(peripheral, &advertisement));
        break;
    case NIGH_EVENT_ADVERTISING_STARTED:
        announce("advertising", NULL);
        break;
    case NIGH_EVENT_SUBSCRIBED:
        announce("subscribed", NULL);
        break;
    case NIGH_EVENT_READ_REQUEST:
        check(nigh_peripheral_respond(peripheral, request->id, NIGH_ATT_SUCCESS,
                                      (uint8_t[VALUE_SIZE]){0}, VALUE_SIZE));
        break;
    case NIGH_EVENT_WRITE_REQUEST:
        check(nigh_peripheral_respond(peripheral, request->id, NIGH_ATT_SUCCESS, NULL, 0));
        if (request->value_len == sizeof ordered)
            memcpy(&ordered, request->value, sizeof ordered);
        ordered = le32toh(ordered);
        sent = 0;
        notify(peripheral);
        break;
    case NIGH_EVENT_READY_TO_UPDATE:
        notify(peripheral);
        break;
    }
}

int main(int argc, char **argv) {
    nigh_context *context;
    nigh_options *options;
    nigh_peripheral *peripheral;
    check(nigh_context_new(&context));
    check(nigh_options_new(&options));
    check(nigh_options_set_adapter(options, argc == 2 ? argv[1] : NULL));
    check(nigh_peripheral_new(context, options, &peripheral));
    check(nigh_peripheral_set_handler(peripheral, on_event, peripheral, NULL));
    for (;;)
        check(nigh_dispatch(context, -1));
}
