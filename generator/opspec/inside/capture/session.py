"""What one process of the command knows of its programs, and tells the journal."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..record import places
from ..record.listing import Listing
from .journal import JOURNAL, SETTINGS, Entered, Event, Note, Program, Raised, Settings, line_of

# A crash comes at an early call, nearly always the first. Later ones are not journaled, to keep loops fast.
WATCHED_CALLS = 100
_MOST_REFRESHED = 8  # programs whose latest inputs are kept alive, in case the script finds a result wrong
_COMPILER_VARIABLE = re.compile(r"(?:XLA|JAX|TORCHINDUCTOR|TORCHDYNAMO|LIBTPU|ATEN|ONEDNN|DNNL)_")
# These name places on this machine, may be secret, or are set by a spec's script itself.
_OTHER_VARIABLE = re.compile(
    r"DIR|PATH|FILE|CACHE|KEY|TOKEN|SECRET|PLATFORM|NUM_CPU_DEVICES|USE_SPMD|ADDRESS"
)
_OTHER_FLAG = re.compile(r"--xla_(?:dump|force_host_platform_device_count)\S*\s*")


class Session:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.settings = Settings.from_json(Path(folder, SETTINGS).read_text())
        self.absent_card: str | None = None  # the one that the script has asked for
        self.set_by_imports: dict[str, tuple[str | None, str]] = {}  # environment variables: before, after
        self._numbers = itertools.count(1)
        self._test: str | None = None
        self._calls: dict[str, int] = {}  # of each program in this test; the latest comes last
        self._refreshers: dict[str, Callable[[], None]] = {}
        self._at_work: Program | None = None  # whose backward pass runs
        self.on_failure: list[Callable[[BaseException], None]] = []  # each may yet find a program to blame
        self._notes: set[str] = set()

    @property
    def is_dry(self) -> bool:
        return self.settings.dry or bool(self.absent_card)

    def tell(self, event: Event) -> None:
        # Opened each time, since a script may fork, or close what it does not know.
        # The folder is gone if this process has outlived the command.
        with contextlib.suppress(FileNotFoundError), open(Path(self.folder, JOURNAL), "ab", 0) as file:
            file.write(line_of(event))

    def note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.add(text)
            self.tell(Note(text))

    @contextlib.contextmanager
    def guarded(self, what: str) -> Iterator[None]:
        """A fault of opspec's must not change how the script ends."""
        try:
            yield
        except Exception as error:
            self.note(f"{what} could not be captured: {type(error).__name__}: {error}"[:300])

    def new_file(self) -> str:
        return os.path.join(self.folder, f"{os.getpid()}-{next(self._numbers)}.json")

    def publish(self, program: Program, listing: Listing | None = None) -> None:
        """Also for a program that has changed; without a listing it keeps the one that it has."""
        if listing:
            program.listing = self.new_file()
            Path(program.listing).write_text(listing.to_json())
        if not program.id:
            program.id = f"{os.getpid()}-{next(self._numbers)}"
            program.python, program.test = sys.executable, current_test()
            program.search_path = [os.path.abspath(p) for p in sys.path if _is_own_folder(os.path.abspath(p))]
            program.env = self._environment() | program.env
        self.tell(program)

    def use(self, program: Program, refresh: Callable[[], None] | None = None) -> bool:
        """Counts a call, and says whether it is still watched. `refresh` would publish this call's values."""
        if (test := current_test()) != self._test:
            self._test = test
            self._calls.clear()
            self._refreshers.clear()
        self._calls[program.id] = self._calls.pop(program.id, 0) + 1
        self._refreshers.pop(program.id, None)
        if refresh:
            self._refreshers[program.id] = refresh
        if len(self._refreshers) > _MOST_REFRESHED:
            del self._refreshers[next(iter(self._refreshers))]
        return self._calls[program.id] <= WATCHED_CALLS

    def set_at_work(self, program: Program | None) -> None:
        """As `inside`, for work that opspec sees only start and end."""
        self._at_work = program
        self.tell(Entered(os.getpid(), program.id if program else None))

    @contextlib.contextmanager
    def inside(self, program: Program, is_compiled: bool = False, watched: bool = True) -> Iterator[None]:
        """Around the work of a compiler, or of the code that it has made."""
        if watched:
            self.tell(Entered(os.getpid(), program.id, is_compiled))
        try:
            yield
        except Exception as error:
            self.blame(error, program, is_compiled)
            raise
        finally:
            if watched:
                self.tell(Entered(os.getpid(), None))

    def blame(self, error: BaseException, program: Program, is_compiled: bool = False) -> None:
        """The error has come out of this program. The script may yet catch it."""
        if program.id and not program.withdrawn and not _blamed(error):
            vars(error)["_opspec_program"] = program.id, is_compiled
            self._report(error, ends_run=False)

    def failed(self, error: BaseException, printed: str = "") -> None:
        """The error has ended the script, or a test."""
        if self._at_work:
            self.blame(error, self._at_work)
            self.set_at_work(None)
        for find_program in self.on_failure if not _blamed(error) else ():
            with self.guarded("the failing call"):
                find_program(error)
        self._report(error, ends_run=True, printed=printed)

    def _report(self, error: BaseException, ends_run: bool, printed: str = "") -> None:
        while self._refreshers:
            with self.guarded("the latest call"):
                self._refreshers.popitem()[1]()
        program, is_compiled = _blamed(error) or (None, False)
        test = current_test()
        raised = Raised(
            text=printed + "".join(traceback.format_exception(error)),
            program=program,
            is_compiled=is_compiled,
            recent=list(reversed(self._calls)) if test == self._test else [],
            test=test,
            ends_run=ends_run,
            is_delayed=type(error).__name__ in ("JaxRuntimeError", "XlaRuntimeError"),
            is_own=_is_own(error),
            is_assertion=isinstance(error, AssertionError),
        )
        self.tell(raised)

    def _environment(self) -> dict[str, str]:
        found = {}
        for name, value in os.environ.items():
            before, after = self.set_by_imports.get(name, (None, None))
            given = before if value == after else value
            if given and _COMPILER_VARIABLE.match(name) and not _OTHER_VARIABLE.search(name):
                found[name] = _OTHER_FLAG.sub("", given).strip()
        return {name: value for name, value in found.items() if value}


def current_test() -> str | None:
    return os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0] or None


def plain_options(options: Any) -> dict[str, Any]:
    """Those that a spec can hold."""
    return {
        name: value for name, value in dict(options or {}).items() if isinstance(value, (int, float, str))
    }


def _is_own(error: BaseException) -> bool:
    """Whether the script raised it, or a helper for tests did, as torch.testing or pytest.fail."""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    return any(places.is_users(file) or "test" in file.rpartition("/lib/")[2] for file in files[-1:])


def _is_own_folder(path: str) -> bool:
    return os.path.isdir(path) and "-packages" not in path and places.is_users(path)


def _blamed(error: BaseException | None) -> tuple[str, bool] | None:
    """The program that this error came out of, or the error that it wraps did."""
    seen = set()
    while error and id(error) not in seen:
        if blamed := vars(error).get("_opspec_program"):
            return blamed[0], blamed[1]
        seen.add(id(error))
        error = vars(error).get("inner_exception") or error.__cause__ or error.__context__
    return None
