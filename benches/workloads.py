"""The inputs of the whole jobs. A `long` one has long runs of plain bytes or of equal pixels."""

import csv
import gzip
import io
import json
import math
from array import array
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from random import Random
from xml.sax.saxutils import escape, quoteattr

from cache import cached
from debian import shared_files
from libraries import INPUTS
from process import Command
from toolchain import folder, tool

COLUMNS = ["alpha_3", "name", "inverted_name", "scope", "type"]
QUERIES = """
CREATE INDEX by_name ON languages(name);
SELECT type, count(*), max(length(name)) FROM languages GROUP BY type;
SELECT name FROM languages WHERE name LIKE '%ese%' OR instr(inverted_name, ', ') ORDER BY lower(name);
SELECT count(*) FROM languages a JOIN languages b ON b.name = substr(a.name, 1, 4);
UPDATE languages SET name = replace(name, ' ', '_') WHERE scope = 'I';
SELECT substr(name, 1, 2), group_concat(alpha_3) FROM languages GROUP BY 1;
"""


def manual() -> Path:
    return shared_files("nodejs-doc") / "doc/nodejs/api"


def pages() -> dict[str, str]:
    files = sorted(manual().glob("*.md.gz"))
    return {file.name: gzip.decompress(file.read_bytes()).decode() for file in files}


def sections() -> list[tuple[str, str, str]]:
    """The page, title and text of each."""
    parts = ((name, text) for name, page in pages().items() for text in page.split("\n#"))
    return [(name, text.partition("\n")[0], text) for name, text in parts]


def manual_json() -> str:
    document = json.loads(gzip.decompress((manual() / "all.json.gz").read_bytes()))
    return json.dumps(document, ensure_ascii=False, separators=(",", ":"))


def manual_xml() -> str:
    entries = (
        f"  <page file={quoteattr(name)}>\n    <title>{escape(title)}</title>\n"
        f"    <text>{escape(text)}</text>\n  </page>\n"
        for name, title, text in sections()
    )
    return f"<dump>\n{''.join(entries)}</dump>\n"


def as_csv(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def languages_json() -> str:
    return (shared_files("iso-codes") / "iso-codes/json/iso_639-3.json").read_text()


def language_rows(columns: Sequence[str]) -> list[list[str]]:
    records = json.loads(languages_json())["639-3"]
    return [[record.get(column, "") for column in columns] for record in records]


def languages_sql() -> str:
    def literal(text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    rows = (", ".join(map(literal, row)) for row in language_rows(COLUMNS))
    inserts = "".join(f"INSERT INTO languages VALUES ({row});" for row in rows)
    return f"CREATE TABLE languages({', '.join(COLUMNS)}); BEGIN; {inserts} END; {QUERIES}"


def pixels(package: str, name: str) -> bytes:
    decoder = cached(Command([tool("clang"), INPUTS / "decode.c", "-lm"]), ".exe")
    image, decoded = next(shared_files(package).parent.rglob(name)), folder("inputs") / "decoded"
    Command([decoder, image, decoded]).output()
    return decoded.read_bytes()


def readings() -> bytes:
    """Model-made: Gaussian samples, of which one in fifty is missing."""
    draw = Random(1)
    samples = (draw.gauss(20, 5) if draw.random() > 0.02 else math.nan for _ in range(128 * 16384))
    return array("f", samples).tobytes()


MAKERS: dict[str, Callable[[], str | bytes]] = {
    "long.json": manual_json,
    "long.xml": manual_xml,
    "long.csv": lambda: as_csv([a, b, " ".join(text.split())] for a, b, text in sections()),
    "long.rgba": lambda: pixels("kdiff3-doc", "en/kdiff3/screenshot_merge.png"),
    "long.floats": readings,
    "short.json": languages_json,
    "short.xml": lambda: (
        shared_files("shared-mime-info") / "mime/packages/freedesktop.org.xml"
    ).read_bytes(),
    "short.csv": lambda: as_csv(4 * language_rows(["alpha_3", "name", "scope", "type"])),
    "short.rgba": lambda: pixels("python3-imageio", "astronaut.png"),
    "short.md": lambda: "\n".join(pages().values()),
    "short.sql": languages_sql,
}


def path(name: str) -> Path:
    file = folder("inputs") / name
    if not file.exists():
        content = MAKERS[name]()
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    return file
