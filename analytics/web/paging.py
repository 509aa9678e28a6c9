from ninja import Field, Schema
from ninja.pagination import LimitOffsetPagination

MAX_ITEMS = 10_000


class Paging(LimitOffsetPagination):
    """A larger limit gets the most that there is to a page; `count` shows that there are more."""

    class Input(Schema):
        limit: int = Field(100, ge=1)
        offset: int = Field(0, ge=0, le=2**53)

    def __init__(self) -> None:
        super().__init__(max_limit=MAX_ITEMS)
