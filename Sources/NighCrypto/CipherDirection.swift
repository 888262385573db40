/// The raw values are libcrypto's.
package enum CipherDirection: Int32 {
    case decrypt, encrypt
}
