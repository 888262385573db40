/* SPDX-License-Identifier: Apache-2.0 */

/**
 * # nigh: nearby, device-to-device communication
 *
 * Build with `pkg-config --cflags --libs nigh`. The header is C99 and C++.
 *
 * **Handles and ids.** What you create is an opaque pointer with `_new` and
 * `_free`. What a peer can make vanish is a 64-bit id that is never 0 and never
 * reused. A NULL or freed handle and a stale id are errors, not crashes.
 *
 * **Errors.** A call returns what is known at once, and nigh_last_error() gives
 * the cause in words. A call that fails has changed nothing, and no event
 * follows it. A call that succeeds reports its outcome in exactly one final
 * event. Besides the errors it lists, any call may return
 * NIGH_ERR_INVALID_ARGUMENT, NIGH_ERR_INVALID_STATE once the context is freed,
 * and NIGH_ERR_FORKED in the child of a fork().
 *
 * **Ownership.** Inputs are copied, and descriptors duplicated, before the call
 * returns. All that an event points to is borrowed until the handler returns.
 * Strings are UTF-8 and end in NUL.
 *
 * **Threads.** Any thread, and any handler, may call any function. The handlers
 * of one context run one at a time, in order, with no lock held, and only
 * inside nigh_dispatch(). If another thread dispatches, an event can arrive
 * before the call that caused it has returned.
 *
 * **Slow hosts.** While events wait, progress is merged and reading from peers
 * pauses. Keep-alives still go out, so nothing is lost.
 *
 * **The process stays yours.** nigh installs no signal handler, never exits and
 * never writes to stdout. Its threads block all signals, and its descriptors
 * close on exec.
 *
 * **Environment.** `NIGH_INTERFACES=lo,wlan0` and `NIGH_MEDIUMS=lan,ble` narrow
 * the defaults. `NIGH_LOG=debug` (or info, warning, error) logs to stderr.
 *
 * Everything here exists since 0.1.0 unless it says otherwise.
 */

#ifndef NIGH_H
#define NIGH_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** ## Version */

/** The version of this header. */
#define NIGH_VERSION_MAJOR 0
#define NIGH_VERSION_MINOR 1
#define NIGH_VERSION_PATCH 0

/** The version of the loaded library, such as "0.1.0". The string is static. */
const char *nigh_version(void);

/** ## Status */

/** The result of a call or of a payload. Treat an unknown value as a failure. */
typedef int32_t nigh_status;
enum {
    NIGH_OK = 0,                    /**< Success. */
    NIGH_ERR_INVALID_ARGUMENT = 1,  /**< NULL, a freed handle or a malformed value. */
    NIGH_ERR_INVALID_STATE = 2,     /**< The call is out of order. */
    NIGH_ERR_UNKNOWN_ID = 3,        /**< The peer, question or payload is gone. */
    NIGH_ERR_BUSY = 4,              /**< Events are already being dispatched. */
    NIGH_ERR_FULL = 5,              /**< The send queue is full: wait for NIGH_EVENT_READY. */
    NIGH_ERR_TOO_LARGE = 6,         /**< A value is past its size limit. */
    NIGH_ERR_NOT_CONNECTED = 7,     /**< The peer is not, or no longer, connected. */
    NIGH_ERR_STRATEGY = 8,          /**< The strategy allows no further connection. */
    NIGH_ERR_UNAVAILABLE = 9,       /**< A medium cannot be used. */
    NIGH_ERR_ADDRESS_IN_USE = 10,   /**< Another program holds the port. */
    NIGH_ERR_IO = 11,               /**< A local file or descriptor failed. */
    NIGH_ERR_NO_SPACE = 12,         /**< The disk is too full. */
    NIGH_ERR_CANCELED = 13,         /**< One side canceled or refused the payload. */
    NIGH_ERR_PEER_FAILED = 14,      /**< The peer could not read or store the payload. */
    NIGH_ERR_PROTOCOL = 15,         /**< The peer broke the protocol. */
    NIGH_ERR_TIMED_OUT = 16,        /**< A deadline passed. */
    NIGH_ERR_FORKED = 17,           /**< The context belongs to the parent process. */
    NIGH_ERR_EXHAUSTED = 18,        /**< Descriptors, threads or connection slots ran out. */
    NIGH_ERR_UNSUPPORTED = 19,      /**< This nigh, BlueZ or adapter rules it out. */
    NIGH_ERR_PERMISSION_DENIED = 20 /**< A privilege is missing, or a policy forbids it. */
};

