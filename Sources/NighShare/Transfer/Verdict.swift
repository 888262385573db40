import NighCore

/// Why a transfer did not end as done.
struct Verdict: Error {
    let outcome: ShareResult.Outcome
    let error: NighError

    static let canceled = Verdict(.canceled, "this side canceled the transfer")
    static let canceledByPeer = Verdict(.canceledByPeer, "the peer canceled the transfer")

    init(_ outcome: ShareResult.Outcome, error: NighError) {
        self.outcome = outcome
        self.error = error
    }

    init(_ outcome: ShareResult.Outcome, _ message: String) {
        let code: NighError.Code =
            switch outcome {
            case .declined, .rejected, .canceled, .canceledByPeer: .canceled
            case .noSpace: .noSpace
            case .unsupported: .unsupported
            case .timedOut: .timedOut
            case .lost, .unreachable: .notConnected
            case .protocolError: .protocolViolation
            case .done, .partlyDone, .failed: .peerFailed
            }
        self.init(outcome, error: NighError(code, message))
    }

    init(_ cause: Disconnection) {
        switch cause.reason {
        case .closed: self = .canceled
        case .left: self.init(.lost, "the peer left before the transfer was done")
        case .declined: self.init(.declined, cause.message)
        case .rejected: self.init(.rejected, cause.message)
        case .lost: self.init(.lost, cause.message)
        case .timedOut: self.init(.timedOut, cause.message)
        case .protocolError: self.init(.protocolError, cause.message)
        case .unreachable, .refused: self.init(.unreachable, cause.message)
        }
    }
}

extension Int {
    /// "1 item" or "2 items".
    var items: String { self == 1 ? "1 item" : "\(self) items" }
}
