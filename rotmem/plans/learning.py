"""Sort a bucket's evidence into families, and prove or revoke a plan for each."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from rotmem.domain import Example
from rotmem.plans import constants, lexicon
from rotmem.plans.bounds import find_bounds
from rotmem.plans.family import Family, State
from rotmem.plans.figures import figures, is_fraction
from rotmem.plans.guards import find_guards
from rotmem.plans.phrasing import find_forms
from rotmem.plans.proof import MAX_ROWS, MIN_SUPPORT, Candidate, find_plan, shortfall
from rotmem.plans.proposals import prompt_for
from rotmem.plans.tokens import skeleton
from rotmem.plans.traces import Instance
from rotmem.plans.wording import Wording

MIN_FAMILY = 3
MIN_OVERLAP = 0.4
MAX_LEADERS_PER_PAIR = 8
MAX_VARIANTS = 6
MAX_REPAIRS = 2
MAX_DESCRIBED = 300
MAX_PROPOSALS = 16
_INCIDENTAL_KINDS = frozenset({"word", "joint", "pronoun", *lexicon.INTERCHANGEABLE})


class _Evidence(NamedTuple):
    cluster: list[Instance]
    group: list[Instance]
    """All instances with the cluster's skeleton. Any of them may contradict its plans."""
    proposals: Sequence[str]


def learn(examples: Sequence[Example], proposals: Sequence[str] = ()) -> list[Family]:
    """The families in one bucket's strong evidence. The order of the examples does not matter."""
    if len(examples) < MIN_FAMILY:
        return []
    groups = defaultdict(list)
    for instance in _instances(examples):
        groups[skeleton(instance.reading)].append(instance)
    return [
        family
        for group in groups.values()
        for cluster in _clusters(group)
        for family in _families(_Evidence(cluster, group, proposals[-MAX_PROPOSALS:]))
    ]


def proposal_prompt(family: Family, examples: Sequence[Example]) -> str | None:
    """A prompt that asks for a plan, or None unless the evidence could prove one and lacks it."""
    if family.state != "unproven":
        return None
    members = set(family.members)
    instances = _instances([example for example in examples if example.id in members])
    varied = _varied([one for one in instances if _can_prove(one)])
    if len(varied) < MIN_SUPPORT or family.support >= len(varied):
        return None
    return prompt_for(varied)


def _instances(examples: Sequence[Example]) -> list[Instance]:
    """Shuffled the same way every time, so that any leading part is a fair sample."""
    ordered = sorted(
        examples, key=lambda e: (zlib.crc32(e.problem.encode(errors="replace")), e.id, e.answer)
    )
    return [instance for example in ordered if (instance := Instance.of(example))]


def _clusters(instances: Sequence[Instance]) -> Iterator[list[Instance]]:
    """Instances with much wording in common. Look-alikes stay together here."""
    clusters: list[list[Instance]] = []
    sizes: list[int] = []
    index: dict[tuple[str, str], list[int]] = {}
    for instance in filter(_can_prove, instances):
        pairs = dict.fromkeys(pairwise(instance.reading.keys))
        shared = Counter(number for pair in pairs for number in index.get(pair, ()))
        number, count = max(shared.items(), key=lambda item: item[1], default=(0, 0))
        if count and count >= MIN_OVERLAP * min(len(pairs), sizes[number]):
            clusters[number].append(instance)
            continue
        for pair in pairs:
            if len(index.setdefault(pair, [])) < MAX_LEADERS_PER_PAIR:
                index[pair].append(len(clusters))
        clusters.append([instance])
        sizes.append(len(pairs))
    return (cluster for cluster in clusters if len(cluster) >= MIN_FAMILY)


def _can_prove(instance: Instance) -> bool:
    return instance.example.right and not instance.example.replayed and instance.answer is not None


def _variant(instance: Instance) -> tuple[str, ...]:
    """The words of an instance that may change its computation."""
    return tuple([t.key for t in instance.reading.tokens if t.kind not in _INCIDENTAL_KINDS])


def _varied(instances: Sequence[Instance]) -> list[Instance]:
    """One instance for each set of quantities: the commonest wording first, and traces first."""
    variants = {instance: _variant(instance) for instance in instances}
    counts = Counter(variants.values())
    ranks = {variant: rank for rank, (variant, _) in enumerate(counts.most_common())}
    ordered = sorted(instances, key=lambda one: (not one.example.steps, ranks[variants[one]]))
    first = {instance.reading.values: instance for instance in reversed(ordered)}
    return [instance for instance in ordered if first[instance.reading.values] is instance]


def _families(evidence: _Evidence) -> Iterator[Family]:
    """One family for each computation in a cluster: "more" and "fewer" make two."""
    pending = evidence.cluster
    for _ in range(MAX_VARIANTS):
        if len(pending) < MIN_FAMILY:
            return
        family = _family(pending, evidence)
        yield family
        members = set(family.members)
        pending = [instance for instance in pending if instance.example.id not in members]


