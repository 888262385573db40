import NighCore
import NighSystem

package typealias LogLine = (level: LogLevel, message: String)

/// Sends the log to the application's handler, and to stderr if NIGH_LOG asks.
final class LogRouter: Sendable {
    /// Peers can cause log lines, so past this many undelivered ones, more are only counted.
    private static let waitingLimit = 1024

    let mailbox: Mailbox<LogLine>
    let handlerLevel = Locked<LogLevel?>(nil)
    private let dropped = Locked(0)
    private let standardErrorLevel: LogLevel?

    var log: Log {
        Log(
            isEnabled: { [self] in
                $0.isWithin(standardErrorLevel) || $0.isWithin(handlerLevel.withLock { $0 })
            }, write: write)
    }

    init(dispatcher: Dispatcher) {
        mailbox = Mailbox(dispatcher: dispatcher)
        let wanted = HostProcess.variable("NIGH_LOG")?.trimmed.lowercased() ?? ""
        standardErrorLevel = LogLevel.allCases.first { $0.name == wanted }
        if standardErrorLevel == nil, !wanted.isEmpty {
            HostProcess.writeToStandardError(
                "nigh: NIGH_LOG is \(wanted.quoted); use debug, info, warning or error")
        }
    }

    private func write(_ level: LogLevel, _ message: String) {
        if level.isWithin(standardErrorLevel) {
            HostProcess.writeToStandardError("nigh: \(level.name): \(message)")
        }
        guard level.isWithin(handlerLevel.withLock { $0 }) else { return }
        dropped.withLock { dropped in
            guard mailbox.count < Self.waitingLimit else {
                dropped += 1
                return
            }
            let note = dropped > 0 ? " (after \(dropped) lines that were dropped)" : ""
            dropped = 0
            mailbox.post([(level, message + note)])
        }
    }
}

extension LogLevel {
    fileprivate var name: String {
        switch self {
        case .error: "error"
        case .warning: "warning"
        case .info: "info"
        case .debug: "debug"
        }
    }

    fileprivate func isWithin(_ limit: LogLevel?) -> Bool { rawValue <= limit?.rawValue ?? 0 }
}