/** A short description of any status. The string is static and never NULL. */
const char *nigh_status_message(nigh_status status);

/**
 * Why the latest failing call on this thread failed, and what to do next. Never
 * NULL. Valid until another call fails on this thread.
 */
const char *nigh_last_error(void);

/** ## Ids and constants */

/** A device that was found, or that asked to connect. */
typedef uint64_t nigh_peer_id;

/**
 * One yes-or-no question about one connection attempt. An answer carries this
 * id, so a late "yes" can never approve a later attempt with another code.
 */
typedef uint64_t nigh_question_id;

/** A message, stream or file. For one you send, this is also its id on the wire. */
typedef uint64_t nigh_payload_id;

/** Who may connect to whom. Peers find each other only under the same strategy. */
typedef uint32_t nigh_strategy;
enum {
    NIGH_STRATEGY_STAR = 1,          /**< A hub takes many; a spoke dials one. */
    NIGH_STRATEGY_CLUSTER = 2,       /**< Any number, in both directions. */
    NIGH_STRATEGY_POINT_TO_POINT = 3 /**< One connection at a time. */
};

/** What carries a connection. Each medium is one bit, so a set is a mask. */
typedef uint32_t nigh_medium;
enum {
    NIGH_MEDIUM_LAN = 1,      /**< mDNS and TCP. */
    NIGH_MEDIUM_BLE = 2,      /**< Bluetooth LE over L2CAP. Choosing it also allows GATT. */
    NIGH_MEDIUM_BLE_GATT = 4, /**< Bluetooth LE without L2CAP: the data goes over GATT. */
    NIGH_MEDIUM_CLASSIC = 8   /**< Bluetooth Classic: the device name and RFCOMM. */
};

/** Stands for a signal strength that was not measured. */
enum {
    NIGH_SIGNAL_UNKNOWN = 127 /**< No real one is this high. */
};

/** What protects a connection. */
typedef uint32_t nigh_cipher;
enum {
    NIGH_CIPHER_AES_256_CBC_HMAC = 1, /**< Google's cipher. */
    NIGH_CIPHER_AES_256_GCM = 2       /**< What two nigh peers negotiate. */
};

/** The kind of a payload. */
typedef uint32_t nigh_payload_kind;
enum {
    NIGH_PAYLOAD_BYTES = 1, /**< A message, delivered whole. */
    NIGH_PAYLOAD_FILE = 2,  /**< A file of known size. */
    NIGH_PAYLOAD_STREAM = 3 /**< Bytes of unknown length. */
};

/** Why a connection, or an attempt at one, ended. */
typedef uint32_t nigh_reason;
enum {
    NIGH_REASON_CLOSED = 1,         /**< This side disconnected. */
    NIGH_REASON_LEFT = 2,           /**< The peer disconnected. */
    NIGH_REASON_DECLINED = 3,       /**< This side said no. */
    NIGH_REASON_REJECTED = 4,       /**< The peer said no. */
    NIGH_REASON_LOST = 5,           /**< The link broke. */
    NIGH_REASON_TIMED_OUT = 6,      /**< The peer fell silent, or nobody answered in time. */
    NIGH_REASON_PROTOCOL_ERROR = 7, /**< The peer sent something invalid or tampered with. */
    NIGH_REASON_UNREACHABLE = 8,    /**< No address of the peer took the call. */
    NIGH_REASON_REFUSED = 9         /**< The peer hung up on the request: it may be busy. */
};

/** How much to log. Each level includes those with lower numbers. */
typedef uint32_t nigh_log_level;
enum {
    NIGH_LOG_ERROR = 1,   /**< Something stopped working. */
    NIGH_LOG_WARNING = 2, /**< Something was refused or worked around. */
    NIGH_LOG_INFO = 3,    /**< Connections and links coming and going. */
    NIGH_LOG_DEBUG = 4    /**< Everything else. Never keys or payloads. */
};

