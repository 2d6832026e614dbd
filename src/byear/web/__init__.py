"""The web app: a JSON API over `Library`, and the page in `static/` that uses it."""
