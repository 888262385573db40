"""The examples and the C API, with a real central."""