/** Size limits, in bytes. */
enum {
    NIGH_LIMIT_ADVERTISED_INFO = 131, /**< The info of an advertisement. */
    NIGH_LIMIT_REQUEST_INFO = 4096,   /**< The info of a request. */
    NIGH_LIMIT_MESSAGE = 1047552      /**< A bytes payload. */
};

/** ## Events */

/**
 * The peer that an event concerns. It chose its endpoint and info itself, so
 * neither is proof. `mediums` and `signal_strength` are known only in
 * NIGH_EVENT_PEER_FOUND and NIGH_EVENT_PEER_UPDATED.
 */
typedef struct nigh_peer {
    uint32_t size;        /**< Bytes filled in. Check it before reading a newer field. */
    nigh_peer_id id;      /**< The same while the peer stays found or connected. */
    const char *endpoint; /**< Its endpoint ID, escaped. May be empty if dialled by address. */
    const char *name;     /**< `info` as printable text, with U+FFFD for what is not. */
    const uint8_t *info;  /**< The context bytes of its advertisement or request. */
    size_t info_len;      /**< The length of `info`. It may be 0. */
    nigh_medium mediums; /**< The set on which discovery hears it, or 0. */
    int32_t signal_strength; /**< In dBm, or NIGH_SIGNAL_UNKNOWN. */
} nigh_peer;

/** The type of an event. Ignore values that you do not know. */
typedef uint32_t nigh_event_type;
enum {
    NIGH_EVENT_ADVERTISING = 1,       /**< Peers can now find this side: `as.advertising`. */
    NIGH_EVENT_PEER_FOUND = 2,        /**< A peer advertises the service. */
    NIGH_EVENT_PEER_LOST = 3,         /**< It stopped. A connection to it is not affected. */
    NIGH_EVENT_REQUEST = 4,           /**< A peer asks to connect: answer `as.request`. */
    NIGH_EVENT_VERIFY = 5,            /**< Compare the code, then answer `as.verify`. */
    NIGH_EVENT_CONNECTED = 6,         /**< Both sides accepted: `as.connected`. */
    NIGH_EVENT_CONNECTION_FAILED = 7, /**< An attempt ended unconnected: `as.ended`. */
    NIGH_EVENT_DISCONNECTED = 8,      /**< After the peer's last payload result: `as.ended`. */
    NIGH_EVENT_MESSAGE = 9,           /**< A whole bytes payload, its only event: `as.message`. */
    NIGH_EVENT_OFFER = 10,            /**< A file or stream needs a destination: `as.offer`. */
    NIGH_EVENT_PROGRESS = 11,         /**< A file or stream moved on: `as.progress`. */
    NIGH_EVENT_SENT = 12,             /**< The final result of a send, per peer: `as.result`. */
    NIGH_EVENT_RECEIVED = 13,         /**< The final result of an offer: `as.result`. */
    NIGH_EVENT_READY = 14,            /**< A peer whose queue was full has room again. */
    NIGH_EVENT_MEDIUM_ERROR = 15,     /**< A medium is impaired: `as.medium_error`. */
    NIGH_EVENT_PEER_UPDATED = 16,     /**< A found peer's mediums or signal strength changed. */
    NIGH_EVENT_MEDIUM_CHANGED = 17    /**< A connection moved: `as.medium_changed`. */
};

/** One comes for each medium, and again after an outage or a change of endpoint ID. */
typedef struct nigh_advertising_event {
    const char *endpoint; /**< This side's endpoint ID. */
    nigh_medium medium;   /**< Where it is advertised. */
    uint16_t port;        /**< The TCP port on the LAN. Otherwise 0. */
} nigh_advertising_event;

/** Accepting leads to NIGH_EVENT_VERIFY. */
typedef struct nigh_request_event {
    nigh_question_id question; /**< For nigh_manager_accept() or nigh_manager_reject(). */
} nigh_request_event;

