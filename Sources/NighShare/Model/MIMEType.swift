import NighCore

/// Android files what it receives by this type, and opens it by it.
package enum MIMEType {
    static let unknown = "application/octet-stream"
    static let androidApp = "application/vnd.android.package-archive"

    private static let office = "application/vnd.openxmlformats-officedocument."
    private static let openDocument = "application/vnd.oasis.opendocument."

    /// The extensions of each type. A built-in table gives the same answer on every machine.
    private static let extensions: KeyValuePairs<String, String> = [
        "image/jpeg": "jpg jpeg jpe", "image/png": "png", "image/gif": "gif", "image/webp": "webp",
        "image/heic": "heic", "image/heif": "heif", "image/avif": "avif", "image/jxl": "jxl",
        "image/bmp": "bmp", "image/tiff": "tif tiff", "image/svg+xml": "svg",
        "image/x-adobe-dng": "dng", "image/x-icon": "ico",
        "video/mp4": "mp4 m4v", "video/quicktime": "mov", "video/x-matroska": "mkv",
        "video/webm": "webm", "video/3gpp": "3gp", "video/x-msvideo": "avi",
        "video/mpeg": "mpg mpeg", "video/ogg": "ogv",
        "audio/mpeg": "mp3", "audio/mp4": "m4a m4b", "audio/aac": "aac", "audio/flac": "flac",
        "audio/ogg": "ogg oga opus", "audio/x-wav": "wav", "audio/amr": "amr",
        "audio/midi": "mid midi",
        "text/plain": "txt text log", "text/markdown": "md", "text/html": "html htm",
        "text/css": "css", "text/csv": "csv", "text/xml": "xml", "text/javascript": "js mjs",
        "text/calendar": "ics", "text/x-vcard": "vcf",
        "application/pdf": "pdf", "application/epub+zip": "epub", "application/rtf": "rtf",
        "application/json": "json", "application/gpx+xml": "gpx", "application/zip": "zip",
        "application/gzip": "gz tgz", "application/x-tar": "tar", "application/x-xz": "xz",
        "application/x-7z-compressed": "7z", "application/vnd.rar": "rar",
        "application/msword": "doc", "application/vnd.ms-excel": "xls",
        "application/vnd.ms-powerpoint": "ppt", office + "wordprocessingml.document": "docx",
        office + "spreadsheetml.sheet": "xlsx", office + "presentationml.presentation": "pptx",
        openDocument + "text": "odt", openDocument + "spreadsheet": "ods",
        openDocument + "presentation": "odp", androidApp: "apk",
    ]

    private static let types = Dictionary(
        extensions.flatMap { type, list in list.split(separator: " ").map { (String($0), type) } }
    ) { first, _ in first }

    static func guess(for name: String) -> String {
        guard let dot = name.lastIndex(of: "."), dot != name.startIndex else { return unknown }
        return types[name[dot...].dropFirst().lowercased()] ?? unknown
    }

    /// A type that the application gave, as it goes on the wire. Nil if it is blank.
    package static func checked(_ given: String?) throws(NighError) -> String? {
        guard let type = given?.trimmed.lowercased(), !type.isEmpty else { return nil }
        guard type.utf8.count <= ShareLimits.mimeType, type.dropFirst().dropLast().contains("/"),
            type.utf8.allSatisfy({ $0 >= 0x20 && $0 < 0x7f })
        else {
            throw NighError(
                .invalidArgument,
                "\(String(type.prefix(64)).quoted) is not a MIME type; give one like image/jpeg")
        }
        return type
    }
}

extension FileMetadata.Kind {
    init(mimeType type: String) {
        let documents = ["text/", "application/pdf", "application/msword", "application/vnd."]
        self =
            switch type {
            case _ where type.hasPrefix("image/"): .image
            case _ where type.hasPrefix("video/"): .video
            case _ where type.hasPrefix("audio/"): .audio
            case MIMEType.androidApp: .app
            case "text/x-vcard", "text/vcard": .contact
            case _ where documents.contains(where: type.hasPrefix): .document
            default: .unknown
            }
    }
}
