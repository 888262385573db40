"""A peripheral in a process of its own, which prints its events as JSON.

Usage: child.py [STATE_DIRECTORY]
"""

import json
import sys

import nigh

Can = nigh.CharacteristicProperties


def say(event, **fields):
    print(json.dumps({"event": event, **fields}), flush=True)


def publish(manager):
    note = nigh.GATTDescriptor(0x2901, "a note")
    battery = nigh.GATTService(0xAC00, [nigh.GATTCharacteristic(0xAC01, Can.READ, b"\x64")])
    value = nigh.GATTCharacteristic(0xAD01, Can.READ | Can.NOTIFY, descriptors=[note])
    manager.add_service(battery)
    manager.add_service(nigh.GATTService(0xAD00, [value], included=[battery]))
    manager.start_advertising(nigh.AdvertisementData("child", [0xAD00], {0xAD00: b"\1\2"}))
    say("published", psm=manager.publish_l2cap_channel())


def greet(manager, subscription):
    try:
        manager.set_desired_connection_latency(subscription.central, nigh.ConnectionLatency.LOW)
    except nigh.NighError as error:
        say("refused", error=type(error).__name__, message=str(error))
    manager.update_value(subscription.characteristic, b"welcome")


def main(directory=None):
    restoring = {"restore_identifier": "child", "state_directory": directory} if directory else {}
    with nigh.PeripheralManager("hci0", **restoring) as manager:
        for event in manager.events():
            match event:
                case nigh.PeripheralStatus(state=state, authorization=authorization):
                    say(state.name, authorization=authorization.name, reason=event.reason)
                    if state == nigh.PeripheralState.POWERED_ON and not manager.services:
                        publish(manager)
                case nigh.Restored(services=services, advertisement=advertisement):
                    uuids = [service.uuid for service in services]
                    say("restored", services=uuids, name=advertisement.local_name)
                case nigh.AdvertisingStarted(ok=ok):
                    say("advertising", ok=ok)
                case nigh.ReadRequest():
                    manager.respond_with_whole_value(event, b"from the child")
                case nigh.Subscribed():
                    greet(manager, event)
                case nigh.ChannelOpened(socket=socket):
                    with socket:
                        socket.send(socket.recv(100).upper())


if __name__ == "__main__":
    main(*sys.argv[1:])
