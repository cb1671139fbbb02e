"""What a load says where the model has a shell: paths, modules and the list of files."""

import pytest

from support.sandbox import one_skill, relative_folder
from support.tools import by_name

FILES = {"scripts/x.py": "", "pdf/x.py": "", "x.py": "", "资料/表.csv": ""}


def loaded(body="Go.", files=FILES):
    """Return a load's text, with HERE for the skill's folder."""
    skills = one_skill("pdf", body, **files)
    text = skills.conversation(workspace=True).load("pdf")
    return text.replace(relative_folder(skills, "pdf"), "HERE")


SPELLINGS = """
$SKILL_DIR | ${skill_root} | SKILL_ROOT | $CLAUDE_SKILL_DIR | "$SKILL_DIR" | %SKILL_DIR%
<skill-dir> | <pdf-path> | <path/to/this skill> | {{skillDir}} | [skill-folder] | $env:SKILL_DIR
{baseDir} | ${CLAUDE_PLUGIN_ROOT}/skills/pdf | ~/.claude/skills/pdf | ./skills/pdf | pdf
/home/我/kit/pdf | C:/Users/me/pdf | "$HOME"/.codex/skills/pdf | ${HOME:-/root}/skills/pdf
$(git rev-parse --show-toplevel)/skills/pdf | <repo root>/skills/pdf | /Users/<you>/skills/pdf
~/Library/Application Support/pdf | ~/my\\ kit/pdf
"""
SURROUNDINGS = """
See @/scripts/x.py. | `@/scripts/` | PYTHONPATH=@/scripts:. | "@/x.py" | **@/x.py** | cd @ && ls
[it](@/x.py#top) | <code>@/x.py</code> | 运行@/scripts/x.py脚本 | @/资料/表.csv
"""
OTHER_PATHS = """
https://example.com:8080/skills/pdf/x.py | github.com/me/pdf/x.py | @me/pdf/x.py | pdf/x.py
*/pdf/scripts/x.py | skills/pdf/scripts/*.py | ../pdf/scripts/x.py | skills/pdf/SKILL.md
out/pdf/result.csv | skills/pdf/scripts/x.pyc | cd work/pdf | rm -r ~/.claude/skills/pdf
$PROJECT_DIR/x.py | <other-skill-dir>/x.py | skill/x.py | $SKILLS_DIR/x.py | cd <skill>-output
skills/my-pdf/x.py | 目录/skills/pdf/x.py
"""


def cells(table):
    return table.strip().replace("\n", " | ").split(" | ")


@pytest.mark.parametrize("start", cells(SPELLINGS))
def test_each_spelling_of_the_folder_is_replaced(start):
    folder = '"HERE"' if start.startswith('"') else "HERE"
    assert loaded(f"Run {start}/scripts/x.py now").startswith(f"Run {folder}/scripts/x.py now")


@pytest.mark.parametrize("text", cells(SURROUNDINGS))
@pytest.mark.parametrize("start", ["$SKILL_DIR", "~/.claude/skills/pdf"])
def test_the_text_around_a_path_stays(text, start):
    assert loaded(text.replace("@", start)).startswith(f"{text.replace('@', 'HERE')}\n")


@pytest.mark.parametrize("text", cells(OTHER_PATHS))
def test_any_other_path_stays(text):
    assert loaded(text).startswith(f"{text}\n")


NAMESAKES = """
cp pdf.conf /etc/pdf/pdf.conf | Keep notes in ~/pdf/pdf.conf | GET /api/pdf/assets | cd $PDF_DIR
mkdir out/pdf/assets/ | PATH=$PDF_HOME/scripts | <pdf-root>/pdf.conf | node_modules/pdf/pdf.conf
"""
WITH_DATA = FILES | {"pdf.conf": "", "assets/a.csv": ""}


@pytest.mark.parametrize("text", cells(NAMESAKES))
def test_a_folder_that_only_bears_the_skills_name_stays(text):
    answer = loaded(f"{text}\nRun ~/kit/pdf/x.py", WITH_DATA)
    assert answer.startswith(f"{text}\nRun HERE/x.py\n")


@pytest.mark.parametrize("start", ["~/kit/pdf", "<pdf-path>"])
def test_a_spelling_that_leads_to_a_script_is_replaced_throughout(start):
    text = "cd @; cat @/assets/a.csv | @/scripts/x.py"
    assert loaded(text.replace("@", start), WITH_DATA).startswith(text.replace("@", "HERE"))


def test_locations_rewrites_the_same_paths():
    skills = one_skill("pdf", "Run $SKILL_DIR/x.py", **FILES)
    text = by_name(skills.tools(locations=True)).load_skill("pdf")
    assert text.startswith(f"Run {skills['pdf'].directory()}/x.py\n")


@pytest.mark.parametrize(
    ("paths", "advice"),
    [
        (["setup.py", "scripts/a.py"], "modules are in scripts/"),
        (["core/a.py", "core/b.py", "core/deep/c.py", "bin/d.py"], "modules are in core/"),
        (["a.py"], "put the folder in PYTHONPATH"),
    ],
    ids=["scripts", "another subfolder", "the top"],
)
def test_a_load_names_the_folder_of_the_python_modules(paths, advice):
    assert advice in loaded(files=dict.fromkeys(paths, ""))


def test_a_skill_without_python_gets_no_advice_on_it():
    assert "PYTHONPATH" not in loaded(files={"a.sh": ""})


@pytest.mark.parametrize(("suffix", "lines"), [("xsd", 2), ("md", 12), ("py", 12)])
def test_many_like_files_are_a_count_unless_their_names_matter(suffix, lines):
    text = loaded(files={f"more/{n}.{suffix}": "" for n in range(11)} | {"more/odd.txt": ""})
    assert text.count("\n- ") == lines
    assert ("- more/*.xsd (11 files)" in text) == (suffix == "xsd")
