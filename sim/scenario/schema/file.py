"""The keys of a whole file.

A new section is a field here and in `Scenario`. Loading, paths and the JSON Schema follow from it.
"""

from typing import Any

from pydantic import Field

from sim.scenario.schema.definitions import Combatant, Group, Rules, Specialties
from sim.scenario.schema.fields import Many, Name, Named, Section
from sim.scenario.schema.groups import Status
from sim.scenario.schema.kannagara import Action, Characteristic, Pool
from sim.scenario.schema.questions import Adventure, Fight, Task
from sim.scenario.schema.studies import Builds, Expect, Parties, Ratings

QUESTIONS = ("pool", "task", "fight", "adventure", "action")
# The sections that define things by name, each with its field of DefinedNames.
NAMED_SECTIONS = {
    "specialties": "specialty",
    "statuses": "status",
    "classes": "character_class",
    "combatants": "combatant",
    "personae": "persona",
}
SHARED_SECTIONS = ("rules", *NAMED_SECTIONS)  # what `include` brings in
FILE_ONLY = ("include", "sweep")  # They are used up in loading, so no path can change them.


class File(Section):
    """A Wildkeep scenario. It asks one question: pool, action, task, fight or adventure."""

    name: Name | None = Field(None, description="A title for the results.")
    include: Many[str] = Field([], description="YAML or CSV files whose definitions this one uses.")
    rules: Rules = Field(default_factory=Rules, description="Rulings on what is left open.")
    specialties: Named[Many[Group]] = Field(
        {}, description="Each is one or more groups of effects."
    )
    statuses: Named[Status] = Field({}, description="What powers can give for a time.")
    classes: Named[Specialties] = Field({}, description="The specialties that each may take.")
    combatants: Named[Combatant] = Field({}, description="Heroes and monsters, by name.")
    personae: Named[Named[Characteristic]] = Field({}, description="Kannagara characteristics.")
    pool: Pool | None = Field(None, description="Ask about a Kannagara roll.")
    action: Action | None = Field(None, description="Ask about a Kannagara action of many rolls.")
    task: Task | None = Field(None, description="Ask about an Oracle task.")
    fight: Fight | None = Field(None, description="Ask about an Oracle fight.")
    adventure: Adventure | None = Field(None, description="Ask about fights and rests in a row.")
    sweep: Many[dict[str, Any]] = Field([], description="Paths and the values to try for each.")
    labels: dict[str, Name] = Field({}, description="For a swept path, its name in tables.")
    builds: Builds | None = Field(None, description="What `sim compare` tries.")
    parties: Parties | None = Field(None, description="What `sim parties` tries.")
    ratings: Ratings | None = Field(None, description="What `sim ratings` tries.")
    expect: Expect = Field({}, description="Ranges for `sim check`, such as win: 70%..95%.")
