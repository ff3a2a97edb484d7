"""A font whose only glyph is blank, for text that is searched but not seen."""

import io
from functools import cache

import pikepdf
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pikepdf import Dictionary, Name

#: In thousandths of an em: the width of every character, and its reach below the baseline.
WIDTH, DESCENT = 500, 220
_NAME = Name("/BlankSearchable")


class BlankFont:
    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf, self._codes = pdf, dict[str, int]()
        self.dictionary = pdf.make_indirect(Dictionary())

    def encode(self, text: str) -> str:
        """As a string of a content stream."""
        codes = (self._codes.setdefault(character, len(self._codes) + 1) for character in text)
        return f"<{''.join(f'{code:04x}' for code in codes)}>"

    def finish(self) -> None:
        """Fills the font in, now that its characters are known."""
        stream = self._pdf.make_stream
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=_NAME,
            Flags=5,  # Fixed pitch, and no standard encoding.
            FontBBox=[0, -DESCENT, WIDTH, 1000 - DESCENT],
            ItalicAngle=0,
            Ascent=1000 - DESCENT,
            Descent=-DESCENT,
            CapHeight=700,
            StemV=80,
            FontFile2=stream(_program(), Length1=len(_program())),
        )
        glyphs = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=_NAME,
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            CIDToGIDMap=stream(b"\0\0" + b"\0\1" * len(self._codes)),
            DW=WIDTH,
            FontDescriptor=self._pdf.make_indirect(descriptor),
        )
        font = self.dictionary
        font.Type, font.Subtype, font.BaseFont = Name.Font, Name.Type0, _NAME
        font.Encoding, font.ToUnicode = Name("/Identity-H"), stream(self._to_unicode().encode())
        font.DescendantFonts = [self._pdf.make_indirect(glyphs)]

    def _to_unicode(self) -> str:
        return "\n".join(
            [
                "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
                "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
                "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
                "1 begincodespacerange <0000> <ffff> endcodespacerange",
                *(
                    f"1 beginbfchar <{code:04x}> <{character.encode('utf-16-be').hex()}> endbfchar"
                    for character, code in self._codes.items()
                ),
                "endcmap CMapName currentdict /CMap defineresource pop end end",
            ]
        )


@cache
def _program() -> bytes:
    # Two contours without area give the glyph a box, by which viewers show a selection.
    pen = TTGlyphPen(None)
    for x, y in ((0, -DESCENT), (WIDTH, 1000 - DESCENT)):
        pen.moveTo((x, y))
        pen.lineTo((x, y + 1))
        pen.closePath()
    names, glyph = [".notdef", "blank"], pen.glyph()
    builder = FontBuilder(1000, isTTF=True)
    builder.updateHead(created=0x80000000, modified=0x80000000)  # So that every copy is the same.
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap({32: "blank"})
    builder.setupGlyf(dict.fromkeys(names, glyph))
    builder.setupHorizontalMetrics(dict.fromkeys(names, (WIDTH, 0)))
    builder.setupHorizontalHeader(ascent=1000 - DESCENT, descent=-DESCENT)
    builder.setupNameTable({"familyName": str(_NAME)[1:], "styleName": "Regular"})
    builder.setupPost(keepGlyphNames=False)
    builder.font.recalcTimestamp = False
    builder.save(file := io.BytesIO())
    return file.getvalue()
