"""The user's command, run with the watchers of `inside/capture` in each of its Python processes."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Self

import psutil

from opspec.backends.handover import CARDS
from opspec.core.errors import OpspecError
from opspec.inside.capture.journal import JOURNAL, SETTINGS, Event, Settings, event_of
from opspec.sources.specs.overrides import Override

_POLL = 0.1  # seconds between two looks at the journal
_KEPT_OUTPUT = 2 << 20  # bytes from the end; a compiler prints its error before pages of IR
_GRACE = 3  # seconds to close a device after SIGTERM; a card that is killed outright may need a reset


@dataclass(frozen=True)
class Command:
    words: Sequence[str]
    timeout: float | None = None  # seconds for the whole command
    echo: bool = True  # whether its output is passed on, to stderr
    # Seconds for one call of a compiler. A spec's default is 120, but a whole model may rightly take minutes.
    patience: float = 600

    def __str__(self) -> str:
        return shlex.join(self.words)

    def patient_as(self, overrides: Sequence[Override]) -> "Command":
        """`--set compile.timeout=20` also says when a compiler hangs in the command itself."""
        for key, value in reversed(overrides):
            if key == ("compile", "timeout"):
                with contextlib.suppress(ValueError):  # the specs will say what is wrong with it
                    return replace(self, patience=float(value))
        return self

    @property
    def script(self) -> str:
        """The name of the file or the program that it runs."""
        files = (word.partition("::")[0] for word in self.words if word.partition("::")[0].endswith(".py"))
        return Path(next(files, self.words[0])).name


class Process:
    """Leaving the `with` block stops the command, if it still runs."""

    def __init__(self, command: Command, folder: Path, dry: bool) -> None:
        if not command.words:
            raise OpspecError("the command is empty; give it after --, as in -- python model.py")
        self._command, self._folder = command, folder
        self._unfinished = b""  # the start of the journal's last line
        (folder / SETTINGS).write_text(json.dumps(asdict(Settings(dry, CARDS))))

    def __enter__(self) -> Self:
        boot = str(resources.files("opspec.inside") / "capture" / "boot")
        env = os.environ | {
            "OPSPEC_CAPTURE": str(self._folder),
            "PYTHONPATH": os.pathsep.join(filter(None, [boot, os.environ.get("PYTHONPATH")])),
            "PYTHONUNBUFFERED": "1",  # or a crash would take the last output with it
        }
        env.pop("PYTEST_CURRENT_TEST", None)  # of a test that runs opspec; it is no test of the command's
        # As in `env PYTHONPATH=src python model.py`, which would otherwise leave the watchers out.
        words = [
            word.replace("=", f"={boot}{os.pathsep}", 1) if word.startswith("PYTHONPATH=") else word
            for word in self._command.words
        ]
        with (self._folder / "output").open("ab") as output:
            try:
                self._process = psutil.Popen(words, env=env, stdout=output, stderr=subprocess.STDOUT)
            except OSError as error:
                raise OpspecError(f"cannot run {words[0]!r}: {error.strerror}") from None
        self._output = (self._folder / "output").open("rb")
        self._journal = (self._folder / JOURNAL).open("a+b")
        self._journal.seek(0)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._output.close()
        self._journal.close()

    def wait(self) -> int | None:
        """For a moment. Gives the exit status, or minus the signal, once the command has ended."""
        with contextlib.suppress(psutil.TimeoutExpired):
            self._process.wait(_POLL)
        status = self._process.poll()
        return None if status is None else int(status)

    def news(self) -> list[Event]:
        """Passes on the latest output, and gives the latest events."""
        while self._command.echo and (printed := self._output.read(_KEPT_OUTPUT)):
            sys.stderr.write(printed.decode(errors="replace"))
            sys.stderr.flush()
        *lines, self._unfinished = (self._unfinished + self._journal.read()).split(b"\n")
        return [event_of(line) for line in lines]

    def output(self) -> str:
        size = os.fstat(self._output.fileno()).st_size
        return os.pread(self._output.fileno(), _KEPT_OUTPUT, max(size - _KEPT_OUTPUT, 0)).decode(
            errors="replace"
        )

    def stop(self) -> None:
        if self._process.poll() is not None:
            return
        processes = [self._process, *self._process.children(recursive=True)]
        for end in (psutil.Process.terminate, psutil.Process.kill):
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    end(process)
            _, processes = psutil.wait_procs(processes, _GRACE)
