import json

import pytest

from support.projects import markdown, members

BODY = "\n" + "A" * 64 + "\n"
KEY = f"-----BEGIN OPENSSH PRIVATE KEY-----{BODY}"


def shipped(project):
    return sorted(project.report().bundles[0].contents.skills[0].resources)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((name, "") for name in ("prod.env", ".envrc", ".netrc", ".pypirc", "id_rsa", "me.p12")),
        ("deploy", KEY),
        ("server.pem", f"-----BEGIN CERTIFICATE-----{BODY}-----BEGIN PRIVATE KEY-----{BODY}"),
        ("old.key", f"-----BEGIN RSA PRIVATE KEY-----\r\nProc-Type: 4,ENCRYPTED\r\n{BODY}"),
    ],
    ids=lambda value: value[:10],
)
def test_a_secret_stays_out_unless_it_is_an_artifact(project, name, content):
    [problem] = project.create({"a/SKILL.md": markdown(), f"a/{name}": content}).problems()
    assert problem.code == "secret-file"
    assert shipped(project) == []
    project.create(options=f"[tool.hatch.build]\nartifacts = [{problem.fix.split()[-5]}]")
    assert project.problems() == []
    assert shipped(project) == [name]


def test_look_alikes_ship(project):
    files = {
        **dict.fromkeys(["example.env", "db.sample.env", ".envrc.example", "id_rsa.pub"], ""),
        **dict.fromkeys(["linked.env", "prod.env/x", "talk.key"], ""),
        "ca.pem": f"-----BEGIN CERTIFICATE-----{BODY}",
        "stub.pem": "-----BEGIN PRIVATE KEY-----\n...\n",
        "guide.md": KEY,
    }
    skill = {"SKILL.md": markdown(body="Copy [this](./linked.env).")}
    project.create({f"a/{path}": text for path, text in (skill | files).items()})
    assert project.problems() == []
    assert shipped(project) == sorted(files)


def test_a_link_overrules_neither_git_nor_the_rule_for_dotenv(project):
    body = "[a](.env) [b](prod.env) `[c](code.env)`"
    files = {f"a/{name}": "" for name in (".env", "prod.env", "code.env")}
    project.create(files | {"a/SKILL.md": markdown(body=body)}, files={".gitignore": "prod.env"})
    assert shipped(project) == []


LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
WHOLE = f"-----BEGIN PRIVATE KEY-----\n{LINE}\n-----END PRIVATE KEY-----\n"


@pytest.mark.parametrize(
    ("name", "content", "ships"),
    [
        ("key.txt", WHOLE, False),
        ("key.txt", WHOLE.replace("\n", "\r\n").encode("utf-16"), False),
        ("key.pem", KEY.encode("utf-8-sig"), False),
        ("account.json", json.dumps({"private_key": WHOLE}), False),
        (
            "key.py",
            "KEY = (\n" + "".join(f"    '{line}\\n'\n" for line in WHOLE.splitlines()) + ")",
            False,
        ),
        (".env-prod", "", False),
        (".env_local", "", False),
        (".npmrc", "//registry.example/:_authToken=npm_abc", False),
        (".npmrc", "//registry.example/:_authToken=${NPM_TOKEN}\n; _auth=old", True),
        (".env-example", "", True),
        (".environment", "", True),
        ("guide.md", WHOLE.replace(LINE, f"{LINE}..."), True),
        ("guide.md", WHOLE.replace(LINE, "X" * 64), True),
        (
            "guide.md",
            WHOLE.replace(LINE, "is how a key starts, and each of its lines is long, up to"),
            True,
        ),
        ("check.py", "is_key = text.startswith('-----BEGIN PRIVATE KEY-----')", True),
    ],
    ids=range(15),
)
def test_a_key_is_known_by_its_content_and_a_mention_is_none(project, name, content, ships):
    project.create({"a/SKILL.md": markdown(), f"a/{name}": content})
    assert (shipped(project), project.codes()) == (([name], []) if ships else ([], ["secret-file"]))


@pytest.mark.parametrize(
    ("pattern", "ships"),
    [
        *(
            (each, False)
            for each in ("*", "src/**", "src/demo/skills/a/*", "demo/", "skills", "/src")
        ),
        *((each, True) for each in ("*.pem", "src/**/k.pem", "/src/demo/skills/a/k.*")),
    ],
)
def test_a_broad_artifact_brings_back_no_key(project, pattern, ships):
    project.create(
        {"a/SKILL.md": markdown(), "a/k.pem": WHOLE},
        f"[tool.hatch.build]\nartifacts = ['{pattern}']",
    )
    assert (shipped(project), project.codes()) == (
        (["k.pem"], []) if ships else ([], ["secret-file"])
    )


@pytest.mark.parametrize("folder", ["src/demo/.agents/skills", "skills"])
def test_a_default_folder_that_is_passed_over_keeps_its_secrets(project, folder):
    files = {
        "b/SKILL.md": markdown(),
        "b/.env": "PRIVATE",
        "b/key.txt": WHOLE,
        "b/local.env": "PRIVATE",
    }
    project.create(
        {"a.md": markdown()},
        files={f"{folder}/{k}": v for k, v in files.items()} | {".gitignore": "local.env"},
    )
    assert [problem.path.rpartition("/")[2] for problem in project.problems()] == [
        ".env",
        "key.txt",
    ]
    for target in ("wheel", "sdist"):
        assert not any(b"PRIVATE" in data for data in members(project.wheel(target)).values())
    assert f"{folder}/b/SKILL.md" in members(project.wheel("sdist"))
