"""Recognises private addresses: this machine, its network, and a cloud's metadata service."""

import contextlib
import ipaddress
import socket


class PrivateHostError(OSError):
    """A host turned out to have a private address, which nobody has allowed."""


def is_private_address(address: str) -> bool:
    """Returns whether an IP address is not a public one. Raises ValueError if it is no address."""
    ip = ipaddress.ip_address(address.partition("%")[0])
    return not (getattr(ip, "ipv4_mapped", None) or ip).is_global or ip.is_multicast


def looks_private(host: str) -> bool:
    """Returns whether a host is private, judging by its text alone.

    It makes no DNS look-up, because that would already send the name out.
    """
    with contextlib.suppress(ValueError):
        return is_private_address(host)
    with contextlib.suppress(OSError):  # Such as 127.1 and 0x7f000001.
        return is_private_address(socket.inet_ntoa(socket.inet_aton(host)))
    return "." not in host or host.endswith((".localhost", ".local", ".internal"))


def public_address(host: str) -> str | None:
    """Returns the address to connect to, or None if the name is not known. It blocks.

    Connect to that and not to the name, since a second look-up could differ. Raises
    PrivateHostError.
    """
    addresses = addresses_of(host)
    if looks_private(host) or any(map(is_private_address, addresses)):
        raise PrivateHostError(
            f"{host} is a private address. It needs the rule WebFetch(domain:{host})."
        )
    return min(addresses, key=lambda address: ":" in address, default=None)


def addresses_of(host: str) -> list[str]:
    """Returns the host's IP addresses, or none if the name is not known.

    The look-up blocks, so call it in a thread.
    """
    try:
        return [str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return []
