import Glibc
import NighCore
import NighMDNS
import NighSystem

/// The way to a discovered peer. Discovery keeps its addresses current while it runs.
final class DiscoveredRoute: Route {
    var targets: [SocketAddress] = []

    private let loop: EventLoop
    private let onFailure: () -> Void

    init(loop: EventLoop, onFailure: @escaping () -> Void) {
        self.loop = loop
        self.onFailure = onFailure
    }

    func dial(completion: @escaping TCPDial.Completion) -> any Dial {
        TCPDial(.success(targets), loop: loop) { [onFailure] result in
            if case .failure = result { onFailure() }
            completion(result)
        }
    }
}

/// The way to an address that a person typed.
struct AddressRoute: Route {
    let target: SocketAddress
    let filter: InterfaceFilter
    let loop: EventLoop

    func dial(completion: @escaping TCPDial.Completion) -> any Dial {
        TCPDial(
            Result { () throws(Disconnection) in [try confined()] }, loop: loop,
            completion: completion)
    }

    /// The target, tied to a chosen interface if there was a choice.
    private func confined() throws(Disconnection) -> SocketAddress {
        guard !filter.allowsAll else { return target }
        let chosen: [Interface]
        do {
            chosen = try Interface.all().filter { filter.allows($0.name) }
        } catch {
            throw Disconnection(.unreachable, error.explainingInterfaceList.message)
        }
        let exit =
            target.link != 0
            ? chosen.first { $0.link.index == target.link }
            : chosen.first { $0.isOnLink(target) } ?? chosen.first(where: hasRoute)
        guard let exit else {
            throw Disconnection(
                .unreachable,
                "none of the chosen interfaces (\(filter)) leads to \(target.text); add the one "
                    + "that does")
        }
        return SocketAddress(target.ip, port: target.port, link: exit.link.index)
    }

    /// Whether the routing table picks `interface`. Connecting a UDP socket sends nothing.
    private func hasRoute(through interface: Interface) -> Bool {
        guard let socket = try? Descriptor.socket(target.ip.family, SOCK_DGRAM),
            (try? socket.connect(to: target)) != nil, let source = socket.localAddress
        else { return false }
        return interface.owns(source)
    }
}
