import pytest

from support.projects import markdown

CONFLICT = "<<<<<<< HEAD\nOne\n=======\nTwo\n>>>>>>> topic\n"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'ab' * 32}\nsize 3\n"
HIDDEN = "\U000e0068\U000e0069"
SCOTLAND = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"


@pytest.mark.parametrize(
    ("path", "content", "code", "line", "says"),
    [
        ("map.png", POINTER, "lfs-pointer", None, "git lfs pull"),
        ("SKILL.md", POINTER, "no-header", 1, "git lfs pull"),
        ("SKILL.md", markdown(body=f"Text\n{CONFLICT}"), "conflict-markers", 5, "resolve"),
        ("SKILL.md", f"---\n{CONFLICT}---\n", "header-syntax", 2, "resolve"),
        ("go.py", f"\n{CONFLICT}".replace("\n", "\r\n"), "conflict-markers", 2, "resolve"),
        ("../_shared/a.json", CONFLICT, "conflict-markers", 1, "resolve"),
        ("SKILL.md", markdown(f"Use it.{HIDDEN}"), "hidden-text", 2, "'hi'"),
        ("SKILL.md", markdown('"Use it.\\U000E0068"'), "hidden-text", 1, "U+E0068"),
        ("notes.md", f"\n{SCOTLAND}{HIDDEN}".encode("utf-16"), "hidden-text", 2, "'hi'"),
        ("go.sh", "echo hi\r\n", "crlf-script", None, "eol=lf"),
        ("go", "#!/usr/bin/env bash\r\n", "crlf-script", None, "eol=lf"),
        ("notes.md", b"caf\xe9", "binary-reference", None, "UTF-8"),
    ],
    ids=lambda value: ascii(value)[:16],
)
def test_damage(project, path, content, code, line, says):
    [problem] = project.create({"a/SKILL.md": markdown(), f"a/{path}": content}).problems()
    assert problem.code == code
    assert problem.line == line
    assert says in str(problem)


def test_look_alikes_stay_quiet(project):
    files = {
        "SKILL.md": markdown(body=f"{SCOTLAND}\n```\n{CONFLICT}```\n{POINTER}\nTitle\n=======\n"),
        "merge.py": f'SAMPLE = """\n{CONFLICT}"""\r\n',
        "examples/conflict.txt": CONFLICT,
        "edit.md": "<<<<<<< SEARCH\nalone",
        "map.png": b"\xff" + HIDDEN.encode(),
        "go.ps1": "#!/usr/bin/env pwsh\r\n",
        "data.txt": b"caf\xe9",
    }
    assert project.create({f"a/{path}": text for path, text in files.items()}).problems() == []
