/// Whom something is sent to. An array literal is a list of chosen ones.
///
/// It is not an optional, so that neither a missing list nor an empty one can reach everyone.
public enum Recipients<ID: Sendable>: Sendable, ExpressibleByArrayLiteral {
    /// All of a session's connected peers, or all of a characteristic's subscribers.
    case everyone
    /// These and no others.
    case only([ID])

    public init(arrayLiteral ids: ID...) { self = .only(ids) }

    /// Nil for everyone.
    var chosen: [ID]? { if case .only(let ids) = self { ids } else { nil } }
}
