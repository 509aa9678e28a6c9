from typing import Any, ClassVar

from django.contrib.auth.models import AbstractUser, UserManager
from django.db import models
from django.utils import timezone


class Role(models.TextChoices):
    """Each may do all that the one before it may."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"


class Users(UserManager["User"]):
    def create_superuser(self, *args: Any, **fields: Any) -> "User":
        return super().create_superuser(*args, **fields | {"role": Role.ADMIN})

    def people(self) -> models.QuerySet["User"]:
        return self.filter(token=None).order_by("-is_active", "username")


class User(AbstractUser):
    """A person, or the holder of an API token, so that access and history treat both alike."""

    role = models.CharField(max_length=10, choices=Role, default=Role.VIEWER)
    all_cameras = models.BooleanField(default=True)
    cameras = models.ManyToManyField("analytics.Camera", blank=True, related_name="+")

    objects: ClassVar[Users] = Users()

    def save(self, *args: Any, **options: Any) -> None:
        self.is_staff = self.is_superuser = self.is_admin  # what the Django admin asks for
        super().save(*args, **options)

    def acts_as(self, role: Role) -> bool:
        return Role.values.index(self.role) >= Role.values.index(role)

    @property
    def is_operator(self) -> bool:
        return self.acts_as(Role.OPERATOR)

    @property
    def is_admin(self) -> bool:
        return self.acts_as(Role.ADMIN)

    def __str__(self) -> str:
        return self.first_name or self.username


class Token(models.Model):
    """Revoking one deactivates its user, whose name stays on what it did."""

    user = models.OneToOneField(User, models.CASCADE, related_name="token")
    digest = models.CharField(max_length=64, unique=True)


class Attempt(models.Model):
    """A password that was tried and not, or not yet, found right."""

    name = models.CharField(max_length=64, db_index=True)  # hashed, since people type passwords there too
    address = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now)
