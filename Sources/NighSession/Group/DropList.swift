import NighCore

/// The latest few seats that were put in it.
struct SeatMemory {
    private(set) var seats: Set<Seat> = []
    private var order = Queue<Seat>()

    var isFull: Bool { seats.count >= SessionLimits.rememberedSeats }

    mutating func insert(_ seat: Seat) {
        guard !seats.contains(seat) else { return }
        if isFull, let oldest = order.pop() { seats.remove(oldest) }
        seats.insert(seat)
        order.push(seat)
    }
}

/// The seats that were dropped. Each kind has its own room, so that a member who makes seats up
/// cannot crowd out the real ones.
struct DropList {
    enum Kind {
        /// By this side's application.
        case own
        /// Of a member that this side has had a link with.
        case witnessed
        case hearsay
    }

    static let limit = 3 * SessionLimits.rememberedSeats

    private var own = SeatMemory()
    private var witnessed = SeatMemory()
    private var hearsay = SeatMemory()

    var all: Set<Seat> { own.seats.union(witnessed.seats).union(hearsay.seats) }

    func contains(_ seat: Seat) -> Bool {
        own.seats.contains(seat) || witnessed.seats.contains(seat) || hearsay.seats.contains(seat)
    }

    /// Returns whether it is news to pass on.
    mutating func insert(_ seat: Seat, as kind: Kind) -> Bool {
        guard !contains(seat) else { return false }
        switch kind {
        case .own: own.insert(seat)
        case .witnessed: witnessed.insert(seat)
        // Making room would let members teach each other the forgotten ones without end.
        case .hearsay where hearsay.isFull: return false
        case .hearsay: hearsay.insert(seat)
        }
        return true
    }
}
