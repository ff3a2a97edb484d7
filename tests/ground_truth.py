"""Small scans, with their ground truth as other programs write it."""

import json

from drawing import FIRST, blank, write

SIZE = 600, 160
TEXTS = FIRST[:2]
#: Of the lines that `scan` draws.
BOXES = (20, 18, 500, 46), (20, 48, 500, 76)
BASELINES = 42, 72


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


def scan(path, lines=TEXTS, crop=None, turn=0, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    write(image := blank(SIZE), lines, at=(20, 20), size=22)
    image.crop(crop).rotate(turn, expand=True).save(path, **options)
    return path


def coords(x0, y0, x1, y1):
    return f'<Coords points="{x0},{y0} {x1},{y0} {x1},{y1} {x0},{y1}"/>'


def equiv(text, index=0):
    return f'<TextEquiv index="{index}"><Unicode>{text}</Unicode></TextEquiv>'


def page_line(row, inner=None):
    baseline = f'<Baseline points="20,{BASELINES[row]} 500,{BASELINES[row]}"/>'
    inner = equiv(TEXTS[row]) if inner is None else inner
    return f'<TextLine id="l{row}">{coords(*BOXES[row])}{baseline}{inner}</TextLine>'


def text_region(inner=None, attributes=""):
    inner = page_line(0) + page_line(1) if inner is None else inner
    return f'<TextRegion id="r" {attributes}>{coords(10, 10, 520, 90)}{inner}</TextRegion>'


def page_xml(image, body=None, version="2013-07-15", size=SIZE):
    return (
        f'<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/{version}">'
        f'<Page imageFilename="{image}" imageWidth="{size[0]}" imageHeight="{size[1]}">'
        f"{text_region() if body is None else body}</Page></PcGts>"
    )


def place(box, scale=1):
    x0, y0, x1, y1 = (edge * scale for edge in box)
    return f'HPOS="{x0}" VPOS="{y0}" WIDTH="{x1 - x0}" HEIGHT="{y1 - y0}"'


def alto(image, body, version=4, unit="pixel", size='WIDTH="600" HEIGHT="160"', tags=""):
    return (
        f'<alto xmlns="http://www.loc.gov/standards/alto/ns-v{version}#"><Description>'
        f"<MeasurementUnit>{unit}</MeasurementUnit><sourceImageInformation><fileName>{image}"
        f"</fileName></sourceImageInformation></Description><Tags>{tags}</Tags>"
        f"<Layout><Page {size}><PrintSpace>{body}</PrintSpace></Page></Layout></alto>"
    )


def alto_block(scale=1, end=""):
    lines = (
        f"<TextLine {place(box, scale)}>"
        + "<SP/>".join(f'<String CONTENT="{word}"/>' for word in text.split())
        + f"{end}</TextLine>"
        for box, text in zip(BOXES, TEXTS, strict=True)
    )
    return f"<TextBlock {place((10, 10, 520, 90), scale)}>{''.join(lines)}</TextBlock>"


def coco(file_name, **fields):
    names = "Section-header", "Picture", "Barcode"
    return {
        "categories": [{"id": number, "name": name} for number, name in enumerate(names)],
        "images": [{"id": 7, "file_name": file_name, "width": 300, "height": 80} | fields],
        "annotations": [
            {"image_id": 7, "category_id": number, "bbox": [10, 10 + 20 * number, 100, 15]}
            for number in range(3)
        ],
    }
