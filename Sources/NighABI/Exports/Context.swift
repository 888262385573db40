// swift-format-ignore-file: AlwaysUseLowerCamelCase

import CNigh
import Nigh

private func withContext(_ handle: OpaquePointer?, _ body: (Context) throws(NighError) -> Void)
    -> nigh_status
{
    status { () throws(NighError) in
        let context: Context = try Handles.object(handle, "the context")
        try context.checkProcess()
        try body(context)
    }
}

@_cdecl("nigh_context_new") @implementation
public func nigh_context_new(_ context: UnsafeMutablePointer<OpaquePointer?>?) -> nigh_status {
    status { () throws(NighError) in
        try Handles.create(context) { () throws(NighError) in try Context(delivery: .manual) }
    }
}

@_cdecl("nigh_context_free") @implementation
public func nigh_context_free(_ context: OpaquePointer?) {
    Handles.remove(context, unless: { (context: Context) in context.isInherited })?.close()
}

@_cdecl("nigh_fd") @implementation
public func nigh_fd(_ context: OpaquePointer?) -> Int32 {
    var fd: Int32 = -1
    _ = withContext(context) { fd = $0.fileDescriptor }
    return fd
}

@_cdecl("nigh_dispatch") @implementation
public func nigh_dispatch(_ context: OpaquePointer?, _ timeoutMilliseconds: Int32) -> nigh_status {
    withContext(context) { context throws(NighError) in
        try context.dispatch(
            timeout: timeoutMilliseconds < 0 ? nil : .milliseconds(timeoutMilliseconds))
    }
}

@_cdecl("nigh_start_dispatch_thread") @implementation
public func nigh_start_dispatch_thread(_ context: OpaquePointer?) -> nigh_status {
    withContext(context) { context throws(NighError) in
        try context.startDispatchThread()
    }
}

@_cdecl("nigh_set_log_handler") @implementation
public func nigh_set_log_handler(
    _ context: OpaquePointer?, _ level: nigh_log_level, _ handler: nigh_log_fn?,
    _ user: UnsafeMutableRawPointer?, _ release: nigh_release_fn?
) -> nigh_status {
    withContext(context) { context throws(NighError) in
        let level: LogLevel? = handler == nil ? nil : try enumCase(level, \.number, "log level")
        let forwarder = Handler<LogLine> { line in
            handler?(line.level.number, line.message, user)
        } release: {
            release?(user)
        }
        try context.setLogHandler(level: level, forwarder)
    }
}
