import CLinux
import Glibc
import NighCore

/// A failed system call.
@usableFromInline
package struct Errno: Error, Equatable, CustomStringConvertible {
    package let code: Int32

    @usableFromInline package init(_ code: Int32) { self.code = code }

    @usableFromInline package var description: String {
        withUnsafeTemporaryAllocation(of: CChar.self, capacity: 128) { buffer in
            String(cString: clinux_describe_errno(code, buffer.baseAddress, buffer.count))
        }
    }

    /// The error for a caller, given what was being done: "cannot open x".
    package func explaining(_ attempt: String, otherwise fallback: NighError.Code = .io)
        -> NighError
    {
        let cause = "\(attempt): \(self)"
        return switch code {
        case ENOSPC, EDQUOT: NighError(.noSpace, "\(cause); free some space and try again")
        case EMFILE, ENFILE:
            NighError(.exhausted, "\(cause); close some, or raise the limit with ulimit -n")
        case EBADF: NighError(.invalidArgument, cause)
        default: NighError(fallback, cause)
        }
    }
}

/// Makes a system call that fails with -1, again if a signal interrupts it.
@discardableResult @inlinable
package func systemCall<Value: FixedWidthInteger>(_ call: () -> Value) throws(Errno) -> Value {
    while true {
        let result = call()
        if result != -1 { return result }
        if errno != EINTR { throw Errno(errno) }
    }
}
