"""The entry point. It imports the rest late, so that even an early Ctrl-C ends without fuss."""

import gc
import os


def main() -> None:
    gc.set_threshold(100_000)  # Importing, compiling and tracing make much that is not garbage.
    try:
        from sim.cli.main import main as run_and_exit

        run_and_exit()
    except KeyboardInterrupt:
        os._exit(130)


if __name__ == "__main__":
    main()
