from django.db import models

from analytics.models.cameras import Camera


class ClassKind(models.TextChoices):
    ACTIVITY = "activity"
    SHAPE = "shape"


class TrackClass(models.Model):
    """A class as users know it. It outlives the trees, and may hold several leaves."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="classes")
    kind = models.CharField(max_length=10, choices=ClassKind)
    name = models.CharField(max_length=100)
    color = models.CharField(max_length=7)
    renamed = models.BooleanField(default=False)
    clutter = models.BooleanField(default=False)
    always_alarm = models.BooleanField(default=False)
    # The version of the tree in which a user first decided anything about it. See `activities.classes`.
    chosen_in = models.IntegerField(null=True)
    # A merged class keeps its leaves and its name for when it is separated, but has no tracks.
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="parts")

    class Meta:
        verbose_name_plural = "track classes"
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name


class Tree(models.Model):
    """One version of what a camera has learned: the trees of its activities and of its shapes."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="trees")
    version = models.IntegerField()
    created_at = models.DateTimeField(auto_now_add=True)
    since = models.DateTimeField(null=True)  # the period that it was limited to
    until = models.DateTimeField(null=True)
    track_count = models.IntegerField()
    tracks_a_day = models.FloatField()
    first_track = models.BigIntegerField()  # ids: where the camera's view began, and the latest at the time
    last_track = models.BigIntegerField()
    leaves = models.JSONField()  # for each kind, the id of each leaf's class, before any merging
    data = models.BinaryField()  # see `activities.training.ActivityModel`

    class Meta:
        ordering = ["-version"]
        constraints = [models.UniqueConstraint(fields=["camera", "version"], name="one_tree_a_version")]

    def __str__(self) -> str:
        return f"Version {self.version}"


class Learning(models.Model):
    """Where a camera's learning stands."""

    camera = models.OneToOneField(Camera, models.CASCADE, primary_key=True, related_name="learning")
    tree = models.ForeignKey(Tree, models.SET_NULL, null=True, related_name="+")  # the one in use
    alarms_a_day = models.FloatField(default=2)
    held = models.BooleanField(default=False)  # a user chose this tree, so the schedule leaves it alone
    since = models.DateTimeField(null=True)  # the period for the next tree
    until = models.DateTimeField(null=True)
    error = models.TextField(blank=True)
    turned_after = models.BigIntegerField(null=True)  # the old view's last track, while the tree is stale
    unclassified_below = models.BigIntegerField(null=True)  # a track id, which falls as they are reclassified
    volumes_from = models.DateTimeField(null=True)  # hours from here on are still to be checked
    empty_slots = models.JSONField(default=dict)  # for an activity's id, the hours when it is normally absent

    @property
    def stale(self) -> bool:
        return self.turned_after is not None


class NormalExample(models.Model):
    """What a user called normal: a copy of a track's path or of an hour's count, which outlasts both."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="normal_examples")
    alarm = models.OneToOneField("analytics.Alarm", models.SET_NULL, null=True, related_name="normal_example")
    created_at = models.DateTimeField(auto_now_add=True)
    track = models.OneToOneField("analytics.Track", models.SET_NULL, null=True, related_name="normal_example")
    reason = models.TextField()  # why it was unusual
    label = models.CharField(max_length=16, default="unknown")
    slot = models.IntegerField(null=True)  # see `learning.volumes.slot_of`
    packed_points = models.BinaryField(default=b"")
    segments = models.JSONField(default=list)
    activity = models.ForeignKey(TrackClass, models.CASCADE, null=True, related_name="+")
    count = models.FloatField(null=True)  # an hour
