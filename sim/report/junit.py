"""`sim check` as JUnit XML: a suite for each file, and a test for each range of each cell."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from sim.report.views.check import Range, ranges
from sim.studies.check import Checked
from sim.wording import plain

_NOT_IN_XML = re.compile("[\ufffe\uffff]")  # `plain` spells out the others.


def to_junit(checked: Iterable[Checked]) -> bytes:
    return _document(list(map(_suite, checked)))


def unfinished_junit(cause: str) -> bytes:
    """For a check that ended without verdicts: one test, which is an error."""
    suite = Element("testsuite", name="sim check")
    case = SubElement(suite, "testcase", name="ran to its end", classname="check")
    SubElement(case, "error", message=_text(cause), type="unfinished").text = _text(cause)
    return _document([suite])


def _document(suites: list[Element]) -> bytes:
    root = Element("testsuites", name="sim check")
    root.extend(suites)
    for element in (root, *root):
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(count, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _suite(checked: Checked) -> Element:
    file = _text(checked.file.as_posix())
    suite = Element("testsuite", name=file)
    valid = SubElement(suite, "testcase", name="is valid")
    if checked.error:
        problems = [_text(str(problem)) for problem in checked.error.problems]
        SubElement(valid, "error", message=problems[0], type="invalid").text = "\n".join(problems)
    if result := checked.result:
        suite.set("time", str(result.info["seconds"]))
        if "goals" in result.tables:
            suite.extend(list(_cases(ranges(result, result.tables["goals"]))))
        said = [*result.findings, *result.warnings]
        SubElement(suite, "system-out").text = "\n".join(map(_text, said))
    for case in suite.iter("testcase"):
        case.attrib |= {"classname": _text(_class_name(checked.file)), "file": file}
    return suite


def _class_name(file: Path) -> str:
    """`balance.duels` for balance/duels.yaml. Jenkins takes the last dot to end the package."""
    parts = (*file.parent.parts, file.stem if file.suffix == ".yaml" else file.name)
    return ".".join(part.replace(".", "_") for part in parts if part != file.anchor)


def _cases(judged: Iterable[Range]) -> Iterator[Element]:
    """An undecided range is a failure, as it is for the exit status."""
    for each in judged:
        name = f"{each.figure} in {each.expected}" + (f" ({each.cell})" if each.cell else "")
        case = Element("testcase", name=_text(name))
        if each.verdict != "pass":
            whose = f" for {each.subject}" if each.subject else ""
            message = _text(f"{each.figure} is {each.found}{whose}; expected {each.expected}")
            SubElement(case, "failure", message=message, type=each.verdict).text = message
        yield case


def _text(text: str) -> str:
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], plain(text))
