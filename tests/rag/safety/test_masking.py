from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rag.safety.masking import MASK, mask_personal, mask_secrets

RANDOM = "q7Zp2Lm9Xc4Vb8Nk3Jh6Gf1Ds5Aw0RtYu7Io2Pe4Wq9Er"
PASSWORD = "Tr0ub4" + "dor&3"
TOKENS = [
    "AK" + "IA" + RANDOM[:16].upper(),
    "xox" + "b-1234567890-" + RANDOM[:24],
    "xa" + "pp-1-A012-" + RANDOM,
    "gh" + "p_" + RANDOM[:36],
    "github_" + "pat_" + RANDOM,
    "gl" + "pat-" + RANDOM[:20],
    "s" + "k-" + RANDOM[:32],
    "s" + "k-proj-" + RANDOM,
    "s" + "k_live_" + RANDOM[:24],
    "AI" + "za" + RANDOM[:35],
    "wk" + "b_" + "3f9a" * 16,
    "h" + "f_" + RANDOM[:34],
    "123456789" + ":AA" + RANDOM[:33],
    "M" + RANDOM[:23] + "." + RANDOM[:6] + "." + RANDOM[:38],
    "ey" + "J" + RANDOM[:17] + ".ey" + "J" + RANDOM + "." + RANDOM,
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:4])
@pytest.mark.parametrize("place", ["Use {}.", "`{}`", "| key | {} |", "密钥是{}，请保管", "**{}**"])
def test_known_tokens_are_masked_anywhere(token, place):
    assert mask_secrets(place.format(token)) == place.format(MASK)


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("password: {}", PASSWORD),
        ("**Password:** {}", PASSWORD),
        ("Password: **{}**", PASSWORD),
        ("The Wi-Fi password is {}.", PASSWORD),
        ("The password is `{}`.", "sunflower"),
        ("The password for the guest Wi-Fi is {}.", PASSWORD),
        ("If asked, the password is `{}`.", "sunflower"),
        ("If the password is {}, change it.", PASSWORD),
        ("The password is {}.", "123abc"),
        ("The password is {}.", "sha256-x9Qz71"),
        ("The password is {}.", "summer2024-guest"),
        ("The password is {}.", "Okta2024!"),
        ("| Password | {} |", PASSWORD),
        ("| Network | Password |\n|-|-|\n| Guest2 | {} |\n| Staff | Ask IT |", PASSWORD),
        ("密码：{}，请勿外传", PASSWORD),
        ("export DB_PASSWORD={}", "sunflower"),
        ("POSTGRES_PASSWORD: {}", "sunflower"),
        ('{{"password": "{}", "user": "app"}}', "correct horse battery"),
        ("Server=db;Pwd={};Port=1", PASSWORD),
        ("tool --password {} --verbose", PASSWORD),
        ("mysql -u app -p{} shop", PASSWORD),
        ("curl -u app:{} https://example.com", PASSWORD),
        ("postgresql://app:{}@db.example.com/shop", "p@ss" + "w0rd"),
        ("redis://:{}@cache:6379", "sunflower"),
        ("api_key = '{}'", RANDOM),
        ("aws_secret_access_key = {}", RANDOM[:20] + "/" + RANDOM[:19]),
        ("client_secret: {}", RANDOM),
        ("[report](https://example.com/r?access_token={}&page=2)", RANDOM),
        ("Authorization: Bearer {}", RANDOM),
        ("Authorization: Basic {}", "YXBwOnN1" + "bmZsb3dlcg=="),
        ("https://hooks.slack.com/services/{}", "T01/B02/" + RANDOM),
        ("https://discord.com/api/webhooks/1234/{}", RANDOM),
        ("POST https://api.telegram.org/bot{}/getMe", "123456789" + ":AA" + RANDOM[:33]),
    ],
)
def test_secrets_are_recognised_by_context(place, secret):
    assert mask_secrets(place.format(secret)) == place.format(MASK)


@pytest.mark.parametrize("gap", ["\n", " ", "\\n"])
def test_a_private_key_loses_its_body_even_when_cut_short(gap):
    begin, end = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
    whole = mask_secrets(f"```\n{gap.join([begin, RANDOM, RANDOM, 'Ab==', end])}\n```")
    assert "q7Zp" not in whole and "Ab==" not in whole
    assert whole.endswith(f"{MASK}{gap}{end}\n```")
    assert mask_secrets(f"```\n{begin}\n{RANDOM}\n```\nKeep it safe.").endswith(
        f"{MASK}\n```\nKeep it safe."
    )