/** Only comparing one of these values on both devices rules out a man in the middle. */
typedef struct nigh_verify_event {
    nigh_question_id question; /**< For nigh_manager_accept() or nigh_manager_reject(). */
    const char *code;          /**< The four digits that Android shows. */
    const char *token;         /**< The five characters that Apple's SDK shows. */
    const char *fingerprint;   /**< 128 bits of the raw token, as groups of hex digits. */
    const uint8_t *raw_token;  /**< The secret that the three above derive from. */
    size_t raw_token_len;      /**< Its length: 32. */
    uint8_t incoming;          /**< 1 if the peer dialled this side. */
    uint8_t suspect;           /**< 1 if someone may be fishing for a code: show `fingerprint`. */
} nigh_verify_event;

/** From now on, payloads can go both ways. */
typedef struct nigh_connected_event {
    nigh_medium medium; /**< What carries the connection. */
    nigh_cipher cipher; /**< What protects it. */
} nigh_connected_event;

/** Payloads under way carry on, and the cipher stays. */
typedef struct nigh_medium_changed_event {
    nigh_medium medium; /**< What carries the connection from now on. */
} nigh_medium_changed_event;

/** The peer's open questions are void. */
typedef struct nigh_ended_event {
    nigh_reason reason;  /**< Why, for a program. */
    const char *message; /**< Why, for a person. */
} nigh_ended_event;

/**
 * A peer's messages arrive in the order sent. Google's engine may send up to
 * 1 MiB, which is a little past NIGH_LIMIT_MESSAGE.
 */
typedef struct nigh_message_event {
    nigh_payload_id payload; /**< This side's id for it. */
    const uint8_t *data;     /**< The content. Never NULL. */
    size_t len;              /**< Its length. It may be 0. */
} nigh_message_event;

/**
 * Answer with nigh_manager_receive_into_directory(),
 * nigh_manager_receive_into_fd() or nigh_manager_cancel(). Until then nothing is
 * written, and once 4 MiB wait, nothing more is read from that peer.
 */
typedef struct nigh_offer_event {
    nigh_payload_id payload; /**< This side's id for it. */
    nigh_payload_kind kind;  /**< A file or a stream. */
    int64_t wire_id;         /**< The sender's id for it, which its messages may mention. */
    int64_t size;            /**< Its length in bytes, or -1 for a stream. */
    int64_t modified_ms;     /**< Milliseconds since 1970, or 0 if unknown. */
    const char *name;        /**< One safe, printable path component. Never empty. */
    const char *folder;      /**< A safe, printable relative path. It may be empty. */
} nigh_offer_event;

/** At most one comes every 50 ms for a payload and peer. */
typedef struct nigh_progress_event {
    nigh_payload_id payload; /**< The payload. */
    uint64_t done;           /**< Bytes sent or stored so far. */
    int64_t total;           /**< Its length, or -1 for a stream. */
    uint8_t incoming;        /**< 1 if this side receives it. */
} nigh_progress_event;

/**
 * For a send, NIGH_OK means that every byte was handed to the link: Google's
 * protocol has no receipts.
 */
typedef struct nigh_result_event {
    nigh_payload_id payload; /**< The payload. */
    nigh_payload_kind kind;  /**< Its kind. */
    nigh_status status;      /**< NIGH_OK, or why it failed. */
    uint64_t done;           /**< Bytes sent or stored. */
    const char *message;     /**< The cause of a failure, for a person. Otherwise empty. */
    const char *path;        /**< Where it was saved, if into a directory. Otherwise NULL. */
} nigh_result_event;

/**
 * What still works carries on, and a medium that returns is used again. Bluetooth
 * that is missing or off is reported only if it was asked for, or nothing else works.
 */
typedef struct nigh_medium_error_event {
    nigh_medium medium;  /**< The medium. */
    nigh_status status;  /**< What is wrong, for a program. */
    const char *message; /**< What is wrong and what to do, for a person. */
} nigh_medium_error_event;

