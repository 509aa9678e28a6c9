"""Small jobs for the tests of jobs."""

from analytics.jobs.leases import job

notes = []


@job("note", queue="control")
def note(lease):
    notes.append(lease.subject)


@job("ask_again_once", queue="control")
def ask_again_once(lease):
    notes.append(lease.subject)
    if len(notes) == 1:
        ask_again_once.request(lease.subject)


@job("fail", queue="control", give_up=notes.append)
def fail(lease):
    notes.append("tried")
    raise RuntimeError("as it always does")
