/// How much the application may queue for one peer. Each kind has its own share, so that a queue
/// of files never keeps a message out.
struct SendBudget {
    private struct Share {
        let limit: Int
        /// Waiting for more than one free place keeps ready events rare.
        let resumeLevel: Int
        var used = 0
        var hasRefused = false
    }

    /// What a queued message costs besides its content.
    private static let messageOverhead = 256

    private var messages = Share(
        limit: Limits.queuedMessageBytes, resumeLevel: Limits.queuedMessageBytes / 2)
    private var files = Share(limit: Limits.queuedFiles, resumeLevel: Limits.queuedFiles / 2)
    private var streams = Share(limit: Limits.openStreams, resumeLevel: Limits.openStreams - 1)

    /// Whether there is room. A refusal is remembered, for `release` to make good.
    mutating func admits(_ shape: PayloadShape) -> Bool {
        update(shape) { share, _ in
            if share.used >= share.limit { share.hasRefused = true }
            return share.used < share.limit
        }
    }

    mutating func charge(_ shape: PayloadShape) {
        update(shape) { share, cost in share.used += cost }
    }

    /// Returns whether a ready event is now due.
    mutating func release(_ shape: PayloadShape) -> Bool {
        update(shape) { share, cost in
            share.used -= cost
            guard share.hasRefused, share.used <= share.resumeLevel else { return false }
            share.hasRefused = false
            return true
        }
    }

    private mutating func update<Value>(_ shape: PayloadShape, _ body: (inout Share, Int) -> Value)
        -> Value
    {
        switch shape {
        case .message(let length): body(&messages, length + Self.messageOverhead)
        case .stream: body(&streams, 1)
        case .file(_, let holdsDescriptor):
            body(&files, holdsDescriptor ? Limits.queuedFiles / Limits.queuedFileDescriptors : 1)
        }
    }
}
