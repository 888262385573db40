/* The peripheral's C API with a real central, which test_c_api.py plays. A line on stdout tells
 * it what to do next. */
#include "host.h"

#include <sys/socket.h>

#define EXPECT(type, inspect) expect(NIGH_EVENT_##type, inspect)

typedef void inspect_fn(const nigh_peripheral_event *event);

static nigh_context *context;
static nigh_peripheral *peripheral;

static nigh_gatt_descriptor label = {
    .size = sizeof label, .uuid = "2901", .value = "label", .value_len = 5};
static nigh_gatt_descriptor setting = {.size = sizeof setting,
                                       .uuid = "AB0D",
                                       .permissions = NIGH_PERMISSION_WRITEABLE};
static nigh_gatt_descriptor *descriptors[] = {&label, &setting};
static nigh_gatt_characteristic data = {
    .size = sizeof data,
    .uuid = "0xab01",
    .properties = NIGH_PROPERTY_READ | NIGH_PROPERTY_WRITE | NIGH_PROPERTY_NOTIFY,
    .descriptors = descriptors,
    .descriptor_count = 2};
static nigh_gatt_characteristic sealed = {.size = sizeof sealed,
                                          .uuid = "AB02",
                                          .properties = NIGH_PROPERTY_READ,
                                          .permissions = NIGH_PERMISSION_NONE};
static nigh_gatt_characteristic *characteristics[] = {&data, &sealed};
static nigh_gatt_service inner = {.size = sizeof inner, .uuid = "AB10", .secondary = 1};
static nigh_gatt_service outer = {.size = sizeof outer,
                                  .uuid = "AB00",
                                  .characteristics = characteristics,
                                  .characteristic_count = 2,
                                  .included_services = &inner.id,
                                  .included_service_count = 1};

/* The handler runs on the dispatch thread, and holds each event until the case has asked for it. */
static _Atomic nigh_peripheral_event_type wanted;
static inspect_fn *_Atomic inspector;
static atomic_bool is_done;
static atomic_int released;

static nigh_central central;
static nigh_att_request_event request;
static char written[64];
static int channel;
static uint16_t psm;

static void on_event(const nigh_peripheral_event *event, void *user) {
    (void)user;
    if (event->type == NIGH_EVENT_PERIPHERAL_ERROR)
        FAIL("%s", event->as.error.message);
    WAIT_UNTIL(wanted || is_done);
    if (event->type != wanted)
        return;
    if (event->central)
        central = *event->central;
    if (inspector)
        inspector(event);
    wanted = 0;
}

static void on_release(void *user) {
    (void)user;
    released++;
}

/* Skips to the next event of this type. */
static void expect(nigh_peripheral_event_type type, inspect_fn *inspect) {
    inspector = inspect;
    wanted = type;
    WAIT_UNTIL(!wanted);
}

static void ask(const char *step) {
    puts(step);
    fflush(stdout);
}

static void open_peripheral(void) {
    nigh_options *options;
    OK(nigh_options_new(&options));
    OK(nigh_options_set_adapter(options, "hci0"));
    OK(nigh_options_set_restore_identifier(options, "tour"));
    OK(nigh_options_set_state_directory(options, "state"));
    OK(nigh_peripheral_new(context, options, &peripheral));
    nigh_options_free(options);
    OK(nigh_peripheral_set_handler(peripheral, on_event, NULL, on_release));
}

static bool is_powered_on(void) {
    nigh_peripheral_status status = {.size = sizeof status};
    OK(nigh_peripheral_get_status(peripheral, &status));
    if (status.state != NIGH_PERIPHERAL_STATE_POWERED_ON)
        return false;
    SAME_TEXT(status.adapter, "hci0");
    CHECK(status.authorization == NIGH_AUTHORIZATION_AUTHORIZED && !*status.reason);
    printf("address %s %d\n", status.address, status.can_update_chosen_centrals);
    return true;
}

static void is_added(const nigh_peripheral_event *event) {
    OK(event->as.service_added.status);
    CHECK(event->as.service_added.service == inner.id ||
          event->as.service_added.service == outer.id);
}