/** An event. nigh allocates it, and each member of `as` may grow at its end. */
typedef struct nigh_event {
    nigh_event_type type;  /**< Selects the member of `as`. */
    uint32_t size;         /**< Bytes filled in. Check it before reading a newer field. */
    const nigh_peer *peer; /**< NULL for NIGH_EVENT_ADVERTISING and NIGH_EVENT_MEDIUM_ERROR. */
    union {
        nigh_advertising_event advertising;
        nigh_request_event request;
        nigh_verify_event verify;
        nigh_connected_event connected;
        nigh_ended_event ended;
        nigh_message_event message;
        nigh_offer_event offer;
        nigh_progress_event progress;
        nigh_result_event result;
        nigh_medium_error_event medium_error;
        nigh_medium_changed_event medium_changed;
    } as;
} nigh_event;

/** Receives events. It must return: no longjmp() and no C++ exception. */
typedef void (*nigh_event_fn)(const nigh_event *event, void *user);

/** Receives one line of the log, without a line ending. */
typedef void (*nigh_log_fn)(nigh_log_level level, const char *message, void *user);

/** Called exactly once, after the last use of `user`, with no lock held. */
typedef void (*nigh_release_fn)(void *user);

/** ## Context */

/** One network thread and one queue of events, shared by any number of managers. */
typedef struct nigh_context nigh_context;

/**
 * Creates a context and stores it in `*context`, or NULL on failure.
 *
 * Errors: NIGH_ERR_EXHAUSTED.
 */
nigh_status nigh_context_new(nigh_context **context);

/**
 * Stops the context and all its managers, which must still be freed, before or
 * after. It gives peers up to 2 s to take their leave.
 *
 * Once it returns, no handler starts. It waits for a handler that runs on
 * another thread, so do not hold a lock that the handler takes. It may be called
 * from a handler. NULL is ignored.
 */
void nigh_context_free(nigh_context *context);

/**
 * A descriptor that is readable while events wait, or -1 on error. It is the
 * same for the life of the context. Poll it, level-triggered, and then call
 * nigh_dispatch() with a timeout of 0. Never read or close it.
 */
int nigh_fd(nigh_context *context);

/**
 * Runs the handlers of the waiting events on this thread. If none waits, it
 * first waits up to `timeout_ms`, or without limit if that is negative. A
 * timeout, a signal and nigh_context_free() end the wait with NIGH_OK.
 *
 * Errors: NIGH_ERR_BUSY if called from a handler, while another thread is in
 * it, or after nigh_start_dispatch_thread().
 */
nigh_status nigh_dispatch(nigh_context *context, int timeout_ms);

/**
 * Starts a thread that dispatches events until the context is freed.
 *
 * Errors: NIGH_ERR_BUSY if events are already being dispatched,
 * NIGH_ERR_EXHAUSTED.
 */
nigh_status nigh_start_dispatch_thread(nigh_context *context);

/**
 * Sends the log, up to `level`, to `handler`; NULL turns that off. Lines are
 * delivered like events. `user` and `release` are as in
 * nigh_manager_set_handler().
 */
nigh_status nigh_set_log_handler(nigh_context *context, nigh_log_level level, nigh_log_fn handler,
                                 void *user, nigh_release_fn release);

/** ## Options */

/** Settings for a manager, which copies them. */
typedef struct nigh_options nigh_options;

/** Creates options with the defaults and stores them in `*options`. */
nigh_status nigh_options_new(nigh_options **options);

/** Frees options. NULL is ignored. */
void nigh_options_free(nigh_options *options);

/**
 * Listens on a fixed TCP port, for a firewall rule or for peers that connect by
 * address, and takes connections from beyond the local links too. The default,
 * 0, lets the system choose, and takes on-link peers only.
 */
nigh_status nigh_options_set_port(nigh_options *options, uint16_t port);

/**
 * Uses this network interface and, from now on, only those added. A trailing
 * `*` matches any ending, and a leading `!` excludes instead: "wlan0", "en*",
 * "!docker*". The interface need not exist yet. Until one is included,
 * NIGH_INTERFACES applies, or else every interface is used, loopback too.
 */
nigh_status nigh_options_add_interface(nigh_options *options, const char *pattern);

