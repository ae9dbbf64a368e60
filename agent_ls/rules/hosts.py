"""Which addresses are private: this machine, its network, a cloud's metadata service."""

import contextlib
import ipaddress
import socket


def is_private_address(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    return not (getattr(ip, "ipv4_mapped", None) or ip).is_global or ip.is_multicast


def looks_private(host: str) -> bool:
    """Without a look-up, which would already send the name out."""
    with contextlib.suppress(ValueError):
        return is_private_address(host)
    with contextlib.suppress(OSError):  # Such as 127.1 and 0x7f000001.
        return is_private_address(socket.inet_ntoa(socket.inet_aton(host)))
    return "." not in host or host.endswith((".localhost", ".local", ".internal"))


def addresses_of(host: str) -> list[str]:
    """Blocks. Empty if the name is not known."""
    try:
        return [
            str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        ]
    except (OSError, UnicodeError):
        return []
