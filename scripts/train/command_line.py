"""What the scripts share: they refuse bad usage and bad files as `lockstep` does."""

import argparse
import sys
from collections.abc import Callable
from typing import NoReturn

from user_files import InputError

MAX_COUNT = 10**9
EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130


def fail(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(EXIT_BAD_INPUT)


class OneLineParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        fail(message)


def between(kind: type[float], lowest: float, highest: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if lowest <= kind(text) <= highest:
                return kind(text)
        except ValueError:
            pass
        noun = "a whole number" if kind is int else "a number"
        raise argparse.ArgumentTypeError(f"'{text}' is not {noun} from {lowest} to {highest}")

    return parse


count = between(int, 1, MAX_COUNT)
learning_rate = between(float, 1e-12, 1)


def run_or_explain(work: Callable[[], None]) -> None:
    try:
        work()
    except InputError as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
