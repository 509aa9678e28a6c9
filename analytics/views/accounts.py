from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from analytics import setup

sign_in = LoginView.as_view(
    template_name="accounts/sign_in.html", extra_context={"setup_needed": setup.needed}
)

urlpatterns = [
    path("sign-in", sign_in, name="sign-in"),
    path("sign-out", LogoutView.as_view(), name="sign-out"),
]
