"""How a figure follows from measurements, and how closely it can be expected to repeat."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from .run import GENERATED, Run

# Units, as the factor from bytes, seconds or bytes a second.
MB, GB, MIB, MILLI, MICRO = 1e-6, 1e-9, 2**-20, 1e3, 1e6

EXACT = 0.01
NOISY = 0.25


class Worse(Enum):
    """The side on which a measurement makes the page look better than the truth."""

    BELOW = auto()
    ABOVE = auto()
    EITHER = auto()


@dataclass(frozen=True)
class Clock:
    """A way of timing: its tolerance, and the parts of a machine that its times depend on."""

    tolerance: float
    hardware: tuple[str, ...]


THREAD = Clock(NOISY, ("cpu",))
CORES = Clock(NOISY, ("cpu", "cores"))
CUDA_EVENTS = Clock(0.10, ("gpu",))
GPU_AND_HOST = Clock(NOISY, ("gpu", "cpu", "cores"))


@dataclass(frozen=True)
class Metric:
    """`unit` × `top` ÷ `bottom`, each summed over the files of `data`."""

    suite: str
    data: str
    top: str
    bottom: str | None
    worse: Worse
    tolerance: float
    unit: float = 1
    # It is judged only where these parts of the machine are those of the record.
    hardware: tuple[str, ...] = ()
    # It sets apexz beside a peer, and so is judged on any files of its kind.
    is_relative: bool = False
    # It is that of the file where it is least, not that of the total.
    is_least: bool = False
    # A measurement is judged against this, and not against the record.
    limit: float | None = None

    def __str__(self) -> str:
        quotient = " ÷ ".join(self.names())
        return f"{self.suite}, {self.data}: {'least ' * self.is_least}{quotient}"

    def names(self) -> list[str]:
        return [self.top, self.bottom] if self.bottom else [self.top]

    def files(self, run: Run) -> list[str]:
        """The files that it applies to."""
        wanted = set(self.names())
        return [name for name in run.names(self.data) if wanted <= run.values.get(name, {}).keys()]

    def value(self, run: Run) -> float | None:
        rows = [run.values[name] for name in self.files(run)]
        if not rows:
            return None
        pairs = [(row[self.top], row[self.bottom] if self.bottom else 1) for row in rows]
        if self.is_least:
            return self.unit * min(top / bottom for top, bottom in pairs)
        return self.unit * sum(top for top, _ in pairs) / sum(bottom for _, bottom in pairs)

    def least(self) -> "Metric":
        return replace(self, is_least=True)

    def at_most(self, limit: float | None) -> "Metric":
        return replace(self, limit=limit)


@dataclass(frozen=True)
class Job:
    """Makes the metrics of one suite on a file or a kind. Arguments are `CASE/QUANTITY`."""

    suite: str
    data: str = GENERATED
    clock: Clock = THREAD

    def size(self, name: str, unit: float = 1, per: str | None = None) -> Metric:
        return Metric(self.suite, self.data, name, per, Worse.EITHER, EXACT, unit)

    def ratio(self, case: str, stored: str = "stored") -> Metric:
        return self.size(f"{case}/original", per=f"{case}/{stored}")

    def share(self, ours: str, peers: str) -> Metric:
        """The stored size of our case as a multiple of a peer's."""
        size = self.size(f"{ours}/stored", per=f"{peers}/stored")
        return replace(size, worse=Worse.ABOVE, is_relative=True)

    def gain(self, ours: str, peers: str) -> Metric:
        """The ratio of our case as a multiple of a peer's."""
        return replace(self.share(peers, ours), worse=Worse.BELOW)

    def memory(self, name: str) -> Metric:
        return Metric(self.suite, self.data, name, None, Worse.ABOVE, NOISY, MIB)

    def time(self, name: str, unit: float) -> Metric:
        tolerance, hardware = self.clock.tolerance, self.clock.hardware
        return Metric(self.suite, self.data, name, None, Worse.ABOVE, tolerance, unit, hardware)

    def speed(self, name: str, unit: float = GB, of: str = "original") -> Metric:
        size = f"{name.partition('/')[0]}/{of}"
        return replace(self.time(size, unit), bottom=name, worse=Worse.BELOW)

    def speeds(self, prefix: str) -> tuple[Metric, Metric]:
        return self.speed(f"{prefix}compress"), self.speed(f"{prefix}decompress")

    def lead(self, ours: str, peers: str) -> Metric:
        """Our speed as a multiple of a peer's, from their times."""
        tolerance = self.clock.tolerance
        return Metric(self.suite, self.data, peers, ours, Worse.BELOW, tolerance, is_relative=True)

    def cost(self, part: str, whole: str) -> Metric:
        """One of our times as a share of another."""
        return replace(self.lead(whole, part), worse=Worse.ABOVE)

    def beside(self, ours: str, peers: str, time: str = "decompress") -> tuple[Metric, Metric]:
        """The size and the speed of our case, as multiples of a peer's."""
        return self.share(ours, peers), self.lead(f"{ours}/{time}", f"{peers}/{time}")

    def growth(self, large: str, usual: str) -> Metric:
        """The cost of a job ten times as large, as a multiple."""
        return Metric(
            self.suite, self.data, large, usual, Worse.ABOVE, NOISY, limit=10 * (1 + NOISY)
        )
