"""Taking the daemon's port."""

import socket

from rotmem.errors import RotmemError


def bind(host: str, port: int) -> socket.socket:
    """First of all, so that a taken port is reported before a model is loaded."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise RotmemError(
            f"Cannot listen on {host} port {port} ({error.strerror}): "
            "stop what uses it, or set another server.port."
        ) from None
    return listener
