"""Words with a special meaning to review: negations, opposites, bounds, groups and units."""

import re

from rag.text.terms import fold
from rag.text.wordlists import by_language, word_list
from rag.text.words import stems


def _keys(text: str) -> frozenset[str]:
    return frozenset(stems(text.split()))


NEGATIONS = {
    language: frozenset(map(fold, negations))
    for language, negations in by_language("negations").items()
}
CHINESE_NEGATION_CHARACTERS = word_list("negation_characters", "zh")
CHINESE_NEGATION_WORDS = word_list("negation_words", "zh")
CHINESE_NOT_NEGATIONS = word_list("not_negations", "zh")
FILLERS = word_list("answer_fillers", "en", "zh")

# A claim fails if it uses a word from one side where its passage has only the other side.
OPPOSITES = [
    (_keys(one), _keys(other))
    for one, other in [
        ("before earlier prior 之前 以前 前 提前", "after later 之后 以后 后"),
        ("maximum max most 最多 最高 上限 至多", "minimum min least 最少 最低 下限 至少"),
        (
            "more above over higher greater 以上 高于 多于 大于",
            "less fewer below under lower 以下 低于 少于 小于",
        ),
        ("increase raise 增加 提高 上升", "decrease reduce 减少 降低 下降"),
        ("enable on 启用 开启 打开", "disable off 禁用 关闭"),
        ("include 包括 包含", "exclude except 除外 排除"),
        ("paid 带薪 收费 付费", "unpaid free 无薪 免费"),
        ("allow accept approve 允许 批准", "deny reject refuse 拒绝"),
        ("must required mandatory 必须", "may optional recommended 可选 建议"),
        ("first 最早", "last 最后 最晚"),
        ("internal inside 内部 校内 国内", "external outside 外部 校外 国外"),
        ("public 公开", "private 私有 保密"),
        ("always", "sometimes rarely"),
        ("start begin open 开始", "stop end close 结束 停止"),
    ]
]

# BOUNDS turn a nearby figure into a bound. LIMITS do so from anywhere in the sentence.
(_MOST, _LEAST), (_MORE, _LESS) = OPPOSITES[1:3]
UPPER_BOUNDS, LOWER_BOUNDS = _MOST | _LESS, _LEAST | _MORE
BOUNDS = UPPER_BOUNDS | LOWER_BOUNDS
LIMITS = _keys(
    "maximum max minimum min up within limit cap exceed until beyond longer older younger plus "
    "最多 最高 上限 最少 最低 下限 内 以内 之内 超过 不超过 不少于 不足 限 限额 多 余"
)

# Groups of people that a rule can apply to. The entailment model confuses them.
GROUPS = {
    key: names.split()[0]
    for names in [
        "employee staff worker",
        "contractor freelancer",
        "interns",
        "manager supervisor boss",
        "student",
        "teacher faculty",
        "visitor guest",
        "customer client",
        "admin administrator",
    ]
    for key in _keys(names)
}

# Units of measure. The same number with another unit is a different figure.
MEASURES = {
    key: names.split()[0]
    for names in [
        "second sec 秒",
        "minute min 分钟",
        "hour hr 小时",
        "day 天 日 工作日",
        "week 周 星期",
        "month 月",
        "year 年",
        "percent % 百分之",
        "usd $ dollar 美元",
        "eur € euro 欧元",
        "gbp £ 英镑",
        "cny rmb yuan 元",
        "kb",
        "mb",
        "gb",
        "tb",
        "km kilometre kilometer 公里 千米",
        "mile 英里",
    ]
    for key in _keys(names)
}

# If a passage has one of the RESTRICTIONS, a claim from it must have one of the CONDITIONS.
RESTRICTIONS = re.compile(r"\b(?:only (?:if|when|after|with)|unless|except)\b|除非|只有|仅限|除外")
CONDITIONS = re.compile(
    r"\b(?:only|if|when|unless|except|provided|as long|after|with|without|but|other than)\b"
    r"|除|只|仅|如果|若|才|时"
)
