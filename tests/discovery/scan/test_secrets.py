import pytest

from support.projects import markdown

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
    assert (problem.code, shipped(project)) == ("secret-file", [])
    project.create(options=f"[tool.hatch.build]\nartifacts = [{problem.fix.split()[-5]}]")
    assert (project.problems(), shipped(project)) == ([], [name])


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
    assert (project.problems(), shipped(project)) == ([], sorted(files))


def test_a_link_overrules_neither_git_nor_the_rule_for_dotenv(project):
    body = "[a](.env) [b](prod.env) `[c](code.env)`"
    files = {f"a/{name}": "" for name in (".env", "prod.env", "code.env")}
    project.create(files | {"a/SKILL.md": markdown(body=body)}, files={".gitignore": "prod.env"})
    assert shipped(project) == []
