"""The user that the embedded server runs as. PostgreSQL refuses to be root, so root gets a system account."""

import errno
import os
import pwd
import struct
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from memories.errors import DatabaseUnavailable

ACCOUNT = "memweb-db"

# Linux's access control lists: a version, then (tag, permissions, id) entries in order of tag and id.
_ACL = "system.posix_acl_access"
_OWNER, _USER, _GROUP, _MASK, _OTHER = 0x01, 0x02, 0x04, 0x10, 0x20
_NO_ID, _SEARCH = 0xFFFFFFFF, 1


def server_uid() -> int | None:
    """None until root's first start has made the account."""
    try:
        return os.geteuid() or pwd.getpwnam(ACCOUNT).pw_uid
    except KeyError:
        return None


def _account() -> pwd.struct_passwd:
    if server_uid() is None:
        command = ["/usr/sbin/useradd", "--system", "--user-group", "--shell", "/usr/sbin/nologin", ACCOUNT]
        if Path(command[0]).exists():
            subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    if server_uid() is None:
        hint = f"Run memweb as another user, or create a system user named {ACCOUNT}."
        raise DatabaseUnavailable(
            "PostgreSQL cannot run as root, and no account could be made for it.", [hint]
        )
    return pwd.getpwnam(ACCOUNT)


def process_identity() -> dict[str, Any]:
    if os.geteuid():
        return {}
    return {"user": _account().pw_uid, "group": _account().pw_gid, "extra_groups": []}


def make_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700)
    if not os.geteuid():
        os.chown(folder, _account().pw_uid, _account().pw_gid)


def grant_passage(folders: Iterable[Path]) -> None:
    """Let the account, and nobody else, pass through the private folders on the way to its files."""
    if os.geteuid():
        return
    uid = _account().pw_uid
    for folder in {each for start in folders for each in (start.resolve(), *start.resolve().parents)}:
        if not folder.stat().st_mode & _SEARCH:
            try:
                _allow_search(folder, uid)
            except (OSError, AttributeError):
                hint = "Run memweb as another user than root, or keep MEMWEB_HOME and memweb outside it."
                raise DatabaseUnavailable(
                    f"The database's account cannot be let into {folder}.", [hint]
                ) from None


def _allow_search(folder: Path, uid: int) -> None:
    mode = folder.stat().st_mode
    entries = {(_OWNER, _NO_ID): mode >> 6 & 7, (_GROUP, _NO_ID): mode >> 3 & 7, (_OTHER, _NO_ID): mode & 7}
    try:
        stored = struct.iter_unpack("<HHI", os.getxattr(folder, _ACL)[4:])
        entries = {(tag, who): permissions for tag, permissions, who in stored}
    except OSError as error:
        if error.errno != errno.ENODATA:
            raise
    entries[_USER, uid] = entries.get((_USER, uid), 0) | _SEARCH
    entries[_MASK, _NO_ID] = mode >> 3 & 7 | _SEARCH
    packed = (
        struct.pack("<HHI", tag, permissions, who) for (tag, who), permissions in sorted(entries.items())
    )
    os.setxattr(folder, _ACL, struct.pack("<I", 2) + b"".join(packed))
