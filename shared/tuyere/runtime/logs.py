"""A service's log: a JSON object a line on stderr, from Tuyere and its libraries alike."""

import logging

import structlog
from structlog.processors import JSONRenderer, TimeStamper, add_log_level, format_exc_info
from structlog.stdlib import ProcessorFormatter


def log_as_json(service: str) -> None:
    def named(_: object, __: str, line: structlog.typing.EventDict) -> structlog.typing.EventDict:
        return {"service": service, **line}

    stamps: list[structlog.typing.Processor] = [named, add_log_level, TimeStamper("iso", key="time"), format_exc_info]
    handler = logging.StreamHandler()
    handler.setFormatter(
        ProcessorFormatter(processors=[*stamps, ProcessorFormatter.remove_processors_meta, JSONRenderer()])
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("tuyere").setLevel(logging.INFO)
    structlog.configure(
        processors=[ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("tuyere"),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
