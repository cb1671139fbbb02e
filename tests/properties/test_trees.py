from hypothesis import given, settings
from hypothesis import strategies as st

from hatch_skills import SkillSet, load_skills
from support.importing import importable
from support.platforms import WINDOWS
from support.projects import Project, markdown, module, snapshot, write

PATHS = ["x.md", "references/a b.md", "references/é/深.txt", "s/run.py", ".env", "x/SKILL.md", "x~"]

skills = st.dictionaries(
    st.sampled_from(["a", "B_b", "天气", "2048", "no"]),
    st.tuples(
        st.sampled_from(["{}.md", "{}.py", "{}/SKILL.md", "group/{}/skill.md"]),
        st.sampled_from(["Plain.", "Use when: x", ">\n  Folded\n", "To #ops", "A.\nv: [1.10]"]),
        st.sampled_from([("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")]),
        st.dictionaries(st.sampled_from(PATHS), st.binary(max_size=8), max_size=4),
    ),
    min_size=1,
)
layouts = st.sampled_from(["src/demo/skills", "skills", "src/demo/.agents/skills"])


@settings(max_examples=12)
@given(skills, layouts)
def test_any_tree_reads_the_same_in_every_form(tmp_path_factory, skills, folder):
    project, files = Project(tmp_path_factory.mktemp("tree") / "project").create(), {}
    for name, (shape, description, (encoding, newline), resources) in skills.items():
        path, text = shape.format(name), markdown(description).replace("\n", newline)
        files[path] = module(f"m{len(files)}") if path.endswith(".py") else text.encode(encoding)
        if "/" in path:
            files |= {f"{path.rpartition('/')[0]}/{k}": v for k, v in resources.items()}
    write(project.root / folder, files)

    wheel = project.wheel()
    assert project.from_sdist().wheel().read_bytes() == wheel.read_bytes()
    seen = []
    for location in (project.install(), wheel, project.root / "src"):
        with importable(location):
            seen.append(snapshot(load_skills("demo")))
    assert len(seen[0]) == len(skills)
    assert seen[0] == seen[1] == seen[2]


def test_no_name_or_path_from_a_model_reads_outside_its_skill(tmp_path):
    files = {"skills/a/SKILL.md": markdown(), "skills/a/references/x.md": "X"}
    private = ["secret", "skills/secret", "skills/a/.env", "skills/_b/.secret"]
    write(tmp_path, files | dict.fromkeys(private, "PRIVATE"))
    if not WINDOWS:
        (tmp_path / "skills/a/link").symlink_to(tmp_path / "secret")
    load_skill, read_skill_file, search_skills = SkillSet.from_path(tmp_path / "skills").tools()
    pieces = ["..", ".", "/", "\\", "../", "a", "_b", "references", "secret", ".env", "link", "\0"]
    paths = st.lists(st.sampled_from([*pieces, str(tmp_path), "%2e%2e%2f"]), max_size=6).map(
        "".join
    )

    @settings(max_examples=500)
    @given(
        st.just("a") | paths | st.text(),
        paths | st.text(),
        st.integers(),
        st.none() | st.integers(),
    )
    def holds(name, path, start, end):
        answers = load_skill(name), read_skill_file(name, path), search_skills(path)
        assert "PRIVATE" not in "".join([*answers, read_skill_file(name, path, start, end)])

    holds()
