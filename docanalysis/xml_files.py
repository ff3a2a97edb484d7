"""XML that users bring."""

from xml.etree import ElementTree

from docanalysis.errors import InputError


def parse_xml(data: bytes) -> ElementTree.Element:
    """The root, with the namespaces taken off every tag.

    Expat resolves no external entities, and stops at any that grow out of measure.
    """
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"is not well-formed XML: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root