/**
 * Uses only this set of mediums. The default is NIGH_MEDIUMS, or else all that
 * the machine has. NIGH_MEDIUM_CLASSIC advertises only when it is named, since
 * that changes the adapter's name and makes it discoverable for the duration.
 */
nigh_status nigh_options_set_mediums(nigh_options *options, nigh_medium mediums);

/**
 * Uses this Bluetooth adapter: a name such as "hci1", or its address. It need not
 * be present yet. With NULL, the default, nigh chooses.
 */
nigh_status nigh_options_set_adapter(nigh_options *options, const char *adapter);

/**
 * Lets nigh keep what must outlive the process in this directory, which it makes
 * when it has something to write: the adapter's own name while Classic advertises,
 * and a peripheral's saved state. With NULL, the default, nothing is written.
 */
nigh_status nigh_options_set_state_directory(nigh_options *options, const char *directory);

/**
 * Sends a keep-alive after `interval_ms` (100 to 60,000) without sending, and
 * gives up after `timeout_ms` (longer, and 500 to 600,000) without hearing. Both
 * ends use the values of the side that dials. The defaults are 5 s and 30 s.
 */
nigh_status nigh_options_set_keep_alive(nigh_options *options, uint32_t interval_ms,
                                        uint32_t timeout_ms);

/**
 * How long a connection attempt may wait for both sides to accept, and an offer
 * for its destination. It must not be 0. The default is 120 s.
 */
nigh_status nigh_options_set_decision_timeout(nigh_options *options, uint32_t timeout_ms);

/**
 * With 0, neither offers nor answers nigh's extensions, such as the faster
 * cipher, and speaks Google's protocol alone. The default is 1: a Google peer
 * ignores the offer.
 */
nigh_status nigh_options_set_extensions(nigh_options *options, int enabled);

/** ## Connections */

/** One endpoint of one service: it advertises, discovers, connects and transfers. */
typedef struct nigh_manager nigh_manager;

/**
 * Writes the DNS-SD type of a service ID, such as "_65D03ED62B88._tcp", which
 * an iOS app must list under NSBonjourServices. It needs 19 bytes.
 */
nigh_status nigh_service_type(const char *service_id, char *type, size_t capacity);

/**
 * Creates a manager and stores it in `*manager`, or NULL on failure. Nothing is
 * sent until it advertises, discovers or requests. `service_id` must equal the
 * peer's exactly, letter case included. `options` may be NULL.
 *
 * Errors: NIGH_ERR_UNAVAILABLE if none of the chosen mediums exists.
 */
nigh_status nigh_manager_new(nigh_context *context, const char *service_id, nigh_strategy strategy,
                             const nigh_options *options, nigh_manager **manager);

/**
 * Stops advertising and discovery, disconnects from every peer, and drops the
 * events that still wait.
 *
 * Once it returns, the manager's handler does not start again. It waits for one
 * that runs on another thread, so do not hold a lock that the handler takes.
 * Called from the handler, it returns at once and `release` runs when the
 * handler has returned. NULL is ignored.
 */
void nigh_manager_free(nigh_manager *manager);

/**
 * Sets the handler of the manager's events. Set it first: without one, every
 * request and offer is refused. `release`, which may be NULL, runs when the handler is replaced
 * or the manager is freed, but not if this call fails. Replacing a handler waits
 * for it as nigh_manager_free() does.
 */
nigh_status nigh_manager_set_handler(nigh_manager *manager, nigh_event_fn handler, void *user,
                                     nigh_release_fn release);

/**
 * Makes this side visible and takes requests. `info` is the context that
 * discoverers see, usually a name; anyone nearby can read it. With `info_len` 0
 * it is the host name.
 *
 * Events: NIGH_EVENT_ADVERTISING, then NIGH_EVENT_REQUEST for each caller.
 *
 * Errors: NIGH_ERR_INVALID_STATE if already advertising, NIGH_ERR_TOO_LARGE past
 * NIGH_LIMIT_ADVERTISED_INFO, NIGH_ERR_ADDRESS_IN_USE, NIGH_ERR_UNAVAILABLE.
 */
nigh_status nigh_manager_start_advertising(nigh_manager *manager, const void *info,
                                           size_t info_len);

