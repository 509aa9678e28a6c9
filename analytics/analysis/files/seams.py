"""How one file leads into the next, for the job and its child process alike. No Django here."""

from datetime import timedelta

from analytics.video.channels import SEAM

# After a longer pause in the recording, the light may have changed too much for the old background.
MAX_PAUSE = timedelta(minutes=10)


def is_bridged(pause: timedelta) -> bool:
    return -SEAM <= pause.total_seconds() <= MAX_PAUSE.total_seconds()


def crossed(end: float, pause: timedelta) -> tuple[float, bool]:
    """From the pipeline's clock at a file's end: the next file's offset, and whether it follows a gap."""
    seconds = pause.total_seconds()
    return end + (seconds if abs(seconds) > SEAM else 0), seconds > SEAM
