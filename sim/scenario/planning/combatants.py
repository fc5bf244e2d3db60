"""From a combatant to its plan: settle all that can't change once the dice are rolling."""

from collections.abc import Iterator

from sim.engine.ir.formula import Formula, Name, Operation
from sim.engine.oracle.plan import CombatantPlan, Effect, Power
from sim.errors import quoted
from sim.scenario.loading.reads import ReadLog
from sim.scenario.loading.resolving import Scenario
from sim.scenario.planning.effects import (
    Challenge,
    EffectPlanner,
    PlanningError,
    conditions,
    folded,
    keys_set,
    weights_of,
)
from sim.scenario.schema.definitions import AT_ARRIVAL, Combatant, Healing, Weapon
from sim.scenario.schema.formulas import FixedFormula
from sim.scenario.schema.groups import Group
from sim.scenario.schema.powers import CAMP_TRIGGERS
from sim.scenario.schema.questions import Task
from sim.scenario.schema.validation import Steps
from sim.scenario.syntax import limits
from sim.scenario.syntax.names import fold, match

# An effect that has no other keys than these does nothing.
CONDITIONS_AND_LIMITS = {
    *("source", "part", "when", "task", "to", "only", "uses", "per"),
    *("use_when", "use_on", "is_advised", "must"),
}


def specialties_of(who: Combatant) -> list[str]:
    """Its specialties, and then its traits."""
    return list(dict.fromkeys([*who.specialties, *who.traits]))


def is_part_of(effect: Effect, specialty: str) -> bool:
    """A specialty may have the name of one of a combatant's own keys, such as `healing`."""
    return effect.source == specialty and not effect.innate


def wields(weapon: Weapon, wanted: str | None) -> bool:
    return weapon.favorite if wanted == "favorite" else wanted in (None, weapon.kind)


def task_tags(scenario: Scenario) -> frozenset[str] | None:
    """The tags of a lone task, with `any`. None for another question."""
    question = scenario.question
    return frozenset(map(fold, ["any", *question.tags])) if isinstance(question, Task) else None


def suits(group: Group, tags: frozenset[str] | None) -> bool:
    """Whether a group is planned, given the `task_tags`.

    A lone task has only the groups for its tags. Any other question has all, since a saving throw
    is a task too.
    """
    return tags is None or (group.when.task is not None and fold(group.when.task) in tags)


