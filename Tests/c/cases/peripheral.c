/* A peripheral on a machine without Bluetooth. What needs a central is in Tests/bluetooth. */
#include "calls.h"

#include <sys/mman.h>

#define INVALID(call) RETURNS(NIGH_ERR_INVALID_ARGUMENT, call)
#define TOO_LARGE(call) RETURNS(NIGH_ERR_TOO_LARGE, call)
/* What sound input gets here, since nothing is powered on. */
#define SOUND(call) RETURNS(NIGH_ERR_INVALID_STATE, call)
#define BLAMES(expected, call, words)                                                              \
    do {                                                                                           \
        RETURNS(expected, call);                                                                   \
        if (!strstr(nigh_last_error(), words))                                                     \
            FAIL("\"%s\" lacks \"%s\"", nigh_last_error(), words);                                 \
    } while (0)

static const char filler[NIGH_LIMIT_ATTRIBUTE_VALUE + 1];

static nigh_context *context;
static nigh_peripheral *peripheral;
static nigh_peripheral_status last_status;
static atomic_int handled, released;

static nigh_gatt_descriptor descriptor;
static nigh_gatt_characteristic characteristic;
static nigh_gatt_service service;
static nigh_gatt_descriptor *descriptors[2];
static nigh_gatt_characteristic *characteristics[2];

static void note_status(const nigh_peripheral_event *event, void *user) {
    (void)user;
    EQUAL(event->type, NIGH_EVENT_PERIPHERAL_STATUS);
    EQUAL(event->size, offsetof(nigh_peripheral_event, as) + sizeof event->as.status);
    CHECK(!event->central);
    last_status = *event->as.status;
    handled++;
}

static void begin(void) {
    OK(nigh_context_new(&context));
    OK(nigh_peripheral_new(context, NULL, &peripheral));
}

static void end(void) {
    nigh_peripheral_free(peripheral);
    nigh_context_free(context);
}

static nigh_gatt_service *sound_tree(void) {
    descriptor = (nigh_gatt_descriptor){.size = sizeof descriptor, .uuid = "2901"};
    characteristic = (nigh_gatt_characteristic){.size = sizeof characteristic,
                                                .uuid = "0x2a37",
                                                .properties = NIGH_PROPERTY_READ,
                                                .descriptors = descriptors,
                                                .descriptor_count = 1};
    service = (nigh_gatt_service){.size = sizeof service,
                                  .uuid = "180D",
                                  .characteristics = characteristics,
                                  .characteristic_count = 1};
    descriptors[0] = descriptors[1] = &descriptor;
    characteristics[0] = characteristics[1] = &characteristic;
    return &service;
}

/* A copy that ends where memory does, so that reading past `size` is fatal. */
static void *at_the_edge(const void *original, size_t len, uint32_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    EQUAL(mprotect(pages + page, page, PROT_NONE), 0);
    char *copy = memcpy(pages + page - size, original, len < size ? len : size);
    return memcpy(copy, &size, sizeof size);
}

CASE(without_bluetooth_a_peripheral_is_unsupported_at_once) {
    begin();
    nigh_peripheral_status status = {.size = sizeof status};
    OK(nigh_peripheral_get_status(peripheral, &status));
    EQUAL(status.state, NIGH_PERIPHERAL_STATE_UNSUPPORTED);
    EQUAL(status.authorization, NIGH_AUTHORIZATION_NOT_DETERMINED);
    CHECK(*status.reason && !*status.adapter && !*status.address);

    /* The event waits for a handler, however late that comes. */
    OK(nigh_dispatch(context, GRACE_MS));
    OK(nigh_peripheral_set_handler(peripheral, note_status, &released, count_release));
    UNTIL(handled, OK(nigh_dispatch(context, 10)));
    EQUAL(last_status.size, sizeof last_status);
    EQUAL(last_status.state, NIGH_PERIPHERAL_STATE_UNSUPPORTED);
    SAME_TEXT(last_status.reason, status.reason);

    int is_advertising = 1;
    size_t count = 1;
    uint16_t psm;
    BLAMES(NIGH_ERR_INVALID_STATE, nigh_peripheral_add_service(peripheral, sound_tree()),
           status.reason);
    CHECK(!service.id && !characteristic.id && !descriptor.id);
    SOUND(nigh_peripheral_publish_l2cap_channel(peripheral, 0, &psm));
    OK(nigh_peripheral_stop_advertising(peripheral));
    OK(nigh_peripheral_remove_all_services(peripheral));
    OK(nigh_peripheral_is_advertising(peripheral, &is_advertising));
    OK(nigh_peripheral_services(peripheral, NULL, 0, &count));
    CHECK(!is_advertising && !count);
    end();
    CHECK(handled == 1 && released == 1);
}

