import NighCore
import TestSupport
import Testing

@Suite struct PayloadPathTests {
    private func received(_ name: String, in folder: String = "") -> String? {
        let path = try? PayloadPath(
            receivedName: Array(name.utf8), folder: Array(folder.utf8), fallback: "7")
        return path.map { "\($0.folder)|\($0.name)" }
    }

    @Test(arguments: [
        ("photo.jpg", "", "|photo.jpg"), ("", "", "|7"), ("写真 🎉.jpg", "a/b", "a/b|写真 🎉.jpg"),
        ("x", "/etc//./cron.d/", "etc/cron.d|x"), ("x", "a\\b", "a/b|x"),
        (".bashrc", "", "|_.bashrc"),
        ("authorized_keys", "./.ssh", "_.ssh|authorized_keys"), (".keep", "a", "a|.keep"),
        ("a\u{202e}gpj.exe", "", "|a_gpj.exe"), (".\u{301}x", "", "|_.\u{301}x"),
    ])
    func aReceivedNameIsMadeSafe(name: String, folder: String, expected: String) {
        #expect(received(name, in: folder) == expected)
    }

    @Test(arguments: ["..", ".", "a/b", "/\u{301}", "a\\b", "c:", "a\0", "a\nb", "\u{1b}[2J"])
    func anIllegalNameIsRefused(name: String) { #expect(received(name) == nil) }

    @Test(arguments: [
        "..", "a/../..", "a..b", "..\u{301}", "c:", "a\0", String(repeating: "a/", count: 65),
    ])
    func anIllegalFolderIsRefused(folder: String) { #expect(received("x", in: folder) == nil) }

    @Test func aLongNameKeepsItsExtensionAndWholeCharacters() {
        let name = PayloadPath.fitting(String(repeating: "写", count: 200) + ".jpeg", suffix: " (2)")
        #expect(name == String(repeating: "写", count: 82) + " (2).jpeg")
    }

    @Test(arguments: [("a/b", ""), ("..", ""), ("", ""), ("x", "../up"), ("x", "/etc")])
    func aPathThatCannotBeSentIsAnError(name: String, folder: String) {
        #expect(throws: NighError.self) { try PayloadPath(sendingName: name, folder: folder) }
    }

    @Test func whateverIsSentIsLegalToReceive() {
        let randomness = Randomness(seed: 3)
        let pieces = [".", "..", "/", "\\", ":", "a", "\n", "é", "\u{301}", " "]
        func text() -> String {
            (0..<randomness.number(in: 0...5)).map { _ in pieces[randomness.number(in: 0...9)] }
                .joined()
        }
        let paths = (0..<3000).compactMap { _ in
            try? PayloadPath(sendingName: text(), folder: text())
        }
        #expect(paths.count > 1000)
        for path in paths { #expect(received(path.name, in: path.folder) != nil, "\(path)") }
    }
}
