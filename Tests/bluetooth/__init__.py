"""Tests against the real bluetoothd, in the VM of Tests/rig. Only fake_bus runs outside it."""
