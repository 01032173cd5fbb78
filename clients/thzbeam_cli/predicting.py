"""Runs files of requests through a profile, a chunk at a time, and prints as it goes."""

import gc
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from thzbeam.errors import InputError, ThzbeamError
from thzbeam.files.beam_tables import TableFile
from thzbeam.files.requests import Requests
from thzbeam_cli.answer_tables import Answer, answer_line, beams_of, header_line
from thzbeam_cli.answering import Answerer

_CHUNK_SIZES = {"airy": 64, "umimo": 256, "measured": 1024}


@dataclass
class Prediction:
    """Sweeps are numbered from 0 through all the files."""

    answerer: Answerer
    as_json: bool
    table: TableFile | None
    num_sweeps: int = 0
    num_failed: int = 0
    first_failure: str = ""

    def run(self, files: Sequence[tuple[Path, Requests]]) -> None:
        """Answer every sweep that can be answered, then fail if any could not."""
        gc.freeze()  # Or each collection walks every object of the imported libraries.
        chunks = self._chunks(files)
        try:
            if self.table is None:
                for _ in chunks:
                    pass
            else:
                parts = (beams_of(self.answerer.info.settings, chunk) for chunk in chunks)
                self.table.write(filter(None, parts))
                print(f"Wrote {self.table.path}", file=sys.stderr)
        except InputError as error:
            # With no sweep answered the table is empty, and the first refusal is the cause.
            if not self.num_failed or self.num_failed < self.num_sweeps:
                raise InputError(f"{error}{self._failures(' (', ')')}") from None
        finally:
            if self.as_json and self.num_sweeps:
                print("\n]")
        if self.num_failed:
            raise InputError(self._failures())

    def _failures(self, before: str = "", after: str = "") -> str:
        counts = f"{self.num_failed} of {self.num_sweeps} sweeps got no answer"
        return f"{before}{counts}; {self.first_failure}{after}" if self.num_failed else ""

    def _chunks(self, files: Sequence[tuple[Path, Requests]]) -> Iterator[list[tuple[int, Answer]]]:
        kind = self.answerer.info.kind
        shows_lines = not self.as_json and self.table is None
        for path, requests in files:
            if shows_lines:
                print(f"{path}\n{header_line(kind)}" if len(files) > 1 else header_line(kind))
            while chunk := list(islice(requests.fields, _CHUNK_SIZES[kind])):
                numbered = list(enumerate(self._answers(path, chunk), self.num_sweeps))
                if self.as_json:
                    self._print_json(path, numbered)
                elif shows_lines:
                    print("\n".join([answer_line(kind, *one) for one in numbered]))
                self.num_sweeps += len(chunk)
                yield numbered

    def _answers(self, path: Path, chunk: list[dict[str, Any]]) -> Iterator[Answer]:
        for number, outcome in enumerate(self.answerer.answer(chunk), self.num_sweeps):
            if isinstance(outcome, ThzbeamError):
                self.num_failed += 1
                self.first_failure = self.first_failure or f"{path}, sweep {number}: {outcome}"
                yield {"error": str(outcome)}
            else:
                yield outcome

    def _print_json(self, path: Path, numbered: list[tuple[int, Answer]]) -> None:
        name = str(path).encode(errors="replace").decode()
        lines = [orjson.dumps({"file": name, "sweep": n, **answer}) for n, answer in numbered]
        print(",\n" if self.num_sweeps else "[\n", b",\n".join(lines).decode(), sep="", end="")
