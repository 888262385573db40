#include <dlfcn.h>
#include <pthread.h>

#include "cdbus.h"

struct cdbus_table cdbus_table;
static bool is_loaded;

static void load(void) {
    void *library = dlopen("libdbus-1.so.3", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return;
#define F(result, name, parameters, arguments)                 \
    if (!(cdbus_table.name = dlsym(library, "dbus_" #name))) \
        return;
#include "cdbus_functions.inc"
#undef F
    is_loaded = dbus_threads_init_default();
}

bool cdbus_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return is_loaded;
}
