// SwiftPM refuses a target without a file.
