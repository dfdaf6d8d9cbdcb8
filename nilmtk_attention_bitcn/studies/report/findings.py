"""How a study was made, in words: its data, its training and its departures from the paper's."""

from collections.abc import Iterator, Sequence
from typing import Any

from nilmtk_attention_bitcn.studies import paper
from nilmtk_attention_bitcn.studies.results import Result
from nilmtk_attention_bitcn.studies.scores import Scores

_VERBS = {"train": "Trained", "validate": "Validated", "test": "Tested"}


def setting(scores: Scores) -> Iterator[str]:
    """What a reader must know beside the scores."""
    study, roles = scores.study, scores.study["houses"]
    trained, tested = (_listed(roles[role]) for role in ("train", "test"))
    if any(each.fold for each in scores.results.values()):
        split = f"Each of {tested} is tested on models trained on the others"
    else:
        split = f"Trained on {trained or 'nothing'} and tested on {tested}"
    houses = [house for each in roles.values() for house in each]
    yield f"{split}, at {study['sample_rate']} s."
    if any(each["from_tables"] for each in houses):
        yield "The data is a processed copy, not like for like with published figures."
    if averaged := study["averaged"]:
        yield f"Means are over: {', '.join(averaged)}."
    if doubted := study["on_off_only"]:
        yield f"In the means of on and off, but not of errors: {', '.join(doubted)}."
    yield from dict.fromkeys(
        f"In {house['name']}, the meter of the {name} also measures: {', '.join(others)}."
        for house in houses
        for name, others in house.get("shared", {}).items()
    )
    if helped := [m for m, (r, *_) in scores.chosen.items() if r.training.get("simulated_homes")]:
        yield f"Also trained on made-up homes: {', '.join(helped)}."
    if waiting := {each.model for each in scores.results.values()} - {*scores.chosen}:
        yield f"Not yet tested in every house, and so left out: {', '.join(sorted(waiting))}."
    if scores.printed and is_early(scores):
        yield "Training stopped far short of the paper's, so this says little of its claims."
    yield from study["notes"]


def common_setting(studies: Sequence[Scores]) -> list[str]:
    """The lines that are true of every one of several studies, and so need saying only once."""
    first, *others = ([*setting(each)] for each in studies)
    return [line for line in first if others and all(line in each for each in others)]


def training(scores: Scores) -> str:
    """The recipe and budget of the protocol's first model, if it is one of this package's."""
    facts = scores.chosen[scores.lead][0].training
    if "recipe" not in facts:
        return "-"
    if facts["recipe"] == "paper":
        return f"the paper's recipe, {facts['passes']:g} passes (it has {facts['paper_passes']})"
    recipe = f"the {facts['recipe']} recipe"
    if "simulated_homes" not in facts:
        recipe += " of releases 0.2 and 0.3"
    elif facts["simulated_homes"]:
        recipe += " with made-up homes"
    return f"{recipe}, {facts['steps']:,} steps"


def is_early(scores: Scores) -> bool:
    """Whether the protocol's first model had under half of the paper's passes over the rows."""
    facts = scores.chosen[scores.lead][0].training
    return "recipe" in facts and facts["passes"] < facts["paper_passes"] / 2


def particulars(scores: Scores) -> Iterator[str]:
    study = scores.study
    for role, verb in _VERBS.items():
        if houses := study["houses"][role]:
            yield f"{verb} on {'; '.join(map(_described, houses))}."
    for house, runs in study["test_runs"].items():
        counts = ", ".join(f"{name} {count}" for name, count in runs.items())
        yield f"Runs in the test data of {house}: {counts}."
    if thresholds := study.get("thresholds"):
        yield f"On from: {', '.join(f'{name} {watts:g} W' for name, watts in thresholds.items())}."
    versions = (each for result in scores.results.values() for each in result.versions.items())
    yield f"Installed: {', '.join(' '.join(each) for each in dict.fromkeys(versions))}."


def _listed(houses: list[dict[str, Any]]) -> str:
    numbers: dict[str, list[str]] = {}
    for data, _, number in (each["name"].rpartition(" house ") for each in houses):
        numbers.setdefault(data, []).append(number)
    return "; ".join(f"{data} {', '.join(each)}" for data, each in numbers.items())


def _described(house: dict[str, Any]) -> str:
    facts = [f"{house['rows']:,} rows", f"{house['from'][:10]} to {house['to'][:10]}"]
    facts += [f"no {name}" for name in house["lacks"]]
    return f"{house['name']} ({', '.join(facts)})"


def departures(scores: Scores) -> Iterator[str]:
    """From the paper's procedure, besides the data's."""
    if (period := scores.study["sample_rate"]) != paper.PERIOD:
        yield f"A sample every {period} s, not every {paper.PERIOD} s."
    if set(names := scores.appliances) != set(paper.APPLIANCES):
        yield f"The appliances are {', '.join(names)}, not {', '.join(paper.APPLIANCES)}."
    models: dict[str, list[str]] = {}
    for model, (first, *_) in scores.chosen.items():
        for departure in _training_departures(first) if "recipe" in first.training else []:
            models.setdefault(departure, []).append(model)
    for departure, labels in models.items():
        yield f"{departure}: {', '.join(labels)}."


def _training_departures(result: Result) -> Iterator[str]:
    training = result.training
    if training["recipe"] != "paper":
        yield "The default recipe's inputs, outputs, loss, augmentation and optimiser"
    if training["filters"] != training["paper_filters"]:
        yield f"{training['filters']} filters, not {training['paper_filters']}"
    if not training["windowed"]:
        yield "The shared pass, on a few long crops a step, not on 128 windows"
    if training["context"] != paper.WINDOW:
        yield f"A context of {training['context']:,} samples, not {paper.WINDOW}"
    if round(training["passes"]) != training["paper_passes"]:
        yield f"{training['passes']:g} passes over the rows, not {training['paper_passes']}"
    for option in result.options.keys() & {"learning_rate", "batch_size"}:
        yield f"A {option} of {result.options[option]}"
