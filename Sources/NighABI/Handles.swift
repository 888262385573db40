import Glibc
import Nigh

/// The objects behind the C handles.
///
/// A handle is a number that is never reused, not an address. A freed, mistyped or made-up one is
/// thus an error, and a call keeps its object alive while another thread frees it.
enum Handles {
    private static let lock: Lock = {
        // A child must not inherit the lock from a thread that no longer exists.
        pthread_atfork(
            { Handles.lock.lock() }, { Handles.lock.unlock() }, { Handles.lock.unlock() })
        return Lock()
    }()
    nonisolated(unsafe) private static var objects: [UInt: AnyObject] = [:]
    nonisolated(unsafe) private static var last: UInt = 0x1000

    /// Stores a handle to a new object in `result`, or NULL if making it throws.
    static func create(
        _ result: UnsafeMutablePointer<OpaquePointer?>?, _ make: () throws(NighError) -> AnyObject
    ) throws(NighError) {
        let result = try required(result, "the pointer to the new handle")
        result.pointee = nil
        let object = try make()
        result.pointee = lock.withLock {
            last += 16
            objects[last] = object
            return OpaquePointer(bitPattern: last)
        }
    }

    static func object<Object: AnyObject>(_ handle: OpaquePointer?, _ name: String)
        throws(NighError) -> Object
    {
        let key = UInt(bitPattern: try required(handle, name))
        guard let object = lock.withLock({ objects[key] }) as? Object else {
            throw NighError(.invalidArgument, "\(name) was freed, or is not such a handle")
        }
        return object
    }

    /// Nil if there is no such object, or `isKept` says that it must stay.
    static func remove<Object: AnyObject>(
        _ handle: OpaquePointer?, unless isKept: (Object) -> Bool = { _ in false }
    ) -> Object? {
        let key = UInt(bitPattern: handle)
        return lock.withLock {
            guard let object = objects[key] as? Object, !isKept(object) else { return nil }
            objects[key] = nil
            return object
        }
    }
}
