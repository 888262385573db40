"""Sessions from Python and from the command, on real sockets."""
