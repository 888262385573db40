"""Dual-mode Bluetooth controllers that share one perfect medium.

Opcodes and layouts are those of the Core Specification 5.0, volume 2, part E. A command that is
not here is answered with Unknown Command and logged. Keys are compared, but nothing is encrypted.
"""
