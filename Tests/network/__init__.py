"""The LAN medium, between hosts in network namespaces."""
