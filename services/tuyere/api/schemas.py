"""The bases of what the API answers, and of the bodies that it takes."""

from pydantic import BaseModel, ConfigDict


class ResponseModel(BaseModel):
    model_config = ConfigDict(from_attributes=True, frozen=True)


class RequestModel(BaseModel):
    model_config = ConfigDict(extra="forbid")
