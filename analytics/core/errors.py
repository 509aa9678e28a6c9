class InputError(Exception):
    """Something a user brought cannot be used. The message is one sentence for them that names the cause."""


class Conflict(InputError):
    """Someone else has changed the same thing since the user last saw it."""
