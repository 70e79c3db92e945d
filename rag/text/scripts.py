"""The Unicode ranges of writing systems, as strings to put inside a regex character class.

The index stores terms cut by `UNSPACED`, chunks sized by `WIDE` and text joined by
`CJK_TYPOGRAPHY`, so a change to one of those needs a new index.
"""

import re

COMMON_HAN = "\u4e00-\u9fff"
HAN = "\u3400-\u9fff"  # the common characters and extension A
KANA = "\u3040-\u30ff"
HANGUL = "\uac00-\ud7af"
_RARE_HAN = "\U00020000-\U0003134f"  # extensions B to G
_COMPATIBILITY_HAN = "\uf900-\ufaff"
_RADICALS_AND_PUNCTUATION = "\u2e80-\u303f"
_FULL_WIDTH_FORMS = "\uff00-\uffef"
_THAI = "\u0e00-\u0e7f"

LATIN = "\x00-\u024f"
ACCENTS = "\u0300-\u036f"
# These scripts write vowels as combining marks, which `\w` does not match.
INDIC = "\u0900-\u0963\u0966-\u0dff"  # Devanagari to Sinhala, without the full stops
THAI_MARKS = "\u0e31-\u0e4e"

# Chinese, Japanese and Korean letters.
CJK = KANA + HAN + HANGUL + _COMPATIBILITY_HAN
# Scripts in which spaces do not separate every word.
UNSPACED = _THAI + KANA + HAN + HANGUL + _RARE_HAN
# Characters that take two columns.
WIDE = "\u2e80-\ud7af" + _FULL_WIDTH_FORMS
# Chinese and Japanese letters and punctuation, between which a line break is not a space.
# Korean is left out because it is written with spaces.
CJK_TYPOGRAPHY = (
    _RADICALS_AND_PUNCTUATION + KANA + HAN + _COMPATIBILITY_HAN + _FULL_WIDTH_FORMS + _RARE_HAN
)

UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
WIDE_CHARACTER = re.compile(f"[{WIDE}]")
_CJK_LETTER = re.compile(f"[{CJK}]")


def is_cjk(text: str) -> bool:
    """Whether the text starts with a Chinese, Japanese or Korean letter."""
    return bool(_CJK_LETTER.match(text))
