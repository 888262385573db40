import CLinux
import Glibc

/// A thread on which every signal is blocked, so that the host's signals stay the host's.
package struct NativeThread: Sendable {
    private final class Body {
        let name: String
        let run: @Sendable () -> Void

        init(name: String, run: @escaping @Sendable () -> Void) {
            self.name = name
            self.run = run
        }
    }

    private let handle: pthread_t

    package init(name: String, run: @escaping @Sendable () -> Void) throws(Errno) {
        var all = sigset_t()
        var previous = sigset_t()
        sigfillset(&all)
        pthread_sigmask(SIG_SETMASK, &all, &previous)
        defer { pthread_sigmask(SIG_SETMASK, &previous, nil) }

        let body = Unmanaged.passRetained(Body(name: name, run: run))
        var handle = pthread_t()
        let failure = pthread_create(
            &handle, nil,
            { argument in
                guard let argument else { return nil }
                let body = Unmanaged<Body>.fromOpaque(argument).takeRetainedValue()
                clinux_set_thread_name(pthread_self(), body.name)
                body.run()
                return nil
            }, body.toOpaque())
        guard failure == 0 else {
            body.release()
            throw Errno(failure)
        }
        self.handle = handle
    }

    /// Lets the thread end on its own.
    package func detach() { pthread_detach(handle) }

    /// Waits for the thread to end or, called on the thread itself, lets it end on its own.
    package func join() {
        if pthread_equal(handle, pthread_self()) != 0 {
            detach()
        } else {
            pthread_join(handle, nil)
        }
    }
}
