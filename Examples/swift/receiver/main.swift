// Takes one connection, prints its messages and saves its files: receiver DIR
import Foundation
import Nigh

final class Receiver: AdvertiserDelegate, ConnectionManagerDelegate {
    let directory: String
    var exitStatus: Int32?

    init(directory: String) { self.directory = directory }

    func advertiser(
        _ advertiser: Advertiser, didReceiveConnectionRequestFrom peer: Peer,
        connectionRequestHandler: @escaping ReplyHandler
    ) {
        connectionRequestHandler(true)
    }

    func connectionManager(
        _ manager: ConnectionManager, didReceive verification: Verification, from peer: Peer,
        verificationHandler: @escaping ReplyHandler
    ) {
        print("code \(verification.code)\nDoes the other device show it too? [y/n]")
        fflush(nil)
        verificationHandler(readLine()?.lowercased().first { !$0.isWhitespace } == "y")
    }

    func connectionManager(
        _ manager: ConnectionManager, didChangeTo state: ConnectionState, for peer: Peer
    ) {
        switch state {
        case .connected: break
        case .disconnected(let cause) where cause.reason == .left: exitStatus = exitStatus ?? 0
        case .disconnected(let cause), .failed(let cause): attempt { throw cause }
        }
    }

    func connectionManager(
        _ manager: ConnectionManager, didReceive message: [UInt8], withID id: PayloadID,
        from peer: Peer
    ) {
        // A peer's text must not drive the terminal.
        let text = String(decoding: message, as: UTF8.self).unicodeScalars
        print("message: \(String(text.filter { $0.properties.generalCategory != .control }))")
    }

    func connectionManager(_ manager: ConnectionManager, didReceive offer: Offer, from peer: Peer) {
        attempt { try manager.receive(offer.id, intoDirectory: directory) }
    }

    func connectionManager(
        _ manager: ConnectionManager, didFinishReceiving result: PayloadResult, from peer: Peer
    ) {
        if let path = result.path { print("saved: \(path)") }
        if let error = result.error { attempt { throw error } }
    }

    func attempt(_ action: () throws -> Void) {
        do { try action() } catch {
            FileHandle.standardError.write(Data("\(error)\n".utf8))
            exitStatus = 1
        }
    }
}

guard CommandLine.arguments.count == 2 else {
    print("usage: receiver DIR")
    exit(2)
}
let receiver = Receiver(directory: CommandLine.arguments[1])
receiver.attempt {
    let context = try Context(delivery: .manual)
    defer { context.close() }
    let manager = try ConnectionManager(serviceID: "com.example.nigh", context: context)
    manager.delegate = receiver
    let advertiser = Advertiser(connectionManager: manager)
    defer { advertiser.stopAdvertising() }
    advertiser.delegate = receiver
    try advertiser.startAdvertising(using: "receiver".utf8)
    while receiver.exitStatus == nil { try context.dispatch() }
}
exit(receiver.exitStatus ?? 1)
