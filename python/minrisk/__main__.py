"""The `minrisk` command."""

import signal
import sys

from . import _core


def main() -> int:
    """Runs the command, and returns its exit status."""
    # Python's own handler would wait until the command is over. A Ctrl-C that the shell ignores stays ignored.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.command(["minrisk", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
