"""The inputs of the whole jobs, made from files in Debian's packages."""

import csv
import io
import json

import libraries

COLUMNS = ["alpha_3", "name", "inverted_name", "scope", "type"]
QUERIES = """
CREATE INDEX by_name ON languages(name);
SELECT type, count(*), max(length(name)) FROM languages GROUP BY type;
SELECT name FROM languages WHERE name LIKE '%ese%' OR instr(inverted_name, ', ') ORDER BY lower(name);
SELECT count(*) FROM languages a JOIN languages b ON b.name = substr(a.name, 1, 4);
UPDATE languages SET name = replace(name, ' ', '_') WHERE scope = 'I';
SELECT substr(name, 1, 2), group_concat(alpha_3) FROM languages GROUP BY 1;
"""


def photograph() -> bytes:
    images = "/usr/lib/python3/dist-packages/imageio/resources/images"
    return libraries.installed(f"{images}/astronaut.png", "python3-imageio").read_bytes()


def languages_json() -> bytes:
    return libraries.installed("/usr/share/iso-codes/json/iso_639-3.json", "iso-codes").read_bytes()


def language_rows() -> list[list[str]]:
    records = json.loads(languages_json())["639-3"]
    return [[record.get(column, "") for column in COLUMNS] for record in records]


def languages_csv() -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([COLUMNS, *language_rows()])
    return text.getvalue().encode()


def languages_sql() -> bytes:
    def literal(text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    inserts = "".join(
        f"INSERT INTO languages VALUES ({', '.join(map(literal, row))});" for row in language_rows()
    )
    return f"CREATE TABLE languages({', '.join(COLUMNS)}); BEGIN; {inserts} END; {QUERIES}".encode()
