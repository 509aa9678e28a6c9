from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from analytics.accounts import access
from analytics.models.accounts import Role
from analytics.models.privacy import Disclosure

PAGE_SIZE = 100


def log(request: HttpRequest) -> HttpResponse:
    access.require(request, Role.ADMIN)
    page = Paginator(Disclosure.objects.all(), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "system/disclosures.html", {"page": page})


urlpatterns = [path("system/disclosures", log, name="disclosures")]
