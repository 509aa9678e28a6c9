"""The stored rows, one module for each subject."""

from analytics.discovery import submodules

submodules(__name__)
