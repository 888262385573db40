/// A source of random numbers that can be shared, and seeded in tests. Not for keys.
package final class Randomness: RandomNumberGenerator {
    private var generator: any RandomNumberGenerator

    package init(_ generator: any RandomNumberGenerator = SystemRandomNumberGenerator()) {
        self.generator = generator
    }

    package func next() -> UInt64 { generator.next() }

    package func number<Number: FixedWidthInteger>(in range: ClosedRange<Number>) -> Number {
        Number.random(in: range, using: &generator)
    }

    package func bytes(_ count: Int) -> [UInt8] { (0..<count).map { _ in number(in: 0...255) } }
}
