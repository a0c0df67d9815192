"""The bounds that settings share."""

import json
from typing import Annotated

import pydantic
from annotated_types import Ge, Gt, Interval

Whole = Annotated[int, Interval(ge=0, lt=2**63)]
Count = Annotated[int, Interval(ge=1, le=10**9)]
Size = Annotated[int, Interval(ge=1, le=4096)]
Positive = Annotated[float, Gt(0)]
NotNegative = Annotated[float, Ge(0)]
Share = Annotated[float, Interval(ge=0, le=1)]
Rate = Annotated[float, Interval(gt=0, le=1)]
Resolution = Annotated[float, Interval(ge=0.001, le=100)]
Radius = Annotated[float, Interval(ge=0, le=8)]


def _json_object(text: str) -> str:
    if not isinstance(json.loads(text), dict):
        raise ValueError("input should be a JSON object")
    return text


JsonObject = Annotated[str, pydantic.AfterValidator(_json_object)]
Column = Annotated[Whole | Annotated[str, pydantic.Field(pattern=r"^[^-]")], pydantic.Field(union_mode="left_to_right")]
