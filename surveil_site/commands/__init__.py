"""One module for each subcommand of `surveil`, holding a click command of the same name."""

import signal


def tidy_up_when_stopped() -> None:
    """As at Ctrl-C, so that what has been unpacked or half written is removed."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # under nohup
            signal.signal(number, signal.default_int_handler)
