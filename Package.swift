// swift-tools-version: 6.2
import PackageDescription

let package = Package(
    name: "nigh",
    products: [
    ],
    targets: [
        .target(name: "CLinux"),
        .systemLibrary(name: "CCrypto", pkgConfig: "libcrypto", providers: [.apt(["libssl-dev"])]),

        // These four open no socket or file and read no clock.
        .target(name: "NighCore"),
        .target(name: "NighWire", dependencies: ["NighCore"]),
        .target(name: "NighCrypto", dependencies: ["NighCore", "CCrypto"]),
        .target(name: "NighProtocol", dependencies: ["NighWire", "NighCrypto"]),

        .target(name: "NighSystem", dependencies: ["NighCore", "CLinux"]),

        .target(name: "TestSupport", dependencies: ["NighCore"], path: "Tests/TestSupport"),
    ]
)
