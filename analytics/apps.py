import django_stubs_ext
from django.apps import AppConfig

django_stubs_ext.monkeypatch()  # lets annotations subscript Django's classes


class Analytics(AppConfig):
    name = "analytics"

    def ready(self) -> None:
        import surveil_site.celery  # noqa: F401