CASE(a_peripheral_refuses_null_and_made_up_ids) {
    begin();
    size_t count;
    nigh_central central;
    INVALID(nigh_peripheral_new(context, NULL, NULL));
    INVALID(nigh_peripheral_get_status(peripheral, NULL));
    INVALID(nigh_peripheral_add_service(peripheral, NULL));
    INVALID(nigh_peripheral_services(peripheral, NULL, 1, &count));
    INVALID(nigh_peripheral_services(peripheral, NULL, 0, NULL));
    INVALID(nigh_peripheral_start_advertising(peripheral, NULL));
    INVALID(nigh_peripheral_is_advertising(peripheral, NULL));
    INVALID(nigh_peripheral_respond(peripheral, 1, NIGH_ATT_SUCCESS, NULL, 1));
    INVALID(nigh_peripheral_respond(peripheral, 1, 0x100, NULL, 0));
    INVALID(nigh_peripheral_respond_with_whole_value(peripheral, 1, NULL, 1));
    INVALID(nigh_peripheral_update_value(peripheral, 1, NULL, 1, NULL, 0, NULL));
    INVALID(nigh_peripheral_update_value_for_all(peripheral, 1, NULL, 1, NULL));
    INVALID(nigh_peripheral_update_value(peripheral, 1, "a", 1, NULL, 1, NULL));
    INVALID(nigh_peripheral_update_value(peripheral, 1, "a", 1, NULL, 0, &(nigh_update_result){0}));
    INVALID(nigh_peripheral_subscribed_centrals(peripheral, 1, NULL, sizeof central, 1, &count));
    INVALID(nigh_peripheral_subscribed_centrals(peripheral, 1, &central, 8, 1, &count));
    INVALID(nigh_peripheral_subscribed_centrals(peripheral, 1, &central, SIZE_MAX, 1, &count));
    INVALID(nigh_peripheral_subscribed_centrals(peripheral, 1, NULL, 0, 0, NULL));
    INVALID(nigh_peripheral_set_desired_connection_latency(peripheral, 1, 0));
    INVALID(nigh_peripheral_publish_l2cap_channel(peripheral, 0, NULL));
    TOO_LARGE(nigh_peripheral_respond(peripheral, 1, 0, filler, sizeof filler));
    TOO_LARGE(nigh_peripheral_respond_with_whole_value(peripheral, 1, filler, SIZE_MAX));
    TOO_LARGE(nigh_peripheral_update_value(peripheral, 1, filler, SIZE_MAX, NULL, 0, NULL));
    TOO_LARGE(nigh_peripheral_update_value(peripheral, 1, "a", 1, &central.id, SIZE_MAX, NULL));

    const uint64_t ids[] = {0, 1, UINT32_MAX, UINT64_MAX};
    for (size_t i = 0; i < COUNT(ids); i++) {
        const nigh_status gone = NIGH_ERR_UNKNOWN_ID;
        RETURNS(gone, nigh_peripheral_remove_service(peripheral, ids[i]));
        RETURNS(gone, nigh_peripheral_respond(peripheral, ids[i], NIGH_ATT_SUCCESS, NULL, 0));
        RETURNS(gone, nigh_peripheral_respond_with_whole_value(peripheral, ids[i], "a", 1));
        RETURNS(gone, nigh_peripheral_update_value(peripheral, ids[i], "a", 1, NULL, 0, NULL));
        RETURNS(gone, nigh_peripheral_update_value_for_all(peripheral, ids[i], "a", 1, NULL));
        RETURNS(gone, nigh_peripheral_subscribed_centrals(peripheral, ids[i], NULL, 0, 0, &count));
        RETURNS(gone, nigh_peripheral_unpublish_l2cap_channel(peripheral, (uint16_t)ids[i]));
        RETURNS(NIGH_ERR_NOT_CONNECTED, nigh_peripheral_set_desired_connection_latency(
                                            peripheral, ids[i], NIGH_LATENCY_LOW));
    }
    end();
}

