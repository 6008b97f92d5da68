"""Runs a whole process, plainly or in a pseudo-terminal, and says what it cost."""

import fcntl
import os
import pty
import resource
import select
import shutil
import signal
import struct
import subprocess
import tempfile
import termios
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

BINARY = os.environ.get("FENCESCOPE", str(Path(__file__).parents[2] / "target/release/fencescope"))
Command = Sequence[str | Path]


@dataclass
class Cost:
    seconds: float
    mebibytes: float
    code: int
    output: bytes
    cpu_seconds: float


def capped(memory: int | None) -> Callable[[], None] | None:
    return None if memory is None else lambda: resource.setrlimit(resource.RLIMIT_AS, (memory, memory))


def run(command: Command, patience: int = 120, memory: int | None = None) -> Cost:
    """The exit code is 124 after `patience` seconds."""
    # A child's peak memory starts from its parent's, so a small program in between measures it.
    with tempfile.NamedTemporaryFile() as usage, tempfile.TemporaryFile() as output:
        timed: Command = [shutil.which("time") or "time", "-q", "-f", "%U %S %M", "-o", usage.name, "timeout", str(patience), *command]
        start = time.perf_counter()
        code = subprocess.call(timed, stdin=subprocess.DEVNULL, stdout=output, stderr=output, preexec_fn=capped(memory))
        seconds = time.perf_counter() - start
        output.seek(0)
        user, system, kibibytes = map(float, usage.read().split()[-3:])
        return Cost(seconds, kibibytes / 1024, code, output.read(64 << 20), user + system)


def bare_seconds(command: Command) -> float:
    """For commands so quick that the programs around them in `run` would be most of the time."""
    start = time.perf_counter()
    subprocess.call(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


class Screen:
    """The binary on a 120x40 terminal."""

    FRAME_END = b"\x1b[?25l"

    def __init__(self, arguments: Command, memory: int | None = None) -> None:
        self.terminal, child_side = pty.openpty()
        fcntl.ioctl(child_side, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
        self.started, self.output = time.perf_counter(), b""
        self.child = subprocess.Popen(
            [BINARY, *arguments], stdin=child_side, stdout=child_side, stderr=child_side,
            start_new_session=True, preexec_fn=capped(memory),  # noqa: PLW1509 (no threads here)
        )  # fmt: skip
        os.close(child_side)
        self.read_until(self.FRAME_END, 30)
        self.first_frame = time.perf_counter() - self.started

    def read_until(self, mark: bytes, patience: float) -> bool:
        seen = b""
        while mark not in seen:
            if not select.select([self.terminal], [], [], patience)[0]:
                return False
            fresh = os.read(self.terminal, 1 << 16)
            seen, self.output = seen[-len(mark) :] + fresh, self.output[-(1 << 16) :] + fresh
        return True

    def has_shown(self, words: bytes) -> bool:
        return words in self.output

    def settle(self, patience: float) -> bool:
        """Waits until no more frames come, which means that the background work is done."""
        deadline = time.perf_counter() + patience
        while self.read_until(self.FRAME_END, 0.3):
            if time.perf_counter() > deadline:
                return False
        return True

    def press(self, key: str) -> float:
        start = time.perf_counter()
        os.write(self.terminal, key.encode())
        self.read_until(self.FRAME_END, 30)
        return time.perf_counter() - start

    def close(self) -> int:
        self.child.send_signal(signal.SIGTERM)
        code = self.child.wait()
        os.close(self.terminal)
        return code
