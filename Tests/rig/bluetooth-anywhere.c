// Linux makes Bluetooth sockets only in its first network namespace. Preloaded, this makes them
// there for a program in any other, so that test hosts have radios as well as IP stacks.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int socket(int domain, int type, int protocol) {
    int made = syscall(SYS_socket, domain, type, protocol);
    if (made >= 0 || domain != AF_BLUETOOTH || errno != EAFNOSUPPORT) return made;

    int error = errno;
    int home = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    int first = open("/proc/1/ns/net", O_RDONLY | O_CLOEXEC);
    if (home >= 0 && first >= 0 && setns(first, CLONE_NEWNET) == 0) {
        made = syscall(SYS_socket, domain, type, protocol);
        error = errno;
        if (setns(home, CLONE_NEWNET) != 0) abort();
    }
    close(home);
    close(first);
    errno = error;
    return made;
}
