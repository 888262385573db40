/* Loads the library at run time, and closes it while its threads run. */
#include <assert.h>
#include <dlfcn.h>
#include <nigh.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define LOAD(name) __typeof__(name) *name##_ = (__typeof__(name) *)dlsym(library, #name)

static atomic_int events;

static void count_event(const nigh_event *event, void *user) {
    (void)event, (void)user;
    events++;
}

static void use_once(void) {
    void *library = dlopen("libnigh.so.0", RTLD_NOW | RTLD_LOCAL);
    assert(library);
    LOAD(nigh_context_new);
    LOAD(nigh_context_free);
    LOAD(nigh_start_dispatch_thread);
    LOAD(nigh_manager_new);
    LOAD(nigh_manager_free);
    LOAD(nigh_manager_set_handler);
    LOAD(nigh_manager_request_address);

    nigh_context *context;
    nigh_manager *manager;
    assert(nigh_context_new_(&context) == NIGH_OK);
    assert(nigh_manager_new_(context, "plugin", NIGH_STRATEGY_STAR, NULL, &manager) == NIGH_OK);
    assert(nigh_manager_set_handler_(manager, count_event, NULL, NULL) == NIGH_OK);
    assert(nigh_start_dispatch_thread_(context) == NIGH_OK);
    assert(dlclose(library) == 0);

    events = 0;
    assert(nigh_manager_request_address_(manager, "127.0.0.1:9", NULL, 0, 0, NULL) == NIGH_OK);
    while (!events)
        usleep(1000);
    nigh_manager_free_(manager);
    nigh_context_free_(context);
}

int main(void) {
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    for (int round = 0; round < 3; round++)
        use_once();

    /* Only here can a handler that the library installs on loading be told from the host's. */
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        assert(sigaction(number, NULL, &action) != 0 || action.sa_handler == SIG_DFL);
    }
    puts("passed");
    return 0;
}
