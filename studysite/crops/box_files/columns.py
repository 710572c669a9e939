"""What each of a table's column names, or of a JSON object's keys, stands for."""

import re
from collections import Counter
from functools import lru_cache
from itertools import combinations

# Spelt without case, spaces or punctuation.
_WORDS = {
    "image": "image img photo picture file filename fname imagename imgname photoname imagefile"
    " imgfile imagefilename",
    "path": "path filepath imagepath imgpath photopath",
    "url": "url imageurl imgurl photourl",
    "name": "name",
    "id": "imageid imgid photoid",
    "set": "set setname dataset datasetname imageset",
    "folder": "folder foldername subfolder dir directory",
    "x": "x x0 x1 xmin minx left xtl xstart startx",
    "y": "y y0 y1 ymin miny top upper ytl ystart starty",
    "x2": "x2 xmax maxx right xbr xend endx",
    "y2": "y2 ymax maxy bottom lower ybr yend endy",
    "w": "w width",
    "h": "h height",
    "cx": "cx xc xcenter xcentre centerx centrex",
    "cy": "cy yc ycenter ycentre centery centrey",
    "photo_w": "imagew imagewidth imgw imgwidth photow photowidth",
    "photo_h": "imageh imageheight imgh imgheight photoh photoheight",
    "box": "box bbox crop boxes bboxes crops boundingbox",
    "score": "score scores confidence conf",
    "rank": "rank ranks",
    "kind": "method model",
    "aspect": "aspect aspectratio",
    "convention": "convention",
    "label": "label labels labelname labelnames class classes cls classname classnames classid"
    " classids category categories categoryname categoryid",
}
_MEANING = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
_LAYOUT_WORDS = {
    "x1,y1,x2,y2": "xyxy ltrb x1y1x2y2 x0y0x1y1 xminyminxmaxymax",
    "x,y,w,h": "xywh ltwh xywidthheight",
    "y1,x1,y2,x2": "yxyx y1x1y2x2 yminxminymaxxmax",
    "y,x,h,w": "yxhw",
    "cx,cy,w,h": "cxcywh xcycwh",
}
_LAYOUT = {word: layout for layout, words in _LAYOUT_WORDS.items() for word in words.split()}
EDGES = frozenset(["x", "y", "x2", "y2", "w", "h", "cx", "cy"])
_PREFIX = re.compile(r"^(crop|bbox|box|pred)(?=.)")
_UNITS = {"px", "pixel", "pixels", "norm", "normalized", "normalised", "rel", "frac"}
_MAX_TOKENS = 8


@lru_cache(maxsize=100)
def meanings(header: tuple[str, ...]) -> tuple[str | None, ...]:
    """What each column holds, where its name is known."""
    words = [_word(cell) for cell in header]
    if not {"x", "cx"}.intersection(map(_MEANING.get, words)):
        words = _without_shared_affixes(header, words)
    known = _MEANING
    if {"x0", "y0"} <= set(words):
        known = known | {"x1": "x2", "y1": "y2"}
    columns = [known.get(word) for word in words]
    if "box" not in columns:
        columns = [
            "box" if stated_layout(cell) else meaning
            for cell, meaning in zip(header, columns, strict=True)
        ]
    if "x" in columns and "y" in columns and "x2" not in columns:
        _mark_photo_size(header, columns)
    return tuple(columns)


def stated_layout(cell: str) -> str | None:
    """The layout in the name of a column of whole boxes, like `bbox_xywh`."""
    return _LAYOUT.get(re.sub(r"^(crop|b?box)(e?s)?", "", re.sub(r"[\W_]", "", cell.casefold())))


def _tokens(cell: str) -> list[str]:
    """The words of a name, without units and remarks in brackets."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\(.*\)|\[.*\]", "", cell))
    return [token for token in re.findall(r"[^\W_]+", text.casefold()) if token not in _UNITS]


def _word(cell: str) -> str:
    word = "".join(_tokens(cell))
    return word if word in _MEANING else _PREFIX.sub("", word)


def _without_shared_affixes(header: tuple[str, ...], words: list[str]) -> list[str]:
    """Takes off what four edges have in common, like `gt`. What only two have may mean centre."""
    parts = [_edge_and_affix(cell) for cell in header]
    counts = Counter(affix for _, affix in parts)
    return [
        edge if affix and counts[affix] >= 4 else word
        for word, (edge, affix) in zip(words, parts, strict=True)
    ]


def _edge_and_affix(cell: str) -> tuple[str, str]:
    """The longest run of a name's words that is an edge, and the other words."""
    tokens = _tokens(cell)[:_MAX_TOKENS]
    runs = sorted(combinations(range(len(tokens) + 1), 2), key=lambda run: run[0] - run[1])
    for start, stop in runs:
        if _MEANING.get(edge := "".join(tokens[start:stop])) in EDGES:
            return edge, " ".join(tokens[:start] + tokens[stop:])
    return "", ""


def _mark_photo_size(header: tuple[str, ...], columns: list[str | None]) -> None:
    """Beside x and y, marks as the photo's a width and height that are not the box's.

    The box's are named as a box's or as x is, or else they come right after x and y.
    """
    after = max(columns.index("x"), columns.index("y")) + 1
    is_followed_by_unknown = any(header[after : after + 1]) and not columns[after]
    x_affix = _edge_and_affix(header[columns.index("x")])[1]
    for side in ("w", "h"):
        places = [at for at, meaning in enumerate(columns) if meaning == side]
        own = [
            at
            for at in places
            if _PREFIX.match(header[at].casefold())
            or (x_affix and _edge_and_affix(header[at])[1] == x_affix)
        ]
        if not own and not is_followed_by_unknown:
            own = [at for at in places if at in (after, after + 1)] or places
        for at in set(places) - set(own):
            columns[at] = f"photo_{side}"
