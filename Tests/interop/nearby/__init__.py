"""A second implementation of Nearby Connections over TCP, to test nigh against.

It shares no code with nigh: Google's protobuf does the parsing and `cryptography` the rest.
It is at least as strict as Google's engine about what it receives, and sends whatever it is told.
"""
