import Glibc
import NighCore
import NighSystem

/// Tells the machine's other contexts that this one uses the link to a peer, so that none of them
/// disconnects it. A claim is a name in the abstract socket namespace, which a crash frees.
struct LinkClaim {
    enum Kind: CaseIterable {
        /// nigh made the link, and its last user takes it down.
        case made
        case borrowed
    }

    private static let slots = 0..<8

    private let stem: String
    private var held: (name: String, socket: Descriptor)?

    init(adapter: BluetoothAddress, peer: BluetoothAddress) { stem = "nigh/1/\(adapter)/\(peer)" }

    mutating func stake(_ kind: Kind) {
        held = nil
        for name in names(of: kind) {
            guard let socket = try? Self.bind(name) else { continue }
            held = (name, socket)
            return
        }
    }

    mutating func withdraw() { held = nil }

    /// The kind of another context's claim, if there is one.
    var rival: Kind? {
        Kind.allCases.first { kind in
            names(of: kind).contains { name in
                do throws(Errno) {
                    if name != held?.name { _ = try Self.bind(name) }
                    return false
                } catch {
                    return error.code == EADDRINUSE
                }
            }
        }
    }

    private func names(of kind: Kind) -> [String] { Self.slots.map { "\(stem)/\(kind)/\($0)" } }

    /// A stream socket that does not listen can be sent nothing.
    private static func bind(_ name: String) throws(Errno) -> Descriptor {
        let socket = try Descriptor.socket(domain: AF_UNIX, SOCK_STREAM)
        let address = withUnsafeBytes(of: sa_family_t(AF_UNIX), Array.init) + [0] + name.utf8
        try systemCall {
            address.withUnsafeBytes {
                Glibc.bind(
                    socket.raw, $0.assumingMemoryBound(to: sockaddr.self).baseAddress,
                    socklen_t($0.count))
            }
        }
        return socket
    }
}
