"""The links in the top bar and a camera's tabs: label, URL name, and the role that it takes."""

from analytics.models.accounts import Role

SITE = [
    ("Cameras", "home", Role.VIEWER),
    ("Alarms", "alarms", Role.VIEWER),
    ("Notifications", "notifications", Role.ADMIN),
    ("People", "users", Role.ADMIN),
    ("System", "system", Role.ADMIN),
]
CAMERA = [
    ("Watch", "camera", Role.VIEWER),
    ("Alarms", "camera-alarms", Role.VIEWER),
    ("Activities", "activities", Role.VIEWER),
    ("Search", "search", Role.VIEWER),
    ("Counts", "counts", Role.VIEWER),
    ("Visits", "visits", Role.VIEWER),
    ("Maps", "maps", Role.VIEWER),
    ("Report", "report", Role.VIEWER),
    ("Zones", "zones", Role.OPERATOR),
    ("Tuning", "tuning", Role.OPERATOR),
    ("Stream", "stream", Role.ADMIN),
    ("Settings", "camera-settings", Role.OPERATOR),
]
