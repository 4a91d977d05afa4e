"""The secrets here are made up, and joined from pieces so that scanners leave this file alone."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from correction_memory.text.redact import PATTERNS, REDACTED, redact
from tests.support.secrets import cases
from tests.support.seeding import everything_under

NOISE = "q7Zk2Lm9Xw4Rt8Bv" * 4
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))

# Pattern name, the text with {} where the secret stands, the secret.
SAMPLES = [
    ("private key", "{}", f"{BEGIN}\n{NOISE}\nAb==\n{END}"),
    ("private key", "{}", f"{BEGIN}\n{NOISE}\n{NOISE[:20]}"),
    ("private key", '"{}"', f"{BEGIN}\\n{NOISE}\\n{END}"),
    ("anthropic", "{}", "sk-" + "ant-api03-" + NOISE),
    ("openai", "{}", "sk-" + "proj-" + NOISE),
    ("github", "{}", "gh" + "p_" + NOISE[:36]),
    ("github", "{}", "github" + "_pat_11AB_" + NOISE),
    ("gitlab", "{}", "gl" + "pat-" + NOISE[:20]),
    ("aws", "{}", "AK" + "IA" + NOISE[:16].upper()),
    ("google", "{}", "AI" + "za" + NOISE[:35]),
    ("slack", "{}", "xo" + "xb-1234-5678-" + NOISE[:24]),
    ("stripe", "{}", "sk" + "_live_" + NOISE[:24]),
    ("npm", "{}", "np" + "m_" + NOISE[:36]),
    ("pypi", "{}", "py" + "pi-" + NOISE),
    ("hugging face", "{}", "h" + "f_" + NOISE[:34]),
    ("sendgrid", "{}", "S" + f"G.{NOISE[:22]}.{NOISE[:43]}"),
    ("alibaba and tencent", "{}", "LT" + "AI" + NOISE[:20]),
    ("other providers", "{}", "gs" + "k_" + NOISE[:52]),
    ("prefix and hex", "{}", "da" + "pi" + "9fceb02d" * 4),
    ("atlassian", "{}", "ATA" + "TT3x" + NOISE + "=0A1B2C3D"),
    ("age", "{}", "AGE-SEC" + "RET-KEY-1" + NOISE[:58].upper()),
    ("azure", "{}", "abc8" + "Q~" + NOISE[:34]),
    ("password after a user", "sqlcmd -U sa -P {} -d shop", "hunter22"),
    ("piped password", "echo {} | docker login --password-stdin", "swordfish"),
    ("pin", "the PIN is {}", "4821"),
    ("sql password", "CREATE USER app PASSWORD '{}';", "swordfish"),
    ("oracle password", "ALTER USER ann IDENTIFIED BY {};", "swordfish"),
    ("cookie", "Cookie: theme=dark; visit={}", NOISE[:20]),
    ("telegram", "https://api.telegram.org/bot{}/getMe", "123456789:" + "AA" + NOISE[:33]),
    ("jwt", "{}", "ey" + f"J{NOISE[:20]}.eyJ{NOISE[:30]}.{NOISE[:43]}"),
    ("webhook", "https://hooks.slack.com/services/{}", "T01/B02/" + NOISE[:24]),
    ("authorization header", "Authorization: Basic {}", "dXNlcjpwdw=="),
    ("bearer token", "Bearer {}", NOISE[:32]),
    ("url password", "postgres://app:{}@db.example.com:5432/app", "p@ss:w0rd"),
    ("url password", "redis://:{}@localhost", "swordfish"),
    ("url password", "postgres://app:{}@db/app", "pa/ss1"),
    ("url password with a path in it", "postgres://app:{}@db.example.com/app", "p@ss/w0rd"),
    ("url password", "postgres://app:{}@db/app", "p@ss,w'0rd"),
    ("url password", "postgres://app:{}@db/app?owner=ann@corp.example", "swordfish"),
    ("url password", "redis://:${{PW}}@cache|amqp://bob:{}@mq", "swordfish"),
    ("url password", "https://me:{}@registry/pkg@1.2.3", "swordfish"),
    ("url password", "postgres://app:{}@db/app", "p/ss@w0rd"),
    ("url password with a path in it", "amqp://app:{}@localhost:5672/a@b", "a/b@c/d@1"),
    ("url password", "https://me:{}@registry/@scope/name", "swordfish"),
    ("url password", "https://me:{}@git.example.com/org/repo.git@v2", "swordfish"),
    ("url token", "https://{}@github.com/a/b", "9fceb02d" * 5),
    ("login password", "sshpass -p {} ssh -p 22 host", "hunter22"),
    ("login password", "docker login -u ann -p {} example.com", "hunter22"),
    ("login password", "redis-cli -h cache -a {} ping", "hunter22"),
    ("chinese value", "password={}", "芝麻开门123"),
    ("assignment", "AZURE_STORAGE_KEY={}", NOISE + "=="),
    ("assignment", "CACHEPASSWORD={}", "hunter22"),
    ("quoted value", "COOKIE_HASH_KEY='{}'", "9fceb02d0a" * 2),
    ("assignment", "DB_PASS={}", "mysecretpassword"),
    ("assignment", "JWT_SECRET={}", "my_own_secret_key"),
    ("assignment", "password={}", "MyPassword"),
    ("assignment", "password={}", "yourMom123!"),
    ("assignment", "PASSWORD={}", "(x9!kd02ls"),
    ("assignment", "AWS_SECRET_ACCESS_KEY={}", "/JalrXUtnFEMI" + "/K7MDENG/bPxRfiCY"),
    ("stated value", "api_key = {}", "qwhzkrpdlmvnbtsx"),
    ("curl password", "curl -s -u admin:{} example.com", "hunter2"),
    ("ldap password", "ldapsearch -x -D cn=admin -w {} -b dc=x", "swordfish"),
    ("zip password", "unzip -P {} dump.zip", "swordfish"),
    ("mongo password", "mongosh --host db -p {}", "swordfish"),
    ("openssl password", "openssl enc -d -aes-256-cbc -k {} -in a", "swordfish"),
    ("ssh-keygen password", "ssh-keygen -t ed25519 -N {}", "swordfish"),
    ("smbclient password", "smbclient //nas/share -U bob%{}", "swordfish"),
    ("sqlplus password", "sqlplus scott/{}", "swordfish@orcl"),
    ("htpasswd password", "htpasswd -b .htpasswd deploy {}", "swordfish"),
    ("rabbitmqctl password", "rabbitmqctl add_user worker {}", "swordfish"),
    ("chpasswd password", "echo 'deploy:{}' | sudo chpasswd", "swordfish"),
    ("vault password", "vault login {}", "s." + NOISE[:24]),
    ("auth password", "get(url, auth=('bob', '{}'))", "swordfish"),
    ("oracle user", "create user bob identified by {}", "Welcome_2031"),
    ("app password", "the gmail app password {}", "qwzx plmk rtyv bnhg"),
    ("mysql password", "mysql -u root -p{} shop", "hunter2"),
    ("quoted value", '{{"password": "{}", "user": "ann"}}', "correct horse battery"),
    ("quoted value", "apiKey = '{}'", "abcdef"),
    ("quoted value", "密码是“{}”", "芝麻开门"),
    ("assignment", "DB_PASSWORD={} make run", "swordfish"),
    ("assignment", "AWS_SECRET_ACCESS_KEY={}", NOISE[:20] + "/+" + NOISE[:18]),
    ("assignment", "https://example.com/?access_token={}&page=2", NOISE[:12]),
    ("assignment", "Server=db;Password={};Database=shop", "a&b;9!"),
    ("assignment", "--password={}", "hunter2"),
    ("quoted flag", "--password '{}'", "open sesame"),
    ("flag", "deploy --api-key {} --verbose", NOISE[:12]),
    ("stated value", "db_password: {}", "hunter2"),
    ("stated value", "the password is {}.", "swordfish"),
    ("stated value", "the password for the staging db is {}", "Tr0ub4dor&3"),
    ("stated value", "my API key is {}", NOISE[:16]),
    ("stated value", "数据库密码是{}，别写进日志", "Abc@12345"),
    ("stated value", "密码：{}", "123456"),
    ("stated value", "das Passwort ist {}.", "Sonnenblume"),
    ("stated value", "das Kennwort für die Testdatenbank lautet {}.", "grün4ever"),
    ("stated value", "la contraseña es {}.", "mariposa"),
    ("stated value", "la contraseña del servidor es {}.", "Otoño2024"),
    ("stated value", "le mot de passe de la base est {}.", "tournesol"),
    ("stated value", "a senha do banco é {}.", "abacaxi77"),
    ("stated value", "пароль от базы — {}.", "Ромашка42"),
    ("stated value", "パスワードは{}です", "sakura"),
    ("stated value", "password: {}.", "dragonfly"),
    ("stated value", "the password is {} but keep it out of logs", "marmalade"),
    ("changed value", "I changed the wifi password to {}.", "porcupine"),
    ("value beside a user", "user admin, password {}.", "porcupine"),
    (
        "exported cookie",
        '[{{"domain": ".a.example", "name": "ct0", "value": "{}"}}]',
        NOISE.encode().hex()[:40],
    ),
    ("exported cookie", '{{"name": "sid", "value": "{}", "httpOnly": true}}', NOISE.encode().hex()[:40]),
    ("cookie jar", ".a.example\tTRUE\t/\tTRUE\t1799999999\tct0\t{}", NOISE.encode().hex()[:40]),
    ("value of a name", '{{"key": "client_secret", "enabled": true, "value": "{}"}}', "porcupine"),
    ("marked-up value", "<password>{}</password>", "porcupine"),
    ("marked-up value", "define('DB_PASSWORD', '{}');", "porcupine"),
    ("user and password", "root:{}@tcp(db:3306)/shop", "p@ssword"),
    ("user and password", "jdbc:oracle:thin:scott/{}@db:1521", "tiger"),
    ("account and token", "acct_48213:{}", "0a1b2c3d" * 4),
    ("address and password", "use qa@example.com / {}", "Maple&Lane12"),
    ("typed password", "when sudo asks, type {}", "Maplelane12"),
    ("app password", "pass: {}", "qwzx plmk rtyv bnhg"),
    ("login pair", "log in with admin / {}", "porcupine"),
    ("webhook", "https://hooks.zapier.com/hooks/catch/{}", "12345678/b3x9kq2/"),
    ("webhook", "https://chat.example.com/hooks/{}", "9fceb02d" * 3),
    ("webhook", "https://hc-ping.com/{}", "9fceb02d-0ae5-48e9-8dc9-70b74767f193"),
    ("wallet key", "deploy with {}", "0x" + "9fceb02d" * 8),
    (
        "seed phrase",
        "my seed phrase is {}.",
        "ripple lunar canyon oyster " * 3 + "zebra",
    ),
    ("card number", "pay with {}", "4539 1488 " + "0343 6467"),
    ("card number", "pay with {}", "37828224" + "6310005"),
    ("one-time codes", "my recovery codes are {}", "4f7a-91bc, 77d2-0e1f"),
    ("pin", "die PIN lautet {}", "4821"),
    ("kinit password", "echo {} | sudo -S apt update", "swordfish"),
    ("sudo password", "sudo -S apt update <<< {}", "swordfish"),
    ("lftp password", "lftp -u ann,{} example.com", "swordfish"),
    ("ipmitool password", "ipmitool -H bmc -P {} power on", "swordfish"),
    ("snmp password", "snmpwalk -v2c -c {} router", "swordfish"),
    ("xfreerdp password", "xfreerdp /u:ann /p:{} /v:box", "swordfish"),
    ("/user: password", "net use Z: nas /user:ann {}", "swordfish"),
    ("securestring password", "ConvertTo-SecureString '{}' -AsPlainText", "swordfish"),
    ("wpa_passphrase password", "wpa_passphrase office {}", "swordfish"),
    ("requirepass password", "requirepass {}", "swordfish"),
    ("nmcli password", "nmcli dev wifi connect office password {}", "swordfish"),
    (":543 password", " db.example.com:5432:shop:app:{}", "swordfish"),
]

HARMLESS = [
    '{"name": "commit", "value": "9f2c41d7be0a53c68e14f7a90b3d25c6e81f4a07"}',
    '[{"name": "token"}, {"name": "size", "value": "large12"}]',
    '{"name": "API_KEY", "value": "${API_KEY}"}',
    '{"domain": ".a.example", "name": "theme", "value": "dark"}',
    "never log the password",
    "password: required",
    "the tests pass when they read from disk",
    "write GITHUB_TOKEN=" + "ghp_" + "x" * 36,
    f"pin node@sha256:{'9fceb02d' * 8}",
    f"add my public key ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{NOISE[:43]} ann@laptop",
    "the password is generated randomly",
    "set the password to required",
    "the user types a password first",
    "das Passwort ist erforderlich",
    "das Passwort ist im Tresor",
    "la contraseña es obligatoria",
    "le mot de passe est chiffré",
    "a senha é criptografada",
    "пароль — обязательный",
    "パスワードは必須です",
    "キーは user_id を使う",
    f"send it to 0x{'9fceb02d' * 5}",
    f"the transaction 0x{'9fceb02d' * 8} failed",
    "order 4539148803436468 is the example",
    "https://api.example.com/v1/webhooks/subscriptions/settings",
    "https://react.dev/reference/react/hooks/useLayoutEffect",
    f"use registry2.example.com/app@sha256:{'9fceb02d' * 8}",
    "the login page is pages/login2.tsx",
    "never put the seed phrase in the logs, and ask before you change how the wallet stores any of its words",
    "always pass credentials: 'same-origin' to fetch",
    "The CSRF token is X-CSRFToken in headers",
    f"for auth use {'9fceb02d' * 5} as the base commit",
    "vault login -method=oidc, then zip -r out.zip . and ssh-keygen -N '' -f key",
    "token: use the env var",
    "API_KEY=$API_KEY",
    'export GITHUB_TOKEN="${GH_TOKEN}"',
    "TOKEN=$(gh auth token)",
    "password: ${{ secrets.DB_PASSWORD }}",
    "API_KEY=<your key>",
    "max_tokens=4096",
    "SORT_KEY=created_at",
    "docker login first && docker run -p 8080:80 nginx",
    "sshpass -e ssh -p 2222 deploy@host",
    "use redis-cli to check, then ls -a src",
    "oci://registry:v2/app@sha256:abc",
    'CACHE_KEY="users"',
    "API_KEY=your_key_2",
    "PASSWORD_FILE=/run/secrets/db1 PASSWORD=/run/secrets/db1",
    "login(password=userPassword, token=access_token)",
    "docker login -u ann --password-stdin",
    "https://registry.example.com:443/@scope/name",
    "task-management-service-for-the-whole-team",
    "sk-learn-compatible-estimator-wrapper",
    "revert 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "PWD=/home/ann/src/project",
    "the password is stored in the vault",
    "the password is wrong, ask again",
    "the password is hashed.",
    "the token is short-lived",
    "the token is base64-encoded",
    "password: str",
    "token = get_token()",
    "connect(password=password, token=args.token)",
    "api_key = os.environ['API_KEY']",
    "if token == expected2:",
    "use Bearer authentication, not Basic authentication",
    "pass the --token flag",
    "docker login --password-stdin",
    "http://localhost:3000/@vite/client",
    "postgres://app:${DB_PASSWORD}@db/app",
    "git@github.com:org/repo.git",
    "mysql -u root -p shop",
    "密码是必填的，不要把密码写进日志",
]


@pytest.mark.parametrize(("name", "template", "secret"), SAMPLES, ids=[sample[0] for sample in SAMPLES])
class TestEachPattern:
    def test_matches_alone(self, name, template, secret):
        (pattern,) = (pattern for pattern in PATTERNS if pattern.name == name)
        assert pattern.apply(template.format(secret)) == template.format(REDACTED)

    @pytest.mark.parametrize(
        "around", ["{}", "no, use {} from now on", "不对，用{}就行", "first\n{}\nand so on"]
    )
    def test_only_the_secret_goes(self, name, template, secret, around):
        expected = around.format(template.format(REDACTED))
        assert redact(around.format(template.format(secret))) == expected
        assert redact(expected) == expected


def test_every_pattern_has_a_sample():
    assert {pattern.name for pattern in PATTERNS} == {name for name, _, _ in SAMPLES}


@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_text_is_unchanged(text):
    assert redact(text) == text


@pytest.mark.parametrize(("text", "secret"), list(cases("tuning")), ids=lambda value: str(value)[:20])
def test_a_cue_tells_a_secret_from_an_id(text, secret):
    assert redact(text) == (text.replace(secret, REDACTED) if secret else text)


def test_no_secret_reaches_a_file(cli, project, tmp_path):
    known = [(text, secret) for text, secret in cases("tuning") if secret]
    cli("apply", *dict.fromkeys(cli.log(text) for text, _ in known), "--target", "memory")
    written = everything_under(tmp_path).decode(errors="replace")
    assert "use the API key [REDACTED] for" in (project / "CLAUDE.md").read_text()
    assert [text for text, secret in known if secret in written] == []


PIECES = [template.format(secret) for _, template, secret in SAMPLES] + HARMLESS + list(" \n\"'=:是")


@settings(max_examples=max(400, settings().max_examples))
@given(st.lists(st.sampled_from(PIECES), max_size=5).map("".join))
def test_redacting_again_changes_nothing(text):
    assert redact(redact(text)) == redact(text)
