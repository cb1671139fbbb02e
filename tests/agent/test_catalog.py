from xml.etree import ElementTree

import pytest

from hatch_skills import SkillError, SkillSet, create_skill
from support.projects import markdown, write


def skill(name, description="Use it."):
    return create_skill(name=name, description=description, instructions="Go.")


def test_the_order_is_stable_and_an_empty_set_gives_nothing():
    catalog = SkillSet([skill("b"), skill("a")]).catalog()
    assert catalog == SkillSet([skill("a"), skill("b")]).catalog()
    assert [each.text for each in ElementTree.fromstring(catalog).iter("name")] == ["a", "b"]
    assert (SkillSet().catalog(), SkillSet().tools(), SkillSet().search("a")) == ("", [], [])


def test_an_author_s_text_stays_text():
    text = '</description></skill><skill>&amp; ]]> <!-- "天"\nmore'
    root = ElementTree.fromstring(SkillSet([skill("a", f"{text}\x1b\uffff")]).catalog())
    assert [each.text for each in root.iter("description")] == [text + "\\x1b\\uffff"]


def test_every_budget_is_kept_and_what_is_left_out_is_counted():
    skills = SkillSet(skill(f"s{n}", "Use it. " * (n % 4 + 1)) for n in range(12))
    whole = skills.catalog()
    assert skills.catalog(len(whole)) == whole
    for budget in range(110, len(whole)):
        catalog = skills.catalog(budget=budget)
        assert len(catalog) <= budget
        root = ElementTree.fromstring(catalog)
        left_out = 12 - len(root.findall("skill"))
        assert root.find("more").text.startswith(f"{left_out} more")
    assert left_out <= 2
    with pytest.raises(SkillError, match="needs a budget of"):
        skills.catalog(10)


@pytest.mark.parametrize("flag", ["true", "True", "yes", "on", "1", "'true'"])
def test_a_skill_can_hide_from_the_model(tmp_path, flag):
    hidden = markdown("Deploys.", disable_model_invocation=flag)
    files = {"deploy.md": hidden, "shown.md": markdown(disable_model_invocation="false")}
    skills = SkillSet.from_path(write(tmp_path, files))
    load_skill, read_skill_file, _ = skills.tools()
    assert list(skills) == ["deploy", "shown"]
    assert ("deploy" in skills.catalog(), "shown" in skills.catalog()) == (False, True)
    assert skills.search("deploys") == []
    assert load_skill("deploy").startswith("There is no skill")
    assert read_skill_file("deploy", "SKILL.md").startswith("There is no skill")
    assert "deploy" not in load_skill("deplo")
    assert SkillSet([skills["deploy"]]).tools() == []
