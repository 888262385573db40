extension Sequence<UInt8> {
    /// Two lower-case hex digits for each byte.
    package var hex: String {
        map { ($0 < 16 ? "0" : "") + String($0, radix: 16) }.joined()
    }
}

extension Unicode.Scalar {
    /// False for what could drive a terminal, break a line or reorder the text around it.
    package var isPrintable: Bool {
        switch value {
        case 0..<0x20, 0x7f...0x9f, 0x2028...0x202e, 0x2066...0x2069: false
        default: true
        }
    }
}

extension String {
    /// Untrusted bytes as text that is safe to show, with U+FFFD for what is not.
    package init(printing bytes: some Collection<UInt8>) {
        self = String(decoding: bytes, as: UTF8.self).replacingScalars(with: "\u{fffd}") {
            !$0.isPrintable
        }
    }

    package func replacingScalars(
        with substitute: Unicode.Scalar, where isUnwanted: (Unicode.Scalar) -> Bool
    ) -> String {
        String(UnicodeScalarView(unicodeScalars.map { isUnwanted($0) ? substitute : $0 }))
    }

    /// As many whole characters from the start as fit in `limit` bytes of UTF-8.
    package func fitting(bytes limit: Int) -> String {
        var room = limit
        return String(
            prefix {
                room -= $0.utf8.count
                return room >= 0
            })
    }

    /// The text in quotes, safe to put in a message.
    package var quoted: String { "\"\(String(printing: utf8))\"" }
}

extension StringProtocol {
    /// The text without the white space around it.
    package var trimmed: String {
        String(drop(while: \.isWhitespace).reversed().drop(while: \.isWhitespace).reversed())
    }
}
