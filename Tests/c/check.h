/* Cases and assertions. Each case runs in a process, directory and network of its own. */
#ifndef CHECK_H
#define CHECK_H

#include <nigh.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PATIENCE_MS = 30000, /* Only a failing case waits this out. */
    GRACE_MS = 100       /* How long a case watches for what must not happen. */
};

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* test_c_cases.py finds the cases by this word at the start of a line. */
#define CASE(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void) { register_case(#name, name); } \
    static void name(void)

#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))
#define EQUAL(actual, expected)                                                                    \
    check_equal(__FILE__, __LINE__, #actual, (int64_t)(actual), (int64_t)(expected))
#define SAME_TEXT(actual, expected) check_text(__FILE__, __LINE__, #actual, actual, expected)
#define RETURNS(expected, call) check_status(__FILE__, __LINE__, #call, call, expected)
#define OK(call) check_status(__FILE__, __LINE__, #call, call, NIGH_OK)

/* Repeats `step` until the condition holds. */
#define UNTIL(condition, step)                                                                     \
    do {                                                                                           \
        int64_t deadline_ = now_ms() + PATIENCE_MS;                                                \
        while (!(condition)) {                                                                     \
            if (now_ms() > deadline_)                                                              \
                FAIL("waited in vain for %s", #condition);                                         \
            step;                                                                                  \
        }                                                                                          \
    } while (0)
#define WAIT_UNTIL(condition) UNTIL(condition, sleep_ms(1))

void register_case(const char *name, void (*run)(void));
_Noreturn void fail_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void check_equal(const char *file, int line, const char *what, int64_t actual, int64_t expected);
void check_text(const char *file, int line, const char *what, const char *actual,
                const char *expected);
void check_status(const char *file, int line, const char *what, nigh_status actual,
                  nigh_status expected);

int64_t now_ms(void);
void sleep_ms(int duration);

#endif
