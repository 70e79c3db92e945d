import codecs
import unicodedata

import pytest

from rag.text.decoding import EncodingError, decode, decode_name, read_text
from storage.errors import WikiBotError

CHINESE = "# 差旅\n\n报销必须在三十天内提交给财务部，VPN设置见附件。\n"
WESTERN = [
    "café £12",
    "£12",
    "It’s “fine” – €5…",
    "Größe der Tür: 2 m²",
    "INFORMAÇÃO não disponível",
    "Él está aquí. ¿Dónde?",
    "Smørrebrød på Ærø",
    "«\xa0Été\xa0» à Noël",
    "naïve résumé",
    "Réunion",
    "name: Zürich",
]


@pytest.mark.parametrize("text", [*WESTERN, CHINESE])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1252") for text in WESTERN),
        *((text, "gb18030") for text in (CHINESE, "name: 手册", "# 报销\n30", "Room £12 or €15")),
        ("出差報銷必須在三十天內提交給財務部，逾期不予受理，請各位同事留意。", "gbk"),
        ("出差報銷必須在三十天內提交給財務部，逾期不予受理，請各位同事留意。", "big5"),
        ("経費は三十日以内に提出してください。", "cp932"),
        ("출장 경비는 삼십일 이내에 재무팀에 제출해야 합니다.", "cp949"),
        ("Отчёт о командировке нужно сдать в бухгалтерию в течение тридцати дней.", "cp1251"),
        ("Wniosek można złożyć w dziale księgowości.", "cp1250"),
        ("Příspěvek na oběd se vyplácí měsíčně.", "cp1250"),
        ("Harcırah başvurusu yazılı yapılır.", "cp1254"),
        *((text, side) for text in (CHINESE, "Go on") for side in ("utf-16-le", "utf-16-be")),
    ],
)
def test_encodings_without_a_mark(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_a_line_pasted_in_another_encoding_spoils_nothing():
    assert decode("Zürich – Genève\n".encode() + "café".encode("cp1252")) == "Zürich – Genève\ncafé"
    assert decode(codecs.BOM_UTF8 + "£5".encode("cp1252")) == "£5"


def test_terminal_colours_are_dropped():
    assert decode(b"\x1b[1;32mpassed\x1b[0m") == "passed"


def test_line_ends_and_accents_are_normalised():
    assert decode(unicodedata.normalize("NFD", "é\r\nb\rc\n\x1a").encode()) == "é\nb\nc\n"


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", bytes(range(256)) * 4, b"\0" * 99, b"\0\1\2\xff\xfe"]
)
def test_a_binary_is_refused(data):
    with pytest.raises(EncodingError, match="binary"):
        decode(data)


def test_names_in_a_local_encoding():
    assert decode_name("Café.md".encode("cp1252")) == "Café.md"
    assert decode_name("报销.md".encode("gbk")) == "报销.md"


def test_errors_name_the_file(tmp_path):
    with pytest.raises(WikiBotError, match=r"absent\.yaml.*Check the path"):
        read_text(tmp_path / "absent.yaml")
