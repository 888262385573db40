import NighCore

extension AdvertisementData {
    /// Throws for what no adapter could send, naming the field. Mere length is left to fitting.
    package func validate() throws(NighError) {
        func require(_ holds: Bool, _ code: NighError.Code, _ problem: @autoclosure () -> String)
            throws(NighError)
        {
            if !holds { throw NighError(code, "the advertisement's \(problem())") }
        }

        let name = (localName ?? "").utf8
        try require(!name.contains(0), .invalidArgument, "localName has a NUL in it")
        try require(
            name.count <= GATTLimits.nameLength, .tooLarge,
            "localName has \(name.count) bytes, and the limit is \(GATTLimits.nameLength)")
        let lists: [(field: String, count: Int, longest: Int?)] = [
            ("serviceUUIDs", serviceUUIDs.count, nil),
            ("serviceData", serviceData.count, serviceData.values.map(\.count).max()),
            (
                "manufacturerData", manufacturerData.count,
                manufacturerData.values.map(\.count).max()
            ),
        ]
        for (field, count, longest) in lists {
            try require(
                count <= GATTLimits.advertisedItems, .tooLarge,
                "\(field) has \(count) entries, and the limit is \(GATTLimits.advertisedItems)")
            try require(
                longest ?? 0 <= GATTLimits.valueLength, .tooLarge,
                "\(field) has an entry of \(longest ?? 0) bytes, which no advertisement can hold")
        }
        try require(
            interval.map { $0 >= .milliseconds(20) && $0 <= .milliseconds(10240) } ?? true,
            .invalidArgument, "interval must be from 20 ms to 10.24 s")
        try require(
            transmitPower.map((-127...20).contains) ?? true, .invalidArgument,
            "transmitPower must be from -127 to 20 dBm")
        try require(
            isConnectable || !isEmpty, .invalidArgument,
            "isConnectable is false and it has no content; give it a name, a UUID or data")
    }

    var isEmpty: Bool {
        (localName ?? "").isEmpty && serviceUUIDs.isEmpty && serviceData.isEmpty
            && manufacturerData.isEmpty
    }
}
