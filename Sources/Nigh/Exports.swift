// The vocabulary of the API (Peer, Strategy, NighError and so on) is shared with the engine.
@_exported import NighCore
