package struct Question: Hashable, Sendable {
    package let name: DomainName
    package let type: RecordType
    /// The QU bit (RFC 6762, section 5.4).
    package let prefersUnicast: Bool

    package init(_ name: DomainName, _ type: RecordType, prefersUnicast: Bool = false) {
        self.name = name
        self.type = type
        self.prefersUnicast = prefersUnicast
    }
}

/// A standard query or a response to one.
package struct Message: Equatable, Sendable {
    /// RFC 6762, section 17.
    package static let sizeLimit = 9000

    package var id: UInt16 = 0
    package var isResponse = false
    /// In a query: more known answers follow.
    package var isTruncated = false
    package var questions: [Question] = []
    package var answers: [TimedRecord] = []
    package var authorities: [TimedRecord] = []
    package var additionals: [TimedRecord] = []

    package init(
        asking questions: [Question], knowing answers: [TimedRecord] = [],
        claiming authorities: [TimedRecord] = []
    ) {
        self.questions = questions
        self.answers = answers
        self.authorities = authorities
    }

    package init(answering answers: [TimedRecord], adding additionals: [TimedRecord] = []) {
        isResponse = true
        self.answers = answers
        self.additionals = additionals
    }

    package var records: [TimedRecord] { answers + authorities + additionals }
}

/// The numbers of RFC 1035, section 4.1, and RFC 6762, section 18.
enum Wire {
    static let response: UInt16 = 0x8000
    static let opcodeAndResult: UInt16 = 0x780f
    static let authoritative: UInt16 = 0x0400
    static let truncated: UInt16 = 0x0200

    static let internetClass: UInt16 = 1
    static let anyClass: UInt16 = 255
    /// The top bit of a class: QU in a question, cache flush in a record.
    static let classFlag: UInt16 = 0x8000

    static let pointerTag: UInt16 = 0xc000
}
