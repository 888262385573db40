import Foundation

/// Decodes a file of Tests/vectors, with snake_case keys read as camelCase.
package func loadVectors<Value: Decodable>(_ name: String) throws -> Value {
    let tests = URL(filePath: #filePath).deletingLastPathComponent().deletingLastPathComponent()
    let decoder = JSONDecoder()
    decoder.keyDecodingStrategy = .convertFromSnakeCase
    return try decoder.decode(
        Value.self, from: Data(contentsOf: tests.appending(path: "vectors/\(name).json")))
}

extension [UInt8] {
    /// The bytes that a test spells in hex. Spaces are skipped.
    package init(hex: String) {
        let digits = hex.compactMap(\.hexDigitValue)
        self = stride(from: 0, to: digits.count, by: 2).map {
            UInt8(digits[$0] << 4 | digits[$0 + 1])
        }
    }
}
