"""`rotmem stats`."""

from typing import Any

from rotmem.cli.common import Place, brief, command, counted

SHOWN = 7


@command
def stats(place: Place) -> None:
    """Show growth, and what memory saves against the control."""
    with place.client() as client:
        found = client.stats()
    place.report(found, lambda: _text(found))


def recurrence_text(found: dict[str, int]) -> str:
    text = (
        f"{found['recurring'] / max(1, found['sampled']):.0%} of the problems in memory recur in "
        f"wording ({found['recurring']} of {found['sampled']} sampled)."
    )
    if found["with_method"]:
        text += (
            f" Of the {found['with_method']:,} with a method, "
            f"{found['by_method'] / found['with_method']:.0%} share it with another."
        )
    return text


def _text(found: dict[str, Any]) -> str:
    learning = found["learning"]["input_tokens"] + found["learning"]["output_tokens"]
    sections = {
        "Memory": [
            ", ".join(counted(found[name + "s"], name) for name in ("trace", "step", "edge")),
            *_counts("traces", found["states"] | found["evidence"]),
            *_counts("sources", {one["source"]: one["traces"] for one in found["sources"]}),
            *_counts("plans", found["plans"]),
            *([recurrence_text(found["recurrence"])] if found["traces"] else []),
        ],
        "Growth": [
            f"{day['day']}  {counted(day['traces'], 'trace')} ({day['learned']:,} learned), "
            f"{counted(day['solves'], 'solve')}"
            + (f", about {day['saved_tokens']:,} output tokens saved" * bool(day["saved_tokens"]))
            for day in found["days"][-SHOWN:]
        ],
        "Solves": [
            f"{found['solves']:,}, with {found['input_tokens']:,} tokens in and "
            f"{found['output_tokens']:,} out; {learning:,} tokens spent on learning",
            *_savings(found["savings"]),
            *_counts("ways", found["ways"]),
            *_counts("passed through", found["bypasses"]),
            _agreement(found["agreement"]),
        ],
        "Against the control, for one solve, with 95% intervals": [
            line for one in found["comparisons"] for line in _comparison(one)
        ]
        or ["Too little data: `auto` has not used memory yet."],
        "Largest families": [
            f"{one['id']}  {one['state']:8} {one['members']:4}  {brief(one['wording'], 50)}"
            for one in found["families"][:SHOWN]
        ],
        "Strong answers that conflict, and are not replayed": [
            f"{brief(one['problem'], 50)}  "
            + "; ".join(
                f"{'' if said['correct'] else 'not '}{brief(said['answer'], 20)} ({said['origin']})"
                for said in one["answers"]
            )
            for one in found["conflicts"]
        ],
    }
    return "\n\n".join("\n  ".join([title, *lines]) for title, lines in sections.items() if lines)


def _savings(found: dict[str, Any] | None) -> list[str]:
    return [
        f"saved on {counted(one['solves'], 'solve')}, net of drafts and learning: "
        f"{one['output_tokens']:,} tokens out, {one['input_tokens']:,} in, ${one['dollars']:.4f}"
        for one in filter(None, [found])
    ]


def _counts(title: str, counts: dict[str, int]) -> list[str]:
    parts = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    return [f"{title}: {parts}"] if counts else []


def _agreement(found: dict[str, Any]) -> str:
    precision = f"too little data for its precision ({found['labelled']} labelled)"
    if found["precision"]:
        precision = f"{_interval(found['precision'], '.0%')} right, of {found['labelled']} labelled"
    return f"agreement: {counted(found['agreed'], 'solve')}; {precision}"


def _comparison(one: dict[str, Any]) -> list[str]:
    thin = "too little data"
    points = f"{thin} ({one['labelled']} and {one['control_labelled']} strong verdicts)"
    return [
        f"{one['way']} on {one['situation']} matches, {one['model']}"
        f"{', withdrawn' * one['withdrawn']}: {one['solves']:,} against {one['control_solves']:,}",
        f"  output tokens  {_interval(one['output_tokens'], '+.0f') or thin}",
        f"  dollars        {_interval(one['dollars'], '+.6f') or thin}",
        f"  accuracy       {_interval(one['accuracy'], '+.0%') or points}",
    ]


def _interval(found: dict[str, float] | None, form: str) -> str:
    return (
        f"{found['value']:{form}} [{found['low']:{form}}, {found['high']:{form}}]" if found else ""
    )
