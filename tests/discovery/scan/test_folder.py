import os
import re

import pytest

from support.platforms import skip_on_windows, windows_lacks
from support.projects import markdown, module, write


def found(project):
    """The names of the skills, the other files, and each problem's code and place."""
    report = project.report()
    contents = report.bundles[0].contents
    return (
        sorted(skill.name for skill in [*contents.skills, *contents.modules]),
        sorted(path for path, _ in contents.extras),
        [(each.code, each.path.removeprefix("src/demo/skills/")) for each in report.problems],
    )


def test_every_format_and_category(project):
    project.create(
        {
            "flat.MD": markdown(),
            "packaged/Skill.md": markdown(),
            "packaged/assets/SKILL.md": "An ordinary file.",
            "mail/deep/sort/SKILL.md": markdown(),
            "code.py": module("from-code"),
            "claude.md": markdown(),
        }
    )
    assert found(project) == (["claude", "flat", "from-code", "packaged", "sort"], [], [])


def test_what_is_not_a_skill_ships_beside_them(project):
    others = [".hidden.md", "LICENSE-MIT.md", "README.md", "_draft.md", "_shared/x.py", "a_test.py"]
    others += ["conftest.py", "data.csv", "mail/README.md", "readme.zh-CN.md", "test_a.py"]
    others = sorted([*others, "SECURITY.md", "CODE_OF_CONDUCT.md"])
    project.create(dict.fromkeys(others, b"caf\xe9") | {"mail/sort/SKILL.md": markdown()})
    assert found(project) == (["sort"], others, [])


def test_junk_goes_without_a_word(project):
    junk = ["__pycache__/x.pyc", "x.pyc", ".DS_Store", "Thumbs.db", ".git/config", "a.md~"]
    junk += ["node_modules/x/SKILL.md", "env/pyvenv.cfg", "env/bin/x", ".env/pyvenv.cfg"]
    junk += [".a.md.swp", "#a.md#", "._a.md"]
    project.create({f"{at}{name}": "" for name in junk for at in ("", "a/")})
    project.create({"a/SKILL.md": markdown()})
    assert found(project) == (["a"], [], [])
    assert project.report().bundles[0].contents.skills[0].resources == {}


@pytest.mark.parametrize(
    ("files", "code", "place"),
    [
        (["SKILL.md"], "misplaced-skill-file", "SKILL.md"),
        (["draft/deep/draft.md"], "empty-folder", "draft"),
        (["mail/b/SKILL.md", "mail/c/c.md"], "empty-folder", "mail/c"),
        (["mail/b/SKILL.md", "mail/c.md", "mail/DESCRIPTION.md"], "misplaced-skill", "mail/c.md"),
        (["_old/b/SKILL.md", "_old/b/x.md"], "hidden-skill", "_old/b"),
        (["mail/.b/SKILL.md"], "hidden-skill", "mail/.b"),
        (["a/SKILL.md"], "duplicate-name", "a/SKILL.md"),
        (["a/notes.md"], "path-clash", "a/notes.md"),
        (["a"], "path-clash", "a"),
        (["A.md"], "case-clash", "a.md"),
        (["b/SKILL.md", "b/skill.md"], "case-clash", "b/skill.md"),
        (["b/SKILL.md", "b/e\u0301", "b/\xe9"], "case-clash", "b/\xe9"),
        (["b/SKILL.md", "b/what?.md"], "windows-name", "b/what?.md"),
        (["aux.md"], "windows-name", "aux.md"),
        (["b/SKILL.md", "b/\udce9.md"], "file-name", "b/\udce9.md"),
        (["b/SKILL.md", "b/.env.local", "b/.env.local.example"], "secret-file", "b/.env.local"),
    ],
    ids=ascii,
)
def test_one_fault_gets_one_message(project, files, code, place):
    if code in ("case-clash", "windows-name", "file-name"):
        skip_on_windows("files of such names")
    project.create(dict.fromkeys(["a.md", *files], markdown()))
    problems = [each for each in found(project)[2] if each != ("name-mismatch", "A.md")]
    assert problems == [(code, place)]


def test_a_skill_is_never_taken_for_an_environment(project):
    project.create({"pyvenv.cfg": "", "a/SKILL.md": markdown(), "a/pyvenv.cfg": ""})
    assert found(project) == (["a"], ["pyvenv.cfg"], [])


@windows_lacks("named pipes among its files")
def test_links_and_pipes_are_never_opened(project):
    project.create({"a/SKILL.md": markdown(), "b/notes.md": ""})
    os.mkfifo(project.folder / "pipe.md")
    project.link("src/demo/skills/a/loop", ".")
    project.link("src/demo/skills/b/SKILL.md", "../pipe.md")
    problems = [("symlink", "a/loop"), ("symlink", "b/SKILL.md"), ("special-file", "pipe.md")]
    assert found(project) == (["a"], ["b/notes.md"], problems)


