import NighCore
import NighCrypto
import NighWire

/// A peer's fault. It ends that peer's connection, and nothing else.
struct ProtocolError: Error, Equatable {
    let message: String
    /// What UKEY2 has the peer told before the link closes.
    var alert: Ukey2Alert.Kind?

    init(_ message: String, alert: Ukey2Alert.Kind? = nil) {
        self.message = message
        self.alert = alert
    }
}

extension ProtobufMessage {
    /// Decodes a peer's message; `name` says what was expected.
    static func parse(_ bytes: Bytes, as name: String, alert: Ukey2Alert.Kind? = nil)
        throws(ProtocolError) -> Self
    {
        do {
            return try Self(decoding: bytes)
        } catch {
            throw ProtocolError("the peer sent an invalid \(name): \(error)", alert: alert)
        }
    }
}

/// Runs cryptography that fails only if libcrypto is misconfigured or out of memory.
func withCrypto<Value>(_ body: () throws -> Value) throws(ProtocolError) -> Value {
    do {
        return try body()
    } catch {
        let operation = (error as? CryptoError)?.operation ?? "an operation"
        throw ProtocolError(
            "libcrypto failed at \(operation); check this machine's OpenSSL configuration")
    }
}
