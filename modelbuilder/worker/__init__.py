"""The protocol, process supervision and the client."""
