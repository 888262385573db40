/// One thing to fuzz.
protocol Target {
    func seeds() throws -> [[UInt8]]

    /// Returns whether nigh took the input, which it must for some seed. Throwing is a finding.
    func run(_ input: [UInt8]) throws -> Bool
}

/// Unlike `precondition`, it keeps its message in an optimized build.
func check(_ holds: Bool, _ fault: String, file: StaticString = #fileID, line: UInt = #line) {
    if !holds { fatalError(fault, file: file, line: line) }
}

/// Returns whether `input` decodes. What does must come back the same from its own encoding.
func checkRoundTrip<Value: Equatable>(
    _ input: [UInt8], decode: ([UInt8]) throws -> Value?, encode: (Value) -> [UInt8]
) -> Bool {
    guard let value = try? decode(input) else { return false }
    check((try? decode(encode(value))) == value, "a \(Value.self) changes in a round trip")
    return true
}

/// An input read as a byte that picks the scenario, and then several messages.
struct Script {
    /// Unlike a length, a separator survives insertions and deletions.
    private static let separator: UInt32 = 0xf57c_7cf5

    let variant: Int
    private(set) var steps: [[UInt8]] = [[]]

    init(_ input: [UInt8]) {
        variant = Int(input.first ?? 0)
        var window: UInt32 = 0
        for byte in input.dropFirst() {
            steps[steps.count - 1].append(byte)
            window = window << 8 | UInt32(byte)
            guard window == Self.separator else { continue }
            steps[steps.count - 1].removeLast(4)
            steps.append([])
            window = 0
        }
    }

    static func seed(_ variant: Int, _ steps: [[UInt8]]) -> [UInt8] {
        [UInt8(variant)] + steps.joined(separator: bigEndian(separator))
    }
}

func bigEndian(_ number: some FixedWidthInteger) -> [UInt8] {
    withUnsafeBytes(of: number.bigEndian) { Array($0) }
}

func lengthPrefixed(_ body: [UInt8]) -> [UInt8] { bigEndian(UInt32(body.count)) + body }
