extension Message {
    package var encoded: [UInt8] {
        var writer = MessageWriter()
        writer.write(id)
        writer.write(
            (isResponse ? Wire.response | Wire.authoritative : 0)
                | (isTruncated ? Wire.truncated : 0))
        for count in [questions.count, answers.count, authorities.count, additionals.count] {
            writer.write(UInt16(clamping: count))
        }
        for question in questions {
            writer.write(question.name, question.type, flagged: question.prefersUnicast)
        }
        for record in records { writer.write(record) }
        return writer.bytes
    }
}

private struct MessageWriter {
    private(set) var bytes: [UInt8] = []
    /// Where each ending of a name first stood. The match is exact, so that case survives.
    private var offsets: [ArraySlice<[UInt8]>: UInt16] = [:]

    mutating func write(_ word: UInt16) { bytes += word.bigEndianBytes }

    mutating func write(_ name: DomainName, _ type: RecordType, flagged: Bool) {
        write(name)
        write(type.code)
        write(Wire.internetClass | (flagged ? Wire.classFlag : 0))
    }

    mutating func write(_ timed: TimedRecord) {
        write(timed.record.name, timed.record.type, flagged: timed.flushesCache)
        write(UInt16(timed.ttl >> 16))
        write(UInt16(timed.ttl & 0xffff))
        write(0)
        let start = bytes.count
        // Ordinary resolvers take no compression in other data (RFC 6762, section 18.14).
        if case .pointer(let target) = timed.record.data {
            write(target)
        } else {
            bytes += timed.record.data.bytes
        }
        let length = UInt16(clamping: bytes.count - start)
        bytes.replaceSubrange(start - 2..<start, with: length.bigEndianBytes)
    }

    private mutating func write(_ name: DomainName) {
        for (index, label) in name.labels.enumerated() {
            let ending = name.labels[index...]
            if let offset = offsets[ending] { return write(Wire.pointerTag | offset) }
            if bytes.count <= ~Wire.pointerTag { offsets[ending] = UInt16(bytes.count) }
            bytes.appendCounted(label)
        }
        bytes.append(0)
    }
}
