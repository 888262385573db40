import NighCore

/// One interface of an exported object. Its properties are read-only.
package struct BusInterface {
    let name: String
    let properties: () -> BusProperties
    let methods: [BusMethod]

    package init(
        _ name: String, properties: @escaping () -> BusProperties = { [:] },
        methods: [BusMethod] = []
    ) {
        self.name = name
        self.properties = properties
        self.methods = methods
    }
}

/// A method, whose handler sees only calls with its signature.
package struct BusMethod {
    let name: String
    let signature: String
    let handler: (BusRequest) -> Void

    package init(
        _ name: String, takes signature: String = "", _ handler: @escaping (BusRequest) -> Void
    ) {
        self.name = name
        self.signature = signature
        self.handler = handler
    }
}

/// A call to an exported object. It may be answered at any later time, under the loop's lock, and
/// only the first answer counts. One that is dropped unanswered fails.
package final class BusRequest {
    package let sender: String
    package let expectsReply: Bool
    package fileprivate(set) var arguments: [BusValue] = []

    private let serial: UInt32
    private let log: Log
    /// Nil once answered, and once the connection that the call came on is gone.
    private weak var transport: Transport?

    fileprivate init(_ message: borrowing Message, from transport: Transport, log: Log) {
        sender = message.sender
        expectsReply = message.expectsReply
        serial = message.serial
        self.log = log
        if expectsReply, serial != 0 { self.transport = transport }
    }

    deinit { if transport != nil { fail(BusError(BusError.Name.failed)) } }

    package func reply(_ values: [BusValue] = []) { answer(.success(values)) }

    package func fail(_ error: BusError) { answer(.failure(error)) }

    private func answer(_ result: Result<[BusValue], BusError>) {
        guard let transport = transport.take(), transport.isConnected else { return }
        do {
            try transport.send(.make(answering: serial, of: sender, with: result))
        } catch {
            log(.warning, "cannot answer a D-Bus call: \(error)")
            _ = try? transport.send(.make(answering: serial, of: sender, with: .failure(error)))
        }
    }
}

extension Bus {
    /// Serves an object, with Properties, until it is canceled. With `managesObjects` it also lists
    /// the objects below it, in the order of their export.
    package func export(_ path: String, _ interfaces: [BusInterface], managesObjects: Bool = false)
        -> Registration
    {
        objects.add(path, interfaces, managesObjects: managesObjects)
    }

    func serve(_ message: borrowing Message, from transport: Transport) {
        let request = BusRequest(message, from: transport, log: log)
        do throws(BusError) {
            guard admits(request.sender) else {
                throw BusError(BusError.Name.accessDenied, "this connection serves another caller")
            }
            let method = try objects.method(message.member, of: message.interface, at: message.path)
            guard method.signature == message.signature else {
                throw .invalid("\(method.name) takes (\(method.signature))")
            }
            request.arguments = try message.arguments()
            method.handler(request)
        } catch {
            request.fail(error)
        }
    }
}
