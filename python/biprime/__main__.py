"""The `biprime` command."""

import shutil
import signal
import sys

from biprime import _native


def main() -> None:
    # The command deals with Ctrl-C itself.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    program = shutil.which("biprime") if __name__ == "__main__" else sys.argv[0]
    sys.exit(_native.command(["biprime", *sys.argv[1:]], program or "biprime"))


if __name__ == "__main__":
    main()
