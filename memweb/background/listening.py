"""The web server's socket, and the names under which it can be reached."""

import errno
import ipaddress
import socket

import psutil

from memories.errors import MemwebError, UsageError


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        return socket.create_server(address, family=family, backlog=1024)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "errno", None)
        if cause == errno.EADDRINUSE:
            hints = ["Choose another with --port.", "If this store is being served, `memweb stop` ends that."]
            raise MemwebError(f"Port {port} is already in use.", hints) from None
        if cause == errno.EACCES:
            raise MemwebError(
                f"This user may not use port {port}.", ["Choose --port 1024 or above."]
            ) from None
        raise UsageError(f"--host: {host[:80]!r} is not an address of this machine.") from None


def _in_url(host: str) -> str:
    return f"[{host.partition('%')[0]}]" if ":" in host else host


def _bound(listener: socket.socket) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    return ipaddress.ip_address(listener.getsockname()[0])


def is_loopback(listener: socket.socket) -> bool:
    return _bound(listener).is_loopback


def local_address(listener: socket.socket) -> tuple[str, int]:
    host, port = listener.getsockname()[:2]
    if _bound(listener).is_unspecified:
        host = "::1" if listener.family == socket.AF_INET6 else "127.0.0.1"
    return host, port


def base_url(listener: socket.socket) -> str:
    host, port = local_address(listener)
    return f"http://{_in_url(host)}:{port}"


def own_names(host: str, listener: socket.socket) -> list[str]:
    """Never `*`: a page on another site could then reach the server by pointing its own name here."""
    if not _bound(listener).is_unspecified:
        return [_in_url(host), _in_url(listener.getsockname()[0])]
    cards = psutil.net_if_addrs().values()
    addresses = [_in_url(each.address) for card in cards for each in card if each.family == listener.family]
    return [socket.gethostname(), f"{socket.gethostname()}.local", *addresses]
