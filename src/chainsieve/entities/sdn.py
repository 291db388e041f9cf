"""The US Treasury's own files of Specially Designated Nationals: SDN.CSV and its XML forms."""

import io
import re
from collections.abc import Iterator
from xml.etree import ElementTree

from chainsieve.entities.notation import ADDRESS_INSIDE, is_any_address
from chainsieve.errors import InputError
from chainsieve.progress import log
from chainsieve.tables.table import Table, records_table

_MARK = "Digital Currency Address"
_REMARK = re.compile(r"(?i)Digital\s+Currency\s+Address\s+-\s+\w+\s+(\w+)")
_NAME = re.compile(r'"?\d+"?[,;|\t](?:"([^"]*)"|([^,;|\t]*))')
_REMARKS = re.compile(r'"([^"]{1000,})"')  # SDN.CSV ends its remarks at this length.

# The elements of SDN.XML, SDN_ADVANCED.XML and SDN_ENHANCED.XML, in that order.
_PARTIES = "sdnEntry", "DistinctParty", "entity"
_NAMES = "lastName", "NamePartValue", "formattedFullName"
_VALUES = "idNumber", "VersionDetail", "value"
_ISSUED = (
    re.compile(r"<Publish_Date>(?P<month>\d+)/(?P<day>\d+)/(?P<year>\d+)"),
    re.compile(r"<DateOfIssue[^>]*>\D+(?P<year>\d+)\D+(?P<month>\d+)\D+(?P<day>\d+)"),
    re.compile(r"<dataAsOf>(?P<year>\d+)-(?P<month>\d+)-(?P<day>\d+)"),
)
_HEAD_CHARACTERS = 5_000


def sdn_table(text: str, name: str) -> Table | None:
    """Each address with its party's name, whatever its ticker; `None` for any other file."""
    if text.lstrip().startswith("<") and _MARK in text:
        found, issued = list(_in_xml(text, name)), _issued(text)
    else:
        found, issued = list(_in_remarks(text, name)), None
        # A list of one's own may quote a remark beside each of its entries.
        if not found or len(ADDRESS_INSIDE.findall(text)) >= 2 * len(found):
            return None
    records = [{"address": a, "name": party, "date": issued} for a, party in found]
    return records_table(records, name)


def _in_remarks(text: str, name: str) -> Iterator[tuple[str, str]]:
    start, searched, party, cut = -1, 0, "", []
    for remark in _REMARK.finditer(text):
        line = max(start, text.rfind("\n", searched, remark.start()) + 1)
        searched = remark.start()
        if line != start:
            start, named = line, _NAME.match(text, line)
            party = (named[1] or named[2] or "") if named else ""
            end = text.find("\n", searched)
            if named and _REMARKS.search(text, start, len(text) if end < 0 else end):
                cut.append(party)
        if is_any_address(remark[1]):
            yield remark[1], party
    if cut:
        log.warning(
            "%s cuts off the remarks of %s parties, such as %s, so some of their addresses may be "
            "missing. SDN.XML and `chainsieve lists update ofac` have them all.",
            name,
            len(cut),
            cut[0][:80],
        )


def _in_xml(text: str, name: str) -> Iterator[tuple[str, str]]:
    try:
        for _, element in ElementTree.iterparse(io.StringIO(text.lstrip())):
            if _tag(element) in _PARTIES:
                if addresses := list(filter(is_any_address, _texts(element, _VALUES))):
                    party = _party_name(element)
                    yield from ((address, party) for address in addresses)
                element.clear()
    except ElementTree.ParseError as error:
        raise InputError(f"{name}: not valid XML: {error}") from None


def _party_name(party: ElementTree.Element) -> str:
    """The advanced form has a name in parts, and may give its aliases first."""
    primary = party.find(".//{*}Alias[@Primary='true']/{*}DocumentedName")
    return ", ".join(_texts(party, _NAMES)[:1] if primary is None else _texts(primary, _NAMES))


def _issued(text: str) -> str | None:
    found = (pattern.search(text, 0, _HEAD_CHARACTERS) for pattern in _ISSUED)
    day = next(filter(None, found), None)
    return f"{day['year']}-{day['month']:0>2}-{day['day']:0>2}" if day else None


def _texts(element: ElementTree.Element, tags: tuple[str, ...]) -> list[str]:
    return [(part.text or "").strip() for part in element.iter() if _tag(part) in tags]


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]