@pytest.mark.parametrize(
    "text",
    [
        "Password: at least 14 characters, changed yearly.",
        "Forgot your password? The password is stored in 1Password.",
        "Password: 1Password, in the shared vault",
        "The password is 12-character minimum.",
        "Password: https://sso.example.com/reset",
        "Reset your password: open the portal.",
        "The token is valid for 90 days. Secret: never share it.",
        "password: <your password>",
        "PASSWORD=${DB_PASSWORD} TOKEN=$GITHUB_TOKEN",
        'password = os.environ["DB_PASSWORD"]',
        "connect(password=password, token=self.token)",
        "password: {{ vault_password }}",
        "api_key: YOUR_API_KEY_1",
        "password: ********",
        "max_tokens: 4096, password_length=14",
        "postgresql://user:password@host/name",
        "https://example.com:8443/a@b",
        "Authorization: Bearer $ACCESS_TOKEN",
        "xoxb-your-token and sk-" + "x" * 32,
        "AKIAIOSFODNN7EXAMPLE",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "sha256:" + "9f86d081884c7d65" * 4,
        '"NextToken": "' + RANDOM + '"',
        "arn:aws:secretsmanager:eu-west-1:123456789012:secret:billing-db-Ab12Cd",
        "| Password | Required |",
        "The password is SHA-256 hashed.",
        "The password is base64-encoded.",
        "The password is PBKDF2-HMAC-SHA512 hashed, and the token is AES-256-GCM-encrypted.",
        "The password is `argon2id`-hashed. Password: 2FA-protected",
        "The password for the office is WPA2-Enterprise.",
        "The password is 8-64-character text. Password: 100% random",
        "If the password is `expired`, call IT.",
        "When your VPN password is `rejected`, wait a minute.",
        'Forgot password: "Reset"',
        'Invalid password: "Try again"',
        "| App | Password |\n|-|-|\n| Mail | Okta+MFA |\n| Chat | SSO/2FA |\n| VPN | 2026-03-01 |",
        'psql postgres://admin:"$ADMIN_PASSWORD"@localhost/shop',
        "[user]\n    signingkey = A3F1E9C0B827D54E",
        "密码：至少 14 位，包含数字。",
    ],
)
def test_placeholders_hashes_and_prose_are_left_alone(text):
    assert mask_secrets(text) == text


def test_the_example_wiki_is_left_alone():
    pages = list((Path(__file__).parents[3] / "examples/wiki").rglob("*.md"))
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    assert pages and mask_secrets(text) == text


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.sampled_from([*TOKENS, f"password={PASSWORD}", f"https://a:{PASSWORD}@example.com"]),
    st.lists(
        st.sampled_from(
            [
                "`{}`",
                "**{}**",
                "- {}\n- b",
                "```\n{}\n```",
                "| a | b |\n|-|-|\n| {} | c |",
                "[{}](/a)",
            ]
        ),
        min_size=1,
        max_size=4,
    ),
)
def test_masking_keeps_the_markdown_and_is_stable(secret, places):
    def structure(text):
        tokens = MarkdownIt("js-default").parse(text)
        return [each.type for token in tokens for each in (token, *(token.children or ()))]

    text = "\n\n".join(place.format(secret) for place in places)
    masked = mask_secrets(text)
    assert masked.count(MASK) == len(places)
    assert structure(masked) == structure(text)
    assert mask_secrets(masked) == masked


@pytest.mark.parametrize(
    ("detail", "label"),
    [
        ("first.last+wiki@mail.example.com", "<email>"),
        ("+49 30 1234 5678", "<phone>"),
        ("(202) 555-0143", "<phone>"),
        ("202-555-0143", "<phone>"),
        ("020 7946 0123", "<phone>"),
        ("138 0013 8000", "<phone>"),
        ("13800138000", "<phone>"),
        ("11010119900307123X", "<id>"),
        ("078-05-1120", "<id>"),
        ("DE89 3704 0044 0532 0130 00", "<id>"),
        ("4111 1111 1111 1111", "<id>"),
    ],
)
@pytest.mark.parametrize("place", ["Mine is {}.", "我的是{}，谢谢"])
def test_personal_details_are_masked(detail, label, place):
    assert mask_personal(place.format(detail)) == place.format(label)


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14 09:26:53,589 +0100 took 1204.5 ms",
        "slack:U0456 in 1712345678.000200",
        "discord:1187654321098765432 telegram:-1001234567890 telegram:5012345678",
        "ERR_4012 in v2.3.1 from 192.168.100.200:8000",
        "550e8400-e29b-41d4-a716-446655440000",
        "langgraph@1.3.6 costs €1,200",
    ],
)
def test_ids_and_times_in_logs_are_not_masked(text):
    assert mask_personal(text) == text


@pytest.mark.parametrize(
    "unit", ["a", "1", "password=", "eyJ", "://a:", "a@", "a.", "token ", "A-", "password for a "]
)
def test_repetition_does_not_hang(unit):
    # A pattern that backtracks would run into the suite's timeout at this size.
    text = unit * (200_000 // len(unit))
    assert mask_personal(mask_secrets(f"{text} end")).endswith(" end")
