import NighCore
import NighMDNS
import Testing

/// How an established responder answers. Its last announcement was about six seconds ago.
struct AnswerTests {
    private let world = World()
    private let host: Host
    private let hostName: DomainName
    private let pointer = Stranger(id: "AB12").pointer

    init() throws {
        host = world.host(link(host: 1))
        host.advertise(advertisement("AB12"))
        world.run(for: .seconds(10))
        hostName = try #require(host.probes.first?.message.questions.last).name
    }

    /// What the host sends in the second after `queries`, each with its delay.
    private func replies(to queries: Message..., from source: SocketAddress = neighbour())
        -> [Host.Sent]
    {
        let start = world.milliseconds
        host.sent = []
        for query in queries { host.hear(query, from: source) }
        world.run(for: .seconds(1))
        defer { world.run(for: .seconds(1)) }
        return host.sent.map { Host.Sent(time: $0.time - start, packet: $0.packet) }
    }

    @Test func aBrowseGetsEverythingAfterADelay() throws {
        let reply = try #require(replies(to: Message(asking: [browse])).first)
        #expect((20...120).contains(reply.time) && reply.packet.path == .multicast)
        #expect(reply.message.questions.isEmpty && reply.message.answers.types == [.ptr])
        #expect(reply.message.additionals.types == [.srv, .txt, .a, .nsec])
    }

    @Test func aUniqueRecordComesAtOnce() throws {
        let name = DomainName("IKFCMTJL0D4AAA._65d03ed62b88._TCP.local")
        let reply = try #require(replies(to: Message(asking: [Question(name, .srv)])).first)
        #expect(reply.time == 0 && reply.message.additionals.types == [.a, .nsec])
        #expect(reply.message.answers.map(\.record.name.labels) == [instance("AB12").labels])
    }

    @Test func aMissingTypeIsDenied() throws {
        let reply = try #require(replies(to: Message(asking: [Question(hostName, .aaaa)])).first)
        let name = hostName.labels.reduce([UInt8]()) { $0 + [UInt8($1.count)] + $1 } + [0]
        #expect(reply.message.answers.map(\.record.data) == [.opaque(.nsec, name + [0, 1, 0x40])])
    }

    @Test func othersNamesGetNoAnswer() {
        let questions = [Question(instance("CD34"), .any), Question(naming.type, .a)]
        #expect(replies(to: Message(asking: questions)).isEmpty)
    }

    @Test func theServiceTypeIsListed() {
        let types = DomainName("_services._dns-sd._udp.local")
        let answers = replies(to: Message(asking: [Question(types, .ptr)])).flatMap(
            \.message.records)
        #expect(answers == [TimedRecord(Record(types, .pointer(naming.type)), ttl: 120)])
    }

    @Test(arguments: [(60, 0), (59, 1)] as [(UInt32, Int)])
    func aKnownAnswerCountsWhileHalfItsLifeIsLeft(ttl: UInt32, count: Int) {
        let query = Message(asking: [browse], knowing: [TimedRecord(pointer, ttl: ttl)])
        #expect(replies(to: query).count == count)
    }

    @Test func aTruncatedQueryWaitsForItsOwnSendersKnownAnswers() throws {
        var query = Message(asking: [browse])
        query.isTruncated = true
        let rest = Message(asking: [], knowing: [TimedRecord(pointer, ttl: 120)])
        #expect(replies(to: query, rest).isEmpty)
        #expect((400...500).contains(try #require(replies(to: query).first).time))
        host.hear(query, from: neighbour(201))
        #expect(replies(to: rest).count == 1)
    }

    @Test func anAnswerThatAnotherGaveIsDropped() {
        #expect(replies(to: Message(asking: [browse]), response([pointer])).isEmpty)
    }

    @Test(arguments: [(false, 1000), (true, 250)])
    func multicastIsRateLimited(isProbe: Bool, gap: Int) {
        let claim = TimedRecord(Stranger(id: "AB12").service, ttl: 120)
        let question = Question(instance("AB12"), .any)
        host.sent = []
        for _ in 0..<300 {
            host.hear(Message(asking: [question], claiming: isProbe ? [claim] : []))
            world.run(for: .milliseconds(10))
        }
        #expect(Set(host.sent.map(\.time).gaps) == [gap])
    }

    @Test func aUnicastQuestionGetsUnicastOnlyWhereThatIsSafe() {
        let query = Message(asking: [Question(naming.type, .ptr, prefersUnicast: true)])
        func paths(_ source: SocketAddress) -> [Packet.Path] {
            replies(to: query, from: source).map(\.packet.path)
        }
        #expect(paths(neighbour()) == [.unicast(neighbour())])
        #expect(paths(neighbour(1)) == [.multicast])
        #expect(paths(SocketAddress(ipv4(203, 0, 113, 1), port: 5353, link: 2)) == [.multicast])
        world.run(for: .seconds(31))
        #expect(paths(neighbour()) == [.multicast])
    }

    @Test func aLegacyQueryGetsAnOrdinaryAnswer() throws {
        var query = Message(asking: [browse])
        query.id = 77
        let source = neighbour(port: 40001)
        let reply = try #require(replies(to: query, from: source).first)
        #expect(reply.time == 0 && reply.packet.path == .unicast(source))
        #expect(reply.message.id == 77 && reply.message.questions == [browse])
        #expect(reply.message.records.types == [.ptr, .srv, .txt, .a, .nsec])
        #expect(reply.message.records.allSatisfy { $0.ttl == 10 && !$0.flushesCache })
        let far = SocketAddress(ipv4(203, 0, 113, 1), port: 40001, link: 2)
        #expect(replies(to: query, from: far).isEmpty)
    }

    @Test func forgedQueriesCannotAimAFlood() {
        host.sent = []
        for _ in 0..<300 { host.hear(Message(asking: [browse]), from: neighbour(port: 7)) }
        #expect(host.sent.count == 100)
    }
}
