/// The seam between Connections and one way of reaching peers, for one service.
///
/// No method blocks. A driver calls its observer, a completion or `onReady` only from the
/// scheduler or the event loop, never from inside a call that was made to it.
///
/// A start that throws leaves the driver stopped. One that returns holds until it is stopped: a
/// medium that goes away is reported as failed, and the driver resumes by itself when it is back.
package protocol MediumDriver: AnyObject {
    var medium: Medium { get }
    /// Held weakly.
    var observer: (any MediumObserver)? { get set }

    /// Listens, then publishes. Called again while advertising, it replaces the advertisement.
    func startAdvertising(_ advertisement: Advertisement) throws(NighError)
    /// Withdraws the advertisement and stops listening. Links live on.
    func stopAdvertising()
    func startDiscovery() throws(NighError)
    /// Reports nothing as lost. Routes stay usable.
    func stopDiscovery()
    /// The route to an address that a person typed, or nil if this medium has no addresses.
    func route(to address: String) throws(NighError) -> (any Route)?
}

/// What a driver reports.
package protocol MediumObserver: AnyObject {
    /// Peers can now reach the advertisement.
    func medium(_ medium: Medium, isAdvertisingOn port: UInt16?)
    /// Another device goes by this side's endpoint ID.
    func mediumNeedsNewEndpointID(_ medium: Medium)
    /// Comes again for the same endpoint when its info or route changes.
    func medium(_ medium: Medium, found advertisement: Advertisement, route: any Route)
    /// The signal of a found endpoint, in dBm. It may come with every packet.
    func medium(_ medium: Medium, heard endpoint: EndpointID, signalStrength: Int)
    func medium(_ medium: Medium, lost endpoint: EndpointID)
    func medium(_ medium: Medium, accepted link: any Link)
    /// The medium is impaired, and carries on as far as it can. The code is `unavailable` if the
    /// machine lacks it or has it switched off.
    func medium(_ medium: Medium, failed error: NighError)
}

/// A way to reach one peer over one medium.
package protocol Route {
    /// Calls `completion` once, within the medium's own time limit, unless canceled first.
    func dial(completion: @escaping (Result<any Link, Disconnection>) -> Void) -> any Dial
}

/// A call in progress. Its caller keeps it alive.
package protocol Dial: AnyObject {
    func cancel()
}
