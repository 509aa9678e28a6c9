"""The pages. Each module here has its own `urlpatterns`."""
