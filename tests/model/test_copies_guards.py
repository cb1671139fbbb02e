"""Writing one file replaces nothing, and leaves no part of it behind."""

import errno

import pytest

from hatch_skills._model.copies import write_file
from hatch_skills._model.files import File, MemoryFiles
from hatch_skills.exceptions import SkillError


def test_a_file_that_is_there_is_not_replaced(tmp_path):
    (path := tmp_path / "x").write_text("Mine")
    with pytest.raises(SkillError, match="Cannot write"):
        write_file(File(MemoryFiles({"x": b"New"}), "x", "a"), path)
    assert path.read_text() == "Mine"


def test_a_failure_leaves_no_part_of_the_file(tmp_path, monkeypatch):
    def half(file):
        yield b"Ne"
        raise OSError(errno.ENOSPC, "The disk is full")

    monkeypatch.setattr(File, "chunks", half)
    with pytest.raises(SkillError, match="x: The disk is full"):
        write_file(File(MemoryFiles({"x": b"New"}), "x", "a"), tmp_path / "x")
    assert list(tmp_path.iterdir()) == []
