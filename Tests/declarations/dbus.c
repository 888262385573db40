/* Compiles only if nigh's declarations of libdbus agree with the library's header. */
#include <dbus/dbus.h>
#include <stddef.h>
#include <stdint.h>

#define F(result, name, parameters, arguments) result(*const check_##name) parameters = dbus_##name;
#include "cdbus_functions.inc"

_Static_assert(sizeof(DBusError) <= 4 * sizeof(void *), "DBusError");
_Static_assert(offsetof(DBusError, name) == 0, "DBusError.name");
_Static_assert(offsetof(DBusError, message) == sizeof(void *), "DBusError.message");
_Static_assert(sizeof(DBusMessageIter) <= 16 * sizeof(void *), "DBusMessageIter");
_Static_assert(DBUS_WATCH_READABLE == 1 && DBUS_WATCH_WRITABLE == 2, "watch flags");
_Static_assert(DBUS_MESSAGE_TYPE_METHOD_CALL == 1 && DBUS_MESSAGE_TYPE_METHOD_RETURN == 2 &&
                   DBUS_MESSAGE_TYPE_ERROR == 3 && DBUS_MESSAGE_TYPE_SIGNAL == 4,
               "message types");
