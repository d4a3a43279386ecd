"""Arguments in, text out. Whatever is slow to import is imported by the command that needs it."""

from pathlib import Path

import click

from rotmem.cli import (
    agents,
    dashboard,
    doctor,
    evaluation,
    feeding,
    lifecycle,
    listing,
    memory,
    service,
    solving,
    statistics,
    transfer,
)
from rotmem.cli.common import Place
from rotmem.errors import RotmemError

SECTIONS: dict[str, list[click.Command]] = {
    "Run": [lifecycle.up, lifecycle.down, lifecycle.status, lifecycle.serve, service.service],
    "Use": [solving.solve, solving.recall, feeding.ingest, solving.feedback, agents.mcp],
    "Look": [statistics.stats, listing.find, memory.show, dashboard.dashboard, evaluation.eval],
    "Maintain": [doctor.doctor, memory.grow, memory.forget, transfer.export, memory.reembed],
}


class Main(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except RotmemError as error:
            raise click.ClickException(str(error)) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{c.name:9}", c.get_short_help_str(66)) for c in commands])


@click.group(
    "rotmem",
    cls=Main,
    commands=[command for commands in SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option("--config", type=click.Path(path_type=Path), help="Settings, as in config.toml.")
@click.option("--namespace", envvar="ROTMEM_NAMESPACE", help="The pool of memory. [default]")
@click.option("--url", envvar="ROTMEM_URL", help="A daemon elsewhere; its key is in ROTMEM_KEY.")
@click.version_option(package_name="rotmem")
@click.pass_context
def main(ctx: click.Context, config: Path | None, namespace: str | None, url: str | None) -> None:
    """A self-improving memory for reasoning models.

    \b
    rotmem up
    rotmem ingest solved.jsonl
    rotmem solve "Ann has 3 bags of 12 pears. How many pears has she?"
    """
    ctx.obj = Place(config, namespace, url)
