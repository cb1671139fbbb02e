import sqlite3

import pytest

from hatch_skills import SkillError, SkillSet, create_skill
from hatch_skills._search.tokenizer import query_terms


def skill(name, description, instructions="Go.", **files):
    files = {f"references/{key}.md": text for key, text in files.items()}
    return create_skill(name=name, description=description, instructions=instructions, files=files)


def sample():
    sizes = "Filler. " * 100 + "\nStones like golf balls dent roofs.\n" + "Filler. " * 100
    return SkillSet(
        [
            skill("storms", "Use for hail.", "Go indoors.", sizes=sizes, binary=b"zebra\xff"),
            skill("gardens", "Use for plants.", "Cover seedlings before hail. Visit a café."),
            skill("weather-zh", "查询天气预报", "明天有雨时提醒带伞。"),
            skill("weather-ja", "台風の情報", "カミナリが鳴ったら避難する。"),
            skill("hindi", "मौसम की जानकारी"),
        ]
    )


def names(query, **options):
    return [hit.skill.name for hit in sample().search(query, **options)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("HAIL", ["storms", "gardens"]),
        ("storm", ["storms"]),
        ("covering the seedling", ["gardens"]),
        ("cafe", ["gardens"]),
        ("\uff48\uff41\uff49\uff4c", ["storms", "gardens"]),
        ("北京的天气怎么样？", ["weather-zh"]),
        ("雨", ["weather-zh"]),
        ("カミナリのときは？", ["weather-ja"]),
        ("मौसम", ["hindi"]),
        ('NOT "hail* AND (name:^ NEAR/2 -', ["storms", "gardens"]),
        ("before", ["gardens"]),
        ("zebra", []),
        (" ?! \0 \ud800", []),
        (" ".join(f"word{n}" for n in range(1500)) + " plants", ["gardens"]),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_queries_are_plain_text(query, expected):
    assert names(query) == expected


def test_a_hit_shows_where_the_match_is():
    [hit] = sample().search("dented by a golf ball")
    assert hit.skill.name == "storms"
    assert hit.path == "references/sizes.md"
    assert hit.snippet.startswith("Stones like golf balls dent roofs.")
    assert len(hit.snippet) < 220
    first, second = sample().search("hail")
    assert first.path == "SKILL.md"
    assert first.snippet == "Use for hail."
    assert first.score > second.score > 0


def test_a_word_that_half_of_a_small_set_has_still_counts():
    skills = SkillSet(
        [
            skill("a", "Use for temperature."),
            skill("b", "Use for baking.", "Mind the temperature."),
            skill("c", "Use for boats.", "Boats need care. Give the wind."),
            skill("d", "Use for nothing."),
        ]
    )
    assert skills.search("give the temperature")[0].skill.name == "a"


def test_limits():
    assert names("hail", limit=1) == ["storms"]
    assert names("hail", limit=0) == []
    for arguments in (("hail", -1), ("hail", "1"), (None, 1)):
        with pytest.raises(SkillError, match="must be"):
            sample().search(*arguments)


def test_a_sqlite_without_fts5(monkeypatch):
    class WithoutFts5(sqlite3.Connection):
        def execute(self, statement, *arguments):
            return super().execute(statement.replace("fts5", "absent"), *arguments)

    monkeypatch.setattr(sqlite3, "connect", WithoutFts5)
    with pytest.raises(SkillError, match="Search needs FTS5"):
        SkillSet([skill("a", "Indexed nowhere else.")]).search("nowhere")


def test_a_flood_of_combining_marks_is_cut_before_it_is_normalised():
    marks = "\u0301\u0316" * 100_000
    assert sum(map(len, query_terms(f"a{marks} hail"))) < 40
    assert names(f"x{marks} hail") == ["storms", "gardens"]


@pytest.mark.parametrize(
    "texts",
    [
        {"คืนเงิน": "ใช้เมื่อต้องการขอคืนเงินค่าสินค้า", "พัสดุ": "ใช้เมื่อถามสถานะการจัดส่งพัสดุ"},
        {"ເງິນ": "ຂໍຄືນເງິນຄ່າສິນຄ້າ", "ພັດສະດຸ": "ຕິດຕາມພັດສະດຸຂອງຂ້ອຍ"},
        {"ប្រាក់": "ស្នើសុំប្រាក់សំណងវិញ", "កញ្ចប់": "តាមដានកញ្ចប់របស់ខ្ញុំ"},
        {"ငွေ": "ပြန်အမ်းငွေတောင်းရန်", "အထုပ်": "ကျွန်ုပ်အထုပ်ကိုရှာရန်"},
        {
            "C": "Use for C code.",
            "c++": "Use for C++17 code.",
            "C#?": "Use for (C#) code.",
            "F#": "用F#写",
        },
    ],
    ids=["Thai", "Lao", "Khmer", "Burmese", "signs"],
)
def test_each_word_finds_its_own_skill(texts):
    skills = SkillSet(skill(f"skill-{n}", text) for n, text in enumerate(texts.values()))
    assert [skills.search(query)[0].snippet for query in texts] == list(texts.values())