/** Stops advertising, if it was. Connections, and attempts under way, carry on. */
nigh_status nigh_manager_stop_advertising(nigh_manager *manager);

/**
 * Looks for advertisers, forgetting those found before.
 *
 * Events: NIGH_EVENT_PEER_FOUND, NIGH_EVENT_PEER_LOST.
 *
 * Errors: NIGH_ERR_INVALID_STATE if already discovering, NIGH_ERR_ADDRESS_IN_USE,
 * NIGH_ERR_UNAVAILABLE.
 */
nigh_status nigh_manager_start_discovery(nigh_manager *manager);

/** Stops looking, if it was. The peers found so far can still be requested. */
nigh_status nigh_manager_stop_discovery(nigh_manager *manager);

/**
 * Asks a found peer to connect. `info` is the context that it sees, sent in
 * clear; with `info_len` 0 it is the host name. `timeout_ms` bounds the whole
 * attempt; 0 means the decision timeout. If the peer has asked too, the two
 * requests become one connection, with one set of events.
 *
 * Events: NIGH_EVENT_VERIFY, then NIGH_EVENT_CONNECTED; or, at any point,
 * NIGH_EVENT_CONNECTION_FAILED.
 *
 * Errors: NIGH_ERR_UNKNOWN_ID if the peer is lost, NIGH_ERR_INVALID_STATE if it
 * is already requested or connected, NIGH_ERR_STRATEGY, NIGH_ERR_TOO_LARGE past
 * NIGH_LIMIT_REQUEST_INFO, NIGH_ERR_EXHAUSTED.
 */
nigh_status nigh_manager_request(nigh_manager *manager, nigh_peer_id peer, const void *info,
                                 size_t info_len, uint32_t timeout_ms);

/**
 * As nigh_manager_request(), for networks that block discovery. `address` is
 * numeric: "192.0.2.7:4000", "[2001:db8::7]:4000" or "[fe80::7%wlan0]:4000".
 * Stores the new peer's id in `*peer`, unless that is NULL.
 */
nigh_status nigh_manager_request_address(nigh_manager *manager, const char *address,
                                         const void *info, size_t info_len, uint32_t timeout_ms,
                                         nigh_peer_id *peer);

/**
 * Answers yes to NIGH_EVENT_REQUEST or NIGH_EVENT_VERIFY. Accepting a code that
 * nobody compared is insecure.
 *
 * Errors: NIGH_ERR_UNKNOWN_ID if the question was answered or the attempt ended.
 */
nigh_status nigh_manager_accept(nigh_manager *manager, nigh_question_id question);

/**
 * Answers no. Both sides get NIGH_EVENT_CONNECTION_FAILED.
 *
 * Errors: NIGH_ERR_UNKNOWN_ID if the question was answered or the attempt ended.
 */
nigh_status nigh_manager_reject(nigh_manager *manager, nigh_question_id question);

/**
 * Ends a connection or an attempt. Queued messages still go out; unfinished
 * files and streams fail. Wait for the event before exiting: with
 * NIGH_REASON_CLOSED, it says that the peer took its leave in good order.
 * A peer has 30 s for that; a nigh peer that is still storing, 10 minutes.
 *
 * Events: NIGH_EVENT_DISCONNECTED or NIGH_EVENT_CONNECTION_FAILED.
 *
 * Errors: NIGH_ERR_NOT_CONNECTED.
 */
nigh_status nigh_manager_disconnect(nigh_manager *manager, nigh_peer_id peer);

/** As nigh_manager_disconnect(), for every connection and attempt. */
nigh_status nigh_manager_disconnect_all(nigh_manager *manager);

/**
 * Stores the number of connected peers in `*count`, and the first `capacity` of
 * their ids in `peers`, which may be NULL if `capacity` is 0.
 */
nigh_status nigh_manager_connected_peers(nigh_manager *manager, nigh_peer_id *peers,
                                         size_t capacity, size_t *count);

/**
 * Stores the medium that carries the connection to `peer` in `*medium`.
 *
 * Errors: NIGH_ERR_NOT_CONNECTED.
 */
