"""A service's log: one JSON object on each line of stderr, from Tuyere and from its libraries."""

import logging
from typing import Any


def get_logger(**context: object) -> Any:
    """For code that seldom logs, and that short commands load too. It puts off importing structlog, which is slow."""
    import structlog

    return structlog.get_logger(**context)


def log_as_json(service: str) -> None:
    import structlog
    from structlog.processors import JSONRenderer, TimeStamper, add_log_level, format_exc_info
    from structlog.stdlib import ProcessorFormatter
    from structlog.typing import EventDict, Processor

    def add_service(_: object, __: str, line: EventDict) -> EventDict:
        return {"service": service, **line}

    fields: list[Processor] = [add_service, add_log_level, TimeStamper("iso", key="time"), format_exc_info]
    handler = logging.StreamHandler()
    handler.setFormatter(
        ProcessorFormatter(processors=[*fields, ProcessorFormatter.remove_processors_meta, JSONRenderer()])
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("tuyere").setLevel(logging.INFO)
    structlog.configure(
        processors=[ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("tuyere"),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