class CombatantPlanner(EffectPlanner):
    """Plans combatants, and with them all whom their powers summon."""

    def __init__(self, scenario: Scenario, challenge: Challenge, reads: ReadLog) -> None:
        super().__init__(scenario, challenge, reads)
        self._sheets = scenario.combatants
        self._specialties = reads.watch(scenario.specialties, "specialties")
        self.sheets_summoned: dict[str, Combatant | None] = {}
        self._summoning: list[str] = []  # the summoned who are being planned, outermost first
        self._summons = 0

    def combatant(self, name: str, sheet: Combatant, at: Steps) -> CombatantPlan | None:
        """Its plan without its companions, or None if one of its specialties has a problem."""
        who = self.reads.watch(sheet, "combatants", name)
        with self.reads.part():
            if not all(each in self._specialties for each in specialties_of(who)):
                return None
            plan = self._with_effects(name, who, at)
        with self.reads.part():
            rating = self.number(who.dice, (*at, "dice"))
            if self.rules.bonus_die == "hit_point" and self.challenge.has_fights:
                joining = (e.bonus_dice for g, e in self._groups(who) if _joins_rating(g, e, who))
                rating = max(rating + sum(n for n in joining if isinstance(n, int)), 1)
            if (wounds := self.number(who.wounds, (*at, "wounds"))) >= rating:
                cause = f"must be fewer than its rating of {rating}, not {wounds}"
                raise PlanningError((*at, "wounds"), cause)
        with self.reads.part():
            armor = self._armor(who.armor, at) + (self._armor("shield", at) if who.shield else 0)
        return plan._replace(rating=rating, wounds=wounds, armor=armor)

    def summoned(self, name: str, at: Steps) -> CombatantPlan | None:
        self._summons += 1
        if name in self._summoning:
            raise _circle([*self._summoning[self._summoning.index(name) :], name], at)
        if self._summons > limits.SUMMONS or len(self._summoning) >= limits.SUMMON_DEPTH:
            most = f"{limits.SUMMONS} summons, or of {limits.SUMMON_DEPTH} who summon one another"
            raise PlanningError(at, f"over the limit of {most}")
        self.reads.note("combatants", name, "dice")
        sheet = self.sheets_summoned[name] = self._sheets.get(name)
        self._summoning.append(name)
        plan = self.combatant(name, sheet, ("combatants", name)) if sheet else None
        if plan:  # A status that it gives could summon too.
            self.statuses_given_by(plan.effects)
        self._summoning.pop()
        return plan

    def _with_effects(self, name: str, who: Combatant, at: Steps) -> CombatantPlan:
        """All of its plan except its rating, wounds and armor."""
        is_task, groups = self.challenge.kind == "task", list(self._groups(who))
        if len(groups) > limits.GROUPS:
            cause = f"over the limit of {limits.GROUPS} groups of effects"
            raise PlanningError((*at, "specialties"), cause)
        effects, toughness = [] if is_task else list(self._innate(who, at)), 0
        for group, effect in groups:
            toughness += self.number(group.toughness, ("specialties", effect.source, effect.part))
            if _joins_rating(group, effect, who) and self.rules.bonus_die == "hit_point":
                effect = effect._replace(bonus_dice=0)
            if keys_set(effect) - CONDITIONS_AND_LIMITS:
                effects.append(effect._replace(task="any") if is_task else effect)
        starts = {
            str(match(counter, self.challenge.counters)): self.number(start, (*at, "counters"))
            for counter, start in who.counters.items()
        }
        arrives = None if is_task or self._summoning else who.arrives
        return CombatantPlan(
            name=name,
            rating=0,
            toughness=toughness,
            wields=(who.weapon.kind, "favorite") if who.weapon.favorite else (who.weapon.kind,),
            reach=who.weapon.reach,
            tags=folded(who.tags),
            deals=folded(who.deals),
            effects=tuple(effects),
            statuses=() if self._summoning else self.statuses_given_by(effects),
            counters=tuple(sorted(start for start in starts.items() if start[1])),
            back_rank=who.rank == "back",
            target=who.target,
            weights=weights_of(who.weights),
            arrives=self.formulas([(("arrives",), arrives, AT_ARRIVAL)], at).get(("arrives",)),
        )

    def _groups(self, who: Combatant) -> Iterator[tuple[Group, Effect]]:
        """Those that suit the question and its weapon, each with its plan."""
        for name in specialties_of(who):
            for number, group in enumerate(self._specialties[name]):
                is_absent = self._summoning and group.trigger in CAMP_TRIGGERS
                if (
                    suits(group, self.challenge.task_tags)
                    and not is_absent
                    and _is_armed(group, who)
                ):
                    at = ("specialties", name, number)
                    yield group, self.group(name, number, _for_its_weapon(group), at)

    def _innate(self, who: Combatant, at: Steps) -> Iterator[Effect]:
        """The effects that its own keys stand for."""
        if who.healing and (healing := self._healing(who.healing, (*at, "healing"))).uses:
            yield healing
        if ward := self.ward(who):
            keys = [key for key in ("immune", "resists", "vulnerable") if getattr(who, key)]
            yield Effect(" and ".join(keys), ward=ward, innate=True)

    def _healing(self, healing: Healing, at: Steps) -> Effect:
        uses, dice, most_dice = (
            self.number(getattr(healing, key), (*at, key)) for key in ("uses", "dice", "at")
        )
        choices = self.formulas(healing.formulas(), at)
        return Effect(
            "healing",
            to="side" if healing.who == "ally" else "self",
            only=Operation("<=", (Name("dice", "it"), most_dice)),
            uses=uses,
            per="adventure",
            use_when=choices.get(("use_when",), 1),
            use_on=choices.get(("use_on",), 1),
            power=Power("action", (("heal", dice),), up_to=1),
            innate=True,
        )

    def _armor(self, armor: int | str, at: Steps) -> int:
        if isinstance(armor, int | FixedFormula):
            return self.number(armor, (*at, "armor"))
        return self.rules.armor[match(armor, self.rules.armor) or armor]


def _circle(names: list[str], at: Steps) -> PlanningError:
    cause = f"the summoned can't come round to summoning their own kind: {' -> '.join(names)}"
    return PlanningError(at, f"{cause}; summon a lesser {quoted(names[0])} that lacks this power")


def _is_armed(group: Group, who: Combatant) -> bool:
    return group.when.weapon is None or wields(who.weapon, group.when.weapon)


def _for_its_weapon(group: Group) -> Group:
    """The group without its `weapon` condition, which is known to hold."""
    if group.when.weapon is None:
        return group
    return group.model_copy(update={"when": group.when.model_copy(update={"weapon": None})})


def _joins_rating(group: Group, effect: Effect, who: Combatant) -> bool:
    """Whether its bonus dice are hit points, under `bonus_die: hit_point`."""
    if not isinstance(effect.bonus_dice, int) or not effect.bonus_dice or effect.task:
        return False
    if group.given("to", "only", "use_when", "use_on") or (group.given("uses") and not group.wild):
        return False
    return all(_holds_in_every_attack(part, who) for part in conditions(effect.when))


def _holds_in_every_attack(condition: Formula, who: Combatant) -> bool:
    if not isinstance(condition, Name) or condition.subject:
        return False
    if condition.word == "wields":
        return wields(who.weapon, condition.argument)
    return condition.word == "attacking"
