import CLinux
import Glibc
import NighCore
import NighSystem

/// A received file. It has a hidden, temporary name until it is whole and synced.
final class NewFile: BlockWriter {
    private struct Draft {
        let folder: Folder
        let file: Descriptor
    }

    /// Handing the disk this much at a time keeps the final sync short.
    private static let writebackStep: Int64 = 8 << 20

    private let offer: Offer
    private let directory: Directory
    private let name: String
    private let folders: [String]
    private let temporaryName = ".nigh-\(Randomness().bytes(8).hex).part"
    private let trail: FolderTrail?
    private var draft: Draft?
    private var length: Int64 = 0
    private var writtenBack: Int64 = 0

    /// Touches the disk only once it is written to. With a `trail`, the folder is synced by that.
    init(
        for offer: Offer, in directory: Directory, as chosenName: String?, trail: FolderTrail? = nil
    ) {
        self.trail = trail
        self.offer = offer
        self.directory = directory
        name = chosenName ?? offer.name
        let folder = chosenName == nil ? Array(offer.folder.utf8) : []
        folders = folder.split(separator: UInt8(ascii: "/")).map {
            String(decoding: $0, as: UTF8.self)
        }
    }

    func write(_ bytes: Bytes) throws(NighError) {
        let file = try open().file
        try attempting(saving) { () throws(Errno) in try file.writeAll(bytes) }
        length += Int64(bytes.count)
        if length - writtenBack >= Self.writebackStep {
            clinux_start_writeback(file.raw, writtenBack, length - writtenBack)
            writtenBack = length
        }
    }

    func commit() throws(NighError) -> FilePath? {
        let draft = try open()
        if let modified = offer.modifiedMilliseconds, modified > 0 {
            let time = timespec(
                tv_sec: .init(clamping: modified / 1000),
                tv_nsec: .init(modified % 1000 * 1_000_000))
            // A file system that keeps no such time still gets the file.
            futimens(draft.file.raw, [time, time])
        }
        return try attempting(saving) { () throws(Errno) in
            try draft.file.sync()
            let saved = try draft.folder.publish(temporaryName, as: name)
            self.draft = nil
            if let trail {
                trail.unsynced.insert(draft.folder.path.bytes)
            } else {
                try draft.folder.descriptor.sync()
            }
            return draft.folder.path.appending(saved.utf8)
        }
    }

    func discard() { draft.take()?.folder.remove(temporaryName) }

    private var saving: String { "save \(name.quoted) in \(directory.path.quoted)" }

    private func open() throws(NighError) -> Draft {
        if let draft { return draft }
        var folder = try directory.open()
        try checkSpace(in: folder)
        for component in folders {
            folder = try folder.subfolder(component) { trail?.made.append($0) }
        }
        let file = try attempting(saving) { () throws(Errno) in try folder.create(temporaryName) }
        let opened = Draft(folder: folder, file: file)
        draft = opened
        return opened
    }

    private func checkSpace(in folder: Folder) throws(NighError) {
        guard let size = offer.size, let free = folder.freeBytes else { return }
        guard size <= free else {
            throw NighError(
                .noSpace,
                "cannot \(saving): it needs \(size) bytes, and \(free) are free; free some space "
                    + "and try again")
        }
    }
}
