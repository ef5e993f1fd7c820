"""The base classes of the API's responses and request bodies."""

from pydantic import BaseModel, ConfigDict


class ResponseModel(BaseModel):
    model_config = ConfigDict(from_attributes=True, frozen=True)


class RequestModel(BaseModel):
    model_config = ConfigDict(extra="forbid")
