"""What all the models share."""

from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

# A Kubernetes object, or a part of one, as plain data.
Json = dict[str, Any]


class Model(BaseModel):
    """Immutable, camelCase in the API, and described by its attribute docstrings."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        frozen=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    def to_json(self) -> Json:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)
