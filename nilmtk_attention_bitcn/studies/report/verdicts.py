"""Who won a study, and which of the paper's claims it bears out."""

import math
from collections.abc import Sequence

from nilmtk_attention_bitcn.studies.intervals import Difference
from nilmtk_attention_bitcn.studies.paper import MEAN, PROPOSED, Claim, Printed
from nilmtk_attention_bitcn.studies.report import findings
from nilmtk_attention_bitcn.studies.report.document import Bold, Table
from nilmtk_attention_bitcn.studies.report.tables import name_of, number, with_interval
from nilmtk_attention_bitcn.studies.scores import ALWAYS_OFF, Scores


def winners(studies: Sequence[Scores]) -> Table:
    header = ["study", "winner", "runner-up", "lead", "how surely", "others", "training"]
    rows = [[each.study["title"], *_winner(each), findings.training(each)] for each in studies]
    return Table("winners", "Who won, by how much, and how surely.", header, rows)


def _winner(scores: Scores) -> list[str]:
    metrics = scores.study["metrics"][:2]
    means, ranked = {m: scores.grid(m)[MEAN] for m in metrics}, scores.ranked(metrics[0])

    def described(model: str) -> str:
        figures = (
            f"{name_of(m, with_unit=False)} {number(means[m][model], m, with_unit=True)}"
            for m in metrics
        )
        return f"{model}: {', '.join(figures)}"

    if len(ranked) < 2:
        return [", ".join(map(described, ranked)) or "-", "-", "-", "nothing to compare", "-"]
    leads = {rival: scores.advantage(ranked[0], rival, metrics[0]) for rival in ranked[1:]}
    rival = next((each for each in leads if leads[each].sign <= 0), ranked[1])
    verdict = "shown" if leads[rival].sign else "not shown"
    verdict += "" if rival == ranked[1] else f" against {rival}"
    peers = [model for model in ranked if "." in scores.chosen[model][0].class_path]
    others = [m for m in ranked[2:] if m in (scores.lead, *peers[:1], ALWAYS_OFF)]
    return [
        Bold(described(ranked[0])),
        described(ranked[1]),
        with_interval(leads[ranked[1]], metrics[0]),
        f"{verdict}, {_grounds(leads[rival])}",
        "; ".join(map(described, others)) or "-",
    ]


def claims(scores: Scores, printed: Printed) -> Table:
    rows = [
        [claim.text, *_judged(scores, claim)]
        for claim in printed.claims
        if {PROPOSED, *claim.rivals} <= {*scores.ranked(claim.metric)}
        and claim.appliance in (MEAN, *scores.appliances)
    ]
    caption = f"The paper's claims for {PROPOSED}. The lead is beyond any share that is claimed."
    return Table("claims", caption, ["claim", PROPOSED, "best rival", "lead", "verdict"], rows)


def _judged(scores: Scores, claim: Claim) -> list[str]:
    """A claim holds if the interval against each of its rivals is above zero."""
    metric, appliance = claim.metric, claim.appliance
    ranked, means = scores.ranked(metric, appliance), scores.grid(metric)[appliance]
    if not (rivals := [model for model in ranked if model in claim.rivals]):
        return ["-", "-", "-", "cannot be scored"]
    leads = [scores.advantage(PROPOSED, each, metric, appliance, claim.share) for each in rivals]
    verdict = "held" if all(lead.sign > 0 for lead in leads) else "not shown"
    verdict = f"{'did not hold' if leads[0].sign < 0 else verdict}, {_grounds(leads[0])}"
    if ALWAYS_OFF in ranked[: ranked.index(PROPOSED)]:
        verdict += "; no better than always-off"
    ours, theirs = (number(means[model], metric) for model in (PROPOSED, rivals[0]))
    return [ours, f"{theirs} ({rivals[0]})", with_interval(leads[0], metric), Bold(verdict)]


def _grounds(lead: Difference) -> str:
    if "seeds" not in lead.over:
        return "on one seed"
    if math.isnan(lead.margin):
        return f"on too few {lead.over[0]}"
    return f"over {' and '.join(lead.over)}" if len(lead.over) > 1 else "over seeds alone"
