"""The few words that review must know by name."""

import re

from rag.text.words import FUNCTION_WORDS, stems, words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _keys(text: str) -> frozenset[str]:
    return frozenset(stems(text.split()))


# By language: its commonest words, which tell it apart, and its negations.
LANGUAGES = {
    name: (frozenset(words(common)), frozenset(words(negations)))
    for name, (common, negations) in {
        "en": (
            "the of and to is are was for with that you on by be it must can from at this",
            "not no never none nobody nothing neither nor cannot without non unable "
            "prohibited forbidden banned ineligible",
        ),
        "de": (
            "der die das und ist sind für mit von den dem ein eine zu im werden wird auf nicht",
            "nicht kein keine keinen keinem keiner keines nie niemals ohne weder verboten",
        ),
        "fr": (
            "le la les des du et est sont pour avec une dans vous au aux pas sur de",
            "pas jamais aucun aucune sans ni rien non interdit interdite",
        ),
        "es": (
            "el la los las del y es son para con una por que se de en",
            "no nunca jamás ningún ninguna ninguno sin ni tampoco prohibido",
        ),
        "pt": (
            "os do da dos das é são para com uma por que não em de",
            "não nunca jamais nenhum nenhuma sem nem proibido",
        ),
        "it": (
            "il lo gli della dei è sono per con una che di non nel",
            "non mai nessun nessuna nessuno senza vietato",
        ),
        "nl": (
            "het een van en zijn voor met op dat niet wordt worden de",
            "niet geen nooit zonder verboden",
        ),
        "ru": ("и в на не с для по что из это", "не нет ни никогда без нельзя запрещено"),
    }.items()
}

CHINESE_NEGATIONS = "不没沒未无無非勿禁别別否"
# Words that hold one of those characters and deny nothing.
NOT_NEGATIONS = _set(
    "不同 不仅 不但 不只 不过 不久 不少 不断 不管 不论 无论 非常 非洲 南非 未来 无线 除非 否则 "
    "是否 能否 分别 特别 区别 级别 类别 性别 识别 别名 别称 别人 个别 门禁 差不多 不等"
)

# Words that tie an answer together and claim nothing.
FILLERS = (
    FUNCTION_WORDS
    | _set("yes according wiki page passage source following follow follows step steps")
    | _set("根据 按照 维基 页面 如下 以下 步骤 可以 可 会 有 中 里 时 所 以 由 从 向 对 则 还 又")
    | _set(
        "因为 所以 由于 因此 此外 另外 并且 以及 而且 或者 就是 一个 一种 这个 这些 他们 我们 它们"
    )
    | _set("你们 进行 需要 需 要 应 应该 应当 必须 须 能 能够 其中 地 得 过 等 为了 但 但是")
    | _set("定义 含义 意思 名称 名字 地址 职业 原因 目的 时间 地点 情况 规定 方式 到 至 叫 做 位于")
    | _set("这一 那个 来自 诸多 一些 各种 相关 有关 关于 对于 通过 如果 的话 马上 立即")
)

# A sentence may not have one side where its passage has only the other.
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

# Words that make a figure a bound, and those that set one wherever they stand.
(_MOST, _LEAST), (_MORE, _LESS) = OPPOSITES[1:3]
UPPER_BOUNDS, LOWER_BOUNDS = _MOST | _LESS, _LEAST | _MORE
BOUNDS = UPPER_BOUNDS | LOWER_BOUNDS
LIMITS = _keys(
    "maximum max minimum min up within limit cap exceed until beyond longer older younger plus "
    "最多 最高 上限 最少 最低 下限 内 以内 之内 超过 不超过 不少于 不足 限 限额 多 余"
)

# Whom a rule is for. The entailment model takes these for one another.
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

# What a figure counts. Two figures of different measures are different figures.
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

# What narrows a rule so far that the rule is wrong without it, and the ways of keeping it.
RESTRICTIONS = re.compile(r"\b(?:only (?:if|when|after|with)|unless|except)\b|除非|只有|仅限|除外")
CONDITIONS = re.compile(
    r"\b(?:only|if|when|unless|except|provided|as long|after|with|without|but|other than)\b"
    r"|除|只|仅|如果|若|才|时"
)
