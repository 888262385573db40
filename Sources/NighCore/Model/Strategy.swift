/// Who may connect to whom. Peers find each other only under the same strategy.
///
/// The raw values are the protocol's.
public enum Strategy: UInt8, Sendable, CaseIterable {
    /// A hub takes many connections; a spoke dials one.
    case star = 1
    /// Any number of connections, in both directions.
    case cluster = 2
    /// One connection at a time.
    case pointToPoint = 3
}