static void lost_only_what_is_too_long(const nigh_peripheral_event *event) {
    const nigh_advertising_started_event *started = &event->as.advertising_started;
    SAME_TEXT(started->message, "");
    CHECK(started->adjustment_count == 1 && !started->extended);
    const nigh_adjustment *lost = started->adjustments[0];
    EQUAL(lost->field, NIGH_ADVERTISEMENT_FIELD_MANUFACTURER_DATA);
    EQUAL(lost->change, NIGH_ADVERTISEMENT_CHANGE_LEFT_OUT);
    CHECK(lost->company_id == 0xFFFF && !lost->uuid && *lost->message);
    const nigh_advertisement_data *on_air = started->advertisement;
    SAME_TEXT(on_air->local_name, "tour");
    CHECK(on_air->service_data_count == 1 && on_air->manufacturer_data_count == 0);
    SAME_TEXT(on_air->service_data[0].uuid, "AB00");
}

static void publish(void) {
    RETURNS(NIGH_ERR_INVALID_STATE, nigh_peripheral_add_service(peripheral, &outer));
    OK(nigh_peripheral_add_service(peripheral, &inner));
    OK(nigh_peripheral_add_service(peripheral, &outer));
    EXPECT(SERVICE_ADDED, is_added);
    EXPECT(SERVICE_ADDED, is_added);
    const nigh_attribute_id first = setting.id;
    OK(nigh_peripheral_add_service(peripheral, &outer));
    EXPECT(SERVICE_ADDED, is_added);
    CHECK(first && setting.id == first);

    nigh_attribute_id ids[3] = {0};
    size_t count;
    OK(nigh_peripheral_services(peripheral, ids, 3, &count));
    CHECK(count == 2 && ids[0] == inner.id && ids[1] == outer.id);
    RETURNS(NIGH_ERR_INVALID_STATE, nigh_peripheral_remove_service(peripheral, inner.id));

    static const char long_data[40];
    const nigh_advertisement_data advertisement = {
        .size = sizeof advertisement,
        .local_name = "tour",
        .service_data = &(nigh_service_data){"ab00", "hi", 2},
        .service_data_count = 1,
        .manufacturer_data = &(nigh_manufacturer_data){0xFFFF, long_data, sizeof long_data},
        .manufacturer_data_count = 1};
    OK(nigh_peripheral_start_advertising(peripheral, &advertisement));
    EXPECT(ADVERTISING_STARTED, lost_only_what_is_too_long);
    int is_advertising;
    OK(nigh_peripheral_is_advertising(peripheral, &is_advertising));
    EQUAL(is_advertising, 1);
}

static void keep_request(const nigh_peripheral_event *event) {
    request = event->as.request;
    CHECK(request.characteristic == data.id && request.needs_response && request.offset == 0);
    snprintf(written, sizeof written, "%.*s", (int)request.value_len, request.value);
}

/* Every response comes from another thread than the handler's, after that has returned. */
static void answer_requests(void) {
    ask("read and write");
    EXPECT(READ_REQUEST, keep_request);
    printf("central %s\n", central.address);
    OK(nigh_peripheral_respond_with_whole_value(peripheral, request.id, "whole", 5));
    RETURNS(NIGH_ERR_UNKNOWN_ID, nigh_peripheral_respond(peripheral, request.id, 0, "again", 5));
    EXPECT(READ_REQUEST, keep_request);
    OK(nigh_peripheral_respond(peripheral, request.id, NIGH_ATT_SUCCESS, "part", 4));
    EXPECT(WRITE_REQUEST, keep_request);
    CHECK(request.descriptor == 0 && strcmp(written, "value") == 0);
    OK(nigh_peripheral_respond(peripheral, request.id, 0x81, NULL, 0));
    EXPECT(WRITE_REQUEST, keep_request);
    CHECK(request.descriptor == setting.id && strcmp(written, "setting") == 0);
    OK(nigh_peripheral_respond(peripheral, request.id, NIGH_ATT_SUCCESS, NULL, 0));
}

