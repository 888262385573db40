#include "check.h"

#include <inttypes.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

static struct {
    const char *name;
    void (*run)(void);
} cases[256];
static size_t case_count;

void register_case(const char *name, void (*run)(void)) {
    CHECK(case_count < COUNT(cases));
    cases[case_count].name = name;
    cases[case_count++].run = run;
}

void fail_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

void check_equal(const char *file, int line, const char *what, int64_t actual, int64_t expected) {
    if (actual != expected)
        fail_at(file, line, "%s is %" PRId64 ", not %" PRId64, what, actual, expected);
}

void check_text(const char *file, int line, const char *what, const char *actual,
                const char *expected) {
    if (!actual || strcmp(actual, expected) != 0)
        fail_at(file, line, "%s is \"%s\", not \"%s\"", what, actual ? actual : "(NULL)", expected);
}

void check_status(const char *file, int line, const char *what, nigh_status actual,
                  nigh_status expected) {
    if (actual != expected)
        fail_at(file, line, "%s returned %d, not %d (last error: %s)", what, actual, expected,
                nigh_last_error());
    if (actual != NIGH_OK && !*nigh_last_error())
        fail_at(file, line, "%s failed without saying why", what);
}

int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void sleep_ms(int duration) {
    nanosleep(&(struct timespec){duration / 1000, duration % 1000 * 1000000L}, NULL);
}

int main(int argc, char **argv) {
    /* A deadlocked case must not outlive the test run. */
    alarm(3 * PATIENCE_MS / 1000);
    for (size_t i = 0; argc == 2 && i < case_count; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            /* An exit() inside the library would not get here. */
            fputs("passed\n", stderr);
            return EXIT_SUCCESS;
        }
    }
    fputs("usage: cases NAME\n", stderr);
    return 2;
}
