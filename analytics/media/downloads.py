"""Downloads that are made as they are sent, so that their size does not matter."""

import csv
import io
import re
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, tzinfo
from itertools import chain, islice

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.text import slugify

Row = Sequence[object]

_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])")


class Download(StreamingHttpResponse):
    def __init__(self, chunks: Iterable[str | bytes], content_type: str, name: str, extension: str) -> None:
        disposition = content_disposition_header(True, f"{slugify(name, allow_unicode=True)}.{extension}")
        super().__init__(chunks, content_type, headers={"Content-Disposition": disposition})

    async def __aiter__(self) -> AsyncIterator[bytes]:
        """Django's own would gather everything into a list before it sent any."""
        chunks = iter(self)
        while (chunk := await sync_to_async(lambda: next(chunks, None))()) is not None:
            yield chunk


def table(name: str, header: Row, rows: Iterable[Row]) -> Download:
    # Without the byte order mark, Excel reads UTF-8 as a local encoding.
    return Download(
        chain(["\ufeff"], csv_chunks(chain([header], rows), timezone.get_current_timezone())),
        "text/csv; charset=utf-8",
        name,
        "csv",
    )


def records(name: str, header: Sequence[str], rows: Iterable[Mapping[str, object]]) -> Download:
    return table(name, header, ([row[column] for column in header] for row in rows))


def csv_chunks(rows: Iterable[Row], zone: tzinfo) -> Iterator[str]:
    remaining = iter(rows)
    while batch := list(islice(remaining, 2000)):
        text = io.StringIO()
        csv.writer(text).writerows([_cell(value, zone) for value in row] for row in batch)
        yield text.getvalue()


def _cell(value: object, zone: tzinfo) -> object:
    if isinstance(value, str):
        # A spreadsheet would run these as formulas, and one that splits at semicolons starts cells there.
        return _FORMULA.sub(r"\1'", value)
    if isinstance(value, datetime):
        return value.astimezone(zone).isoformat(" ", "seconds")
    if isinstance(value, float):
        return "" if value != value else int(value) if value.is_integer() else round(value, 3)
    return value
