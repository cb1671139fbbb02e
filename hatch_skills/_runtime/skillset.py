"""An immutable set of skills, and what can be done with one."""

import os
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping, ValuesView
from contextlib import AbstractContextManager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hatch_skills._model.limits import SEARCH_HITS
from hatch_skills._model.log import warn_once
from hatch_skills._model.skill import SearchHit, Skill
from hatch_skills._model.text import did_you_mean
from hatch_skills._runner.protocol import AsyncRunner, Runner
from hatch_skills._runtime.config import skills_at
from hatch_skills.exceptions import InvalidValueError, UnknownSkillError

if TYPE_CHECKING:
    from hatch_skills._agent.conversation import Conversation
    from hatch_skills._search.searcher import Searcher


class SkillSet(Mapping[str, Skill]):
    """Skills by name. Immutable, and safe across threads.

    Of two skills with one name the later wins, with a warning.
    """

    __slots__ = ("_searcher", "_skills")

    def __init__(self, skills: Iterable[Skill] = ()) -> None:
        self._skills = _overlaid({}, skills.values() if isinstance(skills, SkillSet) else skills)
        self._searcher: Searcher | None = None

    @classmethod
    def from_path(cls, path: str | os.PathLike[str], *, missing_ok: bool = False) -> "SkillSet":
        """Read a Markdown file, a skill's folder or a skills folder. No module is imported.

        With `missing_ok`, a path that does not exist or holds no skill gives an empty set.
        """
        return SkillSet._from_dict(skills_at(path, missing_ok))

    @classmethod
    def from_entry_points(cls, group: str) -> "SkillSet":
        """Merge the skills of the installed plugins, in the order of their entry points' names.

        An entry point's value is a package, or `module:attribute` for anything that `config` holds.
        """
        from hatch_skills._runtime.plugins import skills_of_plugins

        return SkillSet(skills_of_plugins(group))

    def select(self, *patterns: str) -> "SkillSet":
        """Keep the skills that match any of these names or `fnmatch` patterns."""
        chosen = self._matching(patterns)
        return SkillSet._from_dict({name: s for name, s in self.items() if name in chosen})

    def without(self, *patterns: str) -> "SkillSet":
        """Drop the skills that match any of these names or `fnmatch` patterns."""
        chosen = self._matching(patterns)
        return SkillSet._from_dict({name: s for name, s in self.items() if name not in chosen})

    def __or__(self, other: "SkillSet") -> "SkillSet":
        """Return both sets. Where a name collides, `other` wins, with a warning."""
        if not isinstance(other, SkillSet):
            return NotImplemented
        return SkillSet._from_dict(_overlaid(dict(self._skills), other.values()))

    def catalog(self, budget: int | None = None, *, first: Iterable[str] = ()) -> str:
        """Return names and descriptions as XML for the system prompt, or "" if there are none.

        To keep within a `budget` in characters it shortens descriptions, then lists names alone,
        and only then leaves skills out. Those named in `first` lead, and stay whole the longest.
        """
        from hatch_skills._agent.catalog import catalog

        if isinstance(first, str):
            raise InvalidValueError(f"`first` is a list of names, such as [{first!r}].")
        rest = self._model_invocable()
        lead = [rest.pop(name) for name in first if self[name].name in rest]
        return catalog(lead, list(rest.values()), budget)

    def search(self, query: str, limit: int = SEARCH_HITS) -> list[SearchHit]:
        """The skills that best match plain text, best first."""
        if not isinstance(query, str):
            raise InvalidValueError(f"The query must be a string, not {type(query).__name__}.")
        if type(limit) is not int or limit < 0:
            raise InvalidValueError(f"The limit must be a whole number from 0 up, not {limit!r}.")
        if self._searcher is None:
            from hatch_skills._search.searcher import Searcher

            self._searcher = Searcher(self._model_invocable().values())
        return self._searcher.search(query, limit)

    def tools(
        self, *, runner: Runner | None = None, locations: bool = False
    ) -> list[Callable[..., str]]:
        """Return `load_skill`, `read_skill_file` and `search_skills`; none if there is no skill.

        A `runner` adds `run_skill_script`. For an agent with a shell of its own, `locations` makes
        `load_skill` name the skill's folder.
        """
        from hatch_skills._agent.toolbox import Toolbox
        from hatch_skills._agent.tools import sync_functions

        toolbox = Toolbox(self, self.search, runner, locations)
        toolbox.require_sync_runner()
        return sync_functions(toolbox.names(), toolbox.resolve)

    def conversation(
        self,
        runner: Runner | AsyncRunner | None = None,
        values: Mapping[str, object] | None = None,
        loaded: Iterable[str] = (),
        *,
        workspace: bool = False,
    ) -> "Conversation":
        """Start a conversation, which remembers the skills that are loaded in it.

        `values` fills `${name}` in their instructions. To go on with an earlier conversation,
        pass its `loaded`; names that this set lacks are dropped. With `workspace`, a load names the
        folder to which a `Workspace` copies the skill.
        """
        from hatch_skills._agent.conversation import Conversation, RememberingToolbox

        toolbox = RememberingToolbox(self, self.search, runner, values, loaded, workspace)
        return Conversation(toolbox)

    def as_directory(self) -> AbstractContextManager[Path]:
        """Copy the skills and their shared files to a private folder, which is removed on exit."""
        from hatch_skills._runtime.directory import temporary_copy

        return temporary_copy(self.values())

    def directory(self) -> Path:
        """Return a folder `skills` like that of `as_directory`, valid until the process ends.

        Do not write to it: every set with the same content gets the same folder.
        """
        from hatch_skills._runtime.directory import lasting_directory

        return lasting_directory(self.values())

    def verify(self) -> None:
        """Raise a `SkillError` that names each file that differs from the manifest."""
        from hatch_skills._runtime.verify import verify

        verify(self.values())

    @staticmethod
    def _from_dict(skills: dict[str, Skill]) -> "SkillSet":
        """Make a set from a dict without copying it, so the caller must not change the dict."""
        skill_set = SkillSet()
        skill_set._skills = skills
        return skill_set

    def _matching(self, patterns: tuple[str, ...]) -> set[str]:
        chosen = set()
        for pattern in patterns:
            if not isinstance(pattern, str):
                raise InvalidValueError(
                    f"Pass each name as an argument of its own, not {pattern!r}."
                )
            names = [pattern] if pattern in self else [n for n in self if fnmatchcase(n, pattern)]
            if not names:
                hint = did_you_mean(pattern.strip("*"), self._skills)
                raise UnknownSkillError(f"No skill matches {pattern!r}.{hint}")
            chosen.update(names)
        return chosen

    def _model_invocable(self) -> dict[str, Skill]:
        """Return the skills that a model may see, sorted so that a cached prompt stays valid."""
        return {name: skill for name, skill in sorted(self.items()) if skill.model_invocable}

    def __getitem__(self, name: str) -> Skill:
        try:
            return self._skills[name]
        except KeyError:
            hint = did_you_mean(str(name), self._skills)
            raise UnknownSkillError(f"There is no skill {name!r}.{hint}") from None

    # Mapping's own versions go through __getitem__, which looks for close names on every miss.
    def __contains__(self, name: object) -> bool:
        return name in self._skills

    if not TYPE_CHECKING:  # Type checkers keep Mapping's precise overloads.

        def get(self, key, default=None):
            return self._skills.get(key, default)

    def values(self) -> ValuesView[Skill]:
        return self._skills.values()

    def items(self) -> ItemsView[str, Skill]:
        return self._skills.items()

    def __iter__(self) -> Iterator[str]:
        return iter(self._skills)

    def __len__(self) -> int:
        return len(self._skills)

    def __repr__(self) -> str:
        return f"<SkillSet {list(self._skills)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return SkillSet, (tuple(self.values()),)


def merged(discovered: SkillSet, config: Iterable[Skill]) -> SkillSet:
    return SkillSet._from_dict(_overlaid(dict(discovered._skills), config, "the config's"))


def _overlaid(
    named: dict[str, Skill], skills: Iterable[Skill], winner: str = "a later one"
) -> dict[str, Skill]:
    for skill in skills:
        if not isinstance(skill, Skill):
            raise InvalidValueError(f"A SkillSet holds skills, not {type(skill).__name__} values.")
        earlier = named.pop(skill.name, skill)
        if earlier is not skill:
            warn_once(
                f"Skill {skill.name!r} from {earlier.origin} is overridden by {winner}, "
                f"from {skill.origin}."
            )
        named[skill.name] = skill
    return named
