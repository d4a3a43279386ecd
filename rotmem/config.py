"""Settings: defaults, then config.toml, which explains each, then ROTMEM_<SECTION>__<KEY>."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from rotmem.errors import BadInput

NAMESPACE_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
Namespace = Annotated[str, Field(pattern=NAMESPACE_PATTERN)]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Price = Annotated[float, Field(ge=0)]
Seconds = Annotated[float, Field(gt=0)]
AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Auto = Annotated[Literal["auto"], AnyCase]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Key(Section):
    key: str = Field(min_length=16, repr=False)
    namespace: Namespace
    scope: Annotated[Literal["solve", "all"], AnyCase] = "solve"


class ServerSettings(Section):
    host: str = "127.0.0.1"
    port: int = Field(default=8687, ge=1, le=65535)
    api_key: str = Field(default="", repr=False)
    keys: tuple[Key, ...] = ()
    drain_seconds: Seconds = 60
    unread_seconds: Seconds = 60

    @property
    def url(self) -> str:
        """Where a client on this machine finds the daemon."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"


class DatabaseSettings(Section):
    url: str = Field(default="", repr=False)
    allow_old_pgvector: bool = False


class ModelSettings(Section):
    url: str = Field(default="", pattern=r"^$|^https?://\S+$")
    name: str = ""
    api_key: str = Field(default="", repr=False)
    max_tokens: int = Field(default=0, ge=0)
    temperature: Annotated[float, Field(ge=0, le=2)] | Auto = "auto"
    stall_seconds: Seconds = 300
    vllm_args: tuple[str, ...] = ()
    input_price: float = Field(default=0.11, ge=0)
    output_price: float = Field(default=1.26, ge=0)
    prices: dict[str, tuple[Price, Price]] = {}

    def cost(self, input_tokens: float, output_tokens: float, model: str = "") -> float:
        """In dollars."""
        reading, writing = self.prices.get(model, (self.input_price, self.output_price))
        return (input_tokens * reading + output_tokens * writing) / 1e6


class EmbeddingSettings(Section):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    device: Annotated[Literal["auto", "cpu", "cuda"], AnyCase] = "auto"
    quantized: bool = True


class GraphSettings(Section):
    edge_threshold: Share = 0.85
    max_degree: Count = 8
    entry_weight: Share = 0.8
    min_reward: float = 0.85
    max_steps: Count = 8
    close: Share = 0.6
    related: Share = 0.4
    draft: Share = 0.3
    family_traces: Count = 24


class SolvingSettings(Section):
    control: bool = True
    replay: bool = True
    recall_seconds: Seconds = 2
    thinking_cap: Count = 1024
    memory_chars: Count = 3000
    max_queued: Count = 512


class GradingSettings(Section):
    seconds: Seconds = 5
    checker: tuple[str, ...] = ()
    checkers: dict[Namespace, tuple[str, ...]] = {}
    checker_seconds: Seconds = 30

    def checker_of(self, namespace: str) -> tuple[str, ...]:
        return self.checkers.get(namespace, self.checker)


class LearningSettings(Section):
    interval_seconds: Seconds = 10
    agreement: bool | Auto = "auto"
    agreement_samples: Count = 4
    calibration_problems: int = Field(default=40, ge=0, le=10_000)
    daily_tokens: int = Field(default=500_000, ge=0)
    unverified_days: float = Field(default=30, gt=0)
    verified_days: float = Field(default=0, ge=0, le=36_500)

    def spends_on(self, model_kind: str) -> list[str]:
        """The kinds of work that cost tokens and are allowed."""
        asked = ["compile", "propose", "agree"] if self.agrees(model_kind) else []
        return [*(["calibrate"] if self.calibration_problems else []), *asked]

    def agrees(self, model_kind: str) -> bool:
        """Whether learning may spend tokens. Those of a server at `model.url` may cost money."""
        return model_kind != "server" if self.agreement == "auto" else self.agreement


class EndpointSettings(Section):
    learn_in: tuple[Namespace, ...] = ()
    replay_in: tuple[Namespace, ...] = ()
    share_in: tuple[Namespace, ...] = ()


class LogSettings(Section):
    level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = "info"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="ROTMEM_", env_nested_delimiter="__", extra="forbid", frozen=True
    )

    server: ServerSettings = ServerSettings()
    database: DatabaseSettings = DatabaseSettings()
    model: ModelSettings = ModelSettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    graph: GraphSettings = GraphSettings()
    solving: SolvingSettings = SolvingSettings()
    grading: GradingSettings = GradingSettings()
    learning: LearningSettings = LearningSettings()
    endpoint: EndpointSettings = EndpointSettings()
    log: LogSettings = LogSettings()

    @classmethod
    def settings_customise_sources(cls, settings_cls: Any, *_: Any, **sources: Any) -> Any:
        return sources["env_settings"], sources["init_settings"]


def load(path: Path | None) -> Settings:
    """The settings from `path`, if there is one, with the environment laid over them."""
    for name in os.environ:
        section, nested, _ = name.removeprefix("ROTMEM_").partition("__")
        if name.startswith("ROTMEM_") and nested and section.lower() not in Settings.model_fields:
            raise BadInput(f"{name} names no section of the settings: correct or unset it.")
    try:
        return Settings(**(tomllib.loads(path.read_text("utf-8-sig")) if path else {}))
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise BadInput(f"Cannot read {path}: {error}. Save it as TOML in UTF-8.") from None
    except SettingsError as error:
        raise BadInput(f"Bad setting: {error}. Write lists in the environment as JSON.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(map(str, fault["loc"][:2]))
        reason = {
            "extra_forbidden": "there is no such setting",
            "string_pattern_mismatch": "it must start with http:// or https://"
            if name == "model.url"
            else "a namespace is up to 64 letters, digits, '.', '_' and '-'",
        }.get(fault["type"], fault["msg"].lower())
        raise BadInput(
            f"Bad setting {name}: {reason}. Correct it in {path or 'config.toml'} "
            f"or in ROTMEM_{name.upper().replace('.', '__')}."
        ) from None
