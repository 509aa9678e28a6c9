from django import template

from analytics.notifications import arming

register = template.Library()
register.simple_tag(arming.current, name="current_arming")
