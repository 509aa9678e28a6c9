"""The pages. Each module has its own `urlpatterns`."""
