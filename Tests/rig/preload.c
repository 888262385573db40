// Preloaded into bluetoothd and the command that the VM runs.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

// Linux makes Bluetooth sockets only in its first network namespace. This makes them there for a
// program in any other, so that test hosts have radios as well as IP stacks.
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

// bluetoothd's SDP server polls and then accepts, on a socket that blocks. If the caller leaves in
// between, as it does when a test ends, the whole daemon would hang until the next one comes.
int listen(int fd, int backlog) {
    static const unsigned char sdp[10] = {AF_BLUETOOTH, 0, 1}; // PSM 1, on any adapter
    unsigned char address[sizeof sdp] = {0};
    socklen_t length = sizeof address;
    if (syscall(SYS_getsockname, fd, address, &length) == 0 && !memcmp(address, sdp, sizeof sdp))
        fcntl(fd, F_SETFL, O_NONBLOCK);
    return syscall(SYS_listen, fd, backlog);
}
