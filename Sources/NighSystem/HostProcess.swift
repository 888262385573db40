import CLinux
import Glibc

/// Facts about the host's process and machine.
package enum HostProcess {
    /// Differs between a process and its forks, and costs no system call.
    package static var generation: UInt32 { clinux_fork_generation() }

    /// Nil if unset, and in a set-user-ID program, whose environment a stranger chose.
    package static func variable(_ name: String) -> String? {
        clinux_secure_getenv(name).map { String(cString: $0) }
    }

    package static var hostName: [UInt8] {
        var name = [CChar](repeating: 0, count: 256)
        gethostname(&name, name.count - 1)
        return name.prefix { $0 != 0 }.map(UInt8.init(truncatingIfNeeded:))
    }

    /// Since 1970. It can jump, so it is for showing and not for timing.
    package static var wallClockMilliseconds: Int64 {
        var time = timespec()
        clock_gettime(CLOCK_REALTIME, &time)
        return Int64(time.tv_sec) * 1000 + Int64(time.tv_nsec) / 1_000_000
    }

    package static func writeToStandardError(_ line: String) {
        _ = write(STDERR_FILENO, line + "\n", line.utf8.count + 1)
    }
}
