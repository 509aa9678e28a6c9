"""Pages, the API and the websocket."""