static void is_about_data(const nigh_peripheral_event *event) {
    EQUAL(event->as.subscription.characteristic, data.id);
}

static void update(void) {
    ask("subscribe");
    EXPECT(SUBSCRIBED, is_about_data);
    struct {
        nigh_central known;
        char newer[8];
    } list[1] = {{.newer = "kept"}};
    size_t count;
    OK(nigh_peripheral_subscribed_centrals(peripheral, data.id, &list->known, sizeof *list, 1,
                                           &count));
    CHECK(count == 1 && list->known.id == central.id && list->known.size == sizeof central);
    SAME_TEXT(list->newer, "kept");

    static const char long_value[600];
    nigh_update_result result = {.size = sizeof result};
    OK(nigh_peripheral_update_value(peripheral, data.id, "nobody", 6, NULL, 0, &result));
    EQUAL(result.recipients, 0);
    OK(nigh_peripheral_update_value(peripheral, data.id, long_value, 600, &central.id, 1, &result));
    CHECK(result.recipients == 1 && result.truncated == 1);
    EQUAL(result.shortest_length, list->known.maximum_update_value_length);
    OK(nigh_peripheral_set_desired_connection_latency(peripheral, central.id, NIGH_LATENCY_LOW));
    printf("cut to %u\n", result.shortest_length);
    ask("unsubscribe");
    EXPECT(UNSUBSCRIBED, is_about_data);
}

static void keep_channel(const nigh_peripheral_event *event) {
    CHECK(event->as.channel.psm == psm && event->as.channel.send_mtu == 100);
    channel = dup(event->as.channel.fd);
}

static void echo_on_a_channel(void) {
    OK(nigh_peripheral_publish_l2cap_channel(peripheral, 0, &psm));
    printf("psm %d\n", psm);
    ask("open a channel");
    EXPECT(CHANNEL_OPENED, keep_channel);
    OK(nigh_peripheral_unpublish_l2cap_channel(peripheral, psm));
    EQUAL(recv(channel, written, sizeof written, 0), 4);
    EQUAL(send(channel, written, 4, 0), 4);
}

static void free_in_the_handler(const nigh_peripheral_event *event) {
    nigh_peripheral_free(peripheral);
    RETURNS(NIGH_ERR_INVALID_ARGUMENT,
            nigh_peripheral_respond(peripheral, event->as.request.id, 0, NULL, 0));
    EQUAL(released, 0);
}

static void is_the_same_tree(const nigh_peripheral_event *event) {
    const nigh_restored_event *restored = &event->as.restored;
    EQUAL(restored->service_count, 2);
    const nigh_gatt_service *first = restored->services[0], *second = restored->services[1];
    CHECK(first->secondary && !second->secondary && second->included_services[0] == first->id);
    CHECK(second->characteristic_count == 2 && second->id != outer.id);
    const nigh_gatt_characteristic *found = second->characteristics[0];
    SAME_TEXT(found->uuid, "AB01");
    CHECK(found->properties == data.properties && !found->value && found->descriptor_count == 2);
    EQUAL(memcmp(found->descriptors[0]->value, "label", 5), 0);
    EQUAL(second->characteristics[1]->permissions, NIGH_PERMISSION_NONE);
    EQUAL(restored->advertisement->manufacturer_data[0].len, 40);
    outer.id = second->id;
}

CASE(tour) {
    OK(nigh_context_new(&context));
    OK(nigh_start_dispatch_thread(context));
    open_peripheral();
    WAIT_UNTIL(is_powered_on());
    publish();
    answer_requests();
    update();
    echo_on_a_channel();

    ask("read in vain");
    EXPECT(READ_REQUEST, free_in_the_handler);
    WAIT_UNTIL(released);
    open_peripheral();
    EXPECT(RESTORED, is_the_same_tree);
    is_done = true;
    OK(nigh_peripheral_remove_service(peripheral, outer.id));
    OK(nigh_peripheral_remove_all_services(peripheral));
    OK(nigh_peripheral_stop_advertising(peripheral));
    nigh_context_free(context);
    nigh_peripheral_free(peripheral);
    EQUAL(released, 2);
}
