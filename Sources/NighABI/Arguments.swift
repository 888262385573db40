import CNigh
import Glibc
import Nigh
import NighProtocol
import NighStorage

// A C caller's arguments, checked and turned into Swift values.

func required<Value>(_ value: Value?, _ name: String) throws(NighError) -> Value {
    guard let value else { throw NighError(.invalidArgument, "\(name) is NULL") }
    return value
}

func text(_ pointer: UnsafePointer<CChar>?, _ name: String) throws(NighError) -> String {
    guard let text = String(validatingCString: try required(pointer, name)) else {
        throw NighError(.invalidArgument, "\(name) is not UTF-8")
    }
    return text
}

func optionalText(_ pointer: UnsafePointer<CChar>?, _ name: String) throws(NighError) -> String? {
    pointer == nil ? nil : try text(pointer, name)
}

func filePath(_ pointer: UnsafePointer<CChar>?, _ name: String) throws(NighError) -> FilePath {
    let start = try required(pointer, name)
    return FilePath(UnsafeRawBufferPointer(start: start, count: strlen(start)))
}

/// A pointer and a count, refused past `limit` before anything is read. A `size_t` past the
/// range of `Int` arrives negative.
func elements<Element>(
    _ pointer: UnsafePointer<Element>?, count: Int, atMost limit: Int, _ name: String
) throws(NighError) -> UnsafeBufferPointer<Element> {
    guard (0...limit).contains(count) else {
        throw NighError(
            .tooLarge, "\(name) has a length of \(UInt(bitPattern: count)); the limit is \(limit)")
    }
    return UnsafeBufferPointer(start: count == 0 ? nil : try required(pointer, name), count: count)
}

func bytes(_ pointer: UnsafeRawPointer?, count: Int, atMost limit: Int, _ name: String)
    throws(NighError) -> [UInt8]
{
    let start = pointer?.assumingMemoryBound(to: UInt8.self)
    return Array(try elements(start, count: count, atMost: limit, name))
}

func contextBytes(_ info: UnsafeRawPointer?, _ length: Int) throws(NighError) -> [UInt8] {
    ConnectionManager.resolve(
        info: try bytes(info, count: length, atMost: Limits.requestInfo, "info"))
}

func recipients(_ peers: UnsafePointer<nigh_peer_id>?, _ count: Int) throws(NighError) -> [PeerID] {
    try elements(peers, count: count, atMost: Limits.connections, "peers").map(PeerID.init)
}

func timeLimit(_ milliseconds: UInt32) -> Duration? {
    milliseconds == 0 ? nil : .milliseconds(milliseconds)
}

/// The case whose C number is `number`.
func enumCase<Case: CaseIterable>(_ number: UInt32, _ numbering: (Case) -> UInt32, _ name: String)
    throws(NighError) -> Case
{
    guard let match = Case.allCases.first(where: { numbering($0) == number }) else {
        throw NighError(.invalidArgument, "\(number) is not a \(name); see nigh.h")
    }
    return match
}

/// Stores the number of `values` in `count`, and as many of them as fit in `list`.
func store<Value>(
    _ values: [Value], in list: UnsafeMutablePointer<Value>?, capacity: Int,
    count: UnsafeMutablePointer<Int>?
) throws(NighError) {
    let count = try required(count, "the pointer to the count")
    if capacity != 0 { _ = try required(list, "the list") }
    for (index, value) in values.enumerated() where index < UInt(bitPattern: capacity) {
        list?[index] = value
    }
    count.pointee = values.count
}

/// Stores all of `string` in the caller's buffer, or nothing.
func store(
    _ string: String, in buffer: UnsafeMutablePointer<CChar>?, capacity: Int, _ name: String
) throws(NighError) {
    let needed = string.utf8.count + 1
    guard UInt(bitPattern: capacity) >= needed else {
        throw NighError(.invalidArgument, "the buffer for \(name) needs \(needed) bytes")
    }
    try required(buffer, "the buffer for \(name)").update(from: string, count: needed)
}

/// Runs the body of an export on the manager behind `handle`.
func withManager(_ handle: OpaquePointer?, _ body: (ConnectionManager) throws(NighError) -> Void)
    -> nigh_status
{
    status { () throws(NighError) in
        let manager: ConnectionManager = try Handles.object(handle, "the manager")
        try manager.context.checkProcess()
        try body(manager)
    }
}

/// Runs the body of an export on the node of the manager behind `handle`.
func withNode(_ handle: OpaquePointer?, _ body: (Node) throws(NighError) -> Void) -> nigh_status {
    withManager(handle) { manager throws(NighError) in try manager.withNode(body) }
}
