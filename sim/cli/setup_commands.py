"""The commands that help a designer get started."""

import json
from pathlib import Path

import click

from sim.cli.options import PATH, example
from sim.errors import ScenarioError
from sim.wording import counted, plain, shell_word


def examples_folder() -> Path:
    """A wheel carries the examples inside the package. In a checkout they lie beside it."""
    package = Path(__file__).parents[1]
    return package / "examples" if (package / "examples").is_dir() else package.parent / "scenarios"


@click.command(epilog=example("init my-game"))
@click.argument("folder", metavar="DIR", type=PATH)
def init(folder: Path) -> None:
    """Copy the example scenarios and the library to DIR. No file is overwritten."""
    if any(
        path.exists() and not path.is_dir()
        for path in (folder, *folder.parents, folder / "library")
    ):
        raise ScenarioError(f"{folder}: a file is in the way of this folder")
    examples, copied = examples_folder(), 0
    for source in sorted(
        path for path in examples.rglob("*") if path.suffix in (".yaml", ".json", ".csv")
    ):
        target = folder / source.relative_to(examples)
        if target.exists() or target.is_symlink():
            print(plain(f"Kept your {target}"))
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(source.read_bytes())
        copied += 1
    first = shell_word(str(folder / "varl-vs-goblin.yaml"))
    print(plain(f"Copied {counted(copied, 'file')} to {folder}. Try: sim run {first}"))


@click.command(epilog=example("schema > scenario.schema.json"))
def schema() -> None:
    """Print the JSON Schema of scenario files, for editors."""
    from sim.scenario.schema.file import json_schema

    print(json.dumps(json_schema(), indent=1))


COMMANDS = [init, schema]