def _family(pending: list[Instance], evidence: _Evidence) -> Family:
    varied = _varied(pending)
    reason = f"{len(varied)} of the {MIN_SUPPORT} varied, verified answers that a proof needs"
    if len(varied) >= MIN_SUPPORT:
        reason = "no plan was found that gives the verified answers"
        rows, family = varied[:MAX_ROWS], None
        for _ in range(MAX_REPAIRS):
            if (candidate := find_plan(rows, evidence.proposals)) is None:
                break
            judged, dissent = _judge(candidate, evidence)
            family = judged if family is None or judged.state == "proven" else family
            unseen = [one for one in _varied(dissent) if one not in rows][:2]
            if not unseen:
                break
            rows = [*rows[: MAX_ROWS - len(unseen)], *unseen]
        if family and min(family.support, len({*family.members} & {*_ids(pending)})) >= MIN_SUPPORT:
            return family
    # Another wording that could be proven by itself gets its own turn.
    counts = Counter(map(_variant, pending))
    lead = _variant(varied[0])
    ours = [one for one in pending if (v := _variant(one)) == lead or counts[v] < MIN_SUPPORT]
    wording = Wording.of([one.reading for one in ours[:MAX_DESCRIBED]])
    rest = [one for one in evidence.group if not _can_prove(one) and wording.claims(one.reading)]
    return Family(_ids([*ours, *rest]), "unproven", reason, wording)


def _judge(candidate: Candidate, evidence: _Evidence) -> tuple[Family, list[Instance]]:
    """The family that a plan makes, and its members whose verified answers the plan misses.

    The wording comes from the instances that agree, so no contradiction has a say in whether it
    is a member, and more agreement can only bring more contradictions in.
    """

    @cache
    def answer(instance: Instance) -> Fraction | None:
        return candidate.plan.run(instance.reading.values)[candidate.plan.answers[0]]

    supporters = [one for one in evidence.cluster if one.answer == answer(one)]
    described = (supporters or candidate.sources)[:MAX_DESCRIBED]
    wording = Wording.of([one.reading for one in described])
    agreeing = set(supporters)
    others = [
        one
        for one in evidence.group
        if one not in agreeing
        and (
            wording.claims(one.reading) or (_is_rejected_replay(one) and one.answer == answer(one))
        )
    ]
    against = [one for one in others if one.contradicts(answer(one))]
    plan, guards = find_guards(candidate.plan, candidate.equal, described)
    plan, bounds = find_bounds(plan, described)
    plan, forms = find_forms(plan, wording, described)
    if unstated := constants.unstated(plan, wording):
        # They may belong to a name or a label: a rate to its country, a price to its zone.
        labels = constants.labels(plan, [one.reading for one in described])
        wording = wording.closed(labels, actors=constants.are_structural(unstated, described))
    elif constants.DAYS_A_YEAR in candidate.plan.lines:  # which holds of some years only
        wording = replace(
            wording, labels=constants.labels(plan, [one.reading for one in described])
        )
    support = len({one.example.problem for one in supporters})
    state: State = "proven"
    reason = f"the plan gives all {support} verified answers"
    if lacking := shortfall(candidate, supporters):
        state, reason = "unproven", lacking
    elif against:
        state, reason = "revoked", _contradiction(against[0])
    elif constants.follows_the_date(candidate.plan, unstated, [one.example for one in described]):
        state, reason = "unproven", "the plan uses a constant that may follow the date"
    elif not forms:
        state, reason = "unproven", "no verified solution can be worded for other problems"
    members, model = _ids([*supporters, *others]), _plainest(described)
    family = Family(members, state, reason, wording, plan, guards + bounds, support, forms, model)
    return family, [one for one in against if _can_prove(one)]


def _plainest(instances: Sequence[Instance]) -> str:
    """An answer to imitate. Its unit stays only if all have it: a noun may follow the problem."""
    answers = sorted((one.example.answer for one in instances), key=is_fraction, reverse=True)
    if len({re.sub(r"[-\d.,/]|\\[dt]?frac|[{}]", "", answer) for answer in answers}) == 1:
        return answers[0]
    return next(figures(answers[0])).text


def _is_rejected_replay(instance: Instance) -> bool:
    """Such evidence counts even when the traces that once let the wording fit are forgotten."""
    return instance.example.replayed and not instance.example.right


def _contradiction(instance: Instance) -> str:
    if instance.example.right:
        return f"the plan does not give the verified answer of {instance.example.id}"
    return f"the plan's answer was rejected in {instance.example.id}"


def _ids(instances: Sequence[Instance]) -> tuple[str, ...]:
    return tuple(sorted({instance.example.id for instance in instances}))
