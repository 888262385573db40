import Glibc

/// A mutex. The standard library's `Mutex` draws false reports from the thread sanitizer.
@usableFromInline
package final class Lock: @unchecked Sendable {
    fileprivate let mutex = UnsafeMutablePointer<pthread_mutex_t>.allocate(capacity: 1)

    package init() { pthread_mutex_init(mutex, nil) }

    deinit {
        pthread_mutex_destroy(mutex)
        mutex.deallocate()
    }

    @usableFromInline package func lock() { pthread_mutex_lock(mutex) }

    package func tryLock() -> Bool { pthread_mutex_trylock(mutex) == 0 }

    @usableFromInline package func unlock() { pthread_mutex_unlock(mutex) }

    @inlinable package func withLock<Value, Failure>(
        _ body: () throws(Failure) -> Value
    ) throws(Failure) -> Value {
        lock()
        defer { unlock() }
        return try body()
    }
}

/// A condition variable.
package final class Condition: @unchecked Sendable {
    private let condition = UnsafeMutablePointer<pthread_cond_t>.allocate(capacity: 1)

    package init() { pthread_cond_init(condition, nil) }

    // Not destroyed: glibc holds nothing for it, and after a fork that would wait for ever for
    // the parent's threads.
    deinit { condition.deallocate() }

    package func wait(releasing lock: Lock) { pthread_cond_wait(condition, lock.mutex) }

    package func signal() { pthread_cond_signal(condition) }

    package func broadcast() { pthread_cond_broadcast(condition) }
}

/// A value that any thread may read or change.
@usableFromInline
package final class Locked<Value>: @unchecked Sendable {
    @usableFromInline let lock = Lock()
    @usableFromInline var value: Value

    package init(_ value: Value) { self.value = value }

    @inlinable package func withLock<Output, Failure>(
        _ body: (inout Value) throws(Failure) -> Output
    ) throws(Failure) -> Output {
        try lock.withLock { () throws(Failure) in try body(&value) }
    }
}
