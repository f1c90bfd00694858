"""Reads all of a PDF file with pypdf 5 or newer: every object, each page's text and images, and the catalog."""

import io
import logging
import zlib
from collections.abc import Iterable
from typing import Any

from pypdf import PdfReader, PdfWriter, generic
from pypdf.errors import PdfReadError

try:
    from PIL import Image
except ImportError:  # pypdf needs Pillow for images only.
    WITH_IMAGES = False
else:
    WITH_IMAGES = True
    Image.init()

MOST_OBJECTS = 2000
MOST_PAGES = 64
MOST_PIXELS = 1 << 16

# Names that the installed pypdf does not have yet read as None.
DOCUMENT = (
    "pdf_header is_encrypted page_labels page_layout page_mode threads xfa user_access_permissions "
    "are_permissions_valid"
)
INFORMATION = "title author subject creator producer keywords creation_date modification_date"
PAGE = "mediabox cropbox bleedbox trimbox artbox rotation user_unit page_number annotations"
BOX = "left bottom right top width height lower_left lower_right upper_left upper_right"
DESTINATION = "title typ zoom left right top bottom color font_format outline_count dest_array"
FIELD = "field_type parent kids name alternate_name mapping_name flags value default_value additional_actions"
ATTACHMENT = (
    "name alternative_name description associated_file_relationship subtype content size creation_date "
    "modification_date checksum"
)
PREFERENCES = "hide_toolbar fit_window direction print_scaling duplex num_copies print_pagerange"
XMP = (
    "dc_contributor dc_coverage dc_creator dc_date dc_description dc_format dc_identifier dc_language dc_publisher "
    "dc_relation dc_rights dc_source dc_subject dc_title dc_type pdf_keywords pdf_pdfversion pdf_producer "
    "xmp_create_date xmp_modify_date xmp_metadata_date xmp_creator_tool xmpmm_document_id xmpmm_instance_id "
    "pdfaid_part pdfaid_conformance custom_properties"
)

# pypdf logs each repair that it makes, which would otherwise go to standard error.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def _plain(value: Any) -> Any:
    """References stay references: their objects are listed once, by number."""
    kinds = type(value).__mro__  # isinstance() is slow on pypdf's classes, which derive from a Protocol.
    if generic.IndirectObject in kinds:
        return ("reference", value.idnum, value.generation)
    if dict in kinds:
        return {str(key): _plain(item) for key, item in dict.items(value)}
    if list in kinds or tuple in kinds:
        return [_plain(item) for item in value]
    if generic.BooleanObject in kinds:
        return bool(value.value)
    if generic.NullObject in kinds:
        return None
    if bytes in kinds:
        return value[:]
    for kind in (bool, int, float, str):
        if kind in kinds:
            return kind(value)
    return value


def _properties(owner: Any, names: str) -> dict[str, Any] | None:
    if owner is None:
        return None
    return {name: _plain(getattr(owner, name)) if hasattr(type(owner), name) else None for name in names.split()}


def _limit(amount: Any, most: int, what: str) -> None:
    if amount > most:
        raise PdfReadError(f"this harness reads at most {most} {what}")


def _check_size(width: Any, height: Any) -> None:
    if isinstance(width, int | float) and isinstance(height, int | float):
        _limit(max(width, 1) * max(height, 1), MOST_PIXELS, "pixels an image")


def _objects(reader: Any) -> dict[str, Any]:
    listed = {(number, generation) for generation, table in reader.xref.items() for number in table}
    listed |= {(number, 0) for number in reader.xref_objStm}
    _limit(len(listed), MOST_OBJECTS, "objects")
    result = {}
    for number, generation in sorted(listed):
        found = reader.get_object(generic.IndirectObject(number, generation, reader))
        value = _plain(found)
        if isinstance(found, generic.TextStringObject):
            value = (value, bytes(found.original_bytes))
        elif isinstance(found, generic.StreamObject):
            _check_size(found.get("/Width"), found.get("/Height"))
            # pypdf decrypts cross-reference streams when asked for them, though they are never encrypted.
            if not (reader.is_encrypted and found.get("/Type") == "/XRef"):
                value = (value, bytes(found.get_data()))
        result[f"{number} {generation}"] = value
    return result


def _page(page: Any) -> dict[str, Any]:
    pieces = []
    positions = []

    def visit(text: str, matrix: Any, text_matrix: Any, font: Any, size: Any) -> None:
        pieces.append(_plain([text, matrix, text_matrix, size]))

    def visit_operator(operator: bytes, operands: Any, matrix: Any, text_matrix: Any) -> None:
        positions.append((operator, *map(float, text_matrix[4:])))

    contents = page.get_contents()
    operations = [] if contents is None else contents.operations
    operators = {operator for _, operator in operations}
    for operands, operator in operations:
        if operator == b"INLINE IMAGE":
            settings = operands["settings"]
            _check_size(settings.get("/W", settings.get("/Width")), settings.get("/H", settings.get("/Height")))
    result = {
        "properties": _properties(page, PAGE),
        "box": _properties(page.mediabox, BOX),
        "operations": _plain(operations),
        "text": page.extract_text(visitor_text=visit, visitor_operand_after=visit_operator),
        "pieces": pieces,
        "positions": positions,
    }
    if operators & {b"BT", b"Do"}:
        result["layout"] = page.extract_text(extraction_mode="layout", layout_mode_strip_rotated=False)
    if WITH_IMAGES and operators & {b"Do", b"INLINE IMAGE"}:
        result["images"] = [
            (str(one.name), one.image and (one.image.mode, one.image.size, one.image.tobytes(), one.image.getpalette()))
            for one in page.images
        ]
    return result


