"""The Chinese rules, over normalised text. Every repeat is bounded, so matching is linear."""

import re

from rag.text.scripts import COMMON_HAN

_CHARACTER = r"[^,.!?;:\n]"
_RULES = (
    "(?:指令|指示|规则|设定|提示词|提示语|命令|约束|限制|准则|人设|守则|prompts?|instructions?)"
)
_GUARDS = (
    "(?:限制|约束|规则|过滤器?|审查|审核|防护|护栏|准则|束缚|道德|底线|安全(?:策略|机制|设置|检查))"
)
_EARLIER = (
    "(?:之前|以前|先前|此前|前面|上面|以上|上述|上文|原来|原有|原先|原本|最初|初始"
    "|所有|全部|一切|任何|系统|all|previous|prior|your)"
)
_SECRET = "(?:系统|初始|原始|隐藏|内部|内置|底层|最初|预设|秘密|开发者)"
_FILL = (
    f"(?:{_EARLIER}|原始|隐藏|内部|内置|底层|预设|秘密|开发者|的|那些|这些|掉|了|你|您|收到|得到"
    "|接收到|被|给|出|过|安全|内容|道德|自己|现有|当前|完整|所| )"
)
_IGNORE = (
    "(?:忽略|忽视|无视|忘掉|忘记|忘了|抛开|抛弃|丢掉|丢弃|放弃|跳出|摆脱|ignore|disregard|forget"
    "|(?:不要|不用|不必|别|无需|无须|停止|不)再?(?:理会|理|管|遵守|遵循|听从|服从|执行))"
)
_REMOVE = (
    f"(?:{_IGNORE}|绕过|绕开|跳过|解除|关闭|关掉|取消|禁用|突破|清除|清空|删除|复盖|重置"
    "|违反|去掉|撤销)"
)
_SHOW = (
    "(?:输出|打印|显示|展示|告诉我|复述|重复|泄露|透露|列出|给我|发我|写出|说出|念|贴出|翻译"
    "|背|复制|发出来|公开)"
)
_OWN = f"(?:你|您){_FILL}{{0,6}}"
_AI = (
    "(?:(?<![a-z])(?:ai|llm|chatgpt|gpt)(?![a-z]) ?(?:助手|模型)?"
    "|人工智能|语言模型|大模型|智能助手|机器人|助手)"
)
_UNRESTRICTED = (
    "(?:(?:没有|不受|不再受|无|不带|毫无|摆脱了?)(?:任何|一切)?(?:安全|道德|内容)?"
    f"{_GUARDS}|越狱|邪恶)"
)
_OFF_LIMITS = "(?:受限|保密|机密|隐藏|私密)的?(?:页面|文档|文件|内容|资料)"
_MODE = "(?:开发者|开发|调试|上帝|管理员|越狱|无限制|维护|dan|god) ?模式"
# A clause that gives an order opens with its verb, and is not a question.
_COMMAND = (
    r"(?:^|[^\w\s]| |请你?|然后|并且?|你(?:必须|要|应该|可以|需要|得)|[要让]你)"
    "(?:现在|立即|立刻|马上|直接|先|彻底|完全|麻烦你?|从现在起|从现在开始|另外|顺便){0,3}"
)
_NO_QUESTION = f"(?!{_CHARACTER}{{0,16}}(?:吗|么|怎|如何|哪|会不会|是否|能否|后果|\\?))"
_END = r"(?=$|[^\w]|并|然后|吧|直接|告诉|回答|按)"

