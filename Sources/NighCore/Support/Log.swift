/// How much to log. Each level includes those before it.
public enum LogLevel: UInt32, Sendable, CaseIterable {
    case error = 1
    case warning
    case info
    case debug
}

/// Where log lines go. Never give it keys or payloads.
package struct Log {
    private let isEnabled: (LogLevel) -> Bool
    private let write: (LogLevel, String) -> Void

    package static var silent: Log { Log(isEnabled: { _ in false }, write: { _, _ in }) }

    package init(
        isEnabled: @escaping (LogLevel) -> Bool, write: @escaping (LogLevel, String) -> Void
    ) {
        self.isEnabled = isEnabled
        self.write = write
    }

    package func callAsFunction(_ level: LogLevel, _ message: @autoclosure () -> String) {
        if isEnabled(level) { write(level, String(printing: message().utf8)) }
    }
}
