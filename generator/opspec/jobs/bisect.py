"""`bisect`: the release of a package that broke a spec, or fixed it."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

from opspec.backends import scripts
from opspec.backends.environments import Environments, home
from opspec.backends.frameworks.releases import FRAMEWORK_PACKAGES
from opspec.backends.registry import target_of
from opspec.backends.releases import Needs, Package
from opspec.core.case import Case, bind
from opspec.core.errors import OpspecError, Unavailable
from opspec.core.progress import Progress, silent
from opspec.core.spec import Spec
from opspec.core.verdict import Verdict
from opspec.jobs.bisection import Bisection, Step
from opspec.jobs.nearest_change import USABLE, Search, allowance
from opspec.jobs.run import Result, run
from opspec.trial.lab import Lab


class Wanted(NamedTuple):
    """What the user may say of a bisection."""

    package: str | None = None  # default: the one that brings the spec's compiler
    oldest: str | None = None
    newest: str | None = None


def bisect(
    lab: Lab, spec: Spec, wanted: Wanted, say: Callable[[str], None] = silent, progress: Progress = silent
) -> Bisection:
    """`say` hears of each download before it starts, and of each verdict."""
    return _Bisector(lab, spec, wanted, say, progress).run()


class _Bisector:
    def __init__(
        self, lab: Lab, spec: Spec, wanted: Wanted, say: Callable[[str], None], progress: Progress
    ) -> None:
        self._lab, self._spec, self._say, self._progress = lab, spec, say, progress
        case = bind(spec)
        self._package = _package_for(case, wanted.package)
        self._oldest, self._newest = _version(wanted.oldest, "--from"), _version(wanted.newest, "--to")
        self._installed = self._release_in(lab)
        needs = Needs(scripts.repro(case).packages, lab.toolchain.versions, bool(case.device))
        self._environments = Environments(lab, self._package, needs, say)
        self._pythons: dict[Version, str] = {}
        self._results: dict[Version, Result] = {}

    def run(self) -> Bisection:
        releases = self._releases()
        self._say(
            f"{self._package.name} has {len(releases)} releases from {releases[0]} to {releases[-1]}; "
            f"up to about {allowance(len(releases))} will be installed in {home()}"
        )
        search = Search(len(releases), lambda place: self._try(releases[place]))
        start = self._start(releases, search)
        changes = [] if start is None else search.changes(start)
        return Bisection(
            self._spec.label,
            self._package.name,
            releases,
            dict(sorted(self._results.items())),
            [self._step(*sorted(releases[place] for place in change)) for change in changes],
            self._environments.installs,
        )

    def _releases(self) -> list[Version]:
        name, installed = self._package.name, self._installed
        self._progress(f"listing the releases of {name}")
        ends = [end for end in (installed, self._oldest, self._newest) if end]
        listed = self._environments.index.releases(name, any(end.is_prerelease for end in ends))
        by_number = {_number(release): release for release in (*listed, *filter(None, [installed]))}
        releases = [
            release
            for number, release in sorted(by_number.items())
            if _number(self._oldest or number) <= number <= _number(self._newest or number)
        ]
        if len(releases) < 2:
            has = f"the releases {listed[0]} to {listed[-1]}" if listed else "no release"
            raise OpspecError(
                f"there are no two releases of {name} to compare; for this Python the index has {has}"
            )
        return releases

    def _start(self, releases: list[Version], search: Search) -> int | None:
        """The installed release; or else the usable one nearest to it, or the newest."""
        if self._installed in releases:
            place = releases.index(self._installed)
            return place if search.verdict(place) in USABLE else None
        places = range(len(releases))
        nearest_first = places if self._installed and self._installed < releases[0] else places[::-1]
        # A spec that no release can run must not have them all installed.
        affordable = itertools.takewhile(lambda _: len(self._pythons) < allowance(len(places)), nearest_first)
        return next((place for place in affordable if search.verdict(place) in USABLE), None)

    def _try(self, release: Version) -> Verdict:
        self._progress(f"trying {self._package.name} {release}")
        try:
            self._pythons[release] = self._python_for(release)
            with self._lab_for(release) as lab:
                found = self._release_in(lab)
                if not found or _number(found) != _number(release):
                    raise Unavailable(f"Python finds {found} first; is it on PYTHONPATH?")
                result = self._run(lab)
        except Unavailable as error:
            result = Result.refused(self._spec.label, error)
        self._results[release] = result
        self._say(
            f"{result.verdict:<13}{self._package.name} {release}  {'; '.join(result.details)[:200]}".rstrip()
        )
        return result.verdict

    def _python_for(self, release: Version) -> str:
        if release == self._installed:
            return self._lab.python
        return str(self._environments.python(release, self._environments.wheels(release)))

    def _lab_for(self, release: Version) -> Lab:
        return Lab(replace(self._lab.settings, python=self._pythons[release]))

    def _run(self, lab: Lab) -> Result:
        """The spec's result, in which `reproduced` means the failure that is followed.

        That is the one whose text the spec gives, or else the one of the release that the search starts from.
        """
        expect = bind(self._spec).expect
        result = run(lab, self._spec.edit({("expect",): {}}) if expect.passes else self._spec)
        if result.verdict is not Verdict.REPRODUCED or expect.has_text or not result.failure:
            return result
        start = next((known for known in self._results.values() if known.verdict in USABLE), result)
        followed = start.failure if start.verdict is Verdict.REPRODUCED else None
        same = not followed or result.failure.identity == followed.identity
        return result if same else replace(result, verdict=Verdict.DIFFERENT)

    def _step(self, before: Version, after: Version) -> Step:
        """Runs both once more, since a failure that comes and goes would blame any release."""
        self._progress(f"confirming {before} and {after}")
        revisions, steady, versions = [], True, []
        for release in (before, after):
            with self._lab_for(release) as lab:
                steady &= self._run(lab).verdict is self._results[release].verdict
                revisions.append(self._package.revision and self._package.revision(lab, release))
                versions.append(lab.toolchain.versions)
        own = canonicalize_name(self._package.name)
        old, new = versions
        moved = {n: (old[n], new[n]) for n in sorted(old.keys() & new.keys() - {own}) if old[n] != new[n]}
        return Step(before, after, steady, self._package.changes(*revisions), moved)

    def _release_in(self, lab: Lab) -> Version | None:
        name = canonicalize_name(self._package.name)
        versions = target_of(bind(self._spec)).versions(lab) | lab.toolchain.versions
        return Version(versions[name]) if name in versions else None


def _package_for(case: Case, name: str | None) -> Package:
    own = target_of(case).packages_to_bisect.get(case.framework)
    if name is None or (own and name == case.target):
        if not own:
            raise OpspecError(f"name the package that brings the target {case.target}, with --package")
        return own
    try:
        wanted = canonicalize_name(name, validate=True)
    except InvalidName:
        raise OpspecError(
            f"--package: {name!r} is no name of a package; give versions with --from and --to"
        ) from None
    known = {canonicalize_name(package.name): package for package in filter(None, (*FRAMEWORK_PACKAGES, own))}
    return known.get(wanted, Package(wanted))


def _version(text: str | None, option: str) -> Version | None:
    try:
        return None if text is None else Version(text)
    except InvalidVersion:
        raise OpspecError(f"{option}: {text!r} is no version; give one such as 2.9.0") from None


def _number(release: Version) -> Version:
    """Without the label of its build: 2.9.0+cpu is 2.9.0."""
    return Version(release.public)
