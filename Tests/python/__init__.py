"""The Python bindings and the `nigh` command."""
