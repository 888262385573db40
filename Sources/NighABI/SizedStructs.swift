import Nigh

// The structs that a caller allocates begin with their size, so that they can grow. None has grown
// yet. Once one does, its first size must be accepted here too, with zeros for the newer fields.

/// Far more than any will need: a larger size was never set.
private let largestSize = 4096

/// Throws unless `size` can be that of a `Struct` in some release.
func checkSize<Struct>(_ size: Int, of _: Struct.Type, _ name: String) throws(NighError) {
    guard (MemoryLayout<Struct>.size...largestSize).contains(size) else {
        throw NighError(
            .invalidArgument,
            "\(name) is \(UInt(bitPattern: size)); set it to sizeof(\(Struct.self))")
    }
}

/// Copies a caller's struct. Fields of a newer header must be zero, since they would be ignored.
func sized<Struct: BitwiseCopyable>(_ pointer: UnsafePointer<Struct>?, _ name: String)
    throws(NighError) -> Struct
{
    let start = UnsafeRawPointer(try required(pointer, name))
    let size = Int(start.load(as: UInt32.self))
    try checkSize(size, of: Struct.self, "\(name).size")
    let newer = UnsafeRawBufferPointer(start: start, count: size)[MemoryLayout<Struct>.size...]
    guard newer.allSatisfy({ $0 == 0 }) else {
        throw NighError(
            .unsupported, "\(name) sets a field that this libnigh lacks; install a newer one")
    }
    return start.load(as: Struct.self)
}

/// A caller's struct for a result, once its size shows that the result fits.
func sizedResult<Struct>(_ pointer: UnsafeMutablePointer<Struct>?, _ name: String)
    throws(NighError) -> UnsafeMutablePointer<Struct>
{
    let pointer = try required(pointer, name)
    let size = Int(UnsafeRawPointer(pointer).load(as: UInt32.self))
    try checkSize(size, of: Struct.self, "\(name).size")
    return pointer
}

/// Stores the number of `structs` in `count`, and as many as fit in the caller's array, whose
/// elements may be those of a newer header.
func store<Struct: BitwiseCopyable>(
    _ structs: [Struct], in list: UnsafeMutablePointer<Struct>?, stride: Int, _ strideName: String,
    capacity: Int, count: UnsafeMutablePointer<Int>?
) throws(NighError) {
    let count = try required(count, "the pointer to the count")
    if capacity != 0 {
        _ = try required(list, "the list")
        try checkSize(stride, of: Struct.self, strideName)
    }
    for (index, value) in structs.enumerated() where index < UInt(bitPattern: capacity) {
        UnsafeMutableRawPointer(list)?.storeBytes(
            of: value, toByteOffset: index * stride, as: Struct.self)
    }
    count.pointee = structs.count
}

/// What goes in the `size` of a struct that nigh fills in.
func size<Struct>(of _: Struct.Type) -> UInt32 { UInt32(MemoryLayout<Struct>.size) }
