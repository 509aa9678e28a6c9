from django.db import models


class Job(models.Model):
    """Work that is due or under way. The row goes when there is nothing more to do."""

    kind = models.CharField(max_length=100)
    subject = models.BigIntegerField()
    queue = models.CharField(max_length=10)
    due_at = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)
    leased_until = models.DateTimeField(null=True)
    overdue = models.BooleanField(default=False)  # its lease has run out once, and this is its grace
    worker = models.CharField(max_length=300, blank=True)
    epoch = models.BigIntegerField(default=0)
    attempts = models.IntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "subject"], name="one_job_a_subject")]
