"""The sources' worked examples with their own dice, and the ways to choose a trial."""

import pytest

import sim
from tests.support import DUEL, EXAMPLES, HERO, VARL, fight, refusal

SECOND_FIGHT = "2 2 4 5 / 3 5; 1 3 5 5 / 1 3"


@pytest.mark.parametrize(("roll", "total"), [(7, 21), (1, 10)])
def test_kannagaras_example(roll, total):
    assert (
        sim.replay({"pool": {"roll": roll, "keep": 4}}, dice="6 6 5 4 3 2 1").measures["total"]
        == total
    )


def test_the_door():
    story = sim.replay({"combatants": {"varl": HERO}, "task": {"who": "varl"}}, dice="2 4 5")
    assert (story.outcome, story.measures["successes"]) == ("success", 2)


def test_the_first_fight():
    story = sim.replay(fight(), dice="2 2 4 / 3 5; 3 5 5 / 1 3; 1 4 6 / 5")
    assert [list(turn.dice_left.values()) for turn in story.turns] == [[3, 2], [3, 1], [2, 0]]
    assert story.outcome == "win"


def test_the_second_fight_has_a_slip():
    assert "turn 2: foe rolls 1 die, but 2 were given" in refusal(
        fight(VARL), sim.replay, dice=SECOND_FIGHT
    )


def test_the_second_fight_replays_if_the_wounded_keep_their_dice():
    story = sim.replay(fight(VARL, rules={"wounds": "keep_dice"}), dice=SECOND_FIGHT)
    assert [list(turn.dice_left.values()) for turn in story.turns] == [[3, 1], [3, 0]]


def test_it_stops_where_the_dice_run_out():
    story = sim.replay(fight(), dice="2 2 4 / 3 5")
    assert (story.outcome, story.lines[-1]) == (None, "The dice ran out here.")


@pytest.mark.parametrize(
    ("scenario", "dice", "cause"),
    [
        (fight(), "2 2 7 / 3 5", "not a face"),
        (fight(), "2 2 4", "expected the dice of hero and foe"),
        (fight(), "1>5 2 4 / 3 5", "not rerolled"),
        (fight(), "4 4 4 / 1 1; 1 1 1 / 1", "over after 1 turn"),
        ({"pool": "2d6!!"}, "6 1", "explodes"),
        ({"pool": {"dice": "2d6", "reroll": 1}}, "1 3", "1>2"),
    ],
)
def test_dice_that_cannot_have_been_rolled(scenario, dice, cause):
    assert cause in refusal(scenario, sim.replay, dice=dice)


def test_find_gives_the_first_such_trial():
    found = sim.replay(fight(), find="loss")
    outcomes = [sim.replay(fight(), trial=trial).outcome for trial in range(found.trial + 1)]
    assert outcomes.index("loss") == found.trial


def test_what_cannot_be_found_exits_1(cli):
    cli("run", DUEL, "--trials", 1000, "--out", "few")
    ran = cli("replay", "few", "--find", "retreat")
    assert (ran.status, ran.err) == (1, "none of the first 1,000 trials ends in retreat\n")


def test_a_folder_replays_with_its_own_seed_and_cells():
    scenario = EXAMPLES / "how-many-goblins.yaml"
    sim.run(scenario, trials=100, seed=5, out="saved")
    assert (
        sim.replay("saved", cell=9, trial=42).lines
        == sim.replay(scenario, seed=5, cell=9, trial=42).lines
    )
    assert "--trial" in refusal("saved", sim.replay, trial=100)


def test_a_typical_loss_has_the_median_length_of_the_first_hundred():
    scenario = fight({"dice": 6, "armor": "plate"}, {"dice": 6, "armor": "plate"})
    trials = sim.run(scenario, trials=1000, save_trials=True, out="saved").trials
    losses = trials.filter(outcome="loss").sort("trial").head(100).collect()
    usual = losses.filter(turns=losses["turns"].sort()[49])
    assert losses["turns"].n_unique() > 3
    assert sim.replay(scenario, find="loss", typical=True).trial == usual["trial"][0]


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ({"foes": "rat", "win_when": "turn == 1"}, "The fight is won: its win_when holds."),
        ({"foes": "rat", "lose_when": "turn == 1"}, "The fight is lost: its lose_when holds."),
        ({"foes": {"rat": "1d1 - 1"}}, "There are no foes, so the fight is won."),
        ({"foes": "rat", "failure": []}, "The fight is not won (unfinished)."),
        ({"table": "1d2", "rows": {3: {"foes": "rat"}}}, "No row has that number"),
        ({"choose": [{"foes": "rat", "when": "heroes > 1"}]}, "None of its ways is open"),
        ({"task": {"who": "together", "successes": 2}}, "They need 2 successes in all, and fail."),
    ],
)
def test_a_replay_says_how_a_step_ended(step, said):
    scenario = {
        "rules": {"faces": ["miss", "miss"], "max_turns": 2},
        "combatants": {"hero": {"dice": 1}, "rat": {"dice": 1}},
        "adventure": {"heroes": "hero", "steps": [step]},
    }
    assert said in sim.replay(scenario).text
