from tests.operating.receivers import hook, mailbox, mosquitto  # noqa: F401
