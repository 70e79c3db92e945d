import codecs
import unicodedata

import pytest

from rag.text.decoding import EncodingError, decode, decode_name, read_text
from storage.errors import WikiBotError

CHINESE = "# 差旅\n\n报销必须在三十天内提交给财务部，VPN设置见附件。\n"
WESTERN = [
    "£12",
    "It’s “fine” – €5…",
    "Größe der Tür: 2 m²",
    "INFORMAÇÃO não disponível",
    "Él está aquí. ¿Dónde?",
    "Réunion",
    "name: Zürich",
]
AMBIGUOUS = ["café £12", "Smørrebrød på Ærø", "«\xa0Été\xa0» à Noël", "naïve résumé"]
TOO_LITTLE_EVIDENCE = pytest.mark.xfail(
    strict=True, reason="chardet needs more non-ASCII text to tell legacy encodings apart"
)
LEGACY_PAGES = {
    "cp1252": (
        "# Congés\n\nLes congés doivent être posés deux semaines "
        "à l’avance. Le plafond est de 150 € par nuit.\n"
    ),
    "cp1250": (
        "# Dovolená\n\nŽádost o dovolenou schvaluje přímý nadřízený nejpozději týden předem.\n"
    ),
    "cp1251": (
        "# Отпуск\n\nЗаявление на отпуск подаётся руководителю за две недели до его начала.\n"
    ),
    "koi8-r": (
        "# Пропуск\n\nПотерянный пропуск нужно сразу заблокировать у охраны на первом этаже.\n"
    ),
    "cp1253": (
        "# Άδεια\n\nΗ αίτηση για άδεια υποβάλλεται στον προϊστάμενο δύο εβδομάδες νωρίτερα.\n"
    ),
    "cp1254": (
        "# İzin\n\nYıllık izin başvurusu en az iki hafta önce "
        "yöneticiye yazılı olarak yapılmalıdır.\n"
    ),
    "cp1255": "# חופשה\n\nיש להגיש בקשה לחופשה למנהל הישיר לפחות שבועיים מראש.\n",
    "cp1256": "# الإجازة\n\nيجب تقديم طلب الإجازة إلى المدير المباشر قبل أسبوعين على الأقل.\n",
    "cp1257": (
        "# Atostogos\n\nPrašymą dėl atostogų reikia pateikti "
        "vadovui ne vėliau kaip prieš dvi savaites.\n"
    ),
    "cp874": "# การลา\n\nพนักงานต้องยื่นใบลาต่อหัวหน้างานล่วงหน้าอย่างน้อยสองสัปดาห์\n",
    "cp932": "# 休暇\n\n休暇の申請は二週間前までに上司へ提出してください。\n",
    "euc_jp": "# 経費\n\n領収書は月末までに経理部へ提出してください。\n",
    "cp949": "# 휴가\n\n휴가 신청서는 최소 이주일 전에 팀장에게 제출해야 합니다.\n",
    "big5": "# 請假\n\n請假申請必須在兩週前交給直屬主管，逾期不予受理。\n",
    "gb18030": "# 请假\n\n请假申请必须提前两周交给直属主管，逾期不予受理。\n",
}


@pytest.mark.parametrize("text", [*WESTERN, *AMBIGUOUS, CHINESE])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text", ["é", "中", "a", "1+1-2", "+AGE- x", "~{ab~}", "# coding: cp1251\né"]
)
def test_short_utf8_is_not_taken_for_another_encoding(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("encoding", LEGACY_PAGES)
@pytest.mark.parametrize("repeats", [1, 5000])
def test_pages_in_legacy_encodings(encoding, repeats):
    text = LEGACY_PAGES[encoding] * repeats
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-16", "cp1252", pytest.param("gb18030", marks=TOO_LITTLE_EVIDENCE)]
)
def test_a_long_file_whose_only_accents_come_last(encoding):
    text = "Book hotels through the travel desk.\n" * 20_000 + "Lunch is £12 – “cheap”.\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1252") for text in WESTERN),
        *(pytest.param(text, "cp1252", marks=TOO_LITTLE_EVIDENCE) for text in AMBIGUOUS),
        *((text, "gb18030") for text in (CHINESE, "name: 手册")),
        pytest.param("# 报销\n30", "gb18030", marks=TOO_LITTLE_EVIDENCE),
        pytest.param("Room £12 or €15", "gb18030", marks=TOO_LITTLE_EVIDENCE),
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
def test_encodings_without_a_bom(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.xfail(strict=True, reason="chardet picks one encoding for the whole file")
def test_a_line_pasted_in_another_encoding():
    assert decode("Zürich – Genève\n".encode() + "café".encode("cp1252")) == "Zürich – Genève\ncafé"
    assert decode(codecs.BOM_UTF8 + "£5".encode("cp1252")) == "£5"


def test_a_file_cut_inside_a_character_is_refused():
    with pytest.raises(EncodingError, match="save it as UTF-8"):
        decode(CHINESE.encode()[:-2])


def test_a_declared_encoding_settles_what_cannot_be_guessed():
    text = "Są wyjątki."
    assert decode(text.encode("iso-8859-2"), "ISO-8859-2") == text
    assert decode(text.encode(), "ISO-8859-2") == text


@pytest.mark.parametrize("declared", ["ISO-8859-1", "utf-8", "no-such-charset"])
def test_a_default_or_unknown_declaration_is_ignored(declared):
    assert decode(CHINESE.encode("gb18030"), declared) == CHINESE


@pytest.mark.parametrize("start", ["BMW", "MZ", "ID3", "OTTO", "GIF89a", "BZh"])
def test_text_may_start_like_a_binary_file(start):
    text = f"{start} cars are leased in Zürich."
    assert decode(text.encode()) == decode(text.encode("cp1252")) == text
    with pytest.raises(EncodingError, match="binary"):
        decode(start.encode() + bytes(range(256)))


def test_terminal_colours_are_dropped():
    assert decode(b"\x1b[1;32mpassed\x1b[0m") == "passed"


def test_line_ends_and_accents_are_normalised():
    assert decode(unicodedata.normalize("NFD", "é\r\nb\rc\n\x1a").encode()) == "é\nb\nc\n"


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        bytes(range(256)) * 4,
        b"\0" * 99,
        b"\0\1\2\xff\xfe",
        b"\0\1\2\xff" * 50,
    ],
)
def test_a_binary_is_refused(data):
    with pytest.raises(EncodingError, match="binary"):
        decode(data)


def test_names_in_a_local_encoding():
    assert decode_name("Café.md".encode("cp1252")) == "Café.md"
    assert decode_name("报销.md".encode("gbk")) == "报销.md"
    assert decode_name("BMW é.md".encode()) == "BMW é.md"


def test_errors_name_the_file(tmp_path):
    with pytest.raises(WikiBotError, match=r"absent\.yaml.*Check the path"):
        read_text(tmp_path / "absent.yaml")
