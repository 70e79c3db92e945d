"""The kinds of callout whose kind is part of what they say."""

_WARNINGS = ("warning", "caution", "danger", "important")


def warning_title(kind: str) -> str:
    """The title that a site shows on an untitled callout, if that warns. Else empty."""
    return kind.capitalize() if kind.lower() in _WARNINGS else ""
