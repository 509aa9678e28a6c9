from django.contrib.auth.models import AbstractUser
from django.db import models


class Role(models.TextChoices):
    """Each may do all that the one before it may."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"


class User(AbstractUser):
    """A person, or the holder of an API token, so that access and history treat both alike."""

    role = models.CharField(max_length=10, choices=Role, default=Role.VIEWER)
    all_cameras = models.BooleanField(default=True)
    cameras = models.ManyToManyField("analytics.Camera", blank=True, related_name="+")

    def acts_as(self, role: Role) -> bool:
        return self.is_superuser or Role.values.index(self.role) >= Role.values.index(role)

    @property
    def is_operator(self) -> bool:
        return self.acts_as(Role.OPERATOR)

    @property
    def is_admin(self) -> bool:
        return self.acts_as(Role.ADMIN)

    def __str__(self) -> str:
        return self.first_name or self.username


class Token(models.Model):
    user = models.OneToOneField(User, models.CASCADE, related_name="token")
    digest = models.CharField(max_length=64, unique=True)