nigh_status nigh_manager_medium(nigh_manager *manager, nigh_peer_id peer, nigh_medium *medium);

/** ## Payloads */

/**
 * Sends a message to `peer_count` peers, and stores its id in `*payload`, unless
 * that is NULL. Messages keep their order, and overtake files and streams.
 *
 * The call succeeds if any of the peers can take the payload. The others get
 * their error as their final result, so one stalled peer stops nobody else.
 *
 * Events: one NIGH_EVENT_SENT for each peer.
 *
 * Errors: NIGH_ERR_FULL (NIGH_EVENT_READY or NIGH_EVENT_DISCONNECTED follows),
 * NIGH_ERR_NOT_CONNECTED, NIGH_ERR_TOO_LARGE past NIGH_LIMIT_MESSAGE.
 */
nigh_status nigh_manager_send_bytes(nigh_manager *manager, const nigh_peer_id *peers,
                                    size_t peer_count, const void *data, size_t len,
                                    nigh_payload_id *payload);

/**
 * Sends all that can be read from `fd`, until its end: a pipe, socket, terminal
 * or file. Peers hear of the stream with its first byte. Otherwise as
 * nigh_manager_send_bytes().
 *
 * Events: NIGH_EVENT_PROGRESS, then one NIGH_EVENT_SENT for each peer.
 */
nigh_status nigh_manager_send_stream(nigh_manager *manager, const nigh_peer_id *peers,
                                     size_t peer_count, int fd, nigh_payload_id *payload);

/**
 * Sends a regular file, with its modification time. A peer's files go one after
 * another, and each is opened when its turn comes, so leave it in place until
 * its result. `name` defaults to the path's last component, and `folder`, a
 * relative path, to none. Characters that the protocol forbids become `_`.
 * Otherwise as nigh_manager_send_stream().
 *
 * Errors: NIGH_ERR_IO if the file cannot be read, NIGH_ERR_INVALID_ARGUMENT if it
 * is not a regular file.
 */
nigh_status nigh_manager_send_file(nigh_manager *manager, const nigh_peer_id *peers,
                                   size_t peer_count, const char *path, const char *name,
                                   const char *folder, nigh_payload_id *payload);

/**
 * As nigh_manager_send_file(), for an open regular file. All of it is sent,
 * whatever the position of `fd`. `name` must be given.
 */
nigh_status nigh_manager_send_file_fd(nigh_manager *manager, const nigh_peer_id *peers,
                                      size_t peer_count, int fd, const char *name,
                                      const char *folder, nigh_payload_id *payload);

/**
 * Accepts an offer into an existing directory: under the offer's folder and
 * name or, if `name` is not NULL, directly under that name. The file appears
 * only when whole and synced, never replaces another, and never leaves the
 * directory. The result gives the path that it took.
 *
 * Events: NIGH_EVENT_PROGRESS, then NIGH_EVENT_RECEIVED.
 *
 * Errors: NIGH_ERR_UNKNOWN_ID if the payload has ended, NIGH_ERR_INVALID_STATE if
 * it was accepted before, NIGH_ERR_IO if the directory cannot be written.
 */
nigh_status nigh_manager_receive_into_directory(nigh_manager *manager, nigh_payload_id payload,
                                                const char *directory, const char *name);

/**
 * Accepts an offer and writes it to `fd`: a pipe, socket or file. nigh closes
 * its duplicate at the end, whether or not all arrived: only the result tells.
 * Otherwise as nigh_manager_receive_into_directory().
 */
nigh_status nigh_manager_receive_into_fd(nigh_manager *manager, nigh_payload_id payload, int fd);

/**
 * Cancels a payload in either direction, or refuses an offer: for one peer or,
 * if `peer` is 0, for all. The final result is NIGH_ERR_CANCELED, unless the
 * last byte was already on its way to the link or the disk.
 *
 * Errors: NIGH_ERR_UNKNOWN_ID if the payload has ended.
 */
nigh_status nigh_manager_cancel(nigh_manager *manager, nigh_payload_id payload, nigh_peer_id peer);

#ifdef __cplusplus
}
#endif

#endif /* NIGH_H */
