"""The process around the commands. It loads them last, so that a Ctrl-C during the imports is caught too."""

import gc
import os
import sys
import warnings

from audit.common.signals import interrupted, orderly_stop

PIPE_CLOSED = 141  # as a shell reports SIGPIPE


def main() -> None:
    with orderly_stop(ctrl_c=True) as received:
        try:
            _prepare()
            from audit import cli

            warnings.showwarning = cli.show_warning
            code = cli.exit_code(received)
            sys.stdout.flush()
        except BaseException as error:
            # An extension module that is interrupted while it loads raises ImportError instead.
            if received or isinstance(error, KeyboardInterrupt):
                code = interrupted()
            elif isinstance(error, BrokenPipeError):
                code = PIPE_CLOSED
            else:
                raise
    _drop_unwritable_output()
    gc.freeze()  # or Python would search all that is left for cycles on its way out
    sys.exit(code)


def _prepare() -> None:
    # A run makes many objects and few cycles. Collecting as often as by default takes a tenth of its time.
    gc.set_threshold(200_000, 20, 20)
    # The arrays are small, and a pool of threads for them would only cost start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by whoever started the process
            setattr(sys, name, open(os.devnull, "w"))  # noqa: PTH123, SIM115
        if hasattr(stream := getattr(sys, name), "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


def _drop_unwritable_output() -> None:
    """Or Python would try it again on its way out, complain, and change the exit code to 120."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


if __name__ == "__main__":
    main()
