import NighCore
import NighSystem

/// One network thread and one queue of events, shared by any number of managers.
///
/// Its delegates and handlers run one at a time, in order, with no lock held. Any thread, and any
/// of them, may call any method.
public final class Context: Sendable {
    /// Runs the closure that it is given, once, wherever the application likes. It must not wait
    /// for another thread to do so, since `close()` waits for it to return.
    public typealias Executor = @Sendable (@escaping @Sendable () -> Void) -> Void

    /// Where delegates are called.
    public enum Delivery: Sendable {
        /// On a thread of the context's own.
        case thread
        /// Inside `dispatch(timeout:)`, on the thread that calls it.
        case manual
        /// Through an executor, such as `{ DispatchQueue.main.async(execute: $0) }`.
        case executor(Executor)
    }

    static var closedError: NighError {
        NighError(.invalidState, "the context is closed; make a new one")
    }

    let engine: Engine
    let dispatcher: Dispatcher
    let logRouter: LogRouter

    public init(delivery: Delivery = .thread) throws(NighError) {
        do {
            dispatcher = try Dispatcher()
            logRouter = LogRouter(dispatcher: dispatcher)
            engine = try Engine(log: logRouter.log)
        } catch {
            throw error.explaining("cannot create a context", otherwise: .exhausted)
        }
        switch delivery {
        case .thread: try startDispatchThread()
        case .executor(let executor): try dispatcher.startThread(executor: executor)
        case .manual: break
        }
    }

    // Closing again would wait for the handler that closed it, on whichever thread let go last.
    deinit { if !isInherited, !logRouter.mailbox.isClosed { close() } }

    /// A descriptor that is readable while events wait. Poll it, and never read or close it.
    public var fileDescriptor: Int32 { dispatcher.fileDescriptor }

    /// Delivers the waiting events on this thread. If none waits, it first waits up to `timeout`,
    /// or without limit if that is nil. A signal or `close()` ends the wait.
    public func dispatch(timeout: Duration? = nil) throws(NighError) {
        try engine.checkProcess()
        try dispatcher.dispatch(timeout: timeout)
    }

    /// Sends the log, up to `level`, to `handler`, which is called as delegates are.
    public func setLogHandler(
        level: LogLevel = .info, _ handler: (@Sendable (LogLevel, String) -> Void)?
    ) throws(NighError) {
        try setLogHandler(
            level: handler == nil ? nil : level, Handler { handler?($0.level, $0.message) })
    }

    /// Stops the context and all its managers, giving peers up to 2 s to take their leave. Once
    /// it returns, no delegate call starts. It waits for one that runs on another thread.
    public func close() {
        guard !isInherited else { return }
        dispatcher.close()
        engine.close()
        logRouter.mailbox.close()
    }

    package var isInherited: Bool { engine.isInherited }

    package func checkProcess() throws(NighError) { try engine.checkProcess() }

    package func startDispatchThread() throws(NighError) {
        try engine.checkProcess()
        try dispatcher.startThread(executor: nil)
    }

    package func setLogHandler(level: LogLevel?, _ handler: Handler<LogLine>) throws(NighError) {
        try engine.sync { logRouter.handlerLevel.withLock { $0 = level } }
        guard logRouter.mailbox.setHandler(handler) else { throw Self.closedError }
    }
}
