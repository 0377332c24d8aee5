"""usage: python -m verifier COMMAND FILES

    key       KEY_RECORD
    share     SHARE                       one that is not encrypted
    ceremony  CEREMONY_RECORD
    partial   KEY_RECORD REQUEST PARTIAL  of a request to sign, or to close a tally
    entry     TALLY ENTRY
    tally     TALLY RESULT ENTRIES..      each of ENTRIES is a file or a folder

Exits with 0 and prints what it checked, or with 1 and the cause. Wrong usage exits with 2."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path

from .ceremony import verify_ceremony
from .entries import verify_entry
from .keys import verify_key, verify_share
from .partials import verify_partial
from .refusal import Refusal
from .results import verify_tally

COMMANDS: dict[str, Callable[..., list[str]]] = {
    "key": verify_key,
    "share": verify_share,
    "ceremony": verify_ceremony,
    "partial": verify_partial,
    "entry": verify_entry,
    "tally": verify_tally,
}


def printable(line: str) -> str:
    """Names and titles are others' text, which must not add lines or steer a terminal."""
    line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
    return line.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)


def main(arguments: list[str]) -> int:
    try:
        command, paths = COMMANDS[arguments[0]], [Path(name) for name in arguments[1:]]
        inspect.signature(command).bind(*paths)
    except (LookupError, TypeError):
        print(__doc__, file=sys.stderr)
        return 2
    try:
        report = command(*paths)
    except Refusal as refusal:
        print(printable(str(refusal)), file=sys.stderr)
        return 1
    print(*map(printable, report), sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