def test_hatch_s_selection_is_obeyed_and_reported(project):
    files = dict.fromkeys(["a/SKILL.md", "a/lib/x.py", "a/lib/deep/y.py", "a/run.log"], markdown())
    project.create(files, files={".gitignore": "lib/\n*.log\n"})
    assert found(project)[2] == [("not-selected", "a/lib"), ("not-selected", "a/run.log")]
    fixes = [problem.fix.split('"')[1] for problem in project.problems()]
    project.create(options=f"[tool.hatch.build]\nartifacts = {fixes}")
    assert project.problems() == []


def test_a_skills_folder_that_is_ignored_whole_is_named_itself(project):
    files = {"guides/a.md": markdown(), ".gitignore": "/src/demo/skills"}
    project.create({"b.md": "", "c/SKILL.md": ""}, "paths = ['guides', 'src/demo/skills']", files)
    assert found(project) == (["a"], [], [("not-selected", "src/demo/skills")])


def test_what_the_author_excludes_goes_without_a_word(project):
    files = {
        "a.md": markdown(),
        "b.md": "Broken",
        "drafts/c/SKILL.md": "",
        ".env": "",
        "x/b.md": "",
    }
    project.create(files, "exclude = ['drafts/', '*.md', '!a.md', '.env']")
    assert found(project) == (["a"], [], [])


@pytest.mark.parametrize(
    ("table", "before"),
    [("[tool.hatch.build]", ""), ("[tool.hatch.build.targets.wheel]", "artifacts = ['*.so']")],
)
def test_following_the_advice_on_artifacts_works(project, table, before):
    files = {"a/SKILL.md": markdown(), "a/[id].log": "", "a/i.log": ""}
    project.create(files, f"{table}\n{before}", {".gitignore": "*.log"})
    pattern, advised = re.search(
        r'add (".*") to `artifacts` in (\S+);', project.problems()[0].fix
    ).groups()
    project.create(options=f"{advised}\nartifacts = [{pattern}]")
    assert advised == table
    assert found(project)[2] == [("not-selected", "a/i.log")]


def test_a_file_is_named_and_a_folder_is_summed_up(project):
    files = {"a/SKILL.md": markdown(), "a/one/x": ""} | {f"a/many/{n}": "" for n in range(6)}
    many, one = project.create(files, files={".gitignore": "one/\nmany/"}).problems()
    assert one.path == "src/demo/skills/a/one/x"
    assert one.cause[-9:] == "this file"
    assert many.cause.endswith("many/4, ...)")


@pytest.mark.parametrize(
    ("options", "ships"),
    [("", False), ("ignore-vcs = true", True), ("exclude = ['!token.json']", True)],
)
def test_a_nested_gitignore_counts_unless_hatch_overrules_it(project, options, ships):
    files = {"a/SKILL.md": markdown(), "a/.gitignore": "token.json", "a/token.json": ""}
    project.create(files, f"[tool.hatch.build]\n{options}")
    assert project.codes() == ["not-selected"] * (not ships)


@pytest.mark.parametrize(
    ("outer", "problems"),
    [
        ({".gitignore": "/project/**/x"}, ["not-selected"]),
        ({".git/info/exclude": "x"}, ["not-selected"]),
        ({".gitignore": "/src/demo/skills"}, []),
        ({".gitignore": "*"}, []),
        ({"project/.gitignore": "project/\nx"}, ["not-selected"]),
    ],
)
def test_the_repository_around_the_project(project, outer, problems):
    write(project.root.parent, {".git/HEAD": ""} | outer)
    assert project.create({"a/SKILL.md": markdown(), "a/x": ""}).codes() == problems


def test_a_folder_pattern_excludes_no_file_of_that_name(project):
    files = {"a/SKILL.md": markdown(), "a/tmp": "", "a/deep/tmp/x": ""}
    [skill] = project.create(files, "exclude = ['tmp/']").report().bundles[0].contents.skills
    assert list(skill.resources) == ["tmp"]


def test_a_link_that_was_checked_out_as_text(project):
    files = {
        "a/SKILL.md": markdown(),
        "a/AGENTS.md": "SKILL.md",
        "b": "./a",
        "c/SKILL.md": "../a/SKILL.md",
    }
    project.create(files | {"a/default.txt": "SKILL.md", "a/path.txt": "../gone"})
    assert found(project) == (
        ["a"],
        [],
        [("symlink", "a/AGENTS.md"), ("symlink", "b"), ("no-header", "c/SKILL.md")],
    )
    assert all("checked out as text" in problem.cause for problem in project.problems())


def test_a_category_with_an_environment_in_it(project):
    files = {"sea/pyvenv.cfg": "", "sea/lib/x/SKILL.md": "", "sea/deep/tides/SKILL.md": markdown()}
    assert found(project.create(files)) == (["tides"], [], [])


def test_a_submodule_that_was_never_fetched(project):
    modules = "[submodule 'a']\n\tpath = src/demo/skills/theirs\n[submodule 'b']\n\tpath = vendor\n"
    project.create({"a.md": markdown()}, files={".gitmodules": modules})
    for name in ("theirs", "just-empty"):
        (project.folder / name).mkdir()
    assert found(project)[2] == [("unfetched-submodule", "theirs")]
    assert (
        "git submodule update"
        in project.create(options="paths = ['vendor/skills']").problems()[0].fix
    )
