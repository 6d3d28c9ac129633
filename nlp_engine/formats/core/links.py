"""Parses and formats concept links in the notation of PubTator and BioC: `MESH:D006323|D008012`."""

import re

from nlp_engine.document import Link

DEFAULT_SOURCE = "PubTator"  # the source of an id that names none
_PREFIXED_ID = re.compile(r"[A-Z][A-Za-z0-9_]+:\w")


def parse_links(ids: str) -> tuple[Link, ...]:
    parts = (part.strip().partition(":") for part in re.split(r"[|+]", ids))
    return tuple(
        Link(source, code) if code else Link(DEFAULT_SOURCE, source)
        for source, _, code in parts
        if source not in ("", "-", "-1")
    )


def format_links(links: tuple[Link, ...]) -> str:
    return "|".join(link.id if link.source == DEFAULT_SOURCE else format_link(link) for link in links)


def format_link(link: Link) -> str:
    """Return `link` as `SOURCE:CODE`. An ID that has its own prefix, such as `DOID:162`, is not given a second one."""
    return link.id if _PREFIXED_ID.match(link.id) else f"{link.source}:{link.id}"
