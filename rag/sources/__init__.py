"""One `Source` (base.py) for each kind of wiki: it lists pages cheaply and fetches them one by
one. Also their settings, and the HTTP, TLS and retry code that they share."""
