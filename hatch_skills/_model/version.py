"""A skill's version: all the content that its scripts can depend on."""

from hatch_skills._model.files import digest_of
from hatch_skills._model.skill import Skill


def version_of(skill: Skill) -> str:
    """Return a digest of the skill and of its package's shared files, with executable bits."""
    record = skill._record
    shared = record.folder.shared_files().items()
    facts = [(f"../{path}", (file.digest(), file.info.executable), b"") for path, file in shared]
    programs = sorted(path for path, file in record.files().items() if file.info.executable)
    return digest_of([(skill.digest, programs, b""), *sorted(facts)]).hex()
