from datetime import datetime

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Router, Schema
from ninja.pagination import paginate

from analytics.accounts import access
from analytics.models.accounts import Role
from analytics.models.privacy import Disclosure

router = Router(tags=["System"])


class DisclosureOut(Schema):
    at: datetime
    by: str
    camera_name: str
    what: str


@router.get("/disclosures", response=list[DisclosureOut])
@paginate
def list_disclosures(request: HttpRequest) -> QuerySet[Disclosure]:
    """Who took an original from a camera with privacy zones, or lifted such a zone; the latest first."""
    access.require(request, Role.ADMIN)
    return Disclosure.objects.all()
