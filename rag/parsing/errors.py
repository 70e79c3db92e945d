"""The errors that leave one page out of the index."""

NEEDS_OCR = "to read it, use the `ocr` extra"


class SkipPageError(Exception):
    """One page is left out. The message is the reason, which the receipt shows."""


class UnreadablePageError(SkipPageError):
    """The page is damaged, not deliberately excluded, so it counts toward the mass-removal
    guard in rag/indexing/reading.py."""


class TooSlowError(UnreadablePageError):
    """Reading the page ran into the time limit."""