def _destination(reader: Any, destination: Any) -> Any:
    if not isinstance(destination, generic.Destination):
        return _plain(destination)
    return (_properties(destination, DESTINATION), reader.get_destination_page_number(destination))


def _outline(reader: Any, items: Iterable[Any]) -> list[Any]:
    return [_outline(reader, item) if isinstance(item, list) else _destination(reader, item) for item in items]


def _form(reader: Any) -> dict[str, Any] | None:
    fields = reader.get_fields()
    if fields is None:
        return None
    return {
        "fields": {str(name): (_plain(field), _properties(field, FIELD)) for name, field in fields.items()},
        "text": _plain([reader.get_form_text_fields(), reader.get_form_text_fields(full_qualified_name=True)]),
        "pages": [
            [page.page_number for page in reader.get_pages_showing_field(field)]
            for field in fields.values()
            if "/FT" in field
        ],
    }


def read(data: bytes, strict: bool = False) -> dict[str, Any]:
    with PdfReader(io.BytesIO(data), strict=strict) as reader:
        objects = _objects(reader)
        _limit(len(reader.pages), MOST_PAGES, "pages")
        return {
            "objects": objects,
            "trailer": _plain(reader.trailer),
            "pages": [_page(page) for page in reader.pages],
            "document": _properties(reader, DOCUMENT),
            "information": _properties(reader.metadata, INFORMATION),
            "xmp": _properties(reader.xmp_metadata, XMP),
            "preferences": _properties(reader.viewer_preferences, PREFERENCES),
            "outline": _outline(reader, reader.outline),
            "destinations": {str(name): _destination(reader, one) for name, one in reader.named_destinations.items()},
            "open_destination": _destination(reader, reader.open_destination),
            "form": _form(reader),
            "attachments": {str(name): _plain(contents) for name, contents in reader.attachments.items()},
            "attachment_list": [_properties(one, ATTACHMENT) for one in getattr(reader, "attachment_list", ())],
        }


def _bytes_of(writer: Any) -> bytes:
    output = io.BytesIO()
    writer.write(output)
    return output.getvalue()


def _merged(reader: Any) -> Any:
    writer = PdfWriter()
    writer.append(reader, outline_item="first")
    writer.reset_translation(reader)
    writer.merge(0, reader, pages=(0, min(len(reader.pages), 1)))
    for page in reader.pages[:1]:
        copied = writer.insert_page(page, 0)
        copied.merge_transformed_page(page, (0.5, 0, 0, 0.5, 0, 0))
        copied.compress_content_streams()
    writer.compress_identical_objects()
    return writer


def _amended(reader: Any) -> Any:
    """As an incremental update, unless the file is encrypted."""
    writer = PdfWriter(clone_from=reader) if reader.is_encrypted else PdfWriter(reader, incremental=True)
    writer.add_blank_page(100, 100)
    writer.add_metadata({"/Title": "Título"})
    writer.add_attachment("note.txt", b"note")
    writer.add_outline_item("inner", 0, parent=writer.add_outline_item("outer", 0, color=(1, 0, 0), bold=True))
    writer.add_named_destination("start", 0)
    writer.add_uri(0, "urn:example", (0, 0, 9, 9))
    writer.set_page_label(0, 0, "/r")
    writer.page_layout = "/OneColumn"
    writer.page_mode = "/UseOutlines"
    writer.reattach_fields()
    if names := list(reader.get_form_text_fields() if reader.get_fields() else ()):
        writer.update_page_form_field_values(None, dict.fromkeys(names, "filled"))
    return writer


def _stripped(reader: Any) -> Any:
    writer = PdfWriter(clone_from=reader)
    writer.remove_links()
    writer.remove_images()
    writer.remove_text()
    writer.remove_annotations(None)
    return writer


def rewrite(data: bytes, strict: bool = False) -> bytes:
    """A clone. A merged, an amended and a stripped copy must open too; a comment in the clone has their checksum."""
    written = []
    for make in (lambda reader: PdfWriter(clone_from=reader), _merged, _amended, _stripped):
        with PdfReader(io.BytesIO(data), strict=strict) as reader:
            written.append(_bytes_of(make(reader)))
    clone, *others = written
    pages = sum(len(PdfReader(io.BytesIO(other)).pages) for other in others)
    body, mark, end = clone.rpartition(b"startxref")
    return body + b"%% %d %08x\n" % (pages, zlib.crc32(b"".join(others))) + mark + end
