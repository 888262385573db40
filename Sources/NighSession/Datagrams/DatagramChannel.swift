import NighCore
import NighCrypto
import NighWire

/// Sealed datagrams to and from one member, and whether they get through.
///
/// It probes when it gets an address, and after that only while messages are sent.
final class DatagramChannel {
    private enum Kind: UInt8 {
        case message, probe, echo
    }

    private static let version: UInt8 = 1
    /// The version, the channel and the counter.
    private static let headerLength = 17
    /// Well within what AES-GCM allows one key. Past it, messages take the link.
    private static let counterLimit: UInt64 = 1 << 32
    private static let probeInterval: Duration = .seconds(1)
    private static let retryInterval: Duration = .milliseconds(250)
    /// With 5% loss each way, so many fail in a row less than once in a million times.
    private static let probeAttempts = 6

    /// What datagrams to this side begin with.
    let id: UInt64
    let key: Secret
    /// Whether the latest round of probes was answered.
    private(set) var isOpen = false

    private let port: any DatagramPort
    private let scheduler: Scheduler
    private let opener: AESGCM
    private var window = ReplayWindow()
    private var outward: (id: UInt64, sealer: AESGCM)?
    private var address: DatagramAddress?
    private var counter: UInt64 = 0
    private var unansweredProbes = 0
    private var lastProbe: Instant?
    private lazy var retry = Alarm(on: scheduler) { [weak self] in self?.retryProbe() }

    init(id: UInt64, port: any DatagramPort, scheduler: Scheduler) throws(CryptoError) {
        self.id = id
        self.port = port
        self.scheduler = scheduler
        key = Secret(try secureRandomBytes(Secret.length))
        opener = try AESGCM(key: key, to: .decrypt)
    }

    /// The channel that a datagram claims to belong to.
    static func id(of datagram: Bytes) -> UInt64? {
        guard datagram.count > headerLength + AESGCM.tagLength, datagram[0] == version else {
            return nil
        }
        return number(in: datagram, at: 1)
    }

    func accept(_ consent: Consent) {
        guard let id = consent.channel, let key = consent.datagramKey, key.count == Secret.length,
            let sealer = try? AESGCM(key: Secret(key.array), to: .encrypt)
        else { return }
        outward = (id, sealer)
    }

    func aim(at address: DatagramAddress) {
        self.address = address
        probe()
    }

    func close() {
        (address, outward, isOpen) = (nil, nil, false)
        retry.cancel()
    }

    /// Sends a message, framed with its kind, unless it must take the link.
    func send(_ framed: Bytes) -> Bool {
        guard let address, framed.count - 1 <= SessionLimits.datagram else { return false }
        probeIfDue()
        return isOpen && send(.message, framed.dropping(1), to: address)
    }

    /// Returns the message in a datagram that `id(of:)` gave to this channel, if there is one.
    func receive(_ datagram: Bytes, from source: DatagramAddress) -> Bytes? {
        let counter = Self.number(in: datagram, at: 9)
        let buffer = Buffer(capacity: datagram.count)
        guard
            let count = try? opener.open(
                counter: counter, datagram.dropping(Self.headerLength), into: buffer.memory),
            window.admits(counter)
        else { return nil }
        switch Kind(rawValue: buffer.memory[0]) {
        case .message:
            return Bytes(buffer, 1..<count)
        case .probe:
            send(.echo, Bytes(), to: source)
            if !isOpen { probeIfDue() }
        case .echo:
            (isOpen, unansweredProbes) = (address != nil, 0)
            retry.cancel()
        case nil:
            break
        }
        return nil
    }

    private static func number(in datagram: Bytes, at offset: Int) -> UInt64 {
        datagram.withUnsafeBytes {
            UInt64(bigEndian: $0.loadUnaligned(fromByteOffset: offset, as: UInt64.self))
        }
    }

    private func probeIfDue() {
        if lastProbe.map({ $0 + Self.probeInterval <= scheduler.now }) ?? true { probe() }
    }

    private func probe() {
        guard let address else { return }
        lastProbe = scheduler.now
        send(.probe, Bytes(), to: address)
        guard unansweredProbes < Self.probeAttempts else { return }
        unansweredProbes += 1
        retry.set(after: Self.retryInterval)
    }

    private func retryProbe() {
        if unansweredProbes < Self.probeAttempts { probe() } else { isOpen = false }
    }

    @discardableResult
    private func send(_ kind: Kind, _ body: Bytes, to address: DatagramAddress) -> Bool {
        guard let outward, counter < Self.counterLimit else { return false }
        let length = Self.headerLength + 1 + body.count + AESGCM.tagLength
        let buffer = Buffer(capacity: length)
        buffer.memory[0] = Self.version
        buffer.memory.storeBytes(of: outward.id.bigEndian, toByteOffset: 1, as: UInt64.self)
        buffer.memory.storeBytes(of: counter.bigEndian, toByteOffset: 9, as: UInt64.self)
        defer { counter += 1 }
        do {
            try outward.sealer.seal(
                counter: counter, count: 1 + body.count, into: buffer[Self.headerLength..<length]
            ) { feed in
                withUnsafeBytes(of: kind.rawValue) { feed($0) }
                if !body.isEmpty { body.withUnsafeBytes { feed($0) } }
            }
        } catch {
            return false
        }
        port.send(Bytes(buffer, 0..<length), to: address)
        return true
    }
}
