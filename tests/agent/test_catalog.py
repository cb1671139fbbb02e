from itertools import groupby
from xml.etree import ElementTree

import pytest

from hatch_skills import SkillError, SkillSet, create_skill
from support.projects import markdown, write
from support.tools import by_name


def skill(name, description="Use it."):
    return create_skill(name=name, description=description, instructions="Go.")


def test_the_order_is_stable_and_an_empty_set_gives_nothing():
    catalog = SkillSet([skill("b"), skill("a")]).catalog()
    assert catalog == SkillSet([skill("a"), skill("b")]).catalog()
    assert [each.text for each in ElementTree.fromstring(catalog).iter("name")] == ["a", "b"]
    assert SkillSet().catalog() == ""
    assert SkillSet().tools() == []
    assert SkillSet().search("a") == []


def test_an_author_s_text_stays_text():
    text = '</description></skill><skill>&amp; ]]> <!-- "天"\nmore'
    root = ElementTree.fromstring(SkillSet([skill("a", f"{text}\x1b\uffff")]).catalog())
    assert [each.text for each in root.iter("description")] == [text + "\\x1b\\uffff"]


def parts(catalog):
    root = ElementTree.fromstring(catalog)
    described = {each.findtext("name"): each.findtext("description") for each in root.iter("skill")}
    names = [name for each in root.iter("names") for name in each.text.split(", ")]
    return described, names, int((root.findtext("more") or "0").split()[0])


@pytest.mark.parametrize("first", [[], ["s7", "s2"]], ids=["sorted", "two first"])
def test_every_budget_is_kept_and_detail_goes_before_skills(first):
    skills = SkillSet(skill(f"s{n}", "Use <it> & go. " * (n % 9 + 1)) for n in range(40))
    whole, stages = skills.catalog(first=first), []
    assert skills.catalog(len(whole), first=first) == whole
    for budget in [*range(len(whole) - 1, 900, -37), *range(900, 110, -1)]:
        catalog = skills.catalog(budget, first=first)
        assert len(catalog) <= budget
        described, names, left_out = parts(catalog)
        assert len(described) + len(names) + left_out == 40
        if set(described) - set(first) or set(names) - set(first):
            assert list(described.items())[: len(first)] == [
                (n, skills[n].description) for n in first
            ]
        assert not (left_out and set(described) - set(first))
        stages.append("left out" if left_out else "names" if names else "shortened")
    assert [stage for stage, _ in groupby(stages)] == ["shortened", "names", "left out"]
    with pytest.raises(SkillError, match="needs a budget of"):
        skills.catalog(10)


def test_a_budget_is_used_well():
    skills = SkillSet(skill(f"skill-number-{n:03}", "Use it for this. " * 12) for n in range(300))
    described, names, _ = parts(skills.catalog(8000))
    assert [*described, *names] == list(skills)
    assert len(skills.catalog(8000)) > 7800
    assert len(skills.catalog(50_000)) > 49_000
    assert len(skills.catalog(3000)) > 2980


def test_first_takes_names_of_the_set():
    for first, says in [(["b"], "no skill 'b'"), ("a", "list of names")]:
        with pytest.raises(SkillError, match=says):
            SkillSet([skill("a")]).catalog(first=first)


def test_when_to_use_joins_the_description(tmp_path):
    skills = SkillSet.from_path(
        write(tmp_path, {"a.md": markdown("Tides.\nwhen_to_use: A regatta.")})
    )
    assert parts(skills.catalog())[0] == {"a": "Tides. A regatta."}
    assert skills["a"].description == "Tides."
    assert "- a: Tides. A regatta." in by_name(skills.tools()).search_skills("regatta")


def test_the_text_without_a_budget():
    assert SkillSet([skill("a")]).catalog() == (
        "<available_skills>\n<usage>When a task fits a skill's description, call load_skill with "
        "its name and follow it. Open its files with read_skill_file.</usage>\n"
        "<skill><name>a</name><description>Use it.</description></skill>\n</available_skills>"
    )


@pytest.mark.parametrize("flag", ["true", "True", "yes", "on", "1", "'true'"])
def test_a_skill_can_hide_from_the_model(tmp_path, flag):
    hidden = markdown("Deploys.", disable_model_invocation=flag)
    files = {"deploy.md": hidden, "shown.md": markdown(disable_model_invocation="false")}
    skills = SkillSet.from_path(write(tmp_path, files))
    load_skill, read_skill_file, _ = skills.tools()
    assert list(skills) == ["deploy", "shown"]
    assert "deploy" not in skills.catalog()
    assert "shown" in skills.catalog()
    assert skills.search("deploys") == []
    assert load_skill("deploy").startswith("There is no skill")
    assert read_skill_file("deploy", "SKILL.md").startswith("There is no skill")
    assert "deploy" not in load_skill("deplo")
    assert SkillSet([skills["deploy"]]).tools() == []
