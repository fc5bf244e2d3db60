"""From a Kannagara question to its plan."""

from collections.abc import Callable, Mapping

from sim.engine.kannagara.plan import Pool, PoolQuestion, kannagara
from sim.errors import quoted
from sim.scenario.schema import kannagara as schema
from sim.scenario.schema.validation import Steps
from sim.scenario.syntax import scalars
from sim.scenario.syntax.notation import checked, parse_notation
from sim.wording import dice, listing


class KannagaraPlanner:
    """`complain` is told the path and cause of each problem."""

    def __init__(
        self, personae: Mapping[str, Mapping[str, int]], complain: Callable[[Steps, str], None]
    ) -> None:
        self.personae, self._complain = personae, complain

    def plan(self, question: schema.Pool) -> PoolQuestion | None:
        ours = self._pool(question, ("pool",))
        theirs = self._pool(question.versus, ("pool", "versus")) if question.versus else None
        return ours and PoolQuestion(ours, question.difficulty, question.rolls, theirs)

    def _pool(self, roll: schema.Roll, at: Steps) -> Pool | None:
        if roll.dice is not None:
            pool = parse_notation(roll.dice)
        else:
            rolled, kept = (self._characteristic(roll, key, at) for key in ("roll", "keep"))
            pool = kannagara(rolled, kept)._replace(
                sides=roll.sides, explode=roll.explode, modifier=roll.modifier
            )
        try:
            return checked(pool._replace(reroll=frozenset(roll.reroll)))
        except ValueError as error:
            self._complain(at, str(error))
            return None

    def _characteristic(self, roll: schema.Roll, key: str, at: Steps) -> int:
        value: int | str = getattr(roll, key)
        if isinstance(value, int):
            return value
        if roll.persona is None:
            self._complain((*at, key), f"{quoted(value)} is not a number, and no persona is named")
        elif (persona := self.personae.get(roll.persona)) is not None:
            try:
                return persona[scalars.choice(value, tuple(persona), "characteristic")]
            except ValueError as error:
                self._complain((*at, key), str(error))
        return 0


def pool_text(pool: Pool) -> str:
    """What is really rolled: 7 dice, lowest 4."""
    kept = f"{'lowest' if pool.lowest else 'highest'} {pool.keep}"
    parts = [
        dice(pool.dice) + ("" if pool.sides == 6 else f" of {pool.sides} sides"),
        "all kept" if pool.keep == pool.dice else kept,
        f"reroll {listing(map(str, sorted(pool.reroll)))}" if pool.reroll else "",
        "exploding" if pool.explode else "",
        f"{pool.modifier:+}" if pool.modifier else "",
    ]
    return ", ".join(filter(None, parts))
