/// A signal from the bus itself or from a sender that is admitted.
package struct BusSignal {
    package let sender: String
    package let path: String
    package let interface: String
    package let member: String
    package let arguments: [BusValue]
}
