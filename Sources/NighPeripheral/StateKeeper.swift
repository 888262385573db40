import NighCore
import NighGATT
import NighStorage
import NighSystem
import NighWire

/// Keeps a peripheral's services and advertisement on disk, under its restore identifier.
package final class StateKeeper: Sendable {
    private static let identifierLength = 1...64

    private let file: StateFile
    /// Only the latest state waits to be written, however fast it changes.
    private let unwritten = Locked<RestoredState?>(nil)
    /// Held while writing.
    private let lastFailure = Locked<NighError?>(nil)

    /// Touches no file.
    package init(identifier: String, directory: String?) throws(NighError) {
        guard Self.identifierLength.contains(identifier.utf8.count) else {
            throw NighError(
                .invalidArgument,
                "restoreIdentifier has \(identifier.utf8.count) bytes; give it from 1 to "
                    + "\(Self.identifierLength.upperBound)")
        }
        guard let directory, !directory.isEmpty else {
            throw NighError(
                .invalidArgument, "restoreIdentifier needs a stateDirectory to save into; name one")
        }
        file = try StateFile(
            directory: directory, name: identifier, kind: "peripheral",
            version: RestoredState.formatVersion)
    }

    /// What was saved, if anything. It blocks.
    package func load() throws(NighError) -> RestoredState? {
        try file.prepare()
        guard let bytes = try file.read() else { return nil }
        do { return try RestoredState(decoding: bytes) } catch { throw file.damaged("\(error)") }
    }

    /// Returns false if a `flush` is already due.
    func stage(_ state: RestoredState) -> Bool {
        unwritten.withLock { unwritten in
            defer { unwritten = state }
            return unwritten == nil
        }
    }

    /// Blocks until what was staged is on the disk, or has failed to get there.
    @discardableResult
    package func flush() -> NighError? {
        lastFailure.withLock { failure in
            guard let state = unwritten.withLock({ $0.take() }) else { return failure }
            do throws(NighError) {
                let isEmpty = state.services.isEmpty && state.advertisement == nil
                if isEmpty { try file.remove() } else { try file.write(state.encoded) }
                failure = nil
            } catch {
                failure = error
            }
            return failure
        }
    }
}
