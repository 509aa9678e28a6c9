"""Small jobs for the tests of jobs. They live here because a worker finds a job by its module's name."""

from analytics.work.jobs import job

notes = []


@job(queue="control")
def note(lease):
    notes.append(lease.subject)


@job(queue="control")
def ask_again_once(lease):
    notes.append(lease.subject)
    if len(notes) == 1:
        ask_again_once.request(lease.subject)


@job(queue="control", give_up=notes.append)
def fail(lease):
    notes.append("tried")
    raise RuntimeError("as it always does")
