import Glibc
import NighCore
import NighSystem

/// Tells the machine's other contexts that this one uses the link to a peer, so that none of them
/// disconnects it.
struct LinkClaim {
    enum Kind: CaseIterable {
        /// nigh made the link, and its last user takes it down.
        case made
        case borrowed
    }

    private static let slots = 0..<8

    private let stem: String
    private var held: (name: String, socket: Descriptor)?

    init(adapter: BluetoothAddress, peer: BluetoothAddress) { stem = "\(adapter)/\(peer)" }

    mutating func stake(_ kind: Kind) {
        held = nil
        for name in names(of: kind) {
            guard let socket = try? Descriptor.claim(name) else { continue }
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
                    if name != held?.name { _ = try Descriptor.claim(name) }
                    return false
                } catch {
                    return error.code == EADDRINUSE
                }
            }
        }
    }

    private func names(of kind: Kind) -> [String] { Self.slots.map { "\(stem)/\(kind)/\($0)" } }
}
