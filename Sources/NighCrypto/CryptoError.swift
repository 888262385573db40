import CCrypto
import NighCore

/// libcrypto refused an input, or could not do its work.
package struct CryptoError: Error, Equatable {
    package let operation: String
}

/// Runs libcrypto calls, and leaves the thread's error queue as the host had it.
func attempt<Value>(_ operation: String, _ body: () -> Value?) throws(CryptoError) -> Value {
    ERR_set_mark()
    defer { ERR_pop_to_mark() }
    guard let value = body() else { throw CryptoError(operation: operation) }
    return value
}

func require(_ operation: String, _ body: () -> Bool) throws(CryptoError) {
    try attempt(operation) { body() ? () : nil }
}

/// Keeps libcrypto from tearing itself down at exit while our threads may still be in it. It has
/// no effect if the host started libcrypto first.
package func prepareCrypto() {
    OPENSSL_init_crypto(UInt64(OPENSSL_INIT_NO_ATEXIT), nil)
}

extension UnsafeRawBufferPointer {
    var start: UnsafePointer<UInt8>? { baseAddress?.assumingMemoryBound(to: UInt8.self) }
}

extension UnsafeMutableRawBufferPointer {
    var start: UnsafeMutablePointer<UInt8>? { baseAddress?.assumingMemoryBound(to: UInt8.self) }
}
