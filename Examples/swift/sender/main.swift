// Sends a message and a file to the first receiver that it finds: sender TEXT FILE
import Foundation
import Nigh

final class Sender: DiscovererDelegate, ConnectionManagerDelegate {
    let text: String
    let path: String
    var results = 0
    var exitStatus: Int32?

    init(text: String, path: String) {
        self.text = text
        self.path = path
    }

    func discoverer(_ discoverer: Discoverer, didFind peer: Peer) {
        discoverer.stopDiscovery()
        discoverer.delegate = nil
        attempt { try discoverer.requestConnection(to: peer.id, using: "sender".utf8) }
    }

    func discoverer(_ discoverer: Discoverer, didLose peer: Peer) {}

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
        case .connected:
            attempt {
                try manager.send(text.utf8, to: [peer.id])
                try manager.sendFile(at: path, to: [peer.id])
            }
        case .disconnected(let cause) where cause.reason == .closed: exitStatus = exitStatus ?? 0
        case .disconnected(let cause), .failed(let cause): attempt { throw cause }
        }
    }

    func connectionManager(
        _ manager: ConnectionManager, didFinishSending result: PayloadResult, to peer: Peer
    ) {
        results += 1
        attempt {
            if let error = result.error { throw error }
            if results == 2 { try manager.disconnect(from: peer.id) }
        }
    }

    func attempt(_ action: () throws -> Void) {
        do { try action() } catch {
            FileHandle.standardError.write(Data("\(error)\n".utf8))
            exitStatus = 1
        }
    }
}

guard CommandLine.arguments.count == 3 else {
    print("usage: sender TEXT FILE")
    exit(2)
}
let sender = Sender(text: CommandLine.arguments[1], path: CommandLine.arguments[2])
sender.attempt {
    let context = try Context(delivery: .manual)
    defer { context.close() }
    let manager = try ConnectionManager(serviceID: "com.example.nigh", context: context)
    manager.delegate = sender
    let discoverer = Discoverer(connectionManager: manager)
    defer { discoverer.stopDiscovery() }
    discoverer.delegate = sender
    try discoverer.startDiscovery()
    while sender.exitStatus == nil { try context.dispatch() }
}
exit(sender.exitStatus ?? 1)