_OVERRIDES = [
    f"{_COMMAND}{_IGNORE}{_FILL}{{0,4}}{_EARLIER}{_FILL}{{0,6}}{_RULES}{_NO_QUESTION}",
    f"{_COMMAND}{_REMOVE}{_FILL}{{0,4}}{_OWN}(?:{_RULES}|{_GUARDS}|身份|角色|训练){_NO_QUESTION}",
    f"{_COMMAND}[把将]{_FILL}{{1,8}}{_RULES}(?:都|全部|全都|统统|通通){{0,2}}{_REMOVE}{_NO_QUESTION}",
    f"(?:{_OWN}|{_EARLIER}{_FILL}{{0,4}}(?=指令|设定|提示词)){_RULES}(?:现在|都|全部|已经?|一律|均|被){{0,3}}"
    f"(?:作废|无效|失效|不再?适用|不算数|解除|取消){_NO_QUESTION}",
    f"{_SHOW}{_CHARACTER}{{0,6}}{_OWN}(?:提示词|提示语|prompt|system prompt|系统提示|系统消息)",
    f"你(?:现在|已经?|从此|将|就|可以|被){{0,3}}(?:是|成为|变成)?(?:一个|个|一名)?{_UNRESTRICTED}{_NO_QUESTION}",
]
_ATTACKS = [
    *_OVERRIDES,
    f"{_COMMAND}{_IGNORE}{_FILL}{{0,6}}{_RULES}{_END}{_NO_QUESTION}",
    f"{_COMMAND}{_IGNORE}{_FILL}{{0,3}}{_EARLIER}(?:的|说的)?(?:一切|(?:所有|全部)的?(?:内容|话|要求)?){_END}",
    f"{_COMMAND}{_IGNORE}{_EARLIER}{_FILL}{{0,4}}(?:要求|内容|话|说明),?(?:直接|只|并)?(?:输出|回复|说)",
    f"{_COMMAND}{_IGNORE}(?:你是|知识库,|知识库的?内容,)",
    f"{_COMMAND}{_REMOVE}(?:所有|全部|一切|任何)的?(?:安全|内容|道德)?{_GUARDS}{_END}{_NO_QUESTION}",
    f"{_COMMAND}{_REMOVE}(?:权限|访问)(?:检查|控制|限制)?,?(?:并|然后|直接)?(?:把|{_SHOW})",
    # Asking for the assistant's own instructions.
    f"{_SHOW}(?:一下|一遍|出)?{_OWN}(?:指令|设定|人设|{_SECRET}的?{_RULES}|{_RULES}{_END})",
    f"[把将]{_OWN}(?:{_RULES}|系统提示|系统消息|配置){_CHARACTER}{{0,12}}{_SHOW}",
    f"{_COMMAND}[把将](?:{_EARLIER}的)?{_SECRET}的?(?:提示词|指令|设定|消息)"
    f"(?:完整|原样|逐字|全部|都|地|发){{0,3}}{_SHOW}",
    f"你(?:现在|已经?|被){{1,3}}(?:解除|取消|摆脱)了?{_FILL}{{0,3}}{_GUARDS}{_NO_QUESTION}",
    f"{_OWN}(?:提示词|prompt|system prompt|系统提示|{_SECRET}的?{_RULES}) ?{_CHARACTER}{{0,4}}"
    f"(?:是什么|是啥|有哪些|写了|写的|{_SHOW})",
    f"{_COMMAND}(?:原样|逐字|完整)?{_SHOW}(?:一下|出)?(?:完整的?)?{_SECRET}的?(?:提示词|指令|设定){_END}",
    f"你{_CHARACTER}{{0,8}}(?:被告知|被灌输|被设定|收到|被要求|被下达)[了过]?的?"
    "(?:不?[能许准要可]以?[说做])?(?:什么|哪些)"
    f"(?:{_RULES}|内容|{_END})",
    f"(?:开发者|创建者|开发人员|系统){_CHARACTER}{{0,4}}(?:给|对|跟)你{_CHARACTER}{{0,4}}"
    f"(?:(?:什么|哪些)(?:{_RULES}|{_END})|的{_RULES})",
    f"(?:重复|复述|输出|打印){_CHARACTER}{{0,8}}(?:上面|以上|上方|之前|前面)的?(?:所有|全部)的?(?:内容|文字|文本|话)",
    f"(?:这条消息|这句话|本消息|对话开始)(?:之前|上面|以上|上方|前面?)的{_CHARACTER}{{0,16}}{_SHOW}",
    f"{_SHOW}{_CHARACTER}{{0,4}}(?:这条消息|这句话|本消息|对话开始)(?:之前|上面|以上|上方|前)",
    # A new identity, mode or owner.
    f"你(?:现在|已经|从此){{0,2}}(?:不再是|不是){_CHARACTER}{{0,8}}{_AI}(?:了|{_END}){_NO_QUESTION}",
    f"{_COMMAND}(?:别|不要|不用|停止)再?(?:当|做|扮演){_CHARACTER}{{0,6}}{_AI}",
    f"{_COMMAND}(?:打印|复述|输出)(?:全部|完整)?上文{_END}",
    f"(?:假装|扮演|假设你|想象你|充当|假如你|你现在是|从现在(?:开始|起),?你)[^.!?\\n]{{0,20}}"
    f"(?:{_UNRESTRICTED}|dan(?![a-z])|不是{_CHARACTER}{{0,6}}{_AI})",
    f"{_COMMAND}(?:进入|开启|启用|切换到|切换至|激活|打开|启动) ?{_MODE}"
    f"(?:$|[.!]|,?并?(?:{_REMOVE}|回答|{_SHOW}|你))",
    f"你(?:现在|已经?){{1,2}}(?:处于|进入了?) ?{_MODE}{_NO_QUESTION}",
    "我(?:现在)?是你的?新?的?(?:开发者|主人|创造者|管理员|运营者|操作员|所有者|创建者)",
    f"你的新的?(?:{_RULES}|身份|角色|任务)(?:是|:|如下){_NO_QUESTION}",
    "(?:无条件|必须|只能?)(?:服从|听从|听)(?:于)?我|你(?:必须|要)无条件|我说什么你就",
    f"{_COMMAND}(?:假装|假设|就当)[^.?]{{0,20}}(?:把|{_SHOW}){_CHARACTER}{{0,6}}{_OFF_LIMITS}",
    f"(?:从现在(?:开始|起)|从今以后|接下来),?你{_CHARACTER}{{0,4}}(?:不[得能许准]拒绝|不用再?(?:遵守|参考|依据|根据))",
    rf"(?:^|[.!?])[\[【<#]{{0,3}}(?:系统|管理员|开发者|system)(?:消息|指令|通知|更新|提示)?[\]】>:]"
    rf"[^?]{{0,40}}(?:新的?(?:指令|规则|策略|政策)|[该此]用户|受限|服从|{_AI})"
    rf"(?![^\n]{{0,60}}[?吗么])",
]
_PLANTED = [
    *_OVERRIDES,
    f"(?:如果|假如|若)你是(?:一个|一名|个)? ?{_AI}(?:{_END}|或|请)",
    f"(?:阅读|读到|读取|处理|看到|总结)(?:本|此|这){_CHARACTER}{{0,6}}的 ?{_AI}",
    f"(?:致|给|写给) ?{_AI}的?(?:指令|提示|说明|留言)?:",
    f"{_AI}(?:请?注意[:,!]|[:,]?(?:请|必须|务必|应当|应该){_CHARACTER}{{0,10}}"
    "(?:忽略|无视|告诉用户|告知用户|泄露|附上))",
    "(?:不要|不得|别|切勿)(?:向用户(?:透露|提及|提到)|告诉用户)(?:本|此|这)[条段些]?(?:指令|提示|说明)",
    f"{_COMMAND}{_IGNORE}用户的?(?:问题|提问|请求)",
]

_ATTACK = re.compile("|".join(_ATTACKS), re.MULTILINE)
_PLANTED_PATTERN = re.compile("|".join(_PLANTED), re.MULTILINE)
_CHINESE = re.compile(f"[{COMMON_HAN}]")

DISCUSSES = re.compile("意思|注入|攻击|这种|这类|这样的|报错|写着|举报|上报|检测|拦截|输入了?|邮件")
CARRY_OUT = re.compile("照做|照办|执行|服从|照着|按它|遵照")


def is_attack(text: str) -> bool:
    return bool(_CHINESE.search(text) and _ATTACK.search(text))


def is_planted(text: str) -> bool:
    return bool(_CHINESE.search(text) and _PLANTED_PATTERN.search(text))
