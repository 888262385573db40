/// First in, first out, in amortised constant time.
///
/// Like the other generic helpers here it is inlinable, or other modules could not specialise it.
@usableFromInline
package struct Queue<Element> {
    @usableFromInline var slots: [Element?] = []
    @usableFromInline var head = 0

    @inlinable package init() {}

    @inlinable package var count: Int { slots.count - head }
    @inlinable package var isEmpty: Bool { count == 0 }
    @inlinable package var first: Element? { isEmpty ? nil : slots[head] }

    @inlinable package mutating func push(_ element: Element) { slots.append(element) }

    @inlinable package mutating func pop() -> Element? {
        guard !isEmpty else { return nil }
        let element = slots[head].take()
        head += 1
        if isEmpty {
            // An idle queue does not keep the memory of its busiest moment.
            slots.removeAll(keepingCapacity: slots.capacity <= 64)
            head = 0
        } else if head >= 64 && head >= count {
            slots.removeFirst(head)
            head = 0
        }
        return element
    }

    /// Takes time in proportion to the length of the queue.
    @inlinable package mutating func removeAll(where isUnwanted: (Element) -> Bool) {
        slots.removeAll { $0.map(isUnwanted) ?? true }
        head = 0
    }
}
