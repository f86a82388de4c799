"""The `rgp` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the command with the signal handling that a process starts with, which Python changed."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    return _native.run(["rgp", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
