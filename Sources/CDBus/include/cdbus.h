/* libdbus-1, loaded at run time so that nigh works without it. Its ABI is frozen, and declaring
 * it here spares a build the library's headers. */
#ifndef CDBUS_H
#define CDBUS_H

#include <stdbool.h>
#include <stdint.h>

typedef uint32_t dbus_bool_t;
typedef struct DBusConnection DBusConnection;
typedef struct DBusMessage DBusMessage;
typedef struct DBusWatch DBusWatch;

typedef struct DBusError {
    const char *name;
    const char *message;
    void *reserved[2];
} DBusError;

/* At least as large as the library's, on every architecture. */
typedef struct DBusMessageIter {
    void *reserved[16];
} DBusMessageIter;

/* Whether the library is there. No dbus_ function may be called until this has returned true. */
bool cdbus_load(void);

struct cdbus_table {
#define F(result, name, parameters, arguments) result(*name) parameters;
#include "cdbus_functions.inc"
#undef F
};

extern struct cdbus_table cdbus_table;

#define F(result, name, parameters, arguments) \
    static inline result dbus_##name parameters { return cdbus_table.name arguments; }
#include "cdbus_functions.inc"
#undef F

#endif
