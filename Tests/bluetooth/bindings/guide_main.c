/* The rest of the program whose handler docs/c.md shows. */
#include <nigh.h>

void on_peripheral_event(const nigh_peripheral_event *event, void *peripheral);

int main(void) {
    nigh_context *context;
    nigh_peripheral *peripheral;
    if (nigh_context_new(&context) == NIGH_OK &&
        nigh_peripheral_new(context, NULL, &peripheral) == NIGH_OK &&
        nigh_peripheral_set_handler(peripheral, on_peripheral_event, peripheral, NULL) == NIGH_OK)
        while (nigh_dispatch(context, -1) == NIGH_OK)
            continue;
    return 1;
}
