"""Passages for the tests of review."""

from datetime import UTC, datetime

from agent.answer import Source
from agent.evidence.passage import Passage
from rag.parsing.markdown import parse_markdown


def passage(markdown, updated=None):
    page = parse_markdown(markdown, path="page.md")
    source = Source(
        source="wiki",
        path=f"{page.info.title}.md",
        title=page.info.title,
        section="",
        url=None,
        snippet="",
        score=1,
        modified_at=updated and datetime.fromisoformat(updated).replace(tzinfo=UTC).timestamp(),
    )
    return Passage(source, tuple(b for section in page.sections for b in section.blocks))


def numbered(*pages):
    return {n: passage(p) if isinstance(p, str) else p for n, p in enumerate(pages, 1)}


ENGLISH = """# Travel

| City | Hotel limit | Breakfast included |
|---|---|---|
| Berlin | 140 EUR | Yes |
| Lisbon | 115 EUR | No |

Submit claims within 30 days. Maria Keller approves claims over 1,500 EUR,
and Tom Ross approves the rest.
You may keep your air miles.
The probation lasts 6 months (note: most veterans can skip it).
Mentors need to have been on staff for at least 3 years.
Book flights before the visa interview.
You can carry over a maximum of 5 vacation days. Contractors cannot use the company card.
Ask in #travel or use the [portal](https://desk.example.com/book).
Call the desk only if you are stranded.

We reimburse:

- Taxis
- Train tickets

We do not reimburse:

- Alcohol
- Parking fines

To clear the cache:

```bash
rm -r /srv/app/cache
systemctl restart app
```
"""
CHINESE = """# 差旅

报销申请必须在三十天内提交给财务部。公司每周五提供午餐。酒水不能报销。

| 城市 | 住宿上限 |
|---|---|
| 北京 | 600元 |
| 成都 | 450元 |
"""
GERMAN = "# Reisen\n\nDas Frühstück ist nicht in der Pauschale enthalten. Die Frist ist 30 Tage."
JAPANESE = "# 出張\n\nお酒は精算できません。"
BERLIN = "# Berlin\n\nThe hotel allowance is 150 EUR per night."
LISBON = "# Lisbon\n\nThe hotel allowance is 120 EUR per night."
