"""What a study's results say, in words: of its data, of the paper, and of other packages."""

from collections.abc import Iterator

from nilmtk_attention_bitcn.studies import paper
from nilmtk_attention_bitcn.studies.paper import PROPOSED, Claim, Printed
from nilmtk_attention_bitcn.studies.report.document import Bold, Table
from nilmtk_attention_bitcn.studies.report.tables import cells
from nilmtk_attention_bitcn.studies.results import Result
from nilmtk_attention_bitcn.studies.scores import ALWAYS_OFF, ERRORS, Scores, best_of


def setting(scores: Scores) -> Iterator[str]:
    study = scores.study
    for role, verb in (("train", "Trained"), ("validate", "Validated"), ("test", "Tested")):
        houses = [
            f"{each['name']} ({each['rows']:,} rows, {each['from'][:10]} to {each['to'][:10]}"
            + "".join(f", no {name}" for name in each["lacks"])
            + ")"
            for each in study["houses"][role]
        ]
        if houses:
            yield f"{verb} on {'; '.join(houses)}."
    yield f"A row is {study['sample_rate']} s."
    for house, runs in study["test_runs"].items():
        counts = ", ".join(f"{name} {count}" for name, count in runs.items())
        yield f"Runs in the test data of {house}: {counts}."
    if any(each["from_tables"] for houses in study["houses"].values() for each in houses):
        yield (
            "The data was converted from house tables, not from an original distribution, so the "
            "figures are not like for like with published ones."
        )
    if averaged := study.get("averaged"):
        yield f"Means are over: {', '.join(averaged)}."
    if made_up := [m for m, (r, *_) in scores.chosen.items() if r.training.get("simulated_homes")]:
        yield f"Trained on made-up homes as well: {', '.join(made_up)}."
    yield from study["notes"]
    versions = (each for result in scores.results.values() for each in result.versions.items())
    yield f"Installed: {', '.join(' '.join(each) for each in dict.fromkeys(versions))}."


def departures(scores: Scores) -> Iterator[str]:
    """From the paper's procedure, besides the data's."""
    if (period := scores.study["sample_rate"]) != paper.PERIOD:
        yield f"A sample every {period} s, not every {paper.PERIOD} s."
    names = list(next(iter(scores.study["test_runs"].values())))
    if set(names) != set(paper.APPLIANCES):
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


def claims(scores: Scores, house: str, printed: Printed) -> Table:
    rows = [
        [claim.text, *_verdict(scores, house, claim)]
        for claim in printed.claims
        if {PROPOSED, *claim.rivals} <= set(scores.chosen)
        and claim.appliance in scores.grid(house, claim.metric)
    ]
    caption = f"The paper's claims for {PROPOSED}, on {house}."
    training = scores.chosen[scores.lead][0].training
    if "recipe" in training and training["passes"] < training["paper_passes"] / 2:
        caption += (
            f" It had {training['passes']:g} of the paper's {training['paper_passes']} passes over "
            "the rows, so the verdicts are on early training only."
        )
    return Table(caption, ["claim", PROPOSED, "best rival", "always off", "verdict"], rows)


def _verdict(scores: Scores, house: str, claim: Claim) -> list[str]:
    """A difference counts if it is more than the standard deviation of either model's seeds."""
    means, spreads = (
        scores.grid(house, claim.metric, each)[claim.appliance] for each in ("mean", "std")
    )
    rival = best_of(means[list(claim.rivals)], claim.metric)
    if rival is None:
        return ["-", "-", "-", "cannot be scored"]
    sign = 1 if claim.metric in ERRORS else -1
    margin = sign * (means[rival] * (1 - claim.share) - means[PROPOSED])
    verdict = "held" if margin > 0 else "did not hold"
    if spreads[[PROPOSED, rival]].isna().any():
        verdict += ", on one seed"
    elif abs(margin) <= spreads[[PROPOSED, rival]].max():
        verdict = "not shown: the difference is within the spread"
    if ALWAYS_OFF in means and sign * (means[ALWAYS_OFF] - means[PROPOSED]) <= 0:
        verdict += "; no better than always-off"
    text = cells(scores, house, claim.metric)[claim.appliance].map("{}".format)
    return [text[PROPOSED], f"{text[rival]} ({rival})", text.get(ALWAYS_OFF, "-"), Bold(verdict)]


def against_peers(scores: Scores, house: str) -> Table:
    """The lead against the best of the models that were named by an import path."""
    lead = scores.lead
    peers = [name for name, (each, *_) in scores.chosen.items() if "." in each.class_path]
    peers = [name for name in peers if name != lead]
    rows = []
    for metric in ("mae", "f1"):
        for appliance, means in scores.grid(house, metric).items():
            if peer := best_of(means[peers], metric):
                winner = lead if best_of(means[[lead, peer]], metric) == lead else Bold(peer)
                winner = "neither" if means[lead] == means[peer] else winner
                ratio = f"{means[lead] / means[peer]:.2f}" if means[peer] else "-"
                figures = [f"{means[lead]:.2f}", f"{means[peer]:.2f} ({peer})", ratio]
                rows.append([metric.upper(), appliance, *figures, winner])
    caption = f"{lead} against the best of {', '.join(peers)}, on {house}."
    seconds = {name: each.seconds["training_cpu"] for name, (each, *_) in scores.chosen.items()}
    if seconds[lead]:
        times = ", ".join(f"{name} {seconds[name] / seconds[lead]:.1f}" for name in peers)
        caption += f" Their training times, as multiples of its own: {times}."
    return Table(caption, ["score", "appliance", lead, "best peer", "ratio", "winner"], rows)
