"""PyYAML's parser in Python, made to read as libyaml does, for builds of PyYAML without it."""

import re
from collections.abc import Callable
from typing import Any

import yaml

_LINE_BREAKS = "\n\x85\u2028\u2029"
_LEADING_TAB = re.compile(f"[{_LINE_BREAKS}]( *)\t")

# The stubs of PyYAML leave its scanner untyped.
_Base: Any = yaml.BaseLoader


class PureParser(_Base):  # type: ignore[misc]
    """The scanner decides by `peek` and cuts values from the buffer, so they keep their tabs."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._as_space = ""
        self._is_between_tokens = False
        self._indenting_tabs = {
            match.end() - 1: len(match[1]) for match in _LEADING_TAB.finditer(text)
        }

    def peek(self, index: int = 0) -> str:
        char: str = self.buffer[self.pointer + index]
        return " " if char in self._as_space and not self._is_indentation(index) else char

    def forward(self, length: int = 1) -> None:
        for _ in range(length):
            self.column += self.buffer[self.pointer] == "\ufeff"
            super().forward()

    def fetch_more_tokens(self) -> None:
        try:
            self._reading("\t", super().fetch_more_tokens)
        except (ValueError, OverflowError) as error:  # An escape beyond the last character.
            raise yaml.MarkedYAMLError(problem=str(error), problem_mark=self.get_mark()) from None

    def scan_to_next_token(self) -> None:
        as_space = "" if self.allow_simple_key and not self.flow_level else "\t"
        self._is_between_tokens = True
        self._reading(as_space, super().scan_to_next_token)
        self._is_between_tokens = False
        if self.peek() == "\ufeff" and self.column == 0:
            self.forward()
            self.scan_to_next_token()
        elif self.buffer[self.pointer] == "\t":
            raise yaml.MarkedYAMLError(problem="a tab cannot indent", problem_mark=self.get_mark())

    def scan_flow_scalar(self, style: str) -> Any:
        return self._reading("", super().scan_flow_scalar, style)

    def scan_block_scalar_indicators(self, mark: Any) -> Any:
        return self._reading("\t#", super().scan_block_scalar_indicators, mark)

    def scan_block_scalar_indentation(self) -> Any:
        result = self._reading("", super().scan_block_scalar_indentation)
        if self.buffer[self.pointer] == "\t":
            raise yaml.MarkedYAMLError(problem="a tab cannot indent", problem_mark=self.get_mark())
        return result

    def _is_indentation(self, index: int) -> bool:
        spaces = self._indenting_tabs.get(self.pointer + index)
        if spaces is None or self.flow_level:
            return False
        return self._is_between_tokens or bool(spaces <= self.indent)

    def _reading(self, as_space: str, scan: Callable[..., Any], *arguments: object) -> Any:
        """Scan with these characters taken for spaces."""
        outer, self._as_space = self._as_space, as_space
        try:
            return scan(*arguments)
        finally:
            self._as_space = outer