CASE(a_peripheral_handle_can_be_freed_mistyped_or_orphaned) {
    begin();
    every_peripheral_call_returns(NIGH_ERR_INVALID_ARGUMENT, NULL);
    every_peripheral_call_returns(NIGH_ERR_INVALID_ARGUMENT, (nigh_peripheral *)context);
    every_manager_call_returns(NIGH_ERR_INVALID_ARGUMENT, (nigh_manager *)peripheral);
    nigh_peripheral_free(NULL);
    nigh_peripheral_free((nigh_peripheral *)context);
    nigh_manager_free((nigh_manager *)peripheral);
    OK(nigh_peripheral_stop_advertising(peripheral));
    nigh_context_free(context);
    every_peripheral_call_returns(NIGH_ERR_INVALID_STATE, peripheral);
    nigh_peripheral_free(peripheral);
    every_peripheral_call_returns(NIGH_ERR_INVALID_ARGUMENT, peripheral);
    nigh_peripheral_free(peripheral);
}

CASE(a_faulty_tree_names_its_field) {
#define TREE(change, expected, words)                                                              \
    sound_tree();                                                                                  \
    change;                                                                                        \
    BLAMES(NIGH_ERR_##expected, nigh_peripheral_add_service(peripheral, &service), words);         \
    CHECK(!service.id && !characteristic.id && !descriptor.id)
    begin();
    TREE(service.uuid = NULL, INVALID_ARGUMENT, "service.uuid is NULL");
    TREE(service.uuid = "180", INVALID_ARGUMENT, "service.uuid");
    TREE(characteristic.uuid = "2A3G", INVALID_ARGUMENT, "characteristics[0].uuid");
    TREE(descriptor.uuid = "\xff\xfe", INVALID_ARGUMENT, "descriptors[0].uuid is not UTF-8");
    TREE(descriptor.uuid = "2902", INVALID_ARGUMENT, "descriptors[0].uuid");
    TREE(service.characteristics = NULL, INVALID_ARGUMENT, "service.characteristics is NULL");
    TREE(characteristics[0] = NULL, INVALID_ARGUMENT, "characteristics[0] is NULL");
    TREE(descriptors[0] = NULL, INVALID_ARGUMENT, "descriptors[0] is NULL");
    TREE(characteristic.properties = 0, INVALID_ARGUMENT, "characteristics[0].properties");
    TREE(characteristic.properties = 1u << 31, INVALID_ARGUMENT, "characteristics[0].properties");
    TREE(descriptor.permissions = NIGH_PERMISSION_NONE | 1, INVALID_ARGUMENT, "[0].permissions");
    TREE(characteristic.value_len = 1, INVALID_ARGUMENT, "characteristics[0].value is NULL");
    TREE((descriptor.value = filler, descriptor.value_len = sizeof filler), TOO_LARGE, "[0].value");
    TREE(service.characteristic_count = 2, INVALID_ARGUMENT, "characteristics[1] is in the");
    TREE(characteristic.descriptor_count = 2, INVALID_ARGUMENT, "descriptors[1] is in the");
    TREE(characteristics[0] = (void *)&service, INVALID_ARGUMENT, "twice");
    TREE(descriptors[0] = (void *)&characteristic, INVALID_ARGUMENT, "twice");
    TREE(service.characteristic_count = SIZE_MAX, TOO_LARGE, "service.characteristics");
    TREE(characteristic.descriptor_count = 1025, TOO_LARGE, "descriptors");
    TREE(service.included_service_count = 1, INVALID_ARGUMENT, "included_services is NULL");
    TREE(service.included_service_count = SIZE_MAX, TOO_LARGE, "included_services");
    TREE((service.included_services = &service.id, service.included_service_count = 1),
         INVALID_STATE, "included_services[0] was not added");
    end();
}

CASE(a_service_holds_1024_attributes) {
    static nigh_gatt_descriptor many[1024], *pointers[COUNT(many)];
    begin();
    sound_tree();
    for (size_t i = 0; i < COUNT(many); i++)
        *(pointers[i] = &many[i]) = descriptor;
    characteristic.descriptors = pointers;
    characteristic.descriptor_count = COUNT(many) - 1;
    SOUND(nigh_peripheral_add_service(peripheral, &service));
    characteristic.descriptor_count++;
    BLAMES(NIGH_ERR_TOO_LARGE, nigh_peripheral_add_service(peripheral, &service), "split");
    end();
}

CASE(structs_may_be_longer_but_not_shorter) {
    begin();
    const nigh_advertisement_data advertisement = {.size = sizeof advertisement, .local_name = "a"};
    const uint32_t unset[] = {0, 4, UINT32_MAX};
    for (size_t i = 0; i < COUNT(unset); i++) {
        sound_tree()->size = unset[i];
        BLAMES(NIGH_ERR_INVALID_ARGUMENT, nigh_peripheral_add_service(peripheral, &service),
               "service.size");
    }
    INVALID(nigh_peripheral_add_service(peripheral, at_the_edge(sound_tree(), sizeof service, 8)));
    descriptors[0] = at_the_edge(&descriptor, sizeof descriptor, sizeof descriptor - 8);
    BLAMES(NIGH_ERR_INVALID_ARGUMENT, nigh_peripheral_add_service(peripheral, &service),
           "descriptors[0].size");
    INVALID(nigh_peripheral_start_advertising(peripheral, at_the_edge(&advertisement, 8, 8)));
    INVALID(nigh_peripheral_get_status(peripheral, at_the_edge(filler, 8, 8)));

    sound_tree();
    char *longer = at_the_edge(&characteristic, sizeof characteristic, sizeof characteristic + 16);
    characteristics[0] = (nigh_gatt_characteristic *)longer;
    SOUND(nigh_peripheral_add_service(peripheral, &service));
    longer[sizeof characteristic + 15] = 1;
    BLAMES(NIGH_ERR_UNSUPPORTED, nigh_peripheral_add_service(peripheral, &service), "newer");

    nigh_peripheral_status *status = at_the_edge(filler, 8, sizeof *status + 8);
    memset(status + 1, 'x', 8);
    OK(nigh_peripheral_get_status(peripheral, status));
    EQUAL(status->size, sizeof *status);
    EQUAL(memcmp(status + 1, "xxxxxxxx", 8), 0);
    end();
}

CASE(a_faulty_advertisement_names_its_field) {
#define ADVERTISE(expected, words, ...)                                                            \
    BLAMES(NIGH_ERR_##expected,                                                                    \
           nigh_peripheral_start_advertising(                                                      \
               peripheral,                                                                         \
               &(nigh_advertisement_data){.size = sizeof(nigh_advertisement_data), __VA_ARGS__}),  \
           words)
    const char *uuids[] = {"180d", "heart"};
    const nigh_service_data twice[] = {{"180D", "a", 1}, {"0x180d", "b", 1}};
    const nigh_manufacturer_data data[] = {{1, NULL, 0}, {2, NULL, 1}, {3, filler, SIZE_MAX}};
    begin();
    ADVERTISE(INVALID_STATE, "", .service_uuids = uuids, .service_uuid_count = 1);
    ADVERTISE(INVALID_ARGUMENT, "local_name is not UTF-8", .local_name = "\xc3");
    ADVERTISE(INVALID_ARGUMENT, "uuids[1]", .service_uuids = uuids, .service_uuid_count = 2);
    ADVERTISE(INVALID_ARGUMENT, "service_uuids is NULL", .service_uuid_count = 1);
    ADVERTISE(TOO_LARGE, "service_uuids", .service_uuids = uuids, .service_uuid_count = SIZE_MAX);
    ADVERTISE(INVALID_ARGUMENT, "service_data[1]", .service_data = twice, .service_data_count = 2);
    ADVERTISE(INVALID_ARGUMENT, "[1].data", .manufacturer_data = data,
              .manufacturer_data_count = 2);
    ADVERTISE(TOO_LARGE, "[0].data", .manufacturer_data = data + 2, .manufacturer_data_count = 1);
    ADVERTISE(INVALID_ARGUMENT, "interval", .interval_ms = UINT32_MAX);
    ADVERTISE(INVALID_ARGUMENT, "dBm", .has_transmit_power = 1, .transmit_power = INT32_MIN);
    ADVERTISE(INVALID_STATE, "", .transmit_power = INT32_MIN);
    end();
}

CASE(uuids_have_one_normal_form) {
    char normal[37];
    const char *forms[][2] = {
        {"0x180d", "180D"},
        {" 0000180D-0000-1000-8000-00805f9b34fb\r\n", "180D"},
        {"0001180d", "0001180D"},
        {"6e400001b5a3f393e0a9e50e24dcca9e", "6E400001-B5A3-F393-E0A9-E50E24DCCA9E"}};
    for (size_t i = 0; i < COUNT(forms); i++) {
        OK(nigh_uuid_normalize(forms[i][0], normal, sizeof normal));
        SAME_TEXT(normal, forms[i][1]);
    }
    const char *bad[] = {NULL, "", "0x", "18d", "180Z", "\xff\xff\xff\xff"};
    for (size_t i = 0; i < COUNT(bad); i++)
        INVALID(nigh_uuid_normalize(bad[i], normal, sizeof normal));
    INVALID(nigh_uuid_normalize("180D", normal, 4));
    INVALID(nigh_uuid_normalize("180D", NULL, 5));
    SAME_TEXT(normal, forms[3][1]);
}

CASE(peripheral_options_are_checked_in_any_order) {
    nigh_options *options;
    OK(nigh_context_new(&context));
    OK(nigh_options_new(&options));
    INVALID(nigh_options_set_adapter(options, "wlan0"));
    INVALID(nigh_options_set_adapter(options, "\xff"));
    INVALID(nigh_options_set_state_directory(options, ""));
    INVALID(nigh_options_set_restore_identifier(options, ""));
    OK(nigh_options_set_adapter(options, "HCI1"));
    OK(nigh_options_set_show_power_alert(options, 1));
    OK(nigh_options_set_restore_identifier(options, "monitor"));
    BLAMES(NIGH_ERR_INVALID_ARGUMENT, nigh_peripheral_new(context, options, &peripheral),
           "irectory");
    OK(nigh_options_set_state_directory(options, "state"));
    OK(nigh_peripheral_new(context, options, &peripheral));
    nigh_options_free(options);
    end();
}

static void free_everything(const nigh_peripheral_event *event, void *user) {
    end();
    EQUAL(released, 0);
    note_status(event, user);
}

CASE(a_peripheral_can_be_freed_in_its_handler) {
    begin();
    OK(nigh_peripheral_set_handler(peripheral, free_everything, &released, count_release));
    UNTIL(handled, OK(nigh_dispatch(context, 10)));
    EQUAL(released, 1);
    CHECK(*last_status.reason);
}

static void *call_until_freed(void *unused) {
    nigh_status status;
    while ((status = nigh_peripheral_respond(peripheral, 1, 0, NULL, 0)) == NIGH_ERR_UNKNOWN_ID) {
        nigh_peripheral_status now = {.size = sizeof now};
        nigh_peripheral_get_status(peripheral, &now);
        handled++;
    }
    CHECK(status == NIGH_ERR_INVALID_ARGUMENT || status == NIGH_ERR_INVALID_STATE);
    return unused;
}

CASE(a_peripheral_can_be_freed_under_other_threads) {
    for (int round = 0; round < 10; round++) {
        begin();
        handled = 0;
        OK(nigh_start_dispatch_thread(context));
        OK(nigh_peripheral_set_handler(peripheral, NULL, NULL, NULL));
        pthread_t first = start_thread(call_until_freed, NULL);
        pthread_t second = start_thread(call_until_freed, NULL);
        WAIT_UNTIL(handled > 20);
        end();
        join_thread(first);
        join_thread(second);
    }
}
